"""The `file` table: every scan and table that the exam was given."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import decode_message, encode_message

FileKind: TypeAlias = Literal["scan", "table"]
# Where a bundle is split into booklets: at cover pages, or after this many pages.
SplitMode: TypeAlias = Literal["cover"] | int

_UNRESOLVED_FAILURES = """FROM file INDEXED BY file_failed
    WHERE problem != '' AND replaced_by IS NULL AND NOT dismissed"""
# A bundle is split only after all its pages have been read.
_READY_TO_SPLIT = """FROM file WHERE split IS NOT NULL AND bundle NOT IN (
    SELECT bundle FROM file WHERE bundle IS NOT NULL AND id IN (
        SELECT file FROM page INDEXED BY page_unread WHERE state = 'unread' AND aside = ''))"""


@dataclass(frozen=True)
class Original:
    """An input file and its copy in the exam directory."""

    name: str  # as it was given
    basename: str  # the last component of `name`, normalized
    sha256: str = ""
    stored_path: str = ""  # relative to the exam directory; empty if the file could not be opened
    problem: str = ""


@dataclass(frozen=True)
class FileRecord:
    id: int
    original: Original
    student: str | None  # normalized; None in a bundle and for a table
    is_replaced: bool
    is_dismissed: bool


@dataclass(frozen=True)
class PendingBundle:
    name: str
    split_mode: SplitMode


def get_file(database: Database, file_id: int) -> FileRecord:
    """Raise NotFoundError if there is no such file."""
    return _deserialize_file(database.fetch_by_id("file", file_id))


def get_max_file_id(database: Database) -> int:
    """Return 0 if the exam has no file."""
    return int(database.fetch_value("SELECT coalesce(max(id), 0) FROM file"))


def list_file_ids(database: Database) -> list[int]:
    return database.fetch_column("SELECT id FROM file")


def list_identical_files(database: Database, original: Original, max_file_id: int) -> list[FileRecord]:
    """Return the files up to `max_file_id` with the content and basename of `original`."""
    rows = database.fetch_all(
        "SELECT * FROM file INDEXED BY file_sha256 WHERE sha256 = ? AND leaf = ? AND id <= ?",
        *(original.sha256, original.basename, max_file_id),
    )
    return [_deserialize_file(row) for row in rows]


def list_failed_files(database: Database) -> list[FileRecord]:
    """Return the files with a problem that were neither replaced nor dismissed."""
    return [_deserialize_file(row) for row in database.fetch_all(f"SELECT * {_UNRESOLVED_FAILURES}")]


def list_rescans(database: Database) -> list[FileRecord]:
    """Return the files that replaced a readable file."""
    rows = database.fetch_all(
        "SELECT * FROM file WHERE id IN (SELECT replaced_by FROM file WHERE problem = '')"
    )
    return [_deserialize_file(row) for row in rows]


def find_failed_file_name(database: Database, booklet_id: int) -> str | None:
    """Return the name of a failed file of the booklet's student, under their current or an earlier name."""
    name: str | None = database.fetch_value(
        f"""SELECT name {_UNRESOLVED_FAILURES} AND (student = (SELECT folded FROM booklet WHERE id = ?1)
        OR student IN (SELECT student FROM page JOIN file ON file.id = file WHERE booklet = ?1))""",
        booklet_id,
    )
    return name


def find_stored_path(database: Database, sha256: str) -> str | None:
    stored_path: str | None = database.fetch_value("SELECT stored FROM file WHERE sha256 = ?", sha256)
    return stored_path


def find_page_count(database: Database, sha256: str) -> int | None:
    """Return the page count of a known file with this content."""
    page_count: int | None = database.fetch_value(
        "SELECT max(number) FROM file JOIN page ON file = file.id WHERE sha256 = ?", sha256
    )
    return page_count


def list_current_scans(database: Database, basename: str, student: str) -> list[FileRecord]:
    """Return the readable, unreplaced files of this name, newest first. Directory prefixes may differ."""
    rows = database.fetch_all(
        """SELECT * FROM file WHERE leaf = ?1 AND problem = '' AND replaced_by IS NULL
        AND (student = ?2 OR substr('/' || student, -length(?3)) = ?3) ORDER BY id DESC""",
        *(basename, student, "/" + student.rpartition("/")[2]),
    )
    return [_deserialize_file(row) for row in rows]


