"""A fitted pipeline with its card: all that scoring needs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from trimtab.data.sample import Table
from trimtab.errors import DataError
from trimtab.model.card import Card
from trimtab.model.inputs import find_needed, with_text_names
from trimtab.model.linear import Linear
from trimtab.runner.fitted import Fitted
from trimtab.runner.prediction import Prediction

CELLS_AT_ONCE = 2**21  # after encoding, which can make a table a hundred times as wide


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    card: Card
    fitted: Fitted | None  # left in the file if `linear` will do
    linear: Linear | None = None

    def select(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The model's columns of a user's frame, in the model's order."""
        if not len(frame):
            raise DataError("The table has no rows to score.")
        frame = with_text_names(frame, self.card.columns)
        names = list(frame.columns)
        needed = find_needed(self.card.columns, names, "The table")
        return frame if needed == names else frame[needed]

    def predict(self, table: Table) -> Prediction:
        """The output for encoded rows, in which an infinity counts as missing."""
        if self.linear:
            return self.linear.predict(table)
        assert self.fitted
        step = max(CELLS_AT_ONCE // (len(table.names) + sum(self.fitted.encoding.widths)), 1)
        parts = []
        for start in range(0, len(table.values), step):
            values = table.values[start : start + step]
            if (infinite := np.isinf(values)).any():
                values = np.where(infinite, np.nan, values)
            parts.append(self.fitted.predict(self.fitted.prepare(table.with_values(values))))
        joined = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("score", "probability", "label")
            if getattr(parts[0], name) is not None
        }
        return replace(parts[0], **joined)
