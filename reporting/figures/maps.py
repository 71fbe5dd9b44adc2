"""Two parameters at once: where the conclusion holds, with contours of the estimate."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reporting.display.numbers import as_written
from reporting.display.terms import Terms
from reporting.figures.style import GREY, ORANGE, beside, legend_below, number_ticks, panels, wrapped
from reporting.stats.arrays import Floats
from reporting.tables import Table, Tables

SHADES = {"favourable": "white", "inconclusive": "#dcdcdc", "unfavourable": "#e0a37a"}


def delta_map(tables: Tables, names: Terms) -> Iterator[Figure]:
    shifted = tables["shifted"].where(visit=names.primary)
    if not shifted.one(arm=names.control).shifted:
        return
    for arm in tables["delta_boundary"].distinct("arm"):
        drawn = _map(
            tables["delta_grid"].where(strategy="mar", arm=arm), "delta_active", "delta_control", names
        )
        if drawn is None:
            return
        figure, axes = drawn
        solved = tables["delta_boundary"].where(strategy="mar", arm=arm)
        line = solved.numbers("delta_active"), solved.numbers("delta_control")
        roots, (left, right) = np.array(line[0]), axes.get_xlim()
        if (roots >= left).any() and (roots <= right).any():
            axes.plot(*line, color="black", linewidth=1.8, label="Solved boundary")
        point = tables["tipping_points"].one(sweep="delta", strategy="mar", arm=arm)
        if (
            point.status == "tips"
            and point.value != ""
            and not point.by_interval
            and _shows(axes, point.value, 0)
        ):
            look = {"markeredgecolor": "black", "markersize": 6.5, "clip_on": False, "label": "Tipping point"}
            axes.plot(point.value, 0, "o", color=ORANGE, **look)  # type: ignore[arg-type]
        axes.set_xlabel(wrapped(names.shift.label(f"Shift δ in {arm}"), 5.5))
        axes.set_ylabel(wrapped(names.shift.label(f"Shift δ in {names.control}"), 1.8))
        legend_below(figure, [axes])
        yield figure


def pattern_mixture_map(tables: Tables, names: Terms) -> Iterator[Figure]:
    for arm in tables["pattern_mixture"].distinct("arm"):
        drawn = _map(tables["pattern_mixture"].where(arm=arm), "d", "d_slope", names)
        if drawn is None:
            return
        figure, axes = drawn
        axes.set(xlabel="Intercept difference, d", ylabel="Slope difference, d′")
        legend_below(figure, [axes])
        yield figure


def _map(grid: Table, across: str, up: str, names: Terms) -> tuple[Figure, Axes] | None:
    x, y = grid.distinct(across), grid.distinct(up)
    if min(len(x), len(y)) < 2:
        return None

    def surface(column: str) -> Floats:
        return np.reshape(grid.numbers(column), (len(y), len(x)))

    figure, (axes,) = panels(1, 2.6)
    other_limit = "upper" if names.limit == "lower" else "lower"
    for verdict, limit in (("inconclusive", names.limit), ("unfavourable", other_limit)):
        shortfall = names.benefit * (names.margin - surface(limit))
        if np.nanmax(shortfall) > 0:
            axes.contourf(x, y, shortfall, [0, 2 * np.nanmax(shortfall)], colors=[SHADES[verdict]])
    for verdict, label in verdict_labels(names).items():
        if verdict in grid.distinct("verdict"):
            axes.fill([], [], facecolor=SHADES[verdict], edgecolor=GREY, linewidth=0.6, label=label)

    estimate = surface("estimate") * names.effect.factor
    low, high = np.nanmin(estimate), np.nanmax(estimate)
    levels = [
        level for level in MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low, high) if low < level < high
    ]
    if levels and high - low > 10.0**-names.effect.decimals:
        contours = axes.contour(x, y, estimate, levels, colors=GREY, linewidths=0.6, linestyles="solid")
        for level, (line, *_) in zip(levels, contours.allsegs, strict=True):
            _label_contour(axes, as_written(round(level, 12)), line, (x[0], y[0]), (x[-1], y[-1]))
        axes.plot([], [], color=GREY, linewidth=0.6, label="Estimate")
    axes.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
    number_ticks(axes, 5.2, 10)
    if _shows(axes, 0, 0):
        axes.plot(0, 0, "D", color="black", markersize=5, clip_on=False, label="MAR")
    axes.spines[:].set_visible(True)
    if len(names.compared) > 1:
        axes.set_title(wrapped(grid.rows[0].arm, 5))
    return figure, axes


def _label_contour(
    axes: Axes, text: str, line: Floats, low: tuple[float, float], high: tuple[float, float]
) -> None:
    """Near the line's middle, inside the frame and off the row of markers. A corner's stub gets no label."""
    size = np.subtract(high, low)
    steps = np.linspace(0, len(line) - 1, 41)
    points = np.column_stack([np.interp(steps, np.arange(len(line)), column) for column in line.T])
    place, from_zero = (points - low) / size, np.abs(points / size)
    inside = (np.abs(place - 0.5) < (0.46, 0.43)).all(axis=1)
    usable = np.flatnonzero(
        inside & ((from_zero[:, 1] > 0.07) | (np.ptp(place[:, 1]) < 0.2) & (from_zero[:, 0] > 0.1))
    )
    if len(usable):
        beside(axes, text, *points[usable[len(usable) // 3]])


def _shows(axes: Axes, x: float, y: float) -> bool:
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    return left <= x <= right and bottom <= y <= top


def verdict_labels(names: Terms) -> dict[str, str]:
    if names.margin == names.no_effect:
        return {
            "favourable": "Significant benefit",
            "inconclusive": "Not significant",
            "unfavourable": "Significant harm",
        }
    return {
        "favourable": "CI clears the margin",
        "inconclusive": "CI includes it",
        "unfavourable": "CI falls short of it",
    }
