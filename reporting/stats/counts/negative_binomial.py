"""Negative binomial regression of many vectors of counts on one design, all fitted together.

Newton's method moves the coefficients and the dispersion at once, and stops the dispersion at zero, the
Poisson limit. Standard errors come from the observed information of both, as in SAS's PROC GENMOD.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.counts.dispersion import Tally, log_term_derivatives, tally
from reporting.stats.design_products import Design
from reporting.stats.information import Information

MOST_STEPS = 200
# The last step's squared length, in standard errors. A level of a covariate with no event has no finite
# coefficient, but it too passes this test, once its expected events are as few; the others are then right.
LAST_STEP = 1e-11
# A step that moves no log rate by more than this cannot overshoot: see stats/logistic.py.
LONGEST_MOVE = 1.5
SHORT_STEP = 0.05  # in every coefficient of a standardised design: too short to be worth that check


class NoMaximum(ArithmeticError):
    """Newton's method did not settle."""


@dataclass(frozen=True)
class Derivatives:
    """The score and the observed information of each fit, at its coefficients and dispersion."""

    score: Floats  # (fits, terms)
    information: Information
    mixed: Floats  # (fits, terms): the information between the coefficients and the dispersion
    dispersion_score: Floats  # (fits,)
    dispersion_information: Floats  # (fits,)
    typical_mean: Floats  # (fits,)

    @cached_property
    def drift(self) -> Floats:
        """(fits, terms): how far the best coefficients fall as the dispersion rises by 1."""
        return self.information.solve(self.mixed)

    @cached_property
    def profile_information(self) -> Floats:
        """(fits,): the information in the dispersion, with the coefficients at their best."""
        return np.asarray(self.dispersion_information - np.vecdot(self.mixed, self.drift))


class Likelihood(Protocol):
    @property
    def design(self) -> Design: ...

    def of(self, fits: Ints | Bools) -> Self: ...

    def derivatives(self, coefficients: Floats, dispersion: Floats) -> Derivatives: ...


@dataclass(frozen=True)
class Counts:
    design: Design
    exposure: Floats  # (rows,), above zero
    events: Floats  # (fits, rows)
    tally: Tally

    def of(self, fits: Ints | Bools) -> Self:
        return replace(self, events=self.events[fits], tally=self.tally.of(fits))

    def derivatives(self, coefficients: Floats, dispersion: Floats) -> Derivatives:
        mean = np.exp(self.design.predictor(coefficients))
        mean *= self.exposure
        return derivatives_at(self, mean, dispersion)


def counts(design: Design, exposure: Floats, events: Floats) -> Counts:
    events = np.atleast_2d(np.asarray(events, float))
    return Counts(design, exposure, events, tally(events))


def derivatives_at(data: Counts, mean: Floats, dispersion: Floats) -> Derivatives:
    """`mean` is each row's expected count, (fits, rows)."""
    design, a = data.design, dispersion[:, None]
    shrink = a * mean
    shrink += 1
    np.reciprocal(shrink, out=shrink)
    damped = mean * shrink
    residual = data.events - mean
    residual *= shrink
    mixed = residual * damped
    weights = a * mixed
    weights += damped
    first, second = np.add(log_term_derivatives(dispersion, mean, damped), data.tally.derivatives(dispersion))
    damped_events = data.events * damped
    return Derivatives(
        design.totals(residual),
        Information(design, weights, np.zeros(design.terms)),
        design.totals(mixed),
        first - damped_events.sum(axis=1),
        -second - np.vecdot(damped_events, damped),
        mean.mean(axis=1),
    )


@dataclass(frozen=True)
class CountFit:
    coefficients: Floats  # (fits, terms)
    dispersion: Floats  # (fits,) zero at the Poisson limit, where it counts as known
    derivatives: Derivatives

    @property
    def dispersion_variance(self) -> Floats:
        information = self.derivatives.profile_information
        return np.divide(1, information, out=np.zeros(len(information)), where=self.dispersion > 0)

    def covariance_with(self, gradient: Floats) -> tuple[Floats, Floats]:
        """Of a function of the coefficients with that gradient: with them, and with the dispersion."""
        gradient, drift = np.broadcast_to(gradient, self.coefficients.shape).copy(), self.derivatives.drift
        with_dispersion = -np.vecdot(gradient, drift) * self.dispersion_variance
        return self.derivatives.information.solve(gradient) - drift * with_dispersion[
            :, None
        ], with_dispersion

    def variance(self, gradient: Floats) -> Floats:
        """(fits,), of a function of the coefficients with that gradient, (terms,) or (fits, terms)."""
        return np.asarray(np.vecdot(gradient, self.covariance_with(gradient)[0]))


