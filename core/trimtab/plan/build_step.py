"""Makes a step from a bound component: its identity, its seeds and its capabilities."""

import inspect
import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle

from trimtab.config.experiment import Entry
from trimtab.errors import ConfigError, describe
from trimtab.plan.step import Step
from trimtab.plan.versions import LIBRARIES, Fingerprint, digest, library_version
from trimtab.plugin import protocols
from trimtab.plugin.binding import Binding, Measure, bind
from trimtab.plugin.contracts import METHODS, check_methods
from trimtab.plugin.registry import Registry
from trimtab.plugin.values import is_estimator

# An edited module stays as it was in a process that has imported it.
_versions_first_seen: dict[str, str] = {}


def make_step(binding: Binding) -> Step:
    offer, component = binding.offer, binding.offer.component
    parameters = dict(sorted(binding.parameters.items()))
    fingerprint = Fingerprint()
    try:
        payload = cloudpickle.dumps((binding.factory, parameters))
        code = fingerprint([binding.factory, parameters])
    except Exception as error:
        raise ConfigError(
            f"The {offer} cannot be sent to a worker, as it does not pickle: {describe(error)}."
        ) from error
    modules = fingerprint.modules
    # A factory may be re-exported, or wrapped in an object that pickles as its name alone.
    homes = [getattr(binding.factory, "__module__", None) or "__main__"]
    homes += [component.factory.partition(":")[0]] if isinstance(component.factory, str) else []
    sources = sorted({fingerprint.module(name) for name in homes})
    safe = [_versions_first_seen.setdefault(*each) == each[1] for each in modules.items()]
    others = fingerprint.packages - {*LIBRARIES, "builtins", "trimtab"}
    # All sizes of a thinning draw alike, so that a learning curve adds rows rather than swaps them.
    seeding = [binding.factory, {} if component.thins else parameters]
    recipe = json.dumps(seeding, default=_outline, skipkeys=True)
    traits: dict[str, Any] = {}
    if offer.kind in METHODS:
        estimator = binding.factory(**parameters)
        check_methods(offer.kind, estimator, str(offer))
        safe.append(not _draws_globally(estimator))
        traits = {
            "seeds": _open_seeds(binding, estimator),
            "accepts": _accepted(binding, estimator),
            "gives": protocols.outputs(estimator),
            "traces_rows": component.traces_rows or protocols.traces_rows(estimator),
            "gives_weights": component.gives_weights,
            "thins": component.thins,
            "keeps_prior": "probability" in protocols.outputs(estimator)
            and component.rebalanced_by is not None
            and parameters.keys().isdisjoint(component.rebalanced_by),
        }
    elif offer.kind == "metric":
        traits = {key: getattr(component, key) for key in ("needs", "greater_is_better")}
        traits["multiclass"] = component.multiclass
        traits["accepts"] = frozenset(protocols.accepted_arguments(binding.factory)).union(
            component.accepts or ()
        )
    # A local file has no version, and looking for one would read every installed distribution.
    installed = offer.provider and not Path(offer.plugin).is_absolute()
    provided = library_version(offer.provider) if installed else ""
    step = Step(
        kind=offer.kind,
        label=component.name,
        owner=str(offer),
        summary=component.summary,
        recipe=recipe,
        identity=digest(code, provided, sources, _plain(traits)),
        payload=payload,
        modules=modules,
        family=digest(homes[0], _outline(binding.factory)),
        changes=sum(
            not offer.provider or repr(value) != repr(component.defaults.get(name))
            for name, value in parameters.items()
        ),
        familiar=all(map(protocols.runs_in_process, others)) and all(safe),
        **traits,
    )
    members = protocols.members(estimator) if offer.kind == "classifier" else []
    if not members:
        return step
    step = _with_members(step, members, binding.registry)
    # Its own seed has to reach the members, so it cannot share their fits.
    return step if parameters.get("random_state") is None else replace(step, members=())


def _with_members(step: Step, uses: list[Any], registry: Registry) -> Step:
    """A classifier that combines others can do what all of them can."""
    entries = map(Entry.model_validate, uses)
    members = [make_step(bind(registry, "classifier", e.use, e.parameters)) for e in entries]
    for member in (each for each in members if "probability" not in each.gives):
        raise ConfigError(f"The {step.owner} needs probabilities, and the {member.owner} has none.")
    return replace(
        step,
        blends=True,
        members=tuple(members),
        identity=digest(step.identity, [each.identity for each in members]),
        modules={name: each for one in (*members, step) for name, each in one.modules.items()},
        familiar=all(each.familiar for each in (step, *members)),
        accepts=frozenset.intersection(*(each.accepts for each in members)),
        keeps_prior=all(each.keeps_prior for each in members),
    )


def _accepted(binding: Binding, estimator: Any) -> frozenset[str]:
    declared = binding.offer.component.accepts
    accepted = protocols.accepted_cells(estimator) if declared is None else set(declared)
    return frozenset(accepted | protocols.accepted_arguments(estimator))


def _open_seeds(binding: Binding, estimator: Any) -> tuple[str, ...]:
    """The unset seeds, nested ones too. An empty name stands for the factory's own argument."""
    names = [
        name
        for name, value in _all_parameters(estimator).items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    own = binding.signature.parameters.get("random_state")
    if own and own.default is None and "random_state" not in binding.parameters:
        return ("",) if names in ([], ["random_state"]) else tuple(sorted(names))
    return tuple(sorted(names))


def _draws_globally(estimator: Any) -> bool:
    """Whether it holds a function that takes a seed, which it has no way to pass on."""
    found = _all_parameters(estimator).values()
    functions = (each for each in found if isinstance(each, FunctionType | partial))
    seeds = (inspect.signature(each).parameters.get("random_state") for each in functions)
    return any(seed and seed.default is None for seed in seeds)


def _all_parameters(estimator: Any) -> dict[str, Any]:
    return estimator.get_params(deep=True) if is_estimator(estimator) else {}


def _outline(value: Any) -> Any:
    """What a seed may depend on in a value that is not plain: names, and never code."""
    if isinstance(value, Measure):
        return [value.function, value.parameters]
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    if hasattr(value, "tolist"):  # a saved config has the plain numbers
        return value.tolist()
    parameters = value.get_params(deep=False) if hasattr(value, "get_params") else None
    return [type(value).__qualname__, parameters]


def _plain(traits: dict[str, Any]) -> str:
    return json.dumps(traits, default=sorted)
