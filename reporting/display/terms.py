"""The names and scales of one analysis, as its figures and its text both use them."""

from dataclasses import dataclass

from reporting.display.numbers import Scale, as_written, decimals_for
from reporting.plan.schema import Analysis
from reporting.tables import Table, Tables

METHODS = {
    "complete_case": "Complete cases",
    "non_responder": "Missing as non-response",
    "mmrm": "MMRM",
    "mar": "Imputation under MAR",
    "j2r": "Jump to reference",
    "cr": "Copy reference",
    "cir": "Copy increments in reference",
    "lmcf": "Last mean carried forward",
    "by_reason": "Imputation by reason",
    "selection_focused": "Focused selection model",
    "selection_diffuse": "Diffuse selection model",
    "selection_curvilinear": "Curvilinear selection model",
}


@dataclass(frozen=True)
class Terms:
    control: str
    compared: tuple[str, ...]
    visits: tuple[str, ...]  # as the tables spell them
    primary: str
    outcome_label: str
    measure: str  # the one that the test applies to, as the tables spell it
    effect_label: str
    alpha: float
    level: str  # such as "95%"
    margin: float
    no_effect: float
    benefit: int  # the sign of a favourable effect
    better: int  # the sign of a favourable shift
    outcome: Scale
    effect: Scale
    shift: Scale

    @property
    def arms(self) -> tuple[str, ...]:
        return (self.control, *self.compared)

    @property
    def limit(self) -> str:
        """The column of the confidence limit that decides the test."""
        return "lower" if self.benefit > 0 else "upper"

    def visit_label(self, visit: str) -> str:
        """A bare number reads as a visit only with the word before it."""
        return f"Visit {visit}" if visit.lstrip("-").replace(".", "", 1).isdigit() else visit

    def at_primary(self, estimates: Table) -> Table:
        """The tested measure at the primary visit, by every method that may be shown, in the usual order."""
        rows = estimates.where(visit=self.primary, measure=self.measure)
        shown = [row for row in rows if not getattr(row, "flagged", 0) and row.lower != ""]
        return Table(row for method in METHODS for row in shown if row.method == method)


def terms(tables: Tables, analysis: Analysis) -> Terms:
    trial, missingness, test = tables["trial"].one(), tables["missingness"], analysis.test
    decimals, unit = decimals_for(trial.observed_sd), analysis.outcome.unit or ""
    outcome = Scale(decimals, unit)
    return Terms(
        control=trial.control,
        compared=tuple(missingness.distinct("arm")[1:]),
        visits=tuple(missingness.distinct("visit")),
        primary=trial.primary_visit,
        outcome_label=analysis.outcome.label or trial.outcome_label,
        measure="mean_difference",
        effect_label="Mean difference",
        alpha=test.alpha,
        level=f"{as_written(100 * (1 - test.alpha))}%",
        margin=test.margin,
        no_effect=test.no_effect,
        benefit=analysis.benefit,
        better=analysis.benefit,
        outcome=outcome,
        effect=Scale(decimals, unit, landmarks=(test.no_effect, test.margin)),
        shift=outcome,
    )
