"""Decide which student each row of a typed table is about, without merging or overwriting a namesake."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, groupby

from inkgrade.common.tables import Table, TableError, TableRow, reject_lost_characters
from inkgrade.exam.booklets import create_booklet, find_booklet
from inkgrade.exam.repositories.booklets import get_booklet, list_ids_by_identity
from inkgrade.exam.repositories.typed_sources import (
    TypedSource,
    list_sources_by_booklet,
    list_sources_by_label,
    store_source,
)
from inkgrade.exam.roster import NAME_HEADINGS, ROLL_HEADINGS, Roster, normalize_name
from inkgrade.exam.store import Exam
from inkgrade.extraction.labels import normalize_digits
from inkgrade.messages import Message

# The columns that may identify a student besides the one that names the booklet. Their names are stored.
IDENTIFIER_COLUMNS = {
    "other roll": ["roll", *ROLL_HEADINGS],
    "class": ["standard", "std", "తరగతి", "ټولګی"],
    "section": ["division", "sec"],
    "email": ["email address"],
    "other name": ["name", *NAME_HEADINGS],
}
_MAX_LISTED_ROWS = 5


@dataclass
class TypedStudent:
    label: str  # the student column, as first spelled
    identifiers: dict[str, str]  # by column, without empty cells
    rows: list[TableRow] = field(default_factory=list)
    has_namesake: bool = False  # in the same table

    @property
    def qualified_name(self) -> str:
        """A name such as `Sai (27)`, which the roster can still match."""
        roll, values = self.identifiers.get("other roll"), self.identifiers.values()
        return f"{self.label} ({roll or ' '.join(values)})" if values else self.label


@dataclass(frozen=True)
class TableOrigin:
    name: str  # as it was given
    class_name: str  # from its path; may be empty
    concurrent_names: Collection[str]  # the tables that neither precede nor follow it, as they came together


@dataclass(frozen=True)
class Overwrites:
    """What a table would change in a booklet's earlier typed answers and imported marks."""

    overlap_count: int  # questions for which both give something, equal or not
    changed_text_count: int
    changed_mark_count: int


def group_rows(table: Table) -> list[TypedStudent]:
    """Return the table's students. Rows with no student have the label "". Raise TableError if ambiguous."""
    reject_lost_characters(table, ["student"])
    columns = [
        name for name in IDENTIFIER_COLUMNS if name in table.columns and not _numbers_rows(table, name)
    ]
    students_by_label: defaultdict[str, list[TypedStudent]] = defaultdict(list)
    indices = [table.columns[name] for name in ("student", *columns)]
    # A student's rows are usually consecutive, so their identifying cells are parsed once.
    for _, group in groupby(table.rows, lambda row: [row.cells[index : index + 1] for index in indices]):
        rows = list(group)
        row = rows[0]
        label = " ".join(row["student"].removeprefix("'").split())
        identifiers = {name: row[name].removeprefix("'") for name in columns if row[name]}
        namesakes = students_by_label[normalize_name(unicodedata.normalize("NFKC", label)).rstrip(".,")]
        # An identifier may be typed in a student's first row only, so the latest student has priority.
        student = next(
            (item for item in namesakes if not _has_conflicting_identifiers(item.identifiers, identifiers)),
            None,
        )
        if student is None:
            student = TypedStudent(label, {})
        else:
            namesakes.remove(student)
        namesakes.insert(0, student)
        student.identifiers = identifiers | student.identifiers
        student.rows += rows
    for label, namesakes in students_by_label.items():
        if label and len(namesakes) > 1:
            _separate_namesakes(namesakes)
    students = (student for namesakes in students_by_label.values() for student in namesakes)
    return sorted(students, key=lambda student: student.rows[0].number)


