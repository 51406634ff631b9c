"""All that a grader may change: the marks and comments of their own tasks. No error names a person."""

from collections.abc import Iterator
from contextlib import contextmanager

from inkgrade.errors import InkgradeError
from inkgrade.exam import decisions, undo
from inkgrade.exam.repositories import valuations
from inkgrade.exam.repositories.tasks import SINGLE_ROUND, TaskRecord
from inkgrade.exam.store import ConflictError, Exam
from inkgrade.exam.team import double_valuation
from inkgrade.exam.team.grader_view import resolve_task
from inkgrade.exam.team.pseudonyms import get_answer_permutation
from inkgrade.messages import Message


def mark_task(
    exam: Exam,
    grader_name: str,
    task_id: int,
    marks: float | None,
    version: int,
    is_unattempted: bool = False,
) -> None:
    """Give a mark, or remove it with None. `version` is that of the answer when it was displayed."""
    with exam.write_transaction():
        record, answer = resolve_task(exam, grader_name, task_id)
        if record.round != SINGLE_ROUND:
            if version != answer.version:
                raise ConflictError(Message("answers.answer_conflict"))
            decisions.validate_marks(answer.question, marks)
            double_valuation.record_valuation(exam, record, marks, is_unattempted)
            return
    record = _resolve_current_task(exam, grader_name, task_id, version)
    with _replace_conflict_message(Message("answers.answer_conflict")):
        decisions.decide_group(
            exam, {record.answer_id: version}, marks, grader_name, unattempted=is_unattempted
        )


def save_comment(exam: Exam, grader_name: str, task_id: int, text: str, version: int) -> None:
    record = _resolve_current_task(exam, grader_name, task_id, version)
    with _replace_conflict_message(Message("answers.answer_conflict")):
        decisions.comment(exam, record.answer_id, text, version, grader_name)


def undo_last_change(exam: Exam, grader_name: str) -> int:
    """Revert the grader's last mark or comment, and return the id of its task."""
    with exam.write_transaction():
        action = undo.find_last_action(exam, grader_name)
        task = valuations.find_last_marked_task(exam.database, grader_name)
        if task and (task.entry_id or 0) > (action.id if action else 0):
            double_valuation.revert_valuation(exam, task)
            return get_answer_permutation(exam).encode_id(task.answer_id)
    if action is None or action.action not in ("mark", "comment"):
        raise InkgradeError(Message("web.nothing_to_undo"))
    with _replace_conflict_message(Message("team.undo_conflict")):
        result = undo.undo_last_action(exam, grader_name, action.id)
    return get_answer_permutation(exam).encode_id(result.answer_ids[0] if result and result.answer_ids else 0)


def _resolve_current_task(exam: Exam, grader_name: str, task_id: int, version: int) -> TaskRecord:
    """Reject a `version` from the future, so that any change after this check of access is a conflict."""
    with exam.read_transaction():
        record, answer = resolve_task(exam, grader_name, task_id)
    if version > answer.version or record.round != SINGLE_ROUND:
        raise ConflictError(Message("answers.answer_conflict"))
    return record


@contextmanager
def _replace_conflict_message(message: Message) -> Iterator[None]:
    """The original message names the student, or another grader and their mark."""
    try:
        yield
    except ConflictError:
        raise ConflictError(message) from None
