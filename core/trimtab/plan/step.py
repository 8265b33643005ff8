"""Steps and pipelines as workers get them: factories, plain parameters and seeds."""

import copy
import itertools
import pickle
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from trimtab.config.experiment import NONE, Calibration, Decision
from trimtab.errors import TrimtabError
from trimtab.plan.versions import digest, module_version
from trimtab.plugin.component import Kind, Needs

CHAIN: tuple[Kind, ...] = ("reducer", "sampler", "classifier")


@dataclass(frozen=True)
class Swept:
    """A step's place on one axis of a sweep."""

    parameter: str
    value: bool | int | float | str
    rest: str  # the step's label without this parameter, which is the same along the axis


@dataclass(frozen=True, eq=False)
class Step:
    """One component with its parameters."""

    kind: Kind
    label: str
    owner: str  # for messages: the kind, the name and the provider
    recipe: str  # the factory and parameters, from which seeds derive
    identity: str  # the recipe and the version of the code
    # Pickled apart, so that a step that a worker cannot import fails only its own cells.
    payload: bytes = field(repr=False)
    modules: dict[str, str]  # those that a worker imports, with their versions
    familiar: bool  # only code that may run in the main process
    summary: str = ""
    family: str = ""  # the same for all steps of one factory
    stem: str = ""  # the label without its parameters
    sweeps: tuple[Swept, ...] = ()
    changes: int = 0  # how many parameters the user set
    seeds: tuple[str, ...] = ()  # the random_state parameters that the user left open
    accepts: frozenset[str] = frozenset()
    gives: tuple[Needs, ...] = ()  # of a classifier
    keeps_prior: bool = False  # its probabilities assume the class shares that it is trained on
    traces_rows: bool = False  # of a sampler
    gives_weights: bool = False
    thins: bool = False
    links: tuple["Step", ...] = ()  # of a chain of samplers, which is never built itself
    blends: bool = False  # whether it combines the output of other classifiers
    members: tuple["Step", ...] = ()  # those, if their fits can be shared
    size: int | float | None = None  # the columns, or their share, at which its ranking is cut
    keep: tuple[str, ...] = ()  # the columns that every cut holds
    uncut: str = ""  # its identity without those two, which all its sizes share
    needs: Needs = "score"
    greater_is_better: bool = True
    multiclass: bool = False
    candidates: tuple["Step", ...] = ()  # the settings that a nested search chooses from
    setting: dict[str, Any] = field(default_factory=dict)  # of a candidate

    @property
    def parts(self) -> tuple["Step", ...]:
        return self.links or (self,)

    def load(self) -> tuple[Callable[..., Any], dict[str, Any]]:
        return _import(self.payload, () if self.familiar else tuple(self.modules.items()))

    def cut(self, size: int | float, keep: tuple[str, ...]) -> "Step":
        uncut = self.uncut or self.identity
        return replace(self, size=size, keep=keep, uncut=uncut, identity=digest(uncut, size, keep))

    def build(self, fold_seed: tuple[int, ...]) -> Any:
        """A fresh estimator, seeded from the fold and the recipe alone."""
        factory, parameters = self.load()
        parameters = copy.deepcopy(parameters) if parameters else {}
        seed = int(digest(fold_seed, self.recipe)[:7], 16)
        if not self.familiar:  # it may draw from the global generators; it runs in a worker
            np.random.seed(seed)  # noqa: NPY002
            random.seed(seed)
        if self.seeds == ("",):
            return factory(**{**parameters, "random_state": seed})
        estimator = factory(**parameters)
        if self.seeds:
            estimator.set_params(**{name: seed + at for at, name in enumerate(self.seeds)})
        return estimator


@dataclass(frozen=True, eq=False)
class Pipeline:
    reducer: Step | None
    sampler: Step | None
    classifier: Step

    @property
    def steps(self) -> tuple[Step | None, Step | None, Step]:
        return self.reducer, self.sampler, self.classifier

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(step.label if step else NONE for step in self.steps)

    @property
    def thinners(self) -> list[Step]:
        return [each for each in self.sampler.parts if each.thins] if self.sampler else []

    @property
    def resamplers(self) -> list[Step]:
        return [each for each in self.sampler.parts if not each.thins] if self.sampler else []

    @property
    def thinning(self) -> str:
        """The same for pipelines that are trained on the same rows."""
        return " ".join(each.identity for each in self.thinners)

    @property
    def tuned(self) -> bool:
        return any(step.candidates for step in self.steps if step)

    def prefix(self, kind: Kind) -> tuple[str | None, ...]:
        """The identities of the steps up to that kind, and of the thinning before them all."""
        length = 0 if kind == "imputer" else CHAIN.index(kind) + 1 if kind in CHAIN else None
        if kind == "reducer" and self.reducer and self.reducer.uncut:
            return self.thinning, self.reducer.uncut
        return self.thinning, *(step.identity if step else None for step in self.steps[:length])

    def candidates(self) -> Iterator["Pipeline"]:
        choices: list[Any] = [(step and step.candidates) or [step] for step in self.steps]
        return itertools.starmap(Pipeline, itertools.product(*choices))


@dataclass(frozen=True, eq=False)
class Protocol:
    """What all pipelines of an experiment have in common."""

    seed: int
    folds: int
    scale: bool
    imputer: Step
    calibration: Calibration
    decision: Decision
    metrics: tuple[Step, ...]
    members: frozenset[str] = frozenset()  # the identities of classifiers that others combine
    final: bool = False  # for a model to keep, which may be asked for any decision

    @property
    def needs_prior(self) -> bool:
        """Whether it matters which class shares a classifier's output assumes."""
        if self.calibration != "none":
            return self.calibration == "prior"
        decides = any(metric.needs == "label" for metric in self.metrics)
        return self.final or (decides and self.decision.rule not in ("own", "budget"))

    def metric_key(self, metric: Step) -> str:
        return (
            digest(metric.identity, self.decision) if metric.needs == "label" else metric.identity
        )


def pipeline_name(labels: tuple[str, ...]) -> str:
    """Such as `a-sampler + a-classifier`: the labels of the steps that are there."""
    return " + ".join(label for label in labels if label != NONE)


@lru_cache(maxsize=1024)
def _import(payload: bytes, versions: tuple[tuple[str, str], ...]) -> Any:
    """A worker that starts late must not store new code's results under the old identity."""
    for module, version in versions:
        if module_version(module) != version:
            raise TrimtabError(f"{module} has changed since the run began. Run it again.")
    return pickle.loads(payload)
