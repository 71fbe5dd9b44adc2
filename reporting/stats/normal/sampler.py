"""One step of monotone data augmentation (Schafer 1997, section 6.5), for many chains as one array.

Only gaps before a subject's last observed visit are filled in. The data are then monotone, and the model
is a regression of each visit on x and the visits before it, whose posteriors are independent and known.
So dropout, however heavy, does not slow the chains.
"""

from dataclasses import dataclass, replace

import numpy as np

from reporting.stats.arrays import Floats, Ints
from reporting.stats.normal.gaps import gap_blocks
from reporting.stats.normal.model import Model, Parameters
from reporting.stats.visits import follow_up


@dataclass(frozen=True)
class Prior:
    """Inverse Wishart on the covariance. The coefficients' prior is flat."""

    df: int
    scale: Floats


class Sampler:
    def __init__(self, model: Model, prior: Prior) -> None:
        self._order = _fewest_gaps(model)
        model = replace(model, outcome=model.outcome[:, self._order])
        self._scale, self._terms = prior.scale[np.ix_(self._order, self._order)], model.x.shape[1]
        seen, visits = model.seen, np.arange(model.visits)
        last = follow_up(seen) - 1
        design, outcome = np.column_stack([model.x, model.z]), np.nan_to_num(model.outcome)
        gapped = model.gaps.any(axis=1)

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
        self._y_design = np.array([outcome[rows].T @ design[rows] for rows in settled])
        self._yy = np.array([outcome[rows].T @ outcome[rows] for rows in settled])

        self._blocks = gap_blocks(model)
        # With nothing to condition on, one step is an exact draw from the posterior.
        self.exact = not self._blocks and not model.z.size

    def step(self, state: Parameters, rng: np.random.Generator) -> Parameters:
        """Draw the gaps, then the common coefficients given the covariance alone, then all the rest."""
        state = _reordered(state, self._order)
        # Row j turns a subject's residuals into visit j's standardised innovation.
        innovations = np.linalg.inv(np.linalg.cholesky(state.covariance))
        design_y, yy = self._completed_sums(state, innovations, rng)
        xy = self._whiten @ design_y[..., : self._terms, :]
        zy = design_y[..., self._terms :, :] - self._xz.mT @ xy
        common = self._draw_common(zy, innovations, rng)

        # Take the common terms out of every visit's outcome.
        on_y = np.einsum("cs,cjsv->cjv", common, zy)
        half = on_y - (np.tensordot(common, self._zz, (1, 1)) @ common[..., None]) / 2
        scatter = yy - xy.mT @ xy - half[..., None] - half[..., None, :] + self._scale
        xy = xy - np.tensordot(common, self._xz, (1, 2))[..., None]

        # Bartlett's decomposition, with each visit's row from its own regression.
        chains, visits = len(common), len(self._df)
        bartlett = np.tril(rng.standard_normal((chains, visits, visits)), -1)
        bartlett[:, range(visits), range(visits)] = np.sqrt(rng.chisquare(self._df, (chains, visits)))
        drawn = np.linalg.solve(np.linalg.cholesky(scatter).mT, bartlett[..., None])
        slopes = self._whiten.mT @ (xy @ drawn + rng.standard_normal((chains, visits, self._terms, 1)))
        factor = np.linalg.inv(drawn[..., 0])
        return _reordered(
            Parameters(factor @ slopes[..., 0], common, factor @ factor.mT), np.argsort(self._order)
        )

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
        y_design, yy = (
            np.repeat(sums[:, None], len(innovations), axis=1) for sums in (self._y_design, self._yy)
        )
        precisions = np.cumsum(innovations[..., None] * innovations[..., None, :], axis=1)
        for block in self._blocks:
            block.add_sums(block.draw(state, precisions, rng), y_design, yy)
        return _onward(y_design).swapaxes(0, 1).mT, _onward(yy).swapaxes(0, 1)


def _fewest_gaps(model: Model) -> Ints:
    """The regressions may take the visits in any order. One that few subjects attend is better last."""
    orders = [np.arange(model.visits), np.argsort(-model.seen.sum(axis=0), kind="stable")]
    return min(orders, key=lambda order: int(follow_up(model.seen[:, order]).sum()))


def _reordered(state: Parameters, order: Ints) -> Parameters:
    return Parameters(state.by_visit[:, order], state.common, state.covariance[:, order[:, None], order])


def _onward(by_last: Floats) -> Floats:
    """Sums over each last visit and the later ones, in place."""
    for visit in reversed(range(len(by_last) - 1)):
        by_last[visit] += by_last[visit + 1]
    return by_last
