"""`trimtab compare`."""

from typing import Annotated, Any

import typer

from trimtab.cli.run import Jobs, Out, run_to_exit
from trimtab.cli.table_options import READING, ROLES, RULES, Flags, Table, with_flags

TASK: Flags = {
    "target": (str, "COL", "The column of labels. ARFF and KEEL files declare one."),
    "positive": (str, "VALUE", "The class to find.  [default: the rarer of two]"),
    "group": (str, "COL", "Keep rows with one value of this column in one fold."),
    "time": (str, "COL", "Test only on rows that are later by this column."),
    "ordered": (bool, "", "The rows are in time order."),
}


@with_flags(TASK | RULES | ROLES | READING)
def compare(
    context: typer.Context,
    table: Table,
    out: Out = None,
    jobs: Jobs = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides the folds and samples.")] = 0,
    **options: Any,
) -> None:
    """Try reducers, samplers and classifiers on your own table."""
    from trimtab.api.comparing import design
    from trimtab.runner import folder

    if out:
        folder.check(out)
    experiment = design(table, seed=seed, jobs=jobs, verbose=True, **options)
    run_to_exit(context, experiment, out or folder.default(experiment.name), jobs)
