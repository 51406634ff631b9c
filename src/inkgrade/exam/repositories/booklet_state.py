"""How far the pipeline has processed each booklet: its extraction, its answers' statuses and its total."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import encode_json, encode_message
from inkgrade.marking.totals import Status


class AnswerState(NamedTuple):
    """The part of an answer that determines its status and the booklet's total."""

    id: int
    question_id: str
    marks: float | None
    is_unattempted: bool
    proposal_status: Literal["waiting", "auto", "review", "blank"]
    proposed_marks: float | None
    is_flagged: bool
    is_audited: bool
    status: Status
    is_due: bool


def list_extractable_ids(database: Database, booklet_id: int | None = None) -> list[int]:
    """Return the booklets, or only `booklet_id`, with an outdated extraction and no unread page."""
    return database.fetch_column(
        """SELECT id FROM booklet WHERE cut != revision AND id = coalesce(?, id) AND id NOT IN (
            SELECT booklet FROM page INDEXED BY page_unread
            WHERE state = 'unread' AND aside = '' AND booklet IS NOT NULL)""",
        booklet_id,
    )


def is_extraction_current(database: Database, booklet_id: int) -> bool:
    return bool(database.fetch_value("SELECT cut = revision FROM booklet WHERE id = ?", booklet_id))


def finish_extraction(database: Database, booklet_id: int, revision: int, failure: str) -> None:
    """Record that `revision` has been extracted. `failure` is the error, or empty after success."""
    database.update(
        "booklet", booklet_id, cut=revision, tallied=0, total=None, failure=encode_message(failure)
    )


def invalidate_extraction(database: Database, booklet_id: int | None) -> None:
    database.execute(
        "UPDATE booklet SET revision = revision + 1, total = NULL, tallied = 0 WHERE id = ?", booklet_id
    )
    database.execute(
        """UPDATE answer SET status = 'review', due = 0
        WHERE booklet = ? AND marks IS NULL AND (status != 'review' OR due)""",
        booklet_id,
    )


def invalidate_all_extractions(database: Database) -> None:
    database.execute("UPDATE booklet SET revision = revision + 1")


def invalidate_total(database: Database, booklet_id: int) -> None:
    database.update("booklet", booklet_id, tallied=0, total=None)


def invalidate_all_totals(database: Database) -> None:
    database.execute("UPDATE booklet SET tallied = 0, total = NULL")


def filter_outdated_totals(database: Database, booklet_ids: Iterable[int]) -> list[int]:
    """Return those of `booklet_ids` whose total and statuses must be computed again."""
    sql = "SELECT id FROM booklet WHERE id IN (SELECT value FROM json_each(?)) AND NOT tallied"
    return database.fetch_column(sql, encode_json(list(booklet_ids)))


def list_answer_states(database: Database, booklet_id: int) -> list[AnswerState]:
    rows = database.execute(
        """SELECT id, question, marks, unattempted, verdict, proposed, flag != '', audit IS NOT NULL,
        status, due FROM answer WHERE booklet = ?""",
        booklet_id,
    )
    return list(map(AnswerState._make, rows))


def set_answer_status(database: Database, answer_id: int, status: Status, is_due: bool) -> None:
    database.execute("UPDATE answer SET status = ?, due = ? WHERE id = ?", status, is_due, answer_id)


def set_total(database: Database, booklet_id: int, total: float | None) -> None:
    database.execute("UPDATE booklet SET total = ?, tallied = 1 WHERE id = ?", total, booklet_id)
