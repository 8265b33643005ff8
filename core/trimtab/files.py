"""Guards around the disk and the memory: nothing half written, no input lost, no swapping."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from trimtab.errors import TrimtabError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: StrPath, inputs: Iterable[StrPath] = ()) -> Iterator[Path]:
    """Give a scratch path that replaces `path` only if the block ends well.

    The scratch name ends as `path` does, for writers that go by the suffix. A `path` that is
    one of `inputs` is refused.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with atomic_write(Path(folder, "a.txt")) as scratch:
    ...         _ = scratch.write_text("whole")
    ...     Path(folder, "a.txt").read_text()
    'whole'
    """
    path = Path(path)
    check_output(path, inputs)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_output(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse an output path that is a folder, a device or one of `inputs`."""
    path = Path(path)
    if not path.exists():
        return
    if not path.is_file():
        raise TrimtabError(f"The output {path} is not a regular file. Give a file name.")
    if any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise TrimtabError(f"The output {path} is also an input. Choose another name.")


def write_text(path: StrPath, text: str, inputs: Iterable[StrPath] = ()) -> None:
    """Write UTF-8 text atomically."""
    with atomic_write(path, inputs) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def spreadsheet_text(cell: str) -> str:
    """Text for a CSV cell, with an apostrophe where a spreadsheet would see a formula.

    >>> [spreadsheet_text(cell) for cell in ("=1+1", "-1.5", "-", "plain")]
    ["'=1+1", '-1.5', '-', 'plain']
    """
    risky = cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    harmless = re.fullmatch(r"[+-]+|[+-][\d., ]+([eE][+-]?\d+)?%?", cell)
    return f"'{cell}" if risky and not harmless else cell


def require_memory(needed: float, job: str, remedy: str) -> None:
    """Refuse at once a job that needs more bytes than are free.

    >>> require_memory(1e18, "This table", "Use fewer rows.")
    Traceback (most recent call last):
    trimtab.errors.TrimtabError: This table needs about 1,000,000,000.0 GB of memory, and ...
    """
    if needed < 1e8:  # not worth a system call
        return
    import psutil

    free = psutil.virtual_memory().available
    if needed > free:
        raise TrimtabError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free. {remedy}"
        )
