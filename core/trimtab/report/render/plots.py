"""Draws panels with matplotlib, for PDF and PNG files."""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from trimtab.report.document import Chart, HeatMap, colour_of

STYLE: Any = {"text.parse_math": False, "font.size": 8, "pdf.fonttype": 42}  # "$" stays text
NAMED_UP_TO = 120  # columns of a heat map


def save(panels: Sequence[Chart | HeatMap], path: Path, across: int = 3) -> None:
    """Write panels side by side, in the format that the suffix names."""
    across = min(across, len(panels))
    down = math.ceil(len(panels) / across)
    width, height = np.max([_inches(panel) for panel in panels], axis=0)
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width * across, height * down), layout="constrained")
        for at, panel in enumerate(panels, 1):
            axes = figure.add_subplot(down, across, at)
            axes.set_title(panel.title, loc="left")
            if isinstance(panel, Chart):
                _chart(axes, panel)
            else:
                _heat_map(axes, panel)
        figure.savefig(path, dpi=150)


def _inches(panel: Chart | HeatMap) -> tuple[float, float]:
    if isinstance(panel, HeatMap):
        side = 3 + 0.11 * min(len(panel.names), NAMED_UP_TO)
        return side + 0.6, side
    return (4.0, 1.1 + 0.18 * np.ptp(panel.y_range)) if panel.rows else (2.7, 2.7)


def _chart(axes: Any, chart: Chart) -> None:
    legend = {}
    for series in chart.series:
        x, y, colour = np.array(series.x), np.array(series.y), colour_of(series)
        if series.mark == "points":
            [drawn] = axes.plot(x, y, "o", color=colour, markersize=1.3 * series.width, mew=0)
        else:
            x, y = (each.reshape(-1, 2).T if series.mark == "segments" else each for each in (x, y))
            thin = 0.4 if series.colour is None else 0.75
            drawn, *_ = axes.plot(x, y, color=colour, linewidth=thin * series.width)
        if series.label:
            legend[series.label] = drawn
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, xlim=chart.x_range, ylim=chart.y_range)
    axes.locator_params(nbins=5)
    if chart.rows:
        axes.set_yticks(range(len(chart.rows)), chart.rows)
        axes.invert_yaxis()
    if legend:
        axes.legend(list(legend.values()), list(legend), fontsize=6, framealpha=0.6)


def _heat_map(axes: Any, heat: HeatMap) -> None:
    image = axes.imshow(heat.values, vmin=-1, vmax=1, cmap="RdBu_r", interpolation="nearest")
    axes.figure.colorbar(image, ax=axes, shrink=0.6)
    names = heat.names if len(heat.names) <= NAMED_UP_TO else []
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7)
    axes.set_yticks(range(len(names)), names, fontsize=7)
