"""The analysis of one exam, and its tables."""

from collections import Counter
from dataclasses import dataclass

from inkgrade.errors import InkgradeError
from inkgrade.exam.analysis.items import ItemAnalysis, analyze_items
from inkgrade.exam.analysis.outcomes import OutcomeAttainment, compute_attainment
from inkgrade.exam.analysis.responses import load_responses
from inkgrade.exam.grades import get_boundaries
from inkgrade.exam.repositories.booklets import count_booklets
from inkgrade.exam.store import Exam
from inkgrade.export.spreadsheets import CellValue
from inkgrade.messages import Message

DEFAULT_TARGET_PERCENTAGE = 60.0


@dataclass(frozen=True)
class ClassAnalysis:
    students: dict[int, str]  # those with a total, by booklet id
    grade_counts: dict[str, int]  # from the highest grade
    items: list[ItemAnalysis]
    outcomes: list[OutcomeAttainment]
    target_percentage: float
    notes: tuple[str, ...]


def analyze_class(exam: Exam, target_percentage: float = DEFAULT_TARGET_PERCENTAGE) -> ClassAnalysis:
    """A student attains an outcome with `target_percentage` of its marks."""
    if not 0 < target_percentage <= 100:
        raise InkgradeError(Message("results.invalid_target"))
    with exam.read_transaction():
        key, boundaries, students = exam.key, get_boundaries(exam), load_responses(exam)
        pending_count = count_booklets(exam.database).total - len(students)
    grades = Counter(boundaries.find_grade(student.total, key.maximum) for student in students)
    return ClassAnalysis(
        students={student.booklet_id: student.student for student in students},
        grade_counts={grade: grades[grade] for grade, _ in boundaries.min_percentages},
        items=analyze_items(key, students),
        outcomes=compute_attainment(key, students, target_percentage),
        target_percentage=target_percentage,
        notes=(Message("results.pending_left_out", count=pending_count),) if pending_count else (),
    )


def build_analysis_sheets(analysis: ClassAnalysis) -> dict[str, list[list[CellValue]]]:
    """Return the rows of each non-empty table, by its title."""
    questions: list[list[CellValue]] = [
        ["question", "students", "blank", "difficulty", "discrimination", "correlation", "advice"]
    ]
    options: list[list[CellValue]] = [["question", "option", "key", "students", "upper group", "lower group"]]
    for item in analysis.items:
        label = item.question.display_label
        indices = (_round_value(value) for value in (item.difficulty, item.discrimination, item.correlation))
        questions.append([label, item.student_count, item.blank_count, *indices, str(item.advice)])
        options += [
            [label, row.option, "yes" * row.is_correct, row.count, row.upper_count, row.lower_count]
            for row in item.options
        ]
    outcomes: list[list[CellValue]] = [
        [
            "outcome",
            "questions",
            "students",
            "mean %",
            f"students at {analysis.target_percentage:g}%",
            "attainment %",
        ]
    ]
    for outcome in analysis.outcomes:
        count = len(outcome.fractions)
        mean, attainment = outcome.mean, outcome.attained_count / count if count else None
        labels = ", ".join(outcome.question_labels)
        outcomes.append(
            [
                outcome.outcome,
                labels,
                count,
                _to_percentage(mean),
                outcome.attained_count,
                _to_percentage(attainment),
            ]
        )
    by_student: list[list[CellValue]] = [["student", *(f"{item.outcome} %" for item in analysis.outcomes)]]
    for booklet_id, student in analysis.students.items() if analysis.outcomes else ():
        by_student.append(
            [student, *(_to_percentage(item.fractions.get(booklet_id)) for item in analysis.outcomes)]
        )
    grades: list[list[CellValue]] = [["grade", "students"]]
    grades += [[grade, count] for grade, count in analysis.grade_counts.items()]
    sheets = {"Options": options, "Outcomes": outcomes, "Outcomes by student": by_student, "Grades": grades}
    return {"Questions": questions} | {title: rows for title, rows in sheets.items() if len(rows) > 1}


def _round_value(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


def _to_percentage(fraction: float | None) -> float | None:
    return None if fraction is None else round(100 * fraction, 1)
