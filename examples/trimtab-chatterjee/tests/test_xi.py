from collections.abc import Callable

import numpy as np
import pytest
from scipy.stats import chatterjeexi
from trimtab.testing import parametrize_with_checks
from trimtab_plugins import CopulaLU, dependence_matrix

from trimtab_chatterjee.xi import Floats, chatterjee


def table(rows: int = 300) -> Floats:
    x, noise, other = np.random.default_rng(1).normal(size=(3, rows))
    return np.column_stack([x, x**2 + 0.01 * noise, np.sin(3 * x) + noise, other])


def by_scipy(x: Floats, y: Floats) -> float:
    return float(max(0, chatterjeexi(x, y).statistic, chatterjeexi(y, x).statistic))


@parametrize_with_checks("chatterjee")
def test_conformance(check: Callable[[], None]) -> None:
    check()


@pytest.mark.parametrize("gaps", [0.0, 0.2])
def test_it_agrees_with_scipy(gaps: float) -> None:
    X = table()
    X[:, 1:3][np.random.default_rng(2).random((len(X), 2)) < gaps] = np.nan
    matrix = chatterjee(X)
    for a, b in zip(*np.triu_indices(4, 1), strict=True):
        x, y = X[~np.isnan(X[:, a] + X[:, b])][:, [a, b]].T
        assert matrix[a, b] == matrix[b, a] == pytest.approx(by_scipy(x, y), abs=1e-12)


def test_it_agrees_with_scipy_where_y_has_ties() -> None:
    x = table()[:, 0]
    y = np.round(np.abs(x))
    expected = chatterjeexi(x, y).statistic  # the larger direction, and free of tie-breaking
    assert chatterjee(np.column_stack([x, y]))[0, 1] == pytest.approx(expected, abs=1e-12)


def test_a_monotone_relation_has_the_known_maximum() -> None:
    x = np.arange(20.0)
    assert chatterjee(np.column_stack([x, -x]))[0, 1] == pytest.approx((20 - 2) / (20 + 1))


def test_the_order_of_tied_rows_is_not_dependence() -> None:
    X = np.column_stack([np.repeat([0, 1], 1000), np.tile(np.arange(1000), 2)])
    assert chatterjee(X)[0, 1] < 0.1


def test_undefined_pairs_are_nan() -> None:
    X = np.column_stack([np.arange(5), np.ones(5), [1, 2, np.nan, np.nan, np.nan]])
    np.testing.assert_array_equal(chatterjee(X), np.where(np.eye(3), 1, np.nan))


def test_it_sees_the_parabola_that_ranks_miss() -> None:
    assert dependence_matrix(table(), "chatterjee")[0, 1] > 0.9
    assert abs(dependence_matrix(table(), "spearman")[0, 1]) < 0.2


def test_copula_lu_groups_columns_by_it() -> None:
    def largest_group(measure: str) -> int:
        return max(map(len, CopulaLU(dependence=measure).fit(table()).groups_), default=1)

    assert (largest_group("chatterjee"), largest_group("spearman")) == (2, 1)
