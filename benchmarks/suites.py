"""What is measured. Each suite gives the rows of one table, as they are ready."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from benchmarks import measure, studies
from benchmarks.features import FEATURES, feature_keys, resampled
from benchmarks.measure import Measured
from benchmarks.studies import ANTIDEPRESSANT, KINDS, TWO_GROUP, Keys
from reporting.resources import ROOT
from reporting.steps.stages import PARTS

Rows = Iterator[list[str]]

ONE_VISIT: Keys = {"subjects": 1_000}
MANY_VISITS: Keys = {"subjects": 1_000, "visits": 10, "gaps": 0.05}
LARGE: Keys = {"visits": 12, "gaps": 0.1, "arms": 4, "sites": 100}
SIZES: dict[int, Keys] = {200: {"visits": 4, "gaps": 0.1, "sites": 5}, 2_000: LARGE, 20_000: LARGE}

NOTEBOOK = """
import sys, pandas, yaml
from reporting.api import analyse
keys = yaml.safe_load(open(sys.argv[1]))["analyses"]["primary"]
analyse(pandas.read_csv(keys["data"]["file"]), keys).figures
"""
INTERFACES: dict[str, Callable[[Path], list[object]]] = {
    "snakemake": lambda plan: [
        *(Path(sys.executable).with_name("snakemake"), "--snakefile", ROOT / "Snakefile"),
        *("--configfile", plan, "--config", "output=results"),
    ],
    "command": lambda plan: [Path(sys.executable).with_name("tipping-report"), "run", plan],
    "Python": lambda plan: [sys.executable, "-c", NOTEBOOK, plan],
}


@dataclass(frozen=True)
class Bench:
    scratch: Path
    seed: int
    wanted: Callable[[str], object]  # of a row's title
    own_plan: Path | None

    def folder(self) -> Path:
        return Path(mkdtemp(dir=self.scratch))

    def trial(self, shape: Keys) -> Keys:
        if shape is ANTIDEPRESSANT and self.own_plan:
            return studies.own_trial(self.own_plan)
        return _elsewhere(studies.generated, self.folder(), self.seed, shape)[0]

    def plan(self, keys: Keys) -> Path:
        return studies.write_plan(self.folder() / "plan.yaml", {"primary": keys})

    def whole_run(self, plan: Path, interface: str = "snakemake") -> Measured:
        return measure.command(INTERFACES[interface](plan), self.folder())


def _elsewhere(function: Callable, *arguments: object) -> object:
    """A child starts with its parent's peak memory, so the parent must hold no large data."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def _seconds(value: float) -> str:
    return f"{value:,.0f} s" if value >= 100 else f"{value:#.{3 if value >= 1 else 2}g} s"


def _cost(measured: Measured) -> list[str]:
    return [_seconds(measured.seconds), f"{measured.gigabytes:.2f} GB"]


def _deltas(count: int) -> list[float]:
    return np.linspace(-1.5, 0, count).round(6).tolist()


def _swept(imputation: Keys, active: int, control: int = 0) -> Keys:
    delta = {"active": _deltas(active), "control": _deltas(control) or [0]}
    return {"imputation": imputation | {"strategies": ["mar"]}, "delta": delta}


def peers(bench: Bench) -> Rows:
    yield ["Work", "tipping-report", "Memory", "Peer", "Its time", "Ratio", "Goal", "Estimates (SE)"]
    by_mice, by_rbmi = _swept({"count": 1_000}, 61), _swept({"count": 500}, 12)
    jackknife = _swept({"method": "conditional_mean"}, 12)
    responder = KINDS["yes/no"] | _swept({"count": 1_000}, 11, 11) | {"test": {"measure": "odds_ratio"}}
    d61, d12, d11 = (",".join(map(str, _deltas(count))) for count in (61, 12, 11))
    mice, expert = ("mice", "mice", 1_000, d61, "lm"), ("mice with lm.fit", "mice", 1_000, d61, "lm.fit")
    rbmi, condmean = ("rbmi", "rbmi", 500, d12), ("rbmi", "rbmi", "jackknife", d12)
    logreg = ("mice", "mice-logreg", 1_000, d11)
    # The title, the trial, the product's keys and job, the peer's name, script and arguments, and the goal.
    contests = [
        ("Two-group: 1,000 imputations, 61 deltas", TWO_GROUP, by_mice, "sweep", mice, 2_000),
        ("Two-group: the same", TWO_GROUP, by_mice, "sweep", expert, 20),
        ("Two-group: whole run to the PDF", TWO_GROUP, by_mice, None, mice, 25),
        ("Antidepressant: 500 imputations, 12 deltas", ANTIDEPRESSANT, by_rbmi, "sweep", rbmi, 500),
        ("Antidepressant: jackknife, 12 deltas", ANTIDEPRESSANT, jackknife, "sweep", condmean, 100),
        ("Antidepressant: all defaults, whole run to the PDF", ANTIDEPRESSANT, {}, None, rbmi, 10),
        ("MMRM with Kenward-Roger, 1,000 subjects, 10 visits", MANY_VISITS, {}, "mmrm", ("mmrm", "mmrm"), 20),
        ("Yes/no: 1,000 imputations, 11 × 11 grid", ONE_VISIT, responder, "sweep", logreg, None),
    ]
    timed: dict[tuple[object, ...], Measured] = {}
    for title, shape, keys, job, (name, *script), goal in contests:
        if not bench.wanted(title):
            continue
        plan = bench.plan(bench.trial(shape) | keys)
        ours = measure.product(job, plan) if job else bench.whole_run(plan)
        aim = f"{goal:,}×" if goal else ""
        if not measure.r_version(name.split()[0]):
            yield [title, *_cost(ours), name, "not installed", "", aim, ""]
            continue
        if tuple(script) not in timed:
            timed[*script] = measure.peer(script[0], studies.export_for_r(plan), *script[1:])
        theirs = timed[*script]
        time = _seconds(theirs.seconds) + (", extrapolated" if theirs.extrapolated else "")
        both = " and ".join(f"{each.estimate:.3f} ({each.se:.3f})" for each in (ours, theirs)) if job else ""
        yield [title, *_cost(ours), name, time, f"{theirs.seconds / ours.seconds:,.0f}×", aim, both]


