"""Results are printed as Markdown, ready for docs/."""

from collections.abc import Iterable, Sequence


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def heading(names: Sequence[str]) -> str:
    return f"{row(names)}\n|{'---|' * len(names)}"


def table(names: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join([heading(names), *map(row, rows), ""]) if rows else ""
