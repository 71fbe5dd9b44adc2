"""All selection fits and both sweeps: python -m benchmarks.selection [PLAN ...]

Without a plan: the bundled `selection` case, then generated trials of growing size.
"""

import resource
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from reporting.analyses.selection import selection
from reporting.plan.load import load_plan
from reporting.plan.schema import Analysis
from reporting.resources import ROOT
from reporting.trial.build import load_trial
from reporting.trial.model import Trial
from tests.support.trials import random_trial

# Subjects, arms, visits and sites. The first is the shape of the DIA antidepressant trial.
SHAPES = [(172, 2, 4, 0), (400, 3, 5, 0), (2_000, 2, 8, 20), (20_000, 4, 12, 100)]


def time_selection(name: str, trial: Trial, analysis: Analysis) -> None:
    """The peak is the process's so far, so smaller trials go first."""
    start, cpu = time.perf_counter(), time.process_time()
    with threadpool_limits(1):
        selection(trial, analysis)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{name:50}{seconds:7.2f} s ({cpu:.2f} CPU) {peak / 1e9:5.2f} GB", flush=True)


def time_plan(path: Path) -> None:
    for name, analysis in load_plan(path).analyses.items():
        time_selection(f"{path.stem}: {name}", load_trial(analysis), analysis)


def time_generated(seed: int = 2) -> None:
    for subjects, arms, visits, sites in SHAPES:
        # An effect of about five standard errors, so that there is a tipping point to solve for.
        effect = 5 * (2 * arms / subjects) ** 0.5
        made = random_trial(
            seed, subjects=subjects, arms=arms, visits=visits, sites=sites, gaps=0.05, effect=effect
        )
        time_selection(
            f"{subjects:,} subjects, {arms} arms, {visits} visits, {sites} sites", made.trial, made.analysis
        )


if __name__ == "__main__":
    for plan in sys.argv[1:] or [ROOT / "examples/reference/selection.yaml"]:
        time_plan(Path(plan))
    if not sys.argv[1:]:
        time_generated()
