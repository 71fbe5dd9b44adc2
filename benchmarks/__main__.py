"""Time and peak memory of the product, and of its peers in R, on trials generated afresh."""

import argparse
import os
import platform
import re
import secrets
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks import markdown, measure
from benchmarks.suites import SUITES, Bench


def describe_machine(seed: int) -> str:
    peers = (f"{name} {measure.r_version(name) or 'absent'}" for name in ("base", "mice", "mmrm", "rbmi"))
    return (
        f"Seed {seed}. {platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB, load {os.getloadavg()[0]:.1f}. "
        f"Python {platform.python_version()}. R {', '.join(peers)}."
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; by default all")
    parser.add_argument(
        "--only", default="", metavar="REGEX", help="the rows to run, such as '^2000 .*Python'"
    )
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="by default a new one")
    parser.add_argument("--plan", type=Path, help="a two-arm trial to use as the antidepressant trial")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")

    print(describe_machine(options.seed))
    with TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.seed, re.compile(options.only).search, options.plan)
        for name in options.suites or SUITES:
            rows = SUITES[name](bench)
            print(f"\n{markdown.heading(next(rows))}")
            for row in rows:
                print(markdown.row(row), flush=True)


if __name__ == "__main__":
    main()
