"""The tables `revaluation` and `result_version`."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, TypeAlias

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import encode_json
from inkgrade.exam.repositories.tasks import REVALUATION_ROUND, TaskRecord, fetch_tasks

RevaluationState: TypeAlias = Literal["open", "accepted", "rejected"]


@dataclass(frozen=True)
class RevaluationRecord:
    id: int
    booklet_id: int
    reason: str
    state: RevaluationState
    decision_note: str


@dataclass(frozen=True)
class ResultVersion:
    number: int  # from 1, for each booklet
    recorded_at: datetime  # UTC
    student: str
    total: float
    marks: dict[str, float | None]  # by question id


def insert_revaluation(database: Database, booklet_id: int, reason: str, answer_ids: list[int]) -> int:
    revaluation_id = database.insert("revaluation", booklet=booklet_id, reason=reason)
    for answer_id in answer_ids:
        database.insert(
            "task", answer=answer_id, round=REVALUATION_ROUND, grader="", revaluation=revaluation_id
        )
    return revaluation_id


def get_revaluation(database: Database, revaluation_id: int) -> RevaluationRecord:
    return _build_record(database.fetch_by_id("revaluation", revaluation_id))


def list_revaluations(database: Database) -> list[RevaluationRecord]:
    """Return the open ones first, and otherwise the newest first."""
    sql = "SELECT * FROM revaluation ORDER BY state != 'open', id DESC"
    return [_build_record(row) for row in database.execute(sql)]


def has_open_revaluation(database: Database, booklet_id: int | None = None) -> bool:
    sql = "SELECT 1 FROM revaluation WHERE state = 'open' AND booklet = coalesce(?, booklet)"
    return bool(database.fetch_value(sql, booklet_id))


def list_tasks(database: Database, revaluation_id: int) -> list[TaskRecord]:
    return fetch_tasks(database, "WHERE task.revaluation = ? ORDER BY task.id", revaluation_id)


def close_revaluation(database: Database, revaluation_id: int, state: RevaluationState, note: str) -> None:
    database.update("revaluation", revaluation_id, state=state, note=note)
    database.execute("DELETE FROM task WHERE revaluation = ? AND marks IS NULL", revaluation_id)


def list_result_versions(database: Database, booklet_id: int) -> list[ResultVersion]:
    rows = database.execute(
        "SELECT number, at, student, total, marks FROM result_version WHERE booklet = ? ORDER BY number",
        booklet_id,
    )
    return [
        ResultVersion(number, datetime.fromisoformat(at), student, total, json.loads(marks))
        for number, at, student, total, marks in rows
    ]


def insert_result_version(
    database: Database,
    booklet_id: int,
    number: int,
    student: str,
    total: float,
    marks: dict[str, float | None],
) -> None:
    database.insert(
        "result_version",
        booklet=booklet_id,
        number=number,
        at=datetime.now(UTC).isoformat(timespec="seconds"),
        student=student,
        total=total,
        marks=encode_json(marks),
    )


def _build_record(row: sqlite3.Row) -> RevaluationRecord:
    return RevaluationRecord(row["id"], row["booklet"], row["reason"], row["state"], row["note"])
