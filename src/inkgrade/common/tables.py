"""Read CSV and XLSX tables as people save them. Every cell is returned as text.

table = read_table(path, {"student": ["name", "roll no"], "marks": ["mark"]}, required=["student"])
for row in table.rows:
    row.number, row["student"], parse_number(row["marks"])
"""

import csv
import io
import math
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import charset_normalizer

from inkgrade.errors import InkgradeError
from inkgrade.messages import Message

# The other headings of each requested column. Case, spaces and punctuation are ignored.
ColumnAliases: TypeAlias = Mapping[str, Sequence[str]]

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
MAX_TABLE_BYTES = 300_000_000  # also applies to a decompressed workbook
MAX_ROWS = 1_100_000  # above Excel's own limit
MAX_CELLS = 20_000_000
MAX_COLUMNS = 1_000
MAX_HEADER_ROW = 50
SEPARATORS = ",;\t|"

# What Excel writes as "CSV UTF-8", as "Unicode Text", and as plain CSV under English and Pashto Windows.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1256"]
_MAX_LISTED_ROWS = 10

_INVISIBLE_CHARACTERS = "\ufeff\u200b\u200e\u200f\u202a\u202b\u202c \t\r\n\u00a0"
_NUMBER_SYMBOLS_TO_ASCII = str.maketrans("⁄／−–－٫．٬，\u00a0", "//---..,, ")
# Excel's plain CSV has a question mark for each character that its code page lacks.
_LOST_WORDS = re.compile(r"(?<![^\s(])\?{2,}[,.]? \?{2}")
_ZIP_SIGNATURE = b"PK\x03\x04"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # .xls, or an encrypted .xlsx
# Fonts that predate Unicode map Telugu glyphs to Latin-1, Mac Roman or private-use code points.
_LEGACY_FONT_CHARACTERS = re.compile(r"[¡-¯´-¸º»¿-ÖØ-öø-ÿŒœŠšŸƒˆ˜†‡‰‹›™∂∏∑∫◊\ue000-\uefff]")


class TableError(InkgradeError):
    """The file cannot be read as the requested table."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.cause_message = message  # never gets the prefix below

    def prefix_file_name(self, file_name: str) -> None:
        self.args = (Message("files.table_error", file_name=file_name, cause=self.cause_message),)


class MissingColumnsError(TableError):
    def __init__(self, message: str, row: int = 1, missing: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.row, self.missing = row, tuple(missing)


@dataclass(frozen=True, slots=True)
class TableRow:
    number: int  # from 1, as in a spreadsheet
    cells: Sequence[str]  # all cells, unmodified
    columns: Mapping[str, int]

    def __getitem__(self, column: str) -> str:
        """Return the normalized cell, or "" if the table has no such column."""
        return self.get_cell(self.columns.get(column, len(self.cells)))

    def get_cell(self, index: int) -> str:
        return _normalize_cell(self.cells[index]) if index < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    header: TableRow
    rows: tuple[TableRow, ...]  # below the header, without empty rows and repeated headers
    separator: str = ""  # of a CSV file

    @property
    def columns(self) -> Mapping[str, int]:
        """The index in `TableRow.cells` of each requested column that the table has."""
        return self.header.columns


class _HeaderMatch(NamedTuple):
    score: tuple[int, int]  # the counts of required columns and of all columns found
    row_index: int
    columns: dict[str, int]


def read_table(path: Path, columns: ColumnAliases, required: Collection[str] = ()) -> Table:
    """Return the table whose header has the most `columns`, from any sheet and with any separator."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise TableError(Message("files.table_too_large", max_megabytes=MAX_TABLE_BYTES // 10**6))
        content = path.read_bytes()
        if content.startswith(_OLE_SIGNATURE):
            raise TableError(Message("files.workbook_unsupported"))
        if content.startswith(_ZIP_SIGNATURE):
            return find_table(_read_workbook_rows(content, columns, required), columns, required)
        return _parse_csv(content, columns, required)
    except OSError as error:
        message = Message("files.table_unreadable", file_name=path.name, error=str(error.strerror))
        raise TableError(message) from error
    except TableError as error:
        error.prefix_file_name(path.name)
        raise


