"""A grader's mark, comment and transcript, as one value that moves between answers with its ink.

An answer holds one such value. The table `detached_input` holds those that no answer displays at present.
"""

import sqlite3
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from inkgrade.exam.repositories.answers import RESET_PROPOSAL, AnswerRecord, fetch_answers
from inkgrade.exam.repositories.attempts import encode_regions
from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.ink import Ink, decode_ink, encode_ink
from inkgrade.exam.repositories.serialization import decode_message, encode_json, encode_message
from inkgrade.messages import serialize_message

_HAS_INPUT = "(marks IS NOT NULL OR comment != '' OR transcript IS NOT NULL)"
_INPUT_TABLES = ("answer", "detached_input")


@dataclass(frozen=True)
class GraderInput:
    """The defaults describe an answer that no person has changed."""

    marks: float | None = None
    grader_name: str = ""
    decision_entry_id: int | None = None  # the history entry of `marks`
    is_unattempted: bool = False
    imported_marks: float | None = None
    comment: str = ""
    transcript: str | None = None
    flag: str = ""
    ink: Ink | None = None  # None means the current attempts of its answer


@dataclass(frozen=True)
class DetachedInput:
    id: int
    booklet_id: int | None  # the booklet that holds its ink
    question_id: str
    is_superseded: bool  # a grader has since marked an answer that included its ink
    value: GraderInput


def has_marks(database: Database, booklet_id: int) -> bool:
    return any(
        database.fetch_value(f"SELECT 1 FROM {table} WHERE booklet = ? AND marks IS NOT NULL", booklet_id)
        for table in _INPUT_TABLES
    )


def has_entered_content(database: Database, booklet_id: int) -> bool:
    """Return whether the booklet has a mark, comment, transcript, box or typed text."""
    sql = f"""SELECT 1 FROM answer WHERE booklet = ?1 AND ({_HAS_INPUT} OR typed IS NOT NULL OR boxes != '[]')
        UNION ALL SELECT 1 FROM detached_input WHERE booklet = ?1 AND superseded_by IS NULL"""
    return bool(database.fetch_value(sql, booklet_id))


def list_edited_answers(database: Database, booklet_id: int) -> list[AnswerRecord]:
    """Return the booklet's answers that have input, boxes or a flag, or for which there is detached input."""
    clauses = f"""WHERE booklet = ?1 AND ({_HAS_INPUT} OR boxes != '[]' OR flag != ''
        OR question IN (SELECT question FROM detached_input WHERE booklet = ?1))"""
    return fetch_answers(database, clauses, booklet_id)


def get_question_answer(database: Database, booklet_id: int, question_id: str) -> AnswerRecord:
    return fetch_answers(database, "WHERE booklet = ? AND question = ?", booklet_id, question_id)[0]


def get_grader_input(database: Database, answer_id: int) -> GraderInput:
    return _deserialize_input(database.fetch_by_id("answer", answer_id))


def set_grader_input(database: Database, answer_id: int, value: GraderInput) -> None:
    """Also reset the answer's proposal and increment its version."""
    database.update("answer", answer_id, **_encode_columns(value))
    database.execute(f"UPDATE answer SET {RESET_PROPOSAL}, version = version + 1 WHERE id = ?", answer_id)


def set_ink(database: Database, answer_id: int, ink: Ink | None) -> None:
    database.update("answer", answer_id, ink=encode_ink(ink))


def list_detached_inputs(database: Database, booklet_id: int | None) -> list[DetachedInput]:
    """None selects the input whose ink is in no booklet."""
    return [
        DetachedInput(
            row["id"], booklet_id, row["question"], row["superseded_by"] is not None, _deserialize_input(row)
        )
        for row in database.fetch_all("SELECT * FROM detached_input WHERE booklet IS ?", booklet_id)
    ]


def insert_detached_input(
    database: Database, booklet_id: int | None, question_id: str, value: GraderInput
) -> None:
    database.insert("detached_input", booklet=booklet_id, question=question_id, **_encode_columns(value))


def move_detached_input(database: Database, detached_id: int, booklet_id: int | None) -> None:
    database.update("detached_input", detached_id, booklet=booklet_id)


def delete_detached_input(database: Database, detached_id: int) -> None:
    database.execute("DELETE FROM detached_input WHERE id = ?", detached_id)


