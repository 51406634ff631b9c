"""The `page` table. A page is *active* unless it was excluded, that is, rescanned or set aside."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, TypeAlias

from inkgrade.document import Region, UnassignedRegion
from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import decode_message, encode_json, encode_message

PageState: TypeAlias = Literal["unread", "read", "failed"]

_UNREAD = "FROM page INDEXED BY page_unread WHERE state = 'unread' AND aside = ''"
# Pages in no booklet that are not known to be blank. Any student's missing answer may be on one.
_UNASSIGNED = "FROM page WHERE booklet IS NULL AND aside = '' AND (state != 'read' OR confidence IS NOT NULL)"
_PAGE_COLUMNS = "page.*, name, stored, sha256"
_SELECT_PAGES = f"SELECT {_PAGE_COLUMNS} FROM page JOIN file ON file.id = file"
_SELECT_DETAILS = f"""SELECT {_PAGE_COLUMNS}, (SELECT min(other.id) FROM page AS other
    WHERE other.fingerprint = page.fingerprint AND other.id != page.id AND other.aside = '') AS duplicate_id
    FROM page JOIN file ON file.id = file"""


@dataclass(frozen=True, slots=True)
class PageRecord:
    id: int
    file_id: int
    file_name: str
    file_sha256: str
    stored_path: str  # of the file, relative to the exam directory
    number: int  # from 1, within the file
    booklet_id: int | None
    position: int
    rotation: int  # quarter turns clockwise that the grader has set
    language: str | None
    model_path: str | None
    state: PageState
    problem: str
    exclusion_reason: str  # "rescanned" or "removed"; empty for an active page
    confidence: float | None  # None if the page is unread or blank
    is_blurred: bool


@dataclass(frozen=True)
class PageDetails:
    page: PageRecord
    duplicate_id: int | None  # another active page with the same fingerprint
    unassigned_regions: tuple[UnassignedRegion, ...]


@dataclass(frozen=True)
class PageCounts:
    total: int
    unread: int


@dataclass(frozen=True)
class DuplicatePages:
    """Pages in booklets that share a fingerprint."""

    students: tuple[str, ...]  # one for each page
    last_page_id: int


def get_page(database: Database, page_id: int) -> PageRecord:
    """Raise NotFoundError if there is no such page."""
    database.fetch_by_id("page", page_id)
    return _fetch_pages(database, "page.id = ?", page_id)[0]


def get_page_details(database: Database, page_id: int) -> PageDetails:
    """Raise NotFoundError if there is no such page."""
    database.fetch_by_id("page", page_id)
    return _deserialize_details(database.fetch_all(f"{_SELECT_DETAILS} WHERE page.id = ?", page_id)[0])


def list_page_details(
    database: Database, booklet_id: int | None, include_excluded: bool
) -> list[PageDetails]:
    """Return a booklet's pages in order, the excluded ones last. None selects the pages in no booklet."""
    order = "page.id" if booklet_id is None else "position, page.id"
    rows = database.fetch_all(
        f"{_SELECT_DETAILS} WHERE booklet IS ? AND (aside = '' OR ?) ORDER BY aside, {order}",
        *(booklet_id, include_excluded),
    )
    return [_deserialize_details(row) for row in rows]


def list_flagged_page_details(
    database: Database, min_confidence: float, limit: int, offset: int
) -> list[PageDetails]:
    """Return the active pages that need attention, the most severe first."""
    rows = database.fetch_all(
        f"""SELECT * FROM ({_SELECT_DETAILS} WHERE aside = '')
        WHERE state = 'failed' OR (booklet IS NULL AND confidence IS NOT NULL) OR duplicate_id
            OR confidence < ?1 OR blurred OR instr(leftovers, '"kind":"unassigned"')
        ORDER BY state = 'failed' DESC, booklet IS NULL DESC, duplicate_id IS NULL, confidence < ?1 DESC, id
        LIMIT ?2 OFFSET ?3""",
        *(min_confidence, limit, offset),
    )
    return [_deserialize_details(row) for row in rows]


