"""Refits a pipeline of a run on all rows."""

import os
import platform
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from trimtab.api.predicting import notify
from trimtab.api.result import Result, read_run
from trimtab.config.experiment import Calibration, Experiment
from trimtab.config.preset import PRESET
from trimtab.config.reading import validate
from trimtab.config.source import Source
from trimtab.data.dataset import Dataset
from trimtab.data.names import names_id
from trimtab.data.sample import Sample, level_names
from trimtab.errors import ConfigError, TrimtabError, suggest
from trimtab.files import StrPath, check_output
from trimtab.model.card import Card, Evidence, Label
from trimtab.model.decision import describe_rule, given_rule, with_rule
from trimtab.model.drift import outline
from trimtab.model.estimator import Model
from trimtab.model.final import fit_final
from trimtab.model.finding import Data, Finder
from trimtab.model.linear import as_linear
from trimtab.model.scorer import Scorer
from trimtab.report.wording import count, listing, number
from trimtab.runner.grid import build_grid, registry_for
from trimtab.runner.manifest import Manifest
from trimtab.runner.monitor import Monitor
from trimtab.runner.plan import Plan
from trimtab.runner.step import Pipeline
from trimtab.runner.versions import library_version

LEARNED = ("sigmoid", "isotonic")


def fit(
    result: Result | StrPath,
    dataset: str | None = None,
    pipeline: str | None = None,
    *,
    data: Data | None = None,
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
    data
        The run's table as a path, a DataFrame or a `Dataset`, if it has moved or was never in a
        file. It must be the same data.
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
    inputs = [*result._inputs(), *([data] if isinstance(data, str | os.PathLike) else [])]
    if out is not None:
        check_output(out, inputs)
    manifest, names = result.analysis.manifest, result.analysis.record.names
    index, at = _choose(result, dataset, pipeline)
    summary, plan = manifest.datasets[index], result.plan or _plan_again(manifest)
    chosen = plan.grid.pipelines[at]
    calibration = _calibration(calibration, manifest, chosen)
    found, sample = Finder(summary, plan.experiment, plan.registry, plan.requests).find(data)
    dates = {str(name) for name, dtype in found.X.dtypes.items() if dtype.kind == "M"}
    roles = summary.roles
    loader = plan.registry.matching("loader", str((summary.entry or {}).get("use")))
    opens = loader and loader[0].component.opener
    card = Card(
        pipeline=names[at],
        tuned={},
        dataset=summary.name,
        data_hash=summary.hash,
        target=str(found.y.name),
        labels=_labels(found, sample),
        counts=summary.counts,
        binary=summary.binary,
        gives_probability="probability" in chosen.classifier.gives or calibration in LEARNED,
        gives_score="score" in chosen.classifier.gives,
        calibration=calibration,
        decision=given_rule(None, None, None),
        columns=[],
        roles=roles,
        ids=[name for name, role in roles.items() if _identifies(name, role)],
        loader=loader[0].component.name if opens else PRESET["tables"]["loader"],
        reading=dict(found.reading),
        evidence=_evidence(result, index, at),
        versions=_versions(manifest),
    )
    card = with_rule(card, decision if decision.rule else plan.experiment.decision)

    monitor = Monitor()
    protocol = replace(plan.grid.protocol, calibration=calibration)
    fitted, sample = fit_final(sample, chosen, protocol, monitor)
    columns = outline(sample.table, dates)
    tuned = {
        f"{kind}.{name}": str(value)
        for kind, setting in fitted.settings.items()
        for name, value in setting.items()
    }
    card = card.model_copy(update={"columns": columns, "tuned": tuned})
    model = Model(Scorer(card, fitted, as_linear(fitted, sample.table, columns)), inputs)
    notices = [*dict.fromkeys(monitor.notices), *_doubts(card, manifest)]
    if out is not None and (outside := model.save(out)):
        notices.append(f"To load {out}, these types must be trusted: {', '.join(outside)}.")
    notify(notices, verbose)
    return model


def summarise(model: Model) -> list[str]:
    """What a model is and does, a sentence each."""
    card, evidence = model.card, model.card.evidence
    settings = "".join(f", {name} = {value}" for name, value in card.tuned.items())
    scores = (f"{name} {number(np.nan if x is None else x)}" for name, x in evidence.scores.items())
    rule = "".join(f", with {name} = {value:g}" for name, value in evidence.decision.items())
    return [
        f"Fitted {card.pipeline} on all {sum(card.counts):,} rows of {card.dataset}{settings}.",
        f"It needs {count(len(card.columns), 'column')}: {listing(model.feature_names_in_, 12)}.",
        f"{describe_rule(card)} Calibration: {card.calibration}.",
        f"In cross-validation{rule}: {', '.join(scores)}.",
    ]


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
    allowed = ["none", *["prior"] * ("probability" in gives), *LEARNED * ("score" in gives)]
    if given is None:
        given = manifest.calibration if manifest.calibration in LEARNED else "sigmoid"
        return given if given in allowed else "none"
    if given not in allowed:
        raise ConfigError(
            f"Got calibration {given!r} for the {pipeline.classifier.owner}. "
            f"{suggest(given, allowed)}"
        )
    return given


def _labels(dataset: Dataset, sample: Sample) -> list[Label]:
    """The classes as the table had them: 0 and 1 stay numbers. "not x" makes all of them text."""
    values = dataset.y.drop_duplicates().tolist()
    original = dict(zip(level_names(values), values, strict=True))
    labels = [original.get(name) for name in sample.classes]
    kinds = set(map(type, labels))
    plain: list[Any] = labels if len(kinds) == 1 and kinds <= {bool, int, float} else sample.classes
    return plain


def _identifies(name: str, role: str) -> bool:
    return role in ("id", "group") or (role in ("dropped", "time") and names_id(name))


def _evidence(result: Result, dataset: int, pipeline: int) -> Evidence:
    manifest = result.analysis.manifest
    summary = manifest.datasets[dataset]
    means = result.analysis.record.values[dataset][pipeline].mean(axis=0).tolist()
    return Evidence(
        scores={
            metric.label: None if np.isnan(mean) else mean
            for metric, mean in zip(manifest.metrics, means, strict=True)
        },
        split=summary.split,
        folds=manifest.folds,
        repeats=summary.repeats,
        decision=manifest.rule,
        calibration=manifest.calibration,
    )


def _versions(manifest: Manifest) -> dict[str, str]:
    libraries = {name: library_version(name) for name in [*manifest.versions, "skops"]}
    return libraries | {"python": platform.python_version()}


def _doubts(card: Card, manifest: Manifest) -> list[str]:
    """Reasons why the run's scores may not describe the model."""
    doubts = [
        f"The run used {name} {version}, and this fit {card.versions[name] or 'none'}."
        for name, version in manifest.versions.items()
        if version != card.versions[name]
    ]
    if None in card.evidence.scores.values():
        doubts.append(f"{card.pipeline!r} did not finish every fold of the run.")
    return doubts
