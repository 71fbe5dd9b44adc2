"""The sampler's draws of the gaps before a subject's last observed visit, and their share of its sums.

A gap's *slot* is its subject's group and last observed visit, and its own visit. All that depends on the
parameters is a table by slot, and sparse matrices lead from slots to gaps and back.
Values are (gaps, chains).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from reporting.stats.arrays import Floats, Ints
from reporting.stats.grouping import group_rows
from reporting.stats.normal.model import Model
from reporting.stats.sparse import compact, scattered
from reporting.stats.visits import follow_up


class _Alike(NamedTuple):
    """The subjects with one number of gaps."""

    gaps: Ints  # (gaps each, subjects)
    pairs: Ints  # (gaps each, gaps each, subjects): one gap's slot and the other's visit, as one index


class Gaps:
    def __init__(self, model: Model) -> None:
        visits, with_gaps = model.visits, model[np.flatnonzero(model.gaps.any(axis=1))]
        self._shape = len(model.members), visits, visits
        slots, gap = int(np.prod(self._shape)), with_gaps.gaps
        subject, visit = np.nonzero(gap)
        group = 0 if with_gaps.group is None else with_gaps.group
        self._slot = (group * visits + follow_up(with_gaps.seen) - 1)[subject] * visits + visit
        self._z = compact(with_gaps.z[subject])
        known = np.column_stack([np.nan_to_num(with_gaps.outcome), with_gaps.x])[subject]
        self._known = scattered(known, self._slot, slots)
        self._in_slot = _indicators(self._slot, slots).T

        counts = gap.sum(axis=1)
        first = np.cumsum(counts) - counts
        by_count = (first[rows] + np.arange(counts[rows[0]])[:, None] for rows in group_rows(counts[:, None]))
        self._alike = [_Alike(own, self._slot[own][:, None] * visits + visit[own]) for own in by_count]
        pairs = np.concatenate([each.pairs.ravel() for each in self._alike])
        self._in_pair = _indicators(pairs, slots * visits).T

    def draw(self, by_visit: Floats, common: Floats, innovations: Floats, rng: np.random.Generator) -> Floats:
        """Each subject's together. `by_visit` and `innovations` are (chains, groups, visits, .)."""
        # The innovations of a subject's means less their outcomes, as weights on those outcomes and on x.
        weights = np.concatenate([-innovations, innovations @ by_visit], axis=-1)
        innovations, weights = (np.moveaxis(each, 0, -1).copy() for each in (innovations, weights))
        table = innovations[:, :, :, None] * weights[:, :, None]
        for last in range(1, table.shape[1]):
            table[:, last] += table[:, last - 1]
        precisions, chains = -table[..., : table.shape[1], :], len(common)
        values = self._known @ table.reshape(-1, chains)
        if common.size:
            values += precisions.sum(axis=3).reshape(-1, chains)[self._slot] * self._shared(common)
        for gaps, pairs in self._alike:
            values[gaps] = _draw_normal(precisions.reshape(-1, chains)[pairs], values[gaps], rng)
        return np.asarray(values)

    def products(self, values: Floats) -> tuple[Floats, Floats]:
        """What the gaps add to y'x and y'y: (chains, groups, last visits, visits, terms or visits)."""
        chains, visits = values.shape[1], self._shape[-1]
        with_known = (self._known.T @ values).reshape(*self._shape, -1, chains)
        yy = with_known[..., :visits, :] + with_known[..., :visits, :].swapaxes(2, 3)
        by_count = (values[each.gaps] for each in self._alike)
        paired = np.concatenate([(own[:, None] * own).reshape(-1, chains) for own in by_count])
        yy += (self._in_pair @ paired).reshape(yy.shape)
        return np.moveaxis(with_known[..., visits:, :], -1, 0), np.moveaxis(yy, -1, 0)

    def with_z(self, values: Floats, weights: Floats) -> Floats:
        """(chains, terms): the sum of z times the gaps, weighted by (chains, groups, last visits, visits)."""
        weighted = weights.reshape(len(weights), -1).T[self._slot] * values
        return np.asarray((self._z.T @ weighted).T)

    def with_shared(self, values: Floats, common: Floats) -> Floats:
        """(chains, groups, last visits, visits): the sum of the gaps times z's share of their means."""
        return np.asarray((self._in_slot @ (values * self._shared(common))).T.reshape(-1, *self._shape))

    def _shared(self, common: Floats) -> Floats:
        return np.asarray(self._z @ common.T)


def _indicators(places: Ints, count: int) -> csr_array:
    return scattered(np.ones((len(places), 1)), places, count)


def _draw_normal(precision: Floats, canonical: Floats, rng: np.random.Generator) -> Floats:
    """Normal vectors, along the first axis, with mean `inverse(precision) @ canonical`. Overwrites both.

    The vectors are short and many, so the elimination is written out to run over all of them at once.
    """
    size = len(canonical)
    for row in range(size - 1):
        ratios = precision[row + 1 :, row] / precision[row, row]
        precision[row + 1 :, row + 1 :] -= ratios[:, None] * precision[row, row + 1 :]
        canonical[row + 1 :] -= ratios * canonical[row]
    values = rng.standard_normal(canonical.shape)
    for row in reversed(range(size)):
        pivot = precision[row, row]
        later = (precision[row, row + 1 :] * values[row + 1 :]).sum(axis=0)
        values[row] = (canonical[row] - later + values[row] * np.sqrt(pivot)) / pivot
    return values
