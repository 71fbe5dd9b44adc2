"""Little's (1988) test that values are missing completely at random."""

from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.design_products import independent_columns

MOST_STEPS = 5000
SMALLEST_VARIANCE = 1e-8  # of a standardised column, or of any combination of them


@dataclass(frozen=True)
class LittleTest:
    patterns: int
    statistic: float = np.nan
    df: float = np.nan
    obstacle: str = ""  # why there is no statistic


def little_test(outcomes: Floats, complete: Floats) -> LittleTest:
    """`outcomes` is (subjects, visits), NaN where missing; `complete` is (subjects, columns), with no gap.

    The joint normal model is factored into the complete columns, whose estimates are the sample's, and the
    regression of the outcomes on them. So EM and the distances invert only visits-by-visits matrices.
    """
    seen = ~np.isnan(outcomes)
    patterns, pattern, sizes = np.unique(seen, axis=0, return_inverse=True, return_counts=True)
    if seen.all():
        return LittleTest(1, obstacle="nothing_missing")
    if not (patterns.T @ patterns).all():
        return LittleTest(len(patterns), obstacle="never_together")
    if (np.nanmin(outcomes, axis=0) == np.nanmax(outcomes, axis=0)).any():
        return LittleTest(len(patterns), obstacle="constant")

    outcomes = np.where(seen, (outcomes - np.nanmean(outcomes, axis=0)) / np.nanstd(outcomes, axis=0), 0)
    centred = complete - complete.mean(axis=0)
    basis = np.linalg.qr(np.column_stack([np.ones(len(seen)), centred[:, independent_columns(centred)]])).Q
    residuals, precision, obstacle = _regress_by_em(outcomes, basis, patterns, pattern, sizes)
    if obstacle:
        return LittleTest(len(patterns), obstacle=obstacle)

    columns = np.column_stack([residuals, basis[:, 1:] * np.sqrt(len(seen))])
    sums = np.add.reduceat(columns[np.argsort(pattern, kind="stable")], np.cumsum(sizes) - sizes)
    of_outcomes, of_complete = np.hsplit(sums, [seen.shape[1]])
    distances = np.einsum("pi,pij,pj->p", of_outcomes, precision, of_outcomes) + (of_complete**2).sum(axis=1)
    df = patterns.sum() - seen.shape[1] + (len(patterns) - 1) * of_complete.shape[1]
    return LittleTest(len(patterns), float((distances / sizes).sum()), int(df))


def _regress_by_em(
    outcomes: Floats, basis: Floats, patterns: Bools, pattern: Ints, sizes: Ints
) -> tuple[Floats, Floats, str]:
    """The residuals, zero where missing; each pattern's precision matrix, zero likewise; and any obstacle."""
    subjects, visits = outcomes.shape
    seen, both_seen = patterns[pattern], patterns[:, :, None] & patterns[:, None, :]
    mean, covariance = np.zeros_like(outcomes), np.eye(visits)
    for _ in range(MOST_STEPS):
        precision = np.linalg.inv(np.where(both_seen, covariance, np.eye(visits))) * both_seen
        residuals = (outcomes - mean) * seen
        filled = mean + np.einsum("si,sij->sj", residuals, precision[pattern]) @ covariance
        unseen = covariance - covariance @ np.tensordot(sizes / subjects, precision, 1) @ covariance
        new_mean = basis @ (basis.T @ filled)
        new_covariance = (filled - new_mean).T @ (filled - new_mean) / subjects + (unseen + unseen.T) / 2
        smallest = np.linalg.eigvalsh(new_covariance)[0]
        if smallest < SMALLEST_VARIANCE:
            return residuals, precision, "singular"
        # Relative to the smallest variance, or a slow slide to a singular matrix would pass for the end.
        if max(np.abs(new_mean - mean).max(), np.abs(new_covariance - covariance).max()) < 1e-6 * smallest:
            return residuals, precision, ""
        mean, covariance = new_mean, new_covariance
    return residuals, precision, "not_converged"
