"""Correct which booklet a page is in, and whose a booklet is. Marks move with the pages that they are for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from inkgrade.common.geometry import rotate_box
from inkgrade.document import Page
from inkgrade.errors import InkgradeError
from inkgrade.exam.binding.routing import route_inputs
from inkgrade.exam.booklets import create_booklet, delete_booklet_if_empty, find_booklet, place_pages
from inkgrade.exam.rearrangement import record_rearrangement
from inkgrade.exam.repositories import answers as answer_repository
from inkgrade.exam.repositories import booklets as booklet_repository
from inkgrade.exam.repositories import files as file_repository
from inkgrade.exam.repositories import pages as page_repository
from inkgrade.exam.repositories.booklets import get_booklet
from inkgrade.exam.repositories.files import SplitMode
from inkgrade.exam.repositories.grader_input import get_question_answer, has_entered_content
from inkgrade.exam.repositories.pages import PageRecord, get_page, list_active_page_ids
from inkgrade.exam.repositories.readings import load_reading, store_reading
from inkgrade.exam.repositories.typed_sources import copy_sources
from inkgrade.exam.repositories.undo_steps import insert_undo_step
from inkgrade.exam.roster import Roster, members, normalize_name
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import ConflictError, Exam, compute_digest
from inkgrade.messages import Message

MAX_STUDENT_NAME_LENGTH = 200


def arrangement(exam: Exam, booklet: int) -> str:
    """Return a digest that changes when the booklet is renamed, or a page is added, moved or rotated."""
    student = get_booklet(exam.database, booklet).student
    pages = page_repository.list_booklet_pages(exam.database, booklet)
    return compute_digest([student, *([page.id, page.rotation, page.exclusion_reason] for page in pages)])


@contextmanager
def arranging(exam: Exam, booklet: int, seen: str) -> Iterator[None]:
    """Open a transaction, or raise ConflictError if the booklet's `arrangement` is no longer `seen`."""
    with exam.write_transaction():
        if arrangement(exam, booklet) != seen:
            raise ConflictError(Message("pages.booklet_changed"))
        yield


def check_pages_in_booklet(exam: Exam, page_ids: Sequence[int], booklet_id: int | None) -> None:
    """Raise ConflictError unless every page is in `booklet_id`, or with None in no booklet."""
    if any(get_page(exam.database, page_id).booklet_id != booklet_id for page_id in page_ids):
        raise ConflictError(Message("pages.pages_moved"))


def give_pages(exam: Exam, pages: Sequence[int], student: str, marker: str = "") -> int:
    """Append `pages` to the booklet of `student`, which is created if necessary. Return its id."""
    with exam.write_transaction():
        booklet_id = find_booklet(exam, student)
        if booklet_id is None and (member := Roster(members(exam)).find_by_label(student)):
            booklet_id = min(
                booklet_repository.list_ids_by_identity(exam.database, member.identity), default=None
            )
        if booklet_id is None:
            return make_booklet(exam, pages, student, marker)
        if pages:
            move_pages(exam, pages, booklet_id, marker=marker)
        return booklet_id


def move_pages(
    exam: Exam, pages: Sequence[int], booklet: int, index: int | None = None, marker: str = ""
) -> None:
    """Insert `pages` before the booklet's page `index` (from 0), or at its end. This reverts `set_aside`."""
    with record_rearrangement(exam, [booklet], pages):
        _move_pages(exam, pages, booklet, index, marker)


def make_booklet(exam: Exam, pages: Sequence[int], student: str, marker: str = "") -> int:
    """Create a booklet from `pages`, which may be in other booklets or in none. Return its id."""
    with record_rearrangement(exam, page_ids=pages) if pages else exam.write_transaction():
        booklet_id = create_booklet(exam, Roster(members(exam)), _validate_student_name(exam, student))
        _move_pages(exam, pages, booklet_id, None, marker)
        return booklet_id


def split_booklet(exam: Exam, page: int, student: str, marker: str = "") -> int:
    """Create a booklet from `page` and the pages after it. Return its id."""
    with exam.write_transaction():
        record = get_page(exam.database, page)
        if record.booklet_id is None or record.exclusion_reason:
            raise InkgradeError(Message("pages.page_not_in_booklet"))
        page_ids = list_active_page_ids(exam.database, record.booklet_id)
        return make_booklet(exam, page_ids[page_ids.index(page) :], student, marker)


