"""The likelihood of Diggle and Kenward (1994) with a probit link, and its exact gradient and Hessian.

The parameters are the outcome model's, then gamma, the coefficient of the squared outcome, and the dropout
model's. Derivatives are first taken as if every coefficient of the probit were free at each visit (a
*slot*), and the slots are then tied to the parameters.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.selection.cells import CellDesign
from reporting.stats.selection.dropout import Dropout
from reporting.stats.selection.outcomes import NormalPoint, Outcomes
from reporting.stats.selection.probit import leaving_curved, leaving_linear, log_probit


@dataclass(frozen=True)
class SelectionModel:
    outcomes: Outcomes
    dropout: Dropout
    curved: bool = False
    # Given, gamma acts on the standardised residual of these subjects, and not on everyone's outcome.
    swept: Bools | None = None

    @property
    def gamma(self) -> int:
        """Its position among the parameters. The squared outcome's coefficient follows it."""
        return self.outcomes.size

    @property
    def degree(self) -> int:
        return 1 + self.curved

    def free(self, *, gamma: bool) -> Bools:
        """The parameters that a fit moves, with gamma either among them or held."""
        unseen = [gamma, gamma and self.curved]
        return np.concatenate([np.ones(self.outcomes.size, bool), unseen, self.dropout.estimable])

    @cached_property
    def slope_design(self) -> CellDesign:
        """A slot for each visit, in the subjects on whom gamma acts."""
        acts = np.ones(len(self.outcomes.seen)) if self.swept is None else self.swept.astype(float)
        return CellDesign(
            np.repeat(acts[:, None, None], self.outcomes.visits, axis=1), np.empty((len(acts), 0))
        )

    @cached_property
    def slots(self) -> list[slice]:
        """Those of the coefficients, Σ, the unseen outcome, its square and the dropout model."""
        visits, coefficients = self.outcomes.visits, self.outcomes.design.size
        sizes = [coefficients, self.outcomes.size - coefficients, visits, visits, self.dropout.design.size]
        return [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]

    @cached_property
    def owners(self) -> Ints:
        """(slots,): the parameter that fills each."""
        visits, first = self.outcomes.visits, self.gamma + 2
        varying = [[0, 1 + visit] for visit in range(visits)]
        shared = 1 + visits + np.arange(self.dropout.design.shared.shape[1])
        unseen = np.repeat([self.gamma, self.gamma + 1], visits)
        return np.concatenate([np.arange(self.gamma), unseen, first + np.ravel(varying), first + shared])

    def at(self, parameters: Floats) -> "SelectionPoint":
        return SelectionPoint(self, parameters)


