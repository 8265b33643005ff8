"""Rebuilds dropped numeric columns from kept ones, and writes each relation as a formula."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from trimtab_plugins.common.arrays import Floats, sample_rows
from trimtab_plugins.common.cholesky import EXACT
from trimtab_plugins.copulas.conditional import Normal, fill_gaps
from trimtab_plugins.copulas.margins import Margins
from trimtab_plugins.reducers.copula_lu.numbers import Numbers
from trimtab_plugins.reducers.copula_lu.relations import Relation

_MAX_TERMS_SHOWN = 6
_MAX_MARGIN_ROWS = 50_000  # the margins are stored, so a sample stands in for a long table


class LinearRebuild:
    """The relations of a fit, on standardised values or normal scores.

    Attributes
    ----------
    sources, targets
        The positions in the table of the columns that are read, and of those that are rebuilt.
    left
        Each target's 1 − R².
    """

    def __init__(self, numbers: Numbers, relations: dict[int, Relation], copula: bool) -> None:
        targets = np.array(list(relations), dtype=np.intp)
        sources = np.setdiff1d(np.arange(len(numbers.positions)), targets)
        self.sources, self.targets = numbers.positions[sources], numbers.positions[targets]
        mean, scale = numbers.moments.mean, numbers.moments.scale
        weights = np.zeros((len(mean), len(targets)))
        for place, relation in enumerate(relations.values()):
            weights[relation.sources, place] = relation.coefficients
        intercepts = np.array([relation.intercept for relation in relations.values()])
        self.left = np.array([relation.left for relation in relations.values()])
        self.weights = weights[sources] * scale[sources, None] / scale[targets]
        self.correlation = numbers.correlation[np.ix_(sources, sources)]
        self.source_mean = (numbers.shift + numbers.unit * mean)[sources]
        self.target_mean = numbers.shift[targets] + numbers.unit[targets] * (
            intercepts + mean @ weights
        )
        self.source_scale, self.target_scale = (
            (numbers.unit * scale)[c] for c in (sources, targets)
        )
        self.margins = None
        if copula:
            values = numbers.table.rows(sample_rows(numbers.rows, _MAX_MARGIN_ROWS)).numbers
            values = values.astype(float)
            self.margins = [Margins(values[:, numbers.slots[c]]) for c in (sources, targets)]

    def apply(self, sources: Floats) -> Floats:
        """The targets. A gap in a source counts as its mean given the other sources."""
        if self.margins:
            sources = ndtri(self.margins[0].uniforms(sources))
        standard = (sources - self.source_mean) / self.source_scale
        if (missing := np.isnan(standard)).any():
            lower = np.linalg.cholesky(self.correlation + 1e-8 * np.eye(len(self.correlation)))
            fill_gaps(standard, missing, Normal(np.zeros(len(lower)), lower))
        rebuilt = standard @ (self.weights * self.target_scale)
        rebuilt += self.target_mean
        return self.margins[1].quantiles(ndtr(rebuilt)) if self.margins else rebuilt

    def formula(self, place: int, names: Sequence[str], min_r2: float) -> str:
        """A target's largest terms, and a count of the others unless they hardly matter."""
        used, left = np.flatnonzero(self.weights[:, place]), self.left[place]
        weights, correlation = self.weights[used, place], self.correlation[np.ix_(used, used)]
        largest = np.argsort(-np.abs(weights).round(9), kind="stable")[:_MAX_TERMS_SHOWN]
        negligible = max(min(left / 2, 1 - min_r2 - left), EXACT)
        rest, shown, is_whole = weights.copy(), [], False
        for term in largest:
            shown.append(used[term])
            rest[term] = 0
            if is_whole := bool(rest @ correlation @ rest <= negligible):
                break
        coefficients = (
            self.weights[shown, place] * self.target_scale[place] / self.source_scale[shown]
        )
        intercept = self.target_mean[place] - coefficients @ self.source_mean[shown]
        # Rounding must cost little beside the error, even for columns far from zero.
        noise = self.target_scale[place] * max(np.sqrt(left), 1e-4)
        sizes = np.hypot(self.source_mean, self.source_scale)[shown]
        terms = [
            _term(coefficient, names[source], noise / size, bool(self.margins))
            for coefficient, source, size in zip(
                coefficients, self.sources[shown], sizes, strict=True
            )
        ]
        if not is_whole:
            terms.append(f"+ … ({np.count_nonzero(rest)} more)")
        elif abs(intercept) > noise / 10:
            terms.append(_term(intercept, "", noise, False))
        text = " ".join(terms)
        return text[2:] if text[0] == "+" else "-" + text[2:]


def _term(coefficient: float, name: str, precision: float, is_score: bool) -> str:
    digits = int(np.clip(np.ceil(np.log10(10 * abs(coefficient) / precision + 1)), 3, 12))
    size = f"{float(f'{abs(coefficient):.{digits}g}'):.12g}"
    name = f"score({name})" if is_score else name
    product = size if not name else name if size == "1" else f"{size} * {name}"
    return f"{'-' if coefficient < 0 else '+'} {product}"
