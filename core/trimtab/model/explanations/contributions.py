"""Splits a model's log-odds among the columns that it reads.

Parts are arrays of rows by outputs by columns, and last the base. Two classes have one output, the
log-odds of the positive one. More have one each, of mean 0, whose softmax is the probabilities
before calibration.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import softmax

from trimtab.data.table import Floats, Table
from trimtab.errors import ContractError
from trimtab.fold.calibration import CERTAINTY, logit
from trimtab.fold.fitted import Fitted, Stage
from trimtab.fold.reduction import Reduction
from trimtab.fold.stages import Imputation
from trimtab.model.card import Column
from trimtab.model.explanations.shapley import pairs_of_paths, sampled_shapley
from trimtab.model.outline import made_up_rows
from trimtab.plugin import protocols

Split = Callable[[Table], Floats]
CHECKED_ROWS = 64


class Explainer:
    """Uses the pipeline's own structure if that adds up to its output, and otherwise sampling."""

    def __init__(self, fitted: Fitted, columns: Sequence[Column]) -> None:
        self.fitted = fitted
        self.outputs = 1 if fitted.binary else len(fitted.counts)
        exact = self._exact_split(made_up_rows(columns, CHECKED_ROWS, gaps=True))
        self.exact = exact is not None
        self.split: Split = exact or partial(
            sampled_shapley,
            self.log_odds,
            starts=made_up_rows(columns, pairs_of_paths(len(columns))),
        )
        self.centres = np.zeros((self.outputs, len(columns)))
        if all(column.effect for column in columns):
            self.centres = np.array([each.effect.centre for each in columns if each.effect]).T

    def blocks(self, table: Table) -> Iterator[Floats]:
        """The parts of a few rows at a time. Each column's mean in training is in the base."""
        for block in self.fitted.blocks(table):
            parts = self.split(block)
            parts[:, :, :-1] -= self.centres
            parts[:, :, -1] += self.centres.sum(axis=1)
            yield parts

    def log_odds(self, table: Table) -> Floats:
        """What the parts add up to, as rows by outputs."""
        fitted = self.fitted
        made = (fitted if fitted.binary else replace(fitted, calibrator=None)).apply(table)
        if made.score is None:  # a classifier that gives only labels
            values = np.eye(len(fitted.counts))[made.label]
            return values[:, 1:] if fitted.binary else _centred(values)
        if not fitted.binary:
            chances = made.probability
            return _centred(made.score if chances is None else np.log(chances.clip(CERTAINTY)))
        slope, intercept = self._line()
        if fitted.calibrator or made.probability is None:
            return (slope * fitted.margin(made.score) + intercept)[:, None]
        return logit(made.probability)[:, None]

    def _line(self) -> tuple[float, Floats]:
        """The slope and intercept that lead from the classifier's score to the model's."""
        fitted = self.fitted
        if fitted.binary and fitted.calibrator and not fitted.calibrator.isotonic:
            return fitted.calibrator.curves[0][0], fitted.calibrator.curves[0][1:]
        if not fitted.corrects_prior:
            return 1.0, np.zeros(self.outputs)
        shift = np.log(np.divide(fitted.counts, fitted.shares))
        return 1.0, np.diff(shift) if fitted.binary else shift - shift.mean()

    def _exact_split(self, rows: Table) -> Split | None:
        def split(table: Table) -> Floats:
            assert own
            parts = slope * own(table)
            parts[:, :, -1] += intercept
            return parts

        slope, intercept = self._line()
        # A library's member of the same name may mean something else, or refuse these rows.
        with suppress(ContractError, TypeError, ValueError):
            own = _own_split(self.fitted, rows)
            if own and _agree(split(rows).sum(axis=2), self.log_odds(rows)):
                return split
        return None


def _own_split(fitted: Fitted, rows: Table) -> Split | None:
    """The parts of the classifier's own score, if its structure gives them."""
    if fitted.members:
        return _of_members(fitted, rows)
    by_column, mixing = _by_column(fitted.stages)
    sources = np.arange(len(rows.names))
    for stage in by_column:
        sources = sources[stage.sources(rows)] if isinstance(stage, Imputation) else sources
        rows = stage.transform(rows)
    if not mixing and protocols.has_contributions(fitted.classifier):
        inner: Split | None = partial(_declared, fitted)
        if not (fitted.categories and rows.categorical):
            sources = sources[fitted.encoding.sources(rows)]
    else:
        inner = _linear(replace(fitted, stages=mixing), rows)
    if inner is None:
        return None

    def split(table: Table) -> Floats:
        parts = inner(replace(fitted, stages=by_column).prepare(table))
        if not fitted.binary:
            parts = _centred(parts if parts.shape[1] > 1 else np.hstack([0 * parts, parts]))
        return _gathered(parts, np.append(sources, len(table.names)))

    return split


