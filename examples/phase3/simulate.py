"""Write the bundled example, a simulated phase 3 trial in depression, as ADaM datasets. No subject is real.

Run as `python examples/phase3/simulate.py [FOLDER]`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
from scipy.special import expit

SEED = 305  # chosen to give an example worth reading: a clear effect, and unequal dropout
STUDY = "SIM-301"
RANDOMISED, SCREEN_FAILURES = 380, 24
ARMS = np.array(["Placebo", "Drug X 20 mg"])
REGIONS = {"North America": 0.0, "Europe": -1.5, "Asia-Pacific": 1.0}  # and each one's effect on the score
WEEKS = np.array([0, 1, 2, 4, 6, 8])
# Of the change from baseline, at each visit after it.
PLACEBO_MEAN = np.array([-3.5, -6.0, -8.5, -10.0, -11.0])
DRUG_EFFECT = np.array([-0.7, -1.7, -2.8, -3.5, -4.0])
SD = np.array([4.5, 6.0, 7.5, 8.5, 9.0])

LABELS = {
    "STUDYID": "Study Identifier",
    "USUBJID": "Unique Subject Identifier",
    "SITEID": "Study Site Identifier",
    "REGION1": "Geographic Region",
    "AGE": "Age",
    "SEX": "Sex",
    "ITTFL": "Intent-To-Treat Population Flag",
    "TRT01P": "Planned Treatment for Period 01",
    "EOSSTT": "End of Study Status",
    "DCSREAS": "Reason for Discontinuation from Study",
    "TRTP": "Planned Treatment",
    "PARAMCD": "Parameter Code",
    "PARAM": "Parameter",
    "AVISIT": "Analysis Visit",
    "AVISITN": "Analysis Visit (N)",
    "AVAL": "Analysis Value",
    "BASE": "Baseline Value",
    "CHG": "Change from Baseline",
    "PCHG": "Percent Change from Baseline",
    "ABLFL": "Baseline Record Flag",
    "ANL01FL": "Analysis Flag 01",
    "DTYPE": "Derivation Type",
}


def enrol(random: np.random.Generator) -> pd.DataFrame:
    """Everyone screened, with the randomised first."""
    count = RANDOMISED + SCREEN_FAILURES
    site = random.integers(0, 24, count)
    arms = ARMS[random.permutation(RANDOMISED) % 2]
    numbers = random.permutation(count) + 1
    return pd.DataFrame(
        {
            "STUDYID": STUDY,
            "USUBJID": [f"{STUDY}-{101 + s}-{n:04}" for s, n in zip(site, numbers, strict=True)],
            "SITEID": (101 + site).astype(str),
            "REGION1": np.array(list(REGIONS))[np.digitize(site, [11, 19])],
            "AGE": np.round(18 + 47 * random.beta(2.4, 2.1, count)),
            "SEX": random.choice(["F", "M"], count, p=[0.64, 0.36]),
            "ITTFL": ["Y"] * RANDOMISED + ["N"] * SCREEN_FAILURES,
            "TRT01P": [*arms, *[""] * SCREEN_FAILURES],
        }
    )


def depression_scores(random: np.random.Generator, subjects: pd.DataFrame) -> np.ndarray:
    """(subjects, weeks): the MADRS total that each subject would have had on staying in the trial."""
    treated = subjects.TRT01P.eq(ARMS[1]).to_numpy()
    base = np.minimum(24 + np.round(random.gamma(3.5, 2.3, RANDOMISED)), 50)
    prognosis = -0.3 * (base - 32) + 0.08 * (subjects.AGE - 43) + subjects.REGION1.map(REGIONS)
    correlation = 0.3 + 0.7 * 0.72 ** np.abs(np.subtract.outer(range(5), range(5)))
    noise = random.standard_normal((RANDOMISED, 5)) @ np.linalg.cholesky(correlation).T * SD
    change = PLACEBO_MEAN + np.outer(treated, DRUG_EFFECT) + np.outer(prognosis, SD / SD[-1]) + noise
    return np.clip(np.round(np.column_stack([base, base[:, None] + change])), 0, 60) + 0.0


def attendance(
    random: np.random.Generator, subjects: pd.DataFrame, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Who is seen at each week, and why each left. Side effects come early, lack of efficacy later."""
    treated = subjects.TRT01P.eq(ARMS[1]).to_numpy()
    seen = np.ones(scores.shape, bool)
    reason = np.full(RANDOMISED, "", object)
    for visit in range(1, len(WEEKS)):
        change = scores[:, visit - 1] - scores[:, 0]
        hazards = {
            "Adverse event": np.where(treated, 0.045, 0.008) * (1.0 if visit <= 3 else 0.4),
            "Lack of efficacy": 0.2 * expit(0.25 * (change - 3)) * (visit >= 3),
            "Withdrawal by subject": 0.011,
            "Lost to follow-up": 0.008 * np.exp(-0.04 * (subjects.AGE.to_numpy() - 43)),
        }
        for cause, hazard in hazards.items():
            reason[(reason == "") & (random.random(RANDOMISED) < hazard)] = cause
        seen[:, visit] = reason == ""
    seen[:, 1:-1] &= ~(seen[:, 2:] & (random.random((RANDOMISED, len(WEEKS) - 2)) < 0.025))
    return seen, reason


