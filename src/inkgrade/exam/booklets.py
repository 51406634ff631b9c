"""List, create and delete booklets."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from natsort import natsorted

from inkgrade.document import StoredRegion
from inkgrade.exam.repositories import booklets as booklet_repository
from inkgrade.exam.repositories.booklets import BookletDetails, MatchSource, StoredRoll
from inkgrade.exam.repositories.grader_input import has_entered_content
from inkgrade.exam.repositories.pages import list_active_page_ids, reassign_booklet_pages, set_page_order
from inkgrade.exam.roster import Roster, RosterMember, match_booklet, normalize_name
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import Exam


@dataclass(frozen=True)
class Booklet:
    id: int
    student: str  # its name, as in the exported tables
    member: RosterMember | None
    matched_by: str  # "name", "roll" (handwritten, so it needs confirmation), "teacher" or ""
    written_roll: str
    roll_region: StoredRegion | None  # for `pages.crop_image`
    doubt: str  # why its pages may not be exactly this student's; `arrange.name_student` clears it
    pages: int
    due: int  # answers in the review queue
    total: float | None  # None while any answer is pending


def booklets(exam: Exam) -> list[Booklet]:
    """Return all booklets in natural order of their students."""
    unsorted = booklet_repository.list_booklet_details(exam.database)
    ordered = natsorted(unsorted, key=lambda details: details.booklet.normalized_name)
    return [_build_booklet(details) for details in ordered]


def booklet(exam: Exam, id: int) -> Booklet:
    return _build_booklet(booklet_repository.get_booklet_details(exam.database, id))


def find_booklet(exam: Exam, student: str) -> int | None:
    """Return the id of the booklet with this name, ignoring case and spacing."""
    return booklet_repository.find_id_by_name(exam.database, normalize_name(student))


def count_booklets(exam: Exam) -> int:
    return booklet_repository.count_booklets(exam.database).total


def filter_booklets(candidates: Sequence[Booklet], query: str) -> list[Booklet]:
    """Return the `candidates` whose student's name or roll number contains `query`."""
    query = normalize_name(query)
    return [candidate for candidate in candidates if query in normalize_name(_get_search_text(candidate))]


def create_booklet(
    exam: Exam,
    roster: Roster,
    student: str,
    matched_by: MatchSource = "",
    written_roll: StoredRoll | None = None,
    doubt: str = "",
) -> int:
    """Return the new booklet's id. A name that is in use gets a numeric suffix. Call inside a transaction."""
    candidates = (student if number == 1 else f"{student} ({number})" for number in count(1))
    name = next(name for name in candidates if find_booklet(exam, name) is None)
    booklet_id = booklet_repository.insert_booklet(
        exam.database, name, normalize_name(name), matched_by, written_roll, doubt
    )
    match_booklet(exam, roster, booklet_id)
    return booklet_id


def place_pages(exam: Exam, page_ids: Sequence[int], booklet_id: int, index: int | None = None) -> None:
    """Insert pages before the booklet's page `index` (from 0), or at its end. Call inside a transaction."""
    current_ids, moved_ids = list_active_page_ids(exam.database, booklet_id), set(page_ids)
    index = len(current_ids) if index is None else index
    before = [page_id for page_id in current_ids[:index] if page_id not in moved_ids]
    after = [page_id for page_id in current_ids[index:] if page_id not in moved_ids]
    set_page_order(exam.database, booklet_id, [*before, *page_ids, *after])
    invalidate_booklet(exam, booklet_id)


def delete_booklet_if_empty(exam: Exam, booklet_id: int) -> None:
    """Keep a booklet that has an active page or anything that a person entered. Call inside a transaction."""
    if list_active_page_ids(exam.database, booklet_id) or has_entered_content(exam.database, booklet_id):
        return
    reassign_booklet_pages(exam.database, booklet_id, None)
    booklet_repository.delete_booklet(exam.database, booklet_id)


def _get_search_text(candidate: Booklet) -> str:
    member = candidate.member
    return f"{candidate.student} {member.roll} {member.name}" if member else candidate.student


def _build_booklet(details: BookletDetails) -> Booklet:
    record, roll = details.booklet, details.booklet.written_roll
    return Booklet(
        id=record.id,
        student=record.student,
        member=details.member,
        matched_by=record.matched_by,
        written_roll=roll.text if roll else "",
        roll_region=roll.region if roll else None,
        doubt=record.doubt,
        pages=details.page_count,
        due=details.due_count,
        total=record.total,
    )
