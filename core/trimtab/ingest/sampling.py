"""Makes a large table small: the rare rows, and a weighted random share of the rest."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from trimtab.data.dataset import Dataset, Sampling
from trimtab.errors import DataError
from trimtab.ingest.cells import Cells, as_cells
from trimtab.ingest.census import UNLABELLED, Census, take_census
from trimtab.ingest.names import find_column
from trimtab.ingest.roles import reading_kinds
from trimtab.ingest.scan import expected_rows, is_file, take_rows

AUTO, ALL = "auto", "all"
LARGE_ROWS, AUTO_ROWS = 200_000, 60_000  # above the first, `AUTO` draws the second
MIN_ROWS = 100
RARE_SHARE = 0.4  # of a sample, at most, so that the largest class stays the largest
MAX_STRETCH = 4  # times the size, for the other rows of the groups that hold rare ones
MIN_GROUPS = 100  # of those that are drawn by lot; fewer cannot stand for the others
BLOCK = 2**20  # rows


@dataclass(frozen=True)
class Draw:
    """Some rows of a source, and how many rows each stands for."""

    size: int
    rows: int  # of the source
    positions: np.ndarray
    weights: np.ndarray
    rarer: str | None  # of two labels, in the source
    notices: list[str]


def sample_size(sample: int | str | None, auto: int = AUTO_ROWS) -> tuple[int, int] | None:
    """The rows to draw, and the rows above which a table is sampled. None is for all rows.

    >>> sample_size("auto"), sample_size("5000"), sample_size("all")
    ((60000, 200000), (5000, 5000), None)
    """
    if sample in (None, ALL, 0, "0"):
        return None
    if sample == AUTO:
        return auto, LARGE_ROWS
    digits = str(sample).replace("_", "").replace(",", "")
    if not digits.isdecimal() or int(digits) < MIN_ROWS:
        raise DataError(
            f"Got --sample {sample}; expected a number of rows from {MIN_ROWS} up, {ALL} or {AUTO}."
        )
    return int(digits), int(digits)


def read_sample(
    table: Any, roles: Mapping[str, Any], sizes: tuple[int, int] | None, seed: int
) -> tuple[Cells, Draw | None]:
    """The cells of a `TableFile` or `Cells`: all of them, or those of a sample.

    `roles` are `RoleOptions`, and `sizes` come from `sample_size`.
    """
    names = list(table.columns)
    kinds = reading_kinds(names, **roles) if is_file(table) else {}
    # A file's number of rows may be a guess, and so only spares the count of a small one.
    if sizes and 2 * expected_rows(table) > sizes[1]:
        target, group = (
            None if roles.get(role) is None else find_column(roles[role], names, f"--{role}")
            for role in ("target", "group")
        )
        census = take_census(table, target, roles.get("positive"), group)
        if len(census.classes) > sizes[1] and census.classes.min() != UNLABELLED:
            draw = _draw(census, sizes[0], seed)
            wanted = dict.fromkeys(names, "verbatim") | kinds
            cells = take_rows(table, draw.positions, wanted, "Sampling")
            return replace(cells, source_rows=draw.rows), draw
    return as_cells(table.read(kinds)) if is_file(table) else table, None


def weighted_sample(
    sample: Dataset, draw: Draw, seed: int, build: Callable[..., Dataset]
) -> Dataset:
    """The rows of a sample at their places in the source, each standing for those not drawn."""
    rows = sample.y.index.to_numpy()
    index = pd.Index(draw.positions[rows])
    return replace(
        sample,
        X=sample.X.set_axis(index),
        y=sample.y.set_axis(index),
        time=sample.time.set_axis(index) if isinstance(sample.time, pd.Series) else sample.time,
        weights=draw.weights[rows] * (1 if sample.weights is None else sample.weights),
        notices=(*draw.notices, *sample.notices),
        cautions=(draw.notices[0], *sample.cautions),
        sampling=Sampling(draw.size, seed, draw.rows, draw.weights[rows]),
        redraw=partial(_redrawn, build),
    )


def _redrawn(build: Callable[..., Dataset], size: int | str) -> Dataset:
    return build(sample=size)


def quotas(counts: np.ndarray, size: int) -> np.ndarray:
    """How many rows of each class to draw. Small classes stay whole as far as there is room.

    >>> quotas(np.array([1_000_000, 300]), 1000), quotas(np.array([1_000_000, 5000]), 1000)
    (array([700., 300.]), array([600., 400.]))
    """
    others = np.sort(counts)[:-1]
    room = (RARE_SHARE * size - others.cumsum() + others) / np.arange(len(others), 0, -1)
    wanted = np.minimum(counts, np.maximum(room.max(initial=1), counts * size / counts.sum()))
    wanted[counts.argmax()] = 0
    wanted[counts.argmax()] = min(counts.max(), max(size - wanted.sum(), RARE_SHARE * size))
    return wanted


def _draw(census: Census, size: int, seed: int) -> Draw:
    classes, notices = census.classes, []
    counts = _tally(classes, UNLABELLED + 1)[:UNLABELLED]
    shares = np.append(quotas(counts, size) / np.maximum(counts, 1), 0)
    drawn = None if census.groups is None else _whole_groups(census, counts, shares, size, seed)
    if drawn is None:
        positions = _by_lot(classes, shares, None, seed)
        kept = np.bincount(classes[positions], minlength=len(counts))
        drawn, how = (positions, (counts / np.maximum(kept, 1))[classes[positions]]), ""
        if census.groups is not None:
            notices.append("The groups are too large to sample whole, so each gave some rows.")
    else:
        kept, how = np.bincount(classes[drawn[0]], minlength=len(counts)), ", in whole groups"
    present = np.flatnonzero(counts)
    rarest = present[counts[present].argmin()]
    fact = f"This is a random sample of {kept.sum():,} of {counts.sum():,} rows{how}"
    if len(present) > 1:
        some = "all" if kept[rarest] == counts[rarest] else f"{kept[rarest]:,} of the"
        fact += f", with {some} {counts[rarest]:,} of the rarest class"
    notices.insert(0, f"{fact}. To change that, use --sample ROWS or --sample {ALL}.")
    if unlabelled := len(classes) - counts.sum():
        notices.append(f"Left out {unlabelled:,} of {len(classes):,} rows, which have no label.")
    uneven = len(present) == 2 and np.ptp(counts[present])
    return Draw(size, len(classes), *drawn, census.labels[rarest] if uneven else None, notices)


def _whole_groups(
    census: Census, counts: np.ndarray, shares: np.ndarray, size: int, seed: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Positions and weights, unless the groups are too few. A group goes by its rarest class."""
    classes, groups = census.classes, census.groups
    assert groups is not None
    strata = classes.copy()
    for label in np.argsort(-counts, kind="stable")[1 : np.count_nonzero(counts)]:
        holding = np.setdiff1d(groups[classes == label], np.uint64(0))
        for rows in _blocks(classes) if len(holding) else ():
            nearest = holding.take(holding.searchsorted(groups[rows]), mode="clip")
            strata[rows][(nearest == groups[rows]) & (classes[rows] != UNLABELLED)] = label
    cells = strata.astype(np.uint16) << 8 | classes
    totals = _tally(cells, 2**16)
    members = totals.reshape(256, 256).sum(axis=1)
    shares, largest = shares.copy(), counts.argmax()
    quota, shares[largest] = shares[largest] * counts[largest], 0
    shares /= max(shares @ members / (MAX_STRETCH * size), 1)
    shares[largest] = min(quota / max(members[largest], 1), 1)
    positions = _by_lot(strata, shares, groups, seed)
    by_lot = groups[positions][shares[strata[positions]] < 1]
    units = np.count_nonzero(np.unique(by_lot)) + np.sum(by_lot == 0)
    too_few = units < MIN_GROUPS and len(positions) < counts.sum()
    if too_few or len(positions) > 2 * (MAX_STRETCH + 1) * size:
        return None
    kept = np.bincount(cells[positions], minlength=2**16)
    return positions, (totals / np.maximum(kept, 1))[cells[positions]]