def fit_counts(data: Counts, start: CountFit | None = None) -> CountFit:
    """The design's first term is the intercept. `start` is one fit to other counts of the same subjects."""
    fits = len(data.events)
    if start:
        return maximise(data, *_first_step(data, start))
    coefficients = np.zeros((fits, data.design.terms))
    coefficients[:, 0] = np.log(data.events.sum(axis=1) / data.exposure.sum())
    return maximise(data, coefficients, np.full(fits, 0.5))


def _first_step(data: Counts, start: CountFit) -> tuple[Floats, Floats]:
    """All fits share the start's means and its information, so only their scores need a pass."""
    mean, dispersion = data.exposure * np.exp(data.design.predictor(start.coefficients)), start.dispersion
    shrink = 1 / (1 + dispersion * mean)
    damped = mean * shrink
    rise = log_term_derivatives(dispersion, mean, damped)[0] + data.tally.derivatives(dispersion)[0]
    score = data.design.totals((data.events - mean) * shrink)
    at = replace(start.derivatives, score=score, dispersion_score=rise - data.events @ damped[0])
    step, change, _ = _step(data.design, at, dispersion)
    return start.coefficients + step, dispersion + change


def maximise(data: Likelihood, coefficients: Floats, dispersion: Floats) -> CountFit:
    """From these starting values, which it overwrites."""
    fits = len(dispersion)
    moving, unsettled = np.arange(fits), data
    for _ in range(MOST_STEPS):
        at = unsettled.derivatives(coefficients[moving], dispersion[moving])
        step, change, length = _step(data.design, at, dispersion[moving])
        coefficients[moving] += step
        dispersion[moving] += change
        going = ~(length < LAST_STEP)
        if not going.any():
            whole = at if len(moving) == fits else data.derivatives(coefficients, dispersion)
            return CountFit(coefficients, dispersion, whole)
        # Setting the settled fits aside costs a pass over them all at the end, so it waits until it pays.
        if going.mean() < 0.25:
            moving, unsettled = moving[going], unsettled.of(going)
    raise NoMaximum


def dispersion_change(slope: Floats, information: Floats, dispersion: Floats, typical_mean: Floats) -> Floats:
    """Newton's step, bounded, since the likelihood is concave in the dispersion only near its maximum."""
    concave, unit = information > 0, 1 / typical_mean
    newton = np.where(concave, slope / np.where(concave, information, 1), np.copysign(np.inf, slope))
    fall = np.where(dispersion > 0.1 * unit, 0.6 * dispersion, dispersion)
    return np.asarray(np.clip(newton, -fall, dispersion + unit))


def _step(design: Design, at: Derivatives, dispersion: Floats) -> tuple[Floats, Floats, Floats]:
    """The changes in the coefficients and the dispersion, and their squared length in standard errors."""
    alone = at.information.solve(at.score)
    slope = at.dispersion_score - np.vecdot(at.mixed, alone)
    change = dispersion_change(slope, at.profile_information, dispersion, at.typical_mean)
    coefficient_length = np.vecdot(at.score, alone)
    step = alone - at.drift * change[:, None]
    if np.abs(step).max() > SHORT_STEP:
        # Far from the maximum the coefficients go first, and not too far.
        far = (np.abs(design.predictor(step)).max(axis=1) > LONGEST_MOVE) & (coefficient_length > 1e-2)
        step[far], change[far] = alone[far], 0
        step /= np.maximum(np.abs(design.predictor(step)).max(axis=1, keepdims=True) / LONGEST_MOVE, 1)
    return step, change, coefficient_length + slope * change
