"""Relate new scans to earlier files of the same name: a repetition, a rescan or another student's work."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from inkgrade.common.time_limit import run_with_time_limit
from inkgrade.exam.ingestion.copied_scans import CopiedScan, find_known_file
from inkgrade.exam.repositories import booklets, files, namesakes
from inkgrade.exam.repositories.files import FileRecord
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import Exam
from inkgrade.scans.files import Scan

MAX_COMPARISON_SECONDS_PER_PAGE = 20  # of CPU time
_MAX_COMPARED_FILES = 3  # a scanner may give a whole class's files one name


@dataclass(frozen=True)
class Predecessor:
    """The earlier file that has a scan's name."""

    file_id: int
    is_identical: bool = False
    is_replaced: bool = False  # the scan shows the same writing

    @property
    def is_namesake(self) -> bool:
        return not (self.is_identical or self.is_replaced)


def find_predecessors(exam: Exam, scans: Sequence[CopiedScan]) -> list[Predecessor | None]:
    """Return an entry for each of `scans`. Comparing images is slow, so call this outside a transaction."""
    max_file_id = files.get_max_file_id(exam.database)
    known_files = [find_known_file(exam.database, scan, max_file_id) for scan in scans]
    known_ids = {file.id for file in known_files if file}
    predecessors = [
        Predecessor(file.id, is_identical=True) if file else _find_predecessor(exam, scan, known_ids)
        for scan, file in zip(scans, known_files, strict=True)
    ]
    # If a student's files are all new and one has other writing, none replaces anything: a blank page or a
    # printed cover resembles anybody's.
    pairs = [(scan.normalized_student, item) for scan, item in zip(scans, predecessors, strict=True) if item]
    other_students = {student for student, item in pairs if item.is_namesake}
    other_students -= {student for student, item in pairs if item.is_identical}
    return [
        replace(item, is_replaced=False) if item and scan.normalized_student in other_students else item
        for scan, item in zip(scans, predecessors, strict=True)
    ]


def replace_file(exam: Exam, file_id: int, replacement_id: int) -> None:
    """Exclude the file's pages, once those of its rescan are in their booklet. Call inside a transaction."""
    files.mark_file_replaced(exam.database, file_id, replacement_id)
    for booklet_id in booklets.list_ids_by_file(exam.database, file_id):
        invalidate_booklet(exam, booklet_id)


def _find_predecessor(exam: Exam, scan: CopiedScan, known_ids: Collection[int]) -> Predecessor | None:
    """Cameras reuse file names, so only a file that is named for a student can be a rescan."""
    student = scan.normalized_student
    if not student or scan.original.problem:
        return None
    candidates = [
        file
        for file in files.list_current_scans(exam.database, scan.original.basename, student)
        # A name has a directory prefix only while that distinguishes it, so it may have gained or lost one.
        if file.student == student
        or not (file.id in known_ids or ("/" in student and "/" in str(file.student)))
    ][:_MAX_COMPARED_FILES]
    for file in candidates:
        if _shows_same_writing(exam, file, scan):
            return Predecessor(file.id, is_replaced=True)
    return next((Predecessor(file.id) for file in candidates if file.student == student), None)


def _shows_same_writing(exam: Exam, file: FileRecord, scan: CopiedScan) -> bool:
    from inkgrade.scans.resemblance import is_rescan  # slow to import

    page_numbers = namesakes.list_active_page_numbers(exam.database, file.id)
    old_scan, new_scan = (Scan(exam.directory / item.original.stored_path) for item in (file, scan))
    try:
        return run_with_time_limit(
            lambda: is_rescan(old_scan, page_numbers, new_scan, scan.page_count),
            MAX_COMPARISON_SECONDS_PER_PAGE * (len(page_numbers) + 1),
        )
    except Exception:  # the grader is asked instead, so nothing is lost
        return False
