"""Attainment by topic or course outcome."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from natsort import natsorted

from inkgrade.exam.analysis.responses import StudentResponses
from inkgrade.marking.key import Key


@dataclass(frozen=True)
class OutcomeAttainment:
    outcome: str
    question_labels: tuple[str, ...]
    fractions: dict[int, float]  # of the outcome's marks, by booklet id, for the students who were assessed
    mean: float | None
    attained_count: int  # the students who reach the target


def compute_attainment(
    key: Key, students: Sequence[StudentResponses], target_percentage: float
) -> list[OutcomeAttainment]:
    """A question counts in full toward each of its outcomes. A deduction counts as 0."""
    names: dict[str, str] = {}  # the first spelling, by normalized name
    labels: defaultdict[str, list[str]] = defaultdict(list)
    names_by_outcomes = {}
    for row in (row for row in key.rows if not row.dropped):
        row_names = {names.setdefault("".join(item.casefold().split()), item) for item in row.outcomes}
        names_by_outcomes[row.outcomes] = row_names
        for name in row_names:
            labels[name].append(row.display_label)
    fractions: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for student in students:
        earned, available = defaultdict[str, float](float), defaultdict[str, float](float)
        for response in student.responses:
            for name in () if response.is_excess else names_by_outcomes[response.question.outcomes]:
                earned[name] += max(0.0, response.marks)
                available[name] += response.question.marks
        for name, marks in available.items():
            fractions[name][student.booklet_id] = earned[name] / marks
    return [
        OutcomeAttainment(
            outcome=name,
            question_labels=tuple(labels[name]),
            fractions=fractions[name],
            mean=fmean(fractions[name].values()) if fractions[name] else None,
            attained_count=sum(
                round(100 * value, 6) >= target_percentage for value in fractions[name].values()
            ),
        )
        for name in natsorted(labels)
    ]
