"""`trimtab fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from trimtab.cli.flags import RULES, Flags, with_flags

FITTING: Flags = {
    "dataset": (str, "NAME", "Which data set, if the run has several."),
    "pipeline": (str, "NAME", "As the report names it.  [default: the recommended one]"),
    "columns": (int, "N", "Another size on the frontier: the largest up to N."),
    "data": (Path, "FILE", "The run's table, if it has moved."),
    "sample": (str, "ROWS", "How many rows of a large table to fit on, or all."),
    "calibration": (str, "NAME", "sigmoid, isotonic, prior or none.  [default: sigmoid]"),
}


@with_flags(FITTING | RULES)
def fit(
    folder: Annotated[Path, typer.Argument(help="A run folder.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="MODEL", help="The model file.")
    ],
    **options: Any,
) -> None:
    """Refit a run's pipeline on all rows, and save it as a model."""
    from trimtab.api import fit as api
    from trimtab.report import console
    from trimtab.report.explanation import summary

    model = api.fit(folder, out=output, verbose=True, **options)
    console.show(summary(model.card))
    console.say(f"\nWrote {output}.")
