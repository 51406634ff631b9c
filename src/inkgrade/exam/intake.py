"""Add scans and tables to an exam. Pages are read later, by `pipeline.process`."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.common.tables import TABLE_SUFFIXES
from inkgrade.exam.ingestion.copied_scans import copy_scan
from inkgrade.exam.ingestion.rescans import find_predecessors
from inkgrade.exam.ingestion.scans import ScanRegistrar
from inkgrade.exam.ingestion.typed_tables import import_table
from inkgrade.exam.repositories.booklets import get_booklet
from inkgrade.exam.repositories.files import SplitMode, get_file, get_max_file_id, list_failed_files
from inkgrade.exam.roster import Roster, members
from inkgrade.exam.store import Exam, is_exam
from inkgrade.extraction.student_names import infer_students
from inkgrade.messages import Message
from inkgrade.scans.files import SCAN_SUFFIXES, Scan, find_scans

__all__ = ["IntakeResult", "SplitMode", "add_files"]

_EXAM_SUBDIRECTORIES = ("originals", "cache", "marked")


@dataclass(frozen=True)
class IntakeResult:
    new: int  # the number of usable files that are new or changed
    files: tuple[int, ...]  # the id of every input file
    failures: tuple[str, ...]  # each names a file and says what to do


def add_files(
    exam: Exam,
    inputs: Iterable[Path],
    marker: str = "",
    *,
    split: SplitMode | None = None,
    booklet: int | None = None,
    skip: Collection[Path] = (),
    report: ProgressCallback = ignore_progress,
) -> IntakeResult:
    """Copy files, directories and ZIP archives into the exam, except `skip` and files that it already has.

    A scan's name identifies its student, unless `booklet` takes all scans or `split` makes them bundles.
    A file that cannot be used is listed in `failures` and does not affect the others.
    """
    input_files = _collect_input_files([Path(path) for path in inputs], {path.resolve() for path in skip})
    scans = [file for file in input_files if not _is_table(file)]
    students = _assign_students(exam, scans, split, booklet)
    copied_scans = []
    for done, (scan, student) in enumerate(zip(scans, students, strict=True), 1):
        copied_scans.append(copy_scan(exam, scan, student))
        report(Message("pages.stage_copying_files"), done, len(scans))
    predecessors = find_predecessors(exam, copied_scans) if booklet is None else [None] * len(scans)
    # One transaction, so that no reader sees a booklet or bundle with only some of its pages.
    with exam.write_transaction():
        registrar = ScanRegistrar(exam, marker, split, booklet)
        file_ids = registrar.register_scans(copied_scans, predecessors)
    file_ids += _import_tables(exam, list(filter(_is_table, input_files)), marker)
    records = [get_file(exam.database, file_id) for file_id in file_ids]
    return IntakeResult(
        new=sum(file.id > registrar.max_earlier_file_id and not file.original.problem for file in records),
        files=tuple(file_ids),
        failures=tuple(
            Message("pages.named_problem", name=file.original.name, problem=file.original.problem)
            for file in records
            if file.original.problem and not file.is_dismissed
        ),
    )


def _import_tables(exam: Exam, tables: list[Scan], grader_name: str) -> list[int]:
    """A table may correct one from an earlier call. Within one call, even a repeated one, none does."""
    max_earlier_file_id = get_max_file_id(exam.database)
    failed_names = {file.original.name for file in list_failed_files(exam.database)}
    all_names = {table.name for table in tables}
    new_names: set[str] = set()
    file_ids = []
    for table in tables:
        file_ids.append(
            import_table(exam, table, grader_name, all_names if table.name in failed_names else new_names)
        )
        if file_ids[-1] > max_earlier_file_id:
            new_names.add(table.name)
    return file_ids


def _is_table(file: Scan) -> bool:
    return PurePosixPath(file.name).suffix.lower() in TABLE_SUFFIXES


def _assign_students(
    exam: Exam, scans: list[Scan], split_mode: SplitMode | None, booklet_id: int | None
) -> list[str | None]:
    """Return each scan's student, or None for a scan that belongs to a bundle."""
    if booklet_id is not None:
        return [get_booklet(exam.database, booklet_id).student] * len(scans)
    if split_mode:
        return [None] * len(scans)
    roster = Roster(members(exam))
    return infer_students(scans, lambda name: bool(roster.find_by_label(name)))


def _collect_input_files(inputs: list[Path], skipped_paths: set[Path]) -> list[Scan]:
    """List each file once. The outputs of an exam directory among `inputs` count only if named explicitly."""
    explicit_paths = {path.resolve() for path in inputs}
    is_exam_by_directory: dict[Path, bool] = {}
    unique_files: dict[tuple[Path, str | None], Scan] = {}
    for file in find_scans(inputs):
        path = file.path.resolve()
        for directory in path.parents[:2]:
            if directory not in is_exam_by_directory:
                is_exam_by_directory[directory] = is_exam(directory)
        is_exam_output = (
            path.parent.name in _EXAM_SUBDIRECTORIES and is_exam_by_directory[path.parent.parent]
        ) or (is_exam_by_directory[path.parent] and path.suffix.lower() not in SCAN_SUFFIXES)
        if path not in skipped_paths and (path in explicit_paths or not is_exam_output):
            unique_files.setdefault((path, file.member), file)
    return list(unique_files.values())
