"""From a plan to tables, figures and documents. The jobs, the Python interface and export all come here.

Each function imports what it uses: Snakemake reads this module too, and computes nothing.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reporting.endpoints.registry import endpoint_of
from reporting.plan.schema import Analysis, Layout, Plan
from reporting.results.files import Frames, Tables

if TYPE_CHECKING:
    from reporting.appendix.base import AnyAppendix
    from reporting.document.model import Document

Reader = Callable[[Path, Layout], Any]


def one_thread() -> AbstractContextManager[object]:
    """Matrix products change their last bits with the number of threads, and a workflow job has one."""
    import scipy.linalg  # noqa: F401  # SciPy's BLAS must be loaded before its threads can be limited
    from threadpoolctl import threadpool_limits

    limited: AbstractContextManager[object] = threadpool_limits(1)
    return limited


def load(plan: Plan, name: str, read: Reader | None = None, *, blind: bool = False) -> Any:
    from reporting.endpoints.loading import load_trial

    return load_trial(plan.analyses[name], read, blind_seed=plan.seed if blind else None)


def completed(plan: Plan, name: str, trial: Any, strategy: str, shift: tuple[float, float] | None) -> Any:
    """The imputations are drawn again, from the same seed."""
    from reporting.endpoints import stages

    analysis = plan.analyses[name]
    imputations = stages.impute(trial, analysis, plan.seed, name)
    return endpoint_of(analysis).completed(trial, analysis, imputations, strategy, shift)


def data_problems(analyses: Mapping[str, Analysis]) -> list[str]:
    """Of the analyses that could be understood in a refused plan."""
    from reporting.endpoints import loading

    return list(loading.data_problems(analyses))


def _sweep(plan: Plan, name: str, trial: Any) -> Frames:
    from reporting.endpoints import stages

    analysis = plan.analyses[name]
    return stages.sweep(trial, analysis, stages.impute(trial, analysis, plan.seed, name))


def _diagnose(plan: Plan, name: str, trial: Any) -> Frames:
    from reporting.endpoints import stages

    return stages.diagnose(trial, plan.analyses[name])


def _select(plan: Plan, name: str, trial: Any) -> Frames:
    from reporting.endpoints import stages

    return stages.select(trial, plan.analyses[name])


# None needs another's result. Their tables are joined in this order.
PARTS: dict[str, Callable[[Plan, str, Any], Frames]] = {
    "diagnose": _diagnose,
    "sweep": _sweep,
    "select": _select,
}


# Of the list of figures. They share nothing, so two cores can draw them.
HALVES = {"draw-odd": slice(0, None, 2), "draw-even": slice(1, None, 2)}


def draw(plan: Plan, name: str, tables: Tables, folder: Path, which: slice = slice(None)) -> None:
    from reporting.endpoints.presentation import draw_figures

    draw_figures(plan, name, tables, folder, which)


def appendix(plan: Plan, name: str, folder: Path) -> "AnyAppendix":
    """From an analysis's folder, with its `tables` and any `figures`."""
    from reporting.endpoints.presentation import appendix_of

    return appendix_of(plan, name, Tables(folder / "tables"), folder / "figures")


def documents(plan: Plan, name: str, folder: Path, provenance: Mapping[str, Any]) -> dict[str, bytes]:
    """The appendix in each of the plan's formats, by path."""
    from reporting.appendix.whole import appendix_document

    return written(appendix_document(appendix(plan, name, folder), provenance), plan, plan.report.formats)


def written(document: "Document", plan: Plan, formats: Iterable[str]) -> dict[str, bytes]:
    from reporting.document.formats import WRITERS

    return dict(file for each in formats for file in WRITERS[each](document, plan.report.fonts).items())


def headline(appendix: "AnyAppendix") -> str:
    """The first page's finding, as plain text."""
    from reporting.appendix import finding

    return finding.headline(appendix)


# Imports that are done ahead of their use, beside the jobs that are running.


def import_reading() -> None:
    """What every plan needs, so that it can start before the plan is known."""
    for module in ("endpoints.loading", "endpoints.stages", "analyses.delta"):
        import_module(f"reporting.{module}")


def import_statistics(plan: Plan) -> None:
    for analysis in plan.analyses.values():
        endpoint_of(analysis).part("stages")


def import_findings(plan: Plan) -> None:
    import_module("reporting.endpoints.presentation")
    import_module("reporting.appendix.finding")
    for analysis in plan.analyses.values():
        endpoint_of(analysis).part("appendix")


def import_drawing(plan: Plan) -> None:
    import_findings(plan)
    for module in ("matplotlib.backends.backend_svg", "contourpy", "reporting.figures.catalogue"):
        import_module(module)
    for analysis in plan.analyses.values():
        endpoint_of(analysis).part("figures")


def import_typesetting(plan: Plan) -> None:
    from reporting.document.pdf import load_typesetter

    import_module("reporting.appendix.whole")
    import_module("reporting.document.formats")
    if "pdf" in plan.report.formats:
        load_typesetter()
    for module in {"docx", "rtf"}.intersection(plan.report.formats):
        import_module(f"reporting.document.{module}")
