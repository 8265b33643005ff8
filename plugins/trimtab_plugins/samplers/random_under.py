"""Random under-sampling."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from trimtab_plugins.common.estimators import Positions, require
from trimtab_plugins.samplers.base import Members, Seed, SelectingSampler
from trimtab_plugins.samplers.strategy import UnderStrategy, rows_to_keep


class RandomUnderSampler(SelectingSampler):
    """Keep a random subset of the larger classes, in the original row order.

    Parameters
    ----------
    sampling_strategy : str, float, dict or callable, default="auto"
        Which classes shrink, and how far. A name shrinks them to the smallest class, a float is
        the ratio of minority to majority rows afterwards, and a dict gives rows by class.
    random_state : int, generator or None, default=None
        Seeds the draw.
    replacement : bool, default=False
        Whether a row can be drawn more than once.

    Attributes
    ----------
    sampling_strategy_ : dict
        The number of rows kept of each targeted class.
    sample_indices_ : ndarray of shape (n_resampled,)
        The input position of each output row.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [4]], [0, 0, 1, 0, 0]
    >>> sorted(RandomUnderSampler(random_state=0).fit_resample(X, y)[1])
    [0, 1]
    """

    def __init__(
        self,
        *,
        sampling_strategy: UnderStrategy = "auto",
        random_state: Seed = None,
        replacement: bool = False,
    ) -> None:
        self.sampling_strategy = sampling_strategy
        self.random_state = random_state
        self.replacement = replacement

    def _check_parameters(self) -> None:
        require(self, "replacement", isinstance(self.replacement, bool | np.bool_), "a boolean")

    def _plan(self, counts: dict[Any, int], y: Any) -> dict[Any, int]:
        return rows_to_keep(self, counts, y)

    def _select(self, X: Any, members: Members) -> Positions:
        rng = self._generator()
        drawn = {
            label: rng.choice(members[label], size, replace=self.replacement, shuffle=False)
            for label, size in self.sampling_strategy_.items()
        }
        return np.sort(np.concatenate(list((members | drawn).values())))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
