"""Import tables of typed answers, or of a grader's own marks."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from inkgrade.common.tables import TableError, TableRow, parse_number, read_table
from inkgrade.errors import InkgradeError
from inkgrade.exam.answer_changes import apply_answer_change
from inkgrade.exam.ingestion import typed_students
from inkgrade.exam.ingestion.originals import describe_intake_error, store_original
from inkgrade.exam.ingestion.typed_students import Overwrites, TableOrigin, TypedStudent
from inkgrade.exam.repositories import answers
from inkgrade.exam.repositories.answers import AnswerRecord
from inkgrade.exam.repositories.booklets import mark_booklet_typed
from inkgrade.exam.repositories.files import FileRecord, insert_file, list_table_versions
from inkgrade.exam.repositories.paper_sets import set_typed_set
from inkgrade.exam.roster import NAME_HEADINGS, ROLL_HEADINGS, Roster, members
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import Exam
from inkgrade.extraction.student_names import find_class_name
from inkgrade.marking.key import Key, Question
from inkgrade.marking.key.columns import SET_HEADINGS
from inkgrade.marking.language.tokens import quote_text
from inkgrade.messages import Message, join_messages
from inkgrade.scans.files import Scan

_COLUMNS = {
    "student": [*ROLL_HEADINGS[:-1], "roll", "name", *NAME_HEADINGS, "విద్యార్థి", "id"],
    "question": ["question number", "question no", "question id", "q no", "qn", "q", "ప్రశ్న", "پوښتنه"],
    "answer": ["answers", "response", "student answer", "జవాబు", "సమాధానం", "ځواب"],
    "marks": ["mark", "marks given", "marks awarded", "marks obtained", "మార్కులు", "نمرې"],
    "status": [],
    "proposed": [],
    "set": SET_HEADINGS,
    **typed_students.IDENTIFIER_COLUMNS,
}
_MAX_LISTED_PROBLEMS = 10


@dataclass
class TypedEntry:
    """What a table gives for one student and one question."""

    texts: list[str] = field(default_factory=list)
    marks: float | None = None


@dataclass(frozen=True)
class TypedTable:
    entries: list[tuple[TypedStudent, dict[str, TypedEntry]]]  # each student's, by question id
    has_answer_column: bool


def import_table(exam: Exam, file: Scan, grader_name: str, concurrent_names: Collection[str] = ()) -> int:
    """Apply all of the table or none of it, and return its file id.

    Only cells that differ from its last version apply, so it never reverts a correction by another table.
    """
    original = store_original(exam, file)
    with exam.write_transaction():
        versions = list_table_versions(exam.database, original)
        latest = next(iter(versions), None)
        is_unchanged = latest is not None and latest.original.sha256 == original.sha256
        if latest and is_unchanged and (latest.is_dismissed or not latest.original.problem):
            return latest.id
        exam.record_change(grader_name, "file", None, {"name": original.name})
        if not original.problem:
            class_name = find_class_name(PurePosixPath(file.source.replace("\\", "/")))
            origin = TableOrigin(original.name, class_name, concurrent_names)
            try:
                table = read_typed_table(exam.directory / original.stored_path, exam.key)
                with exam.database.savepoint():
                    _store_table(exam, table, versions, origin, grader_name or original.name)
            except TableError as error:
                original = replace(original, problem=error.cause_message)
            except InkgradeError:
                raise
            except Exception as error:
                original = replace(original, problem=describe_intake_error(error))
        return insert_file(exam.database, "table", original)


def read_typed_table(path: Path, key: Key) -> TypedTable:
    """Raise TableError for any invalid row, because skipping it would turn an answer into a blank."""
    table = read_table(path, _COLUMNS, ["student", "question"])
    if not table.columns.keys() & {"answer", "marks"}:
        raise TableError(Message("pages.table_lacks_columns"))
    typed_table = TypedTable([], has_answer_column="answer" in table.columns)
    errors = {}
    for student in typed_students.group_rows(table):
        entries: dict[str, TypedEntry] = {}
        set_name = _find_set_name(student, key)
        for row in student.rows:
            try:
                _validate_set(row, key, set_name)
                _add_row(
                    entries,
                    row,
                    key.select_set(set_name) if set_name else key,
                    student.label,
                    typed_table.has_answer_column,
                )
            except TableError as error:
                errors[row.number] = error.message
        if entries:
            typed_table.entries.append((student, entries))
    problems = [errors[row_number] for row_number in sorted(errors)]
    if (omitted_count := len(problems) - _MAX_LISTED_PROBLEMS) > 0:
        problems[_MAX_LISTED_PROBLEMS:] = [Message("pages.more_invalid_rows", count=omitted_count)]
    if problems:
        raise TableError(Message("pages.table_rejected", problems=join_messages(problems)))
    if not typed_table.entries:
        raise TableError(Message("pages.table_is_empty"))
    return typed_table


def _find_set_name(student: TypedStudent, key: Key) -> str:
    """The set may be typed in only one of a student's rows."""
    return key.find_set_name(next((row["set"] for row in student.rows if row["set"]), "")) or ""


