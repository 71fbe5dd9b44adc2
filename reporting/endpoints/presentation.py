"""From an analysis's saved tables to its figures and its appendix, for any kind of outcome."""

from pathlib import Path

from reporting.appendix.base import AnyAppendix
from reporting.endpoints.registry import endpoint_of
from reporting.plan.schema import Plan
from reporting.results.files import Tables


def appendix_of(plan: Plan, name: str, tables: Tables, figures: Path | None = None) -> AnyAppendix:
    """The finding needs no figures; the whole document needs the folder that they were drawn in."""
    sheets: dict[str, list[str]] = {}
    drawn = figures.glob("*.svg") if figures else ()
    for path in sorted(drawn, key=lambda path: (len(path.stem), path.stem)):
        sheets.setdefault(path.stem.partition("-")[0], []).append(path.read_text("utf-8"))
    return endpoint_of(plan.analyses[name]).appendix(plan, name, tables, sheets)


def draw_figures(plan: Plan, name: str, tables: Tables, folder: Path, which: slice) -> None:
    from reporting.figures.catalogue import SHARED, draw  # matplotlib is slow to import

    appendix = appendix_of(plan, name, tables)
    drawings = [*{**SHARED, **endpoint_of(appendix.analysis).drawings}.items()]
    draw(dict(drawings[which]), appendix.tables, appendix.terms, folder)
