"""The key's columns, and how they are located in a table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from inkgrade.common.tables import MAX_COLUMNS, Table, find_table, read_table

_ALIASES = {
    "question": "question number, question no, question id, q no, qn no, qn, q, no, number, id, s no, "
    "sl no, questions, ప్రశ్న సంఖ్య, ప్రశ్న, پوښتنه",
    "type": "question type, kind, రకం, ډول",
    "marks": "mark, max marks, maximum marks, max mark, max, total marks, out of, score, max score, "
    "max points, మార్కులు, نمرې, نمره",
    "prompt": "question text, text, wording",
    "answer": "answers, correct answer, model answer, expected answer, answer key, key, answer 1, solution, "
    "reference, జవాబు, సమాధానం, ځواب",
    "points": "value points, key points, marking points, rubric",
    "any": "need, needed, points needed",
    "tolerance": "margin",
    "spelling": "strict spelling, strict",
    "step": "mark step",
    "group": "choice group",
    "best": "best of, best n",
    "dropped": "drop, cancelled",
    "rounding": "round, round total",
    "pass": "pass mark, pass marks, passing marks",
    "form": "required form",
}
COLUMNS = tuple(_ALIASES)  # the header that `serialize_key` always writes
SET_HEADINGS = ["paper set", "question set", "set code", "set no", "set number", "series", "సెట్", "سیټ"]
# `serialize_key` writes these, and the editor shows them, only for a key that uses them.
OPTIONAL_COLUMN_ALIASES = {
    "set": SET_HEADINGS,
    "negative": ["negative marks", "negative mark", "negative marking", "penalty", "deduction"],
    "outcome": ["outcomes", "course outcome", "learning outcome", "co", "topic", "topics"],
}
REQUIRED_COLUMNS = ("question", "marks")
EXTRA_ANSWER_COLUMNS = ("other answers", *(f"answer {number}" for number in range(2, 10)))
COLUMN_ALIASES = {column: aliases.split(", ") for column, aliases in _ALIASES.items()} | {
    **OPTIONAL_COLUMN_ALIASES,
    "section": ["part"],
    **{column: [] for column in EXTRA_ANSWER_COLUMNS},
    "other answers": ["other answer", "alternatives", "alternative answers", "also accept"],
}
# "serial" captures a second column whose heading is an alias of "question".
_ALIASES_WITH_SERIAL = COLUMN_ALIASES | {"serial": COLUMN_ALIASES["question"]}
_MAX_TYPICAL_LABEL_LENGTH = 12
_MAX_HEADING_LENGTH = 40


def read_key_table(path: Path, required_columns: Sequence[str] = ()) -> Table:
    """Read the cells under each of `COLUMN_ALIASES`, without validating them."""
    return _resolve_serial_column(read_table(path, _ALIASES_WITH_SERIAL, required_columns))


def find_key_table(
    rows: Sequence[Sequence[str]], required_columns: Sequence[str] = REQUIRED_COLUMNS
) -> Table:
    return _resolve_serial_column(find_table(rows, _ALIASES_WITH_SERIAL, required_columns))


def list_unknown_columns(table: Table) -> tuple[str, ...]:
    """Return the headings of the columns that hold values and match none of `COLUMN_ALIASES`."""
    known_indices = set(find_table([table.header.cells], _ALIASES_WITH_SERIAL).columns.values())
    return tuple(
        heading[:_MAX_HEADING_LENGTH]
        for index in range(min(len(table.header.cells), MAX_COLUMNS))
        if index not in known_indices
        and (heading := table.header.get_cell(index))
        and any(row.get_cell(index) for row in table.rows)
    )


def _resolve_serial_column(table: Table) -> Table:
    """Beside a "Q No" column, treat a "Question" column that mostly holds sentences as the prompt."""
    columns = dict(table.columns)
    serial_index = columns.pop("serial", None)
    sentence_count = sum(
        len(row["question"]) > _MAX_TYPICAL_LABEL_LENGTH or row["question"].endswith("?")
        for row in table.rows
    )
    if serial_index is not None and "question" in columns and 2 * sentence_count > len(table.rows):
        columns = {"prompt": columns["question"]} | columns | {"question": serial_index}
    header, *rows = (replace(row, columns=columns) for row in (table.header, *table.rows))
    return replace(table, header=header, rows=tuple(rows))
