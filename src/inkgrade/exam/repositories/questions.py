"""The `question` table. It keeps every question that the key has ever had, so removing one loses no mark."""

from collections.abc import Iterable

from inkgrade.exam.repositories.database import Database


def list_question_ids(database: Database) -> list[str]:
    return database.fetch_column("SELECT id FROM question")


def get_revision(database: Database, question_id: str) -> int:
    return int(database.fetch_value("SELECT revision FROM question WHERE id = ?", question_id))


def increment_revisions(database: Database, question_ids: Iterable[str]) -> None:
    sql = "UPDATE question SET revision = revision + 1 WHERE id = ?"
    database.execute_many(sql, [(question_id,) for question_id in question_ids])


def insert_question(database: Database, question_id: str) -> None:
    """Add the question, with a pending answer in every booklet."""
    database.insert("question", id=question_id)
    database.execute("INSERT INTO answer (booklet, question) SELECT id, ? FROM booklet", question_id)


def rename_question(database: Database, old_id: str, new_id: str) -> None:
    database.execute("UPDATE question SET id = ? WHERE id = ?", new_id, old_id)


def set_key_questions(database: Database, question_ids: Iterable[str]) -> None:
    """Record which questions are in the key, and remove the others' answers from the review queue."""
    database.execute("UPDATE question SET in_key = 0")
    sql = "UPDATE question SET in_key = 1 WHERE id = ?"
    database.execute_many(sql, [(question_id,) for question_id in question_ids])
    database.execute(
        "UPDATE answer SET due = 0 WHERE due AND question IN (SELECT id FROM question WHERE NOT in_key)"
    )


def list_unordered_ids(database: Database) -> list[str]:
    """Return the key's questions whose review queue must be ordered again."""
    return database.fetch_column("SELECT id FROM question WHERE in_key AND NOT ordered")


def set_queue_ordered(database: Database, question_ids: Iterable[str], is_ordered: bool) -> None:
    sql = "UPDATE question SET ordered = ? WHERE id = ?"
    database.execute_many(sql, [(is_ordered, question_id) for question_id in question_ids])
