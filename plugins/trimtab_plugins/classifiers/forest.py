"""A random forest of deep trees, for what the rows close to a row say of it."""

from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from trimtab_plugins.classifiers.base import as_outputs, squeeze_outputs
from trimtab_plugins.classifiers.trees import TreeClassifier, new_booster, split_settings
from trimtab_plugins.common.arrays import Floats
from trimtab_plugins.common.parameters import Count
from trimtab_plugins.common.seeds import Seed, generator
from trimtab_plugins.common.training import TrainingSet

# Of the vote, which goes by the class shares, so that a unanimous forest has finite log-odds.
PRIOR_VOTE = 0.03


class ForestClassifier(TreeClassifier):
    """The mean vote of deep trees, which follows finer detail than the other models do.

    Parameters
    ----------
    n_estimators : int, default=48
        The number of trees. With over two classes, each class has that many.
    max_rows : int, default=10000
        About the most rows to learn from, which bounds the trees' size. The largest classes are
        sampled first.
    random_state : int, RandomState, Generator or None, default=None
        Draws those rows, and the rows and columns that each tree sees.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    levels_ : list
        For each column: None, or a category's common levels, of which None is its gap.
    booster_ : xgboost.Booster
        The trees. They take a level as its position in `levels_`, and their sum adds to `shares_`:
        with two classes to the second's.
    shares_ : ndarray of shape (n_classes,)
        The class shares among the rows that the trees learnt from.
    offsets_ : ndarray of shape (n_classes,)
        What is added to the logarithm of each class's vote, for its share of the whole table.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 3))
    >>> model = ForestClassifier(random_state=0).fit(X, (X[:, 0] > 0) & (X[:, 1] > 0))
    >>> model.predict([[1, 1, 0], [1, -1, np.nan]]).tolist()
    [True, False]
    """

    _record_keys: ClassVar = {
        "classes_": "classes", "levels_": "levels", "shares_": "shares", "offsets_": "offsets",
    }  # fmt: skip

    def __init__(
        self,
        *,
        n_estimators: Count = 48,
        max_rows: Annotated[int, Field(ge=100)] = 10_000,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from an array or DataFrame. Only the ratios of the weights matter."""
        random = generator(self.random_state)
        training = self._read_training(X, y, sample_weight).sample(self.max_rows, random)
        self.shares_, self.offsets_ = training.totals / training.totals.sum(), training.offsets
        voted = [1] if len(self.shares_) == 2 else np.arange(len(self.shares_))
        settings = _settings(training, self.n_estimators, int(random.integers(2**31)))
        labels = training.classes[:, None] == voted
        booster, matrix = new_booster(training, labels, self.shares_[voted], settings)
        booster.update(matrix, 0)
        self._keep(booster)
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class, or with more classes a score for each."""
        return squeeze_outputs(as_outputs(self._logs(_by_class(self._sums(X)))))

    def contributions(self, X: Any) -> Floats:
        """What each column adds to `decision_function`, and last the base.

        The shape is (rows, columns + 1), or (rows, classes, columns + 1) with over two classes.
        """
        # Shapley values take the square of the depth for every leaf, which is too long here.
        parts = _by_class(self._parts(X, along_paths=True))
        base, moved = parts[..., -1], parts[..., :-1].sum(axis=-1)
        # A vote's change is shared among the columns, and its logarithm's in the same proportions.
        moved[abs(moved) < 1e-9] = 1e-9
        parts[..., :-1] *= ((self._logs(base + moved) - self._logs(base)) / moved)[..., None]
        parts[..., -1] = self._logs(base)
        return squeeze_outputs(as_outputs(parts.swapaxes(1, 2)).swapaxes(1, 2))

    def _logs(self, sums: Floats) -> Floats:
        votes = np.maximum(self.shares_ + sums, 0)  # rounding can pass below 0
        return np.log((1 - PRIOR_VOTE) * votes + PRIOR_VOTE * self.shares_) + self.offsets_


def _by_class(by_output: Floats) -> Floats:
    """Of two classes, the first loses what the second gains."""
    return np.hstack([-by_output, by_output]) if by_output.shape[1] == 1 else by_output


def _settings(training: TrainingSet, trees: int, seed: int) -> dict[str, Any]:
    """One full step of least squares, in which a leaf holds its rows' class share."""
    columns = len(training.levels)
    root = round(np.sqrt(columns))
    return split_settings(columns, max(3 * root, 8), max(root // 2, 2), seed) | {
        "objective": "reg:squarederror",
        "base_score": 0,
        "num_parallel_tree": trees,
        "learning_rate": 1,
        "max_depth": 24,
        "reg_lambda": 0.3,
        "min_child_weight": 0.5,
        "subsample": 0.85,
        "max_bin": 32,
    }
