"""Convert scans or photos of filled-in sheets to a labelled data set."""

import csv
import io
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from PIL import Image

from inkgrade.common.atomic import write_atomically
from inkgrade.common.pixels import ImageArray
from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.extraction.student_names import infer_students
from inkgrade.forms.cells import extract_cells
from inkgrade.forms.form import read_form
from inkgrade.forms.grids import CellGrid, detect_form_grid, detect_table_grid
from inkgrade.reading.decoding.alphabet import normalize_text
from inkgrade.reading.executors.jobs import ReadFailure
from inkgrade.scans.files import Scan, find_scans
from inkgrade.scans.pages import count_pages, load_page
from inkgrade.training.html_reports import write_html_report

logger = logging.getLogger(__name__)

LABELS_FILE, CONTACT_SHEET_FILE = "labels.tsv", "contact-sheet.html"
_SKIP_LABEL = "--"

_GridDetector: TypeAlias = Callable[[ImageArray], CellGrid]


class CollectedCell(NamedTuple):
    image: str  # the path within the data set's directory
    text: str
    writer: str
    source: str  # the scan, page and cell number
    spoiled: str  # the reason for rejecting the cell, or ""


@dataclass(frozen=True)
class Collection:
    kept: list[CollectedCell] = field(default_factory=list)
    set_aside: list[CollectedCell] = field(default_factory=list)
    failures: list[ReadFailure] = field(default_factory=list)


def collect(
    *inputs: str | PathLike[str],
    out: str | PathLike[str],
    sheet: str | PathLike[str] | None = None,
    labels: Sequence[str] | None = None,
    right_to_left: bool = False,
    turn: int = 0,
    progress: ProgressCallback = ignore_progress,
) -> Collection:
    """Extract the cells of the scans in `inputs` into the new directory `out`.

    Give either `sheet`, the PDF that was printed, or `labels`, one line for each row of a plain ruled table.
    `right_to_left` and `turn` (clockwise quarter turns) are needed only for plain tables.
    """
    output_directory, collection = Path(out), Collection()
    detect_grid, pages_per_writer = _make_grid_detector(sheet, labels, right_to_left)
    if output_directory.exists() and (output_directory.is_file() or any(output_directory.iterdir())):
        raise InkgradeError(f"{output_directory} is not an empty directory. Give -o a new one.")
    scans = [scan for scan in find_scans(map(Path, inputs)) if not (sheet and scan.path.samefile(sheet))]
    if not scans:
        raise InkgradeError("The inputs contain no scans.")
    writer_names = infer_students(scans, lambda _: False)
    if None in writer_names and pages_per_writer > 1:
        logger.warning("Some file names give no writer, so each counts as one. Give each writer a directory.")
    copy_counts: Counter[tuple[str, int]] = Counter()
    for done_count, (scan, writer_name) in enumerate(zip(scans, writer_names, strict=True), 1):
        for page_number, grid in _detect_grids(scan, detect_grid, turn, collection.failures):
            writer = writer_name or scan.name
            # A repeated page in a stack of sheets belongs to the next writer.
            copy_counts[writer, grid.page_index] += 1
            if (copy_number := copy_counts[writer, grid.page_index]) > 1:
                writer += f" ({copy_number})"
            source = f"{scan.name}, page {page_number}"
            for cell in _save_cells(grid, output_directory, f"{copy_counts.total():04}", writer, source):
                (collection.set_aside if cell.spoiled else collection.kept).append(cell)
        progress("Extracting cells", done_count, len(scans))
    if copy_counts:
        _write_labels(collection.kept, output_directory / LABELS_FILE)
        _write_contact_sheet(collection, output_directory)
    return collection


def _make_grid_detector(
    sheet_path: str | PathLike[str] | None, label_lines: Sequence[str] | None, right_to_left: bool
) -> tuple[_GridDetector, int]:
    """Return the detector, and the number of pages that each writer fills in."""
    if (sheet_path is None) == (label_lines is None):
        raise InkgradeError("Give either --sheet, the PDF that was printed, or --labels for a plain table.")
    if sheet_path is not None:
        form = read_form(Path(sheet_path))
        return partial(detect_form_grid, form=form), len(form.paginate_prompts())
    label_rows = _parse_table_labels(label_lines or ())
    return partial(detect_table_grid, label_rows=label_rows, right_to_left=right_to_left), 1


def _parse_table_labels(label_lines: Sequence[str]) -> list[list[str]]:
    lines = [line for line in label_lines if line.strip()]
    if not lines:
        raise InkgradeError("--labels is empty. Give a line for each row of the table.")
    separator = "\t" if any("\t" in line.strip() for line in lines) else None
    rows = (map(normalize_text, line.split(separator)) for line in lines)
    return [["" if label == _SKIP_LABEL else label for label in row] for row in rows]


def _detect_grids(
    scan: Scan, detect_grid: _GridDetector, rotation: int, failures: list[ReadFailure]
) -> Iterator[tuple[int, CellGrid]]:
    """Yield each page's number and grid. Pages that fail are appended to `failures`."""
    try:
        page_count = count_pages(scan)
    except UnreadableFileError as error:
        failures.append(ReadFailure(scan.source, None, str(error)))
        return
    for page_number in range(1, page_count + 1):
        try:
            image = np.ascontiguousarray(np.rot90(load_page(scan, page_number), -rotation))
            yield page_number, detect_grid(image)
        except UnreadableFileError as error:
            failures.append(ReadFailure(scan.source, page_number, str(error)))


def _save_cells(
    grid: CellGrid, output_directory: Path, filename_prefix: str, writer: str, source: str
) -> Iterator[CollectedCell]:
    for cell_number, cell in enumerate(extract_cells(grid), 1):
        subdirectory = "set-aside" if cell.rejection_reason else "images"
        relative_path = f"{subdirectory}/{filename_prefix}-{cell_number:03}.png"
        (output_directory / subdirectory).mkdir(parents=True, exist_ok=True)
        Image.fromarray(cell.image).save(output_directory / relative_path)
        cell_source = f"{source}, cell {cell_number}"
        yield CollectedCell(relative_path, cell.text, writer, cell_source, cell.rejection_reason)


def _write_labels(cells: Sequence[CollectedCell], path: Path) -> None:
    content = io.StringIO()
    table = csv.writer(content, "excel-tab")
    table.writerow(("image", "text", "writer", "source"))
    table.writerows((cell.image, cell.text, cell.writer, cell.source) for cell in cells)
    with write_atomically(path) as file:
        file.write(content.getvalue().encode("utf-8-sig"))


def _write_contact_sheet(collection: Collection, output_directory: Path) -> None:
    get_text = attrgetter("text")
    write_html_report(
        "contact-sheet.html",
        output_directory / CONTACT_SHEET_FILE,
        name=output_directory.name,
        collection=collection,
        cells_by_text=groupby(sorted(collection.kept, key=get_text), get_text),
    )
