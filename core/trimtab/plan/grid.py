"""From an experiment's entries to checked steps and pipelines. Nothing is fitted here."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import contains
from pathlib import Path
from typing import Any

from trimtab.config.experiment import NONE, Entry, Experiment
from trimtab.config.preset import PRESET
from trimtab.config.writer import written_entry
from trimtab.errors import ConfigError, describe, suggest
from trimtab.plan.build_step import make_step
from trimtab.plan.entries import check_count, steps_of
from trimtab.plan.step import CHAIN, Pipeline, Protocol, Step, Swept, pipeline_name
from trimtab.plugin.binding import bind
from trimtab.plugin.component import Kind
from trimtab.plugin.discovery import make_importable
from trimtab.plugin.parameters import ParameterError
from trimtab.plugin.registry import Registry

SCORE_COLUMNS = ("dataset", *CHAIN, "repeat", "fold")


@dataclass(frozen=True)
class Grid:
    pipelines: list[Pipeline]
    protocol: Protocol

    @property
    def steps(self) -> list[Step]:
        chained = (step for pipeline in self.pipelines for step in pipeline.steps if step)
        parts = dict.fromkeys(part for step in chained for part in step.parts)
        return [*parts, self.protocol.imputer, *self.protocol.metrics]

    @property
    def twins(self) -> dict[str, str]:
        """For each classifier, the one from the same factory with the fewest parameters set."""
        steps = list(dict.fromkeys(pipeline.classifier for pipeline in self.pipelines))

        def twin(step: Step) -> Step:
            family = (each for each in steps if each.family == step.family)
            return min(family, key=lambda each: (each.changes, each.owner != step.owner))

        return {step.label: twin(step).label for step in steps}

    @property
    def thinning(self) -> dict[str, str]:
        """For each sampler that thins, the label of the one that only thins, in the same way."""
        thinned = [each for each in self.pipelines if each.thinners]
        alone = {each.thinning: each.labels[1] for each in thinned if not each.resamplers}
        return {
            each.labels[1]: alone.get(each.thinning) or f"thinning {each.thinning}"
            for each in thinned
        }

    @property
    def sweeps(self) -> dict[str, dict[str, list[Swept]]]:
        """The swept values of each step, by its kind and its label."""
        steps = [step for pipeline in self.pipelines for step in pipeline.steps if step]
        found: dict[str, dict[str, list[Swept]]] = {}
        for step in (each for each in (*steps, *self.protocol.metrics) if each.sweeps):
            found.setdefault(step.kind, {})[step.label] = list(step.sweeps)
        return found


@contextmanager
def placed(experiment: Experiment, *location: str | int) -> Iterator[None]:
    """Prefix any error with its place in the config."""
    try:
        yield
    except (Exception, SystemExit) as error:
        inner = (error.name,) if isinstance(error, ParameterError) else ()
        place = experiment.source.place(*location, *inner)
        raise ConfigError(f"{place}: {describe(error)}") from error


def registry_for(experiment: Experiment) -> Registry:
    """The installed plugins and the experiment's own files, which must all work."""
    for folder in (Path(), *experiment.import_from):
        make_importable((experiment.source.folder / folder).resolve())
    files = [(experiment.source.folder / file).resolve() for file in experiment.plugins]
    registry = Registry(files)
    for index, file in enumerate(files):
        with placed(experiment, "plugins", index):
            registry.require(file)
    return registry


def build_grid(experiment: Experiment, registry: Registry) -> Grid:
    arms = [_steps(experiment, registry, kind) for kind in CHAIN]
    with placed(experiment):
        check_count(math.prod(map(len, arms)), "pipelines")
    pipelines = _without_skipped(
        experiment, list(itertools.starmap(Pipeline, itertools.product(*arms)))
    )
    with placed(experiment, "prepare", "imputer"):
        [imputer] = steps_of(registry, "imputer", experiment.prepare.imputer, experiment.frontier)
    metrics = _metrics(experiment, registry)
    for classifier in arms[2]:
        _check_outputs(experiment, classifier, metrics)
    with placed(experiment, "samplers"):
        for pipeline in pipelines:
            for at, sampler in enumerate(pipeline.resamplers, 1):
                if sampler.gives_weights:
                    later = [*pipeline.resamplers[at:], pipeline.classifier]
                    require_weights(later, f"The {sampler.owner} gives")
    names = [pipeline_name(pipeline.labels) for pipeline in pipelines]
    with placed(experiment):
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise ConfigError(f"Two pipelines are called {twice[0]!r}. Give one step a label.")
    with placed(experiment, "verdict", "against"):
        if (against := experiment.verdict.against) not in (None, *names):
            raise ConfigError(f"There is no pipeline {against!r}. {suggest(against, names)}")
    protocol = Protocol(
        experiment.seed,
        experiment.validation.folds,
        experiment.prepare.scale,
        imputer,
        experiment.calibration,
        experiment.decision,
        tuple(metrics),
        frozenset(member.identity for step in arms[2] for member in step.members),
    )
    return Grid(pipelines, protocol)


