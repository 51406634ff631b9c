"""Choose the reader for each source file."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from inkgrade.common.progress import ProgressCallback
from inkgrade.common.tables import TABLE_SUFFIXES, decode_text
from inkgrade.drafting.sources.document import SourceDocument, SourceTable, split_lines
from inkgrade.errors import InkgradeError
from inkgrade.marking.key import is_document, read_key_table
from inkgrade.messages import Message
from inkgrade.reading.options import ReadOptions
from inkgrade.scans.files import SCAN_SUFFIXES, Scan, find_scans

MAX_TEXT_BYTES = 5_000_000

_IMAGE_SUFFIXES = SCAN_SUFFIXES - {".pdf"}
_TEXT_SUFFIXES = (".txt", ".md", "")


def read_documents(
    paths: Sequence[Path], options: ReadOptions, progress: ProgressCallback
) -> list[SourceDocument]:
    """Consecutive images in one directory are the pages of one document."""
    paths = [file for path in paths for file in _list_files(path)]
    if missing := [path for path in paths if not path.is_file()]:
        raise InkgradeError(Message("drafting.file_missing", path=str(missing[0])))
    documents = []
    for (is_image, _), group in groupby(
        paths, lambda path: (path.suffix.lower() in _IMAGE_SUFFIXES, path.parent)
    ):
        for files in [list(group)] if is_image else [[path] for path in group]:
            documents.append(_read_document(files, options, progress))
    return documents


def read_pasted_text(text: str, name: str) -> SourceDocument:
    if len(text) > MAX_TEXT_BYTES:
        raise _create_size_error(name)
    return SourceDocument(name, [*split_lines(text)])


def _list_files(path: Path) -> list[Path]:
    return list(dict.fromkeys(scan.path for scan in find_scans([path]))) if path.is_dir() else [path]


def _create_size_error(name: str) -> InkgradeError:
    return InkgradeError(
        Message("drafting.file_too_large", file_name=name, max_megabytes=MAX_TEXT_BYTES // 10**6)
    )


def _read_document(files: list[Path], options: ReadOptions, progress: ProgressCallback) -> SourceDocument:
    # The readers are imported on demand, because each loads a large library.
    path, suffix = files[0], files[0].suffix.lower()
    if suffix in SCAN_SUFFIXES:
        from inkgrade.drafting.sources.pages import list_pages, read_page_lines

        pages = list_pages([Scan(file, name=file.name) for file in files])
        return SourceDocument(path.name, [*read_page_lines(pages, options, progress)], pages)
    if suffix == ".docx":
        from inkgrade.drafting.sources.word import read_docx

        return SourceDocument(path.name, read_docx(path))
    if suffix in _TEXT_SUFFIXES and path.stat().st_size > MAX_TEXT_BYTES:
        raise _create_size_error(path.name)
    if suffix in TABLE_SUFFIXES and not is_document(path):
        table = read_key_table(path)
        rows = tuple(tuple(row.cells) for row in (table.header, *table.rows))
        return SourceDocument(path.name, [SourceTable(rows)])
    if suffix in _TEXT_SUFFIXES:
        return read_pasted_text(decode_text(path.read_bytes()), path.name)
    raise InkgradeError(Message("drafting.unsupported_format", file_name=path.name))
