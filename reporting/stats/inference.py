"""From replicates to an estimate with its interval: Rubin's rules, and the jackknife."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from reporting.stats.arrays import Floats


@dataclass(frozen=True)
class Estimate:
    """Estimates, their standard errors and degrees of freedom, as arrays of one shape."""

    value: Floats
    se: Floats
    df: Floats
    missing_information: Floats  # NaN unless pooled by Rubin's rules
    mc_error: Floats  # the Monte Carlo standard error of `value`; NaN likewise

    def half_width(self, alpha: float) -> Floats:
        return np.asarray(stdtrit(self.df, 1 - alpha / 2) * self.se)

    def p(self, margin: float) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(2 * stdtr(self.df, -np.abs(self.value - margin) / self.se))


def stacked(estimates: Iterable[Estimate]) -> Estimate:
    return Estimate(*map(np.concatenate, zip(*(vars(each).values() for each in estimates), strict=True)))


def plain(value: ArrayLike, se: ArrayLike, df: ArrayLike = np.inf) -> Estimate:
    """An estimate that no random draw went into."""
    values, errors, dfs, blank = np.broadcast_arrays(np.asarray(value, float), se, df, np.nan)
    return Estimate(values, errors.astype(float), dfs.astype(float), blank, blank)


def between_variance(estimates: Floats) -> Floats:
    """Over the last axis. Measured from the first imputation, so that equal estimates have exactly none."""
    return np.asarray((estimates - estimates[..., :1]).var(axis=-1, ddof=1))


def rubin(mean: Floats, within: Floats, between: Floats, count: int, complete_df: float) -> Estimate:
    """Rubin's rules with the degrees of freedom of Barnard and Rubin (1999)."""
    # Refits of imputations that give one estimate still differ by rounding.
    between = np.where(between <= 1e-16 * within, 0.0, between)
    added = (1 + 1 / count) * between
    total = within + added
    share = np.divide(added, total, out=np.zeros(np.shape(total)), where=total > 0)
    with np.errstate(divide="ignore"):
        observed_df = np.inf
        if np.isfinite(complete_df):
            observed_df = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - share)
        df = 1 / (share**2 / (count - 1) + 1 / np.asarray(observed_df))
    # Imputations that agree leave the plain analysis, which Barnard and Rubin's formula just misses.
    df = np.where(between == 0, complete_df, df)
    information = np.where(between == 0, 0.0, share + (1 - share) * 2 / (df + 3))
    return Estimate(np.asarray(mean), np.sqrt(total), df, information, np.sqrt(between / count))


@dataclass(frozen=True)
class Replicates:
    """One analysis of each imputed data set. The last axis runs over the imputations."""

    estimates: Floats
    variances: Floats
    complete_df: float = np.inf

    @classmethod
    def stacked(cls, parts: Sequence["Replicates"]) -> "Replicates":
        """Several arms' or several shifts' results as one, along a new first axis."""
        estimates, variances = [each.estimates for each in parts], [each.variances for each in parts]
        return cls(np.array(estimates), np.array(variances), parts[0].complete_df)

    @classmethod
    def joined(cls, batches: Sequence["Replicates"]) -> "Replicates":
        """Consecutive batches of imputations as one."""
        estimates, variances = [each.estimates for each in batches], [each.variances for each in batches]
        return cls(np.hstack(estimates), np.hstack(variances), batches[0].complete_df)

    def __getitem__(self, rows: int | slice) -> "Replicates":
        return Replicates(self.estimates[rows], self.variances[rows], self.complete_df)

    def pooled(self, between_times: Floats | float = 1) -> Estimate:
        """By Rubin's rules. A single data set, in which nothing is imputed, is its own result."""
        if self.estimates.shape[-1] == 1:
            return plain(self.estimates[..., 0], np.sqrt(self.variances[..., 0]), self.complete_df)
        between, count = between_times * between_variance(self.estimates), self.estimates.shape[-1]
        return rubin(
            self.estimates.mean(axis=-1), self.variances.mean(axis=-1), between, count, self.complete_df
        )

    def leaving_each_out(self) -> Estimate:
        """The pooled result without each imputation in turn: the jackknife for Monte Carlo error."""
        count = self.estimates.shape[-1]
        mean = self.estimates.mean(axis=-1, keepdims=True)
        squares = (self.estimates - mean) ** 2
        between = (squares.sum(axis=-1, keepdims=True) - squares * count / (count - 1)) / (count - 2)
        within = (self.variances.sum(axis=-1, keepdims=True) - self.variances) / (count - 1)
        means = (count * mean - self.estimates) / (count - 1)
        return rubin(means, within, np.maximum(between, 0), count - 1, self.complete_df)


def jackknife_covariance(left_out: Floats) -> Floats:
    """(k, k), from k statistics recomputed without each unit in turn: (units, k)."""
    centred = left_out - left_out.mean(axis=0)
    return np.asarray(centred.T @ centred * (1 - 1 / len(centred)))
