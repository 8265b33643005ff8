"""Says why each column that a model leaves out is not missed."""

import warnings

import numpy as np
import pandas as pd
from scipy.linalg import orth

from trimtab.config.preset import PRESET
from trimtab.data.positions import sample_rows
from trimtab.data.table import Floats, Table
from trimtab.fold.encoding import Encoding
from trimtab.plugin import protocols
from trimtab.plugin.binding import bind
from trimtab.plugin.component import Dropped
from trimtab.plugin.registry import Registry

MAX_ROWS = 5000
MIN_STAND_IN_R2 = 0.5  # on one kept column, which is a correlation of 0.7
MIN_CANDIDATE_R2 = 0.7  # on all kept columns, for a formula to be worth looking for
NO_SIGNAL = "no signal found beyond the kept columns"


def explain_dropped(table: Table, kept: list[str]) -> list[Dropped]:
    """Each other column is rebuilt from kept ones, a stand-in for one, or has no signal found."""
    table = table.rows(sample_rows(np.arange(len(table)), MAX_ROWS))
    design, owners = _standard_ranks(table)
    stays = np.isin(table.names, kept)
    variances = np.maximum(np.bincount(owners, np.square(design).sum(axis=0), len(stays)), 1e-12)

    def r2_on(columns: Floats) -> Floats:
        explained = np.square(orth(columns).T @ design).sum(axis=0)
        return np.bincount(owners, explained, len(stays)) / variances

    alone = np.array([r2_on(design[:, owners == at]) for at in np.flatnonzero(stays)])
    hopeful = stays | (r2_on(design[:, stays[owners]]) >= MIN_CANDIDATE_R2)
    rebuilt = _formulas(table.columns(np.flatnonzero(hopeful).tolist()).to_frame(), kept)
    reasons = []
    for at in np.flatnonzero(~stays):
        name, nearest = table.names[at], np.flatnonzero(stays)[alone[:, at].argmax()]
        if name in rebuilt:
            reasons.append(rebuilt[name])
        elif (r2 := float(alone[:, at].max())) >= MIN_STAND_IN_R2:
            reasons.append(Dropped(name, f"a stand-in for {table.names[nearest]}", r2))
        else:
            reasons.append(Dropped(name, NO_SIGNAL))
    return reasons


def _standard_ranks(table: Table) -> tuple[Floats, np.ndarray]:
    """Centred ranks, with gaps in the middle, then indicators of levels; and the column of each."""
    ranks = pd.DataFrame(table.numbers).rank(pct=True).fillna(0.5).to_numpy()
    encoding = Encoding.fit(table)
    design = encoding.one_hot(table.with_values(ranks))
    return design - design.mean(axis=0), encoding.sources(table)


def _formulas(frame: pd.DataFrame, kept: list[str]) -> dict[str, Dropped]:
    """What the default reducer rebuilds from the kept columns alone."""
    binding = bind(Registry(), "reducer", PRESET["tables"]["reducer"], {})
    while "keep" in binding.signature.parameters and frame.shape[1] > len(kept):
        with warnings.catch_warnings(action="ignore"):
            reducer = binding.factory(**binding.parameters, keep=kept).fit(frame)
        # A column that it holds on to may be the source of a formula, so try again without it.
        others = frame.columns[protocols.support(reducer)].difference(kept)
        if others.empty:
            return {each.column: each for each in protocols.dropped(reducer)}
        frame = frame.drop(columns=others)
    return {}
