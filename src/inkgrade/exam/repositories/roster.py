"""The `roster` table: the class list."""

from collections.abc import Iterable
from dataclasses import dataclass

from inkgrade.exam.repositories.database import Database


@dataclass(frozen=True)
class RosterMember:
    roll: str  # text, so that leading zeros are kept
    name: str
    email: str = ""
    canvas_id: str = ""  # Canvas's internal user id, if the roster is a Canvas gradebook export
    paper_set: str = ""  # as typed
    language: str = ""  # of the student's report, as typed

    @property
    def identity(self) -> str:
        return self.roll or self.name


def list_members(database: Database) -> list[RosterMember]:
    """Return the members in the order of the roster file."""
    rows = database.fetch_all(
        "SELECT roll, name, email, canvas_id, paper_set, language FROM roster ORDER BY rowid"
    )
    return [RosterMember(*row) for row in rows]


def list_absent_members(database: Database) -> list[RosterMember]:
    """Return the members to whom no booklet is matched."""
    rows = database.fetch_all(
        """SELECT roll, name, email, canvas_id, paper_set, language FROM roster
        WHERE NOT EXISTS (SELECT 1 FROM booklet WHERE identity = roster.identity)"""
    )
    return [RosterMember(*row) for row in rows]


def has_members(database: Database) -> bool:
    return bool(database.fetch_value("SELECT 1 FROM roster"))


def replace_members(database: Database, members: Iterable[RosterMember]) -> None:
    database.execute("DELETE FROM roster")
    database.execute_many(
        """INSERT INTO roster (identity, roll, name, email, canvas_id, paper_set, language)
        VALUES (?, ?, ?, ?, ?, ?, ?)""",
        [
            (item.identity, item.roll, item.name, item.email, item.canvas_id, item.paper_set, item.language)
            for item in members
        ],
    )
