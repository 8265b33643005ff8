"""A loaded component, and the ways in which the checks call it."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from trimtab.config.experiment import Decision, Entry
from trimtab.config.preset import PRESET
from trimtab.data.dataset import Dataset
from trimtab.data.sample import Sample
from trimtab.errors import ContractError
from trimtab.fold.cells import Cell, Outcome, evaluate
from trimtab.plan.build_step import make_step
from trimtab.plan.data_requests import Request, requests_of
from trimtab.plan.step import Pipeline, Protocol, Step
from trimtab.plan.study import Study
from trimtab.plan.versions import digest
from trimtab.plugin.binding import Measure, bind
from trimtab.plugin.component import Component, Kind
from trimtab.testing import tables
from trimtab.testing.findings import Skipped
from trimtab.testing.subject import Subject

FOLDS = 4


class Trial:
    def __init__(self, subject: Subject) -> None:
        assert subject.kind is not None
        self.subject, self.kind, self.registry = subject, subject.kind, subject.registry()
        use = subject.use
        self.has_argument = False
        self.offer = None
        if isinstance(use, str):
            name, colon, _ = use.partition(":")
            self.has_argument = bool(colon and self.registry.matching(self.kind, name))
            self.offer = self.registry.find(self.kind, name if self.has_argument else use)
        declared = self.offer.component if self.offer else use
        self.declared = declared if isinstance(declared, Component) else Component("own", type)
        example = {} if self.has_argument else self.declared.example
        self.parameters = {**example, **subject.parameters}

    def require_callable(self) -> None:
        """Skip the check if the component needs what may not be there, and nobody asked for it."""
        if self.declared.requires and not (self.has_argument or self.subject.parameters):
            raise Skipped(f"It requires {self.declared.requires}. Give parameters to call it.")

    @cached_property
    def binding(self) -> Any:
        self.require_callable()
        return bind(self.registry, self.kind, self.subject.use, self.parameters)

    @cached_property
    def step(self) -> Step:
        return make_step(self.binding)

    @cached_property
    def requests(self) -> list[Request]:
        self.require_callable()
        entry = Entry(use=self.subject.use, **self.parameters)
        return requests_of(entry, self.registry, self.subject.folder)

    @property
    def accepts(self) -> frozenset[str]:
        return self.step.accepts | frozenset(self.declared.accepts or ())

    @property
    def measure(self) -> Measure:
        return Measure(*self.step.load(), self.step.owner)

    def estimator(self) -> Any:
        return self.step.build((0,))

    def datasets(self) -> list[Dataset]:
        return [dataset for request in self.requests for dataset in request.load()]

    def sample(self, **options: Any) -> Sample:
        return Sample.from_dataset(tables.labelled(gaps=self.kind == "imputer", **options))

    def call(self, X: Any, y: Any) -> Any:
        """The component's main output on exactly these objects, where the runner passes copies."""
        if self.kind == "dependence":
            return self.measure(X)
        if self.kind == "metric":
            function, parameters = self.step.load()
            return function(y, X, **parameters)
        estimator = self.estimator()
        if self.kind == "sampler":
            return estimator.fit_resample(X, y)[0]
        estimator.fit(X, y)
        if self.kind != "classifier":
            return estimator.transform(X)
        for method in ("predict_proba", "decision_function"):
            if hasattr(estimator, method):
                getattr(estimator, method)(X)
        return estimator.predict(X)

    def study(self, sample: Sample) -> tuple[Study, list[Cell]]:
        """One fold of an experiment with the component, and otherwise the defaults."""
        defaults = PRESET["experiment"]
        # A familiar step does not get the global generators seeded, which would hide their use.
        steps: dict[Kind, Step] = {self.kind: replace(self.step, familiar=True)}
        if self.kind == "dependence":
            carrier = self._step("reducer", Mixer(self.measure))
            steps["reducer"] = replace(carrier, owner=self.step.owner)
        classifier = steps.get("classifier") or self._step("classifier", defaults["classifiers"][0])
        imputer = steps.get("imputer") or self._step("imputer", defaults["imputer"])
        metrics = (steps["metric"],) if self.kind == "metric" else ()
        protocol = Protocol(0, FOLDS, True, imputer, "none", Decision(), metrics)
        pipeline = Pipeline(steps.get("reducer"), steps.get("sampler"), classifier)
        key = digest(self.step.identity, sample.digest())
        cell = Cell(key, 0, 0, 0, tuple(range(len(metrics))))
        return Study(key, sample, protocol, [pipeline]), [cell]

    def run_fold(self, sample: Sample) -> list[Any]:
        outcomes: list[Any] = []
        evaluate(*self.study(sample), outcomes.extend)
        return results_of(outcomes[0])

    def _step(self, kind: Kind, use: Any) -> Step:
        return replace(make_step(bind(self.registry, kind, use, {})), familiar=True)


class FoldFailed(ContractError):
    """A cell that failed, with the traceback from where it ran."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.error)
        self.traceback = outcome.traceback


def results_of(outcome: Outcome) -> list[Any]:
    """The numbers in an outcome."""
    if outcome.error or (prediction := outcome.prediction) is None:
        raise FoldFailed(outcome)
    parts = (prediction.score, prediction.probability, prediction.label, *outcome.values.values())
    return [part for part in parts if part is not None]


class Mixer:
    """Takes a dependence measure into a fold as a reducer does, and lets all of it show."""

    def __init__(self, measure: Measure) -> None:
        self.measure = measure

    def fit(self, X: pd.DataFrame, y: Any) -> "Mixer":
        self.matrix_ = np.nan_to_num(self.measure(X.to_numpy(float, copy=True)))
        return self

    def transform(self, X: pd.DataFrame) -> Any:
        return np.tanh(X.to_numpy(float) @ self.matrix_)  # a linear map could be undone
