"""Fill in the grading worksheet of a Moodle assignment. Only Moodle knows each row's Identifier."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from inkgrade.common.tables import MissingColumnsError, Table, TableError, TableRow, parse_number, read_table
from inkgrade.export.register import StudentResult
from inkgrade.export.spreadsheets import format_number, write_verbatim_csv
from inkgrade.messages import Message

_STUDENT_COLUMNS = ("ID number", "Username", "Email address", "Full name")
_COLUMNS: dict[str, list[str]] = {
    name: []
    for name in ("Identifier", *_STUDENT_COLUMNS, "Grade", "Maximum grade", "Scale", "Grade can be changed")
}
_MAX_LISTED_STUDENTS = 10


def fill_worksheet(
    worksheet: Path,
    path: Path,
    maximum: float,
    results: Sequence[StudentResult],
    find_result: Callable[[str], StudentResult | None],
) -> list[str]:
    """Copy `worksheet` to `path` with each total in the Grade column. Return notes for the teacher."""
    table = _read_worksheet(worksheet)
    matches = [_match_row(row, find_result) for row in table.rows]
    row_counts = Counter(
        result.student for result, is_contradictory in matches if result and not is_contradictory
    )
    rows = [table.header.cells]
    notes, matched_students, locked_students = set(), set(), []
    for row, (result, is_contradictory) in zip(table.rows, matches, strict=True):
        cells = [*row.cells, *[""] * (len(table.header.cells) - len(row.cells))]
        rows.append(cells)
        if result is None or is_contradictory or result.total is None or row_counts[result.student] > 1:
            continue
        matched_students.add(result.student)
        if row["Grade can be changed"].casefold() == "no":
            locked_students.append(row["Full name"] or result.student)
            continue
        row_maximum = parse_number(row["Maximum grade"]) or maximum
        grade = min(row_maximum, round(result.total * row_maximum / (maximum or 1), 2))
        cells[table.columns["Grade"]] = format_number(grade)
        if row_maximum != maximum:
            notes.add(
                Message(
                    "export.moodle_scaled", exam_maximum=f"{maximum:g}", assignment_maximum=f"{row_maximum:g}"
                )
            )
    # Moodle stores each feedback cell as it is uploaded, so an escaping apostrophe would reach the student.
    write_verbatim_csv(path, rows)

    if contradictory_rows := [
        f"{row.number} ({row['Full name'] or row['Identifier']})"
        for row, (result, is_contradictory) in zip(table.rows, matches, strict=True)
        if result and is_contradictory and not row_counts[result.student]  # otherwise a namesake's row
    ]:
        notes.add(Message("lms.moodle_contradictory_rows", rows=format_student_list(contradictory_rows)))
    if locked_students:
        notes.add(Message("lms.moodle_locked", students=format_student_list(locked_students)))
    if unmatched := [
        result.student
        for result in results
        if result.total is not None and result.student not in matched_students
    ]:
        students = format_student_list(unmatched)
        notes.add(Message("export.moodle_unmatched", count=len(unmatched), students=students))
    return sorted(notes)


def format_student_list(students: Sequence[str]) -> str:
    return ", ".join(students[:_MAX_LISTED_STUDENTS]) + " ..." * (len(students) > _MAX_LISTED_STUDENTS)


def _read_worksheet(worksheet: Path) -> Table:
    try:
        table = read_table(worksheet, _COLUMNS, ["Identifier", "Grade"])
    except MissingColumnsError as error:
        # Moodle expects the headings in the uploader's language, so translating them by hand does not work.
        raise TableError(Message("lms.moodle_headings", file_name=worksheet.name)) from error
    if "Scale" in table.columns:
        raise TableError(Message("export.moodle_scale", file_name=worksheet.name))
    if not table.columns.keys() & set(_STUDENT_COLUMNS):
        raise TableError(Message("export.moodle_anonymous", file_name=worksheet.name))
    return table


def _match_row(
    row: TableRow, find_result: Callable[[str], StudentResult | None]
) -> tuple[StudentResult | None, bool]:
    """Return the result that one of the row's identifiers matches, and whether another contradicts it."""
    matches = {
        column: result for column in _STUDENT_COLUMNS if row[column] and (result := find_result(row[column]))
    }
    if not matches:
        return None, False
    result = next(iter(matches.values()))
    has_same_email = "Email address" in matches
    is_contradictory = (
        any(other is not result for other in matches.values())
        or (row["Email address"] and result.email and not has_same_email)
        # A school's roll numbers need not be Moodle's ID numbers, but then only an address proves the match.
        or (row["ID number"] and result.roll and not (matches.keys() - {"Full name"}))
        or not _are_names_compatible(row["Full name"], result.name, has_same_email)
    )
    return result, bool(is_contradictory)


def _are_names_compatible(first: str, second: str, has_same_email: bool) -> bool:
    """Allow initials and omitted words. With `has_same_email`, one common word is sufficient."""
    shorter, longer = sorted(
        (re.findall(r"[^\s.,_-]+", name.casefold()) for name in (first, second)), key=len
    )
    if not shorter or (min(shorter[0]) < "\u0250") != (min(longer[0]) < "\u0250"):
        return True  # a Latin spelling cannot be compared with one in another script
    has_counterpart = [
        any(word == other or word == other[0] or other == word[0] for other in longer) for word in shorter
    ]
    return any(has_counterpart) if has_same_email else all(has_counterpart)