def list_bundle_file_ids(database: Database, bundle: str) -> list[int]:
    return database.fetch_column("SELECT id FROM file WHERE bundle = ?", bundle)


def list_table_versions(database: Database, original: Original) -> list[FileRecord]:
    """Return the tables with the path of `original`, or with its basename and content, newest first."""
    rows = database.fetch_all(
        "SELECT * FROM file WHERE leaf = ? AND kind = 'table' AND (name = ? OR sha256 = ?) ORDER BY id DESC",
        *(original.basename, original.name, original.sha256),
    )
    return [_deserialize_file(row) for row in rows]


def insert_file(database: Database, kind: FileKind, original: Original, student: str | None = None) -> int:
    """Return the new file's id. It replaces the failed files with the same basename and `student`."""
    file_id = database.insert(
        "file",
        kind=kind,
        name=original.name,
        leaf=original.basename,
        student=student,
        sha256=original.sha256,
        stored=original.stored_path,
        problem=encode_message(original.problem),
    )
    database.execute(
        "UPDATE file SET replaced_by = ? WHERE leaf = ? AND student IS ? AND problem != '' AND id != ?",
        *(file_id, original.basename, student, file_id),
    )
    return file_id


def mark_file_replaced(database: Database, file_id: int, replacement_id: int) -> None:
    """Also exclude the file's pages from grading."""
    database.update("file", file_id, replaced_by=replacement_id)
    database.execute("UPDATE page SET aside = 'rescanned' WHERE file = ?", file_id)


def mark_file_dismissed(database: Database, file_id: int) -> None:
    database.update("file", file_id, dismissed=1)


def mark_file_failed(database: Database, file_id: int, problem: str) -> None:
    database.update("file", file_id, problem=encode_message(problem), dismissed=0)


def request_file_split(database: Database, file_id: int, bundle: str, split_mode: SplitMode) -> None:
    """Make the file part of `bundle`, and clear the problem of an earlier failed split."""
    split = str(split_mode)
    database.update("file", file_id, student=None, bundle=bundle, split=split, last_split=split, problem="")


def request_unassigned_page_split(database: Database, split_mode: SplitMode) -> None:
    """Like `request_file_split`, for every file with a page that is in no booklet."""
    database.execute(
        """UPDATE file SET split = ?1, last_split = ?1, bundle = coalesce(bundle, name), problem = ''
        WHERE id IN (SELECT file FROM page WHERE booklet IS NULL AND aside = '')""",
        str(split_mode),
    )


def get_completed_split_mode(database: Database, file_id: int) -> SplitMode | None:
    """Return the mode of the file's last split, or None if it has had none or one is pending."""
    split = database.fetch_value("SELECT last_split FROM file WHERE id = ? AND split IS NULL", file_id)
    return None if not split else int(split) if split.isdigit() else "cover"


def has_pending_bundles(database: Database) -> bool:
    return bool(database.fetch_value(f"SELECT 1 {_READY_TO_SPLIT}"))


def list_pending_bundles(database: Database) -> list[PendingBundle]:
    """Return the bundles that are ready to be split, oldest first."""
    rows = database.fetch_all(f"SELECT bundle, min(split) {_READY_TO_SPLIT} GROUP BY bundle ORDER BY min(id)")
    return [PendingBundle(name, int(split) if split.isdigit() else "cover") for name, split in rows]


def cancel_file_splits(database: Database, file_ids: Iterable[int]) -> None:
    database.execute_many("UPDATE file SET split = NULL WHERE id = ?", [(file_id,) for file_id in file_ids])


def clear_split_request(database: Database, bundle: str) -> None:
    database.execute("UPDATE file SET split = NULL WHERE bundle = ?", bundle)


def _deserialize_file(row: sqlite3.Row) -> FileRecord:
    original = Original(
        row["name"], row["leaf"], row["sha256"], row["stored"], decode_message(row["problem"])
    )
    return FileRecord(
        row["id"], original, row["student"], row["replaced_by"] is not None, bool(row["dismissed"])
    )
