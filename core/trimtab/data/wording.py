"""Pieces of the notices about a table."""

import shlex
from collections.abc import Callable, Sequence

MOST_LISTED = 8


def listed(items: Sequence[str], show: Callable[[str], str] = repr) -> str:
    """The first few items, and how many more there are.

    >>> listed(["a", "b"])
    "'a', 'b'"
    """
    more = len(items) - MOST_LISTED
    return ", ".join(map(show, items[:MOST_LISTED])) + f" and {more:,} more" * (more > 0)


def flags(option: str, names: Sequence[str]) -> str:
    """A flag for each name, ready to paste into a shell.

    >>> flags("drop", ["a", "b c"])
    "--drop a --drop 'b c'"
    """
    return " ".join(f"--{option} {shlex.quote(name)}" for name in names[:MOST_LISTED])
