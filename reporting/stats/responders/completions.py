"""Completed data sets at any delta: shift each imputed value, then classify it.

Each value keeps its random draw at every delta, so a subject changes side once and a sweep cannot jitter.
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.batches import batches
from reporting.stats.design_products import Design
from reporting.stats.responders.analyser import Analyser
from reporting.stats.responders.models import (
    Effects,
    ResponderModel,
    count_by_row,
    stack_effects,
)


@dataclass(frozen=True)
class Imputed:
    """One arm's missing subjects. Subject i responds in imputation k if surplus + delta * weight >= 0."""

    surplus: Floats  # (imputations, subjects)
    weights: Floats  # (imputations or 1, subjects)
    _rates: dict[float, float] = field(default_factory=dict, repr=False)

    def responds(self, delta: float, imputations: slice = slice(None)) -> Bools:
        weights = self.weights if len(self.weights) == 1 else self.weights[imputations]
        return self.surplus[imputations] >= -delta * weights

    def changes_side(self, gain: float) -> bool:
        """Whether `gain`, added to every surplus, reclassifies any value."""
        return bool(((self.surplus >= -gain) != (self.surplus >= 0)).any())

    @cached_property
    def flips(self) -> Floats:
        """In order, each delta at which some subject changes side."""
        moves = np.broadcast_to(self.weights != 0, self.surplus.shape)
        return np.sort(-self.surplus[moves] / np.broadcast_to(self.weights, moves.shape)[moves])

    @property
    def reach(self) -> float:
        """A size of delta beyond which nothing changes."""
        return 2 * float(np.abs(self.flips[[0, -1]]).max()) if self.flips.size else 0.0

    def representative(self, deltas: Floats) -> Floats:
        """One delta for all that lie between the same two flips, and so give the same data."""
        if not self.flips.size:
            return np.zeros_like(deltas)
        passed = np.searchsorted(self.flips, deltas)
        below = np.where(passed > 0, self.flips.take(passed - 1, mode="clip"), -2 * self.reach)
        above = np.where(passed < self.flips.size, self.flips.take(passed, mode="clip"), 2 * self.reach)
        return np.where(passed == np.searchsorted(self.flips, 0), 0.0, (below + above) / 2)

    def rate(self, delta: float) -> float:
        """The share who respond, over all imputations."""
        if np.isnan(delta) or not self.surplus.size:
            return np.nan
        if delta not in self._rates:
            self._rates[delta] = np.count_nonzero(self.responds(delta)) / self.surplus.size
        return self._rates[delta]


class Completions:
    """The completed data sets of one strategy, as a model sees them, at any deltas by arm."""

    def __init__(
        self, model: ResponderModel, responded: Bools, missing: list[Ints], imputed: list[Imputed]
    ) -> None:
        """`responded` is (subjects,), false where missing; the lists have each arm's missing subjects."""
        self.model, self.imputed, self.count = model, imputed, len(imputed[0].surplus)
        self.analyser = Analyser(model)
        self._responded, self._missing = responded, missing
        self._observed = count_by_row(model, responded)
        self._rows = [model.row[subjects] for subjects in missing]
        self._designs = [Design(model.design.matrix[rows]) for rows in self._rows]
        self._summary = lru_cache(32)(self._summarise)

    def varied(self, model: ResponderModel, gain: float = 0) -> "Completions":
        """The same imputations under a model with the same rows, each value nearer to response by `gain`."""
        imputed = [Imputed(arm.surplus + gain, arm.weights) for arm in self.imputed]
        return Completions(model, self._responded, self._missing, imputed)

    def _by_row(self, rows: Ints, responds: Floats | Bools) -> Floats:
        places = np.arange(len(responds))[:, None] * self.model.design.rows + rows
        counts = np.bincount(places.ravel(), responds.ravel(), len(responds) * self.model.design.rows)
        return counts.reshape(len(responds), -1).astype(float, copy=False)

    def responders(self, deltas: Floats, imputations: slice) -> Floats:
        """(imputations, rows)."""
        arms = zip(self.imputed, deltas, strict=True)
        responds = np.hstack([imputed.responds(delta, imputations) for imputed, delta in arms])
        return self._observed + self._by_row(np.concatenate(self._rows), responds)

    def refit(self, deltas: Floats) -> dict[str, Effects]:
        """The analysis of every imputation."""
        size = 2_000_000 // (self.model.design.rows + sum(map(len, self._rows)))
        return stack_effects(
            [self.analyser.analyse(self.responders(deltas, each)) for each in batches(self.count, size)]
        )

    @cached_property
    def unshifted(self) -> dict[str, Effects]:
        return self.refit(np.zeros(len(self.imputed)))

    def _summarise(self, arm: int, delta: float) -> tuple[Floats, Floats]:
        design, sums, totals = self._designs[arm], np.zeros(len(self._rows[arm])), []
        for batch in batches(self.count, 100_000 // max(len(sums), 1)):
            responds = self.imputed[arm].responds(delta, batch).astype(float)
            sums += np.ones(len(responds)) @ responds
            totals.append(design.totals(responds))
        return self._by_row(self._rows[arm], sums[None] / self.count)[0], np.concatenate(totals)

    def summary(self, deltas: Floats) -> tuple[Floats, list[Floats]]:
        """The average responders, (rows,), and each arm's part of the totals, (imputations, terms)."""
        parts = [self._summary(arm, delta) for arm, delta in enumerate(deltas.tolist())]
        return sum((mean for mean, _ in parts), self._observed), [totals for _, totals in parts]
