"""The rubric of one answer, as the review card displays it."""

from typing import NamedTuple

from inkgrade.exam.review import ExamAnswer
from inkgrade.exam.rubrics import get_rubric_version
from inkgrade.marking.rubric import RubricItem, build_rubric, compute_ticked_marks
from inkgrade.marking.scores import PointMatch
from inkgrade.marking.text.point_learning import MIN_TICKED_FRACTION


class RubricViewRow(NamedTuple):
    item: RubricItem
    match: PointMatch | None
    is_ticked: bool


class RubricView(NamedTuple):
    rows: list[RubricViewRow]
    required_count: int
    version: str
    ticked_marks: float
    shows_matches: bool  # false if the proposal rests on another model answer than the rubric


def build_rubric_view(answer: ExamAnswer) -> RubricView:
    """Tick what the grader ticked or, for an item that they have not judged, what the scorer found."""
    question, rubric = answer.question, build_rubric(answer.question)
    matches = {match.point: match for match in answer.points}
    judged = {tick.wording: tick.is_ticked for tick in answer.ticks}
    shows_matches = matches.keys() <= {item.wording for item in rubric.items}
    has_full_marks = (answer.marks if answer.decided else answer.proposed) == question.marks

    def is_ticked(item: RubricItem) -> bool:
        if item.wording in judged:
            return judged[item.wording]
        if judged and not answer.due:
            return False  # an item that was added after the mark
        if match := matches.get(item.wording):
            return match.share >= MIN_TICKED_FRACTION
        return has_full_marks and not item.is_deduction

    rows = [RubricViewRow(item, matches.get(item.wording), is_ticked(item)) for item in rubric.items]
    ticked_marks = compute_ticked_marks(question, (index for index, row in enumerate(rows) if row.is_ticked))
    return RubricView(rows, rubric.required_count, get_rubric_version(question), ticked_marks, shows_matches)
