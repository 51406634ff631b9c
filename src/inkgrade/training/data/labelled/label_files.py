"""Read tables that list image files with their labels."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from inkgrade.common.tables import MAX_TABLE_BYTES, TableError, TableRow, find_table, read_table
from inkgrade.common.text_lists import read_lines
from inkgrade.errors import InkgradeError
from inkgrade.training.data.labelled.items import (
    IMAGE_SUFFIXES,
    TEXT_COLUMN_ALIASES,
    WRITER_COLUMN_ALIASES,
    DatasetEntry,
    DatasetFault,
    LabelledImage,
    infer_table_split,
    make_image_loader,
    parse_split_name,
    partition_at_split,
)

_COLUMN_ALIASES = {
    "image": ("file", "file name", "path", "image path", "file path", "image name", "picture"),
    "text": TEXT_COLUMN_ALIASES,
    "writer": WRITER_COLUMN_ALIASES,
    "split": (),
}
_REQUIRED_COLUMNS = ("image", "text")
_HEADERLESS_COLUMN_INDICES = {"image": 0, "text": 1, "writer": 2}
_IMAGE_SUFFIX_REGEX = rf"\.(?:{'|'.join(suffix[1:] for suffix in sorted(IMAGE_SUFFIXES))})"
_IMAGE_PATH_PATTERN = re.compile(
    rf'(?P<path>.+?{_IMAGE_SUFFIX_REGEX})"?(?P<separator>[,;|\s]|$)', re.IGNORECASE
)
_QUOTED_CELL_PATTERN = re.compile(r'"((?:[^"]|"")*)"')
_MAX_PATH_LENGTH = 10_000


def read_label_file(root: Path, table_name: str) -> Iterator[DatasetEntry]:
    """Image paths are relative to the table's directory, or else to `root`."""
    table_path = PurePosixPath(table_name)
    for row in read_label_rows(root / table_name):
        location = f"{table_name}, row {row.number}"
        if not row["image"]:
            yield DatasetFault(location, "has no image path.")
            continue
        listed_path = PurePosixPath(row["image"].replace("\\", "/"))
        image_path = root / table_path.parent / listed_path
        if table_path.parent.parts and not image_path.exists():
            image_path = root / listed_path
        directory_split, directories = (
            ("", ()) if listed_path.is_absolute() else partition_at_split(listed_path)
        )
        # IIIT-HW names its writers only in paths such as TeluguSeg/train/WRITER/PAGE/7.jpg.
        writer = row["writer"] or (directories[0] if directory_split and len(directories) == 2 else "")
        split = parse_split_name(row["split"]) or infer_table_split(table_path) or directory_split
        yield LabelledImage(
            f"{listed_path} ({location})", row["text"], make_image_loader(image_path), writer, split
        )


def read_label_rows(path: Path) -> Sequence[TableRow]:
    """Read a table with a header, or one whose rows start with an image path."""
    if path.suffix.lower().startswith(".xls") or path.stat().st_size > MAX_TABLE_BYTES:
        return read_table(path, _COLUMN_ALIASES, _REQUIRED_COLUMNS).rows
    lines = read_lines(path)
    nonblank_lines = [line for line in lines if line.strip()]
    first_path = _match_image_path(nonblank_lines[0]) if nonblank_lines else None
    if 2 * sum("\t" in line for line in nonblank_lines) > len(nonblank_lines):
        rows = _unquote_cells([line.split("\t") for line in lines])
    elif not first_path:
        return read_table(path, _COLUMN_ALIASES, _REQUIRED_COLUMNS).rows
    elif first_path["separator"].strip():
        rows = _split_delimited_lines(lines, first_path["separator"], path.name)
    else:
        matches = ((line, _match_image_path(line)) for line in lines)
        rows = [[match["path"], line[match.end() :]] if match else [line] for line, match in matches]
    if first_path and "\t" not in first_path["path"]:
        return [
            TableRow(number, cells, _HEADERLESS_COLUMN_INDICES)
            for number, cells in enumerate(rows, 1)
            if "".join(cells).strip()
        ]
    try:
        return find_table(rows, _COLUMN_ALIASES, _REQUIRED_COLUMNS).rows
    except TableError as error:
        raise TableError(f"{path.name}: {error}") from error


def is_label_file(path: Path) -> bool:
    """Distinguish a label file from the word lists, licences and notes that data sets also contain."""
    try:
        return any(row["text"] for row in read_label_rows(path))
    except InkgradeError:
        # A malformed label file must be reported, but a note in another encoding must not.
        with path.open("rb") as file:
            lines = file.read(4096).replace(b"\0", b"").strip().splitlines()
        path_count = sum(bool(re.search(_IMAGE_SUFFIX_REGEX.encode(), line, re.IGNORECASE)) for line in lines)
        return 3 * path_count > len(lines)


def _match_image_path(line: str) -> re.Match[str] | None:
    return _IMAGE_PATH_PATTERN.match(line[:_MAX_PATH_LENGTH])


def _split_delimited_lines(lines: Sequence[str], separator: str, filename: str) -> list[list[str]]:
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        if len({len(cells) for cells in rows if "".join(cells).strip()}) == 1:
            return rows
    except csv.Error:
        pass
    raise TableError(f"{filename}: its rows differ in length. Quote the labels that contain {separator!r}.")


def _unquote_cells(rows: list[list[str]]) -> list[list[str]]:
    """Remove a spreadsheet's CSV quoting. In other label files, quotation marks are part of the label."""
    cells_with_quotes = [(column, cell) for cells in rows for column, cell in enumerate(cells) if '"' in cell]
    if not all(_QUOTED_CELL_PATTERN.fullmatch(cell) for _, cell in cells_with_quotes):
        return rows
    if not any(column == 0 or re.search('[",;]', cell[1:-1]) for column, cell in cells_with_quotes):
        return rows
    return [[cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in cells] for cells in rows]
