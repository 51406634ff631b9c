"""A grader's changes to answers. Each is recorded under the name in `marker`, committed, and undoable."""

from collections.abc import Mapping

from inkgrade.document import StoredRegion
from inkgrade.errors import InkgradeError
from inkgrade.exam.answer_changes import apply_answer_change, filter_changed_fields, refresh_proposals
from inkgrade.exam.repositories import answers, pages, readings
from inkgrade.exam.repositories.answers import AnswerChange, AnswerRecord
from inkgrade.exam.stages.totals import update_totals
from inkgrade.exam.store import ConflictError, Exam
from inkgrade.exam.team.settlement import settle_booklets
from inkgrade.exam.undo import undo_last_action
from inkgrade.marking.key import Question
from inkgrade.marking.scores import MAX_ANSWER_LENGTH
from inkgrade.messages import Message


def decide(exam: Exam, answer: int, marks: float | None, version: int, marker: str = "") -> None:
    """Give a mark, or remove it with None. `version` is that of the answer when it was displayed.

    Raise ConflictError if the answer has changed since, unless this grader has given it this mark, so
    repeating a call is safe.
    """
    decide_group(exam, {answer: version}, marks, marker)


def decide_group(
    exam: Exam,
    versions: Mapping[int, int],
    marks: float | None,
    marker: str = "",
    *,
    unattempted: bool = False,
) -> None:
    """Give one mark to all of `versions`, which maps answer ids to versions, as one undoable change.

    With `unattempted`, a mark of 0 is displayed as not attempted.
    """
    with exam.write_transaction():
        for answer_id in versions:
            record = answers.get_answer(exam.database, answer_id)
            validate_marks(exam.get_question(record.question_id, record.paper_set), marks)
        change: AnswerChange = {"marks": None, "is_unattempted": unattempted and marks == 0}
        if marks is not None:
            change["marks"], change["flag"] = round(float(marks), 6), ""
        booklet_ids = _change_answers(exam, versions, marker, "mark", change)
        settle_booklets(exam, booklet_ids)
    refresh_proposals(exam, booklet_ids)


def validate_marks(question: Question, marks: float | None) -> None:
    if marks is not None and question.negative and marks < question.min_marks:
        raise InkgradeError(
            Message("sets.marks_below_minimum", question=question.id, min_marks=f"{question.min_marks:g}")
        )
    if marks is not None and not question.min_marks <= marks <= question.marks:
        raise InkgradeError(
            Message("answers.marks_out_of_range", question=question.id, max_marks=question.marks)
        )


def comment(exam: Exam, answer: int, text: str, version: int, marker: str = "") -> None:
    """Set the comment that is printed on the student's marked booklet."""
    change: AnswerChange = {"comment": _validate_text(text)}
    refresh_proposals(exam, _change_answers(exam, {answer: version}, marker, "comment", change))


def correct_transcript(exam: Exam, answer: int, text: str | None, version: int, marker: str = "") -> None:
    """Replace the recognized text, or restore it with None. The answer has its new proposal on return."""
    change: AnswerChange = {"transcript": None if text is None else _validate_text(text)}
    refresh_proposals(exam, _change_answers(exam, {answer: version}, marker, "transcript", change))


def assign_box(exam: Exam, answer: int, region: StoredRegion | None, version: int, marker: str = "") -> None:
    """Move the content of `region` to this answer from any other. None removes all of the answer's boxes."""
    with exam.write_transaction():
        record = answers.get_answer(exam.database, answer)
        boxes = () if region is None else (*record.boxes, _clip_to_page(exam, record, region))
        change: AnswerChange = {"boxes": tuple(dict.fromkeys(boxes))}
        booklet_ids = _change_answers(exam, {answer: version}, marker, "box", change)
    refresh_proposals(exam, booklet_ids)


def undo(exam: Exam, marker: str = "") -> list[int]:
    """Revert this grader's last action, like `undo.undo_last_action`. Return the ids of its answers."""
    result = undo_last_action(exam, marker)
    return list(result.answer_ids) if result else []


def _change_answers(
    exam: Exam, versions: Mapping[int, int], grader_name: str, action: str, change: AnswerChange
) -> set[int]:
    """Apply `change` to each answer that it alters, and return the ids of their booklets."""
    attribution: AnswerChange = {}
    if "marks" in change:
        attribution["grader_name"] = "" if change["marks"] is None else grader_name
    booklet_ids = set()
    with exam.write_transaction():
        for answer_id, version in versions.items():
            record = answers.get_answer(exam.database, answer_id)
            # Giving the displayed mark again is an action, which the next undo reverts.
            is_confirmation = record.version == version and change.get("marks") is not None
            if not (is_confirmation or filter_changed_fields(record, change | attribution)):
                continue
            if record.version != version:
                raise _build_conflict_error(record)
            apply_answer_change(exam, record, grader_name, action, change | attribution)
            booklet_ids.add(record.booklet_id)
        update_totals(exam, booklet_ids)
    return booklet_ids


def _build_conflict_error(record: AnswerRecord) -> ConflictError:
    if record.marks is None:
        return ConflictError(Message("answers.answer_conflict"))
    grader_name = record.grader_name or Message("answers.unnamed_grader")
    return ConflictError(Message("answers.mark_conflict", grader=grader_name, marks=record.marks))


def _validate_text(text: str) -> str:
    """Return `text` with normalized line endings and no surrounding whitespace."""
    if len(text) > MAX_ANSWER_LENGTH:
        raise InkgradeError(Message("answers.text_too_long", max_length=MAX_ANSWER_LENGTH))
    return text.replace("\r\n", "\n").strip()


def _clip_to_page(exam: Exam, record: AnswerRecord, region: StoredRegion) -> StoredRegion:
    """Order and round the corners of `region`, and limit them to its page, which must be in the booklet."""
    page = pages.get_page(exam.database, region.page)
    reading = readings.load_reading(exam.database, region.page)
    if page.booklet_id != record.booklet_id or page.exclusion_reason or reading is None:
        raise InkgradeError(Message("answers.box_outside_booklet"))
    left, right = sorted(min(max(0, round(x)), reading.width) for x in region.box[::2])
    top, bottom = sorted(min(max(0, round(y)), reading.height) for y in region.box[1::2])
    if left == right or top == bottom:
        raise InkgradeError(Message("answers.box_empty"))
    return StoredRegion(region.page, (left, top, right, bottom))
