"""The booklets whose extraction failed and the answers whose scoring failed."""

from dataclasses import dataclass

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import decode_message


@dataclass(frozen=True)
class FailureRecord:
    booklet_id: int
    student: str
    answer_id: int | None  # None for a booklet's extraction
    question_id: str | None
    cause: str


def list_unresolved_failures(database: Database) -> list[FailureRecord]:
    """A failure is resolved by a successful retry, or once a grader has reviewed the answers it affects."""
    rows = database.fetch_all(
        """SELECT id, student, NULL, NULL, failure FROM booklet INDEXED BY booklet_failed
        WHERE failure != '' AND EXISTS (
            SELECT 1 FROM answer CROSS JOIN question ON question.id = question
            WHERE booklet = booklet.id AND in_key AND (due OR status = 'review'))
        UNION ALL
        SELECT booklet, student, answer.id, question, answer.failure FROM answer INDEXED BY answer_failed
        CROSS JOIN booklet ON booklet.id = booklet CROSS JOIN question ON question.id = question
        WHERE answer.failure != '' AND in_key AND marks IS NULL AND status = 'review'"""
    )
    return [
        FailureRecord(booklet_id, student, answer_id, question_id, decode_message(cause))
        for booklet_id, student, answer_id, question_id, cause in rows
    ]
