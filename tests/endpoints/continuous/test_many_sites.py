"""With many sites the designs are sparse. That must change no result."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from reporting.endpoints import stages
from reporting.endpoints.continuous.mmrm import mmrm
from reporting.stats import sparse
from tests.support.normal import least_squares, long_design
from tests.support.trials import random_trial

SHAPE = {"subjects": 300, "arms": 3, "visits": 3, "sites": 40, "gaps": 0.15}


def numbers(made, part):
    if part == "select":
        return stages.select(made.trial, made.analysis)
    return stages.sweep(made.trial, made.analysis, stages.impute(made.trial, made.analysis, 1, "primary"))


@pytest.mark.parametrize(
    ("part", "imputation"),
    [("sweep", {"count": 20}), ("sweep", {"method": "conditional_mean"}), ("select", {})],
)
def test_sparse_designs_give_the_tables_of_dense_ones(part, imputation, monkeypatch):
    made = random_trial(6, **SHAPE, imputation=imputation)
    assert not isinstance(sparse.compact(made.trial.covariates[1].columns), np.ndarray)
    found = numbers(made, part)
    monkeypatch.setattr(sparse, "WIDEST_DENSE", np.inf)
    for name, expected in numbers(made, part).items():
        pd.testing.assert_frame_equal(found[name], expected, rtol=1e-6, atol=1e-8, obj=name)


def test_the_mmrms_adjusted_means_are_at_the_average_site():
    made = random_trial(6, **SHAPE, model={"covariance": "common"})
    tables, design = mmrm(made.trial, made.analysis), long_design(made.trial)
    covariance = tables["mmrm_covariance"].covariance.to_numpy().reshape(3, 3)
    coefficients = least_squares(design, made.trial.outcome, covariance)[0]
    as_controls = long_design(made.trial, reference=True).mean(axis=0) @ coefficients
    assert_allclose(tables["adjusted_means"].query("arm == 'Placebo'").estimate, as_controls)
