"""The public functions, which take exam directories and write files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from inkgrade.common.atomic import reserve_temporary_path
from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.errors import InkgradeError
from inkgrade.exam.analysis.class_analysis import (
    DEFAULT_TARGET_PERCENTAGE,
    ClassAnalysis,
    analyze_class,
    build_analysis_sheets,
)
from inkgrade.exam.analysis.combined import CombinedRegister, build_combined_rows, combine_registers
from inkgrade.exam.analysis.student_reports import build_student_reports
from inkgrade.exam.booklets import find_booklet
from inkgrade.exam.exports import ExportResult, update_marks
from inkgrade.exam.grades import set_boundaries
from inkgrade.exam.outputs import install_output, validate_output_path
from inkgrade.exam.results import write_tables
from inkgrade.exam.store import (
    TABLE_FILENAMES,
    Exam,
    is_exam,
    is_writable_exam,
    open_exam,
    open_exam_snapshot,
    translate_storage_errors,
)
from inkgrade.export.report_pdf import write_report_pdf
from inkgrade.export.spreadsheets import write_csv, write_workbook, write_xlsx
from inkgrade.marking.language.tokens import quote_text
from inkgrade.messages import Message


def set_grade_boundaries(directory: str | PathLike[str], grades: str, *, marker: str = "") -> list[str]:
    """Store `grades`, such as "A 80, B 60, F 0", and rewrite the exam's tables. Return notes about them."""
    with open_exam(Path(directory)) as exam:
        set_boundaries(exam, grades, marker)
        update_marks(exam)
        return write_tables(exam)


def analyze_exam(
    directory: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    target: float = DEFAULT_TARGET_PERCENTAGE,
) -> ClassAnalysis:
    """Return the item analysis, attainment and grade counts. With `out`, also write them as XLSX."""
    with _open_updated_exam(Path(directory)) as exam:
        analysis = analyze_class(exam, target)
        if out:
            sheets = build_analysis_sheets(analysis)
            notes = _write_output(exam, Path(out), {".xlsx": lambda path: write_workbook(path, sheets)})
            analysis = replace(analysis, notes=(*analysis.notes, *notes))
        return analysis


def write_student_reports(
    directory: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    lang: str | None = None,
    student: str | None = None,
    progress: ProgressCallback = ignore_progress,
) -> ExportResult:
    """Write a PDF with one page for each student who has a total, or only for `student`."""
    with _open_updated_exam(Path(directory)) as exam:
        booklet_id = None if student is None else find_booklet(exam, student)
        if student is not None and booklet_id is None:
            raise InkgradeError(Message("results.student_not_found", student=quote_text(student)))
        reports, notes = build_student_reports(exam, lang, booklet_id)
        path = Path(out or exam.directory / (f"report-{booklet_id}.pdf" if booklet_id else "reports.pdf"))
        notes += _write_output(
            exam, path, {".pdf": lambda staged: write_report_pdf(staged, reports, progress)}
        )
        return ExportResult((path,), tuple(notes))


def combine_exams(
    *directories: str | PathLike[str],
    weights: Sequence[float] | None = None,
    grades: str = "",
    out: str | PathLike[str] | None = None,
) -> CombinedRegister:
    """Return each student's weighted percentage over the exams. With `out`, also write it as XLSX or CSV."""
    with ExitStack() as stack:
        exams = [stack.enter_context(_open_updated_exam(Path(directory))) for directory in directories]
        combined = combine_registers(exams, weights, grades)
        if out:
            rows = build_combined_rows(combined)
            notes = _write_output(
                exams[0],
                Path(out),
                {
                    ".xlsx": lambda path: write_xlsx(path, "Marks", rows),
                    ".csv": lambda path: write_csv(path, rows),
                },
            )
            combined = replace(combined, notes=(*combined.notes, *notes))
        return combined


@contextmanager
def _open_updated_exam(directory: Path) -> Iterator[Exam]:
    is_read_only = is_exam(directory) and not is_writable_exam(directory)
    with (open_exam_snapshot if is_read_only else open_exam)(directory) as exam:
        update_marks(exam)
        yield exam


def _write_output(exam: Exam, path: Path, writers: dict[str, Callable[[Path], None]]) -> list[str]:
    """`writers` has a function for each accepted suffix. Return a note if an existing file was kept."""
    validate_output_path(path)
    if path.name.casefold() in TABLE_FILENAMES and is_exam(path.parent):
        raise InkgradeError(Message("outputs.path_reserved", path=str(path)))
    if path.suffix.lower() not in writers:
        raise InkgradeError(Message("results.wrong_suffix", path=str(path), suffixes=list(writers)))
    with translate_storage_errors(path), reserve_temporary_path(path) as staged_path:
        writers[path.suffix.lower()](staged_path)
        return install_output(exam, staged_path, path)
