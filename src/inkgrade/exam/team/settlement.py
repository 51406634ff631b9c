"""Derive final marks, or the need for a third valuation, from a booklet's valuations."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from inkgrade.exam.answer_changes import apply_answer_change
from inkgrade.exam.repositories import answers, history, valuations
from inkgrade.exam.repositories.answers import AnswerChange, AnswerRecord
from inkgrade.exam.repositories.attempts import collect_regions, encode_regions
from inkgrade.exam.repositories.tasks import THIRD_ROUND, TaskRecord
from inkgrade.exam.stages.totals import update_totals
from inkgrade.exam.store import Exam, compute_digest
from inkgrade.exam.team.assignment import assign_open_valuations
from inkgrade.exam.team.valuation_settings import ValuationSettings, get_settings
from inkgrade.marking.totals import ScoredAttempt, compute_total
from inkgrade.marking.valuation_rules import exceeds_threshold, select_valuations
from inkgrade.messages import Message

FINAL_MARK_ACTION = "final mark"
PENDING_FLAG = Message("team.valuation_pending")
_FINAL_MARK_DECIMALS = 2


@dataclass(frozen=True)
class _ValuedAnswer:
    record: AnswerRecord
    tasks: Mapping[int, TaskRecord]  # by round
    is_overridden: bool

    def get_marks(self, round_number: int) -> float | None:
        """A chief examiner's mark stands in for the valuations that it made unnecessary."""
        marks = {number: task.marks for number, task in self.tasks.items()}
        if self.is_overridden and None in (marks.get(1), marks.get(2), marks.get(round_number)):
            return self.record.marks
        return marks.get(round_number)


def settle_booklets(exam: Exam, booklet_ids: Iterable[int]) -> None:
    """Bring final marks and third valuations up to date. Call inside a write transaction."""
    if (settings := get_settings(exam)) is None:
        return
    for booklet_id in booklet_ids:
        records = answers.list_booklet_answers(exam.database, booklet_id)
        if not (valued := _load_valued_answers(exam, booklet_id, records)):
            continue
        for unit in [valued] if settings.compares_totals else [[answer] for answer in valued]:
            _settle_unit(exam, unit, records, settings)
        update_totals(exam, [booklet_id])
    assign_open_valuations(exam)


def compute_basis(exam: Exam, record: AnswerRecord) -> str:
    """Return a digest of what a valuation is given for: the writing, and the question's maximum."""
    writing = [encode_regions(collect_regions(record.attempts)), record.typed_texts]
    return compute_digest(
        [writing, record.paper_set, exam.get_question(record.question_id, record.paper_set).marks]
    )


def compute_booklet_total(
    exam: Exam, records: Sequence[AnswerRecord], marks_by_id: Mapping[int, float]
) -> float:
    """Return the total if the answers in `marks_by_id` had those marks, and the others their present ones."""
    key = exam.key.select_set(records[0].paper_set)
    attempts = [
        ScoredAttempt(
            record.question_id, "confirmed", marks_by_id.get(record.id, record.displayed_marks or 0)
        )
        for record in records
        if key.find_question(record.question_id) and (record.id in marks_by_id or record.status != "blank")
    ]
    return compute_total(key, attempts).provisional


def is_overridden(exam: Exam, record: AnswerRecord) -> bool:
    """Return whether the answer has a mark that a person gave directly."""
    if record.marks is None:
        return False
    entry_id = record.decision_entry_id
    return not entry_id or history.get_entry(exam.database, entry_id).action != FINAL_MARK_ACTION


def _load_valued_answers(exam: Exam, booklet_id: int, records: Sequence[AnswerRecord]) -> list[_ValuedAnswer]:
    """Also reopen the valuations of a pending answer that were given for other writing."""
    database, records_by_id = exam.database, {record.id: record for record in records}
    for task in valuations.list_booklet_tasks(database, booklet_id):
        record = records_by_id[task.answer_id]
        is_pending = task.marks is not None and record.marks is None and not task.revaluation_id
        if is_pending and task.basis != compute_basis(exam, record):
            valuations.set_marks(database, task.id, None)
    tasks_by_answer: defaultdict[int, dict[int, TaskRecord]] = defaultdict(dict)
    for task in valuations.list_booklet_tasks(database, booklet_id):
        if 1 <= task.round <= THIRD_ROUND:
            tasks_by_answer[task.answer_id][task.round] = task
    return [
        _ValuedAnswer(records_by_id[answer_id], tasks, is_overridden(exam, records_by_id[answer_id]))
        for answer_id, tasks in tasks_by_answer.items()
    ]


def _settle_unit(
    exam: Exam, unit: Sequence[_ValuedAnswer], records: Sequence[AnswerRecord], settings: ValuationSettings
) -> None:
    """`unit` holds the answers that are compared together: one, or all of a booklet's."""

    def compute_score(round_number: int) -> float | None:
        marks = {
            item.record.id: value for item in unit if (value := item.get_marks(round_number)) is not None
        }
        if len(marks) < len(unit):
            return None
        return (
            compute_booklet_total(exam, records, marks) if settings.compares_totals else sum(marks.values())
        )

    first, second = compute_score(1), compute_score(2)
    selected_indexes: tuple[int, ...] = ()
    needs_third = False
    if first is not None and second is not None:
        record = unit[0].record
        max_marks = exam.get_question(record.question_id, record.paper_set).marks
        if settings.compares_totals:
            max_marks = exam.key.select_set(record.paper_set).maximum
        needs_third = exceeds_threshold(first - second, max_marks, settings.threshold_percent)
        if not needs_third:
            selected_indexes = select_valuations([first, second], settings.rule)
        elif (third := compute_score(THIRD_ROUND)) is not None:
            selected_indexes = select_valuations([first, second, third], settings.rule)
    for answer in unit:
        if answer.is_overridden:
            continue
        third_task = answer.tasks.get(THIRD_ROUND)
        if needs_third and not third_task:
            valuations.insert_task(exam.database, answer.record.id, THIRD_ROUND)
        elif third_task and third_task.marks is None and not needs_third:
            valuations.delete_tasks(exam.database, [third_task.id])
        _store_final_mark(exam, answer.record, [answer.tasks[index + 1] for index in selected_indexes])


def _store_final_mark(exam: Exam, record: AnswerRecord, selected: Sequence[TaskRecord]) -> None:
    """With no `selected` valuation, the answer is pending."""
    change: AnswerChange = {"marks": None, "grader_name": "", "is_unattempted": False, "flag": PENDING_FLAG}
    if selected:
        change = {
            "marks": round(fmean(task.marks or 0 for task in selected), _FINAL_MARK_DECIMALS),
            "grader_name": ", ".join(task.grader_name for task in selected),
            "is_unattempted": all(task.is_unattempted for task in selected),
            "flag": "",
        }
    if (change["marks"], change["grader_name"]) != (record.marks, record.grader_name):
        apply_answer_change(exam, record, "", FINAL_MARK_ACTION, change)
    elif not (selected or record.flag):
        answers.flag_answer(exam.database, record.id, PENDING_FLAG)
