"""Numbers and names as reports write them."""

import math
from typing import TYPE_CHECKING

from trimtab.plan.step import pipeline_name

if TYPE_CHECKING:  # `dependence` uses this module, and need not wait for scipy.stats
    from trimtab.stats.paired import Difference
    from trimtab.store.manifest import Manifest


def number(value: float, sign: str = "") -> str:
    if not math.isfinite(value):
        return "–"
    return f"{value:{sign}.4f}" if abs(value) < 10 else f"{value:{sign},.1f}"


def amount(value: float, digits: int = 6) -> str:
    """A weight or a price, to that many significant digits but with its whole part in full."""
    return f"{value:,.{max(digits, len(f'{value:.0f}'))}g}"


def interval(difference: "Difference") -> str:
    if not math.isfinite(difference.low):
        return "–"
    return f"{number(difference.low, '+')} to {number(difference.high, '+')}"


def with_interval(difference: "Difference", metric: str) -> str:
    """Such as `+0.0100 in score (95% interval +0.0050 to +0.0150)`."""
    known = math.isfinite(difference.low)
    bounds = (
        f"95% interval {interval(difference)}" if known else "too few data sets for an interval"
    )
    return f"{number(difference.estimate, '+')} in {metric} ({bounds})"


def p_value(p: float) -> str:
    return "–" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 or not share else f"{share:.2%}"


def short_names(manifest: "Manifest") -> list[str]:
    """The pipelines' names without the steps that all of them share."""
    varying = [len(set(labels)) > 1 for labels in zip(*manifest.pipelines, strict=True)]
    if not any(varying):
        return [pipeline_name(manifest.pipelines[0])]
    return [
        pipeline_name(tuple(label for label, varies in zip(labels, varying, strict=True) if varies))
        or "none"
        for labels in manifest.pipelines
    ]
