"""Revert a grader's actions, newest first. An action is one batch of the history."""

from collections.abc import Sequence
from dataclasses import dataclass

from inkgrade.exam import arrange, keys
from inkgrade.exam.answer_changes import apply_answer_change, filter_changed_fields, refresh_proposals
from inkgrade.exam.omissions import revert_omission_dismissal
from inkgrade.exam.rearrangement import revert_rearrangement
from inkgrade.exam.repositories import answers, grader_input, history, rubric_ticks
from inkgrade.exam.repositories.answers import AnswerRecord, deserialize_change
from inkgrade.exam.repositories.history import HistoryRecord
from inkgrade.exam.repositories.undo_steps import UndoStep, list_undo_steps
from inkgrade.exam.stages.totals import update_totals
from inkgrade.exam.store import ConflictError, Exam
from inkgrade.messages import Message, join_messages

_ANSWER_ACTIONS = ("mark", "comment", "transcript", "box")
_SKIPPED_ACTION = "undo skipped"
_MAX_LISTED_CONFLICTS = 3


@dataclass(frozen=True)
class UndoableAction:
    id: int  # of its batch
    action: str  # as in `history.Change`
    student: str
    question_id: str


@dataclass(frozen=True)
class UndoResult:
    action: UndoableAction
    answer_ids: Sequence[int] = ()  # of the answers whose mark, comment, transcript or boxes were restored


class _StepConflictError(Exception):
    """What an undo step would restore has been changed since."""


def find_last_action(exam: Exam, grader_name: str = "") -> UndoableAction | None:
    """Return the action that `undo_last_action` would revert."""
    batch_id = history.find_undoable_batch(exam.database, grader_name, _ANSWER_ACTIONS)
    if batch_id is None:
        return None
    first = history.get_entry(exam.database, batch_id)
    return UndoableAction(batch_id, first.action, first.student, first.question_id)


def undo_last_action(exam: Exam, grader_name: str = "", expected_id: int | None = None) -> UndoResult | None:
    """Return None if the grader has no action left. `expected_id` is that of the action that was displayed.

    What someone else has changed since is left alone. ConflictError then names it, once: the next call
    continues with the action before.
    """
    result, booklet_ids, conflicts = None, set[int](), list[str]()
    with exam.write_transaction():
        action = find_last_action(exam, grader_name)
        if expected_id is not None and expected_id != (action and action.id):
            raise ConflictError(Message("marks.undo_outdated"))
        while action and not (result or conflicts):
            if steps := list_undo_steps(exam.database, action.id):
                try:
                    booklet_ids, result = _revert_steps(exam, action, steps, grader_name), UndoResult(action)
                except _StepConflictError:
                    exam.record_change(grader_name, _SKIPPED_ACTION, student=action.student, undoes=action.id)
                    conflicts = [Message("marks.undo_exam_conflict")]
            else:
                reverted, conflicts = _revert_answer_changes(exam, action.id, grader_name)
                booklet_ids = {record.booklet_id for record in reverted}
                result = UndoResult(action, [record.id for record in reverted]) if reverted else None
            action = find_last_action(exam, grader_name)
        update_totals(exam, booklet_ids)
    refresh_proposals(exam, booklet_ids)
    if conflicts:
        raise ConflictError(
            join_messages([*conflicts[:_MAX_LISTED_CONFLICTS], Message("marks.undo_continues")])
        )
    return result


def _revert_steps(
    exam: Exam, action: UndoableAction, steps: Sequence[UndoStep], grader_name: str
) -> set[int]:
    """Revert all of `steps` or none. Return the ids of the booklets to extract at once."""
    booklet_ids = set()
    with exam.database.savepoint():
        details = {"action": action.action}
        exam.record_change(grader_name, "undo", None, details, student=action.student, undoes=action.id)
        for step in steps:
            if step.kind == "arrangement":
                affected_ids = revert_rearrangement(exam, step.state, grader_name)
                is_reverted = affected_ids is not None
                booklet_ids |= affected_ids or set()
            elif step.kind == "omission":
                is_reverted = revert_omission_dismissal(exam, step.state)
            elif step.kind == "rotation":
                is_reverted = arrange.revert_rotation(exam, step.state)
            elif step.kind == "bundle split":
                is_reverted = arrange.revert_bundle_split(exam, step.state)
            elif step.kind == "dismissal":
                is_reverted = arrange.revert_dismissal(exam, step.state)
            elif step.kind == "rubric":  # the "key" step that follows detects a conflict
                old_wordings = {new: old for old, new in step.state["renames"].items()}
                rubric_ticks.rename_ticks(
                    exam.database, step.state["question"], step.state["set"], old_wordings
                )
                _revert_answer_changes(exam, action.id, grader_name)
                is_reverted = True
            else:
                is_reverted = keys.revert_key_change(exam, step.state, action.id, grader_name)
            if not is_reverted:
                raise _StepConflictError
    return booklet_ids


def _revert_answer_changes(
    exam: Exam, batch_id: int, grader_name: str
) -> tuple[list[AnswerRecord], list[str]]:
    """Return the reverted answers, and a message for each conflict that the grader has not been told of."""
    database = exam.database
    reverted, conflicts = [], list[str]()
    for entry in reversed(history.list_batch_entries(database, batch_id)):
        if entry.action not in _ANSWER_ACTIONS or not (
            record := answers.find_answer(database, entry.answer_id)
        ):
            continue
        if _is_unchanged_since(record, entry):
            before = deserialize_change(entry.before)
            if "marks" in before:
                grader_input.restore_superseded_inputs(database, entry.id, before.get("ink"))
                if before["marks"] is None and record.transcript is None:
                    before.setdefault("flag", "")  # a flag from after the mark concerns only that mark
            apply_answer_change(exam, record, grader_name, "undo", before, batch_id)
            reverted.append(record)
            continue
        if not history.has_later_entry(database, entry, _SKIPPED_ACTION):
            conflicts.append(_describe_conflict(record, grader_name))
        exam.record_change(
            grader_name,
            _SKIPPED_ACTION,
            student=record.student,
            question=record.question_id,
            answer=record.id,
            undoes=batch_id,
        )
    return reverted[::-1], conflicts


def _is_unchanged_since(record: AnswerRecord, entry: HistoryRecord) -> bool:
    # An equal mark may be another grader's, or may have come with another page.
    if "decided" in entry.before and record.decision_entry_id != entry.id:
        return False
    # The pipeline sets the flag and the ink too.
    return not filter_changed_fields(record, deserialize_change(entry.after)).keys() - {"flag", "ink"}


def _describe_conflict(record: AnswerRecord, grader_name: str) -> Message:
    if record.marks is None or record.grader_name == grader_name:
        return Message("marks.undo_answer_conflict", student=record.student, question=record.question_id)
    return Message(
        "marks.undo_mark_conflict",
        student=record.student,
        question=record.question_id,
        grader=record.grader_name or Message("answers.unnamed_grader"),
        marks=record.marks,
    )
