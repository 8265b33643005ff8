"""Categories as a classifier or sampler needs them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from trimtab.data.sample import Codes, Floats, Table
from trimtab.files import require_memory

# A level is pooled with the other rare ones if it has fewer rows than both of these ask...
FEWEST_ROWS = 5
SMALLEST_SHARE = 0.002
# ...or is not among the most frequent.
MOST_LEVELS = 100


@dataclass(eq=False)
class Encoding:
    """For each category column, the slot of each level. Rare and unseen ones share the last."""

    slots: list[Codes]  # one more than there are levels: code -1 is an unseen level
    widths: list[int]  # the slots that training rows fill
    stand_ins: list[Codes]  # the most frequent level of each slot

    @classmethod
    def fit(cls, table: Table) -> Self:
        encoding = cls([], [], [])
        fewest = max(FEWEST_ROWS, SMALLEST_SHARE * len(table.values))
        for at in table.categorical:
            size = len(table.levels[at] or ())
            counts = np.bincount(table.values[:, at].astype(np.intp), minlength=size)
            by_count = np.argsort(-counts, kind="stable")
            present = np.count_nonzero(counts)
            common = min(int((counts >= fewest).sum()), MOST_LEVELS)
            slots = np.full(size + 1, common)
            slots[by_count[:common]] = np.arange(common)
            width = common + int(present > common)
            encoding.slots.append(slots)
            encoding.widths.append(width)
            encoding.stand_ins.append(by_count[:width])
        return encoding

    def for_classifier(self, table: Table, categories: bool) -> Any:
        if not (categories and table.categorical):
            return self.one_hot(table)
        values, levels = table.values.copy(), list(table.levels)
        for at, slots, width in zip(table.categorical, self.slots, self.widths, strict=True):
            slot = slots[values[:, at].astype(np.intp)]
            values[:, at] = np.where(slot < width, slot, -1)
            levels[at] = [f"level {number:03}" for number in range(width)]
        return Table(values, table.names, levels).to_frame()

    def one_hot(self, table: Table) -> Floats:
        """A new array: the numeric columns, then a 0/1 column for each slot."""
        if not table.categorical:
            return table.values.copy()
        rows, start = len(table.values), len(table.numeric)
        columns = start + sum(self.widths)
        require_memory(8 * rows * columns, "Encoding the categories", "Drop some of them.")
        encoded = np.zeros((rows, columns))
        encoded[:, :start] = table.values[:, table.numeric]
        cells, firsts = encoded.reshape(-1), np.arange(start, start + encoded.size, columns)
        for at, slots, width in zip(table.categorical, self.slots, self.widths, strict=True):
            slot = slots.take(table.values[:, at].astype(np.intp))
            cells[firsts + np.minimum(slot, width - 1)] = slot < width
            firsts += width
        return encoded

    def snap(self, encoded: Floats, like: Table) -> Table:
        """Undo `one_hot`, taking the nearest real level where a sampler has blended them."""
        if not like.categorical:
            return like.with_values(encoded)
        values, start = np.empty((len(encoded), len(like.names))), len(like.numeric)
        values[:, like.numeric] = encoded[:, :start]
        for at, levels, width in zip(like.categorical, self.stand_ins, self.widths, strict=True):
            values[:, at] = levels[encoded[:, start : start + width].argmax(axis=1)]
            start += width
        return like.with_values(values)
