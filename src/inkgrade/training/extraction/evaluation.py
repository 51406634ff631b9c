"""Measure an extractor on real booklets, by the rules of `inkgrade eval`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inkgrade.document import Answer
from inkgrade.exam.evaluation.comparison import MIN_OPENING_SIMILARITY, compute_opening_similarity
from inkgrade.extraction.doubts import EXTENT_DOUBT_CODES
from inkgrade.messages import Message
from inkgrade.training.extraction.real_booklets import RealBooklet


class ExtractionOutcome(NamedTuple):
    """The result for one attempted question whose position is known."""

    exam: str
    student: str
    question: str
    is_objective: bool
    is_correct: bool
    has_doubt: bool  # about its extent
    placement: float | None  # None if no answer was found


def compare_answers(booklet: RealBooklet, answers: Sequence[Answer]) -> Iterator[ExtractionOutcome]:
    is_objective = {question.id: question.is_objective for question in booklet.questions}
    for position in filter(lambda position: position.pages, booklet.positions):
        attempts = [answer for answer in answers if answer.question == position.question]
        if is_objective[position.question]:
            is_correct = attempts[-1].text.strip(" .-").casefold() == position.choice.casefold()
        else:
            similarity = compute_opening_similarity(
                position.opening, " ".join(attempt.text for attempt in attempts)
            )
            pages = {region.page for attempt in attempts for region in attempt.regions}
            is_correct = pages == set(position.pages) and (
                similarity is None or similarity >= MIN_OPENING_SIMILARITY
            )
        doubts = (doubt for attempt in attempts for doubt in attempt.doubts)
        has_doubt = any(isinstance(doubt, Message) and doubt.code in EXTENT_DOUBT_CODES for doubt in doubts)
        placement = attempts[0].extraction_confidence if attempts[0].regions else None
        yield ExtractionOutcome(
            booklet.exam,
            booklet.student,
            position.question,
            is_objective[position.question],
            is_correct,
            has_doubt,
            placement,
        )


def compute_brier_score(outcomes: Sequence[ExtractionOutcome]) -> float:
    """Return the mean squared error of the placement probabilities of the written answers that were found."""
    errors = [
        (outcome.placement - outcome.is_correct) ** 2
        for outcome in outcomes
        if outcome.placement is not None and not outcome.is_objective
    ]
    return sum(errors) / max(1, len(errors))
