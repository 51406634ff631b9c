"""The exam's grade boundaries."""

from inkgrade.exam.store import Exam
from inkgrade.marking.grade_boundaries import GradeBoundaries, parse_grade_boundaries

_SETTING = "grade boundaries"


def get_boundaries(exam: Exam) -> GradeBoundaries:
    return parse_grade_boundaries(exam.get_setting(_SETTING) or "")


def set_boundaries(exam: Exam, text: str, grader_name: str = "") -> None:
    """`text` lists each grade with its lowest percentage: "A 80, B 60, F 0". Empty text removes them."""
    after = str(parse_grade_boundaries(text))
    with exam.write_transaction():
        if (before := str(get_boundaries(exam))) != after:
            exam.record_change(grader_name, "grades", {"name": before}, {"name": after})
            exam.set_setting(_SETTING, after)
