"""What the classifiers that run on XGBoost share."""

from types import ModuleType
from typing import Any, Self

import numpy as np

from trimtab import TrimtabError
from trimtab_plugins.classifiers.base import TableClassifier
from trimtab_plugins.common.arrays import Floats
from trimtab_plugins.common.coding import Levels
from trimtab_plugins.common.training import TrainingSet


class TreeClassifier(TableClassifier):
    """A classifier whose trees are in `booster_`."""

    def _keep(self, booster: Any) -> None:
        self.booster_ = booster.reset()  # frees what it holds of the training rows
        self.booster_.set_param("nthread", 0)  # any number of threads predicts the same

    def _sums(self, X: Any) -> Floats:
        """The sum of the trees, as rows by outputs."""
        values = _single_precision(self._read(X))
        return self.booster_.inplace_predict(values, predict_type="margin").reshape(len(values), -1)

    def _parts(self, X: Any, *, along_paths: bool = False) -> Floats:
        """Those sums by column and last the base, as rows by outputs by parts."""
        matrix = _engine().DMatrix(_single_precision(self._read(X)), **column_types(self.levels_))
        return self.booster_.predict(
            matrix, pred_contribs=True, approx_contribs=along_paths, strict_shape=True
        ).astype(float)

    def to_record(self) -> dict[str, Any]:
        """The fitted state, with the trees in XGBoost's UBJSON, which its later versions read."""
        record = super().to_record()
        if hasattr(self, "booster_"):
            record["trees"] = np.frombuffer(self.booster_.save_raw("ubj"), np.uint8)
        return record

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        """An estimator that predicts as the recorded one did."""
        estimator = super().from_record(record)
        if "trees" in record:
            estimator.booster_ = _engine().Booster(model_file=bytearray(record["trees"]))
        return estimator


def new_booster(
    training: TrainingSet, labels: Any, start: Floats, settings: dict[str, Any]
) -> tuple[Any, Any]:
    """A booster with no trees yet, and its matrix of rows. Its outputs will add to `start`."""
    matrix = _engine().QuantileDMatrix(
        _single_precision(training.values),
        labels,
        weight=training.weights,
        base_margin=np.tile(start, (len(labels), 1)),
        max_bin=settings["max_bin"],
        nthread=1,
        **column_types(training.levels),
    )
    return _engine().Booster(settings, [matrix]), matrix


def split_settings(columns: int, for_tree: int, for_split: int, seed: int) -> dict[str, Any]:
    """XGBoost's parameters for how many of the columns a tree and a split see."""
    for_tree = min(for_tree, columns)
    return {
        # The engine rounds a share of the columns down.
        "colsample_bytree": min((for_tree + 0.5) / columns, 1),
        "colsample_bynode": min((for_split + 0.5) / for_tree, 1),
        "max_cat_to_onehot": 2**16,  # one level against the rest: free subsets overfit
        "seed": seed,
        "nthread": 1,  # sums in another order could choose other splits
    }


def _engine() -> ModuleType:
    """XGBoost, which takes long to import."""
    try:
        import xgboost
    except (ImportError, ValueError) as error:  # it raises the latter if its library cannot load
        raise TrimtabError(
            f"Trees need XGBoost, which did not load. On macOS, run `brew install libomp`. "
            f"The cause: {error}"
        ) from error
    return xgboost


def column_types(levels: Levels) -> dict[str, Any]:
    """The options by which XGBoost's matrices tell categories from quantities."""
    if all(known is None for known in levels):
        return {}  # saves the engine a check of every column's type in every round
    kinds = ["q" if known is None else "c" for known in levels]
    return {"feature_types": kinds, "enable_categorical": True}


def _single_precision(values: Floats) -> Floats:
    """The engine's own type, in which a number too large must not become infinite."""
    limit = np.finfo(np.float32).max / 4
    return np.clip(values, -limit, limit, out=np.empty(values.shape, np.float32))
