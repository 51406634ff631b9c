"""The append-only `history` table. Entries made in one transaction form a batch, which is undone as one."""

import json
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from inkgrade.exam.repositories.database import MAX_ROW_ID, Database
from inkgrade.exam.repositories.serialization import encode_json


@dataclass(frozen=True)
class HistoryRecord:
    id: int
    created_at: datetime  # UTC
    grader_name: str
    action: str
    student: str
    question_id: str
    answer_id: int | None
    before: Any  # JSON values
    after: Any


def append_entry(
    database: Database,
    grader_name: str,
    action: str,
    before: object,
    after: object,
    *,
    student: str,
    question_id: str,
    answer_id: int | None,
    undone_batch_id: int | None,
) -> int:
    """Return the entry's id. `before` and `after` are JSON values."""
    entry_id: int = database.fetch_value("SELECT coalesce(max(id), 0) + 1 FROM history")
    database.history_batch_id = database.history_batch_id or entry_id
    return database.insert(
        "history",
        id=entry_id,
        at=datetime.now(UTC).isoformat(timespec="seconds"),
        marker=grader_name,
        action=action,
        student=student,
        question=question_id,
        answer=answer_id,
        before=encode_json(before),
        after=encode_json(after),
        batch=database.history_batch_id,
        undoes=undone_batch_id,
    )


def list_entries(
    database: Database, answer_id: int | None, before_id: int | None, limit: int
) -> list[HistoryRecord]:
    """Return the newest entries whose id is below `before_id`, for one answer or, with None, the exam.

    One key edit may rescore thousands of answers, so those entries are listed only for their answer.
    """
    condition, parameter = ("action != ?", "rescore") if answer_id is None else ("answer = ?", answer_id)
    rows = database.fetch_all(
        f"SELECT * FROM history WHERE id < ? AND {condition} ORDER BY id DESC LIMIT ?",
        *(before_id or MAX_ROW_ID, parameter, limit),
    )
    return [_build_record(row) for row in rows]


def find_undoable_batch(database: Database, grader_name: str, actions: Collection[str]) -> int | None:
    """Return the grader's last batch that is not undone and has an undo step or one of `actions`."""
    batch_id: int | None = database.fetch_value(
        """SELECT batch FROM history AS entry WHERE marker = ?
        AND (action IN (SELECT value FROM json_each(?))
            AND EXISTS (SELECT 1 FROM answer WHERE id = entry.answer)
            OR EXISTS (SELECT 1 FROM undo_step WHERE batch = entry.id))
        AND NOT EXISTS (SELECT 1 FROM history WHERE undoes = entry.batch) ORDER BY id DESC LIMIT 1""",
        *(grader_name, encode_json(list(actions))),
    )
    return batch_id


def get_entry(database: Database, entry_id: int) -> HistoryRecord:
    return _build_record(database.fetch_by_id("history", entry_id))


def has_later_entry(database: Database, entry: HistoryRecord, action: str) -> bool:
    """Return whether the grader of `entry` has made a later entry with `action` for the same answer."""
    sql = """SELECT 1 FROM history INDEXED BY history_answer
        WHERE answer = ? AND id > ? AND marker = ? AND action = ?"""
    return bool(database.fetch_value(sql, entry.answer_id, entry.id, entry.grader_name, action))


def list_batch_entries(database: Database, batch_id: int) -> list[HistoryRecord]:
    return [_build_record(row) for row in database.execute("SELECT * FROM history WHERE batch = ?", batch_id)]


def _build_record(row: sqlite3.Row) -> HistoryRecord:
    return HistoryRecord(
        id=row["id"],
        created_at=datetime.fromisoformat(row["at"]),
        grader_name=row["marker"],
        action=row["action"],
        student=row["student"],
        question_id=row["question"],
        answer_id=row["answer"],
        before=json.loads(row["before"]),
        after=json.loads(row["after"]),
    )
