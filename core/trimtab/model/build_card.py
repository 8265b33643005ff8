"""Fills in a model's card from the run, the data set and the fit."""

import datetime
import platform
from typing import Any

import numpy as np

from trimtab.config.experiment import Calibration, Decision
from trimtab.config.preset import PRESET
from trimtab.data.dataset import Dataset
from trimtab.data.levels import level_names
from trimtab.data.sample import Sample
from trimtab.fold.fitted import Fitted
from trimtab.ingest.names import names_id
from trimtab.ingest.schema import Meaning
from trimtab.model.card import Card, Evidence, Label
from trimtab.model.explanations.effects import with_effects
from trimtab.model.outline import outline
from trimtab.model.promises import promise
from trimtab.plan.plan import Plan
from trimtab.plan.versions import library_version
from trimtab.stats.chance import beats_chance
from trimtab.store.manifest import Manifest
from trimtab.store.record import Place, Record

LEARNED = ("sigmoid", "isotonic")  # the calibrations that turn any score into a probability


def draft_card(
    record: Record,
    plan: Plan,
    place: Place,
    dataset: Dataset,
    sample: Sample,
    calibration: Calibration,
) -> Card:
    """What is known before the fit, which is enough to refuse a rule that cannot be applied."""
    summary = record.manifest.datasets[place[0]]
    gives = plan.grid.pipelines[place[1]].classifier.gives
    loaders = plan.registry.matching("loader", str((summary.entry or {}).get("use")))
    openers = [offer.full_name for offer in loaders if offer.component.opener]
    return Card(
        pipeline=record.names[place[1]],
        tuned={},
        dataset=summary.name,
        data_hash=summary.hash,
        target=str(dataset.y.name),
        labels=_labels(dataset, sample),
        counts=summary.counts,
        binary=summary.binary,
        gives_probability="probability" in gives or calibration in LEARNED,
        gives_score="score" in gives,
        calibration=calibration,
        decision=Decision(),
        columns=[],
        roles=summary.roles,
        ids=[name for name, role in summary.roles.items() if _identifies(name, role)],
        loader=openers[0] if openers else PRESET["tables"]["loader"],
        reading=dict(dataset.reading),
        evidence=_evidence(record, plan, sample, *place),
        target_meaning=_markers(dataset.schema.get(str(dataset.y.name), Meaning())),
        date=datetime.date.today().isoformat(),
        versions=_versions(record.manifest),
    )


def complete_card(
    card: Card,
    dataset: Dataset,
    sample: Sample,
    fitted: Fitted,
    cut_offs: list[tuple[float, float]],
) -> Card:
    """Add the columns that the fit kept, their effects, and the settings that it chose."""
    dates = {str(name) for name, dtype in dataset.X.dtypes.items() if dtype.kind == "M"}
    tuned = {
        f"{kind}.{name}": str(value)
        for kind, setting in fitted.settings.items()
        for name, value in setting.items()
    }
    values = {str(name): column for name, column in dataset.X.items()}
    columns = []
    for column in outline(sample.table, dates, sample.weights if sample.drawn else None):
        meaning = dataset.schema.get(column.name, Meaning(role=column.kind))
        columns.append(
            column.model_copy(update={"meaning": meaning.with_values(values[column.name])})
        )
    if dataset.sampling:
        card = card.model_copy(update={"sampled_from": dataset.sampling.rows})
    card = card.model_copy(update={"columns": columns, "tuned": tuned, "cut_offs": cut_offs})
    return with_effects(card, fitted, sample.table, sample.weights)


def _labels(dataset: Dataset, sample: Sample) -> list[Label]:
    """The classes as the table had them: 0 and 1 stay numbers. "not x" makes all of them text."""
    values = dataset.y.drop_duplicates().tolist()
    original = dict(zip(level_names(values), values, strict=True))
    labels = [original.get(name) for name in sample.classes]
    kinds = set(map(type, labels))
    plain: list[Any] = labels if len(kinds) == 1 and kinds <= {bool, int, float} else sample.classes
    return plain


def _markers(meaning: Meaning) -> Meaning:
    return Meaning(missing=meaning.missing, not_missing=meaning.not_missing)


def _identifies(name: str, role: str) -> bool:
    return role in ("id", "group") or (role in ("dropped", "time") and names_id(name))


def _evidence(record: Record, plan: Plan, sample: Sample, dataset: int, pipeline: int) -> Evidence:
    manifest = record.manifest
    summary = manifest.datasets[dataset]
    later = summary.later_folds  # if the order matters, only those folds can be promised
    values = (record.later if later else record.values)[dataset][pipeline]
    means, steps = (
        values.mean(axis=0).tolist(),
        {each.label: each for each in plan.grid.protocol.metrics},
    )
    return Evidence(
        scores={
            metric.label: None if np.isnan(mean) else mean
            for metric, mean in zip(manifest.metrics, means, strict=True)
        },
        split="time-ordered" if later else summary.split,
        folds=later or summary.folds,
        repeats=1 if later else summary.repeats,
        beats_chance=beats_chance(record, dataset, pipeline),
        rate=sample.totals[summary.rare] / sum(sample.totals) if summary.weight else None,
        weight=summary.weight,
        promises={
            metric.label: promise(steps[metric.label], scores, summary)
            for metric, scores in zip(manifest.metrics, values.T, strict=True)
            if metric.label in steps
        },
        margin=manifest.margin,
        cautions=summary.cautions,
        decision=manifest.rule,
        calibration=manifest.calibration,
    )


def _versions(manifest: Manifest) -> dict[str, str]:
    libraries = {name: library_version(name) for name in [*manifest.versions, "skops"]}
    return libraries | {"python": platform.python_version()}


def doubts(card: Card, manifest: Manifest) -> list[str]:
    """Reasons why the run's scores may not describe the model."""
    doubts = [
        f"The run used {name} {version}, and this fit {card.versions[name] or 'none'}."
        for name, version in manifest.versions.items()
        if version != card.versions[name]
    ]
    if None in card.evidence.scores.values():
        doubts.append(f"{card.pipeline!r} did not finish every fold of the run.")
    if card.evidence.beats_chance is False:
        doubts.insert(0, f"{card.pipeline!r} is not shown to beat chance. Do not rely on it.")
    return doubts
