"""MMRM and imputation, statistics alone: python -m benchmarks.imputation [SEED] [--largest]

Trials of 12 visits have four arms and 100 sites. `--largest` adds those of 20,000 subjects.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from reporting.analyses.ancova import ancova
from reporting.analyses.continuous import fit_deltas
from reporting.analyses.impute import impute
from reporting.analyses.mmrm import mmrm
from tests.support.trials import Simulated, random_trial

JACKKNIFE = {"method": "conditional_mean"}


def fit_mmrm(made: Simulated) -> None:
    mmrm(made.trial, made.analysis)


def twelve_deltas(made: Simulated) -> None:
    """Impute under MAR, then analyse and pool at the primary visit for each delta."""
    imputations = impute(made.trial, made.analysis, np.random.default_rng(0))
    fits = fit_deltas(made.trial, made.analysis, ancova(made.trial), imputations, "mar")
    fits.effect(1, shifts=(1,)).at(np.linspace(-1, 0, 12)[:, None])


def fill_everything(made: Simulated) -> None:
    """Make every missing value, at each visit and under each strategy."""
    imputations = impute(made.trial, made.analysis, np.random.default_rng(0))
    for strategy in imputations.strategies:
        for visit in range(len(made.trial.visits)):
            for _ in imputations.filled(strategy, visit):
                pass


@dataclass(frozen=True)
class Job:
    name: str
    work: Callable[[Simulated], None]
    made: Simulated
    goal: float | None = None  # seconds


def jobs(seed: int, largest: bool) -> Iterator[Job]:
    """Smaller trials go first, since the peak memory is the process's so far."""

    def trial(subjects: int, visits: int, gaps: float, **imputation: object) -> Simulated:
        arms, sites = (4, 100) if visits == 12 else (2, 0)
        return random_trial(
            seed, subjects=subjects, visits=visits, gaps=gaps, arms=arms, sites=sites, imputation=imputation
        )

    # The shape of the DIA antidepressant trial.
    yield Job("500 imputations, 12 deltas", twelve_deltas, trial(172, 4, 0.01, count=500), 0.22)
    yield Job("Jackknife, 12 deltas", twelve_deltas, trial(172, 4, 0.01, **JACKKNIFE), 0.37)
    yield Job("MMRM with Kenward-Roger", fit_mmrm, trial(1000, 10, 0.05), 2)
    yield Job(
        "1,000 imputations, every visit", fill_everything, trial(1000, 10, 0.05, count=1000, strategies=[]), 3
    )
    yield Job("Jackknife, 12 deltas", twelve_deltas, trial(1000, 10, 0.05, **JACKKNIFE))
    for subjects, goal in [(2_000, None), (20_000, 60)][: 1 + largest]:
        bayesian, jackknife = trial(subjects, 12, 0.1), trial(subjects, 12, 0.1, **JACKKNIFE)
        yield Job("MMRM with Kenward-Roger", fit_mmrm, bayesian)
        yield Job("2,000 imputations, every visit, 4 strategies", fill_everything, bayesian, goal)
        yield Job("Jackknife, every visit, 4 strategies", fill_everything, jackknife)


def time_job(job: Job) -> None:
    start, cpu = time.perf_counter(), time.process_time()
    job.work(job.made)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    shape = "{:,} x {}".format(*job.made.trial.outcome.shape)
    goal = f"  goal {job.goal} s" if job.goal else ""
    print(f"{shape:12}{job.name:46}{seconds:7.2f} s ({cpu:.2f} CPU) {peak / 1e9:5.2f} GB{goal}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int, nargs="?", default=2)
    parser.add_argument("--largest", action="store_true")
    options = parser.parse_args()
    with threadpool_limits(1):
        for job in jobs(options.seed, options.largest):
            time_job(job)
