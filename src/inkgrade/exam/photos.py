"""Store a phone's photos one at a time. Every operation is idempotent, because a phone retries it.

A file's name holds the photo's whole identity, so a retry is recognized even after a restart.
"""

from dataclasses import dataclass
from pathlib import Path

from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.exam import arrange
from inkgrade.exam.booklets import create_booklet, find_booklet
from inkgrade.exam.intake import add_files
from inkgrade.exam.repositories import booklets, pages
from inkgrade.exam.repositories.pages import PageRecord
from inkgrade.exam.repositories.photos import list_page_ids_by_file_prefix
from inkgrade.exam.roster import Roster, members
from inkgrade.exam.store import Exam
from inkgrade.messages import Message, join_messages


@dataclass(frozen=True)
class PhotoId:
    series: str  # random; the phone chooses one for each student
    number: int  # unique within the series

    @property
    def series_prefix(self) -> str:
        return f"phone-{self.series}-"

    @property
    def file_stem(self) -> str:
        return f"{self.series_prefix}{self.number}"


def add_photo(
    exam: Exam, photo_id: PhotoId, path: Path, student: str, replaced_id: PhotoId | None, grader_name: str
) -> None:
    """Append the image at `path`, whose stem is `photo_id.file_stem`, to the booklet of its series.

    `student` names a new booklet, and may be empty. The photo `replaced_id` yields its position.
    """
    with exam.write_transaction():
        exam.check_not_published()
        if _find_page(exam, photo_id):
            return
        replaced = _find_active_page(exam, replaced_id) if replaced_id else None
        booklet_id = (
            (replaced and replaced.booklet_id)
            or _find_series_booklet(exam, photo_id)
            or _create_series_booklet(exam, " ".join(student.split()))
        )
        if failures := add_files(exam, [path], grader_name, booklet=booklet_id).failures:
            raise UnreadableFileError(join_messages(failures))
        if replaced and replaced.booklet_id:
            *page_ids, new_page_id = pages.list_active_page_ids(exam.database, booklet_id)
            index = page_ids.index(replaced.id)
            arrange.move_pages(exam, [new_page_id], booklet_id, index, grader_name)
        if replaced:
            arrange.set_aside(exam, [replaced.id], grader_name)


def remove_photo(exam: Exam, photo_id: PhotoId, grader_name: str) -> None:
    """Set the photo's page aside. A grader can restore it."""
    with exam.write_transaction():
        if page := _find_active_page(exam, photo_id):
            arrange.set_aside(exam, [page.id], grader_name)


def _find_page(exam: Exam, photo_id: PhotoId) -> PageRecord | None:
    page_ids = list_page_ids_by_file_prefix(exam.database, f"{photo_id.file_stem}.")
    return pages.get_page(exam.database, page_ids[0]) if page_ids else None


def _find_active_page(exam: Exam, photo_id: PhotoId) -> PageRecord | None:
    page = _find_page(exam, photo_id)
    return page if page and not page.exclusion_reason else None


def _find_series_booklet(exam: Exam, photo_id: PhotoId) -> int | None:
    """Follow the series' latest page, because a grader may rename, merge or split its booklet meanwhile."""
    page_ids = reversed(list_page_ids_by_file_prefix(exam.database, photo_id.series_prefix))
    return next(filter(None, (pages.get_page(exam.database, id).booklet_id for id in page_ids)), None)


def _create_series_booklet(exam: Exam, student: str) -> int:
    """Two series never share a booklet unasked, because two students may have one name."""
    roster = Roster(members(exam))
    if not student:
        return create_booklet(
            exam, roster, f"Booklet {booklets.get_max_booklet_id(exam.database) + 1}", "roll"
        )
    if len(student) > arrange.MAX_STUDENT_NAME_LENGTH:
        raise InkgradeError(Message("pages.invalid_student_name", max_length=arrange.MAX_STUDENT_NAME_LENGTH))
    booklet_id = find_booklet(exam, student)
    if booklet_id is None and (member := roster.find_by_label(student)):
        booklet_id = min(booklets.list_ids_by_identity(exam.database, member.identity), default=None)
    if booklet_id is None:
        return create_booklet(exam, roster, student)
    if pages.list_active_page_ids(exam.database, booklet_id):
        return create_booklet(exam, roster, student, doubt=Message("phone.second_booklet", student=student))
    return booklet_id
