"""Decide whether a table that a release wrote without a record has been edited since."""

import csv
import zipfile
from pathlib import Path
from typing import Any

import openpyxl


def is_table_unedited(path: Path, generated_path: Path) -> bool:
    """Return whether `generated_path` has every cell of `path`. It may have more columns and rows."""
    is_workbook = path.suffix == ".xlsx"
    read_rows = _read_workbook_rows if is_workbook else _read_csv_rows
    try:
        if is_workbook and not _list_parts(path) <= _list_parts(generated_path):
            return False  # another sheet, a comment or a chart
        rows, generated_rows = read_rows(path), read_rows(generated_path)
    except Exception:  # whatever makes it unreadable, inkgrade did not write it that way
        return False
    return 0 < len(rows) <= len(generated_rows) and all(
        row == generated_row[: len(row)] for row, generated_row in zip(rows, generated_rows, strict=False)
    )


def _list_parts(path: Path) -> set[str]:
    with zipfile.ZipFile(path) as archive:
        return set(archive.namelist())


def _read_csv_rows(path: Path) -> list[list[Any]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def _read_workbook_rows(path: Path) -> list[list[Any]]:
    """Return no rows for a workbook that a spreadsheet program has saved, as its formatting may differ."""
    with path.open("rb") as file:
        workbook = openpyxl.load_workbook(file, read_only=True)
        if workbook.properties.creator != "openpyxl" or workbook.properties.lastModifiedBy is not None:
            return []
        return [list(row) for row in workbook.worksheets[0].values]
