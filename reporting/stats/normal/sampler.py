"""One step of monotone data augmentation (Schafer 1997, section 6.5), for many chains as one array.

Only gaps before a subject's last observed visit are filled in. The data are then monotone, and the model
is a regression of each visit on x and the visits before it, whose posteriors are independent and known.
So dropout, however heavy, does not slow the chains. Each group has its own regressions.

The prior is flat on the coefficients, and Jeffreys's on each covariance: |covariance|^(-(visits + 1) / 2).
"""

from dataclasses import replace

import numpy as np
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrf

from reporting.stats.arrays import Floats, Ints
from reporting.stats.inverses import inverse_roots
from reporting.stats.normal.gaps import Gaps
from reporting.stats.normal.layout import Layout
from reporting.stats.normal.model import Model, Parameters, Unfit
from reporting.stats.visits import follow_up


class Sampler:
    """A model with a covariance for each arm must have each arm's own slopes too.

    `prior_subject`, (groups, visits, visits), adds one subject with those covariances to the prior.
    """

    def __init__(self, model: Model, layout: Layout, prior_subject: Floats | None = None) -> None:
        assert layout.own_slopes == (model.group is not None)
        self._order = _fewest_gaps(model)
        x = layout.baseline(model.x) if layout.own_slopes else model.x
        # From the model's by-visit coefficients to each group's own, and back.
        self._maps = layout.maps if layout.own_slopes else np.eye(x.shape[1])[None]
        self._back = np.linalg.inv(np.hstack(list(self._maps)))
        model = replace(model, x=x, outcome=model.outcome[:, self._order])
        groups = [model[rows] for rows in model.members]
        self._terms = x.shape[1]

        # Each is (groups, visits, ...). Visit j's regression uses all who are observed at j or later.
        *sums, self._yz = map(np.array, zip(*map(_sums, groups), strict=True))
        counts, xx, xz, zz, self._yx, self._yy = (_from_each_visit(each, axis=1) for each in sums)
        self._whiten = np.linalg.inv(np.linalg.cholesky(xx))
        self._xz = self._whiten @ xz
        # Sites share no subject, so most of z'z is zero until x is taken out of it.
        self._pairs = first, second = np.nonzero(zz.any(axis=(0, 1)))
        self._held_zz, self._zz = zz[..., first, second], zz - self._xz.mT @ self._xz
        self._df = counts - self._terms - np.arange(model.visits)[::-1]
        if prior_subject is not None:
            self._df += 1
            self._yy += prior_subject[:, None, self._order[:, None], self._order]
        for group in np.flatnonzero(counts[:, -1] < self._terms + model.visits).tolist():
            reason = "fewer subjects are followed to the end than it has visits and terms"
            raise Unfit(reason, visits=(int(self._order[-1]),), group=group)

        self._gaps = Gaps(model) if model.gaps.any() else None
        # With nothing to condition on, one step is an exact draw from the posterior.
        self.exact = not self._gaps and not model.z.size

    def step(self, state: Parameters, rng: np.random.Generator) -> Parameters:
        """Draw the gaps, then the common coefficients given the covariances alone, then all the rest."""
        state = _reordered(state, self._order)
        # Row j turns a subject's residuals into visit j's standardised innovation.
        innovations = inverse_roots(state.covariances)
        yx, yy = (np.broadcast_to(sums, (len(innovations), *sums.shape)) for sums in (self._yx, self._yy))
        common, drawn = state.common, np.empty(0)
        if self._gaps:
            drawn = self._gaps.draw(state.by_visit[:, None] @ self._maps, common, innovations, rng)
            added_yx, added_yy = map(_from_each_visit, self._gaps.products(drawn))
            yx, yy = yx + added_yx, yy + added_yy
        xy = self._whiten @ yx.mT
        scatter = yy - xy.mT @ xy
        if common.size:
            common = self._draw_common(drawn, xy, innovations, rng)
            self._take_out(common, drawn, xy, scatter)
        return _reordered(self._draw_regressions(scatter, xy, common, rng), np.argsort(self._order))

    def _draw_regressions(
        self, scatter: Floats, xy: Floats, common: Floats, rng: np.random.Generator
    ) -> Parameters:
        """Bartlett's decomposition, with each visit's row from its own regression."""
        shape = chains, _, visits = scatter.shape[:3]
        bartlett = np.tril(rng.standard_normal((*shape, visits)), -1)
        bartlett[..., range(visits), range(visits)] = np.sqrt(rng.chisquare(self._df, shape))
        drawn = _solve_upper(np.asarray(np.linalg.cholesky(scatter).mT), bartlett)
        slopes = self._whiten.mT @ (xy @ drawn[..., None] + rng.standard_normal((*shape, self._terms, 1)))
        factor = np.linalg.inv(drawn)
        own = (factor @ slopes[..., 0]).swapaxes(1, 2).reshape(chains, visits, -1)
        return Parameters(own @ self._back, common, factor @ factor.mT)

    def _draw_common(self, gaps: Floats, xy: Floats, innovations: Floats, rng: np.random.Generator) -> Floats:
        loadings = innovations.sum(axis=-1)
        weights = innovations * loadings[..., None]
        by_last = np.cumsum(weights, axis=2)
        moments = np.tensordot(by_last, self._yz, 3) - np.tensordot(np.matvec(xy, weights), self._xz, 3)
        if self._gaps:
            moments += self._gaps.with_z(gaps, by_last)
        precisions, noise = np.tensordot(loadings**2, self._zz, 2), rng.standard_normal(moments.shape)
        return np.array(list(map(_normal_draw, precisions, moments, noise)))

    def _take_out(self, common: Floats, gaps: Floats, xy: Floats, scatter: Floats) -> None:
        """Takes the common terms out of every visit's outcome, in `xy` and `scatter`."""
        on_y = np.tensordot(common, self._yz, (1, 3))
        if self._gaps:
            on_y += self._gaps.with_shared(gaps, common)
        on_x = np.tensordot(common, self._xz, (1, 3))
        first, second = self._pairs
        squares = np.tensordot(common[:, first] * common[:, second], self._held_zz, (1, 2))
        squares -= np.vecdot(on_x, on_x)
        half = _from_each_visit(on_y) - np.vecmat(on_x, xy) - squares[..., None] / 2
        scatter -= half[..., None] + half[..., None, :]
        xy -= on_x[..., None]


