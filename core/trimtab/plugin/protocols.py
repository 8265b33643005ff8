"""All that a component may offer beyond its kind's methods. The core probes for nothing else.

Each function asks for one member, and gives a neutral answer if the component lacks it.
"""

import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trimtab.plugin.component import Dropped, Needs
from trimtab.plugin.contracts import check_array

ROW_ARGUMENTS = {"weights": "sample_weight", "groups": "groups", "time": "time"}


def accepted_cells(estimator: Any) -> set[str]:
    """What scikit-learn's tags say that it takes, of gaps and categories."""
    if not hasattr(estimator, "__sklearn_tags__"):
        return set()
    tags = estimator.__sklearn_tags__().input_tags
    # One that takes only positive numbers wants its categories as codes, not as a frame.
    takes = {"missing": tags.allow_nan, "categories": tags.categorical and not tags.positive_only}
    return {name for name, taken in takes.items() if taken}


def accepted_arguments(component: Any) -> set[str]:
    """Which of `ROW_ARGUMENTS` a function, or an estimator's fit or its splitter `cv`, names."""
    method = getattr(component, "fit_resample", None) or getattr(component, "fit", component)
    named = set(inspect.signature(method).parameters)
    routing = getattr(getattr(component, "cv", None), "get_metadata_routing", None)
    if routing:
        named |= routing().consumes("split", ["groups"])
    return {name for name, argument in ROW_ARGUMENTS.items() if argument in named}


def traces_rows(sampler: Any) -> bool:
    """Whether imbalanced-learn's tags promise `sample_indices_`."""
    tags = hasattr(sampler, "__sklearn_tags__") and sampler.__sklearn_tags__()
    return getattr(getattr(tags, "sampler_tags", None), "sample_indices", False)


def sources(sampler: Any) -> NDArray[np.intp] | None:
    """`sample_indices_`, or the first of `parents_`: the input row behind each output row."""
    parents = getattr(sampler, "parents_", None)
    return getattr(sampler, "sample_indices_", None) if parents is None else parents[:, 0]


def sets_counts(sampler: Any) -> bool:
    """`sampling_strategy`, if it is a ratio or numbers of rows: they refer to the whole table."""
    return not isinstance(getattr(sampler, "sampling_strategy", ""), str)


def new_weights(sampler: Any) -> Any:
    """`sample_weight_`: the weight of each output row."""
    return getattr(sampler, "sample_weight_", None)


def wanted_ratio(sampler: Any) -> float | None:
    """`sampling_strategy`, if it is a number: the rare rows that it wants for each common one."""
    strategy = getattr(sampler, "sampling_strategy", None)
    return strategy if isinstance(strategy, int | float) and 0 < strategy <= 1 else None


def outputs(classifier: Any) -> tuple[Needs, ...]:
    """`predict_proba` gives probabilities, and it or `decision_function` gives scores."""
    if hasattr(classifier, "predict_proba"):
        return "label", "score", "probability"
    return ("label", "score") if hasattr(classifier, "decision_function") else ("label",)


def gives_log_odds(classifier: Any) -> bool:
    """`gives_log_odds`: its probabilities are the logistic of its `decision_function`."""
    return bool(getattr(classifier, "gives_log_odds", False))


def direction(classifier: Any) -> list[float] | None:
    """`coef_`: the weights of a linear classifier."""
    weights = getattr(classifier, "coef_", None)
    return weights.ravel().tolist() if isinstance(weights, np.ndarray) else None


def linear_form(classifier: Any) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """`coef_` as outputs by columns, and `intercept_`, which is 0 if it is absent."""
    if not isinstance(weights := getattr(classifier, "coef_", None), np.ndarray):
        return None
    return np.atleast_2d(weights), np.ravel(getattr(classifier, "intercept_", 0.0))


def has_contributions(classifier: Any) -> bool:
    return hasattr(classifier, "contributions")


def contributions(classifier: Any, X: Any, classes: int, owner: str) -> NDArray[np.float64]:
    """`contributions(X)`: what each column adds to the log-odds, and last the base.

    It gives rows by columns, or with over two classes, rows by classes by columns as is returned.
    """
    shape = (len(X), *([classes] if classes > 2 else []), X.shape[1] + 1)
    parts = check_array(classifier.contributions(X), shape, owner)
    return parts.reshape(len(X), -1, shape[-1])


