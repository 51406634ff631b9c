"""Match the rows of a truth table to the answers stored in an exam."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from inkgrade.common.tables import TableError
from inkgrade.document import Answer
from inkgrade.errors import InkgradeError
from inkgrade.exam.booklets import booklets, find_booklet
from inkgrade.exam.evaluation.comparison import AnswerComparison, GradedAnswer, compare_answer
from inkgrade.exam.evaluation.metrics import ExamMetrics, compute_metrics
from inkgrade.exam.evaluation.truth import TruthAnswer, read_truth_table
from inkgrade.exam.repositories.answers import list_booklet_answers
from inkgrade.exam.repositories.pages import list_active_page_ids
from inkgrade.exam.results import get_page_numbers
from inkgrade.exam.roster import Roster, RosterMember
from inkgrade.exam.store import Exam, open_exam
from inkgrade.extraction.doubts import EXTENT_DOUBT_CODES
from inkgrade.marking.scores import MIN_AUTO_CONFIDENCE
from inkgrade.messages import Message


@dataclass(frozen=True)
class ExamEvaluation:
    metrics: ExamMetrics
    answers: tuple[AnswerComparison, ...]  # for every question of each student who was compared
    missing_students: tuple[str, ...]  # in the truth table, but without a booklet

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object of docs/evaluation.md."""
        return {
            "metrics": self.metrics.to_dict(),
            "missing_students": list(self.missing_students),
            "answers": [answer.to_dict() for answer in self.answers],
        }


def evaluate_exam(directory: str | PathLike[str], truth: str | PathLike[str]) -> ExamEvaluation:
    """Compare the graded exam in `directory` with the table `truth`. Students with no row are ignored."""
    truth_path = Path(truth)
    with open_exam(Path(directory)) as exam, exam.read_transaction():
        if not exam.key.questions:
            raise InkgradeError(Message("evaluation.no_key"))
        rows = read_truth_table(truth_path, exam.key)
        booklet_ids = _match_students(exam, rows)
        try:
            rows_by_booklet = _group_by_booklet(rows, booklet_ids)
        except TableError as error:
            error.prefix_file_name(truth_path.name)
            raise
        comparisons = tuple(
            compare_answer(graded, rows_by_question.get(graded.question.id))
            for booklet_id, rows_by_question in rows_by_booklet.items()
            for graded in _load_graded_answers(exam, booklet_id)
        )
    missing_students = tuple(student for student, booklet_id in booklet_ids.items() if booklet_id is None)
    return ExamEvaluation(compute_metrics(comparisons), comparisons, missing_students)


def _match_students(exam: Exam, rows: Sequence[TruthAnswer]) -> dict[str, int | None]:
    """Return each student's booklet id: by the booklet's name, or else as a roster matches a label."""
    ids_by_member: dict[RosterMember, int | None] = {}
    for booklet in booklets(exam):
        member = booklet.member or RosterMember("", booklet.student)
        ids_by_member[member] = None if member in ids_by_member else booklet.id  # two booklets are ambiguous
    roster = Roster(ids_by_member)

    def find_booklet_id(student: str) -> int | None:
        member = roster.find_by_label(student)
        return find_booklet(exam, student) or (ids_by_member[member] if member else None)

    return {student: find_booklet_id(student) for student in dict.fromkeys(row.student for row in rows)}


def _group_by_booklet(
    rows: Sequence[TruthAnswer], booklet_ids: dict[str, int | None]
) -> dict[int, dict[str, TruthAnswer]]:
    """Return the rows by booklet id and question id, without those of students who have no booklet."""
    groups: dict[int, dict[str, TruthAnswer]] = {}
    for row in rows:
        if (booklet_id := booklet_ids[row.student]) is not None:
            first = groups.setdefault(booklet_id, {}).setdefault(row.question_id, row)
            if first is not row:
                raise TableError(
                    Message(
                        "evaluation.duplicate_row",
                        first_row_number=first.row_number,
                        row_number=row.row_number,
                    )
                )
    if not groups:
        raise TableError(Message("evaluation.no_matching_students", student=rows[0].student))
    return groups


def _load_graded_answers(exam: Exam, booklet_id: int) -> Iterator[GradedAnswer]:
    records = {record.question_id: record for record in list_booklet_answers(exam.database, booklet_id)}
    booklet_page_ids = list_active_page_ids(exam.database, booklet_id)
    for question in exam.key.questions:
        record = records[question.id]
        if record.proposal is None:
            raise InkgradeError(
                Message("evaluation.not_graded", student=record.student, question=question.id)
            )
        attempts = [attempt.answer for attempt in record.attempts]
        page_ids = {region.page for attempt in record.attempts for region in attempt.regions}
        yield GradedAnswer(
            student=record.student,
            question=question,
            text=attempts[min(record.best_attempt_index, len(attempts) - 1)].text,
            pages=tuple(get_page_numbers(booklet_page_ids, page_ids)),
            has_extent_doubt=any(map(_has_extent_doubt, attempts)),
            # The exam can hold back a confident proposal, for example near the pass mark.
            status="review" if record.status == "review" else record.proposal.status,
            proposed=record.proposal.proposed,
        )


def _has_extent_doubt(attempt: Answer) -> bool:
    codes = {doubt.code for doubt in attempt.doubts if isinstance(doubt, Message)}
    return attempt.extraction_confidence < MIN_AUTO_CONFIDENCE or not codes.isdisjoint(EXTENT_DOUBT_CODES)
