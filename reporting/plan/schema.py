"""The plan's keys, with their defaults. Checks that span several keys are in `rules`."""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from reporting.plan import limits
from reporting.plan.fields import Codes, File, Grid, Keys, Name, Number, Several, Text, Values, Word, word
from reporting.plan.matching import fold, respell

Kind = Literal["numeric", "categorical"]
Strategy = Literal["mar", "j2r", "cr", "cir", "lmcf"]
SelectionModel = Literal["focused", "diffuse", "curvilinear"]
Variables = dict[Name, Word[Kind]]

TENTHS = tuple(step / 10 for step in range(-5, 6))


class Study(Keys):
    id: Name
    title: Name
    sponsor: Text | None = None
    date: Text | None = None
    sap_version: Text | None = None


class Layout(NamedTuple):
    """What a reader needs to know beside the path."""

    sheet: str | None = None
    encoding: str | None = None
    header_row: int | None = None


class Reading(Keys):
    """The keys that may stand beside any `file`."""

    where: dict[Name, Values] = Field(default={})
    sheet: Name | None = None
    encoding: Name | None = None
    header_row: int | None = Field(default=None, ge=1, le=1000)
    decimal: Literal[".", ","] | None = None

    @property
    def layout(self) -> Layout:
        return Layout(self.sheet, self.encoding, self.header_row)


class Source(Reading):
    file: File


class Arm(Keys):
    column: Name
    control: Name


class Visit(Keys):
    column: Name | None = None
    columns: dict[Name, Name] = Field(default={})
    order: Several[Name] = Field(default=(), max_length=limits.VISITS)
    primary: Name

    @classmethod
    def _completed(cls, keys: dict[str, Any]) -> dict[str, Any]:
        return {"order": list(keys["columns"])} | keys if isinstance(keys.get("columns"), dict) else keys

    @field_validator("primary")
    @classmethod
    def _as_in_order(cls, primary: str, info: ValidationInfo) -> str:
        return respell(primary, info.data.get("order", ()))


class Responder(Keys):
    equals: Name | None = None
    others: Values = ()
    at_least: Number | None = None
    at_most: Number | None = None

    @property
    def threshold(self) -> float | None:
        return self.at_least if self.at_most is None else self.at_most

    @property
    def direction(self) -> int:
        """+1 where a higher value, and so a positive delta, makes response likelier; else -1."""
        return 1 if self.at_most is None else -1


class Outcome(Keys):
    column: Text = ""
    better: Word[Literal["higher", "lower"]] | None = None
    responder: Responder | None = None
    label: Text | None = None
    unit: Text | None = None
    range: tuple[Number, Number] | None = None


class Events(Keys):
    first_visit: Name | None = None
    reason: Name | None = None


class Hypothesis(Keys):
    alpha: Number = Field(default=0.05, gt=0, lt=0.5)
    margin: Number = 0.0
    favourable_margin: bool = False
    measure: Word[Literal["risk_difference", "odds_ratio", "cmh_risk_difference"]] = "risk_difference"
    strata: Several[Name] = ()

    @classmethod
    def _completed(cls, keys: dict[str, Any]) -> dict[str, Any]:
        return {"margin": 1.0} | keys if word(keys.get("measure")) == "odds_ratio" else keys

    @property
    def no_effect(self) -> float:
        return 1.0 if self.measure == "odds_ratio" else 0.0


class Imputation(Reading):
    method: Word[Literal["bayesian", "conditional_mean", "supplied"]] = "bayesian"
    count: int = Field(default=2000, ge=3, le=limits.IMPUTATIONS)
    strategies: Several[Word[Strategy]] | None = None
    by_reason: dict[Text, Word[Strategy]] = Field(default={})
    by_visit: Several[Name] | None = None
    file: File | None = None
    index: Name | None = None


class Delta(Keys):
    active: Grid | None = None
    control: Grid | None = None
    applies_to: Word[Literal["all", "after_event"]] = "all"
    reasons: Several[Text] | None = None
    schedule: Word[Literal["constant", "cumulative", "sequential"]] = "constant"
    estimate_change: Number = Field(default=0.1, gt=0, le=1)
    refit_all: bool = False


class PatternMixture(Keys):
    d: Grid = TENTHS
    d_slope: Grid = TENTHS
    focal: Name | None = None
    scale: Word[Literal["outcome", "residual"]] = "outcome"
    standardise_focal: bool = True


class Selection(Keys):
    models: Several[Word[SelectionModel]] = ("focused", "diffuse")
    predictors: Variables = Field(default={})

    @field_validator("models")
    @classmethod
    def _once_each(cls, models: tuple[SelectionModel, ...]) -> tuple[SelectionModel, ...]:
        return tuple(dict.fromkeys(models))


_ATTRIBUTES = {
    "treatments": "treatment",
    "endpoint": "variable",
    **dict.fromkeys(("summary_measure", "population_summary", "population_level_summary"), "summary"),
}


