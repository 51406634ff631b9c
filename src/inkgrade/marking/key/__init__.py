"""Read and validate the teacher's key, and serialize it as rows.

An importer for another file format produces rows of text and passes them to `parse_key`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from inkgrade.common.tables import MissingColumnsError, Table, TableError
from inkgrade.errors import InkgradeError
from inkgrade.marking.key.builder import build_key
from inkgrade.marking.key.cells import MAX_CELL_LENGTH, MAX_QUESTIONS
from inkgrade.marking.key.columns import (
    COLUMN_ALIASES,
    COLUMNS,
    REQUIRED_COLUMNS,
    find_key_table,
    list_unknown_columns,
    read_key_table,
)
from inkgrade.marking.key.problems import InvalidKeyError, KeyProblem
from inkgrade.marking.key.serialization import serialize_key
from inkgrade.marking.question import Key, Question, RubricPoint
from inkgrade.messages import Message
from inkgrade.scans.files import SCAN_SUFFIXES

__all__ = [
    "COLUMNS",
    "COLUMN_ALIASES",
    "MAX_CELL_LENGTH",
    "MAX_QUESTIONS",
    "InvalidKeyError",
    "Key",
    "KeyProblem",
    "Question",
    "RubricPoint",
    "is_document",
    "parse_key",
    "read_key",
    "read_key_table",
    "serialize_key",
]

_DOCUMENT_SUFFIXES = SCAN_SUFFIXES | {".docx", ".doc", ".odt", ".rtf", ".md"}


def read_key(path: Path | str) -> Key:
    """Read a CSV or XLSX key. Raises InvalidKeyError with every problem in it.

    If the key has any answer, a row that states a scored type must have one too.
    """
    file = Path(path)
    if is_document(file):
        raise InkgradeError(Message("key_notices.document_given", file_name=file.name, path=str(file)))
    return _load_key(lambda: read_key_table(file, REQUIRED_COLUMNS), file.name, require_answers=True)


def is_document(path: Path) -> bool:
    """Whether `path` is a paper or scheme from which a key can be drafted, and not a key's table."""
    if path.suffix.lower() != ".txt":
        return path.suffix.lower() in _DOCUMENT_SUFFIXES
    for column in ("marks", "answer"):
        try:
            read_key_table(path, ("question", column))
        except MissingColumnsError:
            continue
        except TableError:
            pass  # it has a key's header, so the caller reports the error
        return False
    return True


def parse_key(rows: Sequence[Sequence[str]], require_answers: bool = False) -> Key:
    """Parse `rows`, which include the header. This is the inverse of `serialize_key`."""
    return _load_key(lambda: find_key_table(rows), Message("key.default_source"), require_answers)


def _load_key(load_table: Callable[[], Table], source_name: str, require_answers: bool) -> Key:
    try:
        table = load_table()
    except MissingColumnsError as error:
        problems = [
            KeyProblem(error.row, column, Message("key.column_missing", column=column))
            for column in error.missing
        ]
        raise InvalidKeyError(problems, source_name) from error
    return replace(
        build_key(table, source_name, require_answers), unknown_columns=list_unknown_columns(table)
    )
