"""Write rows as CSV or XLSX. A string is never written as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from openpyxl import Workbook
from openpyxl.cell import Cell as SheetCell
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font

from inkgrade.common.atomic import write_atomically

CellValue: TypeAlias = str | float | None

_FORMULA_PREFIX = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NON_XML_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SIGNED_NUMBER = re.compile(r"[+-]([0-9]+([.,][0-9]+)?)?")


def format_number(value: float) -> str:
    """Format `value` with at most four decimals and no trailing zeros: `2`, `1.5`, `0.3333`."""
    return f"{value:.4f}".rstrip("0").rstrip(".")


def write_csv(path: Path, rows: Iterable[Sequence[CellValue]]) -> None:
    write_verbatim_csv(path, ([_format_csv_cell(cell) for cell in row] for row in rows))


def write_verbatim_csv(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Escape no formula. Use it only to return cells to the program that they came from."""
    # Without the byte-order mark, Excel decodes Telugu and Pashto in a legacy code page.
    with write_atomically(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
        csv.writer(text).writerows(rows)
        text.detach()


def write_xlsx(path: Path, title: str, rows: Iterable[Sequence[CellValue]]) -> None:
    write_workbook(path, {title: rows})


def write_workbook(path: Path, rows_by_title: Mapping[str, Iterable[Sequence[CellValue]]]) -> None:
    workbook = Workbook(write_only=True)
    for title, rows in rows_by_title.items():
        _add_sheet(workbook, title, rows)
    with write_atomically(path) as file:
        workbook.save(file)


def _add_sheet(workbook: Workbook, title: str, rows: Iterable[Sequence[CellValue]]) -> None:
    sheet = workbook.create_sheet(title)
    sheet.freeze_panes = "B2"
    sheet.column_dimensions["A"].width = 26

    def create_text_cell(text: str, bold: bool) -> SheetCell:
        cell = WriteOnlyCell(sheet, _NON_XML_CHARACTER.sub("", text))
        cell.data_type = "s"  # openpyxl treats a leading = as a formula
        if _FORMULA_PREFIX.match(text):
            cell.quotePrefix = True  # Excel does too, once the cell is edited
        if bold:
            cell.font = Font(bold=True)
        return cell

    for index, row in enumerate(rows):
        sheet.append([create_text_cell(cell, index == 0) if isinstance(cell, str) else cell for cell in row])


def _format_csv_cell(cell: CellValue) -> str:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA_PREFIX.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell
    return "" if cell is None else format_number(cell)
