"""Set and edit the key. Undecided answers are scored again, and decided ones are only flagged."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from inkgrade.errors import InkgradeError
from inkgrade.exam.repositories import (
    answers,
    automatic_marks,
    booklet_state,
    grader_input,
    proposals,
    questions,
)
from inkgrade.exam.repositories.undo_steps import insert_undo_step
from inkgrade.exam.stages.proposing import group_by_question, propose_marks
from inkgrade.exam.stages.scoring import load_scoring_context
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import ConflictError, Exam, compute_digest
from inkgrade.marking.key import InvalidKeyError, Key, Question, parse_key, serialize_key
from inkgrade.messages import Message, deserialize_message, serialize_message

_KEY_SETTING = "key"
_IMPORTED_KEY_SETTING = "key file"
UNKNOWN_COLUMNS_SETTING = "unknown key columns"


@dataclass(frozen=True)
class Effect:
    """How a new model answer would change the mark of one answer."""

    answer: int  # its id
    student: str
    text: str
    before: float  # the grader's mark if it is decided, otherwise the proposed mark
    after: float
    decided: bool  # if so, its mark is kept and flagged


def key_version(exam: Exam) -> str:
    """Return a value that changes whenever the key does."""
    return compute_digest(exam.get_setting(_KEY_SETTING))


def set_key(exam: Exam, key: Key, marker: str = "", seen: str | None = None) -> None:
    """Raise ConflictError if `seen`, the `key_version` that the grader edited, is outdated."""
    with exam.write_transaction():
        if seen not in (None, key_version(exam)) and key != exam.key:
            raise ConflictError(Message("answers.key_conflict"))
        change_key(exam, key, marker)


def import_key(exam: Exam, key: Key, grader_name: str = "") -> None:
    """Apply only what changed in a key file since its last import, which keeps edits made in the web app."""
    with exam.write_transaction():
        if not exam.published:
            exam.set_setting(UNKNOWN_COLUMNS_SETTING, list(key.unknown_columns))
        merged_key = key
        if imported_rows := exam.get_setting(_IMPORTED_KEY_SETTING):
            previous_key = parse_key(imported_rows)
            if previous_key == key:
                return
            merged_key = _merge_keys(previous_key, exam.key, key)
        set_key(exam, merged_key, grader_name)
        exam.set_setting(_IMPORTED_KEY_SETTING, serialize_key(key))


def preview_wording(exam: Exam, question: str, wording: str, paper_set: str = "") -> list[Effect]:
    """List the answers whose mark would change if `wording` were also a model answer. Store nothing."""
    old_question = exam.get_question(question, paper_set)
    new_question = _add_model_answer(exam.key, old_question, wording).find_row(old_question)
    context = replace(load_scoring_context(exam, old_question), question=new_question or old_question)
    effects = []
    records = group_by_question(exam.key, answers.list_scored_answers(exam.database, old_question.id))
    for scored in propose_marks(context, records.get(old_question, [])):
        record, after = scored.answer, scored.proposal.proposed
        if record.proposal is None or scored.failure:
            continue
        is_decided = record.marks is not None
        before = record.proposal.proposed if record.marks is None else record.marks
        if after > max(before, record.proposal.proposed) if is_decided else after != before:
            effects.append(Effect(record.id, record.student, record.text, before, after, is_decided))
    return effects


def accept_wording(
    exam: Exam, question: str, wording: str, marker: str = "", paper_set: str = ""
) -> list[Effect]:
    """Add `wording` as a model answer. Of the decided answers, flag only those whose mark it would raise."""
    effects = preview_wording(exam, question, wording, paper_set)
    with exam.write_transaction():
        key = _add_model_answer(exam.key, exam.get_question(question, paper_set), wording)
        records = (answers.find_answer(exam.database, effect.answer) for effect in effects if effect.decided)
        change_key(exam, key, marker, {record.decision_entry_id for record in records if record})
    return effects


def revert_key_change(exam: Exam, state: dict[str, Any], batch_id: int, grader_name: str) -> bool:
    """Revert the edit of history batch `batch_id`, and the flags that it set. Later edits are kept.

    Return False, with no change, if one of its questions has been edited again.
    """
    before, after, current = parse_key(state["before"]), parse_key(state["after"]), exam.key
    for question in (*before.rows, *after.rows):
        if after.find_row(question) not in (before.find_row(question), current.find_row(question)):
            return False
    # A question that was removed after the edit stays removed.
    kept = (item for item in before.rows if current.find_row(item) or not after.find_row(item))
    try:
        key = _merge_keys(after, current, before.replace_rows(kept))
        changed_questions = _store_key(exam, key, grader_name)
    except InvalidKeyError:  # the result contradicts a later edit, such as a group's size
        return False
    earlier_flags = {entry_id: deserialize_message(flag) for entry_id, flag in state["flags"]}
    key_changed = Message("answers.key_changed")
    for question in changed_questions:
        flags = {
            # A mark from after the edit was given under the key that is being replaced.
            entry_id: key_changed if entry_id > batch_id else earlier_flags.get(entry_id, flag)
            for entry_id, flag in grader_input.get_decision_flags(
                exam.database, question.id, question.paper_set
            ).items()
        }
        grader_input.set_decision_flags(exam.database, question.id, flags)
        for booklet_id in grader_input.list_bound_booklet_ids(exam.database, question.id):
            invalidate_booklet(exam, booklet_id)  # extraction restores the flags that follow from the ink
    return True


def change_key(
    exam: Exam, key: Key, grader_name: str, flagged_entry_ids: Collection[int | None] | None = None
) -> None:
    """Store `key` as an undoable change, and flag the marks of its changed questions.

    With `flagged_entry_ids`, flag only the marks that have those history entries.
    """
    database, before = exam.database, exam.get_setting(_KEY_SETTING)
    earlier_flags = []
    for question in _store_key(exam, key, grader_name):
        flags = {
            entry_id: flag
            for entry_id, flag in grader_input.get_decision_flags(
                database, question.id, question.paper_set
            ).items()
            if flagged_entry_ids is None or entry_id in flagged_entry_ids
        }
        earlier_flags += [(entry_id, serialize_message(flag)) for entry_id, flag in flags.items()]
        grader_input.set_decision_flags(
            database, question.id, dict.fromkeys(flags, Message("answers.key_changed"))
        )
    after = exam.get_setting(_KEY_SETTING)
    if before and before != after:
        insert_undo_step(database, "key", {"before": before, "after": after, "flags": earlier_flags})


def _merge_keys(base: Key, current: Key, incoming: Key) -> Key:
    """A three-way merge in which `incoming` wins wherever it differs from `base`."""
    merged_questions = [
        (question == base.find_row(question) and current.find_row(question)) or question
        for question in incoming.rows
    ]
    added_questions = [
        question
        for question in current.rows
        if not base.find_row(question) and not incoming.find_row(question)
    ]
    # A percentage is unchanged even if the maximum, and with it the mark, has changed.
    is_pass_unchanged = incoming.pass_percentage == base.pass_percentage and (
        incoming.pass_percentage or incoming.pass_mark == base.pass_mark
    )
    pass_source = current if is_pass_unchanged else incoming
    return Key(
        (),
        (current if incoming.round_up == base.round_up else incoming).round_up,
        pass_source.pass_mark,
        pass_source.pass_percentage,
    ).replace_rows([*merged_questions, *added_questions])


def _add_model_answer(key: Key, question: Question, wording: str) -> Key:
    if not wording.strip():
        raise InkgradeError(Message("answers.empty_wording"))
    extended = replace(question, answers=(*question.answers, " ".join(wording.split())))
    new_questions = (extended if other == question else other for other in key.rows)
    return parse_key(serialize_key(key.replace_rows(new_questions)))


def _store_key(exam: Exam, key: Key, grader_name: str) -> list[Question]:
    """Return the questions whose marking criteria changed."""
    database, rows, old_key = exam.database, serialize_key(key), exam.key
    key = parse_key(rows)  # a key that cannot be parsed again must never be stored
    if key == old_key:
        return []
    exam.record_change(grader_name, "key", exam.get_setting(_KEY_SETTING), rows)
    exam.set_setting(_KEY_SETTING, rows)
    # A Key matches "Q1" to "1", so a question whose label was retyped keeps its answers.
    stored = Key(
        tuple(Question(question_id, "manual", 1) for question_id in questions.list_question_ids(database))
    )
    changed_questions: list[Question] = []
    for question in key.questions:
        stored_question = stored.find_question(question.id)
        if stored_question is None:
            questions.insert_question(database, question.id)
            continue
        questions.rename_question(database, stored_question.id, question.id)
        pairs = dict.fromkeys(
            (
                old_key.find_set_question(question.id, name),
                key.find_set_question(question.id, name) or question,
            )
            for name in key.set_names or old_key.set_names or [""]
        )
        if any(
            old is None or replace(old, group=new.group, best=new.best, outcomes=new.outcomes) != new
            for old, new in pairs
        ):
            automatic_marks.keep_question_marks(database, question.id, grader_name)
            proposals.reset_question_proposals(database, question.id)
        changed_questions += dict.fromkeys(
            new for old, new in pairs if old and old.marking_criteria != new.marking_criteria
        )
    questions.set_key_questions(database, (question.id for question in key.questions))
    booklet_state.invalidate_all_totals(database)
    if _get_extraction_inputs(key) != _get_extraction_inputs(old_key):
        booklet_state.invalidate_all_extractions(database)
    return changed_questions


def _get_extraction_inputs(key: Key) -> list[tuple[object, ...]]:
    """A booklet's paper set is inferred during extraction, from the exact answers that differ by set."""
    return [
        (row.id, row.type, row.paper_set, row.answers if row.paper_set and not row.is_free_text else ())
        for row in key.rows
    ]
