"""A function for each rule, and how a job's failure is reported."""

import logging
import os
import sys
import textwrap
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from reporting.audit.hashes import code_hash
from reporting.audit.manifest import write_manifest
from reporting.audit.provenance import Record
from reporting.errors import Refusal
from reporting.plan.schema import Layout, Plan
from reporting.results.files import Tables, join_tables, write_tables
from reporting.steps import output, stages, work
from reporting.steps.run import Run

_DATASET, _TRIAL = "dataset.pickle", "trial.pickle"


@dataclass(frozen=True)
class Job:
    run: Run
    name: str  # of the analysis
    inputs: list[Path]  # the folders that earlier jobs made
    output: Path
    draft: Path  # where to write; it becomes `output` once the job has succeeded


def read(job: Job) -> None:
    source = job.run.shared[job.output]
    # A refusal is not kept, since its cause may pass. Each analysis meets it anew, beside its other problems.
    with suppress(Refusal):
        work.save(job.draft / _DATASET, _read_as_hashed(job.run, source.file, source.layout))


def validate(job: Job) -> None:
    def read_once(path: Path, layout: Layout) -> Any:
        shared = job.run.dataset(path, layout) / _DATASET
        return work.load(shared) if shared.exists() else _read_as_hashed(job.run, path, layout)

    trial = stages.load(job.run.without_prose, job.name, read_once, blind=job.run.blind)
    work.save(job.draft / _TRIAL, trial)


def _read_as_hashed(run: Run, path: Path, layout: Layout) -> Any:
    from reporting.trial.read import read_dataset

    dataset = read_dataset(path, layout, run.columns)
    run.require_as_hashed(path)
    return dataset


def tabulate(job: Job) -> None:
    if job.output.name != "sweep":
        os.nice(5)  # the run waits for the sweep, so that should keep a whole core
    trial = work.load(job.inputs[0] / _TRIAL)
    write_tables(stages.PARTS[job.output.name](job.run.without_prose, job.name, trial), job.draft)


def draw(job: Job) -> None:
    stages.draw(job.run.plan, job.name, Tables(*job.inputs), job.draft, stages.HALVES[job.output.name])


def report(job: Job) -> None:
    """Assembles the analysis's whole folder. The appendix reads the very files that are published."""
    join_tables([folder for folder in job.inputs if folder.name in stages.PARTS], job.draft / "tables")
    for drawn in (folder for folder in job.inputs if folder.name in stages.HALVES):
        work.copy_files(drawn, job.draft / "figures")
    write_appendix(job.draft, job.run.plan, job.name, job.run.provenance[job.name])
    for font in job.run.plan.report.fonts:
        job.run.require_as_hashed(font)


def write_appendix(folder: Path, plan: Plan, name: str, provenance: Record) -> None:
    """Beside the folder's tables and figures, and then their manifest."""
    work.write_files(stages.documents(plan, name, folder, provenance), folder)
    write_manifest(folder, plan, name, provenance)


def publish(job: Job) -> None:
    work.copy_files(job.inputs[0], job.draft)
    output.set_aside(job.output.parent, job.name)


class Step(NamedTuple):
    run: Callable[[Job], None]
    imports: Callable[[Plan], None]  # what the fork server imports for it, once a run


STEPS = {
    "read": Step(read, stages.import_statistics),
    "validate": Step(validate, stages.import_statistics),
    "tabulate": Step(tabulate, stages.import_statistics),
    "draw": Step(draw, stages.import_drawing),
    "report": Step(report, stages.import_typesetting),
    "publish": Step(publish, lambda plan: None),
}


def run_step(run: Run, step: str, name: str, made: Path, inputs: list[Path]) -> None:
    """`made` is the folder to make, or the manifest that it will hold."""
    folder = made.parent if made.suffix else made
    with work.drafted(folder) as draft:
        STEPS[step].run(Job(run, name, inputs, folder, draft))
        if run.provenance[next(iter(run.provenance))]["code"] != code_hash():
            raise Refusal("The code or templates changed while the workflow was running. Run it again.")


def main(work_folder: str, step: str, name: str, made: str, *inputs: str) -> int:
    """One job. Its failure goes to its log (standard error), and in short to a note for the run's end."""
    folder, target = Path(work_folder), Path(made)
    _report_progress(folder, name)
    try:
        run_step(work.load(folder / work.RUN), step, name, target, list(map(Path, inputs)))
    except Exception as error:
        task = target.name if step in ("tabulate", "draw") else step
        log = (folder / name if step == "publish" else target.parent) / f"{task}.log"
        problems = _problems(error, task, target, log)
        with suppress(OSError):  # the disk may be full
            work.note_failure(folder, name, work.Failure(task, problems))
            print(error if isinstance(error, Refusal) else traceback.format_exc(), file=sys.stderr)
        return 1
    return 0


def _problems(error: Exception, task: str, target: Path, log: Path) -> list[str]:
    if isinstance(error, Refusal):
        return list(error.problems)
    if isinstance(error, OSError) and error.errno in output.CANNOT_WRITE:
        return [output.cannot_write(target.parent, error)]
    cause = textwrap.shorten(f"{type(error).__name__}: {error}", 200)
    return [f"The step {task} failed ({cause}). Its log is {log}"]


class _ProgressNote(logging.Handler):
    def __init__(self, path: Path) -> None:
        super().__init__(logging.INFO)
        self._path = path

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            self._path.write_text(self.format(record), "utf-8")


def _report_progress(folder: Path, name: str) -> None:
    """A long computation's progress goes to the log, and to a note that the terminal shows."""
    logger = logging.getLogger("reporting")
    logger.setLevel(logging.INFO)
    for handler in (logging.StreamHandler(), _ProgressNote(folder / work.PROGRESS)):
        handler.setFormatter(logging.Formatter(f"{name}: %(message)s"))
        logger.addHandler(handler)
