"""Store one change to an answer, with its history entry and its consequences."""

from collections.abc import Iterable
from typing import cast

from inkgrade.exam.binding.ink import get_answer_ink, is_same_ink
from inkgrade.exam.repositories import answers, booklet_state, grader_input, proposals
from inkgrade.exam.repositories.answers import AnswerChange, AnswerRecord, serialize_change
from inkgrade.exam.stages.answer_extraction import extract_pending_answers
from inkgrade.exam.stages.scoring import score_unscored_answers
from inkgrade.exam.stages.totals import invalidate_booklet, invalidate_proposals
from inkgrade.exam.store import Exam


def apply_answer_change(
    exam: Exam,
    record: AnswerRecord,
    grader_name: str,
    action: str,
    change: AnswerChange,
    undone_batch_id: int | None = None,
) -> None:
    """Record and store `change`, and invalidate what depends on it. Call it inside a write transaction."""
    database = exam.database
    is_new_decision = "marks" in change and undone_batch_id is None
    if is_new_decision or not record.has_input:
        change = AnswerChange(ink=None) | change  # it is for the attempts that the grader sees
    # An unchanged mark is recorded too: confirming it is a new decision.
    confirmed: AnswerChange = {"marks": change["marks"]} if "marks" in change else {}
    after = confirmed | filter_changed_fields(record, change)
    before = cast(AnswerChange, {name: getattr(record, name) for name in after})
    if is_new_decision:
        before["decision_entry_id"] = record.decision_entry_id
    stored_before = serialize_change(before)
    if is_new_decision and record.marks is None and record.displayed_marks is not None:
        stored_before["automatic"] = record.displayed_marks
    entry_id = exam.record_change(
        grader_name,
        action,
        stored_before,
        serialize_change(after),
        student=record.student,
        question=record.question_id,
        answer=record.id,
        undoes=undone_batch_id,
    )
    if is_new_decision:
        _supersede_earlier_inputs(exam, record, entry_id)
    answers.store_change(database, record, after, entry_id)
    booklet_state.invalidate_total(database, record.booklet_id)
    if "transcript" in after or ("marks" in after and after["marks"] is None):
        proposals.reset_proposal(database, record.id)
    # An undone mark may leave input for other ink, which extraction routes and flags.
    if "boxes" in after or (undone_batch_id and "marks" in after and (record.ink or after.get("ink"))):
        invalidate_booklet(exam, record.booklet_id)
    question = exam.key.find_set_question(record.question_id, record.paper_set)
    if question and question.is_free_text and after.keys() & {"marks", "transcript"}:
        invalidate_proposals(exam, [question.id])


def filter_changed_fields(record: AnswerRecord, change: AnswerChange) -> AnswerChange:
    return cast(
        AnswerChange, {name: value for name, value in change.items() if getattr(record, name) != value}
    )


def refresh_proposals(exam: Exam, booklet_ids: Iterable[int]) -> None:
    """Score the answers that a change left without a proposal now, because the grader is viewing them."""
    database = exam.database
    for booklet_id in booklet_ids:
        if not booklet_state.is_extraction_current(database, booklet_id):
            extract_pending_answers(exam, booklet_id=booklet_id)
        is_total_outdated = booklet_state.filter_outdated_totals(database, [booklet_id])
        if is_total_outdated or proposals.has_unscored_answers(database, booklet_id):
            score_unscored_answers(exam, booklet_id)


def _supersede_earlier_inputs(exam: Exam, record: AnswerRecord, entry_id: int) -> None:
    """Keep a mark that was for other ink. It returns if that ink becomes a whole answer again."""
    database = exam.database
    if record.marks is not None and record.ink and not is_same_ink(record.ink, get_answer_ink(record)):
        value = grader_input.get_grader_input(database, record.id)
        grader_input.insert_detached_input(database, record.booklet_id, record.question_id, value)
    grader_input.supersede_detached_inputs(database, record, entry_id)
