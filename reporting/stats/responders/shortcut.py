"""Rubin's three moments at many shifts, without refitting every imputation at each.

The model is fitted to the imputations' average, and each imputation's estimate is read off the gradient
there. What that line misses is curvature. It is measured at each shift, by refitting the first imputations
and their own average, and added back. In the largest trials it is so slight that the unshifted refits serve.
"""

import numpy as np

from reporting.stats.arrays import Floats
from reporting.stats.inference import Replicates, between_variance
from reporting.stats.responders.completions import Completions

# The shortcut's error is aimed at this share of the Monte Carlo error.
ERROR_SHARE = 0.1


class Shortcut:
    def __init__(self, completions: Completions, measure: str, arm: int, unshifted: Replicates) -> None:
        self.completions, self.measure, self.arm = completions, measure, arm
        (line,), (variance,) = self.lines(np.zeros((1, len(completions.imputed))))
        self._between = max(float(between_variance(unshifted.estimates)), 1e-20)
        self._bias = unshifted.estimates.mean() - line.mean()
        self._variance_ratio = unshifted.variances.mean() / variance
        self.refits_needed = (
            completions.count * (unshifted.estimates - line).var() / self._between / ERROR_SHARE**2
        )
        mc_error = np.sqrt(self._between / completions.count)
        self.nearly_straight = abs(self._bias) < 2 * mc_error and abs(self._variance_ratio - 1) < 0.005

    def lines(self, deltas: Floats) -> tuple[Floats, Floats]:
        """Each imputation's estimate to first order, (cells, imputations), and the average's variance."""
        means, totals = zip(*map(self.completions.summary, deltas), strict=True)
        centres, gradients = self.completions.model.linearise(np.array(means), self.measure, self.arm)
        cells = zip(totals, gradients, strict=True)
        changes = np.array([sum(part @ gradient for part in parts) for parts, gradient in cells])
        changes -= changes.mean(axis=1, keepdims=True)
        return centres.values[:, self.arm, None] + changes, centres.variances[:, self.arm]

    def moments(self, deltas: Floats, refitted: int) -> Floats:
        """(cells, 3): the mean estimate, and the variances within and between imputations."""
        lines, within = self.lines(deltas)
        mean, between = lines.mean(axis=1), between_variance(lines)
        if not refitted:
            # Curvature acts in proportion to the scatter between imputations.
            share = between / self._between if self._between > 1e-20 else 0
            return np.column_stack([mean + share * self._bias, within * self._variance_ratio**share, between])

        first = np.array([self.completions.responders(cell, slice(refitted)) for cell in deltas])
        data = np.concatenate([first, first.mean(axis=1, keepdims=True)], axis=1)
        refits = self.completions.analyser.analyse(data.reshape(-1, data.shape[2]))[self.measure]
        values = refits.values[:, self.arm].reshape(len(deltas), -1)
        variances = refits.variances[:, self.arm].reshape(len(deltas), -1)
        # A sample's scatter about its own mean is too small by this factor, as in a sample variance.
        scale = (1 - 1 / self.completions.count) / (1 - 1 / refitted)
        mean += scale * (values[:, :-1].mean(axis=1) - values[:, -1])
        within = within * (variances[:, :-1].mean(axis=1) / variances[:, -1]) ** scale
        missed = between_variance(values[:, :-1]) - between_variance(lines[:, :refitted])
        return np.column_stack([mean, within, np.maximum(between + missed, between / 2)])
