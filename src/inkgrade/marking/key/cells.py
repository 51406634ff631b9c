"""Parsers for the values in the key's cells. Each raises InvalidCellError."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from inkgrade.common.tables import TableRow, parse_number
from inkgrade.marking.cell_text import InvalidCellError, describe_cell, split_wordings
from inkgrade.marking.key.problems import KeyProblem
from inkgrade.marking.language.tokens import split_normalized_words
from inkgrade.marking.question import QuestionType, RequiredForm, RubricPoint, normalize_set_name
from inkgrade.marking.question_types import QUESTION_TYPES
from inkgrade.messages import Message

T = TypeVar("T")

MAX_QUESTIONS = 2_000
MAX_MARKS = 1_000
MAX_PAPER_SETS = 26
MAX_CELL_LENGTH = 10_000
PLACEHOLDER_DASHES = ("-", "–", "—")  # typed into cells that do not apply

_MIN_MARKS = 0.01
_TYPES_BY_NAME = {name: type_ for type_, handler in QUESTION_TYPES.items() for name in handler.names}
_TRUE_FLAGS = {"yes", "y", "true", "1", "x", "✓", "అవును", "هو"}
_FALSE_FLAGS = {"", "no", "n", "false", "0", "none", "కాదు", "نه"}
_POINT_MARKS = re.compile(r"\[([^\[\]]{1,12})\]$|\(([^()]{1,12}?)\s*(?:marks?|M)\)$")
_LIST_BULLET = re.compile(r"^(?:(?:[-*]|\(?\d{1,2}[.)])\s+)+")
_FORMS_BY_STEM: dict[str, RequiredForm] = {
    "simpl": "simplified",
    "factor": "factorised",
    "decimal": "decimal",
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_SPREADSHEET_DATE = re.compile(
    rf"\d{{1,2}}(?:[-/]|\. ?| ){_MONTH}(?:[-/ ]\d{{2,4}})?|{_MONTH}[-/ ]\d{{1,4}}(?:, \d{{4}})?"
    r"|\d{4}-\d\d-\d\d(?: [\d:]+)?|\d{1,2}([-/.])\d{1,2}\1(?:\d\d|\d{4})",
    re.IGNORECASE,
)


class KeyRowParser:
    """Parses the cells of `row`. An invalid cell is appended to `problems`, and parsing continues."""

    def __init__(self, row: TableRow, problems: list[KeyProblem]) -> None:
        self.row, self.problems = row, problems

    def add_problem(self, column: str, message: str) -> None:
        self.problems.append(KeyProblem(self.row.number, column, message))

    def parse_cell(self, column: str, parse_text: Callable[[str], T], fallback: T) -> T:
        """Return `parse_text` of the cell in `column`, or `fallback` if the cell is invalid."""
        text = self.row[column]
        if text in PLACEHOLDER_DASHES and column not in ("answer", "marks", "type"):
            text = ""
        try:
            _validate_text(text)
            return parse_text(text)
        except InvalidCellError as error:
            self.add_problem(column, error.message)
            return fallback


def _validate_text(text: str) -> None:
    if len(text) > MAX_CELL_LENGTH:
        raise InvalidCellError(
            Message("key.cell_too_long", cell=describe_cell(text), max_length=MAX_CELL_LENGTH)
        )
    # Saving in a legacy encoding replaces every Telugu or Pashto letter with "?".
    if "???" in text and not re.search(r"[^\W\d]", text):
        raise InvalidCellError(Message("key.cell_encoding_lost", cell=describe_cell(text)))


def parse_question_type(text: str) -> QuestionType:
    if (question_type := _TYPES_BY_NAME.get(" ".join(split_normalized_words(text)))) is None:
        raise InvalidCellError(Message("key.invalid_type", cell=describe_cell(text)))
    return question_type


def parse_marks(text: str) -> float:
    value = parse_number(re.sub(r"(?i)\s*(marks?|m|pts?|points?)$", "", text))
    if value is None or not _MIN_MARKS <= value < MAX_MARKS:
        raise InvalidCellError(Message("key.invalid_marks", cell=describe_cell(text), max_marks=MAX_MARKS))
    return round(value, 6)


def parse_deduction(text: str, marks: float) -> float:
    """Parse 0.25, -0.25, 1/4, or a percentage of the question's `marks`."""
    if text.casefold() in _FALSE_FLAGS:
        return 0.0
    value = parse_number(re.sub(r"(?i)^[-–−]\s*|\s*(marks?|%)$", "", text))
    if value is not None and text.endswith("%"):
        value *= marks / 100
    if value is None or not 0 <= value <= marks:
        raise InvalidCellError(Message("sets.invalid_deduction", cell=describe_cell(text), max_marks=marks))
    return round(value, 6)


