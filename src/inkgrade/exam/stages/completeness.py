"""Decide whether all of a booklet's writing is present, legible and accounted for.

Until it is, the booklet has no blank answer and no total.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from inkgrade.document import Page, UnassignedRegion
from inkgrade.exam.repositories import files, pages
from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.omissions import Omission, has_open_omission_or_failed_page
from inkgrade.exam.store import compute_digest
from inkgrade.extraction.blank_checks import is_illegible
from inkgrade.extraction.cropped_pages import find_cropped_pages
from inkgrade.extraction.page_numbers import find_missing_file_numbers, find_missing_page_numbers
from inkgrade.messages import Message

# Files whose names identify no student, because they hold the work of many.
_CLASS_FILE_SUFFIXES = frozenset({".zip", ".rar", ".7z", ".tar", ".gz", ".xls", ".ods", ".numbers"})
# A few stray words only keep questions from being blank.
_MIN_UNASSIGNED_WORD_COUNT = 4
_MIN_UNREAD_FRACTION = 0.008  # of the page


def has_unattributed_input(database: Database) -> bool:
    """Return whether a page in no booklet, or a failed file, may hold any student's answers."""
    return pages.has_unassigned_pages(database) or any(
        file.student is None or PurePosixPath(file.original.name).suffix.lower() in _CLASS_FILE_SUFFIXES
        for file in files.list_failed_files(database)
    )


def is_booklet_incomplete(database: Database, booklet_id: int) -> bool:
    return has_open_omission_or_failed_page(database, booklet_id) or bool(
        files.find_failed_file_name(database, booklet_id)
    )


def find_missing_pages(
    booklet_pages: Sequence[Page], file_names: Sequence[str], *, is_finished: bool
) -> Iterator[Omission]:
    """`is_finished` means that every answer is a choice that was read, so no later page is needed."""
    if numbers := find_missing_page_numbers(booklet_pages, use_total=not is_finished):
        message = Message("completeness.missing_pages", count=len(numbers), page_numbers=numbers)
        yield Omission("missing page", f"pages {numbers}", message)
    elif numbers := find_missing_file_numbers(file_names):
        message = Message("completeness.missing_files", file_numbers=numbers)
        yield Omission("missing page", f"files {numbers}", message)


def get_unread_signature(page_id: int) -> str:
    return f"unread {page_id}"


def find_unread_writing(booklet_pages: Sequence[Page], page_ids: Sequence[int]) -> Iterator[Omission]:
    cropped_indices = find_cropped_pages(booklet_pages)
    for page_number, (page, page_id) in enumerate(zip(booklet_pages, page_ids, strict=True), 1):
        boxes = [area.box for area in page.unread_areas]
        unread_area = sum((right - left) * (bottom - top) for left, top, right, bottom in boxes)
        if page.blurred or any(area.kind == "blur" for area in page.unread_areas):
            message = Message("completeness.blurred_page", page_number=page_number)
        elif any(area.kind == "glare" for area in page.unread_areas):
            message = Message("completeness.glare", page_number=page_number)
        elif is_illegible(page) or unread_area >= _MIN_UNREAD_FRACTION * page.width * page.height:
            message = Message("completeness.unread_writing", page_number=page_number)
        elif page.is_faint:
            message = Message("completeness.faint_page", page_number=page_number)
        elif page_number - 1 in cropped_indices:
            message = Message("completeness.cropped_page", page_number=page_number)
        else:
            continue
        yield Omission("unread writing", get_unread_signature(page_id), message, page_id)


def find_unassigned_writing(
    regions: Sequence[UnassignedRegion], page_ids: Sequence[int]
) -> Iterator[Omission]:
    texts_by_page = defaultdict(list)
    for unassigned in regions:
        if unassigned.kind == "unassigned":
            texts_by_page[unassigned.region.page].append(unassigned.text)
    for page_index, texts in sorted(texts_by_page.items()):
        # A region with no text is a drawing, or a line in a script that has no recognizer.
        if sum(len(text.split()) or 1 for text in texts) >= _MIN_UNASSIGNED_WORD_COUNT:
            page_id = page_ids[page_index]
            message = Message("completeness.unassigned_writing", page_number=page_index + 1)
            signature = f"unassigned {page_id} {compute_digest(texts)}"
            yield Omission("unassigned writing", signature, message, page_id)
