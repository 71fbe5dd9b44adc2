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
from reporting.trial.numbers import MISSING, Written
from reporting.trial.problems import first_few

_TITLE_ROWS = 30
_SAMPLE_CHARACTERS = 2**20


def read_delimited(path: Path, layout: Layout) -> Dataset:
    text = read_text(path, layout.encoding)
    tops = {delimiter: _top_rows(text, delimiter, layout) for delimiter in "\t;,|"}
    headers = {delimiter: _header(rows, layout) for delimiter, (rows, _) in tops.items()}
    delimiter = max(tops, key=lambda delimiter: headers[delimiter][1])
    position, (rows, ends) = headers[delimiter][0], tops[delimiter]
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
    rows = [(row, sample.tell()) for row in islice(reader, layout.header_row or _TITLE_ROWS)]
    return [row for row, _ in rows], [end for _, end in rows]


def _header(rows: Sequence[Sequence[str]], layout: Layout) -> tuple[int, tuple[int, int]]:
    """The position and score of the first row with the most names: cells that are not numbers or blank."""

    def score(row: Sequence[str]) -> tuple[int, int]:
        cells = [cell for cell in row if not re.fullmatch(MISSING, cell.strip().lower())]
        return sum(as_number(cell) is None for cell in cells), len(cells)

    scores = [score(row) for row in rows]
    position = layout.header_row - 1 if layout.header_row else scores.index(max(scores)) if scores else 0
    return position, scores[position] if position < len(rows) else (0, 0)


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
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    if ragged:
        raise Refusal(
            f"{name}: the header has {width} cells, but {first_few(ragged, len(ragged))}. Remove any note "
            f"below the data, and put quotes round a cell that holds {quoted(delimiter)}."
        )
    frame: pd.DataFrame = table.to_pandas()
    if skipped:  # put back as empty rows, so that later ones keep their numbers
        everything = pd.RangeIndex(len(frame) + len(skipped))
        frame = frame.set_axis(everything.delete(skipped)).reindex(everything, fill_value="")
    return frame


def read_workbook(path: Path, layout: Layout) -> Dataset:
    _check_unpacked(path)
    with CalamineWorkbook.from_path(path) as book:
        titles = [respell(layout.sheet, book.sheet_names)] if layout.sheet else book.sheet_names
        if layout.sheet and titles[0] not in book.sheet_names:
            advice = suggest(layout.sheet, book.sheet_names)
            raise Refusal(f"{path.name} has no sheet {quoted(layout.sheet)}. {advice}")
        sheets = [book.get_sheet_by_name(title) for title in titles]
        tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1]
        if not tables:
            raise Refusal(f"{path.name} has no rows of data.")
        if len(tables) > 1:
            choices = listing(sheet.name for sheet in tables)
            raise Refusal(f"{path.name} has several sheets: {choices}. Beside file, name one with sheet.")
        rows = [[spelled(cell) for cell in row] for row in tables[0].to_python(skip_empty_area=False)]
    position, _ = _header(rows[: layout.header_row or _TITLE_ROWS], layout)
    frame = pd.DataFrame(rows[position + 1 :], columns=rows[min(position, len(rows) - 1)], dtype="str")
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
