"""The migration of format 4 that starts recording generated files."""

import sqlite3


def start_output_records(connection: sqlite3.Connection) -> None:
    """An exam that already has a key may have generated files, of which there is no record."""
    connection.execute(
        "CREATE TABLE output (name BLOB, digest TEXT, PRIMARY KEY (name, digest)) WITHOUT ROWID"
    )
    connection.execute(
        """INSERT INTO setting SELECT 'legacy-outputs', 'true' FROM setting WHERE name = 'key'"""
    )
