"""The latest run in a store, read back for verdicts and reports."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from trimtab.data.table import Floats
from trimtab.errors import StoreError
from trimtab.plan.step import CHAIN, pipeline_name
from trimtab.plan.study import ALL_ROWS, LATER
from trimtab.store.database import HeldOut, Store
from trimtab.store.manifest import Manifest

DETAILED_REPEATS = 10  # descriptive figures gain nothing from more
MAX_DETAILED_PLACES = 200  # data sets × pipelines; with more, only the first repeat is read
UNFINISHED = "Not run yet: the run was interrupted. Run it again to resume."
Place = tuple[int, int]  # a data set and a pipeline


@dataclass(eq=False)
class Record:
    manifest: Manifest
    # For each data set: pipelines × folds of all repeats × metrics, NaN where a cell failed.
    values: list[Floats]
    later: list[Floats]  # the same for the folds forward in time, of which there may be none
    # By data set, pipeline and fold. Later folds are below 0.
    errors: dict[tuple[int, int, int], str]
    tracebacks: dict[str, str]  # one for each error
    details: dict[Place, list[dict[str, Any]]]
    out_of_fold: dict[Place, list[HeldOut]]  # the later folds, or the first repeat
    # What a recommended cut has "kept" of all rows, and why it "dropped" the rest.
    selections: dict[Place, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def read(cls, store: Store) -> Self:
        if (manifest := store.manifest()) is None:
            raise StoreError(f"{store.name} holds no run yet. Run the experiment first.")
        folds, pipelines = manifest.folds, len(manifest.pipelines)
        sizes = [(each.repeats * each.folds, each.later_folds) for each in manifest.datasets]
        values, later = (
            [np.full((pipelines, size, len(manifest.metrics)), np.nan) for size in each]
            for each in zip(*sizes, strict=True)
        )
        record = cls(manifest, values, later, {}, {}, defaultdict(list), defaultdict(list))
        cell = f"dataset, pipeline, repeat * {int(folds)} + fold"
        for at, metric in enumerate(manifest.metrics):
            query = (
                f"SELECT {cell}, value FROM cells CROSS JOIN metrics USING (key) WHERE metric = ?"
            )
            for dataset, pipeline, fold, value in store.rows(query, metric.key):
                if fold >= 0:
                    values[dataset][pipeline, fold, at] = value
                else:
                    later[dataset][pipeline, fold + folds, at] = value
        for first, arrays in (0, values), (LATER * folds, later):
            for dataset, found in enumerate(arrays):
                for pipeline, fold in np.argwhere(np.isnan(found).any(axis=2)).tolist():
                    record.errors[dataset, pipeline, first + fold] = UNFINISHED
        query = f"SELECT {cell}, error, traceback FROM cells CROSS JOIN failures USING (key)"
        for dataset, pipeline, fold, error, traceback in store.rows(query):
            record.errors[dataset, pipeline, fold] = error
            record.tracebacks.setdefault(error, traceback)
        query = f"SELECT {cell}, key, details FROM cells CROSS JOIN fits USING (key)"
        many = len(manifest.datasets) * pipelines > MAX_DETAILED_PLACES
        for dataset, pipeline, fold, key, details in store.rows(
            f"{query} WHERE repeat BETWEEN ? AND ?", LATER, 0 if many else DETAILED_REPEATS - 1
        ):
            if fold >= 0:
                record.details[dataset, pipeline].append({"fold": fold, **json.loads(details)})
            wanted = fold < (0 if manifest.datasets[dataset].later_folds else folds)
            if wanted and (held_out := store.held_out(key)):
                record.out_of_fold[dataset, pipeline].append(held_out)
        record.read_selections(store)
        return record

    def read_selections(self, store: Store) -> None:
        query = "SELECT dataset, pipeline, details FROM cells CROSS JOIN fits USING (key)"
        for dataset, pipeline, details in store.rows(f"{query} WHERE repeat = ?", ALL_ROWS):
            self.selections[dataset, pipeline] = json.loads(details)

    def led_by(self, metric: int) -> Self:
        """The same run with another metric first, which is the one that is judged."""
        metrics = self.manifest.metrics
        order = [metric, *(at for at in range(len(metrics)) if at != metric)]
        return replace(
            self,
            manifest=replace(self.manifest, metrics=[metrics[at] for at in order]),
            values=[each[:, :, order] for each in self.values],
            later=[each[:, :, order] for each in self.later],
        )

    def trouble(self, dataset: int, *pipelines: int) -> Literal["failed", "not finished"]:
        """Why one of these pipelines lacks a mean."""
        failed = any((dataset, pipeline) in self._failed for pipeline in pipelines)
        return "failed" if failed else "not finished"

    @cached_property
    def _failed(self) -> set[Place]:
        return {at[:2] for at, error in self.errors.items() if error != UNFINISHED}

    @cached_property
    def names(self) -> list[str]:
        return [pipeline_name(labels) for labels in self.manifest.pipelines]

    @property
    def failed(self) -> bool:
        return bool(self.errors) or any(each.failure for each in self.manifest.left_out)

    def scores(self, later: bool = False) -> pd.DataFrame:
        """A row per fold, or per fold that goes forward in time beside shuffled ones."""
        manifest, arrays = self.manifest, self.later if later else self.values
        places = np.concatenate(
            [
                np.column_stack([np.full(at[0].size, dataset), at[0].ravel(), at[1].ravel()])
                for dataset, at in enumerate(np.indices(each.shape[:2]) for each in arrays)
            ]
        )
        dataset, pipeline, fold = places.T
        labels = np.array(manifest.pipelines, dtype=object)[pipeline]
        values = np.concatenate([each.reshape(-1, each.shape[2]) for each in arrays])
        keys = np.add(places, [0, 0, LATER * manifest.folds if later else 0])
        errors = [self.errors.get(tuple(at)) for at in keys.tolist()] if self.errors else None
        return pd.DataFrame(
            {
                "dataset": np.array([each.name for each in manifest.datasets], object)[dataset],
                **dict(zip(CHAIN, labels.T, strict=True)),
                "repeat": fold // manifest.folds,
                "fold": fold % manifest.folds,
                **{each.label: values[:, at] for at, each in enumerate(manifest.metrics)},
                "error": errors,
            }
        )