def merge_booklets(exam: Exam, source: int, into: int, marker: str = "") -> None:
    """Where both booklets have a mark for a question, one counts and is flagged with the other."""
    if source == into:
        raise InkgradeError(Message("pages.merge_same_booklet"))
    with record_rearrangement(exam, [source, into]):
        source_booklet, target_booklet = get_booklet(exam.database, source), get_booklet(exam.database, into)
        exam.record_change(
            marker, "merge", {"student": source_booklet.student}, student=target_booklet.student
        )
        place_pages(exam, list_active_page_ids(exam.database, source), into)
        page_repository.reassign_booklet_pages(exam.database, source, into)  # the excluded pages
        route_inputs(exam, source, marker, successor_id=into)
        for answer in answer_repository.list_booklet_answers(exam.database, source):
            if answer.typed_texts:
                target = get_question_answer(exam.database, into, answer.question_id)
                texts = [*target.typed_texts, *answer.typed_texts]
                answer_repository.set_typed_texts(exam.database, target.id, texts)
        copy_sources(exam.database, source, into)
        if source_booklet.is_typed:
            booklet_repository.mark_booklet_typed(exam.database, into)
        booklet_repository.delete_booklet(exam.database, source)


def split_loose_pages(exam: Exam, split: SplitMode, marker: str = "") -> None:
    """Make `pipeline.process` split the pages that are in no booklet again, in the mode `split`."""
    if split != "cover" and split < 1:
        raise InkgradeError(Message("pages.invalid_booklet_size", page_count=split))
    with exam.write_transaction():
        exam.record_change(marker, "split", None, {"split": split})
        page_ids = page_repository.list_unassigned_page_ids(exam.database)
        state = {"pages": page_ids, "max_booklet": booklet_repository.get_max_booklet_id(exam.database)}
        insert_undo_step(exam.database, "bundle split", state)
        file_repository.request_unassigned_page_split(exam.database, split)


def revert_bundle_split(exam: Exam, state: dict[str, Any]) -> bool:
    """Revert `split_loose_pages`. Return False, with no change, if a grader has worked on its booklets."""
    database, page_ids = exam.database, set(state["pages"])
    records = [get_page(database, page_id) for page_id in page_ids]
    booklet_ids = set(filter(None, (record.booklet_id for record in records)))
    if any(
        booklet_id <= state["max_booklet"]
        or get_booklet(database, booklet_id).matched_by != "roll"
        or has_entered_content(database, booklet_id)
        or not page_ids.issuperset(list_active_page_ids(database, booklet_id))
        for booklet_id in booklet_ids
    ):
        return False
    file_repository.cancel_file_splits(database, {record.file_id for record in records})
    for booklet_id in booklet_ids:
        page_repository.reassign_booklet_pages(database, booklet_id, None)
        delete_booklet_if_empty(exam, booklet_id)
    return True


def turn_page(exam: Exam, page: int, turn: int, marker: str = "") -> None:
    """Set the page's rotation to `turn` quarter turns clockwise from its scan. `process` reads it again."""
    rotation = turn % 4
    with exam.write_transaction():
        record = get_page(exam.database, page)
        if record.rotation == rotation:
            return
        before, after = {"page": page, "turn": record.rotation}, {"page": page, "turn": rotation}
        exam.record_change(marker, "turn page", before, after)
        insert_undo_step(
            exam.database, "rotation", {"page": page, "before": record.rotation, "after": rotation}
        )
        _rotate_page(exam, record, rotation)


def revert_rotation(exam: Exam, state: dict[str, Any]) -> bool:
    """Revert `turn_page`. Return False, with no change, if the page has been rotated again."""
    record = get_page(exam.database, state["page"])
    if is_unchanged := bool(record.rotation == state["after"]):
        _rotate_page(exam, record, state["before"])
    return is_unchanged


def set_aside(exam: Exam, pages: Sequence[int], marker: str = "") -> None:
    """Exclude duplicate or unrelated `pages` from grading. They are kept, and `move_pages` restores them."""
    with record_rearrangement(exam, page_ids=pages):
        booklet_ids = {get_page(exam.database, page_id).booklet_id for page_id in pages}
        exam.record_change(marker, "set aside", None, {"pages": list(pages)})
        page_repository.exclude_pages(exam.database, pages)
        for booklet_id in filter(None, booklet_ids):
            route_inputs(exam, booklet_id, marker)
            invalidate_booklet(exam, booklet_id)
            delete_booklet_if_empty(exam, booklet_id)


