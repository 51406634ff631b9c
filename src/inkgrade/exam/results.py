"""Every student's marks, and the three tables that list them."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from natsort import natsorted

from inkgrade.common.atomic import reserve_temporary_path
from inkgrade.common.protected_files import compute_content_digest
from inkgrade.exam.grades import get_boundaries
from inkgrade.exam.legacy_tables import is_table_unedited
from inkgrade.exam.outputs import install_output, record_output
from inkgrade.exam.repositories import answer_reports, booklets, pages, roster
from inkgrade.exam.repositories.answer_reports import AnswerSummary
from inkgrade.exam.repositories.database import UPGRADE_SNAPSHOT_DIRECTORY, Database
from inkgrade.exam.roster import normalize_name
from inkgrade.exam.store import TABLE_FILENAMES, Exam, is_exam, translate_storage_errors
from inkgrade.export.register import RegisterMark, StudentResult, build_register_rows
from inkgrade.export.spreadsheets import CellValue, write_csv, write_xlsx
from inkgrade.marking.rubric import explain_ticks
from inkgrade.marking.scores import RubricTick
from inkgrade.messages import Message, join_messages

ANSWER_COLUMNS = (
    "student",
    "question",
    "text",
    "score",
    "proposed",
    "marks",
    "max",
    "status",
    "confidence",
    "reason",
    "pages",
)
_NOT_ATTEMPTED = Message("answers.not_attempted")
_BLANK_PROPOSAL = Message("marking.not_attempted")
_NOT_FOUND = Message("marking.answer_not_found")
_NO_PROPOSAL = Message("marking.teacher_must_mark")
_MARKED_BY_TEACHER = Message("answers.marked_by_teacher")


def register(exam: Exam) -> list[StudentResult]:
    """Return a result for each booklet and each absent roster member, in natural order of the students."""
    database = exam.database
    with exam.read_transaction():
        key, boundaries = exam.key, get_boundaries(exam)
        question_ids = [question.id for question in key.questions]
        marks: dict[int, dict[str, RegisterMark]] = {}
        for mark in answer_reports.iter_displayed_marks(database):
            marks.setdefault(mark.booklet_id, {})[mark.question_id] = RegisterMark(mark.status, mark.marks)
        results = []
        for details in booklets.list_booklet_details(database):
            booklet, member = details.booklet, details.member
            booklet_marks = {question_id: marks[booklet.id][question_id] for question_id in question_ids}
            grade = boundaries.find_grade(booklet.total, key.maximum)
            contact = (member.roll, member.name, member.email) if member else ("", "", "")
            results.append(
                StudentResult(
                    booklet.student,
                    booklet.id,
                    booklet_marks,
                    booklet.total,
                    *contact,
                    booklet.paper_set,
                    grade,
                )
            )
        for absent in roster.list_absent_members(database):
            absent_marks = dict.fromkeys(question_ids, RegisterMark("absent", None))
            contact = absent.roll, absent.name, absent.email
            results.append(StudentResult(absent.identity, None, absent_marks, None, *contact))
    return natsorted(results, key=lambda result: normalize_name(result.student))


def write_tables(exam: Exam) -> list[str]:
    """Rewrite answers.csv, marks.csv and marks.xlsx.

    Return a message for each that another program locks, or that was edited and is kept under another name.
    """
    messages: list[str] = []
    with translate_storage_errors(exam.directory), FileLock(exam.directory / ".tables"):
        _record_legacy_tables(exam)
        with _stage_tables(exam) as staged_paths:
            for path, staged_path in staged_paths.items():
                try:
                    messages += install_output(exam, staged_path, path)
                except PermissionError:
                    messages.append(Message("answers.table_locked", path=str(path)))
    return messages


def write_answers_table(exam: Exam, path: Path) -> None:
    """Write the current content of answers.csv at `path`."""
    with exam.read_transaction():
        write_csv(path, _iter_answer_rows(exam, register(exam)))


def _record_legacy_tables(exam: Exam) -> None:
    """After an upgrade from formats 1 to 3, record the tables that agree with the exam as it was then."""
    snapshot_directory = exam.directory / UPGRADE_SNAPSHOT_DIRECTORY
    if not is_exam(snapshot_directory):
        return
    with (
        Exam(Database(exam.directory, snapshot_directory)) as snapshot,
        _stage_tables(snapshot) as staged_paths,
    ):
        for path, staged_path in staged_paths.items():
            with suppress(PermissionError):
                if is_table_unedited(path, staged_path):
                    record_output(exam, path, compute_content_digest(path))
    shutil.rmtree(snapshot_directory)


@contextmanager
def _stage_tables(exam: Exam) -> Iterator[dict[Path, Path]]:
    """Write the tables to temporary files. Yield their paths by destination."""
    with ExitStack() as stack:
        paths = [exam.directory / name for name in TABLE_FILENAMES]
        staged_paths = {path: stack.enter_context(reserve_temporary_path(path)) for path in paths}
        answers_path, csv_path, xlsx_path = staged_paths.values()
        with exam.read_transaction():
            results = register(exam)
            register_rows = build_register_rows([question.id for question in exam.key.questions], results)
            write_csv(answers_path, _iter_answer_rows(exam, results))
        write_csv(csv_path, register_rows)
        write_xlsx(xlsx_path, "Marks", register_rows)
        yield staged_paths


def format_reason(
    reason: str,
    status: str,
    proposed: float | None,
    marks: float | None,
    comment: str,
    ticks: Sequence[RubricTick] = (),
) -> str:
    """Return the reason for the mark that counts, then `comment`. `reason` explains only `proposed`."""
    if status == "blank":
        reason = _NOT_ATTEMPTED
    elif status == "review" and marks is None and reason == _BLANK_PROPOSAL:
        reason = _NOT_FOUND
    elif ticks:
        reason = explain_ticks(ticks) or _MARKED_BY_TEACHER
    elif marks is not None and (marks != proposed or reason == _NO_PROPOSAL):
        reason = _MARKED_BY_TEACHER
    return join_messages([reason, comment], "\n") if comment else reason


def get_page_numbers(booklet_page_ids: Sequence[int], answer_page_ids: Collection[int]) -> list[int]:
    """Return the ascending positions, from 1, of an answer's pages among the booklet's active pages."""
    return [number for number, page_id in enumerate(booklet_page_ids, 1) if page_id in answer_page_ids]


def _iter_answer_rows(exam: Exam, results: Sequence[StudentResult]) -> Iterator[list[CellValue]]:
    yield list(ANSWER_COLUMNS)
    key = exam.key
    for result in results:
        summaries: dict[str, AnswerSummary] = {}
        page_ids = []
        if result.booklet is not None:
            page_ids = pages.list_active_page_ids(exam.database, result.booklet)
            items = answer_reports.list_answer_summaries(exam.database, result.booklet)
            summaries = {item.question_id: item for item in items}
        for question in key.questions:
            mark = result.marks[question.id]
            cells: dict[str, CellValue] = {
                "student": result.student,
                "question": question.id,
                "marks": mark.marks,
                "max": (key.find_set_question(question.id, result.paper_set) or question).marks,
                "status": mark.status,
            }
            if mark.status == "absent":
                cells["reason"] = Message("answers.student_absent")
            else:
                cells |= _build_answer_cells(summaries[question.id], mark.status, page_ids)
            yield [cells.get(column) for column in ANSWER_COLUMNS]


def _build_answer_cells(answer: AnswerSummary, status: str, page_ids: Sequence[int]) -> dict[str, CellValue]:
    proposed = answer.proposed_marks if answer.is_scored else None
    reason = answer.reason if answer.is_scored else Message("answers.not_scored_yet")
    reason = format_reason(reason, status, proposed, answer.marks, answer.comment, answer.ticks)
    return {
        "text": answer.text,
        "score": answer.score if answer.is_scored else None,
        "proposed": proposed,
        "confidence": answer.confidence if answer.is_scored else None,
        "reason": f"{reason} {answer.flag}".rstrip(),
        "pages": " ".join(map(str, get_page_numbers(page_ids, answer.page_ids))),
    }
