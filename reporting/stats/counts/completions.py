"""One strategy's completed data sets at any multipliers, and their analysis.

Completed follow-up is the same in every imputation, so only the dropouts' counts differ between fits. The
log-likelihood is linear in the counts and their tally. So the imputations' average is one more data set, and
its fit is a close start for all of theirs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.batches import batches
from reporting.stats.counts.dispersion import LARGEST_SUMMED, Tally, joined, tally
from reporting.stats.counts.imputation import Draws, History, design_rows
from reporting.stats.counts.negative_binomial import CountFit, Counts, fit_counts
from reporting.stats.counts.rates import Rates, joined_rates, log_rate_ratio, rates_of
from reporting.stats.counts.sandwich import Sandwich
from reporting.stats.design_products import Design
from reporting.stats.inference import Replicates

VALUES_A_BATCH = 30_000  # larger arrays go back to the system at every step, which doubles the time
REMEMBERED_BYTES = 80_000_000  # of completed counts, which a grid asks for again and again


@dataclass(frozen=True)
class _ArmCounts:
    """The completed counts of one arm's dropouts, at one multiplier."""

    rows: Ints  # of the design
    events: Floats  # (imputations, dropouts), in the smallest type that holds them
    tally: Tally

    def of(self, imputations: slice) -> "_ArmCounts":
        return _ArmCounts(self.rows, self.events[imputations], self.tally.of(imputations))

    @cached_property
    def average(self) -> "_ArmCounts":
        return _ArmCounts(self.rows, self.events.mean(axis=0, keepdims=True), self.tally.mean())

    @cached_property
    def scatter(self) -> Floats:
        return np.asarray(self.events.var(axis=0))


