"""What a run says about itself: enough to report on it, and to repeat it, without its data."""

import json
import math
import platform
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter

from trimtab.config.preset import PRESET
from trimtab.config.writer import to_toml
from trimtab.data.table import Table
from trimtab.errors import TrimtabError
from trimtab.plan.data_requests import LeftOut
from trimtab.plan.goodness import checked_part, goodness_of_fit
from trimtab.plan.plan import Plan
from trimtab.plan.step import Swept
from trimtab.plan.summary import DataSummary
from trimtab.plan.versions import LIBRARIES, import_root, library_version
from trimtab.plugin.binding import resolve

# A heat map is a picture: a sample of the rows and the most dependent columns are enough.
MAPPED_ROWS, MAPPED_COLUMNS, WIDEST_MAPPED = 2000, 120, 2000
SHOWN_DATASETS = 12  # that a report draws or explains one by one


@dataclass(frozen=True)
class MetricSummary:
    label: str
    key: str
    greater_is_better: bool
    needs: str = ""  # unknown in format 1


@dataclass(frozen=True)
class Manifest:
    name: str
    config: str  # as TOML
    datasets: list[DataSummary]
    left_out: list[LeftOut]
    pipelines: list[tuple[str, ...]]  # the labels of the reducer, sampler and classifier
    tuned: list[bool]
    metrics: list[MetricSummary]
    folds: int
    scale: bool
    calibration: str
    rule: dict[str, float]
    margin: float
    against: str | None
    versions: dict[str, str]
    twins: dict[str, str] = field(default_factory=dict)  # each classifier's plain form, by label
    cuts: dict[str, str] = field(default_factory=dict)  # the ranking behind each cut, by label
    summaries: dict[str, str] = field(default_factory=dict)  # what each classifier is, by label
    blends: list[str] = field(default_factory=list)  # the classifiers that combine others
    frontier: dict[str, Any] = field(default_factory=dict)  # the config's section
    home: str = ""  # the folder in which the config's own modules lie
    thinning: dict[str, str] = field(default_factory=dict)  # as `Grid.thinning`
    sweeps: dict[str, dict[str, list[Swept]]] = field(default_factory=dict)
    source: str = ""  # the config file that was run

    @classmethod
    def of(cls, plan: Plan, earlier: "Manifest | None") -> Self:
        """What the `earlier` run in the store found out about the same data is not found again."""
        experiment, protocol, datasets = plan.experiment, plan.grid.protocol, []
        measure = PRESET["tables"]["dependence"]
        known = {each.hash: each for each in earlier.datasets} if earlier else {}
        for summary, study in zip(plan.summaries, plan.studies, strict=True):
            before, table = known.get(summary.hash, summary), study.sample.table
            if len(plan.studies) <= SHOWN_DATASETS:
                summary = replace(
                    summary, dependence=before.dependence or _dependence(measure, table)
                )
            if experiment.goodness_of_fit:
                fit = before.goodness_of_fit or goodness_of_fit(measure, checked_part(table))
                summary = replace(summary, goodness_of_fit=fit)
            datasets.append(summary)
        used = {name.partition(".")[0] for step in plan.grid.steps for name in step.modules}
        versions = {"python": platform.python_version()} | {
            LIBRARIES.get(name, name): library_version(name)
            for name in ["trimtab", *LIBRARIES, *sorted(used - {"trimtab_plugins", "builtins"})]
        }
        return cls(
            name=experiment.name,
            config=to_toml(
                experiment, [request.entry for request in plan.requests], _import_from(plan)
            ),
            datasets=datasets,
            left_out=plan.left_out,
            pipelines=[pipeline.labels for pipeline in plan.grid.pipelines],
            tuned=[pipeline.tuned for pipeline in plan.grid.pipelines],
            metrics=[
                MetricSummary(
                    each.label, protocol.metric_key(each), each.greater_is_better, each.needs
                )
                for each in protocol.metrics
            ],
            folds=protocol.folds,
            scale=protocol.scale,
            calibration=protocol.calibration,
            rule=experiment.decision.model_dump(exclude_none=True),
            margin=experiment.verdict.margin,
            against=experiment.verdict.against,
            versions={name: version for name, version in versions.items() if version},
            twins=plan.grid.twins,
            cuts={step.label: step.uncut for step in plan.grid.steps if step.uncut},
            summaries={s.label: s.summary for s in plan.grid.steps if s.kind == "classifier"},
            blends=[step.label for step in plan.grid.steps if step.blends],
            frontier=experiment.frontier.model_dump(exclude_defaults=True),
            thinning=plan.grid.thinning,
            sweeps=plan.grid.sweeps,
            home=str(experiment.source.folder),
            source=str(experiment.source.path.resolve()) if experiment.source.path else "",
        )

    def to_json(self) -> str:
        return json.dumps(self, default=vars)

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        for dataset in stored["datasets"]:  # in format 1, all had the same number
            dataset.setdefault("folds", stored["folds"])
        return TypeAdapter(cls).validate_python(stored)


def _import_from(plan: Plan) -> list[Path]:
    """Where the run's own modules lie, which its saved config must find from another folder."""
    modules = {name for step in plan.grid.steps for name in step.modules}
    loaders = (request.binding.factory for request in plan.requests if request.binding)
    modules |= {getattr(loader, "__module__", None) or "__main__" for loader in loaders}
    return sorted({root.resolve() for root in map(import_root, modules) if root})


def _dependence(measure: str, table: Table) -> dict[str, Any]:
    """The dependence between numeric columns, in hundredths."""
    if not 2 <= len(table.numeric) <= WIDEST_MAPPED:
        return {}
    rows = table.numbers[:: math.ceil(len(table) / MAPPED_ROWS)]
    try:
        with warnings.catch_warnings(action="ignore"):
            matrix = np.nan_to_num(resolve("dependence", measure)(rows))
    except TrimtabError:  # the run does not need it
        return {}
    shown = np.sort(np.argsort(-np.square(matrix).sum(axis=0))[:MAPPED_COLUMNS])
    return {
        "measure": measure.rpartition("/")[2],
        "columns": [table.names[table.numeric[at]] for at in shown],
        "hundredths": np.rint(100 * matrix[np.ix_(shown, shown)]).astype(int).tolist(),
    }
