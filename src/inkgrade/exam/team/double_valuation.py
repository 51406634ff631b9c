"""Start double valuation, and store the marks of independent valuations."""

import math
from dataclasses import replace

from inkgrade.errors import InkgradeError
from inkgrade.exam.answer_changes import apply_answer_change
from inkgrade.exam.repositories import answers, booklets, history, revaluations, valuations
from inkgrade.exam.repositories.answers import AnswerChange, AnswerRecord
from inkgrade.exam.repositories.tasks import SINGLE_ROUND, THIRD_ROUND, TaskRecord
from inkgrade.exam.stages.totals import update_totals
from inkgrade.exam.store import Exam, LockedError
from inkgrade.exam.team import settlement
from inkgrade.exam.team.pseudonyms import ensure_seed, get_booklet_permutation
from inkgrade.exam.team.valuation_settings import ValuationSettings, get_settings, store_settings
from inkgrade.marking.key import Question
from inkgrade.messages import Message


def start_double_valuation(exam: Exam, settings: ValuationSettings, actor_name: str = "") -> int:
    """Return the number of booklets in double valuation.

    A later call adds booklets up to `settings.booklet_percent`, and applies the new rules to all of them.
    """
    if not (0 <= settings.booklet_percent <= 100 and 0 <= settings.threshold_percent <= 100):
        raise InkgradeError(Message("team.percent_out_of_range"))
    database = exam.database
    with exam.write_transaction():
        if booklets.has_outdated_extraction(database):
            raise InkgradeError(Message("pages.pages_pending"))
        ensure_seed(exam)
        previous = get_settings(exam)
        store_settings(exam, settings, actor_name)
        all_ids = [booklet.id for booklet in booklets.list_booklets(database)]
        valued_ids = set(valuations.list_valued_booklet_ids(database))
        is_same_rule = previous and replace(previous, booklet_percent=settings.booklet_percent) == settings
        outdated_ids = valuations.list_unsettled_booklet_ids(database) if is_same_rule else list(valued_ids)
        target_count = math.ceil(len(all_ids) * settings.booklet_percent / 100)
        for booklet_id in sorted(set(all_ids) - valued_ids, key=get_booklet_permutation(exam).encode_id):
            if len(valued_ids) < target_count and _create_valuations(exam, booklet_id, actor_name):
                valued_ids.add(booklet_id)
        settlement.settle_booklets(exam, outdated_ids)
        return len(valued_ids)


def count_open_valuations(exam: Exam) -> dict[int, int]:
    """Return the count for each round that has an open valuation."""
    return valuations.count_open_valuations(exam.database)


def record_valuation(exam: Exam, task: TaskRecord, marks: float | None, is_unattempted: bool) -> None:
    """Store the mark of a task whose round is not SINGLE_ROUND. Call inside a write transaction."""
    before = {
        "marks": task.marks,
        "unattempted": task.is_unattempted,
        "basis": task.basis,
        "entry": task.entry_id,
    }
    record = answers.get_answer(exam.database, task.answer_id)
    marks = None if marks is None else round(float(marks), 6)
    entry_id = _record_task_change(exam, task, record, "valuation", before, marks)
    basis = settlement.compute_basis(exam, record)
    valuations.set_marks(exam.database, task.id, marks, is_unattempted and marks == 0, basis, entry_id)
    _settle_task(exam, task)


def revert_valuation(exam: Exam, task: TaskRecord) -> None:
    """Restore the state before the task's last mark. Call inside a write transaction."""
    before = history.get_entry(exam.database, task.entry_id or 0).before
    record = answers.get_answer(exam.database, task.answer_id)
    _record_task_change(exam, task, record, "undo", {"marks": task.marks}, before["marks"])
    valuations.set_marks(
        exam.database, task.id, before["marks"], before["unattempted"], before["basis"], before["entry"]
    )
    _settle_task(exam, task)


def is_valuation_closed(exam: Exam, task: TaskRecord) -> bool:
    """A valuation can be changed until a later one, or a chief examiner's decision, rests on it."""
    if task.revaluation_id:
        return revaluations.get_revaluation(exam.database, task.revaluation_id).state != "open"
    if exam.published or settlement.is_overridden(exam, answers.get_answer(exam.database, task.answer_id)):
        return True
    return task.marks is not None and any(
        other.answer_id == task.answer_id
        and task.round < other.round == THIRD_ROUND
        and other.marks is not None
        for other in valuations.list_booklet_tasks(exam.database, task.booklet_id)
    )


def _settle_task(exam: Exam, task: TaskRecord) -> None:
    if not task.revaluation_id:  # a re-mark counts only after the chief examiner's decision
        settlement.settle_booklets(exam, [task.booklet_id])


def _record_task_change(
    exam: Exam, task: TaskRecord, record: AnswerRecord, action: str, before: object, marks: float | None
) -> int:
    if is_valuation_closed(exam, task):
        raise LockedError(Message("team.valuation_closed"))
    with exam.suspend_publication():  # only a re-mark is open in a published exam
        return exam.record_change(
            task.grader_name,
            action,
            before,
            {"marks": marks, "round": task.round},
            student=record.student,
            question=record.question_id,
            answer=record.id,
        )


def _create_valuations(exam: Exam, booklet_id: int, actor_name: str) -> bool:
    """Return False if no answer needs a person. An existing mark becomes the first valuation."""
    database = exam.database
    tasks = valuations.list_booklet_tasks(database, booklet_id)
    single_tasks = {task.answer_id: task for task in tasks if task.round == SINGLE_ROUND}
    records = {record.question_id: record for record in answers.list_booklet_answers(database, booklet_id)}
    selected = [
        record
        for question in exam.key.questions
        if (record := records.get(question.id))
        and _needs_valuation(record, exam.get_question(question.id, record.paper_set))
    ]
    for record in selected:
        single_task = single_tasks.get(record.id)
        valuations.delete_tasks(database, [single_task.id] if single_task else [])
        if record.marks is None:
            valuations.insert_task(database, record.id, 1, single_task.grader_name if single_task else "")
            answers.flag_answer(database, record.id, settlement.PENDING_FLAG)
            valuations.increment_version(database, record.id)  # a single mark that is in flight must fail
        else:
            task_id = valuations.insert_task(database, record.id, 1, record.grader_name)
            if not record.flag:  # a flagged mark was given for another key or other writing
                basis = settlement.compute_basis(exam, record)
                valuations.set_marks(database, task_id, record.marks, record.is_unattempted, basis)
            change = AnswerChange(
                marks=None, grader_name="", is_unattempted=False, flag=settlement.PENDING_FLAG
            )
            apply_answer_change(exam, record, actor_name, "double valuation", change)
    for record in selected:
        valuations.insert_task(database, record.id, 2)
    update_totals(exam, [booklet_id])
    return bool(selected)


def _needs_valuation(record: AnswerRecord, question: Question) -> bool:
    """A certain blank, and a mark from an exact rule, need no second opinion."""
    if record.status == "dropped":
        return False
    if record.marks is not None or record.proposal is None or record.proposal.status == "review":
        return True
    return record.status == "review" or (question.is_free_text and record.proposal.status != "blank")
