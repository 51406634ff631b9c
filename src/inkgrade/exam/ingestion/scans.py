"""Register scanned files, and assign their pages to booklets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from natsort import natsort_keygen

from inkgrade.errors import InkgradeError
from inkgrade.exam.booklets import create_booklet, delete_booklet_if_empty, find_booklet, place_pages
from inkgrade.exam.ingestion.copied_scans import CopiedScan, find_known_file
from inkgrade.exam.ingestion.originals import describe_intake_error
from inkgrade.exam.ingestion.rescans import Predecessor, replace_file
from inkgrade.exam.repositories import booklets, files, namesakes, pages
from inkgrade.exam.repositories.files import FileRecord, SplitMode
from inkgrade.exam.repositories.grader_input import has_entered_content, has_marks
from inkgrade.exam.roster import Roster, members, normalize_name
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import Exam
from inkgrade.messages import Message
from inkgrade.scans.files import SCAN_SUFFIXES

_natural_sort_key = natsort_keygen()


class ScanRegistrar:
    """Registers one batch of scans. Create and use it inside a single write transaction."""

    def __init__(
        self, exam: Exam, grader_name: str, split_mode: SplitMode | None, booklet_id: int | None
    ) -> None:
        """With `booklet_id`, every page is appended to that booklet. With `split_mode`, files are bundles."""
        self._exam, self._database, self._grader_name = exam, exam.database, grader_name
        self._split_mode, self._booklet_id = split_mode, booklet_id
        self._roster = Roster(members(exam))
        self.max_earlier_file_id = files.get_max_file_id(exam.database)
        # By normalized student: the booklet of their earlier files, and the one made for a namesake.
        self._anchor_booklet_ids: dict[str | None, int | None] = {}
        self._namesake_booklet_ids: dict[str | None, int] = {}
        self._resplit_bundles: set[str] = set()

    def register_scans(
        self, scans: Sequence[CopiedScan], predecessors: Sequence[Predecessor | None]
    ) -> list[int]:
        """Return the files' ids. `predecessors` comes from `find_predecessors`."""
        pairs = list(zip(scans, predecessors, strict=True))
        anchor_file_ids: defaultdict[str | None, list[int]] = defaultdict(list)
        for scan, predecessor in pairs:
            if predecessor and not predecessor.is_namesake:
                anchor_file_ids[scan.normalized_student].append(predecessor.file_id)
        for student, file_ids in anchor_file_ids.items():
            self._anchor_booklet_ids[student] = namesakes.find_booklet_id_by_files(self._database, file_ids)
        for scan, predecessor in pairs:
            if predecessor and predecessor.is_namesake and not self._find_known_file(scan):
                self._create_namesake_booklet(scan)
        return [self._register_scan(scan, predecessor) for scan, predecessor in pairs]

    def _register_scan(self, scan: CopiedScan, predecessor: Predecessor | None) -> int:
        """After an unexpected exception, the file is registered as failed."""
        try:
            with self._database.savepoint():
                if known_file := self._find_known_file(scan):
                    self._resubmit_file(known_file, scan)
                    return known_file.id
                return self._insert_scan(scan, predecessor)
        except InkgradeError:
            raise
        except Exception as error:
            return self._insert_failed_scan(scan, describe_intake_error(error))

    def _find_known_file(self, scan: CopiedScan) -> FileRecord | None:
        return find_known_file(self._database, scan, self.max_earlier_file_id)

    def _create_namesake_booklet(self, scan: CopiedScan) -> None:
        if scan.student and scan.normalized_student not in self._namesake_booklet_ids:
            doubt = Message("identity.other_writing", file=scan.original.name)
            booklet_id = create_booklet(self._exam, self._roster, scan.student, doubt=doubt)
            self._namesake_booklet_ids[scan.normalized_student] = booklet_id

    def _resubmit_file(self, file: FileRecord, scan: CopiedScan) -> None:
        """Retry the file's failed pages, and split it if it now turns out to hold a whole class."""
        pages.mark_failed_pages_unread(self._database, file.id)
        if not self._split_mode or not pages.has_file_pages(self._database, file.id):
            return
        if file.student:
            self._exam.record_change(self._grader_name, "split", None, {"name": file.original.name})
            booklet_ids = booklets.list_ids_by_file(self._database, file.id)
            pages.unassign_file_pages(self._database, file.id)
            for booklet_id in booklet_ids:
                if has_marks(self._database, booklet_id):
                    raise InkgradeError(Message("pages.file_has_marks", file=file.original.name))
                invalidate_booklet(self._exam, booklet_id)
                delete_booklet_if_empty(self._exam, booklet_id)
        elif scan.bundle not in self._resplit_bundles and namesakes.has_other_split(
            self._database, file.id, self._split_mode
        ):
            self._resplit_bundles.add(scan.bundle)
            self._dissolve_booklets(scan)
        files.request_file_split(self._database, file.id, scan.bundle, self._split_mode)

    def _dissolve_booklets(self, scan: CopiedScan) -> None:
        """Return the pages of the scan's bundle to no booklet, unless a grader has worked on one."""
        file_ids = files.list_bundle_file_ids(self._database, scan.bundle)
        booklet_ids = {
            id for file_id in file_ids for id in booklets.list_ids_by_file(self._database, file_id)
        }
        for booklet_id in sorted(booklet_ids):
            booklet = booklets.get_booklet(self._database, booklet_id)
            if booklet.matched_by != "roll" or has_entered_content(self._database, booklet_id):
                if pages.list_unassigned_bundle_page_ids(self._database, scan.bundle):
                    return  # the new mode applies to the pages that the earlier one left
                raise InkgradeError(
                    Message(
                        "identity.bundle_already_edited", file=scan.original.name, student=booklet.student
                    )
                )
        self._exam.record_change(self._grader_name, "split", None, {"name": scan.original.name})
        for file_id in file_ids:
            pages.unassign_file_pages(self._database, file_id)
        for booklet_id in booklet_ids:
            invalidate_booklet(self._exam, booklet_id)
            delete_booklet_if_empty(self._exam, booklet_id)

    def _insert_scan(self, scan: CopiedScan, predecessor: Predecessor | None) -> int:
        replaced_id = predecessor.file_id if predecessor and predecessor.is_replaced else None
        file_id = self._insert_file(scan, "rescan" if replaced_id else "file")
        language, model_path = self._exam.get_setting("lang"), self._exam.get_setting("model")
        page_ids = pages.insert_pages(self._database, file_id, scan.page_count, language, model_path)
        if not scan.student:
            if page_ids:
                files.request_file_split(self._database, file_id, scan.bundle, self._split_mode or "cover")
        elif self._booklet_id:
            place_pages(self._exam, page_ids, self._booklet_id)
        elif booklet_id := self._find_related_booklet(scan, predecessor) or self._find_or_create_booklet(
            scan, scan.student
        ):
            index = self._find_insertion_index(booklet_id, scan.original.basename)
            place_pages(self._exam, page_ids, booklet_id, index)
        if replaced_id:
            replace_file(self._exam, replaced_id, file_id)
        elif predecessor and predecessor.is_namesake:
            namesakes.mark_file_namesake(self._database, file_id, predecessor.file_id)
        return file_id

    def _insert_failed_scan(self, scan: CopiedScan, problem: str) -> int:
        file_id = self._insert_file(replace(scan, original=replace(scan.original, problem=problem)), "file")
        if student := scan.normalized_student:  # their missing answers may be in this file
            for booklet_id in booklets.list_ids_by_student(self._database, student):
                invalidate_booklet(self._exam, booklet_id)
        return file_id

    def _insert_file(self, scan: CopiedScan, action: str) -> int:
        details = {"name": scan.original.name}
        self._exam.record_change(self._grader_name, action, None, details, student=scan.student or "")
        return files.insert_file(self._database, "scan", scan.original, scan.normalized_student)

    def _find_related_booklet(self, scan: CopiedScan, predecessor: Predecessor | None) -> int | None:
        """Return the booklet that the scan's predecessor, or its student's other given files, imply."""
        namesake_booklet_id = self._namesake_booklet_ids.get(scan.normalized_student)
        if predecessor and predecessor.is_namesake:
            return namesake_booklet_id
        if predecessor and predecessor.is_replaced:
            return namesakes.find_booklet_id_by_files(self._database, [predecessor.file_id])
        return self._anchor_booklet_ids.get(scan.normalized_student) or namesake_booklet_id

    def _find_or_create_booklet(self, scan: CopiedScan, student: str) -> int | None:
        """Prefer the booklet that holds the student's earlier files, because it may have been renamed."""
        booklet_id = booklets.find_id_by_file_student(self._database, normalize_name(student))
        if booklet_id := booklet_id or find_booklet(self._exam, student):
            return booklet_id
        member = self._roster.find_by_label(student)
        # A roster member whose scan is unreadable gets a booklet too, so that they are not shown as absent.
        has_scan_suffix = PurePosixPath(scan.original.name).suffix.lower() in SCAN_SUFFIXES
        if not scan.page_count and not (member and has_scan_suffix):
            return None
        # A table may have created the member's booklet under another name, such as their roll number.
        typed_id = booklets.find_pageless_id_by_identity(self._database, member.identity) if member else None
        return typed_id or create_booklet(self._exam, self._roster, student)

    def _find_insertion_index(self, booklet_id: int, basename: str) -> int | None:
        """Put a rescan where the old pages are, and a late page where its name sorts. None is the end."""
        basenames = pages.list_active_page_basenames(self._database, booklet_id)
        if basename in basenames:
            return basenames.index(basename)
        sort_key = _natural_sort_key(PurePosixPath(basename).stem)
        other_keys = (_natural_sort_key(PurePosixPath(other).stem) for other in basenames)
        return next((index for index, other_key in enumerate(other_keys) if other_key > sort_key), None)
