"""The three figures of the answer: the frontier, the gains curve and calibration."""

import numpy as np

from trimtab.report.document import Best, Cell, Chart, Figure, Series, TextTable
from trimtab.report.sections.figures import DIAGONAL, UNIT, around, spaced_ticks
from trimtab.stats.frontier import Frontier, Point
from trimtab.stats.risk import Pooled, ranking_curves, reliability

BARS = "▁▂▃▄▅▆▇█"
SKETCHED_SIZES = 9
LEAST_SPAN = 0.02  # of the scores from the lowest bar to the highest, so that noise looks flat


def frontier(path: Frontier, chosen: Point, metric: str, sign: int) -> Figure:
    points, by_price = path.points[::-1], chosen.price is not None
    x = [point.price or 0.0 if by_price else float(np.log(point.columns)) for point in points]
    whole = path.points[0].score
    ends = [whole - sign * end for point in points for end in (point.loss.low, point.loss.high)]
    x_range, at = around(np.array(x)), points.index(chosen)
    series = [
        Series("line", x_range, (whole, whole)),
        Series("segments", np.repeat(x, 2).tolist(), ends, 5, width=1.2),
        Series("line", x, [point.score for point in points], 0),
        Series("points", [x[at]], [chosen.score], 1, "recommended", 4),
    ]
    ticks = spaced_ticks({points[i].columns: x[i] for i in (at, *range(len(points)))})
    chart = Chart(
        "Score by the columns kept",
        "total price" if by_price else "columns kept",
        metric,
        x_range,
        around(np.array(ends)),
        series,
        x_ticks={} if by_price else ticks,
    )
    caption = "The grey line is the score with all columns. Bars are 95% intervals of the change."
    return Figure(caption, [chart], _sketch(path, chosen, metric, sign), "frontier")


def gains(risks: Pooled, positive: str) -> Figure:
    alarms, recall, _ = ranking_curves(*risks)
    rate = np.average(risks.y, weights=risks.weights)
    reviewed = rate * recall + (1 - rate) * alarms
    series = [DIAGONAL, Series("line", [0, *reviewed], [0, *recall], 0, width=2.2)]
    axes = "share of the rows reviewed", f"share of {positive!r} caught", UNIT, UNIT
    return Figure(
        "The grey line is reviewing at random.", [Chart("Gains", *axes, series)], name="gains"
    )


def calibration(risks: Pooled) -> Figure:
    predicted, observed = (each.tolist() for each in reliability(*risks))
    limits = (0.0, min(1.08 * max(*predicted, *observed), 1.0))
    series = [Series("line", limits, limits), Series("line", predicted, observed, 0)]
    series.append(Series("points", predicted, observed, 0, width=2.5))
    chart = Chart("Calibration", "predicted risk", "observed rate", limits, limits, series)
    return Figure(
        "On the grey line, a risk of 10% comes true one time in ten.", [chart], name="calibration"
    )


def _sketch(path: Frontier, chosen: Point, metric: str, sign: int) -> TextTable:
    """All columns, and the sizes around the chosen one, each over a bar of its score."""
    first, *cuts = path.points
    start = min(path.points.index(chosen) - SKETCHED_SIZES // 2, len(cuts) - SKETCHED_SIZES + 1)
    points = [first, *cuts[max(start, 0) :][: SKETCHED_SIZES - 1]]
    scores = sign * np.array([point.score for point in points])
    heights = 1 - (scores.max() - scores) / max(np.ptp(scores), LEAST_SPAN)
    bars: list[Cell] = [BARS[round(height * (len(BARS) - 1))] * 5 for height in heights]
    cells: list[Cell] = [(Best if p is chosen else str)(f"{p.score:.3f}") for p in points]
    rows = [["", *bars], [metric[:12], *cells]]
    if chosen.price is not None:
        rows.append(["price", *(f"{point.price:.4g}" for point in points)])
    return TextTable("", ["columns", *(f"{point.columns:g}" for point in points)], rows)
