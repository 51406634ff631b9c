"""The `task` table: which grader marks which answer, and the marks of independent valuations."""

import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import encode_json

SINGLE_ROUND = 0  # the grader's mark is stored on the answer, and counts directly
THIRD_ROUND = 3
REVALUATION_ROUND = 4

# SQL fragments that other repository modules share.
FROM_TASKS = """FROM task CROSS JOIN answer ON answer.id = task.answer
    CROSS JOIN question ON question.id = answer.question AND question.in_key"""
IS_OPEN = f"""(task.marks IS NULL AND (task.round = {REVALUATION_ROUND}
    OR answer.marks IS NULL AND (task.round > 0 OR answer.due)))"""
_IS_DONE = "iif(task.round > 0, task.marks NOTNULL, answer.marks NOTNULL AND answer.marker = task.grader)"


@dataclass(frozen=True, slots=True)
class TaskRecord:
    id: int
    answer_id: int
    booklet_id: int
    question_id: str
    round: int
    grader_name: str  # empty while no grader is eligible
    # Of an independent valuation.
    marks: float | None
    is_unattempted: bool
    basis: str
    entry_id: int | None  # the history entry of `marks`
    revaluation_id: int | None


class TaskCounts(NamedTuple):
    done_count: int = 0
    open_count: int = 0


def find_task(database: Database, answer_id: int, grader_name: str) -> TaskRecord | None:
    """Return the grader's latest task for the answer."""
    clauses = "WHERE task.answer = ? AND +task.grader = ? ORDER BY task.id DESC LIMIT 1"
    return next(iter(fetch_tasks(database, clauses, answer_id, grader_name)), None)


def list_open_tasks(
    database: Database,
    grader_name: str,
    question_id: str | None,
    booklet_id: int | None,
    skipped_answer_ids: Collection[int],
    limit: int,
) -> list[TaskRecord]:
    """Order by booklet from `booklet_id` or, if that is None, by question from `question_id`."""
    if booklet_id is None:
        order = "answer.question IS NOT ?, question.rowid, iif(task.round = 0, answer.rank, 0)"
    else:
        order = "answer.booklet IS NOT ?"
    clauses = f"""WHERE task.grader = ? AND {IS_OPEN} AND task.answer NOT IN (SELECT value FROM json_each(?))
        ORDER BY {order}, task.id LIMIT ?"""
    start = question_id if booklet_id is None else booklet_id
    return fetch_tasks(database, clauses, grader_name, encode_json(list(skipped_answer_ids)), start, limit)


def count_open_tasks(database: Database, grader_name: str) -> dict[str, int]:
    """Return the count for each question that has an open task."""
    sql = f"SELECT answer.question, count(*) {FROM_TASKS} WHERE task.grader = ? AND {IS_OPEN} GROUP BY 1"
    return dict(map(tuple, database.execute(sql, grader_name)))


def count_tasks_by_grader(database: Database) -> dict[str, TaskCounts]:
    rows = database.execute(f"SELECT task.grader, sum({_IS_DONE}), sum({IS_OPEN}) {FROM_TASKS} GROUP BY 1")
    return {name: TaskCounts(done_count, open_count) for name, done_count, open_count in rows}


def count_unallocated_answers(database: Database) -> int:
    """Count the answers in the review queue that have no mark and no task."""
    sql = """SELECT count(*) FROM answer WHERE due AND marks IS NULL
        AND NOT EXISTS (SELECT 1 FROM task WHERE task.answer = answer.id)"""
    return int(database.fetch_value(sql))


def has_whole_booklet(database: Database, booklet_id: int, grader_name: str) -> bool:
    """Return whether the grader has a task for every answer of the booklet that has any task or no mark."""
    sql = """SELECT 1 FROM answer WHERE booklet = ? AND question IN (SELECT id FROM question WHERE in_key)
        AND (status = 'review' OR EXISTS (SELECT 1 FROM task WHERE task.answer = answer.id))
        AND NOT EXISTS (SELECT 1 FROM task WHERE task.answer = answer.id AND +grader = ?)"""
    return not database.fetch_value(sql, booklet_id, grader_name)


def list_allocatable_answers(database: Database) -> list[tuple[int, int, str]]:
    """Return (answer id, booklet id, question id) of each answer with no grader's mark and no valuation."""
    sql = """SELECT id, booklet, question FROM answer WHERE marks IS NULL
        AND NOT EXISTS (SELECT 1 FROM task WHERE task.answer = answer.id AND round > 0)"""
    return list(map(tuple, database.execute(sql)))


def replace_single_tasks(database: Database, graders_by_answer: Iterable[tuple[int, str]]) -> None:
    rows = list(graders_by_answer)
    database.execute_many("DELETE FROM task WHERE answer = ? AND round = 0", [row[:1] for row in rows])
    database.execute_many("INSERT INTO task (answer, grader) VALUES (?, ?)", rows)


def release_tasks(database: Database, grader_name: str) -> None:
    """Withdraw the tasks that the grader has not marked."""
    database.execute(
        """DELETE FROM task WHERE grader = ? AND round = 0
        AND (SELECT marks FROM answer WHERE id = task.answer) IS NULL""",
        grader_name,
    )
    database.execute(
        "UPDATE task SET grader = '' WHERE grader = ? AND round > 0 AND marks IS NULL", grader_name
    )


def fetch_tasks(database: Database, clauses: str, *parameters: object) -> list[TaskRecord]:
    """For repository modules: run a query in which `clauses` follow FROM_TASKS."""
    sql = f"SELECT task.*, answer.booklet, answer.question {FROM_TASKS} {clauses}"
    return [_build_record(row) for row in database.execute(sql, *parameters)]


def _build_record(row: sqlite3.Row) -> TaskRecord:
    return TaskRecord(
        id=row["id"],
        answer_id=row["answer"],
        booklet_id=row["booklet"],
        question_id=row["question"],
        round=row["round"],
        grader_name=row["grader"],
        marks=row["marks"],
        is_unattempted=bool(row["unattempted"]),
        basis=row["basis"],
        entry_id=row["entry"],
        revaluation_id=row["revaluation"],
    )