class SelectionPoint:
    """The model at one value of its parameters. Arrays are (subjects, visits) unless they say otherwise."""

    def __init__(self, model: SelectionModel, parameters: Floats) -> None:
        self.model, self.parameters = model, parameters
        self.normal = normal = NormalPoint(model.outcomes, parameters)
        *_, slopes, _, observed_terms = model.slots
        self.sd = np.sqrt(np.diag(normal.covariance))
        self.filled = parameters[model.owners]
        self.origin = np.zeros_like(normal.mean)
        if model.swept is not None:
            self.filled[slopes] /= self.sd
            self.origin = normal.mean
        # The probit's index is rest + slope x + bend x², where x is the outcome less its origin.
        self.rest = model.dropout.design.predict(self.filled[observed_terms])
        self.slope = model.slope_design.varying[..., 0] * self.filled[slopes]
        self.bend = parameters[model.gamma + 1]
        self.x = model.outcomes.values - self.origin

        index = self.rest + (self.slope + self.bend * self.x) * self.x
        self.staying = log_probit(-index[model.dropout.stays])

        self.leavers, visit = cell = np.nonzero(model.dropout.leaves)
        self.unseen = np.eye(model.outcomes.visits)[visit]
        row = normal.covariance[visit]
        # (leavers, visits): the weights that give the unseen outcome less its regression on the observed.
        self.contrast = self.unseen - np.einsum("iab,ib->ia", normal.precision[self.leavers], row)
        mean = (normal.mean - self.origin)[cell] + np.einsum("ia,ia->i", row, normal.pull[self.leavers])
        arguments = self.rest[cell], mean, np.einsum("ia,ia->i", row, self.contrast), self.slope[cell]
        if model.curved:
            self.leaving = leaving_curved(*arguments, np.full(len(mean), self.bend))
        else:
            self.leaving = leaving_linear(*arguments)
        self.value = normal.value + float(self.staying[0].sum() + self.leaving.value.sum())

    def expected_outcomes(self) -> Floats:
        """The mean of every outcome, given what was observed and the fact of dropping out."""
        pull = self.normal.pull.copy()
        pull[self.leavers] += self.leaving.first[1][:, None] * self.contrast
        return np.asarray(self.normal.mean + pull @ self.normal.covariance)

    def derivatives(self) -> tuple[Floats, Floats]:
        """The gradient and the Hessian."""
        size = len(self.filled)
        gradient, hessian = np.zeros(size), np.zeros((size, size))
        self._add_outcomes(gradient, hessian)
        self._add_leavers(gradient, hessian)
        self._add_stayers(gradient, hessian)
        return self._tied(gradient, hessian)

    def _add_outcomes(self, gradient: Floats, hessian: Floats) -> None:
        """The density's derivatives, and the second derivatives of the unseen outcome's moments."""
        normal, contrast, size = self.normal, self.contrast, self.model.outcomes.size
        by_mean, by_variance = self.leaving.first[1:3, :, None]
        pull, spread = np.zeros_like(normal.pull), np.zeros_like(normal.precision)
        pull[self.leavers] = by_mean * contrast
        half = contrast[:, :, None] * (by_mean * normal.pull[self.leavers] + by_variance * contrast)[:, None]
        spread[self.leavers] = half + half.swapaxes(1, 2)
        gradient[:size], hessian[:size, :size] = normal.derivatives(pull, spread)

    def _add_leavers(self, gradient: Floats, hessian: Floats) -> None:
        model, outcomes, leavers, contrast = self.model, self.model.outcomes, self.leavers, self.contrast
        coefficients, sigma, slopes, bends, observed_terms = model.slots
        swept = model.swept is not None
        by_mean = [
            outcomes.design.rows(leavers, contrast - swept * self.unseen),
            outcomes.pairs(contrast, self.normal.pull[leavers]),
        ]
        by_slope = model.slope_design.rows(leavers, self.unseen)
        jacobians = [
            (observed_terms, model.dropout.design.rows(leavers, self.unseen)),
            (slice(outcomes.size), np.concatenate(by_mean, axis=1)),
            (sigma, outcomes.pairs(contrast, contrast)),
            (slopes, by_slope),
            (bends, by_slope),
        ][: 3 + model.degree]
        # The gradient through the conditional mean and variance came with the outcomes', but for the origin.
        for i in (0, *range(3, len(jacobians))):
            gradient[jacobians[i][0]] += self.leaving.first[i] @ jacobians[i][1]
        if swept:
            weights = np.zeros_like(self.x)
            weights[model.dropout.leaves] = self.leaving.first[1]
            gradient[coefficients] -= outcomes.design.totals(weights)
        for i, j in combinations_with_replacement(range(len(jacobians)), 2):
            (rows, left), (columns, right) = jacobians[i], jacobians[j]
            _add(hessian, rows, columns, left.T @ (right * self.leaving.second[i, j, :, None]), i != j)

    def _add_stayers(self, gradient: Floats, hessian: Floats) -> None:
        model = self.model
        coefficients, _, slopes, bends, observed_terms = model.slots
        first, second = np.zeros((2, *self.x.shape))
        first[model.dropout.stays], second[model.dropout.stays] = -self.staying[1], self.staying[2]
        # Each group of slots, its design, and the factor with which that enters the index.
        parts: list[tuple[slice, CellDesign, Floats | float]] = [
            (slopes, model.slope_design, self.x),
            (observed_terms, model.dropout.design, 1.0),
        ]
        if model.curved:
            parts.insert(0, (bends, model.slope_design, self.x**2))
        if model.swept is not None:
            parts.append((coefficients, model.outcomes.design, -self.slope))
        for slots, design, factor in parts:
            gradient[slots] += design.totals(first * factor)
        for left, right in combinations_with_replacement(parts, 2):
            weights = second * left[2] * right[2]
            if left[0] is slopes and right[0] is coefficients:
                weights -= first
            _add(hessian, left[0], right[0], left[1].cross(weights, right[1]), left is not right)

    def _tied(self, gradient: Floats, hessian: Floats) -> tuple[Floats, Floats]:
        model = self.model
        jacobian = np.eye(len(self.parameters))[model.owners]
        curvature = np.zeros((len(self.parameters),) * 2)
        if model.swept is not None:
            _, sigma, slopes, *_ = model.slots
            visit = np.arange(model.outcomes.visits)
            variances, slope = sigma.start + visit * (visit + 3) // 2, self.filled[slopes]
            jacobian[slopes, model.gamma] = 1 / self.sd
            jacobian[slopes.start + visit, variances] = -slope / (2 * self.sd**2)
            curvature[variances, variances] = gradient[slopes] * 0.75 * slope / self.sd**4
            mixed = -gradient[slopes] / (2 * self.sd**3)
            curvature[model.gamma, variances] = curvature[variances, model.gamma] = mixed
        return gradient @ jacobian, jacobian.T @ hessian @ jacobian + curvature


def _add(hessian: Floats, rows: slice, columns: slice, block: Floats, mirrored: bool) -> None:
    hessian[rows, columns] += block
    if mirrored:
        hessian[columns, rows] += block.T
