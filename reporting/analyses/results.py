"""The columns that every table of results shares."""

import numpy as np
import pandas as pd

from reporting.plan.schema import Hypothesis
from reporting.stats.inference import Estimate


def result_frame(estimate: Estimate, test: Hypothesis, *, ratio: bool = False, **keys: object) -> pd.DataFrame:
    """A row an estimate: the keys, then the result. A ratio comes in, and keeps its `se`, on the log scale."""
    half = estimate.half_width(test.alpha)
    shown = np.exp if ratio else np.asarray
    columns = {
        "estimate": shown(estimate.value),
        "se": estimate.se,
        "df": estimate.df,
        "lower": shown(estimate.value - half),
        "upper": shown(estimate.value + half),
        "p": estimate.p(test.margin),
        "missing_information": estimate.missing_information,
        "mc_error": estimate.mc_error,
    }
    return pd.DataFrame(keys | {name: np.ravel(column) for name, column in columns.items()})
