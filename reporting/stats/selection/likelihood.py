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
from reporting.stats.sparse import weighted_cross


@dataclass(frozen=True)
class SelectionModel:
    outcomes: Outcomes
    dropout: Dropout
    curved: bool = False
    # (subjects, visits). Given, gamma acts on the standardised residual there, and not on every outcome.
    swept: Bools | None = None

    @property
    def gamma(self) -> int:
        """Its position among the parameters."""
        return self.outcomes.size

    @property
    def unseen(self) -> slice:
        """The positions of gamma and of the squared outcome's coefficient."""
        return slice(self.gamma, self.gamma + 2)

    @property
    def degree(self) -> int:
        return 1 + self.curved

    @property
    def variances(self) -> Ints:
        """The positions of the diagonal of Σ."""
        visit = np.arange(self.outcomes.visits)
        return self.outcomes.design.size + visit * (visit + 3) // 2

    def free(self, *, gamma: bool) -> Bools:
        """The parameters that a fit moves, with gamma either among them or held."""
        unseen = [gamma, gamma and self.curved]
        return np.concatenate([np.ones(self.outcomes.size, bool), unseen, self.dropout.estimable])

    @cached_property
    def acts(self) -> Floats:
        """(subjects, visits): 1 where gamma acts."""
        return np.ones(self.outcomes.seen.shape) if self.swept is None else self.swept.astype(float)

    @cached_property
    def slope_design(self) -> CellDesign:
        """A slot for each visit."""
        return CellDesign(self.acts.T[:, None].copy(), np.empty((len(self.acts), 0)))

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
        # The probit's index is rest + slope x + quadratic x², where x is the outcome less its origin.
        self.rest = model.dropout.design.predict(self.filled[observed_terms])
        self.slope = model.acts * self.filled[slopes]
        self.quadratic = parameters[model.gamma + 1]
        self.x = model.outcomes.values - self.origin

        index = self.rest + (self.slope + self.quadratic * self.x) * self.x
        self.staying = log_probit(-index[model.dropout.stays])

        self.leavers, visit = cell = np.nonzero(model.dropout.leaves)
        self.unseen = np.eye(model.outcomes.visits)[visit]
        row = normal.covariance[visit]
        # (leavers, visits): the weights that give the unseen outcome less its regression on the observed.
        self.contrast = self.unseen - normal.solve(model.outcomes.pattern[self.leavers], row)
        mean = (normal.mean - self.origin)[cell] + np.einsum("ia,ia->i", row, normal.score[self.leavers])
        arguments = self.rest[cell], mean, np.einsum("ia,ia->i", row, self.contrast), self.slope[cell]
        if model.curved:
            self.leaving = leaving_curved(*arguments, np.full(len(mean), self.quadratic))
        else:
            self.leaving = leaving_linear(*arguments)
        self.value = normal.value + float(self.staying[0].sum() + self.leaving.value.sum())

    def expected_outcomes(self) -> Floats:
        """The mean of every outcome, given what was observed and the fact of dropping out."""
        return np.asarray(self.normal.mean + self._score @ self.normal.covariance)

    def gradient(self) -> Floats:
        return self._tied(self._slot_gradient)

    def hessian(self) -> Floats:
        model, outcomes = self.model, self.model.outcomes
        hessian = np.zeros((len(self.filled),) * 2)
        # A pattern has one visit of dropout, and so one contrast.
        pattern, patterns = outcomes.pattern[self.leavers], len(outcomes.groups) + 1
        contrast = np.zeros((patterns, outcomes.visits))
        contrast[pattern] = self.contrast
        from_dropout = (
            np.bincount(pattern, self._contrast_weights, patterns)[:, None, None]
            * contrast[..., None]
            * contrast[:, None]
        )
        hessian[: outcomes.size, : outcomes.size] = self.normal.hessian(self._score, from_dropout[:-1])
        self._add_leavers(hessian)
        self._add_stayers(hessian)
        hessian = self._tied(self._tied(hessian).T)
        if model.swept is not None:
            slopes = model.slots[2]
            by_slope, variances = self._slot_gradient[slopes], model.variances
            hessian[variances, variances] += by_slope * 0.75 * self.filled[slopes] / self.sd**4
            hessian[model.gamma, variances] -= by_slope / (2 * self.sd**3)
            hessian[variances, model.gamma] = hessian[model.gamma, variances]
        return hessian

    @cached_property
    def _score(self) -> Floats:
        score = self.normal.score.copy()
        score[self.leavers] += self.leaving.first[1][:, None] * self.contrast
        return score

    @property
    def _contrast_weights(self) -> Floats:
        """(leavers,): the weight of the contrast's outer product in the derivative in Σ."""
        return np.asarray(2 * self.leaving.first[2] - self.leaving.first[1] ** 2)

    def _tied(self, by_slot: Floats) -> Floats:
        """From derivatives in the slots to those in the parameters, on the first axis."""
        model, slopes = self.model, self.model.slots[2]
        # Before these and after them, each slot is one parameter.
        tied = slice(model.gamma, model.gamma + 4 * model.outcomes.visits)
        ties = (np.arange(len(self.parameters))[:, None] == model.owners[tied]).astype(float)
        if model.swept is not None:
            own = np.arange(model.outcomes.visits)
            ties[model.gamma, own] = 1 / self.sd
            ties[model.variances, own] = -self.filled[slopes] / (2 * self.sd**2)
        by_parameter = ties @ by_slot[tied]
        by_parameter[: tied.start] += by_slot[: tied.start]
        by_parameter[model.owners[tied.stop :]] = by_slot[tied.stop :]
        return np.asarray(by_parameter)

    def _by_cell(self, stayers: Floats, leavers: Floats | float = 0.0) -> Floats:
        cells = np.zeros_like(self.x)
        cells[self.model.dropout.stays], cells[self.model.dropout.leaves] = stayers, leavers
        return cells

    @cached_property
    def _slot_gradient(self) -> Floats:
        model, first = self.model, self.leaving.first
        coefficients, _, slopes, quadratics, observed_terms = model.slots
        gradient = np.zeros(len(self.filled))
        from_dropout = (self.contrast.T * self._contrast_weights) @ self.contrast
        gradient[: model.outcomes.size] = self.normal.gradient(self._score, from_dropout)
        by_rest = self._by_cell(-self.staying[1], first[0])
        gradient[observed_terms] = model.dropout.design.totals(by_rest)
        x = self.x[model.dropout.stays]
        for power, slots in enumerate([slopes, quadratics][: model.degree], start=1):
            by_power = self._by_cell(-self.staying[1] * x**power, first[2 + power])
            gradient[slots] = model.slope_design.totals(by_power)
        if model.swept is not None:
            gradient[coefficients] -= model.outcomes.design.totals(by_rest * self.slope)
        return gradient

    def _add_leavers(self, hessian: Floats) -> None:
        """Those on whom gamma acts, in all but the dropout model's own block."""
        model, outcomes = self.model, self.model.outcomes
        own = np.flatnonzero(model.acts[model.dropout.leaves])
        leavers, contrast, unseen = self.leavers[own], self.contrast[own], self.unseen[own]
        _, sigma, slopes, quadratics, observed_terms = model.slots
        by_mean = outcomes.design.rows(leavers, contrast if model.swept is None else contrast - unseen, 0)
        # The derivatives of the arguments of `leaving`, in their order, each as blocks of slots.
        jacobians = [
            model.dropout.design.rows(leavers, unseen, observed_terms.start),
            [*by_mean, (sigma, outcomes.pairs(contrast, self.normal.score[leavers]))],
            [(sigma, outcomes.pairs(contrast, contrast))],
            [(slopes, unseen)],
            [(quadratics, unseen)],
        ][: 3 + model.degree]
        blocks = [(argument, *block) for argument, each in enumerate(jacobians) for block in each]
        second = self.leaving.second[..., own]
        for first, other in combinations_with_replacement(blocks, 2):
            (i, rows, left), (j, columns, right) = first, other
            if j:
                _add(hessian, rows, columns, weighted_cross(left, second[i, j], right), first is not other)

    def _add_stayers(self, hessian: Floats) -> None:
        """And the leavers in the dropout model's own block."""
        model = self.model
        coefficients, _, slopes, quadratics, observed_terms = model.slots
        second = self._by_cell(self.staying[2])
        # Each group of slots, its design, and the factor with which that enters the index.
        parts: list[tuple[slice, CellDesign, Floats | float]] = [
            (slopes, model.slope_design, self.x),
            (observed_terms, model.dropout.design, 1.0),
        ]
        if model.curved:
            parts.insert(0, (quadratics, model.slope_design, self.x**2))
        if model.swept is not None:
            parts.append((coefficients, model.outcomes.design, -self.slope))
        for left, right in combinations_with_replacement(parts, 2):
            weights = second * left[2] * right[2]
            if left[0] is slopes and right[0] is coefficients:
                weights += self._by_cell(self.staying[1])
            if left is right and left[0] is observed_terms:
                weights[model.dropout.leaves] = self.leaving.second[0, 0]
            _add(hessian, left[0], right[0], left[1].cross(weights, right[1]), left is not right)


def _add(hessian: Floats, rows: slice, columns: slice, block: Floats, mirrored: bool) -> None:
    hessian[rows, columns] += block
    if mirrored:
        hessian[columns, rows] += block.T
