"""Split the pages of a class's bundle into booklets, after they have been read."""

from contextlib import suppress
from dataclasses import dataclass, field

from inkgrade.common.time_limit import run_with_time_limit
from inkgrade.errors import InkgradeError, describe_exception
from inkgrade.exam.booklets import create_booklet
from inkgrade.exam.readings import find_written_roll_on_page, reading_of
from inkgrade.exam.repositories import files, pages
from inkgrade.exam.repositories.booklets import StoredRoll, get_max_booklet_id
from inkgrade.exam.repositories.files import PendingBundle
from inkgrade.exam.roster import Roster, members
from inkgrade.exam.store import Exam
from inkgrade.extraction.bundles import BundlePart, PageHeader, parse_page_header, split_bundle
from inkgrade.messages import Message

MAX_STEP_SECONDS = 30  # of CPU time for parsing one page's header, or for splitting one bundle


@dataclass(frozen=True)
class _BundlePage:
    id: int
    header: PageHeader = field(default_factory=PageHeader)
    written_roll: StoredRoll | None = None
    problem: str = ""  # why its header could not be parsed


def split_bundles(exam: Exam) -> None:
    """A page whose student is unclear stays in no booklet, as do all pages of a bundle whose split fails."""
    for bundle in files.list_pending_bundles(exam.database):
        page_ids = pages.list_unassigned_bundle_page_ids(exam.database, bundle.name)
        bundle_pages = [_load_bundle_page(exam, page_id) for page_id in page_ids]
        with exam.write_transaction():
            if pages.list_unassigned_bundle_page_ids(exam.database, bundle.name) != page_ids:
                continue  # a grader moved pages meanwhile, so the bundle stays pending
            if page_ids and bundle in files.list_pending_bundles(exam.database):  # it may have been undone
                _store_split(exam, bundle, bundle_pages)
            files.clear_split_request(exam.database, bundle.name)


def _load_bundle_page(exam: Exam, page_id: int) -> _BundlePage:
    try:
        if (reading := reading_of(exam, page_id)) is None:
            return _BundlePage(page_id)
        header, written_roll = run_with_time_limit(
            lambda: (parse_page_header(reading), find_written_roll_on_page(page_id, reading)),
            MAX_STEP_SECONDS,
        )
        return _BundlePage(page_id, header, written_roll)
    except Exception as error:
        return _BundlePage(
            page_id, problem=Message("pages.page_header_failed", error=describe_exception(error))
        )


def _store_split(exam: Exam, bundle: PendingBundle, bundle_pages: list[_BundlePage]) -> None:
    for page in bundle_pages:
        if page.problem:
            pages.mark_page_failed(exam.database, page.id, page.problem)
    headers = [page.header for page in bundle_pages]
    pages_per_booklet = None if bundle.split_mode == "cover" else bundle.split_mode
    try:
        parts = run_with_time_limit(lambda: split_bundle(headers, pages_per_booklet), MAX_STEP_SECONDS)
        with exam.database.savepoint():
            _create_booklets(exam, parts, bundle_pages)
    except InkgradeError:
        raise
    except Exception as error:
        first_file_id = pages.get_page(exam.database, bundle_pages[0].id).file_id
        problem = Message("pages.bundle_split_failed", error=describe_exception(error))
        files.mark_file_failed(exam.database, first_file_id, problem)


def _create_booklets(exam: Exam, parts: list[BundlePart], bundle_pages: list[_BundlePage]) -> None:
    roster = Roster(members(exam))
    for part in parts:
        booklet_pages = [bundle_pages[index] for index in part.pages]
        roll = next((page.written_roll for page in booklet_pages[:2] if page.written_roll), None)
        booklet_id = create_booklet(exam, roster, _choose_name(exam, roster, roll), "roll", roll, part.doubt)
        pages.set_page_order(exam.database, booklet_id, [page.id for page in booklet_pages])


def _choose_name(exam: Exam, roster: Roster, roll: StoredRoll | None) -> str:
    if roll is None:
        return f"Booklet {get_max_booklet_id(exam.database) + 1}"
    with suppress(Exception):  # `create_booklet` repeats the lookup, and stores its failure on the booklet
        if member := roster.find_by_written_roll(roll.text):
            return member.identity
    return roll.text
