"""One document for a plan with several analyses: each MAR estimate and tipping point, and each failure."""

from collections.abc import Mapping

from markupsafe import Markup

from reporting.document.appendix import context
from reporting.document.templating import environment, render
from reporting.plan.schema import Plan
from reporting.tables import Tables

_PARTS = {"rows": "overview/rows.html", "finding": "finding.html"}


def render_overview(
    plan: Plan, tables: Mapping[str, Tables], fingerprints: Mapping[str, str], failures: Mapping[str, str]
) -> str:
    """Each analysis is in `tables` or in `failures`. Links lead to the folders beside the overview."""
    parts = {
        name: {
            part: Markup(environment().get_template(template).render(context(plan, name, saved)))
            for part, template in _PARTS.items()
        }
        for name, saved in tables.items()
    }
    points = [
        point
        for saved in tables.values()
        for point in saved["tipping_points"].where(sweep="delta", strategy="mar")
    ]
    return render(
        "overview/overview.html",
        plan=plan,
        parts=parts,
        points=points,
        fingerprints=fingerprints,
        failures=failures,
    )