def _sums(group: Model) -> list[Floats]:
    """By last observed visit: the count, x'x, x'z, z'z, y'x, y'y and y'z, with zero in the gaps."""
    x, z, y = group.x, group.z, np.nan_to_num(group.outcome)
    ending = follow_up(group.seen) - 1 == np.arange(group.visits)[:, None]
    pairs = [(x, x), (x, z), (z, z), (y, x), (y, y), (y, z)]
    return [ending.sum(axis=1), *(np.array([a[rows].T @ b[rows] for rows in ending]) for a, b in pairs)]


def _normal_draw(precision: Floats, canonical: Floats, noise: Floats) -> Floats:
    """With mean `inverse(precision) @ canonical`. Overwrites `precision`."""
    root, failed = dpotrf(precision.T, lower=True, clean=False, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("Matrix is not positive definite")
    return np.asarray(dtrsv(root, dtrsv(root, canonical, lower=True) + noise, lower=True, trans=True))


def _solve_upper(upper: Floats, values: Floats) -> Floats:
    """Back substitution, written out to run over very many small systems at once. Overwrites `values`."""
    for row in reversed(range(values.shape[-1])):
        values[..., row] /= upper[..., row, row]
        values[..., :row] -= upper[..., :row, row] * values[..., row, None]
    return values


def _fewest_gaps(model: Model) -> Ints:
    """The regressions may take the visits in any order. One that few subjects attend is better last."""
    orders = [np.arange(model.visits), np.argsort(-model.seen.sum(axis=0), kind="stable")]
    return min(orders, key=lambda order: int(follow_up(model.seen[:, order]).sum()))


def _reordered(state: Parameters, order: Ints) -> Parameters:
    return Parameters(state.by_visit[:, order], state.common, state.covariances[..., order[:, None], order])


def _from_each_visit(by_last: Floats, axis: int = 2) -> Floats:
    """Sums over each last visit and the later ones, in place."""
    visits = np.moveaxis(by_last, axis, 0)
    for visit in reversed(range(len(visits) - 1)):
        visits[visit] += visits[visit + 1]
    return by_last
