"""The analyses of a yes/no outcome, each of many completed data sets at once.

Subjects that a model cannot tell apart share a row, so a data set is a count of responders a row.
"""

from copy import copy
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.design_products import Design
from reporting.stats.information import Information
from reporting.stats.logistic import Likelihood, binomial, chance_of, covariance, maximise
from reporting.stats.repeats import distinct_rows, independent_columns


@dataclass(frozen=True)
class Effects:
    """Each arm against the control, (data sets, arms); the control's own column is unused."""

    values: Floats
    variances: Floats


def stack_effects(parts: list[dict[str, Effects]]) -> dict[str, Effects]:
    return {
        measure: Effects(
            np.concatenate([part[measure].values for part in parts]),
            np.concatenate([part[measure].variances for part in parts]),
        )
        for measure in parts[0]
    }


class ResponderModel(Protocol):
    row: Ints  # (subjects,)
    trials: Floats  # (rows,)
    design: Design  # the effects depend on the responders through design.totals(responders)
    sparse: bool  # a fallback for sparse data is in use

    def analyse(self, responders: Floats) -> dict[str, Effects]:
        """By measure, for (data sets, rows) counts, which may be averages."""

    def linearise(self, responders: Floats, measure: str, arm: int) -> tuple[Effects, Floats]:
        """Also the gradient of one arm's effect in the totals: (data sets, terms)."""


def count_by_row(model: ResponderModel, chosen: Bools) -> Floats:
    return np.bincount(model.row[chosen], minlength=model.design.rows).astype(float)


def _against_control(values: Floats, matrix: Floats) -> Effects:
    variances = np.diagonal(matrix, axis1=1, axis2=2) + matrix[:, :1, 0] - 2 * matrix[:, 0]
    return Effects(values - values[:, :1], variances)


class LogisticModel:
    """Logistic regression on arm and covariates: the log odds ratio, and rates standardised over all rows.

    Adding subjects cannot separate data that were not separated. So the observed outcomes decide, once,
    between maximum likelihood and Firth's penalty, and no sweep changes method on the way.
    """

    def __init__(self, arm: Ints, covariates: Floats, responded: Bools, observed: Bools) -> None:
        self.arms = int(arm.max()) + 1
        matrix = np.column_stack([arm[:, None] == np.arange(self.arms), covariates])
        kept = independent_columns(matrix)
        rows, self.row = distinct_rows(matrix[:, kept])
        self.design, self.trials = Design(rows), np.bincount(self.row).astype(float)
        self._by_arm = np.ascontiguousarray(rows[:, : self.arms].T)
        self._in_arm = self._by_arm.T
        self._sizes = self.trials @ self._in_arm
        self._noise = np.diag(1 / self._sizes)  # the rates' covariance for a residual variance of 1

        seen = binomial(
            self.design, np.bincount(self.row, responded & observed), np.bincount(self.row, observed)
        )
        self.sparse = not independent_columns(matrix[observed][:, kept]).all() or bool(maximise(seen)[1][0])

        self._start, _ = maximise(replace(seen, precision=np.full(self.design.terms, 0.5)))
        likely = self.trials * chance_of(self.design.predictor(self._start))
        if self.sparse:
            self._start, _ = maximise(
                replace(binomial(self.design, likely, self.trials), firth=True), self._start
            )
        self._expected = self.design.totals(likely)
        self._covariance = covariance(replace(seen, trials=self.trials), self._start)[0]

    def allowing_for_terms(self) -> Self:
        """The same model, with the allowance in the rates' variance that analysis of covariance makes.

        Fitted coefficients shrink the residuals, and add variance where the arms differ in the covariates.
        """
        subjects = self._sizes.sum()
        at_average = np.tile(self.design.totals(self.trials[None]) / subjects, (self.arms, 1))
        at_average[:, : self.arms] = np.eye(self.arms)
        inverse = Information(self.design, self.trials[None], np.zeros(self.design.terms)).inverse()[0]
        shrinkage = max(subjects - self.design.terms, 1) / (subjects - self.arms)
        allowing = copy(self)
        allowing._noise = at_average @ inverse @ at_average.T / shrinkage
        return allowing

    def _fit(self, responders: Floats) -> tuple[Likelihood, Floats]:
        data = replace(binomial(self.design, responders, self.trials), firth=self.sparse)
        # A first step from the observed outcomes' fit needs no pass over the rows.
        start = self._start + (self.design.totals(responders) - self._expected) @ self._covariance
        return data, maximise(data, np.clip(start, self._start - 1, self._start + 1))[0]

    def _chances(self, coefficients: Floats) -> Floats:
        """(data sets, arms, rows): each row's chance of response had it been in each arm."""
        slopes = coefficients * (np.arange(self.design.terms) >= self.arms)
        # The odds against are a row's times an arm's, so one exponential serves all arms.
        with np.errstate(over="ignore"):
            chances = np.exp(self.design.predictor(-slopes))[:, None] * np.exp(
                -coefficients[:, : self.arms, None]
            )
        chances += 1
        return np.asarray(np.reciprocal(chances, out=chances))

    def analyse(self, responders: Floats) -> dict[str, Effects]:
        return self._effects(*self._fit(responders))

    def _effects(self, data: Likelihood, coefficients: Floats) -> dict[str, Effects]:
        chances = self._chances(coefficients)
        fitted = np.einsum("dar,ar->dr", chances, self._by_arm)
        rates, rate_covariance = self._standardise(data.successes, chances, fitted)
        return {
            "risk_difference": _against_control(rates, rate_covariance),
            "odds_ratio": _against_control(
                coefficients[:, : self.arms], data.information(fitted).inverse(self.arms)
            ),
            "response_rate": Effects(rates, np.diagonal(rate_covariance, axis1=1, axis2=2)),
        }

    def _standardise(self, responders: Floats, chances: Floats, fitted: Floats) -> tuple[Floats, Floats]:
        """Each arm's rate, and the robust covariance of Ye, Bannick, Yi and Shao (2023)."""
        sizes, subjects, own = self._sizes, self._sizes.sum(), np.arange(self.arms)
        observed = responders @ self._in_arm
        expected = chances * self.trials
        # [data set, arm predicted, arm summed over]
        sums = expected @ self._in_arm
        products = (chances * responders[:, None]) @ self._in_arm
        squares = (self.trials * fitted**2) @ self._in_arm
        means = sums.sum(axis=2) / subjects
        # Zero at a maximum of the likelihood. Adding it back undoes Firth's pull towards one half.
        residual = (observed - sums[:, own, own]) / sizes
        rates = np.clip(means + residual, 0, 1)

        spread = np.maximum(observed - 2 * products[:, own, own] + squares - sizes * residual**2, 0)
        if self.sparse:
            # Half a responder and half a non-responder, or an arm with none would have no variance.
            spread += (rates**2 + (1 - rates) ** 2) / 2
        free = np.maximum(sizes - 1, 1)
        sds = np.sqrt(spread / free)
        unexplained = sds[:, :, None] * sds[:, None] * self._noise
        with_outcome = (products - sums * (observed / sizes)[:, None]) / free
        among = expected @ chances.transpose(0, 2, 1) - subjects * means[:, None] * means[:, :, None]
        explained = (with_outcome + with_outcome.transpose(0, 2, 1) - among / (subjects - 1)) / subjects
        # The second part estimates a variance by a difference, which in a tiny trial can swamp the first.
        total = unexplained + explained
        usable = (_against_control(rates, total).variances[:, 1:] > 0).all(axis=1)
        usable &= (total[:, own, own] > 0).all(axis=1)
        return rates, np.where(usable[:, None, None], total, unexplained)

    def linearise(self, responders: Floats, measure: str, arm: int) -> tuple[Effects, Floats]:
        data, coefficients = self._fit(responders)
        direct, through_fit = np.zeros((2, *coefficients.shape))
        if measure == "odds_ratio":
            through_fit[:, [arm, 0]] = 1, -1
        else:
            chances = self._chances(coefficients)
            for each, sign in ((arm, 1), (0, -1)):
                weights = self.trials * (1 / self._sizes.sum() - self._in_arm[:, each] / self._sizes[each])
                slopes = sign * weights * chances[:, each] * (1 - chances[:, each])
                through_fit[:, self.arms :] += self.design.totals(slopes)[:, self.arms :]
                through_fit[:, each] += slopes.sum(axis=1)
                direct[:, each] = sign / self._sizes[each]
        fitted = chance_of(self.design.predictor(coefficients))
        information = (data.augmented(fitted) if self.sparse else data).information(fitted)
        gradient = direct + information.solve(through_fit)
        return self._effects(data, coefficients)[measure], gradient


