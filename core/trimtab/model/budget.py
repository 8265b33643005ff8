"""Flags the rows that a budget has room for, with the rows of a stream waiting on disk."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from tempfile import TemporaryFile
from typing import TypeVar

import numpy as np

from trimtab.config.experiment import Decision
from trimtab.data.population import Population
from trimtab.data.ranking import top_share
from trimtab.data.table import Codes, Floats
from trimtab.model.card import Card

Batch = TypeVar("Batch")
TOP_SHARES = np.geomspace(1e-4, 1, 121)


def cut_offs(score: Floats, weights: Floats | None) -> list[tuple[float, float]]:
    """Shares of the rows, each with the score from which a row is in that top share."""
    scores = np.quantile(score, 1 - TOP_SHARES, method="inverted_cdf", weights=weights)
    return list(zip(TOP_SHARES.round(8).tolist(), scores.tolist(), strict=True))


def is_too_small(rows: int, decision: Decision) -> bool:
    """Whether rank alone would flag every row, or leave room for less than one."""
    assert decision.budget is not None
    return rows <= decision.budget if decision.budget >= 1 else rows * decision.budget < 1


def training_cut_off(card: Card) -> float:
    """The score from which the budget had room for a held-out row of training."""
    shares, scores = np.array(card.cut_offs).T
    assert card.decision.budget is not None
    cut_off = np.interp(card.population.share(card.decision.budget), shares, scores)
    # Where most rows tie at the lowest score, that score must not flag them all.
    return float(max(cut_off, np.nextafter(scores[-1], np.inf)))


def within_budget(card: Card, score: Floats) -> Codes:
    """1 for each row of a whole table that the model's budget flags."""
    if card.cut_offs and is_too_small(len(score), card.decision):
        return (score >= training_cut_off(card)).astype(np.intp)
    assert card.decision.budget is not None
    return top_share(score, Population(len(score)).share(card.decision.budget)).astype(np.intp)


def flag_top(
    batches: Iterable[tuple[Batch, Floats]], flag: Callable[[Floats], Codes]
) -> Iterator[tuple[Batch, Codes]]:
    """Give back each batch, with flags in place of its scores. All of them are read first."""
    with TemporaryFile() as waiting:
        scores = []
        for batch, score in batches:
            pickle.dump(batch, waiting, pickle.HIGHEST_PROTOCOL)
            scores.append(score)
        ends = np.cumsum([len(score) for score in scores])
        waiting.seek(0)
        for flags in np.split(flag(np.concatenate(scores)), ends[:-1]):
            yield pickle.load(waiting), flags
