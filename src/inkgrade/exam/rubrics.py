"""Mark an answer by ticking its rubric, and edit a rubric while marking."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from inkgrade.errors import InkgradeError
from inkgrade.exam import decisions, keys
from inkgrade.exam.answer_changes import apply_answer_change
from inkgrade.exam.repositories import answers, rubric_ticks
from inkgrade.exam.repositories.answers import AnswerChange, AnswerRecord
from inkgrade.exam.repositories.undo_steps import insert_undo_step
from inkgrade.exam.stages.proposing import group_by_question, propose_marks
from inkgrade.exam.stages.scoring import load_scoring_context
from inkgrade.exam.store import ConflictError, Exam, compute_digest
from inkgrade.marking.cell_text import split_wordings
from inkgrade.marking.key import InvalidKeyError, Key, Question, parse_key, serialize_key
from inkgrade.marking.key.cells import get_default_step
from inkgrade.marking.question import RubricPoint
from inkgrade.marking.rubric import build_rubric, compute_ticked_marks
from inkgrade.marking.scores import RubricTick
from inkgrade.marking.text.point_learning import MIN_TICKED_FRACTION
from inkgrade.messages import Message, join_messages

MAX_RUBRIC_ITEMS = 100

_POINT_SEPARATORS = frozenset(";؛•")


class RubricRow(NamedTuple):
    """One item of an edited rubric."""

    wording: str  # alternatives follow " | "
    marks: float | None = None  # negative for a deduction; None for an equal part of the remaining marks
    previous_index: int | None = None  # in the rubric before the edit; None for a new item


def get_rubric_version(question: Question) -> str:
    """Return a value that changes with the question's rubric."""
    rubric = build_rubric(question)
    items = [[item.point.wordings, item.marks] for item in rubric.items]
    return compute_digest([items, rubric.required_count, question.marks, question.step])


def decide_by_ticks(
    exam: Exam, answer_id: int, ticked_indices: Collection[int], version: int, grader_name: str = ""
) -> float:
    """Give and return the mark for the items of `build_rubric` at `ticked_indices`.

    Like `decisions.decide`, raise ConflictError if `version` is outdated, as it is after a rubric edit.
    """
    with exam.write_transaction():
        record = answers.get_answer(exam.database, answer_id)
        question = exam.get_question(record.question_id, record.paper_set)
        rubric = build_rubric(question)
        ticks = rubric.build_ticks(ticked_indices)
        if record.version != version and (record.ticks, record.grader_name) != (ticks, grader_name):
            raise ConflictError(Message("answers.answer_conflict"))
        if not rubric.items or not set(ticked_indices) <= set(range(len(rubric.items))):
            raise InkgradeError(Message("rubric.unknown_item", question=question.id))
        marks = compute_ticked_marks(question, ticked_indices)
        decisions.decide(exam, answer_id, marks, version, grader_name)
        rubric_ticks.insert_ticks(exam.database, answer_id, question.id, question.paper_set, ticks)
    return marks


def edit_rubric(exam: Exam, question: Question, rows: Sequence[RubricRow], grader_name: str = "") -> int:
    """Replace the rubric of `question`, as the grader saw it, in one undoable change.

    Each mark that was given by ticks is computed again, and the number that changed is returned. Any other
    mark is kept, and flagged if the edit changes its proposal.
    """
    _, edited = _apply_rows(exam.key, question, rows)
    old_items, new_items = build_rubric(question).items, build_rubric(edited).items
    ordered_rows = sorted(rows, key=lambda row: (row.marks or 0) < 0)
    new_wordings = {
        old_items[row.previous_index].wording: item.wording
        for row, item in zip(ordered_rows, new_items, strict=True)
        if row.previous_index is not None
    }
    renames = {old: new for old, new in new_wordings.items() if old != new}
    # Scoring is slow, so it precedes the write transaction.
    flagged_entry_ids = _find_affected_decisions(exam, question, edited, new_wordings)
    with exam.write_transaction():
        if exam.key.find_row(question) != question:
            raise ConflictError(Message("answers.key_conflict"))
        if edited == question:
            return 0
        key, _ = _apply_rows(exam.key, question, rows)
        database, new_ticks = exam.database, {}
        for entry_id, ticks in rubric_ticks.get_question_ticks(
            database, question.id, question.paper_set
        ).items():
            renamed = _convert_ticks(ticks, edited, new_wordings)
            if _compute_marks(edited, renamed) != _compute_marks(question, ticks):
                new_ticks[entry_id] = renamed
        recomputed = {
            record.decision_entry_id: record.id
            for record in _list_decided_answers(exam, question)
            if record.decision_entry_id in new_ticks and _follows_ticks(question, record)
        }
        kept_entry_ids = new_ticks.keys() - recomputed.keys()  # of flagged and detached marks
        keys.change_key(exam, key, grader_name, flagged_entry_ids | kept_entry_ids)
        rubric_ticks.rename_ticks(database, question.id, question.paper_set, renames)
        for entry_id, answer_id in recomputed.items():
            record, ticks = answers.get_answer(database, answer_id), new_ticks[entry_id]
            change: AnswerChange = {"marks": _compute_marks(edited, ticks)}
            apply_answer_change(exam, record, grader_name, "mark", change)
            rubric_ticks.insert_ticks(database, answer_id, question.id, question.paper_set, ticks)
        state = {"question": question.id, "set": question.paper_set, "renames": renames}
        insert_undo_step(database, "rubric", state)
        return len(recomputed)