class Estimand(Keys):
    treatment: Text | None = None
    population: Text | None = None
    variable: Text | None = None
    intercurrent_events: Text | None = None
    summary: Text | None = None
    text: Text | None = None

    @classmethod
    def _completed(cls, keys: dict[str, Any]) -> dict[str, Any]:
        """An attribute may go by another of its usual names, unless its own is given too."""
        keys = dict(keys)
        for key in list(keys):
            spelled = key.replace(" ", "_").replace("-", "_")
            if (own := _ATTRIBUTES.get(spelled, spelled)) in cls.model_fields and own not in keys:
                keys[own] = keys.pop(key)
        return keys


def _as_estimand(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value


class Analysis(Keys):
    data: Source
    subjects: Source | None = None
    subject: Name
    arm: Arm
    visit: Visit | None = None
    outcome: Outcome
    covariates: Variables = Field(default={})
    auxiliary: Variables = Field(default={})
    labels: dict[Name, Name] = Field(default={})
    missing_codes: Codes = Field(default={})
    events: Events = Field(default_factory=Events)
    test: Hypothesis = Field(default_factory=Hypothesis)
    imputation: Imputation = Field(default_factory=Imputation)
    delta: Delta = Field(default_factory=Delta)
    pattern_mixture: PatternMixture = Field(default_factory=PatternMixture)
    selection: Selection = Field(default_factory=Selection)
    estimand: Annotated[Estimand, BeforeValidator(_as_estimand, Estimand | str)] | None = None
    interpretation: Text | None = None

    # A name that recurs is given one spelling, so that the rest of the program can compare with ==.

    @field_validator("imputation")
    @classmethod
    def _respell_by_visit(cls, keys: Imputation, info: ValidationInfo) -> Imputation:
        if keys.by_visit is None:
            return keys
        names = [*info.data.get("covariates", ()), *info.data.get("auxiliary", ())]
        return keys.model_copy(update={"by_visit": tuple(respell(name, names) for name in keys.by_visit)})

    @field_validator("delta")
    @classmethod
    def _respell_reasons(cls, keys: Delta, info: ValidationInfo) -> Delta:
        if keys.reasons is None or "imputation" not in info.data:
            return keys
        named = list(info.data["imputation"].by_reason)
        return keys.model_copy(update={"reasons": tuple(respell(reason, named) for reason in keys.reasons)})

    @field_validator("pattern_mixture")
    @classmethod
    def _respell_focal(cls, keys: PatternMixture, info: ValidationInfo) -> PatternMixture:
        if keys.focal is None or "arm" not in info.data:
            return keys
        is_arm = fold(keys.focal) == fold(info.data["arm"].column)
        focal = None if is_arm else respell(keys.focal, list(info.data.get("covariates", ())))
        return keys.model_copy(update={"focal": focal})

    @property
    def files(self) -> dict[str, Source]:
        """Every file that the analysis reads, by its role."""
        keys = self.imputation
        supplied = Source(**keys.model_dump(include=set(Source.model_fields))) if keys.file else None
        files = {"data": self.data, "subjects": self.subjects, "imputations": supplied}
        return {role: file for role, file in files.items() if file}

    @property
    def columns(self) -> frozenset[str]:
        """Every column that the analysis names, in any of its files, folded."""
        names = [self.subject, self.arm.column, self.outcome.column, self.imputation.index]
        names += [self.events.first_visit, self.events.reason, *self.labels, *self.missing_codes]
        names += [*self.covariates, *self.auxiliary, *self.selection.predictors, *self.test.strata]
        names += [name for source in self.files.values() for name in source.where]
        if self.visit:
            names += [self.visit.column, *self.visit.columns.values()]
        return frozenset(fold(name) for name in names if name)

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
    def has_margin(self) -> bool:
        return self.test.margin != self.test.no_effect

    @property
    def strategies(self) -> tuple[Strategy, ...]:
        """The strategies that run, MAR first."""
        asked: tuple[Strategy, ...] = self.imputation.strategies or ()
        if self.imputation.strategies is None:
            several_visits = self.visit is not None and len(self.visit.order) > 1
            modelled = self.kind != "yes_no" and self.imputation.method != "supplied"
            asked = ("j2r", "cr", "cir") if several_visits and modelled and not self.has_margin else ()
        return tuple(dict.fromkeys(("mar", *asked)))

    @property
    def departs_from_mar(self) -> bool:
        """Whether any strategy runs that is fitted without the outcomes at or after an event."""
        return len(self.strategies) > 1 or any(s != "mar" for s in self.imputation.by_reason.values())


class Report(Keys):
    paper: Word[Literal["letter", "a4"]] = "letter"
    fonts: Several[File] = ()


class Plan(Keys):
    study: Study
    output: Path = Path("results")
    seed: int = Field(default=20_270_101, ge=0, lt=2**64)
    report: Report = Field(default_factory=Report)
    analyses: dict[Word[Name], Analysis] = Field(min_length=1, max_length=limits.ANALYSES)