def supersede_detached_inputs(database: Database, answer: AnswerRecord, entry_id: int) -> None:
    """Record that the mark of history entry `entry_id` replaces the detached input of `answer`."""
    database.execute(
        """UPDATE detached_input SET superseded_by = ?
        WHERE booklet = ? AND question = ? AND superseded_by IS NULL""",
        *(entry_id, answer.booklet_id, answer.question_id),
    )


def restore_superseded_inputs(database: Database, entry_id: int, restored_ink: Ink | None) -> None:
    """Revert `supersede_detached_inputs`. The input for `restored_ink` is back on its answer."""
    sql = "DELETE FROM detached_input WHERE superseded_by = ? AND ink = ?"
    database.execute(sql, entry_id, encode_ink(restored_ink))
    database.execute("UPDATE detached_input SET superseded_by = NULL WHERE superseded_by = ?", entry_id)


def get_decision_flags(database: Database, question_id: str, paper_set: str = "") -> dict[int, str]:
    """Map the history entry of each mark for the question, attached or not, to the mark's flag.

    With `paper_set`, omit the booklets of other sets.
    """
    return {
        entry_id: decode_message(flag)
        for table in reversed(_INPUT_TABLES)
        for entry_id, flag in database.fetch_all(
            f"""SELECT decided, flag FROM {table} WHERE question = ?1 AND marks IS NOT NULL AND NOT EXISTS (
                SELECT 1 FROM booklet WHERE id = {table}.booklet
                AND ?2 != '' AND paper_set NOT IN ('', ?2))""",
            *(question_id, paper_set),
        )
    }


def set_decision_flags(database: Database, question_id: str, flags: Mapping[int, str]) -> None:
    """Set flags by the history entries of their marks."""
    rows = [(encode_message(flag), question_id, entry_id) for entry_id, flag in flags.items()]
    for table in _INPUT_TABLES:
        sql = f"UPDATE {table} SET flag = ? WHERE question = ? AND decided = ? AND marks IS NOT NULL"
        database.execute_many(sql, rows)


def list_bound_booklet_ids(database: Database, question_id: str) -> list[int]:
    """Return the booklets in which a mark for the question may be for other ink than its answer's."""
    sql = "SELECT booklet FROM answer WHERE question = ? AND marks IS NOT NULL AND ink IS NOT NULL"
    return database.fetch_column(sql, question_id)


def list_booklet_ids_by_ink(database: Database, page_ids: Collection[int]) -> list[int]:
    """Return the booklets with input whose stored ink refers to any of `page_ids`."""
    selects = (
        f"""SELECT booklet FROM {table} WHERE ink IS NOT NULL AND booklet IS NOT NULL AND (
            EXISTS (SELECT 1 FROM json_each(ink, '$.pages') WHERE value IN changed_page)
            OR EXISTS (SELECT 1 FROM json_each(json_extract(ink, '$.regions'))
                WHERE json_extract(value, '$.page') IN changed_page))"""
        for table in _INPUT_TABLES
    )
    sql = f"WITH changed_page AS (SELECT value FROM json_each(?)) {' UNION '.join(selects)}"
    return database.fetch_column(sql, encode_json(list(page_ids)))


def serialize_grader_input(value: GraderInput) -> dict[str, Any]:
    """Return the JSON object of a history entry, whose keys are the column names."""
    return {
        "marks": value.marks,
        "marker": value.grader_name,
        "decided": value.decision_entry_id,
        "unattempted": int(value.is_unattempted),
        "imported": value.imported_marks,
        "comment": value.comment,
        "transcript": value.transcript,
        "flag": serialize_message(value.flag),
    }


def serialize_answer_input(record: AnswerRecord) -> dict[str, Any]:
    """Return the other keys of that history entry: the input that belongs to the answer, not to its ink."""
    typed_texts = encode_json(record.typed_texts) if record.typed_texts else None
    return {"boxes": encode_regions(record.boxes), "typed": typed_texts}


def _encode_columns(value: GraderInput) -> dict[str, Any]:
    return serialize_grader_input(value) | {"flag": encode_message(value.flag), "ink": encode_ink(value.ink)}


def _deserialize_input(row: sqlite3.Row) -> GraderInput:
    return GraderInput(
        marks=row["marks"],
        grader_name=row["marker"],
        decision_entry_id=row["decided"],
        is_unattempted=bool(row["unattempted"]),
        imported_marks=row["imported"],
        comment=row["comment"],
        transcript=row["transcript"],
        flag=decode_message(row["flag"]),
        ink=decode_ink(row["ink"]),
    )
