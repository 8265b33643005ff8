"""The steps behind one entry of a config: one for each swept value, or chain of samplers."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from trimtab.config.experiment import Entry, Frontier
from trimtab.config.writer import written_entry
from trimtab.errors import ConfigError
from trimtab.plan.build_step import make_step
from trimtab.plan.step import CHAIN, Step, Swept, pipeline_name
from trimtab.plan.versions import digest
from trimtab.plugin.binding import bind
from trimtab.plugin.component import Kind
from trimtab.plugin.parameters import Parameter, ParameterError
from trimtab.plugin.registry import Registry
from trimtab.plugin.values import from_plain, is_estimator, to_plain

MOST_COMBINATIONS = 10_000
SIZE = Parameter("size", Annotated[int, Field(ge=1)] | Annotated[float, Field(gt=0, lt=1)], None)
Settings = Sequence[tuple[str, Any]]


def steps_of(
    registry: Registry, kind: Kind, entry: Entry, frontier: Frontier, spell_out: bool = False
) -> list[Step]:
    """One step for each combination of an entry's swept values."""
    if entry.links:
        return _chains(registry, kind, entry, frontier)
    if kind not in CHAIN and (entry.tune or (entry.sweep and kind != "metric")):
        raise ConfigError("Only reducers, samplers and classifiers can be tuned or swept.")
    for name, count in Counter([*entry.parameters, *entry.tune, *entry.sweep]).items():
        if count > 1:
            raise ParameterError(name, f"{name!r} is fixed, tuned or swept at once. Choose one.")
    steps = []
    for swept in _combinations(entry.sweep):
        fixed = {**entry.parameters, **swept}
        candidates = [
            replace(
                _step(registry, kind, entry.use, {**fixed, **tried}, frontier),
                setting={name: _setting(value) for name, value in tried.items()},
            )
            for tried in _combinations(entry.tune)
        ]
        step = candidates[0]
        if entry.tune and step.thins:
            raise ConfigError(f"The {step.owner} sets the task, so it cannot be tuned. Sweep it.")
        if entry.tune:
            step = replace(_tuned(candidates), changes=len(fixed) + len(entry.tune))
        shown = (
            {**_stated(entry), **swept, **entry.tune} if spell_out and not entry.label else swept
        )
        steps.append(_labelled(step, entry.label or step.label, [*shown.items()], swept.keys()))
    return steps


def check_count(count: int, what: str) -> None:
    if count > MOST_COMBINATIONS:
        raise ConfigError(f"That makes {count:,} {what}; the limit is {MOST_COMBINATIONS:,}.")


def _step(
    registry: Registry, kind: Kind, use: Any, given: dict[str, Any], frontier: Frontier
) -> Step:
    """A reducer's `size` cuts its ranking, unless the reducer means something else by it."""
    if kind != "reducer" or "size" not in given:
        return make_step(bind(registry, kind, use, given))
    others = {name: value for name, value in given.items() if name != "size"}
    try:
        uncut = bind(registry, kind, use, others)
    except ParameterError as error:
        if error.name != "size":
            raise
        return make_step(bind(registry, kind, use, given))  # it needs a size of its own
    takes = uncut.signature.parameters
    if "size" in takes and not uncut.offer.component.ranks:
        return make_step(bind(registry, kind, use, given))
    shared = frontier.model_dump(include={"keep", "prices"} & takes.keys(), exclude_defaults=True)
    step = make_step(bind(registry, kind, use, shared | others))
    return step.cut(SIZE.check(given["size"]), tuple(frontier.keep))


def _tuned(candidates: list[Step]) -> Step:
    return replace(
        candidates[0],
        identity=digest([each.identity for each in candidates], "tuned"),
        familiar=all(each.familiar for each in candidates),
        keeps_prior=all(each.keeps_prior for each in candidates),
        modules={name: each for one in candidates for name, each in one.modules.items()},
        size=None,
        uncut="",
        candidates=tuple(candidates),
    )


