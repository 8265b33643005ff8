"""What reports need to know about a fit, beyond its predictions."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from trimtab.data.sample import Table
from trimtab.runner.fitted import Fitted
from trimtab.runner.stages import Reduction


def of_classifier(fitted: Fitted, with_gap: bool) -> dict[str, Any]:
    details: dict[str, Any] = {"before": fitted.counts, "after": fitted.sampled_counts}
    if fitted.settings:
        details["settings"] = fitted.settings
    direction = getattr(fitted.classifier, "coef_", None) if fitted.binary else None
    if isinstance(direction, np.ndarray):
        details["direction"] = direction.ravel().tolist()
    if with_gap and np.isfinite(gap := getattr(fitted.classifier, "covariance_gap_", np.nan)):
        details["covariance_gap"] = float(gap)
    return details


def of_reducer(fitted: Fitted, test: Table, explain: bool) -> dict[str, Any]:
    """The columns that are left, how well held-out rows are rebuilt, and why columns went."""
    for stage in fitted.stages:
        if isinstance(stage, Reduction):
            break
        test = stage.transform(test)
    assert isinstance(stage, Reduction)
    details: dict[str, Any] = {"columns": len(stage.transform(test).names)}
    if stage.kept is not None:
        details["kept"] = [test.names[at] for at in stage.kept]
    if not stage.offered:
        return details
    reducer = stage.reducer
    if hasattr(reducer, "inverse_transform"):
        details.update(_rebuilt(reducer, test.columns(stage.offered)))
    if explain and hasattr(reducer, "explain"):
        details["dropped"] = [asdict(each) for each in reducer.explain()]
        details["saved"] = [str(name) for name in getattr(reducer, "saved_", ())]
    return details


def _rebuilt(reducer: Any, test: Table) -> dict[str, Any]:
    """Errors over all numeric cells, kept ones too, so that selectors and projections compare."""
    try:
        rebuilt = reducer.inverse_transform(reducer.transform(test.to_frame()))
        values = pd.DataFrame(rebuilt).iloc[:, test.numeric].to_numpy(float)
    except (ValueError, TypeError, NotImplementedError):  # an inverse is optional
        return {}
    truth = pd.DataFrame(test.values[:, test.numeric])
    errors = values - truth
    spread = truth.std(ddof=0).where(truth.max() > truth.min())
    standard = (errors / spread).to_numpy()
    if not (standard := standard[np.isfinite(standard)]).size:
        return {}
    r2 = 1 - (errors**2).mean() / spread**2
    figures = {"bias": standard.mean(), "sd": standard.std(), "r2": r2.mean(), "worst": r2.min()}
    return {"rebuilt": {name: float(value) for name, value in figures.items()}}
