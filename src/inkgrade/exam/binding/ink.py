"""Describe the ink of an answer, and compare it with the ink that a grader saw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from inkgrade.common.geometry import Box
from inkgrade.document import StoredRegion
from inkgrade.exam.repositories.answers import AnswerRecord
from inkgrade.exam.repositories.attempts import collect_regions
from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.ink import Ink
from inkgrade.exam.repositories.pages import list_active_page_ids
from inkgrade.messages import Message

# Another reading of a page may move the edge of a box by this fraction of its height, within these limits.
# The upper limit is less than half a line of a 150 dpi scan, so an added line always counts as a change.
_TOLERANCE_FRACTION = 0.3
_MIN_TOLERANCE_PIXELS, _MAX_TOLERANCE_PIXELS = 8, 20

# Flags that follow from the ink. Each extraction computes them again, and keeps any other flag.
_INK_FLAG_CODES = (
    "answers.answer_changed",
    "answers.extraction_failed_doubt",
    "pages.answer_transferred",
    "pages.marked_answer_transferred",
    "marks.other_comment",
    "marks.mark_set_aside",
)


def is_ink_flag(flag: str) -> bool:
    return isinstance(flag, Message) and flag.code in _INK_FLAG_CODES


def get_answer_ink(record: AnswerRecord) -> Ink:
    """Return the writing of the answer's current attempts."""
    index, attempts = record.best_attempt_index, record.attempts
    regions = collect_regions([*attempts[index : index + 1], *attempts[:index], *attempts[index + 1 :]])
    texts = tuple(attempt.answer.text for attempt in attempts if attempt.answer.text and not attempt.regions)
    return Ink(record.booklet_id, regions, texts)


def get_input_ink(database: Database, record: AnswerRecord) -> Ink:
    """Return the writing that the answer's input was given for."""
    if record.ink:
        return record.ink
    ink = get_answer_ink(record)
    is_imported = record.marks is not None and record.marks == record.imported_marks
    if not record.is_extracted or (
        is_imported and not (ink.regions or record.attempts[0].answer.extraction_confidence)
    ):
        return replace(ink, matches_any=True)
    page_ids = () if ink.has_writing else tuple(list_active_page_ids(database, record.booklet_id))
    return replace(ink, page_ids=page_ids, matches_none=record.marks is not None and is_ink_flag(record.flag))


def is_same_ink(given_for: Ink, current: Ink) -> bool:
    """Ignore the order of the regions, how they are divided into boxes, and shifts of a few pixels."""
    if given_for.matches_any or given_for.matches_none:
        return given_for.matches_any
    return (
        sorted(given_for.texts) == sorted(current.texts)
        and all(_is_covered(region, current.regions) for region in given_for.regions)
        and all(_is_covered(region, given_for.regions) for region in current.regions)
    )


def _is_covered(region: StoredRegion, others: Sequence[StoredRegion]) -> bool:
    height = region.box[3] - region.box[1]
    margin = min(max(round(_TOLERANCE_FRACTION * height), _MIN_TOLERANCE_PIXELS), _MAX_TOLERANCE_PIXELS)
    uncovered = [region.box]
    for left, top, right, bottom in (other.box for other in others if other.page == region.page):
        padded = left - margin, top - margin, right + margin, bottom + margin
        uncovered = [part for box in uncovered for part in _subtract_box(box, padded)]
    return not uncovered


def _subtract_box(box: Box, removed: Box) -> Iterator[Box]:
    """Yield disjoint boxes that make up `box` without `removed`."""
    left, top = max(box[0], removed[0]), max(box[1], removed[1])
    right, bottom = min(box[2], removed[2]), min(box[3], removed[3])
    if left > right or top > bottom:
        yield box
        return
    above, below = (box[0], box[1], box[2], top), (box[0], bottom, box[2], box[3])
    parts = above, below, (box[0], top, left, bottom), (right, top, box[2], bottom)
    yield from (part for part in parts if part[0] < part[2] and part[1] < part[3])
