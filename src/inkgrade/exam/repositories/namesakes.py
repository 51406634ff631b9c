"""Queries about files and booklets that share a name, and about doubts over whose pages a booklet holds."""

from collections.abc import Sequence
from typing import NamedTuple

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import encode_json


class RescanCandidate(NamedTuple):
    """A file that did not resemble the earlier file of its name, which is still graded."""

    file_id: int
    earlier_file_id: int
    earlier_booklet_id: int


def list_active_page_numbers(database: Database, file_id: int) -> list[int]:
    return database.fetch_column("SELECT number FROM page WHERE file = ? AND aside = '' ORDER BY 1", file_id)


def find_booklet_id_by_files(database: Database, file_ids: Sequence[int]) -> int | None:
    """Return the booklet that holds the most active pages of these files."""
    booklet_id: int | None = database.fetch_value(
        """SELECT booklet FROM page WHERE file IN (SELECT value FROM json_each(?))
        AND booklet IS NOT NULL AND aside = '' GROUP BY booklet ORDER BY count(*) DESC, booklet""",
        encode_json(file_ids),
    )
    return booklet_id


def mark_file_namesake(database: Database, file_id: int, earlier_file_id: int) -> None:
    database.update("file", file_id, namesake_of=earlier_file_id)


def list_rescan_candidates(database: Database, booklet_id: int) -> list[RescanCandidate]:
    rows = database.fetch_all(
        """SELECT file.id, namesake_of, min(earlier.booklet) FROM page JOIN file ON file.id = page.file
        JOIN page AS earlier ON earlier.file = namesake_of
        WHERE page.booklet = ?1 AND page.aside = '' AND earlier.booklet != ?1 AND earlier.aside = ''
        GROUP BY file.id""",
        booklet_id,
    )
    return list(map(RescanCandidate._make, rows))


def has_other_split(database: Database, file_id: int, split_mode: object) -> bool:
    """Return whether the file was split in another mode. Before format 4, only a doubt suggests that."""
    sql = """SELECT coalesce(last_split != ?, EXISTS (
        SELECT 1 FROM page JOIN booklet ON booklet.id = booklet WHERE page.file = file.id AND doubt != ''))
        FROM file WHERE id = ?"""
    return bool(database.fetch_value(sql, str(split_mode), file_id))


def list_scanned_ids_by_prefix(database: Database, normalized_prefix: str, limit: int) -> list[int]:
    """Return booklets with active pages whose name is the prefix, alone or before a non-letter."""
    return database.fetch_column(
        """SELECT id FROM booklet WHERE folded >= ?1 AND folded < ?1 || ':'
        AND EXISTS (SELECT 1 FROM page WHERE booklet = booklet.id AND aside = '') LIMIT ?2""",
        *(normalized_prefix, limit),
    )


def find_first_file(database: Database, booklet_id: int) -> tuple[int, str] | None:
    """Return the id and name of the file of the booklet's first active page."""
    rows = database.fetch_all(
        """SELECT file, name FROM page JOIN file ON file.id = file
        WHERE booklet = ? AND aside = '' ORDER BY position LIMIT 1""",
        booklet_id,
    )
    return tuple(rows[0]) if rows else None


def list_ids_by_directory(database: Database, directory: str, file_ids: range) -> list[int]:
    """Return the booklets with an active page from one of `file_ids` that lies below `directory`."""
    return database.fetch_column(
        """SELECT DISTINCT booklet FROM file CROSS JOIN page ON file = file.id
        WHERE file.id >= ?1 AND file.id < ?2 AND substr(name, 1, length(?3)) = ?3
        AND booklet IS NOT NULL AND aside = ''
        """,
        *(file_ids.start, file_ids.stop, f"{directory}/"),
    )


def get_doubt_signature(database: Database, booklet_id: int) -> str:
    return str(database.fetch_value("SELECT doubt_signature FROM booklet WHERE id = ?", booklet_id))


def set_doubt_signature(database: Database, booklet_id: int, signature: str) -> None:
    database.update("booklet", booklet_id, doubt_signature=signature)
