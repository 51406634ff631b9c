"""Where the writing of a page is now, after any rescans."""

from typing import NamedTuple

from inkgrade.exam.repositories.database import Database


class PageLocation(NamedTuple):
    page_id: int
    booklet_id: int | None
    is_active: bool


def locate_page(database: Database, page_id: int) -> PageLocation:
    """A rescanned page resolves to the page with the nearest number in the file that replaced it."""
    while True:
        booklet_id, exclusion_reason, number, replacement_file_id = database.fetch_all(
            """SELECT booklet, aside, number, replaced_by FROM page JOIN file ON file.id = file
            WHERE page.id = ?""",
            page_id,
        )[0]
        replacement_id = exclusion_reason == "rescanned" and database.fetch_value(
            "SELECT id FROM page WHERE file = ? AND id > ? ORDER BY abs(number - ?)",
            *(replacement_file_id, page_id, number),
        )
        if not replacement_id:
            return PageLocation(page_id, booklet_id, booklet_id is not None and not exclusion_reason)
        page_id = replacement_id
