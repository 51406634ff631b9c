"""Record in an answer's history that its automatic mark has changed."""

from collections.abc import Iterable

from inkgrade.exam.repositories.answers import find_answer
from inkgrade.exam.repositories.automatic_marks import EarlierMark
from inkgrade.exam.repositories.proposals import ScoredAnswer
from inkgrade.exam.store import Exam


def record_rescored_marks(exam: Exam, scored_answers: Iterable[ScoredAnswer]) -> None:
    """Call it in the transaction that stores `scored_answers`, before they are stored."""
    for scored in scored_answers:
        record, earlier = scored.answer, scored.answer.earlier_mark
        if earlier is None and record.proposal and record.proposal.status == "auto":
            earlier = EarlierMark(record.proposal.proposed, "scorer")
        marks = None if scored.proposal.status == "review" else scored.proposal.proposed
        if earlier is None or record.marks is not None or marks == earlier.marks:
            continue
        current = find_answer(exam.database, record.id)
        if current and (current.version, current.proposal) == (record.version, record.proposal):
            exam.record_change(
                earlier.grader_name,
                "rescore",
                {"marks": earlier.marks},
                {"marks": marks, "cause": earlier.cause},
                student=record.student,
                question=record.question_id,
                answer=record.id,
            )
