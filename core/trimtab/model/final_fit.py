"""Fits one pipeline on all rows, with the trainer that cross-validated it."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from trimtab.data.sample import Sample
from trimtab.data.table import Codes, Floats
from trimtab.fold.calibration import Calibrator
from trimtab.fold.fitted import Fitted
from trimtab.fold.monitor import Monitor
from trimtab.fold.reduction import Reduction
from trimtab.fold.resampling import thin
from trimtab.fold.trainer import INNER_FOLDS, Trainer
from trimtab.model.budget import cut_offs
from trimtab.plan.step import Pipeline, Protocol, Step

MOST_INNER_FOLDS = 10


def final_trainer(sample: Sample, protocol: Protocol, monitor: Monitor) -> Trainer:
    # With the run's own number of folds, each step gets as many rows as it is known to need.
    inner = min(max(protocol.folds, INNER_FOLDS), MOST_INNER_FOLDS)
    return Trainer(
        sample, replace(protocol, final=True), (protocol.seed, 0, 0), True, monitor, inner
    )


def final_columns(sample: Sample, reducer: Step, protocol: Protocol) -> list[str]:
    """The columns that `fit_final` keeps with this selector."""
    with _global_seeds_kept():
        trainer = final_trainer(sample.in_time_order(), protocol, Monitor())
        return trainer.reduce(reducer).train.table.names


def fit_final(
    sample: Sample, pipeline: Pipeline, protocol: Protocol, monitor: Monitor
) -> tuple[Fitted, Sample, list[tuple[float, float]]]:
    """The fitted pipeline, the sample with just the columns that it reads, and its `cut_offs`."""
    sample, totals = sample.in_time_order(), sample.totals
    trainer = partial(final_trainer, protocol=protocol, monitor=monitor)
    with _global_seeds_kept():
        sample = thin(sample, pipeline.thinners, (protocol.seed, 0, 0), monitor)
        whole = trainer(sample)
        if pipeline.tuned:
            pipeline = whole.tune(pipeline)
        fitted, cuts = replace(whole.fit(pipeline), counts=totals), []
        if "score" in pipeline.classifier.gives and (sample.binary or fitted.calibrator):
            in_time = sample.time is not None
            shuffled = trainer(replace(sample, time=None)) if in_time else whole
            score, y, weights = _held_out_scores(shuffled, pipeline, totals)
            cuts = cut_offs(score, weights) if sample.binary else []
            if (calibrator := fitted.calibrator) and in_time and not calibrator.isotonic:
                _level(calibrator, fitted.margin(score), y, weights)
            elif calibrator and pipeline.thinners:
                margins = fitted.margin(score)
                fitted.calibrator = Calibrator.fit(margins, y, weights, calibrator.isotonic)
        reductions = [stage for stage in fitted.stages if isinstance(stage, Reduction)]
        if not reductions or (kept := reductions[0].kept) is None:
            return fitted, sample, cuts
        sample = replace(sample, table=sample.table.columns(kept))
        return _narrowed(fitted, trainer(sample), pipeline), sample, cuts


def _held_out_scores(
    trainer: Trainer, pipeline: Pipeline, totals: list[float]
) -> tuple[Floats, Codes, Floats | None]:
    """Out-of-fold scores, labels, and weights that restore the `totals` from before thinning."""
    held_out, y, weights = trainer.out_of_fold(pipeline)
    assert held_out.score is not None
    if pipeline.thinners:
        weights = np.divide(totals, trainer.train.totals)[y] * (1 if weights is None else weights)
    return held_out.score, y, weights


def _narrowed(fitted: Fitted, on_kept_columns: Trainer, pipeline: Pipeline) -> Fitted:
    """The same model, fitted again so that it reads no column that its reducer drops.

    The calibrator stays: its folds chose columns afresh, and so do not flatter the choice.
    """
    narrow = on_kept_columns.fit_plain(replace(pipeline, reducer=None))
    parts = ("stages", "encoding", "classifier", "members")
    return replace(fitted, **{name: getattr(narrow, name) for name in parts})


def _level(calibrator: Calibrator, margins: Floats, y: Codes, weights: Floats | None) -> None:
    """Move each sigmoid until its mean risk over these rows is its class's share of them.

    Folds in time order give an honest slope. But if the rate has drifted, their intercept makes
    up for models trained on another rate than the final one is, and so counts the drift twice.
    """
    labels = [1] if margins.ndim == 1 else range(margins.shape[1])
    for curve, column, label in zip(
        calibrator.curves, np.atleast_2d(margins.T), labels, strict=True
    ):
        linear = curve[0] * column
        reach = np.abs(linear).max() + 50
        curve[1] = brentq(_excess, -reach, reach, (linear, y == label, weights))


def _excess(intercept: float, linear: Floats, positive: Floats, weights: Floats | None) -> float:
    return float(np.average(expit(linear + intercept) - positive, weights=weights))


@contextmanager
def _global_seeds_kept() -> Iterator[None]:
    """An outsider's step is seeded globally, and here that is in the user's own process."""
    states = np.random.get_state(), random.getstate()  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(states[0])  # noqa: NPY002
        random.setstate(states[1])
