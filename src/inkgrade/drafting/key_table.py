"""Take a table that already has a key's columns as it is, without interpreting its cells."""

from pathlib import Path

from inkgrade.common.tables import TABLE_SUFFIXES, TableError, parse_number
from inkgrade.drafting.notation.labels import parse_number_label
from inkgrade.drafting.question import DraftQuestion, Paper
from inkgrade.drafting.sources.document import SourceDocument, SourceTable
from inkgrade.marking.key.builder import is_annotation_row
from inkgrade.marking.key.columns import find_key_table

_SCHEME_COLUMNS = {"question", "marks", "prompt", "answer", "points", "section"}


def read_key_tables(document: SourceDocument) -> Paper | None:
    """Return None unless `document` is a complete spreadsheet key, or has a column such as `type`."""
    tables = [block for block in document.blocks if isinstance(block, SourceTable)]
    if len(tables) != 1:
        return None
    try:
        table = find_key_table(tables[0].rows, required_columns=("question",))
    except TableError:
        return None
    is_spreadsheet = Path(document.name).suffix.lower() in TABLE_SUFFIXES
    is_spreadsheet_key = is_spreadsheet and all(
        parse_number_label(row["question"]) and parse_number(row["marks"]) for row in table.rows
    )
    # Question papers print a course outcome beside the marks, so that column does not identify a key.
    scheme_columns = _SCHEME_COLUMNS if is_spreadsheet else _SCHEME_COLUMNS | {"outcome"}
    if table.columns.keys() <= scheme_columns and not is_spreadsheet_key:
        return None
    questions = []
    for row in table.rows:
        if is_annotation_row(row):
            continue
        marks = parse_number(row["marks"])
        cells = {name: row[name] for name in table.columns if row[name]}
        for name in ("question", "prompt", "answer", *(["marks"] if marks else [])):
            cells.pop(name, None)
        questions.append(
            DraftQuestion(
                row["question"], prompt=row["prompt"], answer=row["answer"], marks=marks, other_cells=cells
            )
        )
    return Paper(questions)