def _by_lot(
    strata: np.ndarray, shares: np.ndarray, groups: np.ndarray | None, seed: int
) -> np.ndarray:
    """The rows whose lot is below their stratum's share, so a larger sample holds a smaller."""
    salt, chosen = np.random.SeedSequence(seed).generate_state(1, np.uint64), []
    for rows in _blocks(strata):
        keys = np.arange(rows.start, rows.stop, dtype=np.uint64)
        if groups is not None:
            keys = np.where(groups[rows] == 0, keys, groups[rows])
        chosen.append(rows.start + np.flatnonzero(_lots(keys + salt) < shares[strata[rows]]))
    return np.concatenate(chosen)


def _lots(keys: np.ndarray) -> np.ndarray:
    """A uniform number for each key, by SplitMix64. Stored runs depend on it staying the same."""
    keys = keys * np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ keys >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ keys >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return ((keys ^ keys >> np.uint64(31)) >> np.uint64(11)) / 2**53


def _tally(codes: np.ndarray, size: int) -> np.ndarray:
    """In blocks, since NumPy first widens all codes to eight bytes."""
    return np.sum([np.bincount(codes[rows], minlength=size) for rows in _blocks(codes)], axis=0)


def _blocks(rows: np.ndarray) -> Iterator[slice]:
    return (slice(at, min(at + BLOCK, len(rows))) for at in range(0, len(rows), BLOCK))
