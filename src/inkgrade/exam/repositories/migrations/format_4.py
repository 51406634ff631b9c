"""The data migrations of format 4."""

import json
import sqlite3
from collections.abc import Callable
from typing import Any

from inkgrade.exam.repositories.migrations.message_parser import parse_stored_text
from inkgrade.exam.repositories.serialization import encode_json, encode_message
from inkgrade.messages import serialize_message


def convert_stored_messages(connection: sqlite3.Connection) -> None:
    """Replace stored English text with codes and parameters. No mark, version or revision changes."""

    def convert_column(table: str, column: str, condition: str, convert: Callable[[str], str]) -> None:
        connection.create_function("convert_value", 1, convert)
        connection.execute(f"UPDATE {table} SET {column} = convert_value({column}) WHERE {condition}")

    convert_column("file", "problem", "problem != ''", _convert_text)
    convert_column("page", "problem", "problem != ''", _convert_text)
    convert_column("booklet", "doubt", "doubt != ''", _convert_text)
    convert_column("answer", "flag", "flag != ''", _convert_text)
    convert_column("answer", "reason", "reason != ''", _convert_text)
    convert_column("answer", "doubts", "doubts != '[]'", _convert_doubts)
    convert_column("answer", "attempts", "instr(attempts, '\"doubts\"')", _convert_attempts)

    # Undo restores flags from the history, which is otherwise append-only.
    [trigger] = connection.execute("SELECT sql FROM sqlite_master WHERE name = 'history_keeps'").fetchone()
    connection.execute("DROP TRIGGER history_keeps")
    for column in ("before", "after"):
        convert_column("history", column, f"json_extract({column}, '$.flag') != ''", _convert_history_fields)
    connection.execute(trigger)


def _convert_text(text: str) -> str:
    return encode_message(parse_stored_text(text))


def _serialize_texts(texts: list[str]) -> list[Any]:
    return [serialize_message(parse_stored_text(text)) for text in texts]


def _convert_doubts(stored: str) -> str:
    return encode_json(_serialize_texts(json.loads(stored)))


def _convert_attempts(stored: str) -> str:
    attempts = json.loads(stored)
    for attempt in attempts:
        if "doubts" in attempt:
            attempt["doubts"] = _serialize_texts(attempt["doubts"])
    return encode_json(attempts)


def _convert_history_fields(stored: str) -> str:
    fields = json.loads(stored)
    return encode_json(fields | {"flag": serialize_message(parse_stored_text(fields["flag"]))})
