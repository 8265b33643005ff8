"""`trimtab reduce`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from trimtab.cli.table_options import READING, ROLES, Flags, Table, with_flags

REDUCING: Flags = {
    "target": (str, "COL", "The labels. With them, no class's signal is dropped."),
    "positive": (str, "VALUE", "Guard this class against the rest, rather than every pair."),
    "min_r2": (float, "R", "How well a dropped column must be rebuilt.  [default: 0.95]"),
    "keep": (list[str], "COL", "Never drop this column. Can be repeated."),
    "space": (str, "NAME", "raw finds linear relations, and copula monotone ones."),
}


@with_flags(REDUCING | ROLES | READING)
def reduce(
    table: Table,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write the table without them."),
    ] = None,
    **options: Any,
) -> None:
    """Find the redundant columns of a table, and explain each."""
    from trimtab.api import progress, reducing

    reduced = reducing.reduce(table, output=output, **options)
    progress.show(reduced.describe())
    if output:
        progress.say(f"\nWrote {len(reduced.kept):,} columns to {output}.")