def find_table(
    rows: Sequence[Sequence[str]], columns: ColumnAliases, required: Collection[str] = (), separator: str = ""
) -> Table:
    """Like `read_table`, for `rows` that are already in memory."""
    match = _find_header(rows, columns, required)
    header = TableRow(match.row_index + 1, rows[match.row_index] if rows else (), match.columns)
    if missing := [name for name in required if name not in header.columns]:
        if not any(cell.strip() for row in rows for cell in row):
            raise MissingColumnsError(Message("files.table_empty"), 1, missing)
        raise MissingColumnsError(_describe_missing_columns(header, missing), header.number, missing)
    headings = [_normalize_heading(cell) for cell in header.cells]
    for name, index in header.columns.items():
        if headings.count(headings[index]) > 1:
            raise TableError(Message("files.duplicate_column", row_number=header.number, column=name))
    body = []
    for number, cells in enumerate(islice(rows, header.number, None), header.number + 1):
        if separator and any(cell.strip() for cell in cells[len(headings) :]):
            raise TableError(Message("files.extra_cells", row_number=number, separator=repr(separator)))
        if cells != header.cells and "".join(cells).strip(_INVISIBLE_CHARACTERS):
            body.append(TableRow(number, cells, header.columns))
    _reject_legacy_fonts(body[:200])
    if separator and (row_numbers := [row.number for row in body if _has_lost_words(row)]):
        raise _build_lost_characters_error(row_numbers)
    return Table(header, tuple(body), separator)


def reject_lost_characters(table: Table, name_columns: Collection[str], file_name: str = "") -> None:
    """Raise TableError if a cell in `name_columns` has a question mark, which no name contains."""
    columns = table.columns.keys() & name_columns
    if row_numbers := [row.number for row in table.rows if any("?" in row[name] for name in columns)]:
        error = _build_lost_characters_error(row_numbers)
        if file_name:
            error.prefix_file_name(file_name)
        raise error


def parse_number(text: str) -> float | None:
    """Parse 2, 1.5, 1,5, 1½, 1 1/2 or 1,00,000, in the digits of any script. Return None for other text."""
    text = re.sub(r"[¼-¾⅐-⅞]", lambda match: " " + unicodedata.normalize("NFKC", match[0]), text)
    text = text.translate(_NUMBER_SYMBOLS_TO_ASCII).strip(_INVISIBLE_CHARACTERS + "'")
    if len(text) > 40:
        return None
    if fraction := re.fullmatch(r"([-+]?)\s*(?:(\d+)\s+)?(\d+)\s*/\s*(\d+)", text):
        sign, integer_part, numerator, denominator = fraction.groups()
        magnitude = int(integer_part or 0) + int(numerator) / int(denominator) if int(denominator) else None
        return -magnitude if magnitude and sign == "-" else magnitude
    if re.fullmatch(r"[-+]?(?!0)\d{1,3}(,\d{2,3})*,\d{3}(\.\d+)?", text):
        text = text.replace(",", "")
    elif re.fullmatch(r"[-+]?\d{1,3}(\.\d{3})+,\d+", text):
        text = text.replace(".", "")
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", text):
        return None
    value = float(text.replace(",", "."))
    return value if math.isfinite(value) else None


def _normalize_cell(cell: str) -> str:
    text = cell.strip(_INVISIBLE_CHARACTERS).replace("\r\n", "\n").replace("\u00a0", " ")
    return unicodedata.normalize("NFC", text)


def _normalize_heading(heading: str) -> str:
    """Keep only letters and digits, case-folded, and drop a trailing note such as "(optional)"."""
    text = re.sub(r"(?<=\S)\s*\([^()\d]*\)\s*$", "", _normalize_cell(heading[:200])).casefold()
    return "".join(character for character in text if unicodedata.category(character)[0] in "LMN")