def covariance_gap(classifier: Any) -> float | None:
    """`covariance_gap_`: how far the class covariances differ, from 0; NaN if unknown."""
    gap = getattr(classifier, "covariance_gap_", np.nan)
    return float(gap) if np.isfinite(gap) else None


def members(classifier: Any) -> list[Any]:
    """`members`, if it can `combine` their log-probabilities. The run then fits those itself."""
    return list(classifier.members) if hasattr(classifier, "combine") else []


def ranking(reducer: Any, columns: int) -> NDArray[np.intp] | None:
    """The columns from best to worst: by `ranking_` from 1, and then by importance.

    That is `scores_`, or the `feature_importances_` or `coef_` of it or of its `estimator_`.
    """
    ranks, sizes = getattr(reducer, "ranking_", None), np.zeros(columns)
    found = [
        getattr(owner, name)
        for owner in (reducer, getattr(reducer, "estimator_", None))
        for name in ("scores_", "feature_importances_", "coef_")
        if hasattr(owner, name)
    ]
    if ranks is None and not found:
        return None
    if found:
        values = np.nan_to_num(np.asarray(found[0], float), nan=-np.inf)
        values = values if values.ndim == 1 else np.linalg.norm(values, axis=0)
        values = values if hasattr(reducer, "scores_") else np.abs(values)
        # An inner estimator may have seen the selected columns only.
        sizes[slice(None) if len(values) == columns else support(reducer)] = values
    return np.lexsort((-sizes, np.zeros(columns) if ranks is None else np.asarray(ranks)))


def selects(reducer: Any) -> bool:
    return hasattr(reducer, "get_support")


def support(reducer: Any) -> NDArray[np.bool_] | None:
    """`get_support()`: a flag for each column, if the reducer only selects."""
    return np.asarray(reducer.get_support(), dtype=bool) if selects(reducer) else None


def dropped(reducer: Any) -> list[Dropped]:
    """`explain()`: why each column went."""
    return reducer.explain() if hasattr(reducer, "explain") else []


def groups(reducer: Any) -> list[list[str]]:
    """`groups_`: lists of related columns."""
    return [list(map(str, group)) for group in getattr(reducer, "groups_", ())]


def saved(reducer: Any) -> list[str]:
    """`saved_`: the columns that stay only for what they say about the classes."""
    return list(map(str, getattr(reducer, "saved_", ())))


def rebuilt(reducer: Any, X: Any) -> Any:
    """`inverse_transform`: all columns of `X` from what the reducer keeps of them, or None."""
    try:
        return reducer.inverse_transform(reducer.transform(X))
    except (AttributeError, ValueError, TypeError, NotImplementedError):
        return None


def refitted(reducer: Any, X: Any) -> Any:
    """`refit(X)`: a copy that rebuilds from the same kept columns, by formulas fitted on `X`."""
    return reducer.refit(X) if hasattr(reducer, "refit") else None


def floor(reducer: Any) -> tuple[float, bool]:
    """`min_r2`: how well it rebuilds what it drops. With `space="copula"` that is on ranks."""
    return getattr(reducer, "min_r2", None) or -np.inf, getattr(reducer, "space", "") == "copula"


def has_record(estimator: Any) -> bool:
    """`to_record()` gives the fitted state as a dict, which the class's `from_record` takes."""
    return hasattr(type(estimator), "to_record") and hasattr(type(estimator), "from_record")


def declared_target(file: Any) -> str | None:
    """`target`: the column of labels, if an open file's format declares one."""
    return getattr(file, "target", None)


def parts(file: Any) -> Mapping[Path, Any] | None:
    """`parts`: if an open table is in several files, each one by its relative path."""
    return getattr(file, "parts", None)


def runs_in_process(package: str) -> bool:
    """`TRIMTAB_IN_PROCESS = True`: its code never hangs, exits or uses a global generator."""
    return getattr(sys.modules.get(package), "TRIMTAB_IN_PROCESS", False) is True
