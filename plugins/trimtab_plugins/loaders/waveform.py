"""Breiman's waveform generator."""

import numpy as np
import pandas as pd

from trimtab import DataError, Dataset, require_memory

POINTS = np.arange(1, 22)
# Each class blends two of three triangles of height 6; these are the points where they peak.
PEAKS_BY_CLASS = np.array([[7, 15], [7, 11], [15, 11]])
POSITIVE = 1
CREDIT = "Breiman, Friedman, Olshen and Stone, Classification and Regression Trees (1984)."


def make_waveform(
    rows: int = 5000, noise_columns: int = 0, minority_share: float = 0.1, seed: int = 0
) -> Dataset:
    """Rows `u·a + (1 − u)·b + noise`: `u` uniform, `a` and `b` the class's two triangles.

    Class 1 gets `minority_share` of the rows, and classes 0 and 2 halve the rest. Adding noise
    columns leaves the other columns as they were.

    >>> make_waveform(rows=100, noise_columns=19).y.value_counts().sort_index().to_dict()
    {0: 45, 1: 10, 2: 45}
    """
    positives = round(rows * minority_share)
    if not 0 < positives < rows:
        raise DataError(
            f"builtin:waveform: minority_share={minority_share} of rows={rows} gives {positives} "
            f"positive rows; from 1 to {rows - 1} are allowed. Change the share or add rows."
        )
    cells = rows * (4 * len(POINTS) + 2 * noise_columns)
    require_memory(8 * cells, "builtin:waveform", "Ask for fewer rows or noise columns.")

    random = np.random.default_rng(seed)
    others = rows - positives
    y = random.permutation(
        np.repeat([0, POSITIVE, 2], [others - others // 2, positives, others // 2])
    )
    triangles = np.maximum(6 - np.abs(POINTS - PEAKS_BY_CLASS[..., None]), 0)
    blend = random.uniform(size=(rows, 1))
    waves = blend * triangles[y, 0] + (1 - blend) * triangles[y, 1]
    waves += random.standard_normal(waves.shape)
    noise = random.standard_normal((rows, noise_columns))

    names = [f"x{point}" for point in POINTS] + [f"noise{i + 1}" for i in range(noise_columns)]
    X = pd.DataFrame(np.hstack([waves, noise]), columns=names, copy=False)
    return Dataset("waveform", X, pd.Series(y, name="class"), POSITIVE, credit=CREDIT)