def name_student(exam: Exam, booklet: int, student: str, marker: str = "") -> None:
    """Confirm whose booklet it is, and that its pages are right. `student` is a roll number or a name."""
    with record_rearrangement(exam, [booklet]):
        record = get_booklet(exam.database, booklet)
        student = _validate_student_name(exam, student, booklet)
        member = Roster(members(exam)).find_by_label(student)
        # An unchanged name confirms the member that the handwritten roll number matched.
        identity = member.identity if member else record.identity if student == record.student else None
        before = {"student": record.student, "identity": record.identity}
        exam.record_change(
            marker, "name", before, {"student": student, "identity": identity}, student=student
        )
        booklet_repository.set_student(exam.database, booklet, student, normalize_name(student))
        booklet_repository.set_roster_match(exam.database, booklet, identity, "teacher")
        if record.doubt:
            booklet_repository.set_doubt(exam.database, booklet, "")
            invalidate_booklet(exam, booklet)


def dismiss_file(exam: Exam, file: int, marker: str = "") -> None:
    """Confirm that a failed file contains nothing that is needed."""
    with exam.write_transaction():
        record = file_repository.get_file(exam.database, file)
        exam.record_change(marker, "dismiss file", None, {"name": record.original.name})
        file_repository.mark_file_dismissed(exam.database, file)
        insert_undo_step(exam.database, "dismissal", {"file": file})
        if record.student:
            for booklet_id in booklet_repository.list_ids_by_student(exam.database, record.student):
                invalidate_booklet(exam, booklet_id)
                delete_booklet_if_empty(exam, booklet_id)


def revert_dismissal(exam: Exam, state: dict[str, Any]) -> bool:
    """Revert `dismiss_file`. Return False, with no change, if the file is no longer dismissed."""
    record = file_repository.get_file(exam.database, state["file"])
    if record.is_dismissed:
        file_repository.mark_file_failed(exam.database, record.id, record.original.problem)
        # A failed table or bundle may hold any student's answers.
        booklet_ids = (
            booklet_repository.list_ids_by_student(exam.database, record.student)
            if record.student
            else [booklet.id for booklet in booklet_repository.list_booklets(exam.database)]
        )
        for booklet_id in booklet_ids:
            invalidate_booklet(exam, booklet_id)
    return record.is_dismissed


def _move_pages(
    exam: Exam, pages: Sequence[int], booklet_id: int, index: int | None, grader_name: str
) -> None:
    page_ids = list(dict.fromkeys(pages))
    student = get_booklet(exam.database, booklet_id).student
    source_by_page = {page_id: get_page(exam.database, page_id).booklet_id for page_id in page_ids}
    destination = {"booklet": booklet_id, "index": index}
    exam.record_change(grader_name, "move pages", source_by_page, destination, student=student)
    page_repository.include_pages(exam.database, page_ids)
    place_pages(exam, page_ids, booklet_id, index)
    for source_id in set(source_by_page.values()) - {booklet_id}:
        route_inputs(exam, source_id, grader_name)
        if source_id is not None:
            invalidate_booklet(exam, source_id)
            delete_booklet_if_empty(exam, source_id)


def _rotate_page(exam: Exam, record: PageRecord, rotation: int) -> None:
    if reading := load_reading(exam.database, record.id):
        _rotate_drawn_boxes(exam, record, reading, rotation - record.rotation)
        store_reading(
            exam.database, record.id, _build_placeholder_reading(reading, rotation - record.rotation)
        )
    page_repository.set_page_rotation(exam.database, record.id, rotation)
    invalidate_booklet(exam, record.booklet_id)


def _validate_student_name(exam: Exam, student: str, booklet_id: int | None = None) -> str:
    """Return `student` with its whitespace normalized. No booklet but `booklet_id` may have that name."""
    student = " ".join(student.split())
    if not 0 < len(student) <= MAX_STUDENT_NAME_LENGTH:
        raise InkgradeError(Message("pages.invalid_student_name", max_length=MAX_STUDENT_NAME_LENGTH))
    if find_booklet(exam, student) not in (None, booklet_id):
        raise InkgradeError(Message("pages.student_has_booklet", student=student))
    return student


def _rotate_drawn_boxes(exam: Exam, page: PageRecord, reading: Page, quarter_turns: int) -> None:
    if page.booklet_id is None:
        return
    size = reading.width, reading.height
    for answer in answer_repository.list_booklet_answers(exam.database, page.booklet_id):
        if answer.boxes:
            boxes = [
                replace(region, box=rotate_box(region.box, size, quarter_turns))
                if region.page == page.id
                else region
                for region in answer.boxes
            ]
            answer_repository.set_boxes(exam.database, answer.id, boxes)


def _build_placeholder_reading(reading: Page, quarter_turns: int) -> Page:
    """Return an empty reading that provides the rotated page's size until it has been read again."""
    width, height = (reading.height, reading.width) if quarter_turns % 2 else (reading.width, reading.height)
    return replace(reading, width=width, height=height, lines=(), figures=(), rotation=0)