def _validate_set(row: TableRow, key: Key, student_set: str) -> None:
    if not (key.set_names and row["set"]):
        return
    name = key.find_set_name(row["set"])
    if name is None:
        problem = Message("sets.unknown_set", name=quote_text(row["set"]), names=key.set_names)
        raise TableError(Message("sets.row_problem", row=row.number, problem=problem))
    if student_set not in ("", name):
        problem = Message("sets.sources_differ", name=student_set, other_name=name)
        raise TableError(Message("sets.row_problem", row=row.number, problem=problem))


def _add_row(
    entries: dict[str, TypedEntry], row: TableRow, key: Key, student: str, has_answer_column: bool
) -> None:
    if not student:
        raise TableError(Message("pages.row_lacks_student", row=row.number))
    # Some programs save a column of integers as 1.0, 2.0, and so on.
    label = row["question"]
    question = key.find_question(label) or key.find_question(label.removesuffix(".0"))
    if question is None:
        raise TableError(Message("pages.row_unknown_question", row=row.number, question=quote_text(label)))
    # If the student's set is not known yet, a mark may be in the range of any set's question.
    variants = [key.find_set_question(question.id, name) or question for name in key.set_names] or [question]
    marks = _parse_marks(row, variants)
    if marks is None and not has_answer_column:
        return
    entry = entries.setdefault(question.id, TypedEntry())
    if marks is not None:
        if entry.marks not in (None, marks):
            raise TableError(
                Message("pages.row_conflicting_mark", row=row.number, student=student, question=question.id)
            )
        entry.marks = marks
    if row["answer"] and row["answer"] not in entry.texts:
        entry.texts.append(row["answer"])


def _parse_marks(row: TableRow, variants: Sequence[Question]) -> float | None:
    """Return None if the row has no mark by a grader."""
    marks = parse_number(row["marks"])
    is_undecided_export_row = "proposed" in row.columns and row["status"] not in ("", "confirmed")
    if is_undecided_export_row and marks == parse_number(row["proposed"]):
        # In a copy of answers.csv, a mark equal to the proposal is the scorer's, unless it was left empty
        # for review and a grader filled it in.
        return marks if row["status"] == "review" else None
    if row["marks"] in ("", "-"):
        return None
    max_marks = max(question.marks for question in variants)
    if marks is None or not any(question.min_marks <= marks <= question.marks for question in variants):
        raise TableError(
            Message(
                "pages.row_invalid_mark", row=row.number, marks=quote_text(row["marks"]), max_marks=max_marks
            )
        )
    return round(marks, 6)


def _load_earlier_entries(
    exam: Exam, table: TypedTable, versions: Sequence[FileRecord]
) -> dict[str, dict[str, TypedEntry]]:
    """Map the id of each student in `table` to their entries in the newest of `versions` that lists them."""
    missing_ids = {_get_student_id(student) for student, _ in table.entries}
    entries_by_student = {}
    for version in versions:
        if missing_ids and not version.original.problem:
            with suppress(TableError, OSError):  # it may not fit the current key
                earlier = read_typed_table(exam.directory / version.original.stored_path, exam.key)
                for student, entries in earlier.entries:
                    if (student_id := _get_student_id(student)) in missing_ids:
                        missing_ids.remove(student_id)
                        entries_by_student[student_id] = entries
    return entries_by_student


