"""The `booklet` table: whose each booklet is."""

import json
import sqlite3
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, TypeAlias

from inkgrade.document import StoredRegion
from inkgrade.exam.repositories.booklet_state import invalidate_extraction
from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.roster import RosterMember
from inkgrade.exam.repositories.serialization import decode_message, encode_json, encode_message

# The evidence for a booklet's student: its name, its handwritten roll number, or a grader's confirmation.
MatchSource: TypeAlias = Literal["", "name", "roll", "teacher"]

_SELECT_DETAILS = """SELECT booklet.*, roster.roll AS roster_roll, name, email, canvas_id,
    roster.paper_set AS roster_set, language,
    (SELECT count(*) FROM page WHERE booklet = booklet.id AND aside = '') AS page_count,
    (SELECT count(*) FROM answer INDEXED BY answer_queue_by_booklet WHERE booklet = booklet.id AND due)
        AS due_count
    FROM booklet LEFT JOIN roster USING (identity)"""


@dataclass(frozen=True)
class StoredRoll:
    """A handwritten roll number."""

    text: str
    region: StoredRegion  # `page` is a page id


@dataclass(frozen=True, slots=True)
class BookletRecord:
    id: int
    student: str
    normalized_name: str
    identity: str | None  # of its roster member
    matched_by: MatchSource
    written_roll: StoredRoll | None
    doubt: str  # why its pages may not be exactly this student's
    is_typed: bool  # a table gave all its answers
    revision: int  # incremented whenever its answers must be extracted again
    extracted_revision: int
    total: float | None
    paper_set: str  # the set whose key is in use; empty if the key has no sets


@dataclass(frozen=True, slots=True)
class BookletDetails:
    booklet: BookletRecord
    member: RosterMember | None
    page_count: int  # active pages
    due_count: int  # answers in the review queue


@dataclass(frozen=True)
class BookletCounts:
    total: int
    finished: int  # those with a total


@dataclass(frozen=True)
class DuplicateBooklets:
    """Booklets that are matched to the same roster member."""

    identity: str
    students: tuple[str, ...]
    last_booklet_id: int


def get_booklet(database: Database, booklet_id: int) -> BookletRecord:
    """Raise NotFoundError if there is no such booklet."""
    return _deserialize_booklet(database.fetch_by_id("booklet", booklet_id))


def find_booklet(database: Database, booklet_id: int) -> BookletRecord | None:
    rows = database.fetch_all("SELECT * FROM booklet WHERE id = ?", booklet_id)
    return _deserialize_booklet(rows[0]) if rows else None


def list_booklets(database: Database) -> list[BookletRecord]:
    return [_deserialize_booklet(row) for row in database.fetch_all("SELECT * FROM booklet")]


def get_booklet_details(database: Database, booklet_id: int) -> BookletDetails:
    """Raise NotFoundError if there is no such booklet."""
    database.fetch_by_id("booklet", booklet_id)
    return _deserialize_details(database.fetch_all(f"{_SELECT_DETAILS} WHERE id = ?", booklet_id)[0])


def list_booklet_details(database: Database) -> list[BookletDetails]:
    return [_deserialize_details(row) for row in database.fetch_all(_SELECT_DETAILS)]


def list_unsettled_booklets(database: Database) -> list[BookletRecord]:
    """Return the booklets with a doubt, with an unconfirmed student, or missing from a non-empty roster."""
    rows = database.fetch_all(
        """SELECT * FROM booklet
        WHERE doubt != '' OR matched_by = 'roll' OR (identity IS NULL AND EXISTS (SELECT 1 FROM roster))"""
    )
    return [_deserialize_booklet(row) for row in rows]


def list_duplicate_booklets(database: Database) -> list[DuplicateBooklets]:
    rows = database.fetch_all(
        """SELECT identity, id, student FROM booklet WHERE identity IN (
            SELECT identity FROM booklet WHERE identity IS NOT NULL GROUP BY 1 HAVING count(*) > 1)
        ORDER BY identity, id"""
    )
    groups = (list(group) for _, group in groupby(rows, lambda row: row["identity"]))
    return [
        DuplicateBooklets(group[0]["identity"], tuple(row["student"] for row in group), group[-1]["id"])
        for group in groups
    ]


def count_booklets(database: Database) -> BookletCounts:
    return BookletCounts(*database.fetch_all("SELECT count(*), count(total) FROM booklet")[0])


def has_outdated_extraction(database: Database) -> bool:
    """Return whether any booklet changed after its answers were extracted."""
    return bool(database.fetch_value("SELECT 1 FROM booklet WHERE cut != revision"))


def get_max_booklet_id(database: Database) -> int:
    """Return 0 if the exam has no booklet."""
    return int(database.fetch_value("SELECT coalesce(max(id), 0) FROM booklet"))


def find_id_by_name(database: Database, normalized_name: str) -> int | None:
    booklet_id: int | None = database.fetch_value("SELECT id FROM booklet WHERE folded = ?", normalized_name)
    return booklet_id


