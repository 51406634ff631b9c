"""Let a grader confirm a rescan that does not resemble the earlier file of its name."""

from inkgrade.exam.binding.routing import route_inputs
from inkgrade.exam.booklets import delete_booklet_if_empty, place_pages
from inkgrade.exam.ingestion.rescans import replace_file
from inkgrade.exam.rearrangement import record_rearrangement
from inkgrade.exam.repositories.booklets import get_booklet
from inkgrade.exam.repositories.files import get_file
from inkgrade.exam.repositories.namesakes import RescanCandidate, list_rescan_candidates
from inkgrade.exam.repositories.pages import PageRecord, list_booklet_pages
from inkgrade.exam.store import ConflictError, Exam
from inkgrade.messages import Message


def find_rescanned_student(exam: Exam, booklet_id: int) -> str | None:
    """Return the student whose pages an unconfirmed booklet may be a rescan of."""
    if not get_booklet(exam.database, booklet_id).doubt:
        return None
    candidates = list_rescan_candidates(exam.database, booklet_id)
    return get_booklet(exam.database, candidates[0].earlier_booklet_id).student if candidates else None


def confirm_rescan(exam: Exam, booklet_id: int, grader_name: str = "") -> int:
    """Replace the earlier files' pages with those of this booklet. Return the id of the earlier booklet."""
    with exam.write_transaction():
        candidates = list_rescan_candidates(exam.database, booklet_id)
        if not candidates:
            raise ConflictError(Message("pages.booklet_changed"))
        target_id = candidates[0].earlier_booklet_id
        with record_rearrangement(exam, {booklet_id, *(item.earlier_booklet_id for item in candidates)}):
            for candidate in candidates:
                _replace_earlier_file(exam, booklet_id, candidate, grader_name)
            if added_pages := _list_active_pages(exam, booklet_id):
                place_pages(exam, [page.id for page in added_pages], target_id)
            route_inputs(exam, booklet_id, grader_name)
            delete_booklet_if_empty(exam, booklet_id)
        return target_id


def _replace_earlier_file(exam: Exam, booklet_id: int, candidate: RescanCandidate, grader_name: str) -> None:
    file_id, earlier_file_id, target_id = candidate
    details = {"name": get_file(exam.database, file_id).original.name}
    exam.record_change(
        grader_name, "rescan", None, details, student=get_booklet(exam.database, target_id).student
    )
    file_ids = [page.file_id for page in _list_active_pages(exam, target_id)]
    page_ids = [page.id for page in _list_active_pages(exam, booklet_id) if page.file_id == file_id]
    place_pages(
        exam, page_ids, target_id, file_ids.index(earlier_file_id) if earlier_file_id in file_ids else None
    )
    replace_file(exam, earlier_file_id, file_id)


def _list_active_pages(exam: Exam, booklet_id: int) -> list[PageRecord]:
    return [page for page in list_booklet_pages(exam.database, booklet_id) if not page.exclusion_reason]
