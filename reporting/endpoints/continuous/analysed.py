"""One strategy's completed data sets, analysed: the effects and means at any shift."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reporting.endpoints.by_visit.places import Place
from reporting.stats.arrays import Floats
from reporting.stats.criterion import Criterion
from reporting.stats.inference import Estimate, stacked
from reporting.stats.shifts import ShiftedFits
from reporting.stats.structured.completed import CompletedFits, MmrmEffect
from reporting.stats.structured.sketch import Refined, Sketch
from reporting.stats.tipping import Rough, ShiftedEffect


class Sketches(NamedTuple):
    """One effect, from the slowest to the quickest. They differ only under the MMRM."""

    exact: ShiftedEffect
    for_tables: ShiftedEffect
    for_roots: ShiftedEffect
    for_drawing: ShiftedEffect
    for_interval: Rough | None = None


@dataclass(frozen=True)
class Analysed:
    """One strategy's results at one place, as functions of the shifts.

    The ANCOVA is there under either analysis, since it also gives the SDs and the imputed means.
    """

    place: Place
    arms: int
    ancova: ShiftedFits
    mmrm: CompletedFits | None = None

    def effect(self, arm: int, shifts: Sequence[int] = ()) -> ShiftedEffect:
        if self.mmrm is None:
            return self.ancova.effect(arm, shifts)
        each = np.eye(self.arms)
        return self.mmrm.effect(each[arm] - each[0], self.place.shares, shifts)

    def sketches(self, arm: int, shifts: Sequence[int], test: Criterion) -> Sketches:
        exact = self.effect(arm, shifts)
        if not isinstance(exact, MmrmEffect) or self.ancova.pooling != "rubin":
            return Sketches(exact, exact, exact, exact)
        sketch = Sketch(exact, self.ancova.effect(arm, shifts))
        return Sketches(
            exact, Refined(sketch, test, with_steps=True), Refined(sketch, test), sketch, sketch.at
        )

    def mean(self, arm: int, shifts: Sequence[int] = ()) -> ShiftedEffect:
        if self.mmrm is None:
            return self.ancova.effect(self.arms + arm, shifts)
        return self.mmrm.effect(np.eye(self.arms)[arm], self.place.shares, shifts)

    def effects(self, shift: Floats | None = None) -> Estimate:
        """(compared arms,), with a value for every shift or with none."""
        cell = np.zeros((1, 0)) if shift is None else shift[None]
        return stacked(self.effect(arm, range(cell.size)).at(cell) for arm in range(1, self.arms))

    def results(self, shift: Floats | None = None) -> tuple[Estimate, Estimate]:
        """The effects, and every arm's adjusted mean."""
        cell = np.zeros((1, 0)) if shift is None else shift[None]
        return self.effects(shift), stacked(
            self.mean(arm, range(cell.size)).at(cell) for arm in range(self.arms)
        )
