"""One step of monotone data augmentation (Schafer 1997, section 6.5), for many chains as one array.

Only gaps before a subject's last observed visit are filled in. The data are then monotone, and the model
is a regression of each visit on x and the visits before it, whose posteriors are independent and known.
So dropout, however heavy, does not slow the chains.
"""

from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Floats, Ints
from reporting.stats.normal.model import Model, Parameters, group_rows, reach


@dataclass(frozen=True)
class Prior:
    """Inverse Wishart on the covariance. The coefficients' prior is flat."""

    df: int
    scale: Floats


@dataclass(frozen=True)
class _Gaps:
    """The subjects with one number of gaps."""

    rows: Ints  # (subjects,) positions among all who have gaps
    visits: Ints  # (gaps, subjects)
    last: Ints  # (subjects,) the last observed visit


class Sampler:
    def __init__(self, model: Model, prior: Prior) -> None:
        self._prior, self._terms = prior, model.x.shape[1]
        seen, visits = model.seen, np.arange(model.visits)
        last = reach(seen) - 1
        gap = ~seen & (visits < last[:, None])
        design, outcome = np.column_stack([model.x, model.z]), np.nan_to_num(model.outcome)
        gapped = gap.any(axis=1)

        # Visit j's regression uses all whose last observed visit is j or later.
        xx, xz, zz = (
            _onward(np.array([left[last == j].T @ right[last == j] for j in visits]))
            for left, right in ((model.x, model.x), (model.x, model.z), (model.z, model.z))
        )
        self._whiten = np.linalg.inv(np.linalg.cholesky(xx))
        self._xz = self._whiten @ xz
        self._zz = zz - self._xz.mT @ self._xz
        self._df = (last[:, None] >= visits).sum(axis=0) - self._terms + prior.df - model.visits + visits + 1
        settled = [(last == j) & ~gapped for j in visits]
        self._design_y = np.array([design[rows].T @ outcome[rows] for rows in settled])
        self._yy = np.array([outcome[rows].T @ outcome[rows] for rows in settled])

        subjects = np.flatnonzero(gapped)[np.argsort(last[gapped], kind="stable")]
        self._design, self._outcome = design[subjects], np.ascontiguousarray(outcome[subjects].T)
        gap, last = gap[subjects], last[subjects]
        self._by_last = {
            int(last[rows[0]]): slice(rows[0], rows[-1] + 1) for rows in group_rows(last[:, None])
        }
        self._gaps = [
            _Gaps(rows, np.nonzero(gap[rows])[1].reshape(len(rows), -1).T, last[rows])
            for rows in group_rows(gap.sum(axis=1, keepdims=True))
        ]
        # With nothing to condition on, one step is an exact draw from the posterior.
        self.exact = not self._gaps and not model.z.size

    def step(self, state: Parameters, rng: np.random.Generator) -> Parameters:
        """Draw the gaps, then the common coefficients given the covariance alone, then all the rest."""
        # Row j turns a subject's residuals into visit j's standardised innovation.
        innovations = np.linalg.inv(np.linalg.cholesky(state.covariance))
        design_y, yy = self._completed_sums(state, innovations, rng)
        xy = self._whiten @ design_y[..., : self._terms, :]
        zy = design_y[..., self._terms :, :] - self._xz.mT @ xy
        common = self._draw_common(zy, innovations, rng)

        # Take the common terms out of every visit's outcome.
        on_y = np.einsum("cs,cjsv->cjv", common, zy)
        half = on_y - (np.tensordot(common, self._zz, (1, 1)) @ common[..., None]) / 2
        scatter = yy - xy.mT @ xy - half[..., None] - half[..., None, :] + self._prior.scale
        xy = xy - np.tensordot(common, self._xz, (1, 2))[..., None]

        # Bartlett's decomposition, with each visit's row from its own regression.
        chains, visits = len(common), len(self._df)
        bartlett = np.tril(rng.standard_normal((chains, visits, visits)), -1)
        bartlett[:, range(visits), range(visits)] = np.sqrt(rng.chisquare(self._df, (chains, visits)))
        drawn = np.linalg.solve(np.linalg.cholesky(scatter).mT, bartlett[..., None])
        slopes = self._whiten.mT @ (xy @ drawn + rng.standard_normal((chains, visits, self._terms, 1)))
        factor = np.linalg.inv(drawn[..., 0])
        return Parameters(factor @ slopes[..., 0], common, factor @ factor.mT)

    def _draw_common(self, zy: Floats, innovations: Floats, rng: np.random.Generator) -> Floats:
        loadings = innovations.sum(axis=-1)
        precision = np.tensordot(loadings**2, self._zz, 1)
        moments = (zy @ (innovations * loadings[..., None])[..., None]).sum(axis=1)
        noise = np.linalg.cholesky(precision) @ rng.standard_normal(moments.shape)
        return np.asarray(np.linalg.solve(precision, moments + noise)[..., 0])

    def _completed_sums(
        self, state: Parameters, innovations: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Each regression's cross-products with the outcomes, (chains, visits, ., visits), gaps redrawn."""
        chains = len(innovations)
        design_y, yy = np.tile(self._design_y, (chains, 1, 1, 1)), np.tile(self._yy, (chains, 1, 1, 1))
        if self._gaps:
            completed = self._draw_gaps(state, innovations, rng)
            for last, rows in self._by_last.items():
                block = np.ascontiguousarray(completed[:, : last + 1, rows])
                design_y[:, last, :, : last + 1] += np.tensordot(block, self._design[rows], 1).mT
                yy[:, last, : last + 1, : last + 1] += block @ block.mT
        return _onward(design_y), _onward(yy)

    def _draw_gaps(self, state: Parameters, innovations: Floats, rng: np.random.Generator) -> Floats:
        """(chains, visits, subjects with gaps): their outcomes, each subject's gaps drawn together."""
        # The precision of the visits up to each one.
        precisions = np.cumsum(innovations[..., None] * innovations[..., None, :], axis=1)
        x, z = np.split(self._design.T, [self._terms])
        work = np.tensordot(state.by_visit, x, 1)
        work += (state.common @ z)[:, None]
        work -= self._outcome
        for last, rows in self._by_last.items():
            work[:, : last + 1, rows] = (
                precisions[:, last, : last + 1, : last + 1] @ work[:, : last + 1, rows]
            )
        pulls = [work[:, gaps.visits, gaps.rows] for gaps in self._gaps]
        work[:] = self._outcome
        for gaps, pull in zip(self._gaps, pulls, strict=True):
            precision = precisions[:, gaps.last, gaps.visits[:, None], gaps.visits]
            work[:, gaps.visits, gaps.rows] = _draw_normal(precision, pull, rng)
        return work


def _draw_normal(precision: Floats, pull: Floats, rng: np.random.Generator) -> Floats:
    """Normal vectors, (chains, size, subjects), with mean `inverse(precision) @ pull`. Overwrites both.

    The vectors are short and many, so the elimination is written out to run over all of them at once.
    """
    size = pull.shape[1]
    for row in range(size - 1):
        ratios = precision[:, row + 1 :, row] / precision[:, row, row, None]
        precision[:, row + 1 :, row + 1 :] -= ratios[:, :, None] * precision[:, row, None, row + 1 :]
        pull[:, row + 1 :] -= ratios * pull[:, row, None]
    values = rng.standard_normal(pull.shape)
    for row in reversed(range(size)):
        pivot = precision[:, row, row]
        later = (precision[:, row, row + 1 :] * values[:, row + 1 :]).sum(axis=1)
        values[:, row] = (pull[:, row] - later + values[:, row] * np.sqrt(pivot)) / pivot
    return values


def _onward(by_last: Floats) -> Floats:
    """Sums over each last visit and the later ones, in place. Visits are third from the end."""
    for visit in reversed(range(by_last.shape[-3] - 1)):
        by_last[..., visit, :, :] += by_last[..., visit + 1, :, :]
    return by_last
