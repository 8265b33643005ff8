"""Flags the top share of a stream of rows by rank, with the rows waiting on disk."""

import pickle
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, TypeVar

import numpy as np
from numpy.typing import NDArray

from trimtab.data.sample import Codes, Floats
from trimtab.runner.prediction import top_share

BLOCK_ROWS = 2**20
HELD_BYTES = 2**24  # a temporary file that is smaller stays in memory
DIGIT_BITS = 16
Batch = TypeVar("Batch")
Keys = NDArray[np.uint64]


def flag_top(
    batches: Iterable[tuple[Batch, Floats]], share: float
) -> Iterator[tuple[Batch, Codes]]:
    """Give back each batch, with flags in place of its scores. All of them are read first."""
    with (
        SpooledTemporaryFile(HELD_BYTES) as waiting,
        SpooledTemporaryFile(HELD_BYTES) as keys,
        SpooledTemporaryFile(HELD_BYTES) as flags,
    ):
        sizes = []
        for batch, scores in batches:
            pickle.dump(batch, waiting, pickle.HIGHEST_PROTOCOL)
            keys.write(_as_keys(scores).tobytes())
            sizes.append(len(scores))
        for block in _flags(keys, round(share * sum(sizes))):
            flags.write(block.astype(np.uint8).tobytes())
        waiting.seek(0)
        flags.seek(0)
        for size in sizes:
            yield pickle.load(waiting), np.frombuffer(flags.read(size), np.uint8).astype(np.intp)


def _flags(file: IO[bytes], count: int) -> Iterator[Codes]:
    """Each block gets its rows above the cutoff, and its fair part of those tied at it."""
    cutoff, wanted, tied = _cutoff(file, count)
    for keys in _blocks(file):
        above, level = keys > cutoff, keys == cutoff
        here = int(level.sum())
        part = round(wanted * here / tied) if here else 0
        wanted, tied = wanted - part, tied - here
        yield top_share(2.0 * above + level, (int(above.sum()) + part) / len(keys))


def _cutoff(file: IO[bytes], count: int) -> tuple[int, int, int]:
    """The `count`-th greatest key, how many equal to it are wanted, and how many there are.

    A radix selection: each pass over the file settles one more digit.
    """
    prefix, digits = 0, 2**DIGIT_BITS
    for shift in range(64 - DIGIT_BITS, -1, -DIGIT_BITS):
        counts = np.zeros(digits, np.intp)
        for keys in _blocks(file):
            leading = keys >> shift
            matching = leading[leading >> DIGIT_BITS == prefix] & (digits - 1)
            counts += np.bincount(matching.astype(np.intp), minlength=digits)
        digit = digits - 1 - int(counts[::-1].cumsum().searchsorted(count))
        count -= int(counts[digit + 1 :].sum())
        prefix = prefix * digits + digit
    return prefix, count, int(counts[digit])


def _blocks(file: IO[bytes]) -> Iterator[Keys]:
    file.seek(0)
    while block := file.read(8 * BLOCK_ROWS):
        yield np.frombuffer(block, np.uint64)


def _as_keys(scores: Floats) -> Keys:
    """Whole numbers in the order of the scores."""
    bits = (scores + 0.0).view(np.uint64)  # the sum turns -0.0 into 0.0
    return np.where(scores < 0, ~bits, bits | 1 << 63)
