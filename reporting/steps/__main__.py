"""`python -m reporting.steps WORK STEP ANALYSIS OUTPUT [INPUT ...]`: one job of the workflow.

Progress goes to the terminal and the log (standard error); a failure goes to the log, and is left in a note
for the end of the run.
"""

import gc
import logging
import os
import sys
import traceback
from pathlib import Path

from reporting.errors import Refusal
from reporting.steps import output, work


def main(work_folder: str, step: str, name: str, made: str, *inputs: str) -> int:
    _show_progress(name)
    folder, target = Path(work_folder), Path(made)
    try:
        if step == "publish":
            output.publish(Path(inputs[0], "appendix"), target.parent)
        else:
            from reporting.steps.jobs import run_step  # publishing need not wait for these imports

            run_step(work.load(folder / work.RUN), step, name, target, list(map(Path, inputs)))
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        work.note_failure(folder, name, work.Failure(step, list(refusal.problems)))
        return 1
    except Exception as error:
        traceback.print_exc()
        log = folder / name / "publish.log" if step == "publish" else target.with_suffix(".log")
        problem = f"The step {step} failed ({type(error).__name__}: {error}). Its log is {log}"
        work.note_failure(folder, name, work.Failure(step, [problem]))
        return 1
    print(f"{step} finished", file=sys.stderr)
    return 0


def _show_progress(name: str) -> None:
    logger = logging.getLogger("reporting")
    logger.setLevel(logging.INFO)
    for stream in (sys.stdout, sys.stderr):
        handler = logging.StreamHandler(stream)
        handler.setFormatter(logging.Formatter(f"{name}: %(message)s"))
        logger.addHandler(handler)


if __name__ == "__main__":
    # A step is short and its arrays are freed by reference counts, so collecting would only slow its imports.
    gc.disable()
    # Matrix products change their last bits with the number of threads, whatever a profile grants.
    for library in ("OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):
        os.environ[f"{library}_THREADS"] = "1"
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    # Every file is closed by now, and taking the interpreter apart would add a tenth of a second a job.
    os._exit(status)