def steps(bench: Bench) -> Rows:
    yield ["Work", "Time", "Memory", "Goal"]
    thousand = {"imputation": {"count": 1_000, "strategies": ["mar"]}}
    square = _swept({"count": 1_000}, 61, 61)
    threshold = KINDS["threshold"] | _swept({"count": 1_000}, 11, 11)
    records = [
        ("Two-group: 1,000 imputations, 61 × 61 grid", TWO_GROUP, square, "sweep", "0.1 s"),
        ("1,000 imputations of 1,000 subjects at 10 visits", MANY_VISITS, thousand, "impute", "3 s, 1 GB"),
        ("Threshold: 1,000 imputations, 11 × 11 grid", ONE_VISIT, threshold, "sweep", "10 s, 1 GB"),
        ("Selection models and sweeps: antidepressant", ANTIDEPRESSANT, {}, "select", "3 s"),
    ]
    for title, shape, keys, job, goal in records:
        if bench.wanted(title):
            yield [title, *_cost(measure.product(job, bench.plan(bench.trial(shape) | keys))), goal]
    if bench.wanted(title := "Selection models and sweeps: the bundled case"):
        yield [title, *_cost(measure.product("select", ROOT / "examples/reference/selection.yaml")), "1 s"]
    for subjects, visits, parameters, columns in ((20_000, 10, 5, 40), (200_000, 5, 1, 15)):
        for kind in ("csv", "xpt"):
            if bench.wanted(
                title := f"Read a million rows: {kind}, {columns} columns, {subjects:,} subjects"
            ):
                path = bench.folder() / f"adeff.{kind}"
                keys = _elsewhere(studies.million_rows, path, bench.seed, visits, parameters, columns)
                yield [title, *_cost(measure.product("read", bench.plan(keys))), "10 s, 2 GB"]


def scale(bench: Bench) -> Rows:
    yield ["Subjects", "Analysis", *INTERFACES]
    for subjects, shape in SIZES.items():
        for kind, keys in KINDS.items():
            chosen = [each for each in INTERFACES if bench.wanted(f"{subjects} {kind} {each}")]
            if chosen:
                plan = bench.plan(bench.trial(shape | {"subjects": subjects}) | keys)
                yield [f"{subjects:,}", kind, *_through(bench, plan, chosen)]


def features(bench: Bench) -> Rows:
    yield ["Analysis", "Subjects", *INTERFACES]
    for title, times in product(FEATURES, (1, 10)):
        if chosen := [each for each in INTERFACES if bench.wanted(f"{title} {times}x {each}")]:
            subjects, keys = _elsewhere(resampled, feature_keys(title), bench.folder(), bench.seed, times)
            yield [title, f"{subjects:,}", *_through(bench, bench.plan(keys), chosen)]


def _through(bench: Bench, plan: Path, chosen: list[str]) -> list[str]:
    return [", ".join(_cost(bench.whole_run(plan, each))) if each in chosen else "" for each in INTERFACES]


def floor(bench: Bench) -> Rows:
    """What a run cannot beat on any number of cores: its longest part, and all that is not statistics."""
    yield ["Subjects", "Analysis", *(f"`{part}` alone" for part in PARTS), "Without statistics", "Floor"]
    large = ((2_000, "continuous"), (2_000, "threshold"), (20_000, "continuous"))
    trials = [(TWO_GROUP, "two-group", _swept({"count": 1_000}, 61))]
    trials += [(LARGE | {"subjects": subjects}, kind, KINDS[kind]) for subjects, kind in large]
    for shape, kind, keys in trials:
        if bench.wanted(f"{(subjects := shape['subjects'])} {kind}"):
            plan, folder = bench.plan(bench.trial(shape) | keys), bench.folder()
            parts = [measure.product(f"whole {part}", plan).seconds for part in PARTS]
            measure.command(INTERFACES["snakemake"](plan), folder)
            plan.write_text(plan.read_text().replace("A simulated trial", "A new title"))
            reworded = measure.command(INTERFACES["snakemake"](plan), folder).seconds
            yield [f"{subjects:,}", kind, *map(_seconds, (*parts, reworded, max(parts) + reworded))]


def reruns(bench: Bench) -> Rows:
    yield ["Plan", "First run", "Memory", "With nothing to do"]
    for title, count in (("1 analysis", 1), ("40 analyses", 40)):
        if bench.wanted(title):
            folder, shape = bench.folder(), {"subjects": 400, "visits": 5, "gaps": 0.05}
            analyses = enumerate(_elsewhere(studies.generated, folder, bench.seed, shape, count), start=1)
            plan = studies.write_plan(folder / "plan.yaml", {f"endpoint-{n}": keys for n, keys in analyses})
            first, second = (measure.command(INTERFACES["snakemake"](plan), folder) for _ in range(2))
            yield [title, *_cost(first), _seconds(second.seconds)]


SUITES = {suite.__name__: suite for suite in (peers, steps, scale, floor, features, reruns)}
