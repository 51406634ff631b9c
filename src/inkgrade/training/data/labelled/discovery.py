"""Detect the layout of a data set, and list its entries."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from inkgrade.common.tables import TABLE_SUFFIXES
from inkgrade.errors import InkgradeError
from inkgrade.exam.store import is_exam
from inkgrade.reading.decoding.alphabet import normalize_text
from inkgrade.scans.files import find_scans
from inkgrade.training.data.labelled.alto_page import read_xml_lines
from inkgrade.training.data.labelled.directories import (
    TRANSCRIPT_SUFFIX,
    parse_class_path,
    read_class_directories,
    read_transcript_files,
)
from inkgrade.training.data.labelled.exams import read_corrected_lines
from inkgrade.training.data.labelled.items import IMAGE_SUFFIXES, DatasetEntry, DatasetFault
from inkgrade.training.data.labelled.label_files import is_label_file, read_label_file
from inkgrade.training.data.parquet import read_parquet_entries

_LAYOUT_HINT = (
    "Give Parquet files, a directory for each class, images with a label file or a .gt.txt each, "
    "ALTO or PAGE files, or an exam with corrected transcripts."
)


def discover_entries(path: Path) -> Iterator[DatasetEntry]:
    """Yield the entries at `path` with normalized labels. The images are not validated."""
    if path.suffix.lower() == ".zip":
        raise InkgradeError(f"{path} is a ZIP file. Unpack it first.")
    if is_exam(path):
        entries, hint = list(read_corrected_lines(path)), "Correct some transcripts in the review first."
    else:
        entries, hint = list(_read_files(path)), _LAYOUT_HINT
    if not entries:
        raise InkgradeError(f"{path} contains no labelled images. {hint}")
    for entry in entries:
        if isinstance(entry, DatasetFault):
            yield entry
        elif text := normalize_text(entry.text):
            yield replace(entry, text=text, writer=entry.writer.strip())
        else:
            yield DatasetFault(entry.name, "the label is empty.")


def _read_files(path: Path) -> Iterable[DatasetEntry]:
    """Read the first layout that the file or directory at `path` matches."""
    is_single_file = not path.is_dir()
    root = path.parent if is_single_file else path
    names = [scan.name for scan in find_scans([path]) if scan.member is None]

    def filter_names(*suffixes: str) -> list[str]:
        return [name for name in names if name.lower().endswith(suffixes)]

    image_names = filter_names(*IMAGE_SUFFIXES)
    if parquet_names := filter_names(".parquet"):
        return chain.from_iterable(read_parquet_entries(root, name) for name in parquet_names)
    if transcript_names := filter_names(TRANSCRIPT_SUFFIX):
        return read_transcript_files(root, image_names, transcript_names)
    table_names = [
        name for name in filter_names(*TABLE_SUFFIXES) if is_single_file or is_label_file(root / name)
    ]
    if table_names:
        return chain.from_iterable(read_label_file(root, name) for name in table_names)
    if lines := [line for name in filter_names(".xml") for line in read_xml_lines(root, name)]:
        return lines
    # A single directory of images is an unlabelled set, not a set with one class.
    classes = {parse_class_path(name)[1][:1] for name in image_names} - {()}
    return read_class_directories(root, image_names) if len(classes) > 1 else ()
