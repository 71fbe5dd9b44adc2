"""Responders, statistics alone: python -m benchmarks.responders [SEED] [--largest] [--mice CELLS]

Each job imputes, then makes every table of the sweep: estimates, grid, boundary and tipping points.
`--mice` times that many of the grid's 121 cells in R, with the same imputation count, and scales up.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.imputation import Job, time_job
from reporting.analyses import stages
from tests.support.responders import responder_trial
from tests.support.trials import Simulated

STEPS = np.linspace(-2.5, 2.5, 11).tolist()
SUBJECTS = IMPUTATIONS = 1000


def made(seed: int, kind: str = "yes_no", **options: object) -> Simulated:
    trial, analysis = responder_trial(seed, kind, **options)
    return Simulated(trial, analysis, trial.outcome)


def on_the_grid(seed: int, measure: str, refit_all: bool = False) -> Simulated:
    delta = {"active": STEPS, "control": STEPS, "refit_all": refit_all}
    return made(
        seed, subjects=SUBJECTS, imputation={"count": IMPUTATIONS}, delta=delta, test={"measure": measure}
    )


def impute_and_sweep(job: Simulated) -> None:
    stages.sweep(job.trial, job.analysis, stages.impute(job.trial, job.analysis, 0, "primary"))


def jobs(seed: int, largest: bool) -> Iterator[Job]:
    """Smaller trials go first, since the peak memory is the process's so far."""
    grid = "1,000 imputations, 11 x 11, "
    yield Job(grid + "risk difference", impute_and_sweep, on_the_grid(seed, "risk_difference"), 10)
    yield Job(grid + "odds ratio", impute_and_sweep, on_the_grid(seed, "odds_ratio"), 10)
    yield Job(grid + "refit_all", impute_and_sweep, on_the_grid(seed, "odds_ratio", refit_all=True))
    trials = [{"subjects": 300, "visits": 6}, {"subjects": 2000, "visits": 12, "arms": 4, "sites": 20}]
    trials += [{"subjects": 20_000, "visits": 12, "arms": 4, "sites": 100}] * largest
    for shape in trials:
        yield Job("Yes/no, all defaults", impute_and_sweep, made(seed, gaps=0.05, **shape))
        yield Job("Threshold, all defaults", impute_and_sweep, made(seed, "threshold", gaps=0.05, **shape))


def time_mice(seed: int, cells: int) -> None:
    trial = on_the_grid(seed, "odds_ratio").trial
    table = pd.DataFrame({"arm": trial.arm, "baseline": trial.covariates[0].values, "y": trial.outcome[:, 0]})
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "trial.csv"), index=False)
        command = ["Rscript", str(Path(__file__).with_suffix(".R")), str(path), str(IMPUTATIONS), str(cells)]
        seconds = float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    whole = seconds / cells * len(STEPS) ** 2
    print(f"mice, odds ratio, the grid alone: {seconds:.1f} s for {cells} cells, so {whole:,.0f} s for all")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int, nargs="?", default=2)
    parser.add_argument("--largest", action="store_true")
    parser.add_argument("--mice", type=int, choices=range(1, 122), metavar="CELLS")
    options = parser.parse_args()
    with threadpool_limits(1):
        for each in jobs(options.seed, options.largest):
            time_job(each)
        if options.mice:
            time_mice(options.seed, options.mice)
