"""Every measurement is of a fresh process, so that none inherits another's caches or memory."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from reporting.resources import ROOT

PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Measured:
    seconds: float
    gigabytes: float
    # What a job says of its own work: the estimate and standard error show that two did the same.
    estimate: float | None = None
    se: float | None = None
    extrapolated: bool = False


def command(arguments: Sequence[object], folder: Path) -> Measured:
    """From start to exit. Memory is the peak of all its processes together."""
    return Measured(*_run(arguments, folder)[:2])


def product(job: str, plan: Path) -> Measured:
    """One of `benchmarks.jobs`, by its own clock."""
    return _self_timed([sys.executable, "-m", "benchmarks.jobs", job, plan], ROOT)


def peer(script: str, *arguments: object) -> Measured:
    """One of the R scripts, by its own clock: starting R and loading packages are not counted."""
    return _self_timed(["Rscript", f"{script}.R", *arguments], PEERS)


def r_version(package: str) -> str | None:
    with suppress(FileNotFoundError):
        asked = ["Rscript", "-e", f"cat(format(packageVersion('{package}')))"]
        return subprocess.run(asked, capture_output=True, text=True, check=False).stdout or None
    return None


def _self_timed(arguments: Sequence[object], folder: Path) -> Measured:
    _, gigabytes, screen = _run(arguments, folder)
    return Measured(gigabytes=gigabytes, **json.loads(screen.splitlines()[-1]))


def _run(arguments: Sequence[object], folder: Path) -> tuple[float, float, str]:
    words, finished, samples = list(map(str, arguments)), threading.Event(), []

    def watch(parent: psutil.Process) -> None:
        while not finished.wait(0.25):
            with suppress(psutil.Error):
                samples.append(sum(each.memory_info().rss for each in [parent, *parent.children(True)]))

    with tempfile.TemporaryFile("w+") as screen:
        start = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, stdout=screen, stderr=screen)
        threading.Thread(target=watch, args=[psutil.Process(process.pid)], daemon=True).start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        finished.set()
        screen.seek(0)
        text = screen.read()
    if process.returncode:
        raise RuntimeError(f"{shlex.join(words)} failed:\n{text}")
    # Samples can miss a short peak. The kernel knows the largest single process's exactly.
    largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds, max([largest, *samples]) / 1e9, text
