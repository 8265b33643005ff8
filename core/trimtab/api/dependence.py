"""Measures the dependence between the columns of one table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from trimtab.config.preset import PRESET
from trimtab.data.sample import encode
from trimtab.errors import DataError, TrimtabError
from trimtab.files import StrPath, check_output, is_path
from trimtab.ingest.cells import in_kind_of
from trimtab.ingest.names import distinct_names
from trimtab.plan.goodness import Goodness, checked_part, goodness_of_fit
from trimtab.plan.user_table import read_columns
from trimtab.plugin.binding import resolve
from trimtab.report import console, redundancy
from trimtab.report.document import Report
from trimtab.report.render import svg, terminal
from trimtab.report.sections.goodness import pictures
from trimtab.wording import listing

PICTURES = (".png", ".svg", ".pdf")


@dataclass(frozen=True, repr=False)
class Dependence:
    """What `dependence` found. It prints as a report."""

    measure: str
    matrix: Any  # a frame of the table's kind, with rows in the order of its columns
    threshold: float
    notices: list[str]
    _matrix: pd.DataFrame
    _check: Callable[[], Goodness | None]

    @cached_property
    def goodness_of_fit(self) -> Goodness | None:
        """How well the measure's model fits, and its worst pairs. None if it assumes no model."""
        return self._check()

    @property
    def groups(self) -> list[list[str]]:
        """The columns that a chain of strong dependence joins, the largest group first."""
        _, labels = connected_components(self._matrix.abs().to_numpy() > self.threshold)
        groups = [list(self._matrix.columns[labels == each]) for each in np.unique(labels)]
        return sorted((group for group in groups if len(group) > 1), key=len, reverse=True)

    def describe(self) -> Report:
        return redundancy.dependence(
            self.measure,
            self._matrix,
            self.groups,
            self.threshold,
            self.notices,
            self.goodness_of_fit,
        )

    def __repr__(self) -> str:
        return terminal.render(self.describe())


@console.with_progress
def dependence(
    table: Any,
    measure: str | None = None,
    *,
    threshold: float = 0.7,
    output: StrPath | None = None,
    verbose: bool = False,
    pairs: StrPath | None = None,
    **options: Any,
) -> Dependence:
    """The dependence between a table's numbers and dates, and the groups that it makes.

    A file's matrix or clustered heat map is written to `output`, by its suffix. `pairs` is a
    picture of the pairs that the measure's model fits worst, beside a sample from it. `options`
    are `drop`, `categorical` and `numeric`, and for a file, how to read it. A large table is
    measured on a random `sample`, and `verbose` shows the progress of its scan.

    >>> a, b = np.random.default_rng(0).normal(size=(2, 200))
    >>> dependence(pd.DataFrame({"a": a, "b": b, "growth": np.exp(a)})).groups
    [['a', 'growth']]
    """
    if not 0 <= threshold <= 1:
        raise TrimtabError(f"Got threshold = {threshold}; expected a strength from 0 to 1.")
    use = measure or PRESET["tables"]["dependence"]
    measured, measure = resolve("dependence", use), measure or use.rpartition("/")[2]
    if pairs:
        _check_picture(Path(pairs), table, output)
    columns, file = read_columns(table, None, output, options)
    encoded = encode(columns.select("numeric", "date"))
    notices = [*(file.notices if file else ()), *columns.notices, *columns.left_out]
    if categories := columns.named("category"):
        notices.append(f"Left out as categories, which have no order: {listing(categories, 12)}.")
    if len(names := encoded.names) < 2:
        raise DataError(" ".join(["Dependence needs two columns of numbers.", *notices]))
    matrix = pd.DataFrame(measured(encoded.numbers), names, names)
    check = partial(goodness_of_fit, use, checked_part(encoded))
    found = Dependence(measure, in_kind_of(table, matrix), threshold, notices, matrix, check)
    if pairs:
        _draw_pairs(found, Path(pairs))
    if output and file:
        if Path(output).suffix.lower() in PICTURES:
            from trimtab.report.sections.figures import clustered

            title = f"{measure}: -1 is blue, 1 is red"
            svg.save([clustered(title, names, matrix.to_numpy())], Path(output))
        else:
            corner = distinct_names([*names, "column"])[-1]
            file.write(output, [matrix.reset_index(names=corner)])
    return found


def _check_picture(path: Path, table: Any, output: StrPath | None) -> None:
    if path.suffix.lower() not in PICTURES:
        raise TrimtabError(
            f"Got pairs = {path}; expected a name that ends in one of {', '.join(PICTURES)}."
        )
    if output and path.resolve() == Path(output).resolve():
        raise TrimtabError(f"Both output and pairs are {path}. Give each its own file.")
    check_output(path, filter(is_path, [table]))


def _draw_pairs(found: Dependence, path: Path) -> None:
    if not (fit := found.goodness_of_fit):
        raise TrimtabError(
            f"There are no pairs to draw: the measure {found.measure} assumes no model, or the "
            "table has too few rows to check it. Use the default measure, or leave out --pairs."
        )
    panels = [panel for pair in fit.worst for panel in pictures(pair, "The table", fit.model)]
    svg.save(panels, path, f"The pairs that the {fit.model} fits worst")
