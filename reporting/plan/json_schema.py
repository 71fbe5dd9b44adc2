"""The plan's JSON Schema, for editors: python -m reporting.plan.json_schema > docs/plan.schema.json"""

import json
from typing import Any

from reporting.plan.schema import Plan

_READING = {
    "where": 'The rows to keep: for each column a value or a list of values. "" is a blank.',
    "sheet": "The sheet of a workbook that has several.",
    "encoding": "The text encoding, such as cp1251, where it is not recognised.",
    "header_row": "The row of column names, counted from 1, where it is not recognised.",
    "decimal": "The decimal mark, where a number like 1,234 could be read two ways.",
}
DESCRIPTIONS = {
    "Plan": {
        "study": "What the first page and the header say about the study.",
        "output": "The folder for the results, from the working directory.",
        "seed": "Starts every random draw. Fix it before unblinding.",
        "report": "How the appendix is typeset.",
        "analyses": "A name for each analysis, which becomes its folder, and its keys.",
    },
    "Study": {
        "id": "The study's identifier, printed in the header.",
        "title": "The study's title.",
        "sponsor": "The sponsor's name.",
        "date": "A date, printed as written.",
        "sap_version": "The version of the statistical analysis plan.",
    },
    "Report": {"paper": "The page size.", "fonts": "Font files for characters that the bundled fonts lack."},
    "Analysis": {
        "data": "The file of outcomes: a row a subject and visit, or a row a subject.",
        "subjects": "A file with a row a subject, such as ADSL. It sets the population.",
        "subject": "The column that identifies a subject in every file.",
        "arm": "The randomised arms. Each is compared with the control.",
        "visit": "The visits. Leave it out if there is one.",
        "outcome": "What is analysed, and which way is good.",
        "covariates": "Baseline columns in the imputation and the analysis, each numeric or categorical.",
        "auxiliary": "Baseline columns in the imputation only, each numeric or categorical.",
        "labels": "A readable label for any column, in place of the file's.",
        "missing_codes": "Values that mean missing: a list for every analysed column, or a list by column.",
        "events": "Subject-level columns on intercurrent events. By default the event is dropout.",
        "test": "The hypothesis that decides the trial.",
        "imputation": "How missing outcomes are imputed.",
        "delta": "The shifts added to imputed outcomes.",
        "pattern_mixture": "The pattern-mixture sweep, for a continuous outcome.",
        "selection": "The selection models, for a continuous outcome.",
        "estimand": "The five attributes of ICH E9(R1), printed as written.",
        "interpretation": "The sponsor's own comments, printed as written.",
    },
    "Source": {
        "file": "The file, from the plan's folder. The end of its name gives its format.",
        **_READING,
    },
    "Arm": {"column": "The column of the arm.", "control": "The control arm's value, code or label."},
    "Visit": {
        "column": "For long data, the column of the visit.",
        "columns": "For wide data, each visit and the column of its outcome, earliest first.",
        "order": "The visits after baseline, earliest first.",
        "primary": "The visit that is tested.",
    },
    "Outcome": {
        "column": "The column of the outcome. Not needed for wide data.",
        "better": "Which way favours the subject.",
        "responder": "In place of better: what counts as a response.",
        "label": "The outcome's name in the report.",
        "unit": "The outcome's unit in the report.",
        "range": "The lowest and highest possible values. An observed value outside them stops the run.",
    },
    "Responder": {
        "equals": "For a yes/no column, the value that is a response.",
        "others": "With equals, the values that are no response, where there are several.",
        "at_least": "A response is a measurement at or above this.",
        "at_most": "A response is a measurement at or below this.",
    },
    "Events": {
        "first_visit": "The column that names the first visit an event affects. Blank: no event.",
        "reason": "The column of the event's reason.",
    },
    "Hypothesis": {
        "alpha": "The two-sided significance level.",
        "margin": "The effect, arm against control, that the interval must exclude. A ratio for odds ratios.",
        "favourable_margin": "Confirms a margin on the favourable side, which is otherwise taken for a slip.",
        "measure": "For responders, the measure that the test and the margin apply to.",
        "strata": "For responders, the columns that stratify the Cochran-Mantel-Haenszel risk difference.",
    },
    "Imputation": {
        "method": "Random draws, conditional means with the jackknife, or imputations made elsewhere.",
        "count": "The number of Bayesian imputations.",
        "strategies": "The assumptions for outcomes after an event. mar always runs.",
        "by_reason": "One more analysis, with a strategy for each reason named and mar for the others.",
        "by_visit": "The covariates and auxiliaries whose effect differs by visit. Default: numeric ones.",
        "file": "With method supplied, the file of imputations, laid out like the data.",
        "index": "With method supplied, the column that numbers the imputations.",
        **_READING,
    },
    "Delta": {
        "active": "The shifts shown for the compared arm. Default: round steps that pass the tipping point.",
        "control": "The shifts shown for the control.",
        "applies_to": "Shift all missing outcomes, or only those at or after an event.",
        "reasons": "Shift only subjects whose event has one of these reasons.",
        "schedule": "How the shift builds up over visits.",
        "estimate_change": "Also solve for the shift that changes the estimate by this share.",
        "refit_all": "For responders, refit every imputation at every shift, with no shortcut. Slower.",
    },
    "PatternMixture": {
        "d": "How far the missing differ from the rest, in SDs.",
        "d_slope": "How that difference changes for each SD of the focal variable.",
        "focal": "A numeric or two-level covariate. Default: the arm.",
        "scale": "Whether the SD is the outcome's or the residual one.",
        "standardise_focal": "False uses a 0/1 focal variable as it is.",
    },
    "Selection": {
        "models": "The selection models to fit. An empty list turns them off.",
        "predictors": "Baseline columns in the model for missingness only, each numeric or categorical.",
    },
    "Estimand": {
        "text": "The whole estimand as one passage, in place of the attributes or beside them.",
        "treatment": "The treatments compared.",
        "population": "The patients that the question is about.",
        "variable": "The endpoint.",
        "intercurrent_events": "Each intercurrent event and its strategy.",
        "summary": "The population-level summary.",
    },
}


def plan_schema() -> str:
    schema = Plan.model_json_schema()
    for name, section in {"Plan": schema, **schema["$defs"]}.items():
        for key, rule in section.get("properties", {}).items():
            rule.pop("title", None)
            default = {"default": rule.pop("default")} if "default" in rule else {}
            forms = [form for choice in rule.get("anyOf", [rule]) for form in _forms(choice)]
            if key not in section.get("required", ()) and {"type": "null"} not in forms:
                forms.append({"type": "null"})  # a key with no value takes its default
            written = forms[0] if len(forms) == 1 else {"anyOf": forms}
            section["properties"][key] = {"description": DESCRIPTIONS[name][key]} | written | default
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A tipping-report plan"}
    return json.dumps(heading | schema | heading, indent=2) + "\n"


def _forms(rule: dict[str, Any]) -> list[dict[str, Any]]:
    """A list of one may be written as its value alone."""
    return [rule, rule["items"]] if "items" in rule and "minItems" not in rule else [rule]


if __name__ == "__main__":
    print(plan_schema(), end="")
