"""Build the register: a row for each student and a column for each question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inkgrade.export.spreadsheets import CellValue

# A pending answer's cell is empty, so neither it nor these symbols can be mistaken for a zero.
STATUS_SYMBOLS = {"blank": "-", "absent": "AB", "excess": "x", "dropped": "x"}


class RegisterMark(NamedTuple):
    status: str
    marks: float | None  # None while pending


@dataclass(frozen=True)
class StudentResult:
    student: str
    booklet: int | None  # None for an absent student
    marks: dict[str, RegisterMark]  # by question, in the key's order
    total: float | None  # None while any answer is pending, and for an absent student
    roll: str = ""  # roll, name and email come from the roster
    name: str = ""
    email: str = ""
    paper_set: str = ""
    grade: str = ""  # empty without grade boundaries or a total

    @property
    def pending(self) -> int:
        return sum(mark.status == "review" for mark in self.marks.values())


def build_register_rows(questions: Sequence[str], results: Sequence[StudentResult]) -> list[list[CellValue]]:
    has_roster = any(result.roll or result.name for result in results)
    rows: list[list[CellValue]] = [
        ["student", *questions, "total", "pending", *["roll", "name"] * has_roster]
    ]
    for result in results:
        cells = (STATUS_SYMBOLS.get(status, marks) for status, marks in result.marks.values())
        rows.append(
            [result.student, *cells, result.total, result.pending, *[result.roll, result.name] * has_roster]
        )
    optional_columns = {
        "set": [item.paper_set for item in results],
        "grade": [item.grade for item in results],
    }
    for heading, values in optional_columns.items():
        if any(values):
            for row, value in zip(rows, [heading, *values], strict=True):
                row.append(value)
    return rows
