"""The questions that `compare` asks in turn. Each adds to the grid what the last one calls for."""

import math
from typing import Any

import numpy as np

from trimtab.config.experiment import NONE, Entry, Experiment, Skip
from trimtab.config.preset import PRESET
from trimtab.data.sample import Sample
from trimtab.plan.step import CHAIN
from trimtab.plan.summary import DataSummary
from trimtab.plugin.registry import Registry
from trimtab.stats.analysis import Analysis
from trimtab.stats.choice import choose

# Repeats steady the choice on a small table, and a large one cannot afford them and needs none.
MAX_REPEATS, VALUES_FOR_ONE_REPEAT = 2, 30_000
MAX_BALANCE = 2 / 3  # the smallest class over the largest; above it there is nothing to rebalance
SHRINK = 0.8  # from one size to the next
ALL_SIZES_UP_TO, HALVED_ABOVE = 12, 64  # columns


def repeats_for(sample: Sample) -> int:
    """From a formula rather than a clock, so that a table gets the same config anywhere."""
    return int(np.clip(round(VALUES_FOR_ONE_REPEAT / sample.table.size), 1, MAX_REPEATS))


def is_balanced(summary: DataSummary) -> bool:
    counts = summary.totals if summary.sampling and summary.totals else summary.counts
    return min(counts) > MAX_BALANCE * max(counts)


def with_samplers(experiment: Experiment, analysis: Analysis) -> Experiment | None:
    """Does any rebalancing help the chosen classifier?"""
    if not (choice := choose(analysis, 0)) or is_balanced(analysis.manifest.datasets[0]):
        return None
    samplers = PRESET["compare"]["samplers"]
    labels = [Registry().find("sampler", name).component.name for name in samplers]
    skip = _skip_others(analysis, choice.pipeline, ["classifier"], sampler=labels)
    entries = [Entry(use=name) for name in (NONE, *samplers)]
    return experiment.model_copy(update={"samplers": entries, "skip": skip})


def with_cuts(experiment: Experiment, analysis: Analysis) -> Experiment | None:
    """How few columns does the chosen pipeline need?"""
    columns, frontier = len(analysis.manifest.datasets[0].columns), experiment.frontier
    sizes = frontier_sizes(columns, max(len(frontier.keep), 1), frontier.max_columns)
    if not ((choice := choose(analysis, 0)) and sizes):
        return None
    reducer = PRESET["compare"]["reducer"]
    label = Registry().find("reducer", reducer).component.name
    skip = _skip_others(analysis, choice.pipeline, ["sampler", "classifier"], reducer=[label])
    entries = [Entry(use=NONE), Entry(use=reducer, sweep={"size": sizes})]
    return experiment.model_copy(update={"reducers": entries, "skip": experiment.skip + skip})


def frontier_sizes(columns: int, fewest: int, wanted: int | None) -> list[int]:
    """Sizes that shrink geometrically, so that a whole path costs a few fits.

    >>> frontier_sizes(20, 7, 15)
    [16, 15, 13, 11, 10, 9, 8, 7]
    """
    sizes, size = {min(wanted or columns, columns)}, columns
    while size > fewest:
        if size > HALVED_ABOVE:
            size //= 2
        else:
            size = math.ceil(SHRINK * size) if size > ALL_SIZES_UP_TO else size - 1
        sizes.add(max(size, fewest))
    return sorted(sizes - {columns}, reverse=True)


def _skip_others(analysis: Analysis, chosen: int, kinds: list[str], **new: Any) -> list[Skip]:
    """Keep the `new` steps from all but the chosen pipeline's steps of these kinds."""
    pipelines, skips = analysis.manifest.pipelines, []
    for kind in kinds:
        at = CHAIN.index(kind)
        if others := list(
            dict.fromkeys(each[at] for each in pipelines if each[at] != pipelines[chosen][at])
        ):
            skips.append(Skip(**new, **{kind: others}))
    return skips