def _get_student_id(student: TypedStudent) -> str:
    return repr((student.label, student.identifiers))


def _keep_corrections(entry: TypedEntry, earlier: TypedEntry | None, record: AnswerRecord) -> TypedEntry:
    """Replace each value that has not changed since `earlier` with the one that tables last gave."""
    if earlier is None:
        return entry
    has_known_texts = record.typed_texts and entry.texts == earlier.texts
    has_known_marks = record.imported_marks is not None and entry.marks == earlier.marks
    return TypedEntry(
        list(record.typed_texts) if has_known_texts else entry.texts,
        record.imported_marks if has_known_marks else entry.marks,
    )


def _store_table(
    exam: Exam, table: TypedTable, versions: Sequence[FileRecord], origin: TableOrigin, grader_name: str
) -> None:
    roster = Roster(members(exam))
    earlier_entries = _load_earlier_entries(exam, table, versions)
    for student, table_entries in table.entries:
        booklet_id = typed_students.find_or_create_booklet(exam, roster, student)
        records = {item.question_id: item for item in answers.list_booklet_answers(exam.database, booklet_id)}
        earlier = earlier_entries.get(_get_student_id(student), {})
        entries = {
            question_id: _keep_corrections(entry, earlier.get(question_id), records[question_id])
            for question_id, entry in table_entries.items()
        }
        typed_students.record_source(exam, booklet_id, student, origin, _count_overwrites(entries, records))
        # A table of marks alone does not imply that the questions it omits were not attempted.
        has_texts = any(entry.texts for entry in entries.values())
        has_marks = any(entry.marks is not None for entry in entries.values())
        needs_extraction = (has_texts or not has_marks) and mark_booklet_typed(exam.database, booklet_id)
        if set_name := _find_set_name(student, exam.key):
            needs_extraction |= set_typed_set(exam.database, booklet_id, set_name)
        for question_id, entry in entries.items():
            record = records[question_id]
            new_marks = None if entry.marks == record.imported_marks else entry.marks
            if table.has_answer_column and tuple(entry.texts) != record.typed_texts:
                needs_extraction = True
                answers.set_typed_texts(exam.database, record.id, entry.texts)
                if new_marks is not None and record.transcript is None:
                    # The mark is for the new text, so the change of text must not flag it.
                    answers.clear_attempts(exam.database, record.id)
            if new_marks is not None:
                _import_marks(exam, record, new_marks, origin.name, grader_name)
        if needs_extraction:
            invalidate_booklet(exam, booklet_id)


def _count_overwrites(entries: Mapping[str, TypedEntry], records: Mapping[str, AnswerRecord]) -> Overwrites:
    texts = {
        id: tuple(entry.texts) != records[id].typed_texts
        for id, entry in entries.items()
        if entry.texts and records[id].typed_texts
    }
    marks = {
        id: entry.marks != records[id].imported_marks
        for id, entry in entries.items()
        if None not in (entry.marks, records[id].imported_marks)
    }
    return Overwrites(len(texts.keys() | marks.keys()), sum(texts.values()), sum(marks.values()))


def _import_marks(exam: Exam, record: AnswerRecord, marks: float, table_name: str, grader_name: str) -> None:
    """A table may correct an imported mark. A different mark from the web app is kept and flagged."""
    answers.set_imported_marks(exam.database, record.id, marks)
    if record.marks in (None, record.imported_marks):
        apply_answer_change(
            exam, record, grader_name, "import", {"marks": marks, "grader_name": grader_name, "flag": ""}
        )
    elif record.marks != marks:
        flag = Message("pages.table_mark_differs", table=table_name, marks=f"{marks:g}")
        apply_answer_change(exam, record, grader_name, "import", {"flag": flag})
