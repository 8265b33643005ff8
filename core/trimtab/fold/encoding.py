"""Categories as a classifier or sampler needs them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from trimtab.data.levels import as_dtype, common_levels
from trimtab.data.table import Codes, Floats, Levels, Table
from trimtab.memory import require_memory


@dataclass(eq=False)
class Encoding:
    """For each category column, the slot of each level. Rare and unseen ones share the last."""

    slots: list[Codes]  # one more than there are levels: code -1 is an unseen level
    stand_ins: list[Codes]  # the most frequent level of each slot that training rows fill

    @classmethod
    def fit(cls, table: Table) -> Self:
        encoding = cls([], [])
        for levels, codes in zip(filter(None, table.levels), table.codes.T, strict=True):
            counts = np.bincount(codes, minlength=len(levels.categories))
            common = common_levels(counts)
            slots = np.full(len(counts) + 1, len(common))
            slots[common] = np.arange(len(common))
            counts[common] = 0
            encoding.slots.append(slots)
            encoding.stand_ins.append(
                np.append(common, counts.argmax()) if counts.any() else common
            )
        return encoding

    @cached_property
    def widths(self) -> list[int]:
        return [len(levels) for levels in self.stand_ins]

    @cached_property
    def _pooled_levels(self) -> list[Levels]:
        return [as_dtype([f"level {slot:03}" for slot in range(width)]) for width in self.widths]

    def for_classifier(self, table: Table, categories: bool) -> Any:
        if not (categories and table.categorical):
            return self.one_hot(table)
        codes, levels = np.empty_like(table.codes), list(table.levels)
        for column, at in enumerate(table.categorical):
            slot = self.slots[column][table.codes[:, column]]
            codes[:, column] = np.where(slot < self.widths[column], slot, -1)
            levels[at] = self._pooled_levels[column]
        return Table(table.numbers, codes, table.names, levels).to_frame()

    def one_hot(self, table: Table) -> Floats:
        """A new array: the numeric columns, then a 0/1 column for each slot."""
        if not table.categorical:
            return table.numbers.copy(order="K")  # turning columns into rows is slow
        rows, start = table.numbers.shape
        columns = start + sum(self.widths)
        require_memory(8 * rows * columns, "Encoding the categories", "Drop some of them.")
        encoded = np.zeros((rows, columns))
        encoded[:, :start] = table.numbers
        cells, firsts = encoded.reshape(-1), np.arange(start, start + encoded.size, columns)
        for codes, slots, width in zip(table.codes.T, self.slots, self.widths, strict=True):
            slot = slots.take(codes)
            cells[firsts + np.minimum(slot, width - 1)] = slot < width
            firsts += width
        return encoded

    def sources(self, table: Table) -> Codes:
        """The column of `table` behind each column of `one_hot`."""
        return np.array([*table.numeric, *np.repeat(table.categorical, self.widths)], np.intp)

    def snap(self, encoded: Floats, like: Table) -> Table:
        """Undo `one_hot`, taking the nearest real level where a sampler has blended them."""
        numbers, *blocks, _ = np.hsplit(encoded, np.cumsum([len(like.numeric), *self.widths]))
        codes = np.empty((len(encoded), len(blocks)), np.int32)
        for column, (block, levels) in enumerate(zip(blocks, self.stand_ins, strict=True)):
            codes[:, column] = levels[block.argmax(axis=1)]
        return like.with_values(numbers, codes)