def _apply_rows(key: Key, question: Question, rows: Sequence[RubricRow]) -> tuple[Key, Question]:
    """Return `key` with `rows` as the rubric of `question`, and the edited question, as they are stored."""
    rubric = build_rubric(question)
    previous_indices = [row.previous_index for row in rows if row.previous_index is not None]
    if len(set(previous_indices) & set(range(len(rubric.items)))) < len(previous_indices):
        raise InkgradeError(Message("rubric.unknown_item", question=question.id))
    if len(rows) > MAX_RUBRIC_ITEMS:
        raise InkgradeError(Message("rubric.too_many_items", max_count=MAX_RUBRIC_ITEMS))
    items = [RubricPoint(tuple(split_wordings(" ".join(row.wording.split()))), row.marks) for row in rows]
    if any(not item.wordings or not _POINT_SEPARATORS.isdisjoint("".join(item.wordings)) for item in items):
        raise InkgradeError(Message("rubric.invalid_wording"))
    if any(item.marks == 0 for item in items):
        raise InkgradeError(Message("rubric.zero_marks"))
    points = tuple(item for item in items if (item.marks or 0) >= 0)
    deductions = tuple(item for item in items if item not in points)
    # Points that were split from the model answer stay out of the key until one of them is edited.
    if not question.points and points == tuple(item.point for item in rubric.items if not item.is_deduction):
        points = ()
    edited = replace(
        question,
        points=points,
        deductions=deductions,
        required_point_count=rubric.required_count if rubric.required_count <= len(points) else 0,
    )
    if question.step == get_default_step(question.marks, (*question.points, *question.deductions)):
        edited = replace(edited, step=get_default_step(question.marks, items))
    try:
        key = parse_key(
            serialize_key(key.replace_rows(edited if row == question else row for row in key.rows))
        )
    except InvalidKeyError as error:
        raise InkgradeError(join_messages(problem.message for problem in error.problems)) from error
    stored = key.find_row(question)
    if stored is None:
        raise ConflictError(Message("answers.key_conflict"))
    if (len(stored.points), len(stored.deductions)) != (len(points), len(deductions)):
        raise InkgradeError(Message("rubric.invalid_wording"))
    wordings = [item.wording for item in build_rubric(stored).items]
    if len(wordings) != len(rows):
        raise InkgradeError(Message("rubric.point_required"))
    if len(set(wordings)) < len(wordings):
        raise InkgradeError(Message("rubric.duplicate_wording"))
    return key, stored


def _find_affected_decisions(
    exam: Exam, question: Question, edited: Question, new_wordings: Mapping[str, str]
) -> set[int | None]:
    """Return the history entries of the marks that a grader should check against the `edited` rubric."""
    records = _list_decided_answers(exam, question)
    context = load_scoring_context(exam, question)
    old_scores = propose_marks(context, records)
    new_scores = propose_marks(replace(context, question=edited), records)
    added_wordings = {item.wording for item in build_rubric(edited).items} - set(new_wordings.values())
    entry_ids = set()
    for record, old, new in zip(records, old_scores, new_scores, strict=True):
        if _follows_ticks(question, record):
            found = (match.point for match in new.proposal.points if match.share >= MIN_TICKED_FRACTION)
            is_affected = not added_wordings.isdisjoint(found)
        else:
            is_affected = new.proposal.proposed not in (old.proposal.proposed, record.marks)
        if is_affected:
            entry_ids.add(record.decision_entry_id)
    return entry_ids


def _list_decided_answers(exam: Exam, question: Question) -> list[AnswerRecord]:
    records = answers.list_decided_answers(exam.database, question.id)
    return group_by_question(exam.key, records).get(question, [])


def _follows_ticks(question: Question, record: AnswerRecord) -> bool:
    """A flagged mark may be for other writing or another key, so only a grader changes it."""
    return bool(record.ticks) and not record.flag and _compute_marks(question, record.ticks) == record.marks


def _convert_ticks(
    ticks: Sequence[RubricTick], edited: Question, new_wordings: Mapping[str, str]
) -> tuple[RubricTick, ...]:
    """Return `ticks` for the `edited` rubric. An added item has no tick, because no grader has judged it."""
    states = {new_wordings.get(tick.wording): tick.is_ticked for tick in ticks}
    return tuple(
        RubricTick(item.wording, states[item.wording], item.is_deduction)
        for item in build_rubric(edited).items
        if item.wording in states
    )


def _compute_marks(question: Question, ticks: Sequence[RubricTick]) -> float:
    return compute_ticked_marks(question, build_rubric(question).find_ticked_indices(ticks))
