"""Queries over all answers, for tables, statistics and notices. They load only the columns they need."""

from collections.abc import Iterator
from typing import NamedTuple

from inkgrade.exam.repositories.answers import DISPLAYED_MARKS, IN_PAPER_SET
from inkgrade.exam.repositories.attempts import decode_page_ids
from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.rubric_ticks import TICKS_COLUMN, decode_ticks
from inkgrade.exam.repositories.serialization import decode_message
from inkgrade.marking.scores import RubricTick
from inkgrade.marking.totals import Status


class DisplayedMark(NamedTuple):
    booklet_id: int
    question_id: str
    status: Status
    marks: float | None


class AnswerSummary(NamedTuple):
    reason: str
    flag: str
    page_ids: frozenset[int]
    ticks: tuple[RubricTick, ...]
    question_id: str
    is_scored: bool  # if not, `reason` and the next three values are outdated
    score: float | None
    proposed_marks: float | None
    confidence: float | None
    text: str
    marks: float | None
    comment: str


class MarkFrequency(NamedTuple):
    status: Status
    marks: float | None  # as displayed
    text: str
    answer_count: int


class TextFrequency(NamedTuple):
    question_id: str
    text: str
    score: float
    paper_set: str
    answer_count: int


def iter_displayed_marks(database: Database) -> Iterator[DisplayedMark]:
    rows = database.execute(f"SELECT booklet, question, status, {DISPLAYED_MARKS} FROM answer")
    return map(DisplayedMark._make, rows)


def list_answer_summaries(database: Database, booklet_id: int) -> list[AnswerSummary]:
    rows = database.execute(
        f"""SELECT reason, flag, attempts, {TICKS_COLUMN}, question, verdict != 'waiting', score, proposed,
        confidence, text, marks, comment FROM answer WHERE booklet = ?""",
        booklet_id,
    )
    return [
        AnswerSummary(
            decode_message(reason),
            decode_message(flag),
            decode_page_ids(attempts),
            decode_ticks(ticks),
            *values,
        )
        for reason, flag, attempts, ticks, *values in rows
    ]


def count_marks_and_texts(database: Database, question_id: str, paper_set: str = "") -> list[MarkFrequency]:
    """Return the most frequent combination first."""
    rows = database.execute(
        f"""SELECT status, {DISPLAYED_MARKS}, text, count(*) FROM answer WHERE question = ?
        AND {IN_PAPER_SET} GROUP BY 1, 2, 3 ORDER BY 4 DESC""",
        *(question_id, paper_set),
    )
    return list(map(MarkFrequency._make, rows))


def count_texts_by_score(database: Database) -> list[TextFrequency]:
    rows = database.execute(
        """SELECT question, text, score, paper_set, count(*) FROM answer JOIN booklet ON booklet.id = booklet
        WHERE text != '' AND verdict != 'waiting' AND answer.failure = '' GROUP BY 1, 2, 3, 4"""
    )
    return list(map(TextFrequency._make, rows))


def count_statuses(database: Database) -> dict[str, int]:
    rows = database.execute(
        """SELECT status, count(*) FROM answer INDEXED BY answer_status
        WHERE question IN (SELECT id FROM question WHERE in_key) GROUP BY status"""
    )
    return dict(map(tuple, rows))


def count_grader_marks(database: Database, grader_name: str) -> int:
    sql = """SELECT count(*) FROM answer INDEXED BY answer_status
        WHERE status = 'confirmed' AND marker = ? AND question IN (SELECT id FROM question WHERE in_key)"""
    return int(database.fetch_value(sql, grader_name))


def count_flagged_marks(database: Database) -> int:
    return int(
        database.fetch_value("SELECT count(*) FROM answer WHERE due AND flag != '' AND marks IS NOT NULL")
    )


def count_comments(database: Database) -> list[tuple[str, str, int]]:
    """Return each distinct (question id, comment) with its number of answers."""
    sql = "SELECT question, comment, count(*) FROM answer WHERE comment != '' GROUP BY question, comment"
    return [(question_id, comment, count) for question_id, comment, count in database.execute(sql)]
