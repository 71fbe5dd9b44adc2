import runpy

import pandas as pd
import pyreadstat
import pytest

from reporting.resources import ROOT

FOLDER = ROOT / "examples" / "phase3"


@pytest.mark.parametrize("name", ["adsl", "adeff"])
def test_the_shipped_files_are_what_the_generator_makes(name):
    made = runpy.run_path(str(FOLDER / "simulate.py"))["simulate"]()[name]
    shipped, about = pyreadstat.read_xport(FOLDER / f"{name}.xpt")
    pd.testing.assert_frame_equal(shipped, made, check_dtype=False, rtol=1e-14)
    assert "simulated" in about.file_label
    assert all(about.column_labels)
