"""The review queue: the answers that are due, their order and groups, and the audit sample."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from inkgrade.exam.repositories.answers import AnswerRecord, fetch_answers
from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import encode_json

_SIMILAR = "WHERE question = ? AND cluster = ? AND due AND marks IS NULL AND id != ? ORDER BY rank LIMIT ?"


@dataclass(frozen=True, slots=True)
class QueueMove:
    answer: AnswerRecord
    rank: int
    cluster_id: int


@dataclass(frozen=True)
class Audit:
    drawn: int
    checked: int
    changed: int  # checked, and given another mark than the automatic one


def list_next_answers(
    database: Database, question_id: str, skipped_ids: Collection[int], limit: int
) -> list[AnswerRecord]:
    clauses = """WHERE question = ? AND due AND id NOT IN (SELECT value FROM json_each(?))
        ORDER BY rank, id LIMIT ?"""
    return fetch_answers(database, clauses, question_id, encode_json(list(skipped_ids)), limit)


def list_due_answers(database: Database, answer_ids: Collection[int]) -> list[AnswerRecord]:
    # The unary plus keeps SQLite from scanning a partial index of the whole queue.
    clauses = "WHERE id IN (SELECT value FROM json_each(?)) AND +due"
    return fetch_answers(database, clauses, encode_json(list(answer_ids)))


def list_undecided_answers(database: Database, question_id: str) -> list[AnswerRecord]:
    """Return the question's due answers that have no mark, ordered by student."""
    clauses = (
        "JOIN booklet ON booklet.id = booklet WHERE question = ? AND due AND marks IS NULL ORDER BY folded"
    )
    return fetch_answers(database, clauses, question_id)


def find_next_booklet_id(database: Database, after_id: int) -> int | None:
    booklet_id: int | None = database.fetch_value(
        "SELECT min(booklet) FROM answer INDEXED BY answer_queue_by_booklet WHERE due AND booklet > ?",
        after_id,
    )
    return booklet_id


def list_similar_answers(database: Database, answer: AnswerRecord, limit: int) -> list[AnswerRecord]:
    return fetch_answers(database, _SIMILAR, answer.question_id, answer.cluster_id, answer.id, limit)


def count_similar_answers(database: Database, answer: AnswerRecord, limit: int) -> int:
    sql = f"SELECT count(*) FROM (SELECT 1 FROM answer {_SIMILAR})"
    return int(database.fetch_value(sql, answer.question_id, answer.cluster_id, answer.id, limit))


def count_due(database: Database, question_id: str | None = None) -> int:
    condition, parameters = ("AND question = ?", [question_id]) if question_id else ("", [])
    sql = f"SELECT count(*) FROM answer INDEXED BY answer_queue WHERE due {condition}"
    return int(database.fetch_value(sql, *parameters))


def apply_moves(database: Database, moves: Iterable[QueueMove]) -> None:
    """Skip each answer whose version has changed since it was loaded."""
    database.execute_many(
        "UPDATE answer SET rank = ?, cluster = ? WHERE id = ? AND version = ?",
        [(move.rank, move.cluster_id, move.answer.id, move.answer.version) for move in moves],
    )


def clear_settled_clusters(database: Database, question_id: str) -> None:
    """Remove the answers that are decided or no longer due from their groups."""
    database.execute(
        """UPDATE answer SET cluster = NULL
        WHERE question = ? AND cluster IS NOT NULL AND (NOT due OR marks IS NOT NULL)""",
        question_id,
    )


def get_audit_candidates(database: Database) -> dict[int, int]:
    """Map the id of each automatically marked answer that has not been drawn to the id of its booklet."""
    rows = database.execute(
        """SELECT id, booklet FROM answer WHERE status = 'auto' AND audit IS NULL
        AND question IN (SELECT id FROM question WHERE in_key)"""
    )
    return dict(map(tuple, rows))


def add_to_audit(database: Database, answer_ids: Iterable[int]) -> None:
    sql = "UPDATE answer SET audit = proposed WHERE id = ?"
    database.execute_many(sql, [(answer_id,) for answer_id in answer_ids])


def get_audit(database: Database) -> Audit:
    sql = "SELECT count(*), count(marks), total(marks != audit) FROM answer WHERE audit IS NOT NULL"
    return Audit(*map(int, database.fetch_all(sql)[0]))
