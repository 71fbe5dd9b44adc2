"""Where the column names are in a grid of cells, which may have a title above them."""

from collections.abc import Sequence

from reporting.plan.matching import as_number
from reporting.plan.schema import Layout
from reporting.trial.numbers import looks_missing

TITLE_ROWS = 30


def find_header(rows: Sequence[Sequence[str]], layout: Layout) -> int:
    """The position of the first full row or, if that is data, of the row above it with the most names."""
    if layout.header_row:
        return layout.header_row - 1
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    widths = [len(row) for row in filled] or [0]
    above = filled[: widths.index(max(widths)) + 1]
    names = [sum(map(_is_name, row)) * (2 * len(row) > max(widths)) for row in above] or [0]
    return names.index(max(names))


def _is_name(cell: str) -> bool:
    return as_number(cell) is None and not looks_missing(cell)
