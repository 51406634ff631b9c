"""Write an exam's results in the form that a school, a parent or a learning platform needs."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from natsort import natsorted

from inkgrade.common.atomic import reserve_temporary_path, write_atomically
from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.common.time_limit import run_with_time_limit
from inkgrade.errors import InkgradeError, UnreadableFileError, describe_exception
from inkgrade.exam.lms_exports import write_lms_file
from inkgrade.exam.outputs import install_output, remove_output, validate_output_path
from inkgrade.exam.readings import reading_of
from inkgrade.exam.reports.notices import list_completeness_notices
from inkgrade.exam.repositories.booklets import get_booklet_details, list_booklets
from inkgrade.exam.repositories.pages import list_active_page_ids
from inkgrade.exam.results import register, write_tables
from inkgrade.exam.review import booklet_answers
from inkgrade.exam.stages.answer_extraction import extract_pending_answers
from inkgrade.exam.stages.failures import list_failures
from inkgrade.exam.stages.scoring import score_pending_answers
from inkgrade.exam.store import (
    Exam,
    is_exam,
    is_writable_exam,
    open_exam,
    open_exam_snapshot,
    translate_storage_errors,
)
from inkgrade.export.register import StudentResult, build_register_rows
from inkgrade.export.spreadsheets import write_csv, write_xlsx
from inkgrade.messages import Message

if TYPE_CHECKING:
    from inkgrade.export.marked_pdf import ScannedPage

_DEFAULT_NAME_BY_FORMAT = {
    "xlsx": "marks.xlsx",
    "csv": "marks.csv",
    "pdf": "marked",
    "moodle": "moodle.csv",
    "canvas": "canvas.csv",
}
FORMATS = tuple(_DEFAULT_NAME_BY_FORMAT)
MAX_PDF_SECONDS_PER_PAGE = 20  # of CPU time; the summary counts as a page
_MAX_STEM_LENGTH = 60


class BookletExportError(InkgradeError):
    """One marked booklet cannot be written. The others still can."""

    exit_code = 3


@dataclass(frozen=True)
class ExportResult:
    files: tuple[Path, ...]
    notes: tuple[str, ...]  # what the teacher should know before passing the files on
    failures: tuple[str, ...] = ()  # each names a booklet whose PDF could not be written


def export_exam(
    folder: str | PathLike[str],
    to: str = "xlsx",
    *,
    out: str | PathLike[str] | None = None,
    worksheet: str | PathLike[str] | None = None,
    progress: ProgressCallback = ignore_progress,
) -> ExportResult:
    """Write the format `to` at `out` (a directory for pdf), or by default in the exam directory `folder`.

    The exam's own tables are rewritten too, unless the exam is read-only.
    """
    if to not in FORMATS:
        raise InkgradeError(Message("pages.unknown_export_format", format=to, formats=FORMATS))
    if to == "moodle" and not worksheet:
        raise InkgradeError(Message("pages.moodle_needs_worksheet"))
    directory = Path(folder)
    is_read_only = is_exam(directory) and not is_writable_exam(directory)
    if is_read_only and not out:
        raise InkgradeError(Message("outputs.exam_needs_output_path", directory=str(directory)))
    path = Path(out or directory / _DEFAULT_NAME_BY_FORMAT[to])
    if to != "pdf" and path.is_dir():
        path /= _DEFAULT_NAME_BY_FORMAT[to]
    validate_output_path(path)
    with (open_exam_snapshot if is_read_only else open_exam)(directory) as exam:
        update_marks(exam, progress)
        notes, results = [] if is_read_only else write_tables(exam), register(exam)
        files = [path]
        failures: list[str] = []
        with translate_storage_errors(path):
            if to == "pdf":
                files = list(marked_booklets(exam, path, progress, failures.append, notes.append))
            elif (
                out or notes or to in ("canvas", "moodle")
            ):  # otherwise `write_tables` has just written `path`
                with reserve_temporary_path(path) as staged_path:
                    notes += _write_marks_file(exam, results, to, staged_path, worksheet)
                    notes += install_output(exam, staged_path, path)
        notes += _describe_pending_totals(exam, results)
        return ExportResult(tuple(files), tuple(dict.fromkeys(notes)), tuple(failures))


def update_marks(exam: Exam, progress: ProgressCallback = ignore_progress) -> None:
    """Finish the extraction and scoring that an export depends on."""
    if not exam.key.questions:
        raise InkgradeError(Message("pages.export_needs_key"))
    if not exam.published:
        extract_pending_answers(exam, progress)
        score_pending_answers(exam, progress)


def write_marked_booklet(exam: Exam, booklet: int, path: Path) -> None:
    """Write one student's pages as a PDF, with each mark and its reason beside the answer.

    Raise BookletExportError if that fails for a cause other than the disk, or exceeds its time limit.
    """
    from inkgrade.export.marked_pdf import AnswerAnnotation, write_marked_pdf  # slow to import

    with exam.read_transaction():
        details = get_booklet_details(exam.database, booklet)
        student, total = details.booklet.student, details.booklet.total
        if details.member and details.member.name not in ("", student):
            student = f"{details.member.name} ({student})"
        annotations = [
            AnswerAnnotation(
                answer.question.id,
                answer.status,
                answer.marks,
                answer.question.marks,
                answer.reason,
                answer.text,
                answer.regions,
                answer.comment,
            )
            for answer in booklet_answers(exam, booklet)
        ]
        arguments = path, exam.title, student, total, exam.key.maximum, annotations
        try:
            run_with_time_limit(
                lambda: write_marked_pdf(*arguments, _iter_scanned_pages(exam, booklet)),
                MAX_PDF_SECONDS_PER_PAGE * (details.page_count + 1),
            )
        except Exception as error:
            if isinstance(error, OSError) and error.errno:  # Pillow's OSErrors have no errno
                raise
            message = Message("pages.marked_booklet_failed", student=student, error=describe_exception(error))
            raise BookletExportError(message) from error


def marked_booklets(
    exam: Exam,
    directory: Path,
    report: ProgressCallback = ignore_progress,
    on_failure: Callable[[str], None] | None = None,
    on_kept_file: Callable[[str], None] | None = None,
) -> Iterator[Path]:
    """Write every student's marked booklet in `directory`, and yield each path as soon as it is written.

    In place of a booklet that fails, yield a text file with the message that is passed to `on_failure`.
    `on_kept_file` receives a message for each existing file that is renamed instead of overwritten.
    """
    booklets = natsorted(list_booklets(exam.database), key=lambda booklet: booklet.normalized_name)
    stems = [re.sub(r'[\x00-\x1f<>:"/\\|?*]|^\.', "_", item.student)[:_MAX_STEM_LENGTH] for item in booklets]
    stem_counts = Counter(stem.casefold() for stem in stems)
    for done, (stem, booklet) in enumerate(zip(stems, booklets, strict=True), 1):
        prefix = f"({booklet.id}) {stem}" if stem_counts[stem.casefold()] > 1 else stem
        pdf_path, failure_path = directory / f"{prefix}-marked.pdf", directory / f"{prefix}-failed.txt"
        with reserve_temporary_path(pdf_path) as staged_path:
            try:
                write_marked_booklet(exam, booklet.id, staged_path)
                written_path, stale_path = pdf_path, failure_path
            except BookletExportError as error:
                with write_atomically(staged_path) as file:
                    file.write(f"{error}\n".encode())
                if on_failure:
                    on_failure(error.message)
                written_path, stale_path = failure_path, pdf_path
            # A PDF from an earlier export may show outdated marks.
            messages = install_output(exam, staged_path, written_path) + remove_output(exam, stale_path)
        if on_kept_file:
            for message in messages:
                on_kept_file(message)
        report(Message("pages.stage_writing_booklets"), done, len(booklets))
        yield written_path


def _write_marks_file(
    exam: Exam,
    results: list[StudentResult],
    export_format: str,
    path: Path,
    worksheet: str | PathLike[str] | None,
) -> list[str]:
    """Return notes for the teacher."""
    if export_format in ("canvas", "moodle"):
        return write_lms_file(exam, results, path, worksheet if export_format == "moodle" else None)
    rows = build_register_rows([question.id for question in exam.key.questions], results)
    write_csv(path, rows) if export_format == "csv" else write_xlsx(path, "Marks", rows)
    return []


def _iter_scanned_pages(exam: Exam, booklet_id: int) -> Iterator["ScannedPage"]:
    # Both are slow to import, and the other formats do not need them.
    from inkgrade.exam.pages import load_page_image
    from inkgrade.export.marked_pdf import ScannedPage

    for page_id in list_active_page_ids(exam.database, booklet_id):
        reading = reading_of(exam, page_id)
        try:
            yield ScannedPage(page_id, load_page_image(exam, page_id), reading.rotation if reading else 0)
        except UnreadableFileError:
            yield ScannedPage(page_id, None, 0)


def _describe_pending_totals(exam: Exam, results: list[StudentResult]) -> list[str]:
    pending_ids = {result.booklet for result in results if result.total is None} - {None}
    notices = [notice.message for notice in list_completeness_notices(exam)]
    if not pending_ids:
        return notices
    failures = [failure.message for failure in list_failures(exam) if failure.booklet_id in pending_ids]
    return [Message("pages.totals_pending", count=len(pending_ids)), *notices, *failures]
