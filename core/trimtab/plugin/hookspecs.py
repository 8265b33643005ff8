"""The seven hooks. Each takes no argument and yields `Component` records.

Hooks run whenever Trimtab starts, so a plugin module imports nothing heavy and names its
factories by import path. A module may set `TRIMTAB_API` to the lowest plugin API that it needs.
"""

from collections.abc import Iterable

import pluggy

from trimtab.plugin.component import Component, Kind

API_VERSION = 1

hookspec = pluggy.HookspecMarker("trimtab")
hookimpl = pluggy.HookimplMarker("trimtab")

HOOKS: dict[Kind, str] = {
    "loader": "trimtab_loaders",
    "dependence": "trimtab_dependence_measures",
    "reducer": "trimtab_reducers",
    "imputer": "trimtab_imputers",
    "sampler": "trimtab_samplers",
    "classifier": "trimtab_classifiers",
    "metric": "trimtab_metrics",
}


@hookspec
def trimtab_loaders() -> Iterable[Component]:
    """Functions that return a `Dataset`, or an iterable of them.

    In `name:argument`, the argument goes to the first parameter. A parameter annotated as
    `pathlib.Path` is taken relative to the config, and a glob in it loads each match.
    """
    return ()


@hookspec
def trimtab_dependence_measures() -> Iterable[Component]:
    """Functions `(X, **parameters)` from a float array, rows by columns, to a square matrix.

    The matrix is symmetric, has a unit diagonal, and is NaN where a pair's value is undefined.
    It need not be positive definite. A measure that does not accept `"missing"` sees no NaN: it
    is called again for each pair with gaps, on the rows that have both values.
    """
    return ()


@hookspec
def trimtab_reducers() -> Iterable[Component]:
    """scikit-learn transformers that keep the rows and return fewer columns.

    They are fitted on a DataFrame and the class codes. Optional: `get_support()` if they select
    columns, `inverse_transform`, `explain()` for a list of `Dropped`, and the attributes
    `groups_` (lists of related columns) and `saved_` (columns kept for the classes' sake).
    """
    return ()


@hookspec
def trimtab_imputers() -> Iterable[Component]:
    """scikit-learn transformers from a float array with NaN to one of that shape without."""
    return ()


@hookspec
def trimtab_samplers() -> Iterable[Component]:
    """Estimators with imbalanced-learn's `fit_resample(X, y)`.

    `X` is a float array, or a DataFrame if it has categories and the sampler accepts them.
    `y` holds class codes from 0; in a two-class task the positive class is 1.
    """
    return ()


@hookspec
def trimtab_classifiers() -> Iterable[Component]:
    """scikit-learn classifiers. One with `coef_` is reported as linear."""
    return ()


@hookspec
def trimtab_metrics() -> Iterable[Component]:
    """Functions `(y, values, **parameters)` that return a float.

    `y` is 1 for a positive row and 0 otherwise; `values` has one score, probability or 0/1 label
    per row, as the component `needs`. On a multi-class task, a `multiclass` metric gets class
    codes, and a column per class for scores and probabilities.
    """
    return ()
