"""Writes sheet.ods and sheet.xls. Needs odfpy and xlwt: python -m tests.trial.reference.sheets"""

from pathlib import Path

import xlwt

from tests.support.files import long_frame

frame, here = long_frame(), Path(__file__).parent
frame.to_excel(here / "sheet.ods", index=False, engine="odf")
book = xlwt.Workbook()
sheet = book.add_sheet("Data")
for row, cells in enumerate([list(frame), *frame.to_numpy().tolist()]):
    for column, cell in enumerate(cells):
        if cell == cell:
            sheet.write(row, column, cell)
book.save(here / "sheet.xls")
