"""Refits a pipeline of a run on all rows."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from trimtab.api.predict import notify
from trimtab.api.report import Result, read_run
from trimtab.config.experiment import Calibration, Experiment
from trimtab.config.reader import validate
from trimtab.config.source import Source
from trimtab.errors import ConfigError, TrimtabError, suggest
from trimtab.files import StrPath, check_output, is_path
from trimtab.fold.monitor import Monitor
from trimtab.model.build_card import LEARNED, complete_card, doubts, draft_card
from trimtab.model.decision import given_rule, with_rule
from trimtab.model.estimator import Model
from trimtab.model.final_fit import fit_final
from trimtab.model.more_rows import with_more_rows
from trimtab.model.training_data import Data, Finder
from trimtab.plan.grid import build_grid, registry_for
from trimtab.plan.plan import Plan
from trimtab.plan.step import Pipeline
from trimtab.report import console
from trimtab.store.manifest import Manifest
from trimtab.wording import listing


@console.with_progress
def fit(
    result: Result | StrPath,
    dataset: str | None = None,
    pipeline: str | None = None,
    *,
    columns: int | None = None,
    data: Data | None = None,
    sample: int | str | None = None,
    cost: float | None = None,
    budget: float | None = None,
    threshold: float | None = None,
    calibration: Calibration | None = None,
    out: StrPath | None = None,
    verbose: bool = False,
) -> Model:
    """Refit a pipeline of a run on all rows, with probabilities at the real prevalence.

    Parameters
    ----------
    result
        A `Result`, or a run folder.
    dataset, pipeline
        Their names in the report. By default the only data set, and its recommended pipeline.
    columns
        Another size on that pipeline's frontier. Between two sizes, it gets the smaller one.
    data
        The run's table as a path, a DataFrame or a `Dataset`, if it has moved or was never in a
        file. It must be the same data.
    sample
        If the run used a sample: the rows to fit on, or "all". By default six times as many.
    cost, budget, threshold
        A decision rule to use in place of the run's.
    calibration
        By default "isotonic" if the run used it, and otherwise "sigmoid".
    out
        A file to save the model in.
    verbose
        Print notices on stderr, rather than issue them as warnings.

    Examples
    --------
    >>> import trimtab
    >>> result = trimtab.run({"data": "builtin:wine", "samplers": ["none", "random-under"]})
    >>> fit(result, pipeline="random-under + lda", budget=0.1)
    Model('random-under + lda' on 'wine')
    """
    decision = given_rule(cost, budget, threshold)
    result = result if isinstance(result, Result) else read_run(result)
    inputs = [*result.inputs(), *filter(is_path, [data])]
    if out is not None:
        check_output(out, inputs)
    manifest = result.analysis.manifest
    index, at = _choose(result, dataset, pipeline)
    at = at if columns is None else _on_frontier(result, index, at, columns)
    summary, plan = manifest.datasets[index], result.plan or _plan_again(manifest)
    chosen = plan.grid.pipelines[at]
    calibration = _calibration(calibration, manifest, chosen)
    found, rows = Finder(summary, plan.experiment, plan.registry, plan.requests).find(data)
    card = draft_card(result.analysis.record, plan, (index, at), found, rows, calibration)
    card = with_rule(card, decision if decision.rule else plan.experiment.decision)

    monitor = Monitor()
    protocol = replace(plan.grid.protocol, calibration=calibration)
    found, rows, chosen, said = with_more_rows(
        found, rows, chosen, plan.experiment, protocol, sample
    )
    card = card.model_copy(update={"counts": rows.counts.tolist()})
    fitted, rows, cut_offs = fit_final(rows, chosen, protocol, monitor)
    card = complete_card(card, found, rows, fitted, cut_offs)
    model = Model(card, fitted, inputs)
    notices = [*said, *dict.fromkeys(monitor.notices), *doubts(card, manifest)]
    if out is not None and (outside := model.save(out)):
        notices.append(f"To load {out}, these types must be trusted: {', '.join(outside)}.")
    notify(notices, verbose)
    return model


def _choose(result: Result, dataset: str | None, pipeline: str | None) -> tuple[int, int]:
    """The positions of the data set and the pipeline."""
    datasets = [each.name for each in result.analysis.manifest.datasets]
    names = result.analysis.record.names
    if dataset is None and len(datasets) > 1:
        raise TrimtabError(
            f"The run has {len(datasets)} data sets. Name one with --dataset. "
            f"{suggest('', datasets)}"
        )
    dataset = datasets[0] if dataset is None else dataset
    recommended = result.recommended(dataset)
    if pipeline is None and recommended is None:
        errors = result.scores.loc[result.scores["dataset"] == dataset, "error"].dropna()
        raise TrimtabError(
            f"No pipeline finished every fold of {dataset}, so none is recommended. Run the "
            f"experiment again, or name one with --pipeline. The first error: {errors.iloc[0]}"
        )
    wanted = recommended if pipeline is None else pipeline
    packed = {name.replace(" ", ""): name for name in names}
    name = wanted if wanted in names else packed.get(str(wanted).replace(" ", ""))
    if name is None:
        raise TrimtabError(f"The run has no pipeline {wanted!r}. {suggest(wanted, names)}")
    return datasets.index(dataset), names.index(name)


def _on_frontier(result: Result, dataset: int, pipeline: int, columns: int) -> int:
    """The pipeline of the largest size that was scored, up to that many columns."""
    paths = result.analysis.frontiers[dataset]
    for path in (each for each in paths if each.has(pipeline)):
        for point in (each for each in path.points if each.columns <= columns):
            return point.pipeline
        sizes = listing((f"{point.columns:g}" for point in path.points), 30)
        raise TrimtabError(f"Got --columns {columns}; the sizes on the frontier are {sizes}.")
    raise TrimtabError(
        f"{result.analysis.record.names[pipeline]!r} is on no frontier, so --columns has no size "
        "to choose. Run `trimtab compare`, or sweep a reducer's size."
    )


def _plan_again(manifest: Manifest) -> Plan:
    """The steps of a stored run. No data is loaded."""
    source = Source(Path(manifest.home, "config.toml"))
    experiment = validate(Experiment, tomllib.loads(manifest.config)).read_from(source)
    try:
        registry = registry_for(experiment)
        grid = build_grid(experiment, registry)
    except ConfigError as error:
        raise ConfigError(
            f"The run's steps cannot be made again: {error.__cause__ or error} If they were "
            "Python objects, pass the Result itself to trimtab.fit."
        ) from error
    if len(grid.pipelines) != len(manifest.pipelines):
        raise ConfigError("The run's config gives other pipelines than it did. Run it again.")
    return Plan(experiment, registry, [], grid)


def _calibration(given: Any, manifest: Manifest, pipeline: Pipeline) -> Calibration:
    gives = pipeline.classifier.gives
    needs = {"none": "label", "prior": "probability", **dict.fromkeys(LEARNED, "score")}
    allowed = [name for name, need in needs.items() if need in gives]
    if given is None:
        given = manifest.calibration if manifest.calibration in LEARNED else "sigmoid"
        return given if given in allowed else "none"
    if given not in allowed:
        raise ConfigError(
            f"Got calibration {given!r} for the {pipeline.classifier.owner}. "
            f"{suggest(given, allowed)}"
        )
    return given
