"""Send each grader input to the booklet that holds its ink. Call these inside a write transaction.

Input that changes its booklet is detached. `selection` attaches it once that booklet has been extracted.
"""

from collections import Counter
from dataclasses import replace

from inkgrade.exam.binding.ink import get_input_ink
from inkgrade.exam.repositories import answers, grader_input
from inkgrade.exam.repositories.answers import AnswerRecord
from inkgrade.exam.repositories.booklets import find_booklet
from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.grader_input import (
    GraderInput,
    serialize_answer_input,
    serialize_grader_input,
)
from inkgrade.exam.repositories.ink import Ink
from inkgrade.exam.repositories.page_locations import PageLocation, locate_page
from inkgrade.exam.repositories.pages import get_page
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import Exam


def bind_inputs(exam: Exam, booklet_id: int) -> None:
    """Store the ink of the booklet's input. Call it before the booklet's pages or attempts change."""
    for record in grader_input.list_edited_answers(exam.database, booklet_id):
        if record.has_input and record.ink is None:
            grader_input.set_ink(exam.database, record.id, get_input_ink(exam.database, record))


def route_inputs(
    exam: Exam, booklet_id: int | None, grader_name: str = "", successor_id: int | None = None
) -> bool:
    """Send away the input and boxes of the booklet (None: of no booklet) whose pages have left it.

    Return whether any input left, in which case the caller must have the booklet extracted again.
    With `successor_id`, the booklet is about to be deleted, and that booklet takes whatever would remain.
    """
    database, has_lost_input = exam.database, False

    def find_target(ink: Ink | None) -> tuple[int | None, bool]:
        target_id, is_active = locate_ink(database, ink, booklet_id)
        return (successor_id if successor_id and target_id == booklet_id else target_id), is_active

    for detached in grader_input.list_detached_inputs(database, booklet_id):
        target_id, _ = find_target(detached.value.ink)
        if target_id != booklet_id:
            grader_input.move_detached_input(database, detached.id, target_id)
            has_lost_input = True
            invalidate_booklet(exam, target_id)
    for record in grader_input.list_edited_answers(database, booklet_id) if booklet_id else ():
        _route_boxes(exam, record)
        if not record.has_input:
            continue
        ink = get_input_ink(database, record)
        target_id, is_active = find_target(ink)
        if target_id != booklet_id or not is_active:
            value = replace(grader_input.get_grader_input(database, record.id), ink=ink)
            grader_input.insert_detached_input(database, target_id, record.question_id, value)
            replace_input(exam, record, value, GraderInput(), grader_name)
            has_lost_input = True
            if target_id != booklet_id:
                invalidate_booklet(exam, target_id)
        elif record.ink is None:
            grader_input.set_ink(database, record.id, ink)
    return has_lost_input


def locate_ink(database: Database, ink: Ink | None, holder_id: int | None) -> tuple[int | None, bool]:
    """Return the booklet of `ink`, and whether it is graded there. `holder_id` has its input at present.

    Writing that is divided among booklets belongs to the one in which it begins. Input for an answer that
    was not found belongs to the booklet with most of the pages that the grader was shown.
    """
    if ink is None:
        return holder_id, True
    if locations := locate_regions(database, ink):
        location = next((location for location in locations if location.is_active), locations[0])
        return location.booklet_id, location.is_active
    origin_id = ink.booklet_id if find_booklet(database, ink.booklet_id) else holder_id
    locations = [locate_page(database, page_id) for page_id in ink.page_ids]
    page_counts = Counter[int | None](location.booklet_id for location in locations if location.booklet_id)
    return max([origin_id, holder_id, *page_counts], key=lambda booklet_id: page_counts[booklet_id]), True


def locate_regions(database: Database, ink: Ink) -> list[PageLocation]:
    return [locate_page(database, page_id) for page_id in dict.fromkeys(item.page for item in ink.regions)]


def replace_input(
    exam: Exam, record: AnswerRecord, before: GraderInput, after: GraderInput, grader_name: str = ""
) -> None:
    """Replace the answer's input, and record that in its history."""
    exam.record_change(
        grader_name,
        "carry",
        serialize_grader_input(before) | serialize_answer_input(record),
        serialize_grader_input(after) | serialize_answer_input(record),
        student=record.student,
        question=record.question_id,
        answer=record.id,
    )
    grader_input.set_grader_input(exam.database, record.id, after)


def _route_boxes(exam: Exam, record: AnswerRecord) -> None:
    """Boxes are an input to extraction, so they move at once."""
    database, remaining = exam.database, []
    for box in record.boxes:
        target_id = get_page(database, box.page).booklet_id
        if target_id is None or target_id == record.booklet_id:
            remaining.append(box)
            continue
        target = grader_input.get_question_answer(database, target_id, record.question_id)
        answers.set_boxes(database, target.id, [*target.boxes, box])
        invalidate_booklet(exam, target_id)
    if len(remaining) < len(record.boxes):
        answers.set_boxes(database, record.id, remaining)
