"""Copy a scan into the exam directory, and recognize one that the exam already has."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from inkgrade.common.time_limit import run_with_time_limit
from inkgrade.exam.ingestion.originals import describe_intake_error, store_original
from inkgrade.exam.repositories import files, pages
from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.files import FileRecord, Original
from inkgrade.exam.roster import normalize_name
from inkgrade.exam.store import Exam
from inkgrade.messages import Message
from inkgrade.scans.files import Scan

MAX_PAGE_COUNT_SECONDS = 60  # of CPU time for one file


@dataclass(frozen=True)
class CopiedScan:
    """A scan that is in the exam directory but not yet in the database."""

    original: Original
    student: str | None  # None in a bundle
    page_count: int  # 0 if the file has a problem

    @property
    def normalized_student(self) -> str | None:
        return normalize_name(self.student) if self.student else None

    @property
    def bundle(self) -> str:
        """A multi-page file is a bundle by itself. Single pages are bundled by directory."""
        name = self.original.name
        return name if self.page_count > 1 else f"{PurePosixPath(name).parent}/"


def copy_scan(exam: Exam, scan: Scan, student: str | None) -> CopiedScan:
    """Store the file and count its pages. This is the slow step, so it needs no transaction."""
    original = store_original(exam, scan)
    if original.problem:
        return CopiedScan(original, student, 0)
    if page_count := files.find_page_count(exam.database, original.sha256):
        return CopiedScan(original, student, page_count)
    from inkgrade.scans.pages import count_pages  # slow to import, and not needed for known files

    stored_scan = Scan(exam.directory / original.stored_path)
    try:
        page_count = run_with_time_limit(lambda: count_pages(stored_scan), MAX_PAGE_COUNT_SECONDS)
    except Exception as error:
        return CopiedScan(replace(original, problem=describe_intake_error(error)), student, 0)
    problem = "" if page_count else Message("pages.file_has_no_pages")
    return CopiedScan(replace(original, problem=problem), student, page_count)


def find_known_file(database: Database, scan: CopiedScan, max_file_id: int) -> FileRecord | None:
    """Return the record of an identical file up to `max_file_id`, unless it failed and is to be retried."""
    # The student that a path in a subdirectory implies can change as files are added beside it.
    has_directory = "/" in scan.original.name
    candidates = [
        file
        for file in files.list_identical_files(database, scan.original, max_file_id)
        if _may_be_same_student(scan.normalized_student, file.student)
        or (has_directory and file.original.name == scan.original.name)
    ]
    # A failed attempt that a later one replaced comes last.
    file = min(candidates, key=lambda file: bool(file.original.problem and file.is_replaced), default=None)
    if file is None or not file.original.problem or file.is_replaced or file.is_dismissed:
        return file
    is_retry = not scan.original.problem and not pages.has_file_pages(database, file.id)
    return None if is_retry else file


def _may_be_same_student(first: str | None, second: str | None) -> bool:
    """Ignore directory prefixes, which a name has only while they distinguish equal names."""
    return not (first and second) or first.rpartition("/")[2] == second.rpartition("/")[2]
