"""Hands training rows to a sampler in the form that it accepts, and checks what comes back."""

from typing import Any

import numpy as np
import pandas as pd

from trimtab.data.sample import UNSEEN, Sample, Table
from trimtab.errors import ContractError
from trimtab.plugin.contracts import check_array, check_labels
from trimtab.runner.stages import Prefix
from trimtab.runner.step import Step


def resample(prefix: Prefix, sampler: Any, step: Step) -> Sample:
    train, encoding, table = prefix.train, prefix.encoding, prefix.train.table
    as_frame = bool(table.categorical) and "categories" in step.accepts
    given = prefix.frame.copy() if as_frame else encoding.one_hot(table)
    shape = (None, given.shape[1])
    output = sampler.fit_resample(given, train.y.copy())
    if not isinstance(output, tuple | list) or len(output) != 2:
        raise ContractError(f"The {step.owner} must return the pair (X, y) from fit_resample.")
    if as_frame:
        values = Table.from_frame(pd.DataFrame(output[0]), table.levels).values
        table = table.with_values(check_array(values, shape, step.owner))
        if (values[:, table.categorical] == UNSEEN).any():
            raise ContractError(f"The {step.owner} returned a category level that does not exist.")
    else:
        table = encoding.snap(check_array(output[0], shape, step.owner), table)
    y = check_labels(output[1], len(table.values), len(train.classes), step.owner)
    resampled = Sample(table, y, train.classes, train.binary)
    if not resampled.counts.all():
        gone = train.classes[int(np.argmin(resampled.counts))]
        raise ContractError(f"The {step.owner} left no row of class {gone!r}.")
    return resampled
