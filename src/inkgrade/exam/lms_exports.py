"""Export totals to a learning management system (LMS), only for students whose identity is certain."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from inkgrade.exam.repositories.booklets import list_unsettled_booklets
from inkgrade.exam.roster import Roster, RosterMember, members
from inkgrade.exam.store import Exam
from inkgrade.export.canvas import write_canvas
from inkgrade.export.moodle import fill_worksheet, format_student_list
from inkgrade.export.register import StudentResult
from inkgrade.messages import Message


def write_lms_file(
    exam: Exam, results: list[StudentResult], path: Path, worksheet: str | PathLike[str] | None
) -> list[str]:
    """Fill in Moodle's `worksheet`, or with None write Canvas's file. Return notes for the teacher."""
    results, notes = _withhold_uncertain_totals(exam, results)
    if worksheet:
        return notes + _fill_moodle_worksheet(exam, results, Path(worksheet), path)
    canvas_ids = {member.roll: member.canvas_id for member in members(exam) if member.canvas_id}
    write_canvas(path, exam.title, exam.key.maximum, results, canvas_ids)
    return notes


def _withhold_uncertain_totals(
    exam: Exam, results: list[StudentResult]
) -> tuple[list[StudentResult], list[str]]:
    """Return one result for each student, and a note for the totals that were removed."""
    notes: list[str] = []
    unconfirmed = {
        booklet.id: booklet.student
        for booklet in list_unsettled_booklets(exam.database)
        if booklet.doubt or booklet.matched_by == "roll"
    }
    result_by_student: dict[str, StudentResult] = {}
    for result in results:
        student = result.roll or result.name or result.student
        if is_duplicate := student in result_by_student:
            notes.append(Message("pages.export_duplicate_booklets", student=student))
        is_withheld = is_duplicate or result.booklet in unconfirmed
        result_by_student[student] = replace(result, total=None) if is_withheld else result
    if unconfirmed:
        notes.append(Message("lms.unconfirmed", students=format_student_list(list(unconfirmed.values()))))
    return list(result_by_student.values()), notes


def _fill_moodle_worksheet(
    exam: Exam, results: list[StudentResult], worksheet: Path, path: Path
) -> list[str]:
    # Without a roster, a booklet's name may be a roll number, a name or an email address.
    result_by_member = {
        RosterMember(result.roll, result.name or result.student, result.email): result for result in results
    }
    roster = Roster(result_by_member)

    def find_result(label: str) -> StudentResult | None:
        member = roster.find_by_label(label)
        return result_by_member[member] if member else None

    return fill_worksheet(worksheet, path, exam.key.maximum, results, find_result)
