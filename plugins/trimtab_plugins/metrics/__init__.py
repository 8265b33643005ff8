"""Built-in metrics."""

from collections.abc import Iterator
from typing import Any

from trimtab import Component, hookimpl


def _metric(name: str, module: str, summary: str, **options: Any) -> Component:
    factory = f"trimtab_plugins.metrics.{module}:{name.replace('-', '_')}"
    needs: Any = {"ranking": "score", "probabilities": "probability", "labels": "label"}[module]
    return Component(name, factory, summary, needs=needs, **options)


@hookimpl
def trimtab_metrics() -> Iterator[Component]:
    yield _metric("auc", "ranking", "Area under the ROC curve.")
    yield _metric("average-precision", "ranking", "Area under the precision-recall steps.")
    loss = {"greater_is_better": False, "multiclass": True}
    yield _metric("brier", "probabilities", "Mean squared error of the probabilities.", **loss)
    yield _metric("log-loss", "probabilities", "Mean negative log-likelihood.", **loss)
    yield _metric("accuracy", "labels", "Share of rows labelled rightly.", multiclass=True)
    yield _metric("balanced-accuracy", "labels", "Mean recall of the classes.", multiclass=True)
    yield _metric("precision", "labels", "Share of flagged rows that are positive.")
    yield _metric("recall", "labels", "Share of positive rows that are flagged.")
    yield _metric("specificity", "labels", "Share of negative rows that are not flagged.")
    yield _metric("f1", "labels", "Harmonic mean of precision and recall.")
    yield _metric("g-mean", "labels", "Geometric mean of the classes' recalls.", multiclass=True)
    yield _metric("mcc", "labels", "Matthews correlation coefficient.", multiclass=True)
    yield _metric("lift", "labels", "Precision over the share of positives.")
    yield _metric(
        "cost", "labels", "Cost per row, counted in false alarms.", greater_is_better=False
    )
