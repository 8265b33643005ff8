"""Backward elimination of the columns that the trees and the additive model need least."""

from collections.abc import Hashable, Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from sklearn.utils import Tags

from trimtab import Dropped
from trimtab_plugins.classifiers.additive.basis import Basis
from trimtab_plugins.classifiers.additive.discriminant import Discriminant
from trimtab_plugins.classifiers.gbm.boosting import grow_trees
from trimtab_plugins.common.arrays import Flags, Floats, Ints
from trimtab_plugins.common.parameters import Columns, Count
from trimtab_plugins.common.seeds import Seed, generator
from trimtab_plugins.common.table import mark_columns
from trimtab_plugins.common.threads import one_thread_if
from trimtab_plugins.common.training import TrainingSet
from trimtab_plugins.reducers.base import Selector

Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]
KEPT_SHARE = 0.72  # of the columns, in each step
HALVE_ABOVE = 64
MAX_COLUMNS_FOR_TWINS = 256
ROUNDS, RATE = 20, 0.3  # a ranking needs far fewer trees than a prediction
TINY = 1e-12


class Eliminate(Selector):
    """Rank columns by dropping, step by step, those that are worth least.

    A column's worth is its share of the gain of boosted trees plus its share of what an additive
    model would lose without it. Both are refitted at each step, so a column gains when its stand-in
    has gone. Of twins, such as one quantity in two units, all but the best go first.
    A category is one column, and so is a number with its gaps.

    Parameters
    ----------
    size : int or None, default=None
        How many columns to select, by default all. It does not change the ranking.
    keep : list of str or int, default=None
        Names or positions of columns that rank first, and are selected whatever `size` is.
    prices : dict or None, default=None
        Prices by name or position, to rank by worth for the price. Other columns cost 1.
    max_rows : int, default=10000
        About the most rows to learn from. The largest classes are sampled first.
    random_state : int, RandomState, Generator or None, default=None
        Draws those rows, and the rows and columns that each tree sees.

    Attributes
    ----------
    ranking_ : ndarray of shape (n_features,)
        The place of each column, without ties. 1 is the last to go.
    support_ : ndarray of shape (n_features,)
        Whether each column is selected.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 20))
    >>> selector = Eliminate(size=2, random_state=0).fit(X, X[:, 3] ** 2 + X[:, 7] > 2)
    >>> selector.get_feature_names_out().tolist()
    ['x3', 'x7']
    """

    def __init__(
        self,
        size: Count | None = None,
        *,
        keep: Columns | None = None,
        prices: Mapping[Hashable, Price] | None = None,
        max_rows: Annotated[int, Field(ge=100)] = 10_000,
        random_state: Seed = None,
    ) -> None:
        self.size = size
        self.keep = keep
        self.prices = prices
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rank the columns of an array or DataFrame, given each row's class."""
        table, keep = self._read(X)
        prices = np.ones(len(keep))
        for column, price in (self.prices or {}).items():
            prices[mark_columns(table.names, [column], "prices")] = max(price, TINY)
        random = generator(self.random_state)
        training = TrainingSet.from_table(table, y, sample_weight).sample(self.max_rows, random)
        with one_thread_if(True):  # another order of sums could swap two columns
            order = _best_first(training, keep, prices, random)
        self.ranking_ = np.argsort(order) + 1
        self.support_ = keep | (self.ranking_ <= (self.size or len(keep)))
        self.names_ = [str(name) for name in table.names]
        return self

    def explain(self) -> list[Dropped]:
        """The place of each dropped column."""
        return [
            Dropped(self.names_[at], f"ranks {self.ranking_[at]} of {len(self.names_)}")
            for at in np.flatnonzero(~self.get_support())
        ]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def next_size(size: int) -> int:
    """How many of `size` columns outlast a step.

    >>> [next_size(size) for size in (200, 64, 2)]
    [100, 46, 1]
    """
    return size // 2 if size > HALVE_ABOVE else min(round(size * KEPT_SHARE), size - 1)


def _best_first(
    training: TrainingSet, keep: Flags, prices: Floats, random: np.random.Generator
) -> Ints:
    basis = Basis(training, ranks_only=True)  # a number and its logarithm are then twins
    discriminant = Discriminant.from_design(basis.design, training, basis.owners).tuned(1)
    # A column that has no terms is constant, and goes before any other.
    varies = np.isin(np.arange(len(keep)), basis.owners)
    order = np.lexsort([~varies, ~keep])
    size = int(np.sum(keep | varies))
    while size > 1:
        columns = order[:size]
        discriminant = discriminant.terms(np.isin(discriminant.owners, columns))
        posterior = discriminant.posterior()
        worth = _shares(discriminant.losses(posterior, len(keep))[columns])
        worth += _shares(_tree_worth(training.columns(columns), random))
        if size <= MAX_COLUMNS_FOR_TWINS and varies.any():
            places = np.argsort(columns)[varies[np.sort(columns)]]
            worth[places] = _pooled(
                worth[places], discriminant.twins(), prices[columns[places]], keep[columns[places]]
            )
        order[:size] = columns[np.lexsort([-worth / prices[columns], ~keep[columns]])]
        discriminant = discriminant.updated(posterior)
        size = next_size(size)
        if size <= keep.sum():
            break
    return order


def _pooled(worth: Floats, twins: Flags, prices: Floats, keep: Flags) -> Floats:
    """Twins split their worth and so would all stay. One gets it all, and the others go first."""
    place = np.argsort(np.lexsort([-worth, prices, ~keep]))
    return np.where((twins & (place < place[:, None])).any(axis=1), -1.0, twins @ worth)


def _tree_worth(training: TrainingSet, random: np.random.Generator) -> Floats:
    """The gain of each column's splits."""
    booster = grow_trees(training, ROUNDS, RATE, None, int(random.integers(2**31)))
    gains = booster.get_score(importance_type="total_gain")
    return np.array([gains.get(f"f{at}", 0.0) for at in range(len(training.levels))])


def _shares(worth: Floats) -> Floats:
    return worth / max(worth.sum(), TINY)
