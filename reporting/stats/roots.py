"""The root nearest zero, for many functions at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Floats, Ints

# f(t, which) is problem which[i] at t[i]. Problems that are settled are not asked again.
Problems = Callable[[Floats, Ints], Floats]

_MOST_STEPS = 100
_ZOOMS, _ZOOM_POINTS = 6, 9


@dataclass(frozen=True)
class Search:
    """Where to look. `reach` and `tolerance` are multiples of `scale`, a typical size of the argument."""

    scale: float
    reach: float = 1e6
    tolerance: float = 1e-11
    # A smooth function that turns back can cross zero twice between two steps. A monotone one cannot.
    monotone: bool = False


def nearest_root(f: Problems, count: int, search: Search) -> Floats:
    """(count,): each problem's root nearest zero, or NaN where there is none within reach."""
    radii = search.scale * np.geomspace(0.25, search.reach, int(np.ceil(np.log2(4 * search.reach))) + 1)
    points = np.concatenate([-radii[::-1], [0.0], radii])
    centre = len(radii)
    values = np.full((count, len(points)), np.nan)
    values[:, centre] = f(np.zeros(count), np.arange(count))
    roots = np.where(values[:, centre] == 0, 0.0, np.nan)
    unsettled = np.flatnonzero(np.abs(values[:, centre]) > 0)

    for step in range(1, centre + 1):
        if not len(unsettled):
            break
        which = np.repeat(unsettled, 2)
        side = np.tile([-1, 1], len(unsettled))
        outer, inner = centre + side * step, centre + side * (step - 1)
        values[which, outer] = f(points[outer], which)
        crossed = values[which, outer] * np.sign(values[which, centre]) <= 0
        which, outer, inner = which[crossed], outer[crossed], inner[crossed]
        found = _refine(
            f, which, (points[inner], values[which, inner]), (points[outer], values[which, outer]), search
        )
        for problem, root in zip(which, found, strict=True):
            if not abs(roots[problem]) <= abs(root):
                roots[problem] = root
        unsettled = np.setdiff1d(unsettled, which)

    if not search.monotone:
        for problem in unsettled:
            roots[problem] = _between_steps(f, problem, points, values[problem], search)
    return roots


def _between_steps(f: Problems, problem: np.intp, points: Floats, values: Floats, search: Search) -> float:
    """Close in on the point that came nearest to zero, in case the function crosses and returns there."""
    sign = np.sign(values[len(values) // 2])
    for _ in range(_ZOOMS):
        best = int(np.nanargmin(sign * values))
        if best in (0, len(points) - 1):
            break
        points = np.linspace(points[best - 1], points[best + 1], _ZOOM_POINTS)
        values = f(points, np.full(_ZOOM_POINTS, problem))
        crossed = np.flatnonzero(sign * values <= 0)
        if len(crossed):
            outer = crossed[np.argmin(np.abs(points[crossed]))][None]
            inner = outer - np.sign(points[outer]).astype(np.intp)
            ends = (points[inner], values[inner]), (points[outer], values[outer])
            return float(_refine(f, np.array([problem]), *ends, search)[0])
    return np.nan


def _refine(
    f: Problems, which: Ints, inner: tuple[Floats, Floats], outer: tuple[Floats, Floats], search: Search
) -> Floats:
    """False position with the Illinois rule, from brackets given as (points, values)."""
    (old, at_old), (new, at_new) = inner, outer
    for _ in range(_MOST_STEPS):
        allowed = search.tolerance * np.maximum(search.scale, np.abs(new))
        i = np.flatnonzero((np.abs(new - old) > allowed) & (at_new != 0))
        if not len(i):
            break
        guess = new[i] - at_new[i] * (new[i] - old[i]) / (at_new[i] - at_old[i])
        at_guess = f(guess, which[i])
        flipped = np.sign(at_guess) != np.sign(at_new[i])
        old[i] = np.where(flipped, new[i], old[i])
        at_old[i] = np.where(flipped, at_new[i], at_old[i] / 2)
        new[i], at_new[i] = guess, at_guess
    return new
