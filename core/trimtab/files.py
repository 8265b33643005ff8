"""Writes files so that nothing is half written and no input is lost."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeGuard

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
    real = path.resolve()  # a link stays, and the file that it names is replaced
    real.parent.mkdir(parents=True, exist_ok=True)
    scratch = real.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")
    try:
        if real.exists():
            scratch.touch(0o600)  # what replaces a private file is never readable by others
        yield scratch
        if real.exists():
            shutil.copymode(real, scratch)
        scratch.replace(real)
    finally:
        scratch.unlink(missing_ok=True)


def check_output(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse an output path that is a folder, a device or one of `inputs`."""
    path = Path(path)
    if not path.exists():
        return
    if not path.is_file():
        raise TrimtabError(f"The output {path} is not a regular file. Give a file name.")
    if any(_is_read(path, Path(source)) for source in inputs):
        raise TrimtabError(f"The output {path} is also an input. Choose another name.")


def is_path(value: object) -> TypeGuard[StrPath]:
    return isinstance(value, str | os.PathLike)


def has_wildcards(path: StrPath) -> bool:
    return glob.escape(str(path)) != str(path)


def is_pattern(path: Path) -> bool:
    """Whether it has wildcards, and is not just a file with such a name.

    >>> is_pattern(Path("parts/*.parquet")), is_pattern(Path("claims.csv"))
    (True, False)
    """
    return has_wildcards(path) and not path.exists()


def table_name(path: Path) -> str:
    """A file's name without its suffixes, or that of the folder that holds a table's parts.

    >>> table_name(Path("claims.csv.gz"))
    'claims'
    """
    if path.is_dir() or is_pattern(path):
        return next(each for each in (path, *path.parents) if each.is_dir()).resolve().name
    return Path(path.name.removesuffix(".gz")).stem


def _is_read(path: Path, source: Path) -> bool:
    """Whether a file is the source, or is in it, or matches it."""
    if source.is_dir():
        return path.resolve().is_relative_to(source.resolve())
    if source.exists():
        return path.samefile(source)
    return any(map(path.samefile, filter(os.path.exists, glob.glob(str(source), recursive=True))))  # noqa: PTH207


def write_text(path: StrPath, text: str, inputs: Iterable[StrPath] = ()) -> None:
    """Write UTF-8 text atomically."""
    with atomic_write(path, inputs) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