def find_id_by_file_student(database: Database, normalized_name: str) -> int | None:
    """Return the booklet that holds the most active pages of the files named for this student."""
    booklet_id: int | None = database.fetch_value(
        """SELECT booklet FROM file INDEXED BY file_student JOIN page ON file = file.id
        WHERE student = ? AND booklet IS NOT NULL AND aside = ''
        GROUP BY booklet ORDER BY count(*) DESC, booklet""",
        normalized_name,
    )
    return booklet_id


def find_pageless_id_by_identity(database: Database, identity: str) -> int | None:
    booklet_id: int | None = database.fetch_value(
        """SELECT id FROM booklet WHERE identity = ?
        AND NOT EXISTS (SELECT 1 FROM page WHERE booklet = booklet.id)""",
        identity,
    )
    return booklet_id


def list_ids_by_identity(database: Database, identity: str) -> list[int]:
    return database.fetch_column("SELECT id FROM booklet WHERE identity = ?", identity)


def list_ids_by_file(database: Database, file_id: int) -> list[int]:
    """Return the booklets that hold a page of the file."""
    return database.fetch_column(
        "SELECT DISTINCT booklet FROM page WHERE file = ? AND booklet IS NOT NULL", file_id
    )


def list_ids_by_student(database: Database, normalized_name: str) -> list[int]:
    """Return the booklet with this name, and those that hold a page of a file named for this student."""
    return database.fetch_column(
        """SELECT id FROM booklet WHERE folded = ?1
        OR id IN (SELECT booklet FROM page JOIN file ON file.id = file WHERE student = ?1)""",
        normalized_name,
    )


def insert_booklet(
    database: Database,
    student: str,
    normalized_name: str,
    matched_by: MatchSource = "",
    written_roll: StoredRoll | None = None,
    doubt: str = "",
) -> int:
    """Return the id of a new booklet, which has a pending answer for every question."""
    booklet_id = database.insert(
        "booklet",
        student=student,
        folded=normalized_name,
        matched_by=matched_by,
        roll=_serialize_roll(written_roll),
        doubt=encode_message(doubt),
    )
    database.execute("INSERT INTO answer (booklet, question) SELECT ?, id FROM question", booklet_id)
    return booklet_id


def delete_booklet(database: Database, booklet_id: int) -> None:
    """Also delete its answers. No page may refer to it."""
    database.execute("DELETE FROM booklet WHERE id = ?", booklet_id)


def set_roster_match(
    database: Database, booklet_id: int, identity: str | None, matched_by: MatchSource
) -> None:
    sql = """SELECT 1 FROM booklet JOIN roster ON roster.identity IN (booklet.identity, ?1)
        WHERE id = ?2 AND booklet.identity IS NOT ?1 AND roster.paper_set != ''"""
    if database.fetch_value(sql, identity, booklet_id):  # extraction applies the member's paper set
        invalidate_extraction(database, booklet_id)
    database.update("booklet", booklet_id, identity=identity, matched_by=matched_by)


def set_student(database: Database, booklet_id: int, student: str, normalized_name: str) -> None:
    database.update("booklet", booklet_id, student=student, folded=normalized_name)


def set_doubt(database: Database, booklet_id: int, doubt: str) -> None:
    database.update("booklet", booklet_id, doubt=encode_message(doubt))


def set_written_roll(database: Database, booklet_id: int, written_roll: StoredRoll | None) -> None:
    database.update("booklet", booklet_id, roll=_serialize_roll(written_roll))


def mark_booklet_typed(database: Database, booklet_id: int) -> bool:
    """Record that a table gave all the booklet's answers. Return whether that is a change."""
    cursor = database.execute("UPDATE booklet SET typed = 1 WHERE id = ? AND NOT typed", booklet_id)
    return cursor.rowcount > 0


def _serialize_roll(roll: StoredRoll | None) -> str | None:
    if roll is None:
        return None
    return encode_json({"text": roll.text, "page": roll.region.page, "box": roll.region.box})


def _deserialize_roll(stored: str | None) -> StoredRoll | None:
    if stored is None:
        return None
    roll = json.loads(stored)
    return StoredRoll(roll["text"], StoredRegion(roll["page"], tuple(roll["box"])))


def _deserialize_booklet(row: sqlite3.Row) -> BookletRecord:
    return BookletRecord(
        id=row["id"],
        student=row["student"],
        normalized_name=row["folded"],
        identity=row["identity"],
        matched_by=row["matched_by"],
        written_roll=_deserialize_roll(row["roll"]),
        doubt=decode_message(row["doubt"]),
        is_typed=bool(row["typed"]),
        revision=row["revision"],
        extracted_revision=row["cut"],
        total=row["total"],
        paper_set=row["paper_set"],
    )


def _deserialize_details(row: sqlite3.Row) -> BookletDetails:
    member_fields = row["roster_roll"], row["name"], row["email"], row["canvas_id"]
    member = None if row["name"] is None else RosterMember(*member_fields, row["roster_set"], row["language"])
    return BookletDetails(_deserialize_booklet(row), member, row["page_count"], row["due_count"])