def _by_column(stages: list[Stage]) -> tuple[list[Stage], list[Stage]]:
    """The stages that keep the columns apart, and those from the first that may mix them."""
    for at, stage in enumerate(stages):
        if isinstance(stage, Reduction):
            filling = [stage.filling] if stage.filling and stage.kept is None else []
            return [*stages[:at], *filling], [replace(stage, filling=None), *stages[at + 1 :]]
    return stages, []


def _declared(fitted: Fitted, table: Table) -> Floats:
    X = fitted.encoding.for_classifier(table, fitted.categories)
    return protocols.contributions(fitted.classifier, X, len(fitted.counts), fitted.owner)


def _linear(fitted: Fitted, like: Table) -> Split | None:
    """A linear pipeline's weights, read off by moving one column at a time.

    That sees through any linear projection. If there is another kind, the parts will not add up.
    """
    if (line := protocols.linear_form(fitted.classifier)) is None:
        return None
    weights, intercept = line
    origin = like.with_values(np.zeros_like(like.numbers[:1]), np.zeros_like(like.codes[:1]))
    width = fitted.encoding.one_hot(fitted.prepare(origin)).shape[1]
    classes = len(fitted.counts)
    if weights.shape != (1 if classes == 2 else classes, width):
        return None

    def score(table: Table) -> Floats:
        return fitted.encoding.one_hot(fitted.prepare(table)) @ weights.T

    # A move for each number, and for each level and then an unseen one, which is code -1.
    sizes = [len(levels.categories) + 1 for levels in filter(None, like.levels)]
    numbers = len(like.numeric)
    slots = np.concatenate([np.arange(numbers), np.repeat(np.arange(len(sizes)), sizes)])
    codes = np.concatenate([np.zeros(numbers), *([*range(size - 1), -1] for size in sizes)])
    base, changes, step = score(origin), [], fitted.block_rows(like)
    for moves in np.split(np.arange(len(slots)), range(step, len(slots), step)):
        moved, rows = origin.rows(np.zeros(len(moves), np.intp)), np.arange(len(moves))
        number = moves < numbers
        moved.numbers[rows[number], slots[moves[number]]] = 1
        moved.codes[rows[~number], slots[moves[~number]]] = codes[moves[~number]]
        changes.append(score(moved) - base)
    slopes, *by_level, _ = np.split(np.concatenate(changes), np.cumsum([numbers, *sizes]))

    def split(table: Table) -> Floats:
        parts = np.empty((len(table), len(weights), len(table.names) + 1))
        parts[:, :, table.numeric] = table.numbers[:, None] * slopes.T
        for at, effects in zip(table.categorical, by_level, strict=True):
            parts[:, :, at] = effects[table.column(at)]
        parts[:, :, -1] = base + intercept
        return parts

    return split


def _of_members(fitted: Fitted, rows: Table) -> Split | None:
    """The members' parts, each weighted by how far it moves what `combine` gives."""
    members = [replace(each, stages=[*fitted.stages, *each.stages]) for each in fitted.members]
    splits = [split for member in members if (split := _own_split(member, rows))]
    if len(splits) < len(members):
        return None
    logs = np.zeros((len(members), len(members), len(fitted.counts)))
    logs[:, :, 1] = np.eye(len(members))
    combined = np.asarray(fitted.classifier.combine(list(np.log(softmax(logs, axis=2)))))
    weighted = list(zip(combined[:, 1] - combined[:, 0], splits, strict=True))
    return lambda table: np.sum([weight * split(table) for weight, split in weighted], axis=0)


def _gathered(parts: Floats, sources: np.ndarray) -> Floats:
    """The sum of the parts that come from each original column."""
    positions = np.arange(len(sources))
    if np.array_equal(sources, positions):
        return parts
    summing = sparse.csr_array((np.ones(len(sources)), (positions, sources)))
    return (parts.reshape(-1, len(sources)) @ summing).reshape(*parts.shape[:2], -1)


def _centred(by_class: Floats) -> Floats:
    return by_class - by_class.mean(axis=1, keepdims=True)


def _agree(first: Floats, second: Floats) -> bool:
    """As probabilities, since those of a classifier lose the log-odds that are extreme."""
    if first.shape[1] == 1:
        first, second = np.hstack([0 * first, first]), np.hstack([0 * second, second])
    return np.allclose(softmax(first, axis=1), softmax(second, axis=1), 1e-4, 10 * CERTAINTY)