def records(
    subjects: pd.DataFrame, code: str, name: str, scores: np.ndarray, seen: np.ndarray
) -> pd.DataFrame:
    """A row a subject and visit; a missed visit gets the last observation, carried forward."""
    carried = pd.DataFrame(np.where(seen, scores, np.nan)).ffill(axis=1).to_numpy()
    who, visit = np.divmod(np.arange(scores.size), len(WEEKS))
    change = np.where(visit > 0, (carried - scores[:, :1]).ravel(), np.nan)
    return pd.DataFrame(
        {
            "STUDYID": STUDY,
            "USUBJID": subjects.USUBJID.to_numpy()[who],
            "TRTP": subjects.TRT01P.to_numpy()[who],
            "PARAMCD": code,
            "PARAM": name,
            "AVISIT": [f"Week {week}" if week else "Baseline" for week in WEEKS[visit]],
            "AVISITN": WEEKS[visit].astype(float),
            "AVAL": carried.ravel(),
            "BASE": scores[who, 0],
            "CHG": change,
            "PCHG": 100 * change / scores[who, 0],
            "ABLFL": np.where(visit == 0, "Y", ""),
            "ANL01FL": "Y",
            "DTYPE": np.where(seen.ravel(), "", "LOCF"),
        }
    )


def simulate(seed: int = SEED) -> dict[str, pd.DataFrame]:
    random = np.random.default_rng(seed)
    adsl = enrol(random)
    subjects = adsl[:RANDOMISED]
    madrs = depression_scores(random, subjects)
    severity = np.clip(np.round(1 + madrs / 9 + random.normal(0, 0.5, madrs.shape)), 1, 7)
    seen, reason = attendance(random, subjects, madrs)
    adsl["DCSREAS"] = [*reason, *["Screen failure"] * SCREEN_FAILURES]
    adsl.insert(len(adsl.columns) - 1, "EOSSTT", np.where(adsl.DCSREAS == "", "COMPLETED", "DISCONTINUED"))
    adeff = pd.concat(
        [
            records(subjects, "MADRS", "MADRS Total Score", madrs, seen),
            records(subjects, "CGIS", "Clinical Global Impression of Severity", severity, seen),
        ]
    )
    return {
        "adsl": adsl.sort_values("USUBJID", ignore_index=True),
        "adeff": adeff.sort_values(["USUBJID", "PARAMCD", "AVISITN"], ignore_index=True),
    }


def write(folder: Path) -> None:
    titles = {"adsl": "Subject-Level Analysis (simulated)", "adeff": "Efficacy Analysis (simulated)"}
    for name, frame in simulate().items():
        pyreadstat.write_xport(
            frame,
            folder / f"{name}.xpt",
            file_label=titles[name],
            column_labels=[LABELS[column] for column in frame],
            table_name=name.upper(),
            file_format_version=5,
        )


if __name__ == "__main__":
    write(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
