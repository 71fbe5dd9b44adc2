"""Whole runs, from the command to the PDF: python -m benchmarks.workflow [PLAN ...]

Without a plan: the two-group trial, then a submission of 40 analyses on a generated trial.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from reporting.resources import ROOT
from reporting.steps.launch import snakemake_command
from tests.support.trials import random_trial


def time_run(title: str, plan: Path, folder: Path) -> float:
    """The peak is that of the largest process: a run holds one job for each core."""
    command = snakemake_command(plan.absolute(), folder / "results")
    with (folder / "screen.txt").open("w") as screen:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=screen, stderr=screen)
        _, status, usage = os.wait4(process.pid, 0)
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    if status:
        sys.exit((folder / "screen.txt").read_text())
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{title:50}{seconds:7.1f} s ({cpu:.1f} CPU) {peak / 1e9:5.2f} GB", flush=True)
    return seconds


def time_plan(plan: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        time_run(plan.stem, plan, Path(folder))
        time_run(f"{plan.stem}, with nothing to do", plan, Path(folder))


def write_submission(
    folder: Path, analyses: int, seed: int = 1, subjects: int = 400, visits: int = 5
) -> Path:
    """One long file with a parameter for each analysis, as in ADaM."""
    frames, plans = [], {}
    subject, visit = np.indices((subjects, visits)).reshape(2, -1)
    for number in range(analyses):
        trial = random_trial(seed + number, subjects=subjects, visits=visits).trial
        columns = {
            "PARAMCD": f"P{number}",
            "USUBJID": subject,
            "ARM": np.array(trial.arms)[trial.arm[subject]],
            "AVISIT": np.array(trial.visits)[visit],
            "BASE": trial.covariates[0].values[subject],
            "AVAL": trial.outcome.ravel(),
        }
        frames.append(pd.DataFrame(columns))
        plans[f"endpoint-{number + 1}"] = {
            "data": {"file": "adeff.csv", "where": {"PARAMCD": f"P{number}"}},
            "subject": "USUBJID",
            "arm": {"column": "ARM", "control": trial.arms[0]},
            "visit": {"column": "AVISIT", "order": list(trial.visits), "primary": trial.visits[-1]},
            "outcome": {"column": "AVAL", "better": "higher"},
            "covariates": {"BASE": "numeric"},
        }
    pd.concat(frames).to_csv(folder / "adeff.csv", index=False)
    plan = folder / f"{analyses}-analyses.yaml"
    plan.write_text(yaml.safe_dump({"study": {"id": "B", "title": "B"}, "analyses": plans}, sort_keys=False))
    return plan


def main(*plans: str) -> None:
    for plan in plans or [ROOT / "examples" / "reference" / "two-group.yaml"]:
        time_plan(Path(plan))
    if not plans:
        with tempfile.TemporaryDirectory() as folder:
            time_plan(write_submission(Path(folder), 40))


if __name__ == "__main__":
    main(*sys.argv[1:])
