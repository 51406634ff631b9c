"""Revaluation of a published result: request, blind re-mark and decision. The exam stays locked."""

from collections.abc import Collection
from dataclasses import dataclass

from inkgrade.errors import InkgradeError
from inkgrade.exam.repositories import answers, booklets, revaluations
from inkgrade.exam.repositories.answers import AnswerChange, AnswerRecord, serialize_change
from inkgrade.exam.repositories.revaluations import ResultVersion, RevaluationRecord
from inkgrade.exam.repositories.tasks import TaskRecord
from inkgrade.exam.stages.totals import update_totals
from inkgrade.exam.store import ConflictError, Exam, compute_digest
from inkgrade.exam.team.assignment import assign_open_valuations
from inkgrade.exam.team.pseudonyms import ensure_seed
from inkgrade.exam.team.settlement import compute_booklet_total
from inkgrade.messages import Message

MAX_NOTE_LENGTH = 2000


@dataclass(frozen=True)
class Revaluation:
    request: RevaluationRecord
    student: str
    tasks: list[TaskRecord]
    versions: list[ResultVersion]  # of the booklet's result, oldest first
    remarked_total: float | None  # set while a complete re-mark awaits the decision

    @property
    def state_digest(self) -> str:
        """Identifies the re-mark that was displayed, because its grader may still change it."""
        return compute_digest([[task.id, task.marks] for task in self.tasks])


def request_revaluation(
    exam: Exam, booklet_id: int, question_ids: Collection[str] = (), reason: str = "", actor_name: str = ""
) -> int:
    """Have `question_ids`, or the whole booklet if it is empty, marked again. Return the request's id."""
    database, reason = exam.database, _validate_note(reason)
    with exam.write_transaction(), exam.suspend_publication():
        if not exam.published:
            raise InkgradeError(Message("team.revaluation_needs_publication"))
        student = booklets.get_booklet(database, booklet_id).student
        if revaluations.has_open_revaluation(database, booklet_id):
            raise ConflictError(Message("team.revaluation_exists", student=student))
        selected_ids = {exam.get_question(label).id for label in question_ids}
        answer_ids = [
            record.id
            for record in _list_current_answers(exam, booklet_id)
            if record.status != "dropped" and (not selected_ids or record.question_id in selected_ids)
        ]
        if not answer_ids:
            raise InkgradeError(Message("team.revaluation_empty"))
        ensure_seed(exam)
        _record_result_version(exam, booklet_id)
        exam.record_change(actor_name, "revaluation requested", None, {"comment": reason}, student=student)
        revaluation_id = revaluations.insert_revaluation(database, booklet_id, reason, answer_ids)
        assign_open_valuations(exam)
        return revaluation_id


def list_revaluation_ids(exam: Exam) -> list[int]:
    """Return the open ones first."""
    return [record.id for record in revaluations.list_revaluations(exam.database)]


def get_revaluation(exam: Exam, revaluation_id: int) -> Revaluation:
    database = exam.database
    with exam.read_transaction():
        request = revaluations.get_revaluation(database, revaluation_id)
        tasks = revaluations.list_tasks(database, revaluation_id)
        marks_by_id = {task.answer_id: task.marks for task in tasks if task.marks is not None}
        total = None
        if request.state == "open" and len(marks_by_id) == len(tasks):
            total = compute_booklet_total(exam, _list_current_answers(exam, request.booklet_id), marks_by_id)
        student = booklets.get_booklet(database, request.booklet_id).student
        versions = revaluations.list_result_versions(database, request.booklet_id)
        return Revaluation(request, student, tasks, versions, total)


def decide_revaluation(
    exam: Exam,
    revaluation_id: int,
    is_accepted: bool,
    state_digest: str,
    note: str = "",
    actor_name: str = "",
) -> None:
    """Make the re-mark a new version of the result, or reject it. A request can be rejected at any time."""
    note = _validate_note(note)
    with exam.write_transaction(), exam.suspend_publication():
        revaluation = get_revaluation(exam, revaluation_id)
        booklet_id = revaluation.request.booklet_id
        if revaluation.request.state != "open" or revaluation.state_digest != state_digest:
            raise ConflictError(Message("team.revaluation_changed"))
        if is_accepted and revaluation.remarked_total is None:
            raise InkgradeError(Message("team.revaluation_incomplete"))
        before = {"marks": revaluation.versions[-1].total}
        after = {"marks": revaluation.remarked_total if is_accepted else before["marks"], "comment": note}
        action = "revaluation accepted" if is_accepted else "revaluation rejected"
        exam.record_change(actor_name, action, before, after, student=revaluation.student)
        revaluations.close_revaluation(
            exam.database, revaluation_id, "accepted" if is_accepted else "rejected", note
        )
        if is_accepted:
            _apply_marks(exam, revaluation, actor_name)
            _record_result_version(exam, booklet_id)


def _apply_marks(exam: Exam, revaluation: Revaluation, actor_name: str) -> None:
    booklet_id = revaluation.request.booklet_id
    records = {record.id: record for record in _list_current_answers(exam, booklet_id)}
    for task in revaluation.tasks:
        _store_mark(
            exam, records[task.answer_id], task.marks, task.is_unattempted, task.grader_name, actor_name
        )
    update_totals(exam, [booklet_id])
    # A total that has moved near the pass mark sends automatic marks to review, but these were published.
    while pending := [
        record for record in _list_current_answers(exam, booklet_id) if record.status == "review"
    ]:
        for record in pending:
            if record.marks is not None or (marks := records[record.id].displayed_marks) is None:
                raise InkgradeError(Message("team.revaluation_needs_review", question=record.question_id))
            _store_mark(exam, record, marks, False, actor_name, actor_name)
        update_totals(exam, [booklet_id])


def _store_mark(
    exam: Exam,
    record: AnswerRecord,
    marks: float | None,
    is_unattempted: bool,
    grader_name: str,
    actor_name: str,
) -> None:
    """Unlike `apply_answer_change`, this does not cause other students' answers to be scored again."""
    change = AnswerChange(
        marks=marks, grader_name=grader_name, is_unattempted=is_unattempted, flag="", ink=None
    )
    entry_id = exam.record_change(
        actor_name,
        "revalued",
        {"marks": record.displayed_marks, "marker": record.grader_name},
        serialize_change(change),
        student=record.student,
        question=record.question_id,
        answer=record.id,
    )
    answers.store_change(exam.database, record, change, entry_id)


def _record_result_version(exam: Exam, booklet_id: int) -> None:
    """Append the booklet's present result, unless it is the last version."""
    booklet = booklets.get_booklet(exam.database, booklet_id)
    if booklet.total is None:
        raise InkgradeError(Message("team.revaluation_needs_publication"))
    marks = {record.question_id: record.displayed_marks for record in _list_current_answers(exam, booklet_id)}
    versions = revaluations.list_result_versions(exam.database, booklet_id)
    if not versions or (versions[-1].total, versions[-1].marks) != (booklet.total, marks):
        number = len(versions) + 1
        revaluations.insert_result_version(
            exam.database, booklet_id, number, booklet.student, booklet.total, marks
        )


def _list_current_answers(exam: Exam, booklet_id: int) -> list[AnswerRecord]:
    """Return the answers to the key's questions, in its order."""
    records = {
        record.question_id: record for record in answers.list_booklet_answers(exam.database, booklet_id)
    }
    return [records[question.id] for question in exam.key.questions]


def _validate_note(text: str) -> str:
    if len(text) > MAX_NOTE_LENGTH:
        raise InkgradeError(Message("answers.text_too_long", max_length=MAX_NOTE_LENGTH))
    return text.strip()
