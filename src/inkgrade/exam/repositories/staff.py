"""The `staff` table: the role of each account in this exam."""

from typing import Literal, TypeAlias

from inkgrade.exam.repositories.database import Database

Role: TypeAlias = Literal["grader", "chief", "administrator"]


def get_roles(database: Database) -> dict[str, Role]:
    return dict(map(tuple, database.execute("SELECT name, role FROM staff ORDER BY name")))


def set_role(database: Database, name: str, role: Role | None) -> None:
    if role is None:
        database.execute("DELETE FROM staff WHERE name = ?", name)
    else:
        database.execute("REPLACE INTO staff VALUES (?, ?)", name, role)
