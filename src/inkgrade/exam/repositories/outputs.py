"""The `output` table: the digest of every version of every file that was generated from the exam."""

from inkgrade.exam.repositories.database import Database


def record_output(database: Database, name: bytes, digest: str) -> None:
    database.execute("INSERT OR IGNORE INTO output (name, digest) VALUES (?, ?)", name, digest)


def is_recorded_output(database: Database, name: bytes, digest: str) -> bool:
    return bool(database.fetch_value("SELECT 1 FROM output WHERE name = ? AND digest = ?", name, digest))


def has_recorded_outputs(database: Database, name: bytes) -> bool:
    return bool(database.fetch_value("SELECT 1 FROM output WHERE name = ?", name))


def is_imported_table(database: Database, sha256: str) -> bool:
    sql = "SELECT 1 FROM file WHERE sha256 = ? AND kind = 'table' AND problem = ''"
    return bool(database.fetch_value(sql, sha256))
