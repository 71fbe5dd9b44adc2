"""One run: the plan, the hashes of what it reads, and where each step's work is kept.

Every work path ends in a hash of all that the step is given. A result is therefore current exactly when its
path exists, whatever the time stamps say.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from reporting.audit.hashes import code_hash, file_hash, value_hash
from reporting.audit.provenance import Record, describe_inputs, input_files, provenance
from reporting.audit.versions import versions
from reporting.errors import Refusal
from reporting.plan import limits
from reporting.plan.schema import Analysis, Layout, Plan, Source
from reporting.plan.text import check_file

# Not in the output folder, because work files hold subjects' data and must not be filed.
WORK = Path(".snakemake", "tipping-report")
SHARED = "_shared"

PROSE = ("estimand", "interpretation")
WORDING = ("outcome.label", "outcome.unit")
GRIDS = ("delta.active", "delta.control", "pattern_mixture.d", "pattern_mixture.d_slope")
DOCUMENT = ("reporting/document/", "templates/")
FIGURES = ("reporting/figures/", "reporting/display/", *DOCUMENT)


class Scope(NamedTuple):
    """What a step does not depend on. It gets those keys at their defaults, so it cannot come to."""

    without_keys: tuple[str, ...]
    without_code: tuple[str, ...]
    seeded: bool = False


SCOPES = {
    "validate": Scope((*PROSE, *WORDING, *GRIDS), FIGURES),
    "impute": Scope((*PROSE, *WORDING, *GRIDS), FIGURES, seeded=True),
    "diagnose": Scope((*PROSE, *GRIDS), FIGURES),
    "select": Scope((*PROSE, *GRIDS), FIGURES),
    "sweep": Scope(PROSE, FIGURES, seeded=True),
    "draw_diagnose": Scope((*PROSE, *GRIDS), DOCUMENT),
    "draw_select": Scope((*PROSE, *GRIDS), DOCUMENT),
    "draw_sweep": Scope(PROSE, DOCUMENT, seeded=True),
}


@dataclass(frozen=True)
class Run:
    plan: Plan
    output: Path
    work: Path
    hashes: dict[Path, str]  # "" for a file that cannot be read, which `validate` then explains
    provenance: dict[str, Record]
    paths: dict[tuple[str, str], Path] = field(default_factory=dict)  # by analysis and step
    views: dict[Path, Analysis] = field(default_factory=dict)  # what the step that makes a path is given
    shared: dict[Path, Source] = field(default_factory=dict)  # files that would otherwise be read twice

    @cached_property
    def columns(self) -> list[str]:
        """Those that any analysis names, so that one reading of a large file serves them all."""
        return sorted({name for analysis in self.plan.analyses.values() for name in analysis.columns})

    def dataset_path(self, file: Path, layout: Layout) -> Path:
        key = [file.name, layout, self.columns, self.hashes[file], code_hash(without=FIGURES), versions()]
        return self.work / SHARED / f"read-{_short(key)}"


def work_folder(output: Path) -> Path:
    return WORK / _short(str(output.resolve()))


def plan_run(plan: Plan, output: Path) -> Run:
    sha256 = cache(_hash_if_readable)
    files = {name: input_files(plan, name) for name in plan.analyses}
    hashes = {path: sha256(path) for roles in files.values() for path in roles.values()}
    records = {name: provenance(plan, name, describe_inputs(files[name], sha256)) for name in plan.analyses}
    run = Run(plan, output, work_folder(output), hashes, records)
    readers: Counter[Path] = Counter()
    for name, analysis in plan.analyses.items():
        _place_steps(run, name)
        for source in analysis.files.values():
            path = run.dataset_path(source.file, source.layout)
            readers[path] += 1
            if readers[path] > 1:
                run.shared[path] = source
    return run


def _place_steps(run: Run, name: str) -> None:
    analysis = run.plan.analyses[name]
    contents = [run.hashes[source.file] for source in analysis.files.values()]
    for step, scope in SCOPES.items():
        view = _at_defaults(analysis, scope.without_keys)
        seed = run.plan.seed if scope.seeded else None
        key = [contents, view.model_dump_json(), seed, code_hash(without=scope.without_code), versions()]
        path = run.work / name / f"{step}-{_short(key)}"
        run.paths[name, step], run.views[path] = path, view
    path = run.work / name / f"report-{_short(run.provenance[name])}"
    run.paths[name, "report"], run.views[path] = path, analysis


Section = TypeVar("Section", bound=BaseModel)


def _at_defaults(section: Section, keys: tuple[str, ...]) -> Section:
    for key in keys:
        first, _, rest = key.partition(".")
        value: Any
        if rest:
            value = _at_defaults(getattr(section, first), (rest,))
        else:
            value = type(section).model_fields[first].get_default(call_default_factory=True)
        section = section.model_copy(update={first: value})
    return section


def _hash_if_readable(path: Path) -> str:
    try:
        check_file(path, limits.FILE_BYTES)
        return file_hash(path)
    except (Refusal, OSError):
        return ""


def _short(value: object) -> str:
    return value_hash(value)[:16]
