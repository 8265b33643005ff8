"""Runs an experiment. What is heavy is imported late, so that workers can start meanwhile."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trimtab.config.experiment import Experiment, Validation
from trimtab.config.reader import read_experiment
from trimtab.errors import ConfigError
from trimtab.execute.local import LocalExecutor
from trimtab.files import StrPath
from trimtab.plugin.discovery import make_importable
from trimtab.plugin.registry import Registry
from trimtab.report import console
from trimtab.store import run_folder

if TYPE_CHECKING:
    from trimtab.api.report import Result
    from trimtab.execute.cluster import ClusterExecutor
    from trimtab.plan.plan import Plan
    from trimtab.report.document import Report
    from trimtab.stats.analysis import Analysis
    from trimtab.store.database import Store

    Executor = LocalExecutor | ClusterExecutor

Stages = Sequence[Callable[[Experiment, "Analysis"], Experiment | None]]
Config = StrPath | Mapping[str, Any] | Experiment
EARLY_START_CELLS = 1500  # with this many cells, workers pay off even on small tables


@console.with_progress
def run(
    config: Config,
    *,
    out: StrPath | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    verbose: bool = False,
    details: bool = False,
) -> "Result":
    """Run an experiment, or resume it.

    Parameters
    ----------
    config
        The path of a TOML file, an `Experiment`, or a dict with the same keys.
    out
        The run folder. Results that are already in it are not computed again. Without it,
        nothing is stored.
    jobs
        How many worker processes to use; by default, one for each core.
    scheduler
        The address of a Dask scheduler, or a `distributed.Client`, to run on instead.
    verbose
        Show progress on stderr, and print the report as soon as the scores are in.
    details
        For one table, print the evidence below the answer.

    Examples
    --------
    >>> result = run({"data": "builtin:iris", "classifiers": ["sklearn.svm:SVC"], "metrics": "auc"})
    >>> bool(result.scores["auc"].mean() > 0.9)
    True
    """
    experiment = read_experiment(config)
    folder = _checked(out)
    with closing(_executor(jobs, scheduler)) as executor:
        if isinstance(executor, LocalExecutor) and not _is_resumed(folder):
            _start_early(executor, experiment)
        result = _run_stages(experiment, [], folder, executor, verbose)
    return hand_over(result, verbose, details)


def run_staged(
    design: Callable[[int], tuple[Experiment, Stages]],
    out: StrPath | None,
    jobs: int | None,
    verbose: bool,
) -> "Result":
    """Run an experiment that grows by what each stage has shown. `design` gets the workers."""
    folder = _checked(out)
    with closing(_executor(jobs, None)) as executor:
        assert isinstance(executor, LocalExecutor)
        if not _is_resumed(folder):
            executor.start(most=Validation.model_fields["folds"].default)
        return _run_stages(*design(executor.slots), folder, executor, verbose)


def preview(config: Config, out: StrPath | None = None) -> "Report":
    """What `run` would do. Nothing is fitted and nothing is written."""
    from trimtab.execute.tasks import count_missing
    from trimtab.plan.plan import make_plan
    from trimtab.report.preview import preview
    from trimtab.store.database import Store

    plan = make_plan(read_experiment(config))
    if (folder := _checked(out)) and _is_resumed(folder):
        with closing(Store(folder / run_folder.STORE, write=False)) as store:
            return preview(plan, count_missing(plan, store))
    return preview(plan, count_missing(plan, None))


def _run_stages(
    experiment: Experiment, stages: Stages, folder: Path | None, executor: "Executor", verbose: bool
) -> "Result":
    from trimtab.api.report import Result
    from trimtab.model.selection import note_selections
    from trimtab.plan.plan import make_plan
    from trimtab.stats.analysis import Analysis
    from trimtab.store.database import Store
    from trimtab.store.record import Record

    plan = make_plan(experiment)
    store = Store(folder and run_folder.claim(folder))
    with closing(store) if folder else nullcontext():  # a temporary one lasts as the result does
        done = _compute(plan, store, folder, executor, verbose)
        for extend in stages:
            if longer := extend(plan.experiment, Analysis(Record.read(store))):
                done = _compute(plan := make_plan(longer), store, folder, executor, verbose, done)
        executor.close()
        result = Result(Record.read(store), folder, plan, None if folder else store)
        note_selections(result.analysis, plan, store)
    return result


def _compute(
    plan: "Plan",
    store: "Store",
    folder: Path | None,
    executor: "Executor",
    verbose: bool,
    earlier_cells: int = 0,
) -> int:
    """Make the plan the store's latest run, compute the cells that it lacks, and count all."""
    from trimtab.execute.tasks import count_missing, make_tasks, register
    from trimtab.store.manifest import Manifest

    manifest = Manifest.of(plan, earlier := store.manifest())
    if folder:
        previous = earlier.config if earlier else None
        run_folder.begin(folder, manifest.config, previous, plan.experiment.source.path)
    total = register(plan, manifest, store)
    missing = sum(count_missing(plan, store).values())
    with console.cells(missing, total - earlier_cells, verbose) as advance:

        def deliver(outcomes: list[Any]) -> None:
            store.commit(outcomes)
            advance(len(outcomes))

        if missing:
            executor.run(plan, make_tasks(plan, store, executor.slots), missing, deliver)
    return total


def _checked(out: StrPath | None) -> Path | None:
    if out is not None:
        run_folder.check(Path(out))
    return None if out is None else Path(out)


def _is_resumed(folder: Path | None) -> bool:
    return folder is not None and (folder / run_folder.STORE).exists()


def _executor(jobs: int | None, scheduler: Any) -> "Executor":
    if jobs is not None and not (isinstance(jobs, int) and (jobs == -1 or 1 <= jobs <= 1024)):
        raise ConfigError(f"Got jobs = {jobs!r}; expected 1 to 1024, or -1 for all cores.")
    if scheduler is not None:
        from trimtab.execute.cluster import ClusterExecutor

        return ClusterExecutor(scheduler)
    return LocalExecutor(None if jobs == -1 else jobs)


def _start_early(executor: LocalExecutor, experiment: Experiment) -> None:
    """Let the workers of a long run do their imports while the data is loaded."""
    datasets = 0
    for entry in experiment.data:
        loaders = Registry().matching("loader", str(entry.use).partition(":")[0])
        datasets += loaders[0].component.datasets if loaders else 1
    lists = (experiment.reducers, experiment.samplers, experiment.classifiers)
    folds = datasets * experiment.validation.folds * experiment.validation.repeats
    if folds * math.prod(map(len, lists)) >= EARLY_START_CELLS:
        home = experiment.source.folder
        folders = [*experiment.import_from, *(file.parent for file in experiment.plugins)]
        for folder in (home, *((home / each).resolve() for each in folders)):
            make_importable(folder)  # workers take the path as it is when they start
        executor.start(most=folds)


def hand_over(result: "Result", verbose: bool, details: bool) -> "Result":
    """The scores, then the terminal's answer, and only then the figures."""
    from trimtab.report.build_report import build_report
    from trimtab.report.document import Figure
    from trimtab.report.sections.figures import scatter

    if result.folder:
        result.save_scores(result.folder / run_folder.SCORES)
    try:
        if verbose:
            console.show(build_report(result.analysis, result.folder, details=details))
    finally:  # even if the reader of the pipe has gone
        if result.folder:
            from trimtab.report.render import svg

            result.save_report(result.folder / run_folder.REPORT)
            for figure in scatter(result.analysis):
                assert isinstance(figure, Figure)
                svg.save(figure.panels, result.folder / run_folder.SCATTER, figure.caption)
    return result