def find_or_create_booklet(exam: Exam, roster: Roster, student: TypedStudent) -> int:
    """Raise TableError if `student` fits several booklets. Call inside a transaction."""
    if not student.identifiers and (booklet_id := find_booklet(exam, student.label)):
        return booklet_id
    sources = list_sources_by_label(exam.database, normalize_name(student.label))
    other_ids = {
        item.booklet_id
        for item in sources
        if _has_conflicting_identifiers(item.identifiers, student.identifiers)
    }
    fitting = [item for item in sources if item.booklet_id not in other_ids]
    confirmed = [item for item in fitting if item.identifiers.keys() & student.identifiers.keys()]
    booklet_ids = sorted({item.booklet_id for item in confirmed or ([] if student.has_namesake else fitting)})
    if len(booklet_ids) == 1:
        return booklet_ids[0]
    if booklet_ids:
        names = [get_booklet(exam.database, booklet_id).student for booklet_id in booklet_ids]
        row_number = student.rows[0].number
        raise TableError(
            Message("identity.row_ambiguous", row=row_number, student=student.label, booklets=names)
        )
    needs_qualifier = student.has_namesake or other_ids or _roll_changes_match(roster, student)
    name = student.qualified_name if needs_qualifier else student.label
    member = roster.find_by_label(name)
    member_ids = list_ids_by_identity(exam.database, member.identity) if member else []
    booklet_id = find_booklet(exam, name) or (member_ids[0] if len(member_ids) == 1 else None)
    return booklet_id if booklet_id and booklet_id not in other_ids else create_booklet(exam, roster, name)


def record_source(
    exam: Exam, booklet_id: int, student: TypedStudent, origin: TableOrigin, overwrites: Overwrites
) -> None:
    """Raise TableError if the table seems to overwrite another student's data, and not to correct it."""
    label = normalize_name(student.label)
    for source in list_sources_by_booklet(exam.database, booklet_id):
        if _is_other_student(source, student, origin, overwrites):
            rows = [str(row.number) for row in student.rows]
            rows[_MAX_LISTED_ROWS:] = ["..."] * (len(rows) > _MAX_LISTED_ROWS)
            raise TableError(
                Message(
                    "identity.table_overwrites", rows=rows, student=student.label, table=source.table_name
                )
            )
    store_source(
        exam.database, TypedSource(booklet_id, origin.name, origin.class_name, label, student.identifiers)
    )


def _is_other_student(
    source: TypedSource, student: TypedStudent, origin: TableOrigin, overwrites: Overwrites
) -> bool:
    if not overwrites.overlap_count or source.identifiers.keys() & student.identifiers.keys():
        return False  # nothing is lost, or a second identifier confirms the student
    if source.class_name and origin.class_name and source.class_name != origin.class_name:
        return True
    if source.table_name == origin.name:
        return False
    if source.table_name in origin.concurrent_names:
        return bool(overwrites.changed_text_count or overwrites.changed_mark_count)
    # A correction resembles what it corrects.
    return overwrites.changed_text_count >= max(2, overwrites.overlap_count / 2)


def _numbers_rows(table: Table, column: str) -> bool:
    """Return whether `column` is an `id` that counts the rows."""
    is_id = table.header[column].casefold() == "id"
    return is_id and [row[column] for row in table.rows] == [str(n + 1) for n in range(len(table.rows))]


def _separate_namesakes(namesakes: Sequence[TypedStudent]) -> None:
    """Namesakes answer the same questions. Otherwise an identifier of one student is probably mistyped."""
    questions = [{row["question"] for row in student.rows} for student in namesakes]
    for first, second in combinations(range(min(len(namesakes), _MAX_LISTED_ROWS)), 2):
        if questions[first].isdisjoint(questions[second]):
            first_row, row = sorted(namesakes[index].rows[0].number for index in (first, second))
            label = namesakes[first].label
            raise TableError(Message("identity.rows_contradict", first_row=first_row, row=row, student=label))
    for student in namesakes:
        student.has_namesake = True


def _roll_changes_match(roster: Roster, student: TypedStudent) -> bool:
    """Return whether the roll number contradicts the roster's match for the name, or supplies one."""
    if "other roll" not in student.identifiers:
        return False
    member, qualified_member = map(roster.find_by_label, (student.label, student.qualified_name))
    if member is None:
        return qualified_member is not None
    is_named_by_roll = not _has_conflicting_identifiers({"": member.roll}, {"": student.label})
    has_other_roll = _has_conflicting_identifiers({"": member.roll}, {"": student.identifiers["other roll"]})
    return bool(member.roll) and has_other_roll and not is_named_by_roll


def _has_conflicting_identifiers(first: Mapping[str, str], second: Mapping[str, str]) -> bool:
    return any(
        first[name] != second[name]
        and _normalize_identifier(first[name]) != _normalize_identifier(second[name])
        for name in first.keys() & second.keys()
    )


def _normalize_identifier(value: str) -> str:
    return "".join(normalize_digits(normalize_name(value)).removesuffix(".0").split()).lstrip("0")
