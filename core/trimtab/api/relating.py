"""Measures the dependence between the columns of one table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from trimtab.api.tables import read_columns
from trimtab.config.preset import PRESET
from trimtab.data.names import distinct_names
from trimtab.data.sample import Table
from trimtab.errors import DataError, TrimtabError
from trimtab.files import StrPath, atomic_write
from trimtab.plugin.binding import resolve
from trimtab.report import redundancy
from trimtab.report.document import Report
from trimtab.report.render import terminal
from trimtab.report.wording import listing

PICTURES = (".png", ".svg", ".pdf")


@dataclass(frozen=True, repr=False)
class Dependence:
    """What `dependence` found. It prints as a report."""

    measure: str
    matrix: pd.DataFrame
    threshold: float
    notices: list[str]

    @property
    def groups(self) -> list[list[str]]:
        """The columns that a chain of strong dependence joins, the largest group first."""
        _, labels = connected_components(self.matrix.abs().to_numpy() > self.threshold)
        groups = [list(self.matrix.columns[labels == each]) for each in np.unique(labels)]
        return sorted((group for group in groups if len(group) > 1), key=len, reverse=True)

    def describe(self) -> Report:
        return redundancy.dependence(
            self.measure, self.matrix, self.groups, self.threshold, self.notices
        )

    def __repr__(self) -> str:
        return terminal.render(self.describe())


def dependence(
    table: pd.DataFrame | StrPath,
    measure: str = PRESET["tables"]["dependence"],
    *,
    threshold: float = 0.7,
    output: StrPath | None = None,
    **options: Any,
) -> Dependence:
    """The dependence between a table's numbers and dates, and the groups that it makes.

    A file's matrix or clustered heat map is written to `output`, by its suffix. `options` are
    `drop`, `categorical` and `numeric`, and for a file, how to read it.

    >>> a, b = np.random.default_rng(0).normal(size=(2, 200))
    >>> dependence(pd.DataFrame({"a": a, "b": b, "growth": np.exp(a)})).groups
    [['a', 'growth']]
    """
    if not 0 <= threshold <= 1:
        raise TrimtabError(f"Got threshold = {threshold}; expected a strength from 0 to 1.")
    measured = resolve("dependence", measure)
    columns, file = read_columns(table, None, output, options)
    numbers = Table.from_frame(columns.select("numeric", "date"))
    notices = [*(file.notices if file else ()), *columns.notices]
    if categories := columns.named("category"):
        notices.append(f"Left out as categories, which have no order: {listing(categories, 12)}.")
    if len(names := numbers.names) < 2:
        raise DataError(" ".join(["Dependence needs two columns of numbers.", *notices]))
    matrix = pd.DataFrame(measured(numbers.values), names, names)
    if output and file:
        if Path(output).suffix.lower() in PICTURES:
            from trimtab.report.render import plots
            from trimtab.report.sections.figures import clustered

            with atomic_write(output) as scratch:
                plots.save(
                    [clustered(f"Dependence ({measure})", names, matrix.to_numpy())], scratch
                )
        else:
            corner = distinct_names([*names, "column"])[-1]
            file.write(output, [matrix.reset_index(names=corner)])
    return Dependence(measure, matrix, threshold, notices)
