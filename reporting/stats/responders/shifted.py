"""A responder analysis, pooled over imputations, as a function of delta.

A sweep asks for hundreds of shifts of thousands of imputations. This decides which are refitted in full and
which take the shortcut. It goes by the size and shape of the data, never by the clock, so reruns agree.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporting.stats.arrays import Bools, Floats
from reporting.stats.batches import batches
from reporting.stats.inference import Estimate, Replicates, between_variance, rubin
from reporting.stats.repeats import distinct_rows
from reporting.stats.responders.completions import Completions
from reporting.stats.responders.shortcut import Shortcut
from reporting.stats.tipping import Criterion

# Work is counted in rows fitted: what any shift may take, what a curved one may, and one at a tipping point.
CHEAP_SHIFT, CURVED_SHIFT, DECISIVE_SHIFT = 60_000, 600_000, 6_000_000
BOUNDARY_WORK = 3 * DECISIVE_SHIFT  # one shift's work times the boundary's roots
FIRTH_WORK = 8  # times that of maximum likelihood, where there are many terms
VALUES_A_BATCH = 1_000_000
FEWEST_REFITS = 3
# A confidence limit this near the margin, in standard errors, is decisive.
CLOSE_CALL = 0.02


class ResponderEffect:
    """One arm's effect at shifts (delta_active, delta_control).

    Unshifted, it is always a full refit. Given the `test`, so is a close call with one arm shifted, and
    hence the tipping point, in all but the largest trials.
    """

    def __init__(
        self,
        completions: Completions,
        measure: str,
        arm: int,
        refit_all: bool = False,
        test: Criterion | None = None,
    ) -> None:
        self.completions, self.measure, self.arm, self.test = completions, measure, arm, test
        design, sparse = completions.model.design, completions.model.sparse
        self._work_a_fit = design.rows + 30 + design.terms**2 // 2 * (FIRTH_WORK if sparse else 1)
        self._moments: dict[bytes, Floats] = {}
        self._refits: dict[bytes, Replicates] = {}
        self.refitted = completions.count if refit_all else self._refits_a_shift()
        self.takes_shortcut = self.refitted < completions.count
        self.exact_roots = not self.takes_shortcut or self._work_a_fit * completions.count <= DECISIVE_SHIFT

    @cached_property
    def _shortcut(self) -> Shortcut:
        unshifted = self._refit(np.zeros(len(self.completions.imputed)))
        return Shortcut(self.completions, self.measure, self.arm, unshifted)

    def _refits_a_shift(self) -> int:
        count, cheap = self.completions.count, CHEAP_SHIFT // self._work_a_fit
        # With few kinds of subject the imputations repeat each other, and each is fitted once.
        first = self.completions.responders(np.zeros(len(self.completions.imputed)), slice(max(cheap, 100)))
        if count <= cheap or len(distinct_rows(first)[0]) <= cheap / 3:
            return count
        if cheap < 2 * FEWEST_REFITS and self._shortcut.nearly_straight:
            return 0
        needed = self._shortcut.refits_needed
        wanted = count if needed > count / 2 else needed + min(24, cheap)
        return int(min(count, max(FEWEST_REFITS, min(wanted, CURVED_SHIFT // self._work_a_fit))))

    def _deltas(self, shifts: Floats) -> Floats:
        """(cells, arms). Shifts that give the same data are made equal, and so are analysed once."""
        deltas = np.zeros((len(shifts), len(self.completions.imputed)))
        for arm, shift in zip((self.arm, 0), shifts.T, strict=True):
            deltas[:, arm] = self.completions.imputed[arm].representative(shift)
        return deltas

    def _refit(self, deltas: Floats) -> Replicates:
        if (key := deltas.tobytes()) not in self._refits:
            analysed = self.completions.refit(deltas) if deltas.any() else self.completions.unshifted
            values, variances = analysed[self.measure].values, analysed[self.measure].variances
            self._refits[key] = Replicates(values[:, self.arm].copy(), variances[:, self.arm].copy())
        return self._refits[key]

    def _refit_moments(self, deltas: Floats) -> Floats:
        each = self._refit(deltas)
        return np.array([each.estimates.mean(), each.variances.mean(), between_variance(each.estimates)])

    def _pooled(self, moments: Floats) -> Estimate:
        mean, within, between = moments.reshape(-1, 3).T
        return rubin(mean, within, between, self.completions.count, np.inf)

    def exact_boundary(self, roots: int) -> bool:
        """Whether so many roots can be solved on full refits."""
        work = self._work_a_fit * self.completions.count * roots
        return not self.takes_shortcut or (self.exact_roots and work <= BOUNDARY_WORK)

    def at(self, shifts: Floats, in_full: Bools | None = None) -> Estimate:
        """`in_full` marks cells to refit, whatever the shortcut would do."""
        cells = [deltas.tobytes() for deltas in self._deltas(shifts)]
        new = list(dict.fromkeys(cell for cell in cells if cell not in self._moments))
        rows = self.completions.model.design.rows
        size = VALUES_A_BATCH // ((self.refitted + 2) * rows + self.completions.count)
        for batch in (new[part] for part in batches(len(new), size)):
            moments = self._moments_at(np.array([np.frombuffer(cell) for cell in batch]))
            self._moments.update(zip(batch, moments, strict=True))
        found = np.array([self._moments[cell] for cell in cells])
        for cell in () if in_full is None else np.flatnonzero(in_full):
            found[cell] = self._refit_moments(np.frombuffer(cells[cell]))
        return self._pooled(found)

    def _moments_at(self, deltas: Floats) -> Floats:
        if not self.takes_shortcut:
            return np.array([self._refit_moments(cell) for cell in deltas])
        moments = self._shortcut.moments(deltas, self.refitted)
        arms_shifted = np.count_nonzero(deltas, axis=1)
        in_full = arms_shifted == 0
        if self.test and self.exact_roots:
            rough = self._pooled(moments)
            in_full |= (arms_shifted == 1) & (np.abs(self.test.clearance(rough)) < CLOSE_CALL * rough.se)
        for cell in np.flatnonzero(in_full):
            moments[cell] = self._refit_moments(deltas[cell])
        return moments

    def replicates(self, shift: Floats) -> Replicates:
        deltas = self._deltas(shift[None])
        if self.exact_roots:
            return self._refit(deltas[0])
        (line,), (variance,) = self._shortcut.lines(deltas)
        return Replicates(line, np.full(len(line), variance))

    def shortcut_error(self, shift: Floats, test: Criterion) -> float:
        """How far the shortcut's confidence limit lies from a full refit's, in standard errors."""
        deltas = self._deltas(shift[None])
        rough = self._pooled(self._shortcut.moments(deltas, self.refitted))
        exact = self._pooled(self._refit_moments(deltas[0]))
        return float((np.abs(test.clearance(rough) - test.clearance(exact)) / exact.se).item())

    def missing_rates(self, shift: Floats) -> tuple[float, float]:
        """The response rates among the missing of the compared arm and of the control."""
        imputed = self.completions.imputed
        return imputed[self.arm].rate(shift[0]), imputed[0].rate(shift[1])


@dataclass(frozen=True)
class Refitted:
    """An effect refitted in full wherever its limit is `within` so many standard errors of the margin."""

    effect: ResponderEffect
    test: Criterion
    within: float = np.inf

    def at(self, shifts: Floats) -> Estimate:
        rough = self.effect.at(shifts)
        return self.effect.at(shifts, np.abs(self.test.clearance(rough)) < self.within * rough.se)

    def replicates(self, shift: Floats) -> Replicates:
        return self.effect.replicates(shift)
