"""Hands training rows to a sampler in the form that it accepts, and checks what comes back."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from trimtab.data.sample import Sample
from trimtab.data.table import Table
from trimtab.errors import ContractError
from trimtab.fold.encoding import Encoding
from trimtab.fold.exchange import checked_table, row_arguments
from trimtab.fold.monitor import Monitor
from trimtab.fold.stages import Imputation
from trimtab.plan.step import Step
from trimtab.plugin import protocols
from trimtab.plugin.contracts import check_array, check_labels

BALANCED = 0.95  # the smallest class over the largest; some samplers only come close to 1


def resample(
    train: Sample, step: Step, sampler: Any, encoding: Encoding, filling: Imputation | None
) -> Sample:
    """The new rows, with gaps and categories as they were, whatever the sampler was shown."""
    table = filling.transform(train.table) if filling else train.table
    as_frame = bool(table.categorical) and "categories" in step.accepts
    given = table.to_frame() if as_frame else encoding.one_hot(table)
    shape, gaps = (None, given.shape[1]), "missing" in step.accepts and train.has_missing
    try:
        output = sampler.fit_resample(given, train.y.copy(), **row_arguments(step, train))
    except ValueError:
        if not _has_ratio(train, ratio := protocols.wanted_ratio(sampler)):
            raise
        warnings.warn(
            f"The rows have a ratio of {ratio} already, and stay as they are.", stacklevel=1
        )
        return train
    if not isinstance(output, tuple | list) or len(output) != 2:
        raise ContractError(f"The {step.owner} must return the pair (X, y) from fit_resample.")
    if as_frame:
        made = checked_table(output[0], None, table.levels, step.owner, missing=gaps)
        table = table.with_values(made.numbers, made.codes)
        if (table.codes < 0).any():
            raise ContractError(f"The {step.owner} returned a category level that does not exist.")
    else:
        table = encoding.snap(check_array(output[0], shape, step.owner, missing=gaps), table)
    y = check_labels(output[1], len(table), len(train.classes), step.owner)
    table = filling.restore_gaps(table) if filling else table
    resampled = _with_all_classes(replace(_traced(train, table, sampler, step), y=y), step)
    counts = resampled.counts
    if train.drawn and "weights" not in step.accepts and counts.min() >= BALANCED * counts.max():
        # It would have balanced the whole table too, which the weights of a sample would undo.
        assert resampled.weights is not None
        return replace(resampled, weights=resampled.weights * (counts / resampled.totals)[y])
    return resampled


def thin(train: Sample, steps: list[Step], seed: tuple[int, ...], monitor: Monitor) -> Sample:
    """The rows that stand in for all training rows."""
    for step in steps:
        with monitor(step):
            sampler = step.build(seed)
            sampler.fit_resample(
                train.table.to_frame(), train.y.copy(), **row_arguments(step, train)
            )
            if (kept := protocols.sources(sampler)) is None:
                raise ContractError(f"The {step.owner} thins, so it must set sample_indices_.")
            train = _with_all_classes(train.rows(np.asarray(kept)), step)
    return train


def _has_ratio(train: Sample, ratio: float | None) -> bool:
    """Whether two classes lack less than one rare row for the ratio, which samplers refuse."""
    counts = train.counts
    return ratio is not None and len(counts) == 2 and int(ratio * counts.max()) <= counts.min()


def _with_all_classes(sample: Sample, step: Step) -> Sample:
    if not sample.counts.all():
        gone = sample.classes[int(np.argmin(sample.counts))]
        raise ContractError(f"The {step.owner} left no row of class {gone!r}.")
    return sample


def _traced(train: Sample, table: Table, sampler: Any, step: Step) -> Sample:
    """Each new row gets the weight, group and time of its source, if the sampler names that."""
    traced = Sample(table, train.y, train.classes, train.binary)
    if (sources := protocols.sources(sampler)) is not None and len(sources) == len(table):
        traced = train.rows(sources, table)
        if traced.groups is None:  # copies of a row must not meet in a step's own splits
            traced.groups = np.asarray(sources)
    if (weights := protocols.new_weights(sampler)) is not None:
        traced.weights = check_array(weights, (len(table),), step.owner)
    if traced.weights is None and (train.weights is not None or step.gives_weights):
        raise ContractError(
            f"The {step.owner} set neither sample_weight_ nor sample_indices_, so its rows have "
            "no weights."
        )
    return traced
