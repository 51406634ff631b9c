"""The marks of the booklets that have a total."""

from collections.abc import Iterator

from inkgrade.exam.repositories.answers import DISPLAYED_MARKS
from inkgrade.exam.repositories.database import Database
from inkgrade.marking.totals import Status

_MAX_TEXT_LENGTH = 200  # enough for an option


def iter_final_marks(database: Database) -> Iterator[tuple[int, str, Status, float, str]]:
    """Yield each answer's booklet id, question id, status, marks and the start of its text."""
    rows = database.execute(
        f"""SELECT booklet, question, status, coalesce({DISPLAYED_MARKS}, 0), substr(text, 1, ?) FROM answer
        WHERE booklet IN (SELECT id FROM booklet WHERE total IS NOT NULL)""",
        _MAX_TEXT_LENGTH,
    )
    return map(tuple, rows)
