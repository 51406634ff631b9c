"""Read PDFs and photographs: from the text layer where it is usable, and otherwise by recognition."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from inkgrade.common.progress import ProgressCallback
from inkgrade.document import Line, Page
from inkgrade.drafting.sources.corrections import (
    correct_heading,
    has_shaped_script,
    reconcile_lines,
    restore_dropped_numbers,
)
from inkgrade.drafting.sources.document import MAX_LINE_LENGTH, SourceLine, normalize_text
from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.messages import Message
from inkgrade.reading.executors.dispatch import read_pages
from inkgrade.reading.executors.jobs import ReadFailure
from inkgrade.reading.options import ReadOptions
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import count_pages
from inkgrade.scans.text_layer import read_text_layer

MAX_PAGES = 100

_MAX_RECOGNIZED_CONFIDENCE = 0.999
_MIN_TEXT_LAYER_LENGTH = 30  # a scanner's watermark is shorter
_MAX_GARBLED_FRACTION = 0.01
# Unmapped glyphs, a legacy Telugu font, or Telugu vowel signs that follow no consonant.
_GARBLED_TEXT = re.compile(
    "[\x00\x01\x03-\x08\x0e-\x1f\ufffd\ue000-\uefff]|[¡-¬À-ÖØ-öø-ÿ]{2}|(?<![\u0c15-\u0c39])[\u0c3e-\u0c4d]"
    "|[\u0c00-\u0c7f][\u0100-\u0bff]"
)
_PAGE_NUMBER = re.compile(r"(?i)\bpage\s*\d+\s*(?:of|/)\s*\d+|^\W*(?:page|పేజీ|مخ)\W*\d+\W*$|^-\s*\d+\s*-$")
_MIN_WRAPPED_LENGTH = 45
_MIN_WRAPPED_FRACTION = 0.8  # of the longest line


def list_pages(scans: Sequence[Scan]) -> list[tuple[Scan, int]]:
    pages: list[tuple[Scan, int]] = []
    for scan in scans:
        try:
            pages += [(scan, index + 1) for index in range(count_pages(scan))]
        except UnreadableFileError as error:
            raise _create_file_error(scan, error.message) from error
        if len(pages) > MAX_PAGES:
            raise InkgradeError(Message("drafting.too_many_pages", max_pages=MAX_PAGES))
    return pages


def recognize_pages(
    pages: Sequence[tuple[Scan, int]], options: ReadOptions, progress: ProgressCallback
) -> list[Page]:
    recognized = []
    for (scan, _), result in zip(pages, read_pages(list(pages), options, 1), strict=True):
        if isinstance(result, ReadFailure):
            raise InkgradeError(replace(result, source=scan.path.name).format_message())
        recognized.append(result)
        progress(Message("reading.progress_reading_pages"), len(recognized), len(pages))
    return recognized


def read_page_lines(
    pages: Sequence[tuple[Scan, int]], options: ReadOptions, progress: ProgressCallback
) -> list[SourceLine]:
    lines_by_page = [_read_typed_lines(scan, number) for scan, number in pages]
    if scanned := [
        index for index, lines in enumerate(lines_by_page) if not lines or has_shaped_script(lines)
    ]:
        recognized = recognize_pages([pages[index] for index in scanned], options, progress)
        for index, page in zip(scanned, recognized, strict=True):
            typed, lines = lines_by_page[index], convert_recognized_lines(page)
            lines_by_page[index] = reconcile_lines(typed, lines) if typed else lines
    return _mark_wrapped_lines(restore_dropped_numbers(_remove_running_text(lines_by_page)))


def convert_recognized_lines(page: Page) -> list[SourceLine]:
    """Join pieces at the same height, such as a question and its marks in the margin."""
    rows: list[list[Line]] = []
    for line in page.lines:
        if not line.text:
            continue
        if rows and not page.rotation and _is_beside(rows[-1][-1], line):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [
        SourceLine(
            correct_heading(normalize_text("\t".join(line.text for line in row))),
            confidence=min(max(row, key=lambda line: len(line.text)).confidence, _MAX_RECOGNIZED_CONFIDENCE),
        )
        for row in rows
    ]


def _is_beside(first: Line, second: Line) -> bool:
    (first_left, first_top, first_right, first_bottom), (left, top, right, bottom) = first.box, second.box
    overlap = min(first_bottom, bottom) - max(first_top, top)
    is_disjoint = left >= first_right or right <= first_left
    return is_disjoint and 2 * overlap > min(first_bottom - first_top, bottom - top)


def _create_file_error(scan: Scan, problem: str) -> InkgradeError:
    return InkgradeError(Message("pages.named_problem", name=scan.path.name, problem=problem))


def _read_typed_lines(scan: Scan, page_number: int) -> list[SourceLine]:
    """Return no lines if the page has no usable text layer."""
    try:
        texts = read_text_layer(scan, page_number)
    except UnreadableFileError as error:
        raise _create_file_error(scan, error.message) from error
    text = "\n".join(texts)
    garbled_count = len(_GARBLED_TEXT.findall(text))
    if len(text) < _MIN_TEXT_LAYER_LENGTH or garbled_count > _MAX_GARBLED_FRACTION * len(text):
        return []
    return [SourceLine(line) for raw in texts if (line := normalize_text(raw[:MAX_LINE_LENGTH]))]


def _remove_running_text(lines_by_page: list[list[SourceLine]]) -> list[SourceLine]:
    """Remove page numbers, and repeats of a header or footer that most pages have."""
    edge_counts = Counter(
        text for lines in lines_by_page for text in {line.text for line in lines[:1] + lines[-1:]}
    )
    kept: list[SourceLine] = []
    for page_index, lines in enumerate(lines_by_page):
        for index, line in enumerate(lines):
            is_first, is_last = index == 0, index == len(lines) - 1
            is_repeated = edge_counts[line.text] > max(1, len(lines_by_page) / 2)
            is_running = is_repeated and (is_last or (is_first and page_index > 0))
            is_page_number = (
                (is_first or is_last) and line.text == str(page_index + 1) and len(lines_by_page) > 1
            )
            if not (is_running or is_page_number or _PAGE_NUMBER.search(line.text)):
                kept.append(line)
    return kept


def _mark_wrapped_lines(lines: list[SourceLine]) -> list[SourceLine]:
    longest = max((len(line.text) for line in lines), default=0)
    min_length = max(_MIN_WRAPPED_LENGTH, _MIN_WRAPPED_FRACTION * longest)
    return [
        replace(line, is_wrapped=len(line.text) >= min_length or following.text[:1].islower())
        for line, following in zip(lines, [*lines[1:], SourceLine("")], strict=False)
    ]
