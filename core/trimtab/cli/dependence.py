"""`trimtab dependence`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from trimtab.cli.table_options import READING, ROLES, Flags, Table, with_flags

MEASURING: Flags = {
    "measure": (str, "NAME", "A dependence measure from 'trimtab plugins list'."),
    "threshold": (float, "R", "The strength that joins columns in a group.  [default: 0.7]"),
}


@with_flags(MEASURING | ROLES | READING)
def dependence(
    table: Table,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help="The matrix (.csv, .xlsx, .parquet) or a heat map (.png, .svg, .pdf).",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Show which columns of a table move together."""
    from trimtab.api import progress, relating

    progress.show(relating.dependence(table, output=output, **options).describe())
    if output:
        progress.say(f"\nWrote {output}.")
