"""Split a scan of a whole class into booklets, and find the roll number written on a cover."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from inkgrade.common.geometry import Box, get_enclosing_box
from inkgrade.document import Line, Page
from inkgrade.extraction.labels import normalize_digits
from inkgrade.messages import Message

MIN_ROLL_CONFIDENCE = 0.9  # from this recognition confidence, a roll number can contradict other evidence

_HEADER_LINE_COUNT = 10
_ROLL_LABEL = re.compile(
    r"(\b(ro[l1]{1,2}|reg(d|n|ister|istration)?|hall\s*ticket|h\.?\s*t|admission|seat)\W*(n[o0]|num\w*)\b"
    r"|\bro[l1]{2}\s*:|\bstudent\s*id\b|(రోల్|హాల్\s*టికెట్|హాజరు|క్రమ)\s*(నం[^\s\d:]*|నెం[^\s\d:]*|సంఖ్య)"
    r"|(حاضر[يۍی]|رول)\s*(نمبر|شمېره|شميره))[\W_]*",
    re.IGNORECASE,
)
_NAME_LABEL = re.compile(r"(student'?s?\s*|విద్యార్థి\s*)?(name|పేరు|نوم)\s*[:-]", re.IGNORECASE)
_ROLL_NUMBER = re.compile(r"[A-Za-z]{0,5}-?\d[A-Za-z\d/-]*( \d+\b)*")
_FIRST_QUESTION = re.compile(r"\W*(q|ans)?\W*[1౧۱١]\s*([.):]|$)", re.IGNORECASE)


@dataclass(frozen=True)
class WrittenRoll:
    text: str
    confidence: float
    box: Box


@dataclass(frozen=True)
class PageHeader:
    """The evidence that a page starts a booklet. A bundle is split from these, without keeping its pages."""

    is_cover: bool = False  # it has a name or roll number field
    roll: str = ""
    has_first_question: bool = False


@dataclass(frozen=True)
class BundlePart:
    pages: range  # indices into the bundle
    doubt: str = ""


def find_roll_number(page: Page) -> WrittenRoll | None:
    """Return the number that follows a label such as "Roll No" in the first lines of `page`."""
    lines = _get_header_lines(page)
    for index, line in enumerate(lines):
        if label := _ROLL_LABEL.search(line.text):
            matches = [(line, _ROLL_NUMBER.match(line.text[label.end() :].strip()))]
            # Segmentation may have put the number on its own line.
            matches += [
                (other, _ROLL_NUMBER.fullmatch(other.text.strip())) for other in lines[index + 1 :][:1]
            ]
            for number_line, match in matches:
                if match:
                    box = get_enclosing_box([line.box, number_line.box])
                    return WrittenRoll(
                        normalize_digits(match[0].replace(" ", "")), number_line.confidence, box
                    )
    return None


def parse_page_header(page: Page) -> PageHeader:
    lines, roll = _get_header_lines(page), find_roll_number(page)
    return PageHeader(
        is_cover=any(_ROLL_LABEL.search(line.text) or _NAME_LABEL.match(line.text) for line in lines),
        roll=roll.text if roll else "",
        has_first_question=any(_FIRST_QUESTION.match(line.text) for line in lines[:2]),
    )


def split_bundle(headers: Sequence[PageHeader], booklet_size: int | None) -> list[BundlePart]:
    """Split at covers, and between them every `booklet_size` pages. Ambiguous pages are in no part.

    Covers take precedence, so a missing page shortens one booklet and does not shift the others.
    """
    starts = _find_booklet_starts(headers, booklet_size)
    if not headers or not (starts or booklet_size):
        return []
    spans = [range(start, stop) for start, stop in pairwise(sorted({0, *starts, len(headers)}))]
    expected_count = booklet_size or statistics.median_low(map(len, spans))

    parts = []
    for span in spans:
        lacks_cover = bool(starts) and span.start < starts[0]
        if lacks_cover and len(span) % expected_count:
            continue  # the end of a booklet whose first pages are missing
        counts = {"page_count": len(span), "expected_count": expected_count}
        if booklet_size and len(span) % booklet_size == 0:
            doubt = Message("extraction.split_by_page_count") if starts and len(span) > booklet_size else ""
            offsets = range(0, len(span), booklet_size)
            parts += [BundlePart(span[offset : offset + booklet_size], doubt) for offset in offsets]
        elif booklet_size is None:
            doubt = Message("extraction.two_booklets", **counts) if len(span) >= 1.75 * expected_count else ""
            parts.append(BundlePart(span, Message("extraction.no_cover") if lacks_cover else doubt))
        elif starts and len(span) <= booklet_size + 1 < 2 * booklet_size:
            parts.append(BundlePart(span, Message("extraction.unexpected_page_count", **counts)))
    return parts


def _find_booklet_starts(headers: Sequence[PageHeader], booklet_size: int | None) -> list[int]:
    starts, previous_roll = [], ""
    for index, header in enumerate(headers):
        # Some students write their roll number on every page.
        if header.is_cover and not (header.roll and header.roll == previous_roll):
            starts.append(index)
            previous_roll = header.roll
    if booklet_size and len(starts) > 1.5 * len(headers) / booklet_size and len(headers) % booklet_size == 0:
        return []  # these are running headers, not covers
    if booklet_size and not starts and len(headers) % booklet_size:
        return [index for index, header in enumerate(headers) if header.has_first_question]
    return starts


def _get_header_lines(page: Page) -> list[Line]:
    return [line for line in page.lines if line.text][:_HEADER_LINE_COUNT]
