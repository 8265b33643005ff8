"""Sums up the contributions of many rows: each column's importance, and the shape of its effect."""

from collections.abc import Sequence

import numpy as np

from trimtab.data.levels import MIN_LEVEL_ROWS, MISSING_LEVEL
from trimtab.data.positions import sample_rows
from trimtab.data.table import Codes, Floats, Table
from trimtab.fold.fitted import Fitted
from trimtab.ingest.schema import CLOCK
from trimtab.ingest.values import is_whole
from trimtab.model.card import Band, Card, Column, Effect
from trimtab.model.explanations.contributions import Explainer
from trimtab.model.explanations.units import MISSING, rounded, shown_unit, written

ROWS, SAMPLED_ROWS = 2000, 300  # that are explained, exactly or by sampling
# A rare class often hides in a tail, so the ends are cut finer.
QUANTILES = np.array([0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98])
MOST_BANDS = 12
OTHER = "any other"
Naming = tuple[str, float | None, float | None]  # a band's label, and its bounds


def with_effects(card: Card, fitted: Fitted, table: Table, weights: Floats | None = None) -> Card:
    """The card with the effect of each column over these rows, or over a sample of them."""
    explainer = Explainer(fitted, card.columns)
    rows = sample_rows(np.arange(len(table)), ROWS if explainer.exact else SAMPLED_ROWS)
    table, weights = table.rows(rows), np.ones(len(rows)) if weights is None else weights[rows]
    parts, shares = np.concatenate([*explainer.blocks(table)]), weights / weights.sum()
    columns = [
        each.model_copy(update={"effect": _effect(each, table.column(at), parts[..., at], shares)})
        for at, each in enumerate(card.columns)
    ]
    return card.model_copy(update={"columns": columns, "exact": explainer.exact})


def _effect(column: Column, values: Floats, parts: Floats, shares: Floats) -> Effect:
    centre = shares @ parts
    parts = parts - centre
    bins, names = _of_levels(column, values) if column.levels else _of_numbers(column, values)
    sizes = np.bincount(bins, shares, len(names))
    sums = np.array([np.bincount(bins, shares * each, len(names)) for each in parts.T]).T
    bands = [
        Band(label=label, low=low, high=high, share=size, effect=(total / size).tolist())
        for (label, low, high), size, total in zip(names, sizes.tolist(), sums, strict=True)
        if size > 0
    ]
    importance = float((shares @ np.abs(parts)).mean())
    return Effect(importance=importance, centre=centre.tolist(), bands=bands)


def _of_levels(column: Column, codes: np.ndarray) -> tuple[Codes, Sequence[Naming]]:
    """The commonest levels, and one band for the rest."""
    levels = column.levels or []
    counts = np.bincount(codes, minlength=len(levels))
    shown = np.argsort(-counts, kind="stable")[: 2 * MOST_BANDS]
    shown = np.sort(shown[counts[shown] >= MIN_LEVEL_ROWS])
    bins = np.full(len(levels), len(shown))
    bins[shown] = np.arange(len(shown))
    names = [MISSING if levels[at] == MISSING_LEVEL else levels[at] for at in shown]
    return bins[codes], [(name, None, None) for name in [*names, OTHER]]


def _of_numbers(column: Column, values: Floats) -> tuple[Codes, Sequence[Naming]]:
    """A band for each of a few values, or else between round numbers. Gaps have the last."""
    gaps = np.isnan(values)
    ordered = np.sort(values[~gaps])
    starts = np.unique(ordered)
    if len(starts) > MOST_BANDS:
        starts = np.append(ordered[0], _round_edges(ordered, column))
    # A band of a row or two would show noise, and single those rows out.
    firsts = ordered.searchsorted(starts)
    enough = np.diff(firsts, append=len(ordered)) >= MIN_LEVEL_ROWS
    enough[:1] = True
    starts, firsts = starts[enough], firsts[enough]
    lasts = np.append(firsts, len(ordered))[1:] - 1
    counted = not column.meaning.unit and is_whole(ordered)  # so a range can name its last value
    lows = np.ceil(starts) if counted else starts
    texts = written(np.concatenate([lows, lows - counted, ordered[firsts]]), column).to_pylist()
    begins, ends, only = np.reshape(texts, (3, -1)).tolist()
    names: list[Naming] = []
    for at, (first, last) in enumerate(zip(firsts, lasts, strict=True)):
        low, high = starts[at] if at else None, starts[at + 1] if at + 1 < len(starts) else None
        if ordered[first] == ordered[last]:
            label = only[at]
        elif high is None:
            later = "later" if column.kind == "date" or column.meaning.unit == CLOCK else "more"
            label = "any value" if low is None else f"{begins[at]} or {later}"
        else:
            label = f"under {begins[at + 1]}" if low is None else f"{begins[at]} to {ends[at + 1]}"
        names.append((label, low, high))
    bins = np.where(gaps, len(starts), starts.searchsorted(values, "right") - 1)
    return bins, [*names, (MISSING, None, None)]


def _round_edges(ordered: Floats, column: Column) -> Floats:
    """Quantiles, with as few digits as keep them apart. A frequent value gets its own band."""
    edges = ordered[(QUANTILES * len(ordered)).astype(int)]
    ends = ordered.searchsorted(edges, "right")
    tied = (ends - ordered.searchsorted(edges) > len(ordered) / 5) & (ends < len(ordered))
    edges = np.unique([*edges, *ordered[ends[tied]]])
    scale, step = shown_unit(column)[0], 1 if column.kind == "date" else 60
    is_time = column.kind == "date" or column.meaning.unit == CLOCK
    for digits in range(2, 7):
        near = np.floor(edges / step) * step if is_time else rounded(edges * scale, digits) / scale
        moved = np.abs(ordered.searchsorted(near) - ordered.searchsorted(edges))
        if moved.max() <= len(ordered) / 20 and (np.diff(near) > 0).all():
            edges = near
            break
    return edges[(edges > ordered[0]) & (edges <= ordered[-1])]