class StratifiedModel:
    """The Cochran-Mantel-Haenszel risk difference, with the variance of Sato (1989)."""

    def __init__(self, arm: Ints, stratum: Ints, responded: Bools, observed: Bools) -> None:
        self._shape = (int(stratum.max()) + 1, int(arm.max()) + 1)
        self.row = np.ravel_multi_index((stratum, arm), self._shape)
        self.trials = np.bincount(self.row, minlength=int(np.prod(self._shape))).astype(float)
        self._sizes = sizes = self.trials.reshape(self._shape)
        self._pairs = np.maximum(sizes + sizes[:, :1], 1)
        self._weights = (sizes * sizes[:, :1] / self._pairs).sum(axis=0)
        self.comparable = self._weights > 0  # (arms,) some stratum holds both the arm and the control
        self._weights[~self.comparable] = np.nan

        features = np.eye(self._shape[1]) * (sizes[:, :1] / self._pairs)[:, None]
        features[:, 0] -= sizes / self._pairs
        self.design = Design((features / self._weights).reshape(len(self.trials), -1))
        informative = observed & (self.design.matrix[self.row] != 0).any(axis=1)
        responders, seen = (
            np.bincount(arm, each, self._shape[1]) for each in (informative & responded, informative)
        )
        self.sparse = bool(((responders == 0) | (responders == seen)).any())

    def analyse(self, responders: Floats) -> dict[str, Effects]:
        counts, sizes = responders.reshape(-1, *self._shape), self._sizes
        if self.sparse:
            # As for the logistic model: the variance is that of rates drawn in by half a subject.
            counts = (counts * sizes.sum(axis=0) + sizes / 2) / (sizes.sum(axis=0) + 1)
        control, control_size = counts[:, :, :1], sizes[:, :1]
        linear = (
            sizes**2 * control - control_size**2 * counts + sizes * control_size * (control_size - sizes) / 2
        )
        constant = (counts * (control_size - control) + control * (sizes - counts)) / (2 * self._pairs)
        difference = self.design.totals(counts.reshape(responders.shape))
        variances = difference * (linear / self._pairs**2).sum(axis=1) + constant.sum(axis=1)
        return {"cmh_risk_difference": Effects(self.design.totals(responders), variances / self._weights**2)}

    def linearise(self, responders: Floats, measure: str, arm: int) -> tuple[Effects, Floats]:
        return self.analyse(responders)[measure], np.tile(np.eye(self._shape[1])[arm], (len(responders), 1))
