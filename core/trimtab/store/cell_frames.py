"""What a store holds of each cell besides its scores, as frames with the keys of the scores."""

import json
import warnings
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trimtab.config.experiment import Decision
from trimtab.data.positions import unpack
from trimtab.errors import StoreError
from trimtab.plan.grid import SCORE_COLUMNS
from trimtab.plan.study import LATER
from trimtab.store.database import HeldOut, Store
from trimtab.store.manifest import Manifest

RUN_AGAIN = "Run its config.toml again to get them."


class StoredCell(NamedTuple):
    dataset: int
    pipeline: int
    repeat: int
    fold: int
    key: str


def predictions(
    store: Store,
    manifest: Manifest,
    datasets: Container[int],
    pipelines: Container[int],
    later: bool,
) -> pd.DataFrame:
    sources = {}
    if store.format > 1:
        sources = {at: unpack(rows) for at, rows in store.rows("SELECT * FROM sources")}
    else:
        warnings.warn(f"{_lacks(store, 'row numbers')} `row` is empty. {RUN_AGAIN}", stacklevel=3)
    decision = Decision(**manifest.rule)  # type: ignore[arg-type]
    # Without a use for labels, a run does not look for each classifier's threshold.
    decides = decision.rule or any(each.needs in ("label", "") for each in manifest.metrics)
    cells, parts = [], []
    for cell, rows in _cells(store, "rows" if sources else "NULL", later):
        if cell.dataset in datasets and cell.pipeline in pipelines:
            held_out, summary = store.held_out(cell.key), manifest.datasets[cell.dataset]
            assert held_out
            part = _outputs(held_out) | (
                {"row": sources[cell.dataset][unpack(rows)]} if rows else {}
            )
            if decides:
                part["decision"] = held_out.prediction.decide_on(
                    decision, held_out.y, held_out.weights, summary.population
                )
            cells.append(cell)
            parts.append(part)
    sizes = [len(part["label"]) for part in parts]

    def column(name: str, absent: float = np.nan) -> Any:
        pieces = [
            part[name] if name in part else np.full(size, absent)
            for part, size in zip(parts, sizes, strict=True)
        ]
        return np.concatenate(pieces or [np.empty(0, np.intp)])

    columns = {name: column(name) for name in ("row", "label", "score", "probability")}
    columns |= {"decision": column("decision")} if decides else {}
    columns["weight"] = column("weight", 1.0)
    classes = np.array([name for each in manifest.datasets for name in each.classes], object)
    starts = np.cumsum([0, *(len(each.classes) for each in manifest.datasets)])
    first = np.repeat(starts[[cell.dataset for cell in cells]], sizes)
    columns["class"] = pd.Series(classes).array.take(first + columns["label"])
    others = dict.fromkeys(name for part in parts for name in part if name not in columns)
    return _keys(manifest, cells, sizes).assign(
        **columns, **{name: column(name) for name in others}
    )


def kept(store: Store, manifest: Manifest) -> pd.DataFrame:
    found = ((cell, json.loads(details).get("kept")) for cell, details in _cells(store, "details"))
    names = {cell: each for cell, each in found if each is not None}
    choices: dict[tuple[int, int], list[list[str]]] = {}
    for cell, each in names.items():
        choices.setdefault(cell[:2], []).append(each)
    index = {
        place: stability(each, len(manifest.datasets[place[0]].columns))
        for place, each in choices.items()
    }
    sizes = list(map(len, names.values()))
    return _keys(manifest, list(names), sizes).assign(
        column=[name for each in names.values() for name in each],
        stability=np.repeat([index[cell[:2]] for cell in names], sizes),
    )


def stability(choices: list[list[str]], columns: int) -> float:
    """Nogueira, Sechidis and Brown's index: 1 if all choices agree, and about 0 if by chance.

    >>> stability([["a", "b"], ["a", "c"]], 4), stability([["a"], ["a"]], 4)
    (0.0, 1.0)
    """
    folds = len(choices)
    shares = np.unique([name for each in choices for name in each], return_counts=True)[1] / folds
    mean = shares.sum() / columns
    if folds < 2 or not 0 < mean < 1:
        return np.nan
    variance = folds / (folds - 1) * (shares * (1 - shares)).sum() / columns
    return float(1 - variance / (mean * (1 - mean)))


def timings(store: Store, manifest: Manifest) -> pd.DataFrame:
    if store.format < 2:
        raise StoreError(f"{_lacks(store, 'timings')} {RUN_AGAIN}")
    spent = {cell: json.loads(seconds) for cell, seconds in _cells(store, "seconds")}
    return _keys(manifest, list(spent), list(map(len, spent.values()))).assign(
        step=[step for each in spent.values() for step in each],
        seconds=[seconds for each in spent.values() for seconds in each.values()],
    )


def _outputs(held_out: HeldOut) -> dict[str, Any]:
    """With many classes there is a column for each, and the plain name is for the row's own."""
    y, weights, made = held_out
    part: dict[str, Any] = {"label": y} if weights is None else {"label": y, "weight": weights}
    for name, values in ("score", made.score), ("probability", made.probability):
        if values is not None and values.ndim == 2:
            part |= {f"{name}_{label}": column for label, column in enumerate(values.T)}
            part[name] = values[np.arange(len(y)), y]
        elif values is not None:
            part[name] = values
    return part


def _cells(store: Store, column: str, later: bool = False) -> Iterator[tuple[StoredCell, Any]]:
    """The cells that were fitted, in the order of the scores, each with one column of its fit."""
    query = (
        f"SELECT dataset, pipeline, max(repeat, 0), fold, key, {column} "
        f"FROM cells CROSS JOIN fits USING (key) WHERE repeat {f'= {LATER}' if later else '>= 0'} "
        "ORDER BY 1, 2, 3, 4"
    )
    return ((StoredCell(*cell), value) for *cell, value in store.rows(query))


def _keys(manifest: Manifest, cells: list[StoredCell], sizes: list[int]) -> pd.DataFrame:
    rows = [
        (manifest.datasets[cell.dataset].name, *manifest.pipelines[cell.pipeline], *cell[2:4])
        for cell in cells
    ]
    repeated = np.repeat(np.arange(len(cells)), sizes)
    return pd.DataFrame(rows, columns=SCORE_COLUMNS).take(repeated).reset_index(drop=True)


def _lacks(store: Store, what: str) -> str:
    return f"{store.name} has format {store.format}, from an earlier Trimtab, which kept no {what}."