def parse_outcomes(text: str) -> tuple[str, ...]:
    """Split at semicolons. Commas separate only codes such as "CO1, CO3", because a topic may hold one."""
    outcomes = []
    for item in re.split(r"[;؛|\n]", text):
        parts = re.split(r"[,،]", item)
        are_codes = all(re.fullmatch(r"[^\W\d]{0,5}[ -]?[\d.]+", part.strip()) for part in parts)
        outcomes += [" ".join(part.split()) for part in (parts if are_codes else [item])]
    return tuple(dict.fromkeys(filter(None, outcomes)))


def parse_set_names(text: str) -> list[str]:
    """Return no name for a row that applies to every set."""
    if text.casefold() in ("all", "common", "*"):
        return []
    return list(dict.fromkeys(filter(None, map(normalize_set_name, re.split(r"[,،;/&|]| and ", text)))))


def parse_count(text: str) -> int:
    value = parse_number(re.sub(r"(?i)^(any|best)\s*", "", text)) if text else 0
    if value is None or not 0 <= value <= MAX_QUESTIONS or value != int(value):
        raise InvalidCellError(Message("key.invalid_count", cell=describe_cell(text)))
    return int(value)


def parse_flag(text: str, true_word: str, false_word: str = "") -> bool:
    """Parse a yes or no, or the column's own `true_word` or `false_word`."""
    word = text.casefold()
    if word not in {true_word, false_word, *_TRUE_FLAGS, *_FALSE_FLAGS}:
        raise InvalidCellError(Message("key.invalid_flag", cell=describe_cell(text), expected=true_word))
    return word == true_word or word in _TRUE_FLAGS


def parse_tolerance(text: str) -> tuple[float, bool]:
    """Return the tolerance, and whether it is a percentage."""
    value = parse_number(text.lstrip("±+/- ").rstrip("% ")) if text else 0.0
    if value is None or value < 0:
        raise InvalidCellError(Message("key.invalid_tolerance", cell=describe_cell(text)))
    return float(f"{value:.12g}"), bool(value) and text.endswith("%")


def parse_pass_mark(text: str, max_marks: float) -> tuple[float, float | None]:
    """Parse a mark, or a percentage of `max_marks`. Return the mark, and the percentage if it is one."""
    value = parse_number(text.rstrip("% ")) or 0
    mark = round(value * max_marks / 100 if text.endswith("%") else value, 6)
    if not 0 < mark <= max_marks:
        raise InvalidCellError(
            Message("key.invalid_pass_mark", cell=describe_cell(text), max_marks=max_marks)
        )
    return mark, round(value, 6) if text.endswith("%") else None


def parse_required_form(text: str) -> RequiredForm:
    if not text:
        return ""
    for stem, form in _FORMS_BY_STEM.items():
        if text.casefold().startswith(stem):
            return form
    raise InvalidCellError(Message("exact.invalid_form", cell=describe_cell(text)))


def is_spreadsheet_date(text: str) -> bool:
    """Spreadsheets turn a typed 1/2 into a date, and the fraction cannot be recovered from it."""
    return bool(_SPREADSHEET_DATE.fullmatch(text))


def parse_points(text: str, question_marks: float) -> tuple[RubricPoint, ...]:
    """Parse a list such as "sunlight [2]; water | H2O; no unit [-1]". Negative marks are deductions."""
    points = []
    for raw_item in re.split(r"[;؛\n•]", text):
        item = _LIST_BULLET.sub("", raw_item.strip())
        match = _POINT_MARKS.search(item)
        marks = parse_number(match[1] or match[2]) if match else None
        if marks is not None and not _MIN_MARKS <= abs(marks) <= question_marks:
            raise InvalidCellError(
                Message(
                    "key.invalid_point_marks",
                    cell=describe_cell(text),
                    point_marks=marks,
                    question_marks=question_marks,
                )
            )
        if wordings := split_wordings(item[: match.start()] if match and marks else item):
            points.append(RubricPoint(tuple(wordings), round(marks, 6) if marks else None))
    return tuple(points)


def get_default_step(marks: float, points: Sequence[RubricPoint]) -> float:
    """Return the step of a question whose `step` cell is empty."""
    return 0.25 if any(value % 0.5 for value in (marks, *(point.marks or 0 for point in points))) else 0.5
