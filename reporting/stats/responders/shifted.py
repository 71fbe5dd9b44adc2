"""A responder analysis, pooled over imputations, as a function of delta.

A sweep asks for hundreds of shifts of thousands of imputations. Where refitting them all is dear, the model
is fitted to their average and followed to each of them along its gradient. What that line misses, the
curvature, is measured by refitting the first imputations and their own average, and is added back.
"""

import numpy as np

from reporting.stats.arrays import Floats
from reporting.stats.design_products import distinct_rows
from reporting.stats.inference import Estimate, Replicates, rubin
from reporting.stats.responders.completions import Completions
from reporting.stats.responders.models import analyse_distinct

# Work is counted in rows fitted.
CHEAP_SHIFT, DEAREST_SHIFT = 60_000, 600_000
FIRTH_WORK = 8  # times that of maximum likelihood, where there are many terms
WORK_A_BATCH = 500_000
FEWEST_REFITS = 3
# The shortcut's error is aimed at this share of the Monte Carlo error.
ERROR_SHARE = 0.1


class ResponderEffect:
    """One arm's effect at shifts (delta_active, delta_control). Unshifted, it is always exact."""

    def __init__(self, completions: Completions, measure: str, arm: int, refit_all: bool = False) -> None:
        self.completions, self.measure, self.arm = completions, measure, arm
        design = completions.model.design
        self._work_a_fit = (
            design.rows + 30 + design.terms**2 // 2 * (FIRTH_WORK if completions.model.sparse else 1)
        )
        self._moments: dict[bytes, Floats] = {}
        self._refits: dict[bytes, Replicates] = {}
        self.refitted = completions.count if refit_all else self._refits_needed()

    def _refits_needed(self) -> int:
        """Judged by how far the unshifted refits stray from the line."""
        count, cheap = self.completions.count, CHEAP_SHIFT // self._work_a_fit
        unshifted = self._deltas(np.zeros((1, 2)))
        # With few kinds of subject the imputations repeat each other, and each is fitted once.
        distinct, _ = distinct_rows(self.completions.responders(unshifted[0], slice(max(cheap, 100))))
        if count <= cheap or len(distinct) <= cheap / 3:
            return count
        exact = self.replicates(np.zeros(2)).estimates
        _, _, (line,) = self._lines(unshifted)
        needed = count * (exact - line).var() / max(exact.var(), 1e-300) / ERROR_SHARE**2
        wanted = count if needed > count / 2 else needed + min(8, cheap)
        return int(min(count, max(FEWEST_REFITS, min(wanted, DEAREST_SHIFT // self._work_a_fit))))

    def _deltas(self, shifts: Floats) -> Floats:
        """(cells, arms). Shifts that give the same data are made equal, and so are analysed once."""
        deltas = np.zeros((len(shifts), len(self.completions.imputed)))
        for arm, shift in zip((self.arm, 0), shifts.T, strict=True):
            deltas[:, arm] = self.completions.imputed[arm].representative(shift)
        return deltas

    def missing_rates(self, shift: Floats) -> tuple[float, float]:
        """The response rates among the missing of the compared arm and of the control."""
        imputed = self.completions.imputed
        return imputed[self.arm].rate(shift[0]), imputed[0].rate(shift[1])

    def replicates(self, shift: Floats) -> Replicates:
        """Every imputation refitted."""
        if shift.tobytes() not in self._refits:
            self._refits[shift.tobytes()] = self._refit(self._deltas(shift[None])[0])
        return self._refits[shift.tobytes()]

    def _refit(self, deltas: Floats) -> Replicates:
        effects = self.completions.refit(deltas) if deltas.any() else self.completions.unshifted
        return Replicates(
            effects[self.measure].values[:, self.arm], effects[self.measure].variances[:, self.arm]
        )

    def at(self, shifts: Floats) -> Estimate:
        cells = [deltas.tobytes() for deltas in self._deltas(shifts)]
        shortened = []
        for cell in dict.fromkeys(cell for cell in cells if cell not in self._moments):
            deltas = np.frombuffer(cell)
            if self.refitted < self.completions.count and deltas.any():
                shortened.append(deltas)
            else:
                each = self._refit(deltas)
                self._moments[cell] = np.array(
                    [each.estimates.mean(), each.variances.mean(), _spread(each.estimates)]
                )
        size = max(1, WORK_A_BATCH // ((self.refitted + 2) * self._work_a_fit + self.completions.count))
        for start in range(0, len(shortened), size):
            batch = np.array(shortened[start : start + size])
            self._moments.update(
                zip((deltas.tobytes() for deltas in batch), self._shortcut(batch), strict=True)
            )
        mean, within, between = np.array([self._moments[cell] for cell in cells]).reshape(-1, 3).T
        return rubin(mean, within, between, self.completions.count, np.inf)

    def _lines(self, deltas: Floats) -> tuple[Floats, Floats, Floats]:
        """The average data set's estimate and variance, and the imputations' estimates to first order."""
        means, totals = zip(*map(self.completions.summary, deltas), strict=True)
        centres, gradients = self.completions.model.linearise(np.array(means), self.measure, self.arm)
        lines = [
            sum(part @ gradient for part in parts) for parts, gradient in zip(totals, gradients, strict=True)
        ]
        return centres.values[:, self.arm], centres.variances[:, self.arm], np.array(lines)

    def _shortcut(self, deltas: Floats) -> Floats:
        """(cells, 3): the mean estimate, and the variances within and between imputations."""
        value, variance, lines = self._lines(deltas)
        first = np.array([self.completions.responders(cell, slice(self.refitted)) for cell in deltas])
        data = np.concatenate([first, first.mean(axis=1, keepdims=True)], axis=1)
        refits = analyse_distinct(self.completions.model, data.reshape(-1, data.shape[2]))[self.measure]
        values, variances = (
            each[:, self.arm].reshape(data.shape[:2]) for each in (refits.values, refits.variances)
        )
        # A sample's scatter about its own mean is too small by this factor, as in a sample variance.
        scale = (1 - 1 / self.completions.count) / (1 - 1 / self.refitted)
        between = _spread(lines)
        missed = _spread(values[:, :-1]) - _spread(lines[:, : self.refitted])
        return np.column_stack(
            [
                value + scale * (values[:, :-1].mean(axis=1) - values[:, -1]),
                variance * (variances[:, :-1].mean(axis=1) / variances[:, -1]) ** scale,
                np.maximum(between + missed, between / 2),
            ]
        )


def _spread(estimates: Floats) -> Floats:
    # Measured from the first imputation, so that equal estimates have exactly no variance.
    return np.asarray((estimates - estimates[..., :1]).var(axis=-1, ddof=1))