class Completions:
    """`shifts` are log multipliers, one an arm. A dropout's own is that times their entry in `weights`.

    `covariates` are the analysis model's, and `among` marks the subjects to analyse, as for a subgroup.
    With `robust`, variances are the sandwich's.
    """

    def __init__(
        self,
        history: History,
        covariates: Floats,
        draws: Draws,
        weights: Floats,
        among: Bools | None = None,
        robust: bool = False,
    ) -> None:
        time = history.exposure.sum(axis=0) + history.unseen
        analysed = (time > 0) & (True if among is None else among)
        self.arms, self.count, self.robust = history.arms, len(draws.mean), robust
        self.design = Design(design_rows(history.arm, self.arms, covariates)[analysed])
        self.time, self._seen = time[analysed], history.events.sum(axis=0)[analysed]
        self._stayers = tally(self._seen[None, history.unseen[analysed] == 0])
        dropouts, row = history.dropouts, np.cumsum(analysed) - 1
        self._of_arm = [
            np.flatnonzero(analysed[dropouts] & (history.arm[dropouts] == arm)) for arm in range(self.arms)
        ]
        self._rows = [row[dropouts[chosen]] for chosen in self._of_arm]
        self._weights = [weights[dropouts[chosen]] for chosen in self._of_arm]
        self._draws = [draws.of(dropouts=chosen) for chosen in self._of_arm]
        self.movable = np.array([weights.any() for weights in self._weights])
        bytes_a_count = 20 if self._seen.max() > LARGEST_SUMMED else 1
        size = self.count * (bytes_a_count * max(map(len, self._rows)) + 8 * LARGEST_SUMMED)
        self._arm_counts = lru_cache(max(REMEMBERED_BYTES // size, 2 * self.arms))(self._complete)

    def _complete(self, arm: int, shift: float) -> _ArmCounts:
        rows = self._rows[arm]
        events = self._draws[arm].events(shift * self._weights[arm])
        events += self._seen[rows]
        return _ArmCounts(rows, events.astype(np.min_scalar_type(int(events.max(initial=0)))), tally(events))

    def _parts(self, shifts: Floats) -> list[_ArmCounts]:
        return [self._arm_counts(arm, float(shift)) for arm, shift in enumerate(shifts)]

    def _data(self, parts: Sequence[_ArmCounts]) -> Counts:
        events = np.tile(self._seen, (len(parts[0].events), 1))
        for part in parts:
            events[:, part.rows] = part.events
        return Counts(
            self.design, self.time, events, joined([self._stayers, *(each.tally for each in parts)])
        )

    @cached_property
    def _unshifted_average(self) -> CountFit:
        return fit_counts(self._data([part.average for part in self._parts(np.zeros(self.arms))]))

    def _fit_average(self, parts: Sequence[_ArmCounts]) -> CountFit:
        return fit_counts(self._data([part.average for part in parts]), self._unshifted_average)

    def _fits(self, parts: Sequence[_ArmCounts], start: CountFit) -> Iterator[tuple[CountFit, Counts]]:
        for batch in batches(len(parts[0].events), VALUES_A_BATCH // self.design.rows):
            data = self._data([part.of(batch) for part in parts])
            yield fit_counts(data, start), data

    def analyse(self, shifts: Floats) -> Rates:
        """Every imputation's rate ratios and rates."""
        return self._unshifted if not shifts.any() else self._analyse(shifts)

    @cached_property
    def _unshifted(self) -> Rates:
        return self._analyse(np.zeros(self.arms))

    def _analyse(self, shifts: Floats) -> Rates:
        parts = self._parts(shifts)
        fits = self._fits(parts, self._fit_average(parts))
        return joined_rates([rates_of(fit, data, self.arms, self.robust) for fit, data in fits])

    def first_ratios(self, shifts: Floats, arm: int, count: int) -> Replicates:
        """The log rate ratio in the first imputations, and last what `line` makes of them on average."""
        parts = [part.of(slice(count)) for part in self._parts(shifts)]
        centre = self._fit_average(parts)
        line, variance = self._line(parts, centre, arm)
        refits = [log_rate_ratio(fit, data, arm, self.robust) for fit, data in self._fits(parts, centre)]
        return Replicates.joined([*refits, Replicates(line.mean(keepdims=True), np.array([variance]))])

    def line(self, shifts: Floats, arm: int) -> tuple[Floats, float]:
        """Each imputation's log rate ratio, a Newton step from the average's; and the average's variance."""
        parts = self._parts(shifts)
        return self._line(parts, self._fit_average(parts), arm)

    def _line(self, parts: Sequence[_ArmCounts], centre: CountFit, arm: int) -> tuple[Floats, float]:
        with_coefficients, with_dispersion = centre.covariance_with(np.eye(self.design.terms)[arm])
        mean = self.time * np.exp(self.design.predictor(centre.coefficients))
        per_event = self.design.predictor(with_coefficients) - with_dispersion * mean
        per_event /= 1 + centre.dispersion * mean
        changes = np.array([with_dispersion * part.tally.derivatives(centre.dispersion)[0] for part in parts])
        for change, part in zip(changes, parts, strict=True):
            for batch in batches(len(change), VALUES_A_BATCH // max(len(part.rows), 1)):
                change[batch] += part.events[batch].astype(float) @ per_event[0, part.rows]
        changes -= changes.mean(axis=1, keepdims=True)
        # It is an arm's rate that is nearly linear in its counts, and not the logarithm of that rate.
        changes[arm] = np.log1p(np.maximum(changes[arm], -0.99))
        changes[0] = -np.log1p(np.maximum(-changes[0], -0.99))
        variance = self._mean_sandwich(parts, centre, arm) if self.robust else with_coefficients[0, arm]
        return centre.coefficients[0, arm] + changes.sum(axis=0), float(variance)

    def _mean_sandwich(self, parts: Sequence[_ArmCounts], centre: CountFit, arm: int) -> float:
        """The average's residuals lack the scatter between imputations, which each one's own would hold."""
        scatter = np.zeros(self.design.rows)
        for part in parts:
            scatter[part.rows] = part.scatter
        sandwich = Sandwich(centre, self._data([part.average for part in parts]), scatter)
        return float(sandwich.variance(np.eye(self.design.terms)[arm])[0])


@dataclass(frozen=True)
class RateRatio:
    """One arm's log rate ratio, as a `Refittable`. Other compared arms stay unshifted."""

    completions: Completions
    arm: int

    @property
    def count(self) -> int:
        return self.completions.count

    @property
    def work_a_fit(self) -> int:
        design = self.completions.design
        return int(2 * design.rows + 30 + design.terms**2)

    def representative(self, shifts: Floats) -> Floats:
        return np.asarray(shifts * self.completions.movable[[self.arm, 0]])

    def by_arm(self, shift: Floats) -> Floats:
        shifts = np.zeros(self.completions.arms)
        shifts[[self.arm, 0]] = shift
        return shifts

    def refit(self, shift: Floats) -> Replicates:
        return self.completions.analyse(self.by_arm(shift)).ratio(self.arm)

    def lines(self, shifts: Floats) -> tuple[Floats, Floats]:
        lines, variances = zip(
            *(self.completions.line(self.by_arm(s), self.arm) for s in shifts), strict=True
        )
        return np.array(lines), np.array(variances)

    def refit_first(self, shifts: Floats, count: int) -> Replicates:
        cells = [self.completions.first_ratios(self.by_arm(shift), self.arm, count) for shift in shifts]
        return Replicates.stacked(cells)
