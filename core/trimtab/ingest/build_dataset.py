"""From an analyst's table to a `Dataset`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from trimtab.data.dataset import Dataset
from trimtab.data.sample import group_codes
from trimtab.errors import DataError
from trimtab.ingest.cells import as_cells
from trimtab.ingest.guards.check_rows import check_rows
from trimtab.ingest.labels import as_given, clean_labels
from trimtab.ingest.options import (
    Name,
    RoleOptions,
    ValueOptions,
    several,
    split_options,
    takes_options,
)
from trimtab.ingest.roles import infer_roles
from trimtab.ingest.sampling import read_sample, sample_size, weighted_sample
from trimtab.ingest.scan import is_file


@takes_options(RoleOptions, ValueOptions)
def build_dataset(
    frame: Any,
    target: Name | None,
    *,
    name: str = "table",
    credit: str = "",
    reading: Mapping[str, Any] | None = None,
    seed: int = 0,
    **options: Any,
) -> Dataset:
    """Decide what each column is for and which rows must share a fold, and say so in notices.

    Ids, free text, constants and empty columns are left out, and so are rows with no label.
    The index of `X` and `y` is each row's position in `frame`, which is not changed.

    Parameters
    ----------
    frame, target
        The table, as a frame, `Cells` or a `TableFile`, and its column of labels.
    name, credit, reading
        Passed on to the `Dataset`.
    seed
        Decides the rows of a `sample`. Without that option, all rows are used.

    Examples
    --------
    >>> table = pd.DataFrame({"id": [1, 2, 3], "size": [1.5, 0.2, 4], "sick": ["no", "No ", "yes"]})
    >>> build_dataset(table, "sick")
    Dataset('table', 3 rows × 1 columns, positive='yes')
    """
    roles, values = split_options(options, RoleOptions)
    task = RoleOptions(**roles)
    time, ordered = task.time, task.ordered
    if time is not None and ordered:
        raise DataError(f"--time {time} and --ordered both set the order. Give one of them.")
    if target is None:
        raise DataError(f"{name} needs a target. Name the column of labels with --target.")
    source = frame if is_file(frame) else as_cells(frame, values)
    cells, draw = read_sample(source, roles | {"target": target}, sample_size(task.sample), seed)
    if draw and draw.rarer and task.positive is None and not task.multiclass:
        task.positive = draw.rarer  # which a sample alone might not show
    columns = infer_roles(cells, target, **options)
    X, table = columns.X, columns.frame
    y, notices = clean_labels(table[columns.named("target")[0]])
    y = as_given(y, columns.cells)
    if time is not None:
        dated = _times(table[columns.named("time")[0]]).notna()[y.index]
        if not dated.all():
            notices.append(f"Left out {(~dated).sum():,} rows, which have no time in {time!r}.")
            y = y[dated]
    notices = [*columns.notices, *notices, *columns.left_out]
    if X.columns.empty:
        raise DataError(" ".join([f"{name} has no column left to learn from.", *columns.left_out]))
    keys = columns.select("id", "group", "time", "weight")
    if len(y) < len(X):
        X, keys = X.take(y.index), keys.take(y.index)

    checked = check_rows(
        X,
        y,
        positive=task.positive,
        multiclass=task.multiclass,
        ids=keys[columns.named("id")],
        groups=None if task.group is None else group_codes(keys[columns.named("group")[0]]),
        by_time=ordered or time is not None,
        settled=columns.given,
        skip_check=task.skip_check,
    )
    positions = np.arange(len(checked.y)) if ordered else None
    subjects = {name: replace(columns.schema[name], role="id") for name in checked.ids}
    dataset = Dataset(
        name,
        checked.X,
        checked.y,
        checked.positive,
        checked.groups,
        positions if time is None else keys[columns.named("time")[0]].loc[checked.y.index],
        weights=next((keys[name].loc[checked.y.index] for name in columns.named("weight")), None),
        order=checked.order,
        credit=credit,
        roles=columns.roles | dict.fromkeys(subjects, "id"),
        notices=(*notices, *checked.cautions, *checked.notices),
        cautions=tuple(checked.cautions),
        skipped_checks=tuple(several(task.skip_check)),
        reading=dict(reading or {}),
        schema=columns.schema | subjects,
    )
    if draw is None:
        return dataset
    again = partial(build_dataset, source, target, name=name, seed=seed, **options)
    return weighted_sample(dataset, draw, seed, again)


def _times(column: pd.Series) -> pd.Series:
    if not column.count():
        raise DataError(f"The column {column.name!r} (--time) is empty. Name another.")
    if isinstance(column.dtype, pd.CategoricalDtype):
        raise DataError(
            f"The column {column.name!r} (--time) holds text such as {column.dropna().iloc[0]!r}, "
            "which has no order. It must hold dates or numbers. Give --date-format, or use "
            "--ordered if the rows are in time order."
        )
    return column