def _find_header(
    rows: Iterable[Sequence[str]], columns: ColumnAliases, required: Collection[str]
) -> _HeaderMatch:
    """Return the first best match among the first MAX_HEADER_ROW rows."""
    headings = {name: list(map(_normalize_heading, (name, *aliases))) for name, aliases in columns.items()}
    best = _HeaderMatch((0, 0), 0, {})
    for row_index, cells in enumerate(islice(rows, MAX_HEADER_ROW)):
        indices = {_normalize_heading(cell): index for index, cell in enumerate(cells[:MAX_COLUMNS])}
        indices.pop("", None)
        # Columns' own names take precedence, then their aliases in the order given.
        found = {name: indices.pop(names[0]) for name, names in headings.items() if names[0] in indices}
        for name, aliases in headings.items():
            if name not in found and (alias := next((a for a in aliases if a in indices), None)):
                found[name] = indices.pop(alias)
        score = sum(name in found for name in required), len(found)
        if score > best.score:
            best = _HeaderMatch(score, row_index, found)
    return best


def _describe_missing_columns(header: TableRow, missing: Sequence[str]) -> str:
    names = f"'{missing[0]}'"
    for name in missing[1:]:
        names = Message("files.either", first=names, second=f"'{name}'")
    if not header.columns:
        return Message("files.missing_header", columns=names)
    headings = [_normalize_cell(cell)[:30] for cell in header.cells[:12] if cell.strip()]
    return Message("files.missing_columns", columns=names, row_number=header.number, headings=headings)


def decode_text(content: bytes) -> str:
    # Without a threshold, a table that is mostly symbols is not rejected as binary data.
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # The ranking alone can prefer a code page for valid UTF-8 with mixed scripts, such as "2πr".
    decoded = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if decoded is None:
        raise TableError(Message("files.table_not_utf8"))
    return str(decoded)


