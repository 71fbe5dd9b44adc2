"""The selection sweep: the effect along gamma, in the compared arm alone and in all arms."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reporting.display.numbers import Scale
from reporting.display.terms import Terms
from reporting.figures.style import (
    BAND,
    BLUE,
    GREY,
    ORANGE,
    WIDTH,
    legend_below,
    margin_line,
    sheets,
    wrapped,
)
from reporting.tables import Row, Table, Tables

_GAMMA = Scale(2)


def selection_sweep(tables: Tables, names: Terms) -> Iterator[Figure]:
    curves = tables["selection_sweep"]
    for arms in sheets(curves.distinct("arm"), most=2):
        figure = Figure(figsize=(WIDTH, 0.9 + 1.75 * len(arms)), layout="constrained")
        grid = figure.subplots(len(arms), 2, squeeze=False, sharex=True, sharey=True)
        for arm, row in zip(arms, grid, strict=True):
            comparison = f"{arm}: " if len(names.compared) > 1 else ""
            titles = {"arm": f"γ in {arm} alone", "all": f"{comparison}γ in all arms"}
            for (scope, title), axes in zip(titles.items(), row, strict=True):
                sweep = "selection" if scope == "arm" else "selection_all"
                point = tables["tipping_points"].one(sweep=sweep, arm=arm)
                _panel(axes, curves.where(scope=scope, arm=arm), point, names)
                axes.set_title(wrapped(title, 2.5), pad=15)
            row[0].locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
            row[0].set_ylabel(wrapped(names.effect.label(names.effect_label), 1.3))
        left, right = ("worse", "better")[:: names.better]
        for axes in grid[-1]:
            axes.set_xlabel(f"γ (below 0, {left} outcomes drop out more;\nabove 0, {right} ones)")
        legend_below(figure, list(grid.flat))
        yield figure


def _panel(axes: Axes, curve: Table, point: Row, names: Terms) -> None:
    if not len(curve):
        axes.text(0.5, 0.5, "No dropout for γ to act on", ha="center", transform=axes.transAxes)
        return
    gamma, mar = curve.numbers("gamma"), curve.one(gamma=0)
    axes.plot(gamma, curve.numbers("estimate"), color=BLUE, label="Estimate")
    band = curve.numbers("lower"), curve.numbers("upper")
    axes.fill_between(gamma, *band, color=BAND, linewidth=0, label=f"{names.level} CI")
    axes.plot(gamma, curve.numbers(names.limit), color=BLUE, linewidth=0.7)
    margin_line(axes, "y", names)
    axes.plot([0, 0], [mar.lower, mar.upper], color="black", linewidth=1)
    axes.plot(0, mar.estimate, "D", color="black", markersize=5, label="MAR")
    axes.margins(x=0.02)
    if point.value == "":
        return
    label = "Limit meets the margin" if names.margin != names.no_effect else "Limit reaches zero"
    axes.axvline(point.value, color=GREY, linewidth=0.7, linestyle="--")
    axes.plot(
        point.value, names.margin, "o", color=ORANGE, markeredgecolor="black", markersize=6.5, label=label
    )
    axes.annotate(
        f"γ = {_GAMMA.signed(point.value)}",
        (point.value, 1),
        (0, 3),
        ("data", "axes fraction"),
        "offset points",
        ha="center",
    )