def _chains(registry: Registry, kind: Kind, entry: Entry, frontier: Frontier) -> list[Step]:
    """One chain for each combination of its links' swept values."""
    if kind != "sampler":
        raise ConfigError(f"Got a list; expected one {kind}. Only samplers can be chained.")
    for key in [*entry.parameters, *entry.tune, *entry.sweep]:
        raise ParameterError(key, f"A chain takes only a label. Give {key!r} to one of its links.")
    arms = [steps_of(registry, kind, link, frontier, spell_out=True) for link in entry.links]
    check_count(math.prod(map(len, arms)), "chains")
    chains = []
    for chosen in itertools.product(*arms):
        links = [link for step in chosen for link in step.parts]
        for earlier, later in itertools.pairwise(links):
            if later.thins and not earlier.thins:
                raise ConfigError(
                    f"The {later.owner} acts before anything is learned. Put it first in the chain."
                )
        choices = [link.candidates or (link,) for link in links]
        check_count(math.prod(map(len, choices)), "combinations of values")
        candidates = list(map(_chain, itertools.product(*choices)))
        chain = _tuned(candidates) if any(link.candidates for link in links) else candidates[0]
        chains.append(_labelled_chain(replace(chain, links=tuple(links)), entry.label))
    return chains


def _chain(links: tuple[Step, ...]) -> Step:
    return replace(
        links[0],
        links=links,
        identity=digest([link.identity for link in links]),
        familiar=all(link.familiar for link in links),
        modules={name: each for link in links for name, each in link.modules.items()},
        setting={
            f"{link.label} {name}": value for link in links for name, value in link.setting.items()
        },
    )


def _labelled_chain(chain: Step, label: str | None) -> Step:
    if label:
        swept = [(each.parameter, each.value) for link in chain.links for each in link.sweeps]
        return _labelled(chain, label, swept, dict(swept))
    labels = tuple(link.label for link in chain.links)
    sweeps = [
        replace(each, rest=pipeline_name((*labels[:at], each.rest, *labels[at + 1 :])))
        for at, link in enumerate(chain.links)
        for each in link.sweeps
    ]
    stem = pipeline_name(tuple(link.stem for link in chain.links))
    return replace(chain, label=pipeline_name(labels), stem=stem, sweeps=tuple(sweeps))


def _labelled(step: Step, name: str, shown: Settings, swept: Iterable[str]) -> Step:
    sweeps = [
        Swept(key, _on_axis(value), _label(name, [*shown[:at], *shown[at + 1 :]]))
        for at, (key, value) in enumerate(shown)
        if key in swept
    ]
    label, stem = _label(name, shown), name.partition("(")[0]
    return replace(step, label=label, stem=stem, sweeps=tuple(sweeps))


def _stated(entry: Entry) -> dict[str, Any]:
    """The fixed parameters, with those that an estimator object holds."""
    written = written_entry(entry)
    return {name: written[name] for name in written if name not in Entry.model_fields}


def _combinations(grid: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    check_count(math.prod(map(len, grid.values())), "combinations of values")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def _label(name: str, shown: Settings) -> str:
    values = ", ".join(f"{key}={_text(to_plain(value))}" for key, value in shown)
    return f"{name}({values})" if shown else name


def _setting(value: Any) -> Any:
    """A tuned value as reports and model cards keep it. An object goes by its name."""
    return _text(to_plain(value)) if callable(value) or is_estimator(value) else value


def _on_axis(value: Any) -> int | float | str:
    plain = to_plain(value)
    return plain if isinstance(plain, int | float) else _text(plain)


def _text(plain: Any) -> str:
    """The same for an object as for what a config says in its place."""
    match plain:
        case str():
            return plain
        case {"use": str(path), **given} | {"import": str(path), **given}:
            return _label(path.rpartition(":")[2], [(str(k), v) for k, v in given.items()])
        case {"pickle": _, "name": str(name)}:
            return name
        case [*items] if any(isinstance(each, dict | list) for each in items):
            return f"[{', '.join(map(_text, items))}]"
    return json.dumps(from_plain(plain), default=str)
