"""Labelled rows in the form from which the additive model and the trees learn."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from trimtab import Table
from trimtab_plugins.common.arrays import Floats, Ints
from trimtab_plugins.common.coding import Levels, code_columns, find_levels
from trimtab_plugins.common.labels import class_codes, find_classes
from trimtab_plugins.common.weights import check_weights


@dataclass(frozen=True)
class TrainingSet:
    """Coded columns, class codes, and weights on the scale of the evidence that rows hold.

    A penalty is set against a number of rows, so a weight of 100 must not count as 100 rows.
    Each class's weights are therefore rescaled. They keep their proportions, except that no class
    stands further above the lightest than its rows do above the smallest's. Together they fix the
    log-odds as closely as the rows do, so that balancing them does not strengthen a penalty.

    Attributes
    ----------
    offsets
        What to add to each class's fitted log-odds to restore the shares that the weights gave.
    """

    values: Floats
    levels: Levels
    labels: NDArray[Any]
    classes: Ints
    weights: Floats
    offsets: Floats

    @classmethod
    def from_table(cls, table: Table, y: Any, sample_weight: Any = None) -> Self:
        """Rows of weight 0 are left out, and so is a class that has no others."""
        labels, members = find_classes(y, len(table))
        classes = class_codes(members, len(table))
        weights = check_weights(sample_weight, len(table))
        if weights is None:
            weights = np.ones(len(table))
        elif not weights.all():
            rows = np.flatnonzero(weights)
            return cls.from_table(table.rows(rows), labels[classes[rows]], weights[rows])
        if len(labels) < 2:
            raise ValueError(f"y needs more than 1 class; got 1 class: {labels.tolist()}.")
        totals = np.bincount(classes, weights)
        sizes = 1 / np.bincount(classes, (weights / totals[classes]) ** 2)  # Kish's effective rows
        factors = np.minimum(sizes.min() / totals.min(), sizes / totals)
        factors *= np.sum(1 / (factors * totals)) / np.sum(1 / sizes)  # variances of log-odds
        levels = find_levels(table)
        values = code_columns(table, levels)
        return cls(values, levels, labels, classes, weights * factors[classes], -np.log(factors))

    @property
    def totals(self) -> Floats:
        """The weight of each class."""
        return np.bincount(self.classes, self.weights).astype(np.float64)

    @property
    def rare_rows(self) -> float:
        """The weight of a typical class besides the largest, which limits what can be learnt."""
        return float(np.sort(self.totals)[:-1].mean())

    def columns(self, positions: Ints) -> Self:
        levels = [self.levels[at] for at in positions]
        return replace(self, values=self.values[:, positions], levels=levels)

    def sample(self, most: int, random: np.random.Generator) -> Self:
        """At most about `most` rows. Small classes stay whole, and large ones share the rest."""
        if len(self.classes) <= most:
            return self
        counts = np.sort(np.bincount(self.classes))
        smaller = counts.cumsum() - counts
        quota = max(int(np.max((most - smaller) / np.arange(len(counts), 0, -1))), 1)
        members = find_classes(self.classes, len(self.classes)).members
        rows = np.sort(np.concatenate([random.permutation(each)[:quota] for each in members]))
        classes, weights = self.classes[rows], self.weights[rows]
        offsets = self.offsets + np.log(self.totals / np.bincount(classes, weights))
        values = self.values[rows]
        return replace(self, values=values, classes=classes, weights=weights, offsets=offsets)
