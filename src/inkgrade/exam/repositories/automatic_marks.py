"""An automatic mark that awaits a new proposal, kept so that the history can show both values."""

import json
from dataclasses import dataclass
from typing import Literal, TypeAlias

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import encode_json

# The key was edited, the answer's writing changed, the scorer learned from marks for other answers, or the
# exam was upgraded from an earlier format.
RescoreCause: TypeAlias = Literal["key", "answer", "scorer", "upgrade"]


@dataclass(frozen=True)
class EarlierMark:
    marks: float
    cause: RescoreCause
    grader_name: str = ""  # who caused the change


def keep_question_marks(database: Database, question_id: str, grader_name: str) -> None:
    """Call it before a key edit resets the question's proposals."""
    _keep_marks(database, "question", question_id, "key", grader_name)


def keep_answer_mark(database: Database, answer_id: int) -> None:
    """Call it before new attempts reset the answer's proposal."""
    _keep_marks(database, "id", answer_id, "answer", "")


def decode_earlier_mark(stored: str | None) -> EarlierMark | None:
    if stored is None:
        return None
    values = json.loads(stored)
    return EarlierMark(values["marks"], values["cause"], values["marker"])


def _keep_marks(
    database: Database, column: str, value: object, cause: RescoreCause, grader_name: str
) -> None:
    database.execute(
        f"""UPDATE answer SET earlier_mark = json_set(?, '$.marks', proposed)
        WHERE {column} = ? AND verdict = 'auto' AND marks IS NULL""",
        *(encode_json({"cause": cause, "marker": grader_name}), value),
    )
