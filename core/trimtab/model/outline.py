"""A few figures on each column of training, which stand in for the rows that a model lacks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from trimtab.data.levels import as_names
from trimtab.data.table import Floats, Table
from trimtab.model.card import Column

OUTLINED_ROWS = 20_000


def outline(table: Table, dates: set[str], weights: Floats | None = None) -> list[Column]:
    """The columns of a training table, or with `weights` of the table that it is a sample of."""
    random, rows = np.random.default_rng(0), len(table)
    chances = None if weights is None else weights / weights.sum()
    sample = table.rows(random.choice(rows, min(rows, OUTLINED_ROWS), weights is not None, chances))
    columns = []
    for at, (name, levels) in enumerate(zip(table.names, map(as_names, table.levels), strict=True)):
        values = sample.column(at)
        if levels is not None:
            shares = (np.bincount(values, minlength=len(levels)) / len(values)).round(4).tolist()
            columns.append(Column(name=name, kind="category", levels=levels, shares=shares))
            continue
        ordered = np.sort(values[~np.isnan(values)])
        edges = _edges(ordered)
        middles = (np.append(0, edges) + np.append(edges, len(ordered))) // 2
        low, high = (float(each.reduce(table.column(at))) for each in (np.fmin, np.fmax))
        columns.append(
            Column(
                name=name,
                kind="date" if name in dates else "numeric",
                cuts=(ordered[edges - 1] / 2 + ordered[edges] / 2).tolist(),
                shares=(edges / max(len(ordered), 1)).round(4).tolist(),
                medians=ordered[middles].tolist() if len(ordered) else [],
                span=None if np.isnan(low) else (low, high),
                missing=1 - len(ordered) / len(values),
            )
        )
    return columns


def bin_shares(column: Column) -> Floats:
    """The training share of each level, or of the numbers between the cuts and then of gaps."""
    if column.levels:
        return np.array(column.shares)
    between = np.diff([0, *column.shares, 1])
    return np.append(between * (1 - column.missing), column.missing)


def made_up_rows(columns: Sequence[Column], rows: int, gaps: bool = False) -> Table:
    """Rows in which each column is spread evenly as in training, and unrelated to the others.

    With `gaps` the first row has no number, as later rows may have gaps that training had not.
    """
    random = np.random.default_rng(0)
    cells: list[Any] = []
    for column in columns:
        below = bin_shares(column).cumsum()
        bins = below.searchsorted(below[-1] * (random.permutation(rows) + 0.5) / rows)
        if column.levels:
            cells.append(pd.Categorical.from_codes(bins, dtype=column.dtype))
        else:
            cells.append(np.append(column.medians or _middles(column), np.nan)[bins])
    table = Table.from_columns([column.name for column in columns], cells)
    if gaps:
        table.numbers[0] = np.nan
    return table


def _edges(ordered: Floats) -> np.ndarray:
    """Positions beside the deciles. They lie between values, so that no tied block is split."""
    if not len(ordered):
        return np.empty(0, np.intp)
    deciles = ordered[np.arange(1, 10) * len(ordered) // 10]
    starts, ends = ordered.searchsorted(deciles), ordered.searchsorted(deciles, "right")
    edges = np.unique([*starts, *ends[ends - starts > len(ordered) / 20]])
    return edges[(edges > 0) & (edges < len(ordered))]


def _middles(column: Column) -> Floats:
    """In place of the medians, which a file of format 1 lacks."""
    cuts, span = np.array(column.cuts), np.array(column.span or (np.nan, np.nan))
    if len(cuts) < 2:
        return span[: len(cuts) + 1]
    inner = cuts[:-1] / 2 + cuts[1:] / 2
    return np.clip([2 * cuts[0] - inner[0], *inner, 2 * cuts[-1] - inner[-1]], *span)
