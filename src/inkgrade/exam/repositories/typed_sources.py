"""The `typed_source` table: the tables that gave a booklet's answers or marks, and their identifiers."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import encode_json


@dataclass(frozen=True)
class TypedSource:
    booklet_id: int
    table_name: str
    class_name: str  # from the table's path; may be empty
    label: str  # the student column, normalized
    identifiers: Mapping[str, str]  # the other identifying columns


def list_sources_by_label(database: Database, label: str) -> list[TypedSource]:
    return _fetch_sources(database, "label", label)


def list_sources_by_booklet(database: Database, booklet_id: int) -> list[TypedSource]:
    return _fetch_sources(database, "booklet", booklet_id)


def store_source(database: Database, source: TypedSource) -> None:
    database.execute(
        "REPLACE INTO typed_source VALUES (?, ?, ?, ?, ?)",
        *(source.booklet_id, source.table_name, source.class_name, source.label),
        encode_json(source.identifiers),
    )


def copy_sources(database: Database, source_id: int, target_id: int) -> None:
    """Where both booklets have a source from one table, booklet `target_id` keeps its own."""
    database.execute(
        """INSERT OR IGNORE INTO typed_source
        SELECT ?, table_name, class_name, label, identifiers FROM typed_source WHERE booklet = ?""",
        *(target_id, source_id),
    )


def _fetch_sources(database: Database, column: str, value: object) -> list[TypedSource]:
    rows = database.fetch_all(f"SELECT * FROM typed_source WHERE {column} = ? ORDER BY rowid", value)
    return [
        TypedSource(
            row["booklet"], row["table_name"], row["class_name"], row["label"], json.loads(row["identifiers"])
        )
        for row in rows
    ]
