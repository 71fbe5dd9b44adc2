"""`runs.jsonl`: a line when an attempt starts and a line when it ends, each chained to the one before."""

import fcntl
import getpass
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from reporting.audit.hashes import value_hash
from reporting.audit.provenance import Record

NAME = "runs.jsonl"
FORMAT = 1


class RunLog:
    """An open log. Whoever holds it has the output folder to themselves."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        file.seek(0)
        content = file.read()
        self.records = [record for line in content.splitlines() if (record := _parse(line))]
        self._previous = _line_hash(content.splitlines()[-1]) if content else None
        # A line cut short by a power failure stays as it is, and the next starts below it.
        self._unfinished_line = bool(content) and not content.endswith(b"\n")

    def append(self, event: str, attempt: int, **details: object) -> None:
        time = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        record = {"format": FORMAT, "event": event, "attempt": attempt, "time": time, "user": _user()}
        record |= {**details, "previous": self._previous}
        record["hash"] = value_hash(record)
        line = json.dumps(record, separators=(",", ":")).encode()
        self._file.write(b"\n" * self._unfinished_line + line + b"\n")
        self._file.flush()
        os.fsync(self._file.fileno())
        self.records.append(record)
        self._previous, self._unfinished_line = _line_hash(line), False


@contextmanager
def open_log(output: Path, on_wait: Callable[[], object]) -> Iterator[RunLog]:
    """Waits for any other run. The system drops the lock with the process, so a kill leaves none behind."""
    with (output / NAME).open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(file, fcntl.LOCK_EX)
        yield RunLog(file)


def read_log(output: Path) -> tuple[list[Record], list[str]]:
    """The records that are as they were written, and what is wrong with the rest."""
    records, faults = [], []
    previous = None
    for number, line in enumerate((output / NAME).read_bytes().splitlines(), start=1):
        record = _parse(line)
        if record is None:
            faults.append(f"{NAME}: the chain is broken at line {number}, which was changed or cut short.")
        elif record["format"] > FORMAT:
            faults.append(
                f"{NAME}: line {number} is from a later release. Upgrade tipping-report to read it."
            )
        else:
            records.append(record)
            if record["previous"] != previous:
                faults.append(
                    f"{NAME}: the chain is broken before line {number}: a line was changed, removed or added."
                )
        previous = _line_hash(line)
    return records, faults


def records_in(output: Path) -> list[Record]:
    """The sound records, if the folder has a log."""
    return read_log(output)[0] if (output / NAME).is_file() else []


def publications(records: list[Record], analysis: str) -> list[Record]:
    """What each attempt that ended with the analysis in place recorded of it."""
    results = (record["analyses"].get(analysis, {}) for record in records)
    return [result for result in results if "manifest" in result]


def published(records: list[Record]) -> set[str]:
    """The names of the folders and files that the recorded attempts wrote."""
    endings = [record for record in records if record["event"] == "ended"]
    results = [item for ending in endings for item in ending["analyses"].items()]
    folders = {name for name, result in results if result["status"] == "published"}
    return folders | {name for ending in endings for name in ending["files"]}


def _parse(line: bytes) -> Record | None:
    try:
        record = dict(json.loads(line))
    except (ValueError, TypeError):
        return None
    content = {key: value for key, value in record.items() if key != "hash"}
    return record if record.get("hash") == value_hash(content) else None


def _line_hash(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have a number and no name
        return f"uid {os.getuid()}"
