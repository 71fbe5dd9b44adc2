"""Delimited text and spreadsheets: grids of cells, in which the header has to be found."""

import csv
import io
import re
import zipfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineWorkbook

from reporting.errors import Refusal
from reporting.plan import limits
from reporting.plan.matching import as_number, listing, quoted, respell, suggest
from reporting.plan.schema import Layout
from reporting.plan.text import read_text
from reporting.trial.dataset import Dataset, check_size, spelled
from reporting.trial.numbers import Written, looks_missing
from reporting.trial.problems import first_few

_TITLE_ROWS = 30
_SAMPLE_CHARACTERS = 2**20


def read_delimited(path: Path, layout: Layout) -> Dataset:
    text = read_text(path, layout.encoding)
    tops = {delimiter: _top_rows(text, delimiter, layout) for delimiter in "\t;,|"}
    delimiter = max(tops, key=lambda delimiter: _regular_cells(tops[delimiter][0], layout))
    rows, ends = tops[delimiter]
    position = _header(rows, layout)
    if position >= len(rows) or len(rows[position]) < 2:
        raise Refusal(f"{path.name} has no header of columns separated by commas, semicolons or tabs.")
    names, body = rows[position], text[ends[position] :]
    check_size(path.name, body.count("\n"), len(names))
    frame = _cells(body, delimiter, len(names), path.name, first_row=position + 2)
    frame.columns = pd.Index(names)
    sample = Written.of(pd.Series(frame.head(500).to_numpy().ravel(), dtype="str"))
    mark = sample.shown_mark() or (None if delimiter == ";" else ".")
    return Dataset.from_frame(frame, path.name, first_row=position + 2, decimal_mark=mark)


def _top_rows(text: str, delimiter: str, layout: Layout) -> tuple[list[list[str]], list[int]]:
    """The rows that may be the header, and where in the text each ends."""
    sample = io.StringIO(text[:_SAMPLE_CHARACTERS], newline="")
    reader = csv.reader(iter(sample.readline, ""), delimiter=delimiter, skipinitialspace=True)
    rows = [(row, sample.tell()) for row in islice(reader, (layout.header_row or 0) + _TITLE_ROWS)]
    return [row for row, _ in rows], [end for _, end in rows]


def _header(rows: Sequence[Sequence[str]], layout: Layout) -> int:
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


def _regular_cells(rows: Sequence[Sequence[str]], layout: Layout) -> int:
    """How well a delimiter fits: the separators in the rows that are as wide as the header."""
    table = rows[_header(rows, layout) :]
    return sum(len(row) - 1 for row in table if len(row) == len(table[0]))


def _cells(body: str, delimiter: str, width: int, name: str, first_row: int) -> pd.DataFrame:
    names = [str(position) for position in range(width)]
    if not body.strip():
        return pd.DataFrame(columns=names, dtype="str")
    skipped: list[int] = []
    ragged: list[str] = []

    def irregular(row: pyarrow.csv.InvalidRow) -> str:
        skipped.append(row.number - 1)
        if row.text.strip(f'{delimiter}" \t\x1a'):
            ragged.append(f"row {row.number - 1 + first_row} has {row.actual_columns}")
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(body.encode()),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=irregular,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=["NA"],
            strings_can_be_null=_quotes_all_text(body[:_SAMPLE_CHARACTERS].rpartition("\n")[0]),
            quoted_strings_can_be_null=False,
        ),
    )
    if ragged:
        raise Refusal(
            f"{name}: the header has {width} cells, but {first_few(ragged, len(ragged))}. Remove any note "
            f"below the data, and put quotes round a cell that holds the separator."
        )
    frame: pd.DataFrame = table.to_pandas().fillna("")
    if skipped:  # put back as empty rows, so that later ones keep their numbers
        everything = pd.RangeIndex(len(frame) + len(skipped))
        frame = frame.set_axis(everything.delete(skipped)).reindex(everything, fill_value="")
    if len(frame) < body.count("\n"):
        _refuse_swallowed_rows(frame, delimiter, name, first_row)
    return frame


def _quotes_all_text(sample: str) -> bool:
    """As R does. There a bare NA is a missing value, and a region called NA is in quotes."""
    bare = re.sub(r'"[^"]*"|NA|NaN|Inf|TRUE|FALSE|e[+-]', "", sample)
    return '"' in sample and not any(map(str.isalpha, set(bare)))


def _refuse_swallowed_rows(frame: pd.DataFrame, delimiter: str, name: str, first_row: int) -> None:
    """A quote that is never closed takes the rows after it into its own cell."""
    whole_row = rf"\n(?:[^\n]*[{delimiter}]){{{min(frame.shape[1] - 1, 500)}}}"
    for _, column in frame.items():
        if len(rows := column.index[column.str.contains(whole_row)]):
            raise Refusal(f"{name}: a quote opened in row {rows[0] + first_row} is not closed. Close it.")


def read_workbook(path: Path, layout: Layout) -> Dataset:
    _check_unpacked(path)
    with CalamineWorkbook.from_path(path) as book:
        titles = [respell(layout.sheet, book.sheet_names)] if layout.sheet else book.sheet_names
        if layout.sheet and titles[0] not in book.sheet_names:
            advice = suggest(layout.sheet, book.sheet_names)
            raise Refusal(f"{path.name} has no sheet {quoted(layout.sheet)}. {advice}")
        sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
        tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1]
        if not tables:
            raise Refusal(f"{path.name} has no rows of data.")
        if len(tables) > 1:
            choices = listing(sheet.name for sheet in tables)
            raise Refusal(
                f"{path.name} has several sheets: {choices}. Name one with sheet "
                "(beside file in the plan, or --sheet for init)."
            )
        rows = tables[0].to_python(skip_empty_area=False)
    position = _header([list(map(spelled, row)) for row in rows[:_TITLE_ROWS]], layout)
    frame = pd.DataFrame(rows[position + 1 :], columns=rows[min(position, len(rows) - 1)], dtype=object)
    return Dataset.from_frame(frame, path.name, first_row=position + 2)


def _check_unpacked(path: Path) -> None:
    """A small workbook can unpack to a huge one, or have a stray cell a million rows down."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.UNPACKED_BYTES:
            raise Refusal(f"{path.name} unpacks to over {limits.UNPACKED_BYTES:,} bytes. Save it as CSV.")
        for part in archive.namelist():
            with archive.open(part) as file:
                corner = re.search(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"', file.read(4096))
            if corner:
                width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                check_size(path.name, int(corner[2]), width, limits.SHEET_CELLS)
