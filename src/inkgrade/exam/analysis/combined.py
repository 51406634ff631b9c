"""One register over several exams, with weights."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from natsort import natsorted

from inkgrade.errors import InkgradeError
from inkgrade.exam.results import register
from inkgrade.exam.roster import Roster, RosterMember, members, normalize_name
from inkgrade.exam.store import Exam
from inkgrade.export.register import STATUS_SYMBOLS, StudentResult
from inkgrade.export.spreadsheets import CellValue, format_number
from inkgrade.marking.grade_boundaries import parse_grade_boundaries
from inkgrade.messages import Message

_MAX_LISTED_STUDENTS = 10


@dataclass(frozen=True)
class CombinedResult:
    student: str
    name: str  # from a roster
    totals: tuple[CellValue, ...]  # by exam: the total, "AB" if absent, or None if pending or not found
    percentage: float | None  # None unless every total is known
    grade: str


@dataclass(frozen=True)
class CombinedRegister:
    titles: tuple[str, ...]
    maximums: tuple[float, ...]
    weights: tuple[float, ...]  # percentages that sum to 100
    results: list[CombinedResult]
    notes: tuple[str, ...]


def combine_registers(
    exams: Sequence[Exam], weights: Sequence[float] | None = None, grades: str = ""
) -> CombinedRegister:
    """Without `weights`, each exam weighs as much as its maximum. `grades` are as for `set_boundaries`."""
    boundaries = parse_grade_boundaries(grades)
    maximums = tuple(exam.key.maximum for exam in exams)
    if not (exams and all(maximums)):
        raise InkgradeError(Message("pages.export_needs_key"))
    weights = maximums if weights is None else weights
    if len(weights) != len(exams) or not all(0 < weight < math.inf for weight in weights):
        raise InkgradeError(Message("results.invalid_weights", exam_count=len(exams)))
    shares = tuple(100 * weight / sum(weights) for weight in weights)
    results = []
    unknown: defaultdict[tuple[int, int], list[str]] = defaultdict(list)  # by exam index and result count
    for member, matches in _match_students(exams).items():
        totals: list[CellValue] = []
        for index, exam_results in enumerate(matches):
            if len(exam_results) == 1 and exam_results[0].booklet is None:
                totals.append(STATUS_SYMBOLS["absent"])
            else:
                totals.append(exam_results[0].total if len(exam_results) == 1 else None)
            if totals[-1] is None:
                unknown[index, min(2, len(exam_results))].append(member.identity)
        parts = (
            share * total / maximum
            for share, total, maximum in zip(shares, totals, maximums, strict=True)
            if isinstance(total, int | float)
        )
        # The grade follows the percentage as it is printed.
        percentage = None if None in totals else round(sum(parts), 2)
        name = member.name if member.roll else ""
        grade = boundaries.find_grade(percentage, 100)
        results.append(CombinedResult(member.identity, name, tuple(totals), percentage, grade))
    titles = tuple(exam.title for exam in exams)
    notes = (
        _describe_unknown(titles[index], count, names) for (index, count), names in sorted(unknown.items())
    )
    results = natsorted(results, key=lambda result: normalize_name(result.student))
    return CombinedRegister(titles, maximums, shares, results, tuple(notes))


def build_combined_rows(combined: CombinedRegister) -> list[list[CellValue]]:
    headings = [
        f"{title} (max {format_number(maximum)}, weight {round(weight, 2):g}%)"
        for title, maximum, weight in zip(combined.titles, combined.maximums, combined.weights, strict=True)
    ]
    has_names = any(result.name for result in combined.results)
    has_grades = any(result.grade for result in combined.results)
    rows: list[list[CellValue]] = [
        ["student", *["name"] * has_names, *headings, "percentage", *["grade"] * has_grades]
    ]
    return rows + [
        [item.student, *[item.name] * has_names, *item.totals, item.percentage, *[item.grade] * has_grades]
        for item in combined.results
    ]


def _match_students(exams: Sequence[Exam]) -> dict[RosterMember, list[list[StudentResult]]]:
    """Return each student's results in each exam. Those on no roster are matched by their booklets' names."""
    numbered = [RosterMember(item.roll, item.name) for exam in exams for item in members(exam) if item.roll]
    roster = Roster(numbered)
    students: dict[tuple[str, ...], RosterMember] = {}
    matches: dict[RosterMember, list[list[StudentResult]]] = {}
    for index, exam in enumerate(exams):
        for result in register(exam):
            label = result.name or result.student
            member = roster.find_by_label(result.roll or label) or RosterMember(result.roll, label)
            # Two classes may use the same roll numbers, so the names must have a word in common.
            words, other_words = (
                set(normalize_name(name).replace(",", " ").split()) for name in (result.name, member.name)
            )
            if result.roll and words and other_words and words.isdisjoint(other_words):
                member = RosterMember(result.roll, result.name)
            member = students.setdefault((normalize_name(member.roll), normalize_name(member.name)), member)
            matches.setdefault(member, [[] for _ in exams])[index].append(result)
    return matches


def _describe_unknown(title: str, result_count: int, students: list[str]) -> str:
    listed = students[:_MAX_LISTED_STUDENTS] + ["..."] * (len(students) > _MAX_LISTED_STUDENTS)
    if result_count == 0:
        return Message("results.students_not_found", exam=title, students=listed)
    if result_count == 1:
        return Message("results.students_pending", exam=title, students=listed)
    return Message("results.students_duplicated", exam=title, students=listed)
