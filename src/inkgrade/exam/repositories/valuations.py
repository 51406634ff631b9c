"""The rows of `task` that are independent valuations. Each holds its own mark."""

from collections import Counter
from collections.abc import Iterable

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.tasks import FROM_TASKS, IS_OPEN, TaskRecord, fetch_tasks

_IS_DOUBLE_VALUATION = "task.round BETWEEN 1 AND 3"


def list_booklet_tasks(database: Database, booklet_id: int) -> list[TaskRecord]:
    """Return the tasks of every round."""
    return fetch_tasks(
        database,
        "WHERE task.answer IN (SELECT id FROM answer WHERE booklet = ?) ORDER BY task.id",
        booklet_id,
    )


def list_valued_booklet_ids(database: Database) -> list[int]:
    return database.fetch_column(f"SELECT DISTINCT booklet {FROM_TASKS} WHERE task.round = 2")


def list_unsettled_booklet_ids(database: Database) -> list[int]:
    """Return the booklets with a valuation whose answer has no final mark."""
    return database.fetch_column(
        f"""SELECT DISTINCT booklet {FROM_TASKS}
        WHERE {_IS_DOUBLE_VALUATION} AND task.marks IS NOT NULL AND answer.marks IS NULL"""
    )


def list_unassigned_tasks(database: Database) -> list[TaskRecord]:
    return fetch_tasks(database, f"WHERE task.grader = '' AND {IS_OPEN} ORDER BY task.id")


def list_excluded_graders(database: Database, answer_id: int) -> list[str]:
    """Return those who have marked the answer, or have a valuation of it."""
    sql = """SELECT grader FROM task WHERE answer = ?1 AND round > 0
        UNION SELECT marker FROM answer WHERE id = ?1"""
    return database.fetch_column(sql, answer_id)


def count_workloads(database: Database) -> Counter[str]:
    return Counter(dict(map(tuple, database.execute("SELECT grader, count(*) FROM task GROUP BY 1"))))


def count_open_valuations(database: Database) -> dict[int, int]:
    """Return the count for each round of double valuation that has an open task."""
    sql = f"SELECT task.round, count(*) {FROM_TASKS} WHERE {_IS_DOUBLE_VALUATION} AND {IS_OPEN} GROUP BY 1"
    return dict(map(tuple, database.execute(sql)))


def list_valuation_marks(database: Database) -> list[tuple[int, str, str, float]]:
    """Return (answer id, question id, grader, marks) of double valuation, ordered by answer."""
    sql = f"""SELECT task.answer, answer.question, task.grader, task.marks {FROM_TASKS}
        WHERE {_IS_DOUBLE_VALUATION} AND task.marks IS NOT NULL ORDER BY 1"""
    return list(map(tuple, database.execute(sql)))


def find_last_marked_task(database: Database, grader_name: str) -> TaskRecord | None:
    clauses = "WHERE task.id = (SELECT id FROM task WHERE grader = ? AND entry ORDER BY entry DESC LIMIT 1)"
    return next(iter(fetch_tasks(database, clauses, grader_name)), None)


def insert_task(database: Database, answer_id: int, round_number: int, grader_name: str = "") -> int:
    return database.insert("task", answer=answer_id, round=round_number, grader=grader_name)


def delete_tasks(database: Database, task_ids: Iterable[int]) -> None:
    database.execute_many("DELETE FROM task WHERE id = ?", [(task_id,) for task_id in task_ids])


def set_grader(database: Database, task_id: int, grader_name: str) -> None:
    database.update("task", task_id, grader=grader_name)


def set_marks(
    database: Database,
    task_id: int,
    marks: float | None,
    is_unattempted: bool = False,
    basis: str = "",
    entry_id: int | None = None,
) -> None:
    database.update("task", task_id, marks=marks, unattempted=is_unattempted, basis=basis, entry=entry_id)


def increment_version(database: Database, answer_id: int) -> None:
    database.execute("UPDATE answer SET version = version + 1 WHERE id = ?", answer_id)
