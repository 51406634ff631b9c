"""Find the pages that a booklet lacks, from the numbers on its pages and in its file names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from inkgrade.common.geometry import rotate_box
from inkgrade.document import Page
from inkgrade.extraction.labels import normalize_digits

_PAGE_WORD = r"(?:p[a-z]{2,3}|p|pg|పేజీ|పుట|مخ|پاڼه)"
_PAGE_NUMBER = re.compile(
    rf"\W*(?P<word>{_PAGE_WORD}\W*(?:no\W*)?)?(?P<number>\d{{1,3}})"
    rf"(?:\)?\s*(?:/|of|\)?\s*-\s*\()\W*(?:total\W*)?(?P<total>\d{{1,3}}))?\W*(?:{_PAGE_WORD}s?)?",
    re.IGNORECASE,
)
_QUESTION_LABEL = re.compile(r"\d+\s*[.):]")
_NUMBERED_FILE = re.compile(r"(?P<prefix>.*?)(?<!\d)(?P<number>\d{1,2})\)?")
_MAX_TEXT_LENGTH = 40  # characters; _PAGE_NUMBER backtracks on long runs of punctuation
_HEADER_BOTTOM, _FOOTER_TOP = 0.09, 0.88  # fractions of the page's height
_MIN_CONFIDENCE, _MIN_LONG_GAP_CONFIDENCE = 0.5, 0.85  # of a lone number that skips one page, or more
# A lone number or total that implies more missing pages than this is probably misread.
_MAX_UNCONFIRMED_GAP = 4
_MAX_CHAIN_STEP = 8  # numbers to look back, which keeps the search linear


class _PageNumber(NamedTuple):
    number: int
    total: int | None
    confidence: float
    position: int = 0  # among the written pages, from 1

    @property
    def offset(self) -> int:
        return self.number - self.position


def find_missing_page_numbers(pages: Sequence[Page], *, use_total: bool = True) -> list[int]:
    """Return the numbers that the headers and footers of `pages` skip.

    With `use_total`, add the last pages that a total such as `1/3` implies.
    A misread number breaks the sequence of its neighbors, and is ignored.
    """
    numbers: list[_PageNumber] = []
    written_count = 0
    for page in pages:
        parsed = list(_parse_page_numbers(page))
        # A spread has a number on each half. Any other pair of numbers is ambiguous.
        is_spread = len(parsed) == 2 and abs(parsed[0].number - parsed[1].number) == 1
        parsed = sorted(parsed, key=lambda item: item.number) if is_spread else _select_most_explicit(parsed)
        numbers += [
            item._replace(position=position) for position, item in enumerate(parsed, written_count + 1)
        ]
        written_count += max(len(parsed), bool(page.lines))
    chain = _find_consistent_chain(numbers)
    if not chain:
        return []
    missing: list[int] = []
    # One number alone does not show that the pages before it are missing: the cover may be absent.
    previous = _PageNumber(0, None, 1.0) if len(chain) > 1 or chain[0].total else chain[0]
    for current in chain:
        missing += range(previous.number + 1, current.number)[: max(0, current.offset - previous.offset)]
        previous = current
    if use_total:
        last_number = written_count + chain[-1].offset
        missing += range(last_number + 1, _get_stated_total(chain, last_number) + 1)
    # Pages in the wrong order skip numbers too, and so does a blank page whose number was not read.
    missing = sorted(set(missing) - {item.number for item in set(numbers) - set(chain)})
    blank_count = sum(not page.lines for page in pages[1:-1])
    return [] if len(missing) <= blank_count < written_count - 1 else missing


def find_missing_file_numbers(file_names: Sequence[str]) -> list[int]:
    """Return the numbers that names such as `asha_1.jpg` and `asha_3.jpg` skip."""
    matches = [_NUMBERED_FILE.fullmatch(PurePosixPath(name).stem) for name in dict.fromkeys(file_names)]
    numbers = {int(match["number"]) for match in matches if match}
    prefixes = {match["prefix"] if match else None for match in matches}
    # A series that starts later is a camera's counter, in which deleted photos leave gaps.
    if len(numbers) < 2 or len(prefixes) > 1 or min(numbers) > 2:
        return []
    return [number for number in range(1, max(numbers)) if number not in numbers]


def _parse_page_numbers(page: Page) -> Iterator[_PageNumber]:
    """Yield the number and total of each line that is alone in the header or footer and has that form."""
    size = page.width, page.height
    width, height = size[::-1] if page.rotation % 2 else size
    boxes = [rotate_box(line.box, size, page.rotation) for line in page.lines]
    for line, (left, top, right, bottom) in zip(page.lines, boxes, strict=True):
        center_y = (top + bottom) / 2
        if _HEADER_BOTTOM < center_y / height < _FOOTER_TOP or len(line.text) > _MAX_TEXT_LENGTH:
            continue
        text = normalize_digits(line.text).strip()
        match = _PAGE_NUMBER.fullmatch(text)
        if not match or _QUESTION_LABEL.fullmatch(text):
            continue
        # A question label, or a numeric answer, has other writing beside it or stands in the margin.
        has_neighbor = any(
            box[1] < center_y < box[3] and 0 < max(box[0] - right, left - box[2]) < width / 8 for box in boxes
        )
        is_explicit = match["word"] or match["total"]
        is_in_margin = right < width / 4 and center_y < 0.93 * height
        number, total = int(match["number"]), int(match["total"]) if match["total"] else None
        if 0 < number <= (total or number) and not has_neighbor and (is_explicit or not is_in_margin):
            yield _PageNumber(number, total, line.confidence)


def _select_most_explicit(parsed: list[_PageNumber]) -> list[_PageNumber]:
    candidates = [item for item in parsed if item.total] or parsed
    return candidates if len(candidates) == 1 else []


def _find_consistent_chain(numbers: Sequence[_PageNumber]) -> list[_PageNumber]:
    """Return the longest subsequence whose offsets never fall. Of equal ones, it has the fewest gaps."""
    offset_counts = Counter(item.offset for item in numbers)
    candidates = [
        item
        for item in numbers
        if item.offset <= 0 or item.total or offset_counts[item.offset] > 1 or _is_credible_alone(item)
    ]
    lengths: list[int] = []
    predecessors: list[int | None] = []

    def get_rank(index: int) -> tuple[int, int]:
        return lengths[index], -abs(candidates[index].offset)

    for index, item in enumerate(candidates):
        earlier = range(max(0, index - _MAX_CHAIN_STEP), index)
        best = max((i for i in earlier if candidates[i].offset <= item.offset), key=get_rank, default=None)
        predecessors.append(best)
        lengths.append(1 if best is None else lengths[best] + 1)
    chain = []
    current = max(range(len(candidates)), key=get_rank, default=None)
    while current is not None:
        chain.append(candidates[current])
        current = predecessors[current]
    return chain[::-1]


def _is_credible_alone(item: _PageNumber) -> bool:
    min_confidence = _MIN_CONFIDENCE if item.offset == 1 else _MIN_LONG_GAP_CONFIDENCE
    return item.offset <= _MAX_UNCONFIRMED_GAP and item.confidence >= min_confidence


def _get_stated_total(chain: Sequence[_PageNumber], last_number: int) -> int:
    """Return the most frequent total, the lowest of equally frequent ones, or 0 if there is none."""
    counts = Counter(item.total for item in chain if item.total)
    totals = [
        total for total, count in counts.items() if count > 1 or total <= last_number + _MAX_UNCONFIRMED_GAP
    ]
    return max(totals, key=lambda total: (counts[total], -total), default=0)