def list_booklet_pages(database: Database, booklet_id: int) -> list[PageRecord]:
    """Return the booklet's pages in order, including the excluded ones."""
    return _fetch_pages(database, "booklet = ? ORDER BY position, page.id", booklet_id)


def list_active_page_ids(database: Database, booklet_id: int) -> list[int]:
    """Return the ids in booklet order."""
    return database.fetch_column(
        "SELECT id FROM page WHERE booklet = ? AND aside = '' ORDER BY position, id", booklet_id
    )


def list_active_page_basenames(database: Database, booklet_id: int) -> list[str]:
    """Return the basename of each page's file, in booklet order."""
    return database.fetch_column(
        """SELECT leaf FROM page JOIN file ON file.id = file
        WHERE booklet = ? AND aside = '' ORDER BY position""",
        booklet_id,
    )


def list_unassigned_bundle_page_ids(database: Database, bundle: str) -> list[int]:
    return database.fetch_column(
        """SELECT page.id FROM page JOIN file ON file.id = file
        WHERE bundle = ? AND booklet IS NULL AND aside = '' ORDER BY page.id""",
        bundle,
    )


def has_file_pages(database: Database, file_id: int) -> bool:
    return bool(database.fetch_value("SELECT 1 FROM page WHERE file = ?", file_id))


def has_unread_pages(database: Database) -> bool:
    return bool(database.fetch_value(f"SELECT 1 {_UNREAD}"))


def list_unread_pages(database: Database) -> list[PageRecord]:
    return _fetch_pages(database, f"page.id IN (SELECT id {_UNREAD}) ORDER BY page.id")


def list_failed_pages(database: Database) -> list[PageRecord]:
    return _fetch_pages(database, "state = 'failed' AND aside = ''")


def has_unassigned_pages(database: Database) -> bool:
    """Return whether any active page that may hold writing is in no booklet."""
    return bool(database.fetch_value(f"SELECT 1 {_UNASSIGNED}"))


def list_unassigned_page_ids(database: Database) -> list[int]:
    return database.fetch_column(f"SELECT id {_UNASSIGNED} ORDER BY id")


def list_pages_with_other_options(
    database: Database, file_ids: Sequence[int], language: str | None, model_path: str | None
) -> list[PageRecord]:
    """Return the active pages of these files whose `language` or `model_path` is a different one."""
    return _fetch_pages(
        database,
        "file IN (SELECT value FROM json_each(?)) AND aside = '' AND (lang, model) IS NOT (?, ?)",
        *(encode_json(file_ids), language, model_path),
    )


def list_pages_without_embeddings(database: Database) -> list[PageRecord]:
    """Return the active pages that were read without word embeddings."""
    return _fetch_pages(database, "state = 'read' AND aside = '' AND NOT glimpsed")


def list_model_paths(database: Database, *, active_only: bool = False) -> list[str]:
    """Return the distinct custom models of the exam's pages."""
    return database.fetch_column(
        "SELECT DISTINCT model FROM page WHERE model IS NOT NULL AND (aside = '' OR NOT ?)", active_only
    )


def list_duplicate_pages(database: Database) -> list[DuplicatePages]:
    rows = database.fetch_all(
        """SELECT fingerprint, page.id, student FROM page JOIN booklet ON booklet.id = booklet
        WHERE aside = '' AND fingerprint IN (
            SELECT fingerprint FROM page WHERE fingerprint IS NOT NULL GROUP BY 1 HAVING count(*) > 1)
        ORDER BY fingerprint, page.id"""
    )
    groups = (list(group) for _, group in groupby(rows, lambda row: row["fingerprint"]))
    return [
        DuplicatePages(tuple(row["student"] for row in group), group[-1]["id"])
        for group in groups
        if len(group) > 1
    ]


def count_pages(database: Database) -> PageCounts:
    total, unread = database.fetch_all("SELECT count(*), total(state = 'unread' AND aside = '') FROM page")[0]
    return PageCounts(total, int(unread))


