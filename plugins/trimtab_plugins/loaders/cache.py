"""The cache of tables that were downloaded and checked.

An entry is a digest followed by an Arrow stream. The digest covers the stream and the recipe that
made it, so a damaged entry and an outdated one both read as absent, and are made again.
"""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import platformdirs
import pyarrow as pa

from trimtab import DataError, atomic_write

DIGEST_BYTES = 32


def cache_folder() -> Path:
    """`TRIMTAB_CACHE`, or the platform's folder for a user's caches."""
    chosen = os.environ.get("TRIMTAB_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("trimtab")


def cached_table(key: str, recipe: str, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The table stored under `key`, from `make()` if there is no sound entry for this recipe."""
    path = cache_folder() / f"{key}.table"
    stream = _read_entry(path, recipe)
    if stream is None:
        stream = _serialise(make())
        _write_entry(path, recipe, stream)
    # Without the copy, the codes of a category would be a read-only view of the stream.
    return pa.ipc.open_stream(stream).read_pandas(use_threads=False).copy()


def _serialise(frame: pd.DataFrame) -> memoryview:
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return memoryview(sink.getvalue())


def _digest(recipe: str, stream: memoryview) -> bytes:
    digest = hashlib.sha256(recipe.encode())
    digest.update(stream)
    return digest.digest()


def _read_entry(path: Path, recipe: str) -> memoryview | None:
    try:
        entry = memoryview(path.read_bytes())
    except OSError:
        return None
    stream = entry[DIGEST_BYTES:]
    return stream if entry[:DIGEST_BYTES] == _digest(recipe, stream) else None


def _write_entry(path: Path, recipe: str, stream: memoryview) -> None:
    try:
        with atomic_write(path) as scratch, scratch.open("wb") as file:
            file.writelines([_digest(recipe, stream), stream])
    except OSError as error:
        raise DataError(
            f"Cannot write to the cache {path.parent}: {error.strerror}. "
            "Set TRIMTAB_CACHE to a writable folder with free space."
        ) from error
