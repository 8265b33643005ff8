"""What every metric asks of its two arguments."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def check_pair(
    y: ArrayLike, values: ArrayLike, *, per_class: bool = False
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Both as arrays, with one value for each row, or with `per_class` also a line of them."""
    y, values = np.asarray(y), np.asarray(values)
    if y.ndim != 1 or not y.size or values.shape[:1] != y.shape or values.ndim > 1 + per_class:
        raise ValueError(
            "A metric needs one class and one value for each row, and at least one row; "
            f"got shapes {y.shape} and {values.shape}."
        )
    return y, values


def check_codes(codes: NDArray[Any], name: str, n_classes: int | None = None) -> NDArray[np.intp]:
    """Class codes as integers from 0, below `n_classes` if that is known."""
    kind = codes.dtype.kind
    if kind in "iub" or (kind == "f" and (codes == np.rint(codes)).all()):
        whole = codes.astype(np.intp, copy=False)
        # Read as unsigned, a negative code is huge, so one maximum checks both ends.
        if whole.view(np.uintp).max() < (n_classes or 2**31):
            return whole
    allowed = f"from 0 to {n_classes - 1}" if n_classes else "from 0 up"
    raise ValueError(f"{name} must hold class codes {allowed}; got {np.unique(codes)[:10]}.")
