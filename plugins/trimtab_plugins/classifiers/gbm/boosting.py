"""Boosted trees by XGBoost, with settings that follow from the data."""

from typing import Any

import numpy as np
from scipy.special import log_softmax

from trimtab_plugins.classifiers.base import as_outputs
from trimtab_plugins.classifiers.trees import new_booster, split_settings
from trimtab_plugins.common.arrays import Floats
from trimtab_plugins.common.training import TrainingSet

BINS = 64
# A split must gain this χ² at first. The bar falls with the training loss, so that trees stay
# small on noisy classes and grow deep on clear ones.
FIRST_MIN_GAIN = 4.0
MIN_GAIN_POWER = 1.5
ROUNDS_PER_BAR = 10


def grow_trees(
    training: TrainingSet, rounds: int, rate: float, leaves: int | None, seed: int
) -> Any:
    """A booster whose margins add to the log of the classes' `totals`."""
    start = as_outputs(np.log(training.totals))
    settings = choose_settings(training, rate, leaves, seed)
    booster, matrix = new_booster(training, training.classes, start, settings)
    first_loss = -training.totals @ log_softmax(np.log(training.totals))
    for done in range(rounds):
        if done and done % ROUNDS_PER_BAR == 0:
            left = _loss(booster.predict(matrix), training) / first_loss
            booster.set_param("gamma", FIRST_MIN_GAIN * left**MIN_GAIN_POWER)
        booster.update(matrix, done)
    return booster


def choose_settings(
    training: TrainingSet, rate: float, leaves: int | None, seed: int
) -> dict[str, Any]:
    """XGBoost's parameters for these rows."""
    classes, columns = len(training.labels), len(training.levels)
    # A node stays a leaf if none of its columns gains enough, so it must see several.
    for_tree = max(int(0.7 * columns), 5)
    for_split = max(int(for_tree * np.clip(3 / np.sqrt(columns), 0.15, 0.5)), 3)
    objective: dict[str, Any] = {"objective": "binary:logistic", "base_score": 0.5}
    if classes > 2:
        objective = {"objective": "multi:softprob", "base_score": 0, "num_class": classes}
    settings = objective | split_settings(columns, for_tree, for_split, seed)
    return settings | {
        "learning_rate": rate,
        "grow_policy": "lossguide",
        "max_depth": 0,
        "max_leaves": leaves or int(np.clip(1.5 * np.sqrt(training.rare_rows), 4, 48)),
        "gamma": FIRST_MIN_GAIN,
        "reg_lambda": 2,
        "min_child_weight": 0.1,
        "subsample": 0.8,
        "max_bin": BINS,
    }


def _loss(probabilities: Floats, training: TrainingSet) -> float:
    if probabilities.ndim == 1:
        probabilities = np.column_stack([1 - probabilities, probabilities])
    own = probabilities[np.arange(len(probabilities)), training.classes]
    return -float(np.sum(training.weights * np.log(np.maximum(own, 1e-7))))