def _parse_csv(content: bytes, columns: ColumnAliases, required: Collection[str]) -> Table:
    text = decode_text(content)

    def split_rows(source: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
        lines = io.StringIO(source, newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    sample = text[:100_000]
    separator = max(SEPARATORS, key=lambda s: _find_header(split_rows(sample, s), columns, required).score)
    rows: list[list[str]] = []
    try:
        rows.extend(_enforce_limits(split_rows(text, separator)))
        # An unclosed quotation mark merges the following rows into one cell. Only strict mode detects it.
        if any("\n" in cell and separator in cell for row in rows for cell in row):
            rows.clear()
            rows.extend(split_rows(text, separator, strict=True))
    except csv.Error as error:
        max_length = f"{csv.field_size_limit():,}"
        raise TableError(
            Message("files.invalid_csv", row_number=len(rows) + 1, max_length=max_length)
        ) from error
    return find_table(rows, columns, required, separator)


def _read_workbook_rows(content: bytes, columns: ColumnAliases, required: Collection[str]) -> list[list[str]]:
    """Return the rows of the visible sheet whose header matches best."""
    import openpyxl  # slow to import, and most tables are CSV
    from openpyxl.cell.read_only import EMPTY_CELL
    from openpyxl.utils.escape import unescape

    def read_rows(sheet: Any, valueless_cells: set[tuple[int, int]]) -> Iterator[list[str]]:
        """Add to `valueless_cells` the row and column index of each cell that may be a failed formula."""
        sheet.reset_dimensions()  # some programs store wrong dimensions
        for row_index, row in enumerate(sheet.iter_rows()):
            valueless_cells.update(
                (row_index, index)
                for index, cell in enumerate(row[:MAX_COLUMNS])
                if cell.data_type == "e"
                or (cell.value is None and cell.data_type == "n" and cell is not EMPTY_CELL)
            )
            yield [unescape(_format_cell(cell)) for cell in row[:MAX_COLUMNS]]

    try:
        if (
            sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist())
            > MAX_TABLE_BYTES
        ):
            raise TableError(Message("files.workbook_too_large", max_megabytes=MAX_TABLE_BYTES // 10**6))
        with warnings.catch_warnings(action="ignore"):  # about styles and features that are not read
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            scores = [_find_header(read_rows(sheet, set()), columns, required).score for sheet in sheets]
            best_score = max(scores)
            best_sheets = [sheet for sheet, score in zip(sheets, scores, strict=True) if score == best_score]
            if len(best_sheets) > 1 and best_score >= (len(required), 1):
                titles = [f"'{sheet.title}'" for sheet in best_sheets]
                raise TableError(Message("files.ambiguous_sheets", sheets=titles))
            valueless_cells: set[tuple[int, int]] = set()
            rows = list(_enforce_limits(read_rows(best_sheets[0], valueless_cells)))
            header = _find_header(rows, columns, required)
            used_cells = {
                (row_index, index)
                for row_index, index in valueless_cells
                if row_index > header.row_index and index in header.columns.values()
            }
            _reject_failed_formulas(content, best_sheets[0].title, used_cells)
            return rows
    except TableError:
        raise
    except Exception as error:  # openpyxl propagates any exception of its parsers
        raise TableError(Message("files.workbook_damaged")) from error


def _reject_failed_formulas(content: bytes, sheet_title: str, cell_indices: set[tuple[int, int]]) -> None:
    """Raise TableError if one of these cells holds a formula or an error value, and is not just empty."""
    if not cell_indices:
        return
    import openpyxl

    # openpyxl gives either the formulas or their stored values, so this needs a second pass.
    sheet: Any = openpyxl.load_workbook(io.BytesIO(content), read_only=True)[sheet_title]
    sheet.reset_dimensions()
    coordinates = [
        cell.coordinate
        for row_index, row in enumerate(sheet.iter_rows())
        for index, cell in enumerate(row)
        if cell.data_type in ("f", "e") and (row_index, index) in cell_indices
    ]
    if coordinates:
        raise TableError(Message("files.formula_without_value", cells=_truncate_list(coordinates)))


def _format_cell(cell: Any) -> str:
    """Return the text that the spreadsheet displays, without its rounding."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).removesuffix(" 00:00:00")
    number_format = cell.number_format or ""
    if number_format.endswith("%"):
        return f"{value * 100:.12g}%"
    if re.fullmatch(r"00+", number_format) and value == int(value):
        return f"{int(value):0{len(number_format)}d}"
    return str(value) if isinstance(value, int) else f"{value:.15g}"


def _enforce_limits(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    cell_count = 0
    for row_count, row in enumerate(rows, 1):
        cell_count += len(row)
        if row_count > MAX_ROWS or cell_count > MAX_CELLS:
            raise TableError(
                Message("files.too_many_rows", max_rows=f"{MAX_ROWS:,}", max_cells=f"{MAX_CELLS:,}")
            )
        yield row


def _has_lost_words(row: TableRow) -> bool:
    return "??" in "".join(row.cells) and any(_LOST_WORDS.search(row[name]) for name in row.columns)


def _build_lost_characters_error(row_numbers: Sequence[int]) -> TableError:
    rows = _truncate_list([str(number) for number in row_numbers[: _MAX_LISTED_ROWS + 1]])
    return TableError(Message("files.lost_characters", count=len(row_numbers), rows=rows))


def _truncate_list(items: list[str]) -> list[str]:
    return items[:_MAX_LISTED_ROWS] + ["..."] * (len(items) > _MAX_LISTED_ROWS)


def _reject_legacy_fonts(rows: Sequence[TableRow]) -> None:
    row_numbers = [row.number for row in rows for name in row.columns if _is_legacy_font_text(row[name])]
    if row_numbers and len(row_numbers) >= len(rows) / 10:
        raise TableError(Message("files.legacy_font", row_number=row_numbers[0]))


def _is_legacy_font_text(text: str) -> bool:
    characters = "".join(_LEGACY_FONT_CHARACTERS.findall(text))
    # Accented names use the same code points, but only the letters among them.
    return len(characters) > max(4, 0.35 * len(text)) and not characters.isalpha()
