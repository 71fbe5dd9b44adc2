"""Reading and validating a million-row ADaM file: python -m benchmarks.reading [SEED]"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

from reporting.plan.load import parse_plan
from reporting.trial.build import load_trial

ROWS = 1_000_000
SHAPES = {"20,000 subjects, 10 visits, 5 parameters": (10, 5), "200,000 subjects, 5 visits": (5, 1)}
FORMATS = ("csv", "xpt", "parquet")


def adam_frame(seed: int, visits: int, parameters: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    subjects = ROWS // visits // parameters
    subject, parameter, visit = np.indices((subjects, parameters, visits)).reshape(3, -1)
    site, arm = rng.integers(100, 200, subjects), rng.integers(0, 4, subjects)
    base = rng.normal(50, 10, (subjects, parameters))[subject, parameter]
    change = rng.normal(0, 3, subjects)[subject] + rng.normal(arm[subject], 4)
    change[visit >= rng.geometric(0.05, subjects)[subject]] = np.nan
    columns = {
        "STUDYID": "BENCH-301",
        "USUBJID": np.array([f"BENCH-301-{s}-{k:06d}" for k, s in enumerate(site)])[subject],
        "SITEID": site.astype(str)[subject],
        "TRT01P": np.array(["Placebo", "Low dose", "Middle dose", "High dose"])[arm[subject]],
        "AGE": rng.integers(18, 85, subjects)[subject],
        "SEX": rng.choice(["F", "M"], subjects)[subject],
        "ITTFL": "Y",
        "PARAMCD": np.array([f"PARAM{k}" for k in range(parameters)])[parameter],
        "AVISIT": np.array([f"Week {k + 1}" for k in range(visits)])[visit],
        "AVISITN": visit + 1,
        "AVAL": base + change,
        "BASE": base,
        "CHG": change,
        "ANL01FL": "Y",
        "DTYPE": "",
    }
    return pd.DataFrame(columns).sample(frac=1, random_state=seed)


def write(path: Path, seed: int, visits: int, parameters: int) -> None:
    frame = adam_frame(seed, visits, parameters)
    if path.suffix == ".xpt":
        pyreadstat.write_xport(frame, path, file_format_version=5)
    elif path.suffix == ".csv":
        frame.to_csv(path, index=False)
    else:
        frame.to_parquet(path, index=False)


def read_and_validate(path: Path, visits: int) -> tuple[float, float, float]:
    """Seconds, CPU seconds and the process's peak GB."""
    analysis = {
        "data": {"file": path.name, "where": {"PARAMCD": "PARAM0", "ANL01FL": "Y", "DTYPE": ""}},
        "subject": "USUBJID",
        "arm": {"column": "TRT01P", "control": "Placebo"},
        "visit": {"column": "AVISIT", "order": [f"Week {k + 1}" for k in range(visits)], "primary": "Week 5"},
        "outcome": {"column": "CHG", "better": "higher"},
        "covariates": {"BASE": "numeric", "SITEID": "categorical"},
        "auxiliary": {"AGE": "numeric", "SEX": "categorical"},
    }
    start, cpu = time.perf_counter(), time.process_time()
    plan = parse_plan({"study": {"id": "B", "title": "B"}, "analyses": {"a": analysis}}, path.parent)
    load_trial(plan.analyses["a"])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, time.process_time() - cpu, peak / 1e9


def main(seed: int = 1) -> None:
    # A process for each task, so that the peak is the reader's alone.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for shape, (visits, parameters) in SHAPES.items():
            for suffix in FORMATS:
                path = Path(folder, f"adeff.{suffix}")
                pool.submit(write, path, seed, visits, parameters).result()
                seconds, cpu, peak = pool.submit(read_and_validate, path, visits).result()
                size = path.stat().st_size / 1e6
                print(f"{suffix:8}{shape:42}{size:4.0f} MB {seconds:5.1f} s ({cpu:.1f} CPU) {peak:5.2f} GB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
