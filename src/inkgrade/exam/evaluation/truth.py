"""Read a truth table: the pages, opening words, choice and marks of each attempted answer."""

import re
from dataclasses import dataclass
from pathlib import Path

from inkgrade.common.tables import TableError, TableRow, parse_number, read_table
from inkgrade.exam.roster import NAME_HEADINGS, ROLL_HEADINGS
from inkgrade.marking.question import Key
from inkgrade.messages import Message

MAX_PAGE_NUMBER = 500

_LABEL_COLUMNS = {
    "pages": ["page", "page numbers", "page number", "page no"],
    "opening": ["opening words", "first words"],
    "choice": ["option", "letter"],
    "marks": ["mark"],
}
_COLUMNS = {
    "student": [*NAME_HEADINGS, *ROLL_HEADINGS, "name", "roll"],
    "question": ["question number", "question no", "q no", "q"],
    **_LABEL_COLUMNS,
}
# A spreadsheet may save the page number 2 as 2.0.
_PAGE_RANGE = re.compile(r"(\d{1,4})(?:\.0+|[-–](\d{1,4}))?")


@dataclass(frozen=True)
class TruthAnswer:
    """One row. An empty field is not labelled, and is not compared."""

    row_number: int
    student: str
    question_id: str  # as in the key
    pages: tuple[int, ...] = ()  # ascending, from 1 within the booklet
    opening: str = ""
    choice: str = ""
    marks: float | None = None

    @property
    def is_attempted(self) -> bool:
        return bool(self.pages or self.opening or self.choice) or self.marks is not None


def read_truth_table(path: Path, key: Key) -> list[TruthAnswer]:
    """Raise TableError, naming the file and the row, if a row does not fit `key`."""
    table = read_table(path, _COLUMNS, required=["student", "question"])
    try:
        if not table.columns.keys() & _LABEL_COLUMNS.keys():
            raise TableError(Message("evaluation.no_label_columns", columns=list(_LABEL_COLUMNS)))
        if not table.rows:
            raise TableError(Message("files.table_empty"))
        return [_parse_row(row, key) for row in table.rows]
    except TableError as error:
        error.prefix_file_name(path.name)
        raise


def _parse_row(row: TableRow, key: Key) -> TruthAnswer:
    # A spreadsheet may save the roll number or question 7 as 7.0.
    student = row["student"].removesuffix(".0")
    if not student:
        raise TableError(Message("evaluation.missing_student", row_number=row.number))
    question = key.find_question(row["question"]) or key.find_question(row["question"].removesuffix(".0"))
    if question is None:
        raise TableError(Message("evaluation.unknown_question", row_number=row.number, value=row["question"]))
    pages = parse_page_numbers(row["pages"])
    if pages is None:
        raise TableError(
            Message(
                "evaluation.invalid_pages",
                row_number=row.number,
                value=row["pages"],
                max_page=MAX_PAGE_NUMBER,
            )
        )
    marks = parse_number(row["marks"])
    if row["marks"] and (marks is None or not 0 <= marks <= question.marks):
        raise TableError(
            Message(
                "evaluation.invalid_marks",
                row_number=row.number,
                value=row["marks"],
                max_marks=f"{question.marks:g}",
            )
        )
    return TruthAnswer(row.number, student, question.id, pages, row["opening"], row["choice"], marks)


def parse_page_numbers(text: str) -> tuple[int, ...] | None:
    """Parse numbers and ranges such as `2 3`, `2, 3` or `2-4`. Return None for any other text."""
    pages: set[int] = set()
    for token in re.findall(r"[^\s,;|']+", re.sub(r" ?([-–]) ?", r"\1", text)):
        match = _PAGE_RANGE.fullmatch(token)
        if not match:
            return None
        first, last = int(match[1]), int(match[2] or match[1])
        if not 1 <= first <= last <= MAX_PAGE_NUMBER:
            return None
        pages.update(range(first, last + 1))
    return tuple(sorted(pages))
