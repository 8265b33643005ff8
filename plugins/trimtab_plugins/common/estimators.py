"""Input checks for estimators that learn from class labels.

scikit-learn's own checks take longer than a whole fit on a small table, so an array that is
already what they would return is let through.
"""

from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import column_or_1d, validate_data

Floats = NDArray[np.floating[Any]]
Positions = NDArray[np.intp]

# Up to this many consecutive integers, trying each is faster than hashing the labels.
FEW_LABELS = 16
# Passes over a block of this many values stay within the processor's cache.
CACHED_CELLS = 2**14


class Classes(NamedTuple):
    """The sorted distinct labels, and the ascending row positions of each."""

    labels: NDArray[Any]
    members: list[Positions]


def require(owner: object, parameter: str, valid: bool, allowed: str) -> None:
    """Refuse an estimator's parameter unless it is `valid`."""
    if not valid:
        raise ValueError(
            f"The {parameter!r} parameter of {type(owner).__name__} must be {allowed}. "
            f"Got {getattr(owner, parameter)!r} instead."
        )


def is_count(value: Any) -> bool:
    """Whether this is a whole number from 1 up."""
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def is_between(value: Any, low: float, high: float) -> bool:
    """Whether this is a finite number from `low` to `high`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and low <= value <= high and abs(value) < np.inf


def check_matrix(estimator: BaseEstimator, X: Any, *, reset: bool, **options: Any) -> Any:
    """`validate_data`, less the search for NaN, which callers do on something smaller."""
    if (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.size
        and X.dtype == np.float64
        and not hasattr(estimator, "feature_names_in_")
        and (reset or X.shape[1] == estimator.n_features_in_)
    ):
        estimator.n_features_in_ = X.shape[1]
        return X
    return validate_data(estimator, X, reset=reset, ensure_all_finite=False, **options)


def find_classes(y: Any, n_rows: int) -> Classes:
    """Check that `y` has a class label for each row, and group the rows by it."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if type(y) is not np.ndarray or y.ndim != 1:
        y = column_or_1d(y, warn=True)
    if len(y) != n_rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_rows} and {len(y)}.")
    if y.dtype.kind in "iub" and (high := int(y.max())) - (low := int(y.min())) < FEW_LABELS:
        found = {label: (y == label).nonzero()[0] for label in range(low, high + 1)}
        found = {label: rows for label, rows in found.items() if len(rows)}
        return Classes(np.array(list(found), dtype=y.dtype), list(found.values()))
    codes, labels = pd.factorize(y, sort=True)
    if (missing := np.count_nonzero(codes < 0)) or (y.dtype.kind == "f" and np.isinf(y).any()):
        raise ValueError(
            f"Input y contains {'NaN' if missing else 'infinity'}; every row needs a class label."
        )
    if fractions := [label for label in labels.tolist() if isinstance(label, float) and label % 1]:
        raise ValueError(
            f"Unknown label type: continuous. y must hold class labels; got {fractions[0]!r}."
        )
    order = np.argsort(codes.astype(np.min_scalar_type(len(labels))), kind="stable")
    return Classes(labels.astype(y.dtype), np.split(order, np.bincount(codes).cumsum()[:-1]))


def check_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """Check that there is a weight from 0 up for each row, and that not all are zero."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_weight must have shape ({n_rows},); got {weights.shape}.")
    low, high = weights.min(), weights.max()
    if not (low >= 0 and 0 < high < np.inf):
        raise ValueError(
            "sample_weight must be finite and not negative, with a weight above zero; "
            f"got values from {low} to {high}."
        )
    return np.broadcast_to(weights, n_rows)
