"""Which of the things in an output folder a run must move aside, and which it must not touch."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from reporting.audit import runlog
from reporting.audit.hashes import file_hash
from reporting.audit.layout import OVERVIEW
from reporting.audit.manifest import holds_results, is_current
from reporting.audit.provenance import Record
from reporting.steps.output import is_vacant


class Survey(NamedTuple):
    stale: list[str]  # ours, but not what this run would write
    in_the_way: list[str]  # not ours, where this run would write


def survey(output: Path, wanted: Mapping[str, Record], log: list[Record], *, afresh: bool = False) -> Survey:
    """`wanted` has each analysis's provenance, and is empty for a refused plan."""
    ours = runlog.published(log)
    present = {path.name for path in output.iterdir() if holds_results(path)}
    occupied = sorted(name for name in present | wanted.keys() if not is_vacant(output / name))
    in_the_way = [name for name in occupied if name not in present | ours]
    current = set() if afresh else {name for name in wanted if is_current(output / name, wanted[name])}
    stale = [name for name in occupied if name not in current and name not in in_the_way]

    overview = {name: file_hash(output / name) for name in OVERVIEW if (output / name).is_file()}
    if not (wanted and current == wanted.keys() and _last_run_wrote(overview, wanted, log)):
        stale += [name for name in overview if name in ours or len(wanted) > 1]
    return Survey(stale, in_the_way)


def _last_run_wrote(overview: dict[str, str], wanted: Mapping[str, Record], log: list[Record]) -> bool:
    """Whether it wrote these very files, of the same analyses in the same order."""
    if not log or log[-1].get("files") != overview:
        return False
    shown = [(name, result.get("fingerprint")) for name, result in log[-1]["analyses"].items()]
    return shown == [(name, provenance["fingerprint"]) for name, provenance in wanted.items()]
