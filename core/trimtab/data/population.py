"""The whole table, on whose rows a budget is spent."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from trimtab.data.ranking import top_share
from trimtab.data.table import Codes, Floats


@dataclass(frozen=True)
class Population:
    rows: float
    # Of a sample: how many of those rows one of its own stands for, by class.
    stands_for: list[float] = field(default_factory=list)

    def share(self, budget: float) -> float:
        """A budget, which is a count from 1 up, as a share."""
        return budget if budget < 1 else min(budget / max(self.rows, 1), 1.0)

    def flags(
        self, budget: float, score: Floats, y: Codes, weights: Floats | None
    ) -> NDArray[np.bool_]:
        """Marks a budget's part of some rows. A share is of their weight, and a count of rows.

        >>> score, y, amounts = np.array([3.0, 2, 1]), np.ones(3, int), np.array([1.0, 1, 98])
        >>> Population(rows=3).flags(1, score, y, amounts).tolist()
        [True, False, False]
        """
        if budget >= 1:
            weights = np.take(self.stands_for, y) if self.stands_for else None
        return top_share(score, self.share(budget), weights)