def require_weights(steps: Iterable[Step], source: str) -> None:
    """Refuse a step that would ignore the weights of rows. `source` opens the sentence."""
    for step in steps:
        if "weights" not in step.accepts and not step.traces_rows:
            lack = (
                "say where its rows come from" if step.kind == "sampler" else "take sample_weight"
            )
            raise ConfigError(
                f"{source} rows weights, and the {step.owner} cannot use them: it does not {lack}. "
                "Leave one of the two out, or list the pair under skip."
            )


def _steps(experiment: Experiment, registry: Registry, kind: Kind) -> list[Any]:
    """The steps of one kind, with None for "none", each under a label of its own."""
    entries: list[Entry] = getattr(experiment, f"{kind}s")
    names = [_name(experiment, kind, index, entry) for index, entry in enumerate(entries)]
    uses = Counter(name for name, entry in zip(names, entries, strict=True) if not entry.label)
    steps: dict[str, Step | None] = {}
    for index, entry in enumerate(entries):
        with placed(experiment, f"{kind}s", index):
            if names[index] == NONE and kind in ("reducer", "sampler"):
                if entry.model_dump(exclude_defaults=True) != {"use": NONE}:
                    raise ConfigError(f"{NONE!r} takes no label and no parameters.")
                made: list[Any] = [None]
            else:
                made = steps_of(
                    registry,
                    kind,
                    entry,
                    experiment.frontier,
                    spell_out=uses[names[index]] > 1,
                )
            for step in made:
                label = step.label if step else NONE
                if label in steps or (step and label in (NONE, "error", *SCORE_COLUMNS)):
                    raise ConfigError(f"The label {label!r} is taken. Give this entry another.")
                steps[label] = step
    return list(steps.values())


def _name(experiment: Experiment, kind: Kind, index: int, entry: Entry) -> str:
    """What an entry uses, the same for an object as for its import path."""
    with placed(experiment, f"{kind}s", index):
        return str(written_entry(entry)["use"])


def _without_skipped(experiment: Experiment, pipelines: list[Pipeline]) -> list[Pipeline]:
    known = [_meanings([each.steps[at] for each in pipelines]) for at in range(len(CHAIN))]
    for index, skip in enumerate(experiment.skip):
        meant = []
        for kind, meanings in zip(CHAIN, known, strict=True):
            names = getattr(skip, kind) or meanings
            with placed(experiment, "skip", index, kind):
                for name in set(names) - meanings.keys():
                    raise ConfigError(f"No {kind} is called {name!r}. {suggest(name, meanings)}")
            meant.append({label for name in names for label in meanings[name]})
        pipelines = [each for each in pipelines if not all(map(contains, meant, each.labels))]
        with placed(experiment, "skip", index):
            if not pipelines:
                raise ConfigError("That leaves no pipeline to run.")
    return pipelines


def _meanings(steps: list[Step | None]) -> dict[str, set[str]]:
    """A label means itself. A name that is no label means all of its sweep: `a` for `a(b=1)`."""
    stems = dict((step.label, step.stem) if step else (NONE, NONE) for step in steps)
    sweeps = defaultdict(set)
    for label, stem in stems.items():
        sweeps[stem].add(label)
    return sweeps | {label: {label} for label in stems}


def _metrics(experiment: Experiment, registry: Registry) -> list[Step]:
    """The listed metrics, after those of the decision rule."""
    listed = {step.label: step for step in _steps(experiment, registry, "metric")}
    added = {}
    if rule := experiment.decision.rule:
        for name in PRESET["decision"].get(rule, ()):
            with placed(experiment, "decision", rule):
                # A metric with a parameter named after the rule measures it, and takes its value.
                takes = bind(registry, "metric", name, {}).signature.parameters
                given = experiment.decision.model_dump(include=set(takes), exclude_none=True)
                step = make_step(bind(registry, "metric", name, given))
                added[step.label] = step
    return [*added.values(), *(step for label, step in listed.items() if label not in added)]


def _check_outputs(experiment: Experiment, classifier: Step, metrics: list[Step]) -> None:
    """Refuse a metric, rule or calibration that needs what a classifier does not give."""
    gives = set(classifier.gives)
    if "score" in gives and experiment.calibration in ("sigmoid", "isotonic"):
        gives.add("probability")
    wants = {f"the metric {metric.label!r}": metric.needs for metric in metrics}
    if (rule := experiment.decision.rule) not in (None, "own"):
        wants[f"decision.{rule}"] = "score" if rule == "budget" else "probability"
    if experiment.calibration != "none":
        wants[f"calibration = {experiment.calibration!r}"] = "probability"
    for user, need in wants.items():
        if need not in gives:
            remedy = 'set calibration = "sigmoid", or ' if "score" in gives else ""
            with placed(experiment, "classifiers"):
                raise ConfigError(
                    f"The classifier {classifier.label!r} gives no {need}, which {user} needs. "
                    f"To go on, {remedy}leave one of the two out."
                )
