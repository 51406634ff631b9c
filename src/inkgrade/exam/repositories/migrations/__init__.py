"""Upgrade a database to the current format.

Format N is the script `00N.sql` followed by the functions in `_DATA_MIGRATIONS[N]`, all in one transaction.
A released format never changes. Until it is released, append to its script and its functions.
"""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from inkgrade.exam.repositories.migrations.format_4 import convert_stored_messages
from inkgrade.exam.repositories.migrations.output_records import start_output_records

APPLICATION_ID = int.from_bytes(b"inkg")
_SCRIPTS = sorted(Path(__file__).parent.glob("*.sql"))
CURRENT_FORMAT = len(_SCRIPTS)

_DATA_MIGRATIONS: dict[int, list[Callable[[sqlite3.Connection], None]]] = {
    4: [convert_stored_messages, start_output_records],
}


def apply_migrations(connection: sqlite3.Connection, stored_format: int) -> None:
    """Apply each format after `stored_format`. An interruption leaves the last complete format."""
    for version, script in enumerate(_SCRIPTS[stored_format:], stored_format + 1):
        with connection:
            # `executescript` commits any open transaction, so the script itself must begin this one.
            connection.executescript(f"BEGIN IMMEDIATE; {script.read_text('utf-8')}")
            for migrate_data in _DATA_MIGRATIONS.get(version, ()):
                migrate_data(connection)
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {version}")
