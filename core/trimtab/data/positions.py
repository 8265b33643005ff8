"""Positions of rows: a fixed sample of them, and their stored form."""

import zlib

import numpy as np

from trimtab.data.table import Codes


def pack(positions: Codes) -> bytes:
    """In few bytes: their steps are small, and so compress well."""
    steps = np.diff(positions, prepend=0).astype("<i8")
    # Byte by byte, so that the high bytes make long runs of zeros.
    return zlib.compress(steps.view(np.uint8).reshape(-1, 8).T.tobytes(), 1)


def unpack(packed: bytes) -> Codes:
    """
    >>> unpack(pack(np.array([3, 70_000, -2]))).tolist()
    [3, 70000, -2]
    """
    steps = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(8, -1).T
    return np.frombuffer(steps.tobytes(), "<i8").cumsum()


def sample_rows(rows: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the rows, in their order, and the same ones every time."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
