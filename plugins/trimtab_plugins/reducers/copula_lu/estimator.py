"""Drops redundant columns, with a guarantee."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_array, check_is_fitted

from trimtab import DataError, Dropped, Table, Uses, resolve
from trimtab_plugins.common.arrays import Flags, Ints, require_square_matrices
from trimtab_plugins.common.design import Summary
from trimtab_plugins.common.labels import class_codes, find_classes
from trimtab_plugins.common.parameters import Columns, Count, PositiveShare, Share
from trimtab_plugins.common.seeds import Seed, generator
from trimtab_plugins.common.threads import MIN_COLUMNS_FOR_THREADS, one_thread_if
from trimtab_plugins.reducers.base import Selector
from trimtab_plugins.reducers.copula_lu.elimination import Elimination, find_groups
from trimtab_plugins.reducers.copula_lu.evidence import Floor
from trimtab_plugins.reducers.copula_lu.formulas import LinearRebuild
from trimtab_plugins.reducers.copula_lu.lookups import find_lookups
from trimtab_plugins.reducers.copula_lu.numbers import Numbers
from trimtab_plugins.reducers.guard import flag_tells_classes_apart


class CopulaLU(Selector):
    """Drop the columns that the kept ones rebuild, unless the classes need them.

    Each dropped column is rebuilt from the final kept set with an R² of at least `min_r2`, beyond
    chance. The table may have missing values and, as a DataFrame, categories.

    Parameters
    ----------
    min_r2 : float, default=0.95
        The floor on a dropped column's adjusted R².
    dependence : str or callable, default="trimtab/gaussian"
        The measure by which step 1 groups columns.
    threshold : float, default=0.7
        Columns whose dependence is larger than this in size are in one group.
    across_groups : bool, default=True
        Eliminate across groups after doing so in each. The review has only the latter.
    space : {"raw", "copula"}, default="raw"
        Find linear relations between values, or between normal scores, and so monotone ones.
    tolerance : float, default=0.001
        Given labels, columns are put back until the implied error of each pair of classes is
        this close to the full table's. 1 turns this class guard off.
    keep : list of str or int, default=None
        Names or positions of columns that must stay.
    search : bool, default=False
        Search by swaps for a smaller kept set.
    search_steps : int, default=1000
        The number of swaps.
    random_state : int, generator or None, default=0
        Seeds the search.

    Attributes
    ----------
    groups_ : list of list of str
        Step 1's groups of two or more columns.
    saved_ : list of str
        The columns that would have gone but for the classes.

    Examples
    --------
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), columns=["net", "tax"])
    >>> reducer = CopulaLU().fit(X.assign(total=2 * X.net + X.tax))
    >>> [(dropped.column, dropped.formula) for dropped in reducer.explain()]
    [('total', '2 * net + tax')]
    """

    def __init__(
        self,
        min_r2: PositiveShare = 0.95,
        *,
        dependence: Annotated[str | Callable[..., Any], Uses("dependence")] = "trimtab/gaussian",
        threshold: Share = 0.7,
        across_groups: bool = True,
        space: Literal["raw", "copula"] = "raw",
        tolerance: Share = 0.001,
        keep: Columns | None = None,
        search: bool = False,
        search_steps: Count = 1000,
        random_state: Seed = 0,
    ) -> None:
        self.min_r2 = min_r2
        self.dependence = dependence
        self.threshold = threshold
        self.across_groups = across_groups
        self.space = space
        self.tolerance = tolerance
        self.keep = keep
        self.search = search
        self.search_steps = search_steps
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose columns of an array or DataFrame. Class labels `y` turn on the class guard."""
        return self._fit(X, y, None)

    def _fit(self, X: Any, y: Any, known_groups: list[list[str]] | None) -> Self:
        table, forced = self._read(X)
        measure, rng = resolve("dependence", self.dependence), generator(self.random_state)
        require_square_matrices(9, len(table.numeric), "CopulaLU on a table")
        classes: Ints = np.zeros(len(table), np.intp)
        if y is not None:
            classes = class_codes(find_classes(y, len(table)).members, len(table))
        summary = Summary(table)
        numeric, varies = summary.positions, summary.width > 0
        self.labels_, self.is_frame_ = table.names, isinstance(X, pd.DataFrame)
        self.constants_ = {at: value for at, value in _constants(table, summary) if not forced[at]}
        floor = Floor(self.min_r2, len(table.names) - len(self.constants_))
        self.lookups_, saved = find_lookups(
            table, numeric[varies], floor, forced, classes, self.tolerance
        )
        self.groups_: list[list[str]] = []
        self.rebuild_ = None
        support = np.ones(len(forced), dtype=bool)
        support[[*self.constants_, *self.lookups_]] = False

        slots = np.flatnonzero(varies & support[numeric])
        if len(slots) > 1:
            if known_groups is None:
                groups = find_groups(table, varies, measure, self.threshold)
            else:
                leader = {name: group[0] for group in known_groups for name in group}
                groups = np.unique_inverse([leader.get(n, n) for n in self._names(numeric)])[1]
            shared = np.flatnonzero(np.bincount(groups) > 1)
            self.groups_ = [self._names(numeric[groups == group]) for group in shared]
            numbers = Numbers(table, summary, slots, classes, self.space == "copula")
            forced[saved] = True
            steps = self.search_steps if self.search else 0
            elimination = Elimination(numbers, floor, forced[numbers.positions], steps, rng)
            with one_thread_if(len(slots) < MIN_COLUMNS_FOR_THREADS):
                relations, needed = elimination.run(
                    groups[numbers.slots], self.across_groups, classes, self.tolerance
                )
            saved += numbers.positions[needed].tolist()
            if relations:
                self.rebuild_ = LinearRebuild(numbers, relations, self.space == "copula")
                support[self.rebuild_.targets] = False
        if y is not None:
            saved += self._save_telling_gaps(table, summary, support, classes)
        self.support_, self.saved_ = support, self._names(sorted(saved))
        return self

    def explain(self) -> list[Dropped]:
        """Why each dropped column went, with its R² and a short formula, in the table's order."""
        check_is_fitted(self)
        names = self._names(range(len(self.labels_)))
        found = {
            at: Dropped(names[at], "constant", 1.0, str(value))
            for at, value in self.constants_.items()
        }
        found |= {at: Dropped(names[at], "empty") for at in found if pd.isna(self.constants_[at])}
        for at, lookup in self.lookups_.items():
            formula = f"lookup({names[lookup.source]})"
            found[at] = Dropped(names[at], "determined by a kept category", lookup.r2, formula)
        if rebuild := self.rebuild_:
            for place, at in enumerate(rebuild.targets.tolist()):
                r2 = float(1 - rebuild.left[place])
                formula = rebuild.formula(place, names, self.min_r2)
                found[at] = Dropped(names[at], "rebuilt from kept columns", r2, formula)
        return [found[at] for at in np.flatnonzero(~self.support_).tolist()]

    def inverse_transform(self, X: Any) -> Any:
        """All the original columns, from the kept ones: a DataFrame if fitted on one."""
        kept = self.get_support(indices=True).tolist()
        if not isinstance(X, pd.DataFrame):
            X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_features=0)
        if X.shape[1] != len(kept):
            raise DataError(f"X must have the {len(kept)} kept columns; got {X.shape[1]}.")
        frame = pd.DataFrame(X, copy=False).infer_objects()
        names = [self.labels_[position] for position in kept]
        if set(frame.columns) == set(names) and frame.columns.is_unique:
            frame = frame[names]
        frame = frame.set_axis(kept, axis=1)
        columns: dict[int, Any] = {
            at: lookup.apply(frame[lookup.source]) for at, lookup in self.lookups_.items()
        }
        columns |= self.constants_
        if rebuild := self.rebuild_:
            sources = frame[rebuild.sources].to_numpy(dtype=np.float64, na_value=np.nan)
            columns |= zip(rebuild.targets.tolist(), rebuild.apply(sources).T, strict=True)
        columns |= {position: frame[position].array for position in kept}
        whole = pd.DataFrame(dict(sorted(columns.items())), index=frame.index)
        whole.columns = self.labels_
        return whole if self.is_frame_ else whole.to_numpy()

    def refit(self, X: Any) -> Self:
        """A copy that rebuilds from the same kept columns, by formulas fitted on `X`."""
        kept = [self.labels_[position] for position in self.get_support(indices=True)]
        # With the same floor, a column just above it might not go again on other rows.
        copy = clone(self).set_params(keep=kept, min_r2=0.95 * self.min_r2)
        return copy._fit(X, None, self.groups_)

    def _names(self, positions: Any) -> list[str]:
        return [str(self.labels_[position]) for position in positions]

    def _save_telling_gaps(
        self, table: Table, summary: Summary, support: Flags, classes: Ints
    ) -> list[int]:
        """Put back columns whose gaps tell classes apart, unless a kept column has the same."""
        patterns = {at: np.packbits(gaps).tobytes() for at, gaps in _gaps(table, summary)}
        known = {pattern for at, pattern in patterns.items() if support[at]}
        saved = []
        for at, gaps in _gaps(table, summary):
            if patterns[at] not in known and flag_tells_classes_apart(
                gaps, classes, self.tolerance, len(patterns)
            ):
                support[at] = True
                known.add(patterns[at])
                saved.append(at)
        return saved


def _constants(table: Table, summary: Summary) -> Iterator[tuple[int, Any]]:
    """The position and the value of each column that has only one; NaN for an empty column."""
    flat = summary.width == 0
    yield from zip(summary.positions[flat].tolist(), summary.mean[flat].tolist(), strict=True)
    for at, codes in zip(table.categorical, table.codes.T, strict=True):
        # A category with one level and gaps is a flag, like a box that is ticked or left blank.
        if np.ptp(codes) == 0:
            yield at, pd.Categorical.from_codes(codes[:1], dtype=table.levels[at]).tolist()[0]


def _gaps(table: Table, summary: Summary) -> Iterator[tuple[int, Flags]]:
    """The position and the missing rows of each column that has some."""
    for at in summary.positions[summary.count < len(table)].tolist():
        yield at, np.isnan(table.column(at))
    for at, codes in zip(table.categorical, table.codes.T, strict=True):
        if codes.min() < 0:
            yield at, codes < 0
