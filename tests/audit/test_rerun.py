"""The plan that `verify --rerun` writes from the manifests must be the plan that was run."""

import pytest

from reporting.audit.manifest import write_manifest
from reporting.audit.provenance import describe_inputs, input_files, provenance
from reporting.audit.rerun import rerun
from reporting.audit.verify import verify
from reporting.plan.load import load_plan
from reporting.resources import ROOT
from tests.support.studies import PLAN, PRIMARY, write_study

AWKWARD = PRIMARY | {
    "data": {"file": "trial.csv", "where": {"1.10": ["", "no", "010", "null", "~"]}, "decimal": ","},
    "subjects": {"file": "trial.csv", "encoding": "cp1252", "header_row": 2},
    "visit": {"columns": {"07": "y1", "1e3": "y2"}, "primary": "07"},
    "outcome": {"responder": {"at_most": -1e-7}, "label": "Δ: 1\xa0µg, {x} # y", "range": [-1e20, 1]},
    "missing_codes": [-99, "ND"],
    "events": {"reason": "why"},
    "test": {"measure": "odds_ratio", "alpha": 0.00125},
    "imputation": {"strategies": [], "by_visit": [], "by_reason": {"": "j2r", "<<": "cir"}},
    "delta": {"active": {"from": 0, "to": 1, "step": 1 / 3}, "reasons": [""]},
    "selection": {"models": []},
    "estimand": "Two\n\n  paragraphs,\xa0 " + "and a long line " * 20,
}


@pytest.mark.parametrize("name", ["config.yaml", "examples/reference/two-group-supplied.yaml", None])
def test_every_kind_of_value_survives_the_manifest(tmp_path, name):
    path = ROOT / name if name else write_study(tmp_path, PLAN | {"analyses": {"primary": AWKWARD}})
    plan = load_plan(path)
    for analysis in plan.analyses:
        (folder := tmp_path / "output" / analysis).mkdir(parents=True)
        made_from = provenance(plan, analysis, describe_inputs(input_files(plan, analysis)))
        write_manifest(folder, plan, analysis, made_from)
    rebuilt = []
    data = [file.parent for analysis in plan.analyses for file in input_files(plan, analysis).values()]
    rerun(
        tmp_path / "output",
        verify(tmp_path / "output"),
        data,
        lambda path, *_: rebuilt.append(load_plan(path)),
    )
    assert [each.model_dump_json() for each in rebuilt] == [plan.model_dump_json()]
