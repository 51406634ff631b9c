"""Problems in a key, each located by row and column."""

from collections.abc import Sequence
from typing import NamedTuple

from inkgrade.errors import InkgradeError
from inkgrade.messages import Message, join_messages

_MAX_LISTED_PROBLEMS = 20


class KeyProblem(NamedTuple):
    row: int  # from 1, counting the header, as in a spreadsheet
    column: str  # a key of COLUMN_ALIASES
    message: str


class InvalidKeyError(InkgradeError):
    """Holds every problem, so that a form can show each one beside its cell."""

    def __init__(self, problems: Sequence[KeyProblem], source_name: str) -> None:
        self.problems = tuple(sorted(problems, key=lambda problem: problem.row))
        lines = [
            Message("key.problem", source=source_name, row=row, column=column, problem=message)
            for row, column, message in self.problems[:_MAX_LISTED_PROBLEMS]
        ]
        if len(problems) > len(lines):
            lines.append(Message("key.more_problems", problem_count=len(problems) - len(lines)))
        super().__init__(join_messages(lines, "\n"))
