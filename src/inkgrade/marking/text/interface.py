"""The interface between `propose` and any method of scoring free text."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from inkgrade.document import Answer
from inkgrade.marking.question import Question
from inkgrade.marking.scores import ClassContext, Decision, Leniency, ScoreResult


class TextScorer(Protocol):
    def score_answers(
        self, question: Question, answers: Sequence[Answer], context: ClassContext
    ) -> list[ScoreResult]:
        """Return a result for each of `answers`, whose texts are not blank or over MAX_ANSWER_LENGTH.

        A result depends on `context`, but not on the other items of `answers`.
        """

    def learn_leniency(self, decisions_by_question: Mapping[Question, Sequence[Decision]]) -> Leniency:
        """Fit the teacher's marks, oldest first for each question, against this scorer's base scores."""