def insert_pages(
    database: Database, file_id: int, page_count: int, language: str | None, model_path: str | None
) -> list[int]:
    """Return the ids of the new pages, which are unread and in no booklet."""
    return [
        database.insert("page", file=file_id, number=number, lang=language, model=model_path)
        for number in range(1, page_count + 1)
    ]


def set_page_order(database: Database, booklet_id: int, page_ids: Sequence[int]) -> None:
    """Assign the pages to the booklet, at positions 0, 1, and so on."""
    database.execute_many(
        "UPDATE page SET booklet = ?, position = ? WHERE id = ?",
        [(booklet_id, position, page_id) for position, page_id in enumerate(page_ids)],
    )


def reassign_booklet_pages(database: Database, source_id: int, target_id: int | None) -> None:
    """Assign every page of booklet `source_id` to booklet `target_id`, or to none."""
    database.execute("UPDATE page SET booklet = ? WHERE booklet = ?", target_id, source_id)


def unassign_file_pages(database: Database, file_id: int) -> None:
    database.execute("UPDATE page SET booklet = NULL WHERE file = ?", file_id)


def exclude_pages(database: Database, page_ids: Iterable[int]) -> None:
    database.execute_many("UPDATE page SET aside = 'removed' WHERE id = ?", [(id,) for id in page_ids])


def include_pages(database: Database, page_ids: Iterable[int]) -> None:
    database.execute_many("UPDATE page SET aside = '' WHERE id = ?", [(id,) for id in page_ids])


def set_page_rotation(database: Database, page_id: int, rotation: int) -> None:
    """Also mark the page unread, and clear what was derived from its earlier orientation."""
    database.update("page", page_id, turn=rotation, state="unread", leftovers="[]", fingerprint=None)


def mark_page_unread(database: Database, page_id: int, language: str | None, model_path: str | None) -> None:
    database.update("page", page_id, state="unread", lang=language, model=model_path)


def mark_failed_pages_unread(database: Database, file_id: int) -> None:
    database.execute(
        "UPDATE page SET state = 'unread' WHERE file = ? AND state = 'failed' AND aside = ''", file_id
    )


def mark_page_failed(database: Database, page_id: int, problem: str) -> None:
    """Also delete the page's earlier reading, if it has one."""
    database.execute("DELETE FROM reading WHERE page = ?", page_id)
    database.update("page", page_id, state="failed", problem=encode_message(problem))


def set_pending_page_options(database: Database, language: str | None, model_path: str | None) -> None:
    """Set how the unread and failed pages are to be read."""
    database.execute("UPDATE page SET lang = ?, model = ? WHERE state != 'read'", language, model_path)


def set_unassigned_regions(database: Database, page_id: int, regions: Iterable[UnassignedRegion]) -> None:
    stored = [
        {"kind": item.kind, "region": {"page": page_id, "box": item.region.box}, "text": item.text}
        for item in regions
    ]
    database.update("page", page_id, leftovers=encode_json(stored))


def _fetch_pages(database: Database, condition: str, *values: object) -> list[PageRecord]:
    return [
        _deserialize_page(row) for row in database.fetch_all(f"{_SELECT_PAGES} WHERE {condition}", *values)
    ]


def _deserialize_page(row: sqlite3.Row) -> PageRecord:
    return PageRecord(
        id=row["id"],
        file_id=row["file"],
        file_name=row["name"],
        file_sha256=row["sha256"],
        stored_path=row["stored"],
        number=row["number"],
        booklet_id=row["booklet"],
        position=row["position"],
        rotation=row["turn"],
        language=row["lang"],
        model_path=row["model"],
        state=row["state"],
        problem=decode_message(row["problem"]),
        exclusion_reason=row["aside"],
        confidence=row["confidence"],
        is_blurred=bool(row["blurred"]),
    )


def _deserialize_details(row: sqlite3.Row) -> PageDetails:
    regions = tuple(
        UnassignedRegion(item["kind"], Region(row["id"], tuple(item["region"]["box"])), item["text"])
        for item in json.loads(row["leftovers"])
    )
    return PageDetails(_deserialize_page(row), row["duplicate_id"], regions)
