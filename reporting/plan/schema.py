"""The plan's keys, with their defaults."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

Kind = Literal["numeric", "categorical"]
Strategy = Literal["mar", "j2r", "cr", "cir", "lmcf"]
SelectionModel = Literal["focused", "diffuse", "curvilinear"]
Grid = tuple[float, ...]

TENTHS: Grid = tuple(step / 10 for step in range(-5, 6))


class Keys(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Study(Keys):
    id: str
    title: str
    sponsor: str | None = None
    date: str | None = None
    sap_version: str | None = None


class Source(Keys):
    file: Path
    where: dict[str, tuple[str, ...]] = {}


class Arm(Keys):
    column: str
    control: str


class Visit(Keys):
    column: str
    order: tuple[str, ...]
    primary: str


class Responder(Keys):
    equals: str | None = None
    at_least: float | None = None
    at_most: float | None = None


class Outcome(Keys):
    column: str
    better: Literal["higher", "lower"] | None = None
    responder: Responder | None = None
    label: str | None = None
    unit: str | None = None
    range: tuple[float, float] | None = None


class Events(Keys):
    first_visit: str | None = None
    reason: str | None = None


class Hypothesis(Keys):
    alpha: float = 0.05
    margin: float = 0.0
    favourable_margin: bool = False
    measure: Literal["risk_difference", "odds_ratio"] = "risk_difference"
    strata: tuple[str, ...] = ()


class Imputation(Keys):
    method: Literal["bayesian", "conditional_mean", "supplied"] = "bayesian"
    count: int = 2000
    strategies: tuple[Strategy, ...] | None = None
    by_reason: dict[str, Strategy] = {}
    by_visit: tuple[str, ...] | None = None
    file: Path | None = None
    index: str | None = None


class Delta(Keys):
    active: Grid | None = None
    control: Grid | None = None
    applies_to: Literal["all", "after_event"] = "all"
    reasons: tuple[str, ...] | None = None
    schedule: Literal["constant", "cumulative", "sequential"] = "constant"
    estimate_change: float = 0.1


class PatternMixture(Keys):
    d: Grid = TENTHS
    d_slope: Grid = TENTHS
    focal: str | None = None
    scale: Literal["outcome", "residual"] = "outcome"
    standardise_focal: bool = True


class Selection(Keys):
    models: tuple[SelectionModel, ...] = ("focused", "diffuse")
    predictors: dict[str, Kind] = {}


class Estimand(Keys):
    treatment: str | None = None
    population: str | None = None
    variable: str | None = None
    intercurrent_events: str | None = None
    summary: str | None = None


class Analysis(Keys):
    data: Source
    subjects: Source | None = None
    subject: str
    arm: Arm
    visit: Visit | None = None
    outcome: Outcome
    covariates: dict[str, Kind] = {}
    auxiliary: dict[str, Kind] = {}
    events: Events = Events()
    test: Hypothesis = Hypothesis()
    imputation: Imputation = Imputation()
    delta: Delta = Delta()
    pattern_mixture: PatternMixture = PatternMixture()
    selection: Selection = Selection()
    estimand: Estimand | None = None
    interpretation: str | None = None

    @property
    def kind(self) -> Literal["continuous", "threshold", "yes_no"]:
        if self.outcome.responder is None:
            return "continuous"
        return "threshold" if self.outcome.responder.equals is None else "yes_no"

    @property
    def benefit(self) -> int:
        """+1 when a larger effect favours the compared arm, as more responders do; else -1."""
        return -1 if self.outcome.better == "lower" else 1

    @property
    def strategies(self) -> tuple[Strategy, ...]:
        """The strategies that run, MAR first."""
        asked = self.imputation.strategies
        if asked is None:
            several_visits = self.visit is not None and len(self.visit.order) > 1
            modelled = self.kind != "yes_no" and self.imputation.method != "supplied"
            asked = ("j2r", "cr", "cir") if several_visits and modelled and self.test.margin == 0 else ()
        return tuple(dict.fromkeys(("mar", *asked)))


class Report(Keys):
    paper: Literal["letter", "a4"] = "letter"
    fonts: tuple[Path, ...] = ()


class Plan(Keys):
    study: Study
    output: Path = Path("results")
    seed: int = 20_270_101
    report: Report = Report()
    analyses: dict[str, Analysis]
