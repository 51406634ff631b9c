"""Each finished booklet's responses, from which every analysis is computed."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from natsort import natsorted

from inkgrade.exam.repositories.booklets import list_booklets
from inkgrade.exam.repositories.final_marks import iter_final_marks
from inkgrade.exam.store import Exam
from inkgrade.marking.key import Question


class Response(NamedTuple):
    question: Question
    marks: float
    text: str
    is_blank: bool
    is_excess: bool  # attempted beyond its group's `best`, so it is not part of the total

    @property
    def fraction(self) -> float:
        """A deduction counts as 0, like any other wrong answer."""
        return max(0.0, self.marks) / self.question.marks


@dataclass(frozen=True)
class StudentResponses:
    booklet_id: int
    student: str
    total: float
    responses: tuple[Response, ...]  # without dropped questions, and optional ones that were not chosen


def load_responses(exam: Exam) -> list[StudentResponses]:
    """Omit the booklets without a total, so that a pending answer is never counted as a zero."""
    with exam.read_transaction():
        key, booklets = exam.key, list_booklets(exam.database)
        rows: defaultdict[int, dict[str, tuple[str, float, str]]] = defaultdict(dict)
        for booklet_id, question_id, status, marks, text in iter_final_marks(exam.database):
            rows[booklet_id][question_id] = status, marks, text
    students = []
    for booklet in natsorted(booklets, key=lambda booklet: booklet.normalized_name):
        if booklet.total is None:
            continue
        responses: list[Response] = []
        for alternatives, best in key.select_set(booklet.paper_set).pools:
            own_rows = rows[booklet.id]
            chosen = [
                parts for parts in alternatives if any(own_rows[item.id][0] != "blank" for item in parts)
            ]
            # A student who attempted too few alternatives has left the first of the others blank.
            chosen += [parts for parts in alternatives if parts not in chosen][: max(0, best - len(chosen))]
            for parts in chosen:
                is_excess = any(own_rows[question.id][0] == "excess" for question in parts)
                for question in parts:
                    state, marks, text = own_rows[question.id]
                    responses.append(Response(question, marks, text, state == "blank", is_excess))
        students.append(StudentResponses(booklet.id, booklet.student, booklet.total, tuple(responses)))
    return students
