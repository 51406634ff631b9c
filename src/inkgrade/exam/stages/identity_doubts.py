"""Doubt a booklet that seems to hold several students' work, another student's, or only a part of it.

Such a doubt lasts as long as its cause. Once a grader has cleared it, the same cause does not raise it again.
"""

from collections.abc import Sequence
from itertools import combinations
from pathlib import PurePosixPath
from typing import NamedTuple

from inkgrade.exam.repositories import answers, booklets, namesakes
from inkgrade.exam.repositories.attempts import collect_regions
from inkgrade.exam.repositories.booklets import BookletRecord
from inkgrade.exam.repositories.readings import load_reading
from inkgrade.exam.roster import Roster
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import Exam
from inkgrade.extraction.bundles import MIN_ROLL_CONFIDENCE, find_roll_number
from inkgrade.extraction.student_names import find_class_name, strip_part_suffix
from inkgrade.messages import Message

_MAX_PART_COUNT = 6  # more files with one stem are a numbered class
_MAX_SIMILAR_NAMES = 50
_PARTS_PREFIX = "parts "
_DERIVED_CODES = (
    "identity.repeated_questions",
    "identity.different_rolls",
    "identity.booklet_parts",
    "identity.roll_contradicts_name",
)


class IdentityDoubt(NamedTuple):
    signature: str  # identifies the cause
    message: str


_NO_DOUBT = IdentityDoubt("", "")


def build_restart_doubt(page_ids: Sequence[int], message: str) -> IdentityDoubt:
    return IdentityDoubt(f"restart {sorted(page_ids)}", message)


def update_identity_doubts(
    exam: Exam, roster: Roster, booklet_id: int, restart_doubt: IdentityDoubt | None
) -> None:
    """Call in the transaction that stores the booklet's answers."""
    booklet = booklets.get_booklet(exam.database, booklet_id)
    parts = [] if restart_doubt else _list_booklet_parts(exam, booklet)
    if not parts:
        _store_doubt(exam, booklet, restart_doubt or _check_written_roll(exam, roster, booklet))
        return
    message = Message("identity.booklet_parts", booklets=[part.student for part in parts])
    doubt = IdentityDoubt(f"{_PARTS_PREFIX}{[part.id for part in parts]}", message)
    for part in parts:
        signature = namesakes.get_doubt_signature(exam.database, part.id)
        if part.id == booklet_id or not signature or signature.startswith(_PARTS_PREFIX):
            _store_doubt(exam, part, doubt)


def _check_written_roll(exam: Exam, roster: Roster, booklet: BookletRecord) -> IdentityDoubt:
    """Doubt a booklet that is named for one student and has another student's legible roll number."""
    roll = booklet.written_roll
    if not roll or booklet.matched_by in ("roll", "teacher"):
        return _NO_DOUBT
    other_student = _find_other_student(exam, roster, booklet, roll.text)
    reading = load_reading(exam.database, roll.region.page) if other_student else None
    recognized = find_roll_number(reading) if reading else None
    if not recognized or recognized.confidence < MIN_ROLL_CONFIDENCE:
        return _NO_DOUBT
    message = Message("identity.roll_contradicts_name", roll=roll.text, student=other_student)
    return IdentityDoubt(f"roll {roll.text}", message)


def _find_other_student(exam: Exam, roster: Roster, booklet: BookletRecord, roll: str) -> str:
    """Return the student whose roll number is `roll`, unless that is the student of `booklet`."""
    if booklet.identity:
        member = roster.find_by_written_roll(roll)
        return member.name or member.roll if member and member.identity != booklet.identity else ""
    if not (booklet.student.isdigit() and roll.isdigit()):
        return ""
    # Without a roster, only the other files' names show that these numbers are roll numbers.
    name = roll.lstrip("0").zfill(len(booklet.student) if booklet.student.startswith("0") else 1)
    return "" if booklets.find_id_by_name(exam.database, name) in (None, booklet.id) else name


def _list_similarly_named(exam: Exam, booklet: BookletRecord) -> list[BookletRecord]:
    """Return booklets such as asha_1 and asha_2."""
    stem = strip_part_suffix(booklet.normalized_name)
    similar_ids = namesakes.list_scanned_ids_by_prefix(exam.database, stem, _MAX_SIMILAR_NAMES)
    if not 1 < len(similar_ids) < _MAX_SIMILAR_NAMES:
        return []
    similar = (booklets.get_booklet(exam.database, booklet_id) for booklet_id in sorted(similar_ids))
    return [part for part in similar if strip_part_suffix(part.normalized_name) == stem]


def _list_same_directory(exam: Exam, booklet: BookletRecord) -> list[BookletRecord]:
    """Return booklets such as those of asha/algebra.jpg and asha/geometry.jpg."""
    file_id, file_name = namesakes.find_first_file(exam.database, booklet.id) or (0, "")
    path = PurePosixPath(file_name)
    if not path.parent.name or find_class_name(path):
        return []
    # One directory's files are registered consecutively.
    file_ids = range(file_id - _MAX_SIMILAR_NAMES, file_id + _MAX_SIMILAR_NAMES)
    booklet_ids = namesakes.list_ids_by_directory(exam.database, str(path.parent), file_ids)
    if len(booklet_ids) > _MAX_PART_COUNT:
        return []
    return [booklets.get_booklet(exam.database, booklet_id) for booklet_id in sorted(booklet_ids)]


def _list_booklet_parts(exam: Exam, booklet: BookletRecord) -> list[BookletRecord]:
    """Return `booklet` and its related booklets if they answer different questions, or else none."""
    groups = (list_group(exam, booklet) for list_group in (_list_similarly_named, _list_same_directory))
    return next((group for group in groups if booklet in group and _are_parts(exam, group)), [])


def _are_parts(exam: Exam, parts: Sequence[BookletRecord]) -> bool:
    if (
        not 1 < len(parts) <= _MAX_PART_COUNT
        or len({part.identity for part in parts} - {None}) > 1
        or any(part.matched_by == "roll" or not part.extracted_revision for part in parts)
        or any(map(_is_namesake, parts))
    ):
        return False
    answered_ids = [_list_answered_ids(exam, part.id) for part in parts]
    return all(_are_complementary(*pair) for pair in combinations(answered_ids, 2))


def _is_namesake(booklet: BookletRecord) -> bool:
    return isinstance(booklet.doubt, Message) and booklet.doubt.code == "identity.other_writing"


def _list_answered_ids(exam: Exam, booklet_id: int) -> set[str]:
    records = answers.list_booklet_answers(exam.database, booklet_id)
    return {record.question_id for record in records if collect_regions(record.attempts)}


def _are_complementary(first: set[str], second: set[str]) -> bool:
    """One answer may continue from part to part, and a few more may be misread."""
    return first != second and len(first & second) <= max(1, min(len(first), len(second)) / 4)


def _store_doubt(exam: Exam, booklet: BookletRecord, doubt: IdentityDoubt) -> None:
    if doubt.signature == namesakes.get_doubt_signature(exam.database, booklet.id):
        return
    is_derived = isinstance(booklet.doubt, Message) and booklet.doubt.code in _DERIVED_CODES
    if booklet.doubt and not is_derived:
        return  # confirming that doubt extracts the booklet again, which raises this one
    namesakes.set_doubt_signature(exam.database, booklet.id, doubt.signature)
    if doubt.message != booklet.doubt:
        booklets.set_doubt(exam.database, booklet.id, doubt.message)
        invalidate_booklet(exam, booklet.id)  # a booklet's doubt is attached to its answers
