"""The `omission` table: signs that a booklet has writing that its answers lack."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import decode_message, encode_json, encode_message

OmissionKind: TypeAlias = Literal["missing page", "unread writing", "unassigned writing"]


@dataclass(frozen=True)
class Omission:
    kind: OmissionKind
    signature: str  # identifies the evidence, so that a dismissal does not apply to other evidence
    message: str
    page_id: int | None = None


@dataclass(frozen=True)
class OmissionRecord:
    id: int
    booklet_id: int
    student: str
    omission: Omission


def list_open_omissions(database: Database) -> list[OmissionRecord]:
    rows = database.fetch_all(
        """SELECT omission.*, student FROM omission CROSS JOIN booklet ON booklet.id = booklet
        WHERE NOT omission.dismissed ORDER BY booklet, omission.id"""
    )
    return [
        OmissionRecord(row["id"], row["booklet"], row["student"], _deserialize_omission(row)) for row in rows
    ]


def has_open_omission_or_failed_page(database: Database, booklet_id: int) -> bool:
    sql = """SELECT 1 FROM omission WHERE booklet = ?1 AND NOT dismissed
        UNION ALL SELECT 1 FROM page WHERE booklet = ?1 AND state = 'failed' AND aside = ''"""
    return bool(database.fetch_value(sql, booklet_id))


def list_student_file_names(database: Database, booklet_id: int) -> list[str]:
    """Return the files named for the student, also those that were moved, set aside or dismissed."""
    return database.fetch_column(
        """SELECT leaf FROM file
        WHERE student IN (SELECT student FROM page JOIN file ON file.id = file WHERE booklet = ?)""",
        booklet_id,
    )


def list_dismissed_signatures(database: Database, booklet_id: int) -> list[str]:
    return database.fetch_column("SELECT signature FROM omission WHERE booklet = ? AND dismissed", booklet_id)


def set_open_omissions(database: Database, booklet_id: int, omissions: Sequence[Omission]) -> None:
    """Replace the booklet's open omissions. One with a known signature keeps its id."""
    database.execute(
        """DELETE FROM omission
        WHERE booklet = ? AND NOT dismissed AND signature NOT IN (SELECT value FROM json_each(?))""",
        *(booklet_id, encode_json([item.signature for item in omissions])),
    )
    database.execute_many(
        """INSERT INTO omission (booklet, kind, signature, message, page) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (booklet, signature) DO UPDATE SET message = excluded.message""",
        (
            (booklet_id, item.kind, item.signature, encode_message(item.message), item.page_id)
            for item in omissions
        ),
    )


def set_omission_dismissed(database: Database, omission_id: int, is_dismissed: bool) -> None:
    database.update("omission", omission_id, dismissed=is_dismissed)


def _deserialize_omission(row: sqlite3.Row) -> Omission:
    return Omission(row["kind"], row["signature"], decode_message(row["message"]), row["page"])
