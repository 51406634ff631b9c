"""The stored form of a key: the rows of a table with the documented columns."""

from collections.abc import Sequence

from inkgrade.marking.key.builder import build_key
from inkgrade.marking.key.cells import get_default_step
from inkgrade.marking.key.columns import COLUMNS, OPTIONAL_COLUMN_ALIASES, find_key_table
from inkgrade.marking.question import Key, Question, RubricPoint
from inkgrade.messages import Message


def serialize_key(key: Key) -> list[list[str]]:
    """Return a header and a row for each question, which `parse_key` turns into an equal key."""
    pass_cell = (
        f"{_format_number(key.pass_percentage)}%" if key.pass_percentage else _format_number(key.pass_mark)
    )
    exam_settings = {"rounding": "up" if key.round_up else "", "pass": pass_cell}
    rows = [
        _serialize_question(question) | (dict.fromkeys(exam_settings, "") if index else exam_settings)
        for index, question in enumerate(key.rows)
    ]
    header = [*COLUMNS, *(name for name in OPTIONAL_COLUMN_ALIASES if any(row[name] for row in rows))]
    return [header, *([row[column] for column in header] for row in rows)]


def deserialize_key(rows: Sequence[Sequence[str]]) -> Key:
    """Parse the `rows` of a stored key. An earlier release accepted a date for a number."""
    return build_key(find_key_table(rows), Message("key.default_source"), allow_dates=True)


def _serialize_question(question: Question) -> dict[str, str]:
    rubric_items = (*question.points, *question.deductions)
    has_default_step = question.step == get_default_step(question.marks, rubric_items)
    return {
        "question": question.id,
        "type": question.type,
        "marks": _format_number(question.marks),
        "prompt": question.prompt,
        "answer": " | ".join(question.answers),
        "points": "; ".join(map(_serialize_point, rubric_items)),
        "any": _format_number(question.required_point_count),
        "tolerance": _format_number(question.tolerance) + ("%" if question.is_tolerance_relative else ""),
        "form": question.form,
        "spelling": "strict" if question.strict_spelling else "",
        "step": "" if has_default_step else _format_number(question.step),
        "group": question.group,
        "best": _format_number(question.best),
        "dropped": "yes" if question.dropped else "",
        "set": question.paper_set,
        "negative": _format_number(question.negative),
        "outcome": "; ".join(question.outcomes),
    }


def _serialize_point(point: RubricPoint) -> str:
    return " | ".join(point.wordings) + (f" [{_format_number(point.marks)}]" if point.marks else "")


def _format_number(value: float | None) -> str:
    return f"{value:.15g}" if value else ""
