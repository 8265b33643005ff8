"""`trimtab fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from trimtab.cli.table_options import RULES, Flags, with_flags

FITTING: Flags = {
    "dataset": (str, "NAME", "Which data set, if the run has several."),
    "pipeline": (str, "NAME", "As the report names it.  [default: the recommended one]"),
    "data": (Path, "FILE", "The run's table, if it has moved."),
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
    from trimtab.api import fitting, progress
    from trimtab.report.document import Report

    model = fitting.fit(folder, out=output, verbose=True, **options)
    progress.show(Report("", fitting.summarise(model), []))
    progress.say(f"\nWrote {output}.")
