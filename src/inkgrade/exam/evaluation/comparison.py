"""Compare one graded answer with its row of the truth table."""

import unicodedata
from dataclasses import dataclass, replace
from typing import Any

from rapidfuzz import fuzz

from inkgrade.document import Answer
from inkgrade.exam.evaluation.truth import TruthAnswer
from inkgrade.marking.propose import propose
from inkgrade.marking.question import Question

MIN_OPENING_SIMILARITY = 0.7
MARK_TOLERANCE = 0.5  # marks


@dataclass(frozen=True)
class GradedAnswer:
    """What inkgrade extracted and proposed. The teacher's mark is not part of it."""

    student: str
    question: Question
    text: str
    pages: tuple[int, ...]
    has_extent_doubt: bool
    status: str  # of the proposal: "auto", "review" or "blank"
    proposed: float


@dataclass(frozen=True)
class AnswerComparison:
    """A result is None where it does not apply, or where the truth table lacks its label."""

    graded: GradedAnswer
    is_attempted: bool
    expected_pages: tuple[int, ...] = ()
    expected_marks: float | None = None
    opening_similarity: float | None = None
    is_extracted_correctly: bool | None = None
    is_choice_correct: bool | None = None

    @property
    def is_mark_correct(self) -> bool | None:
        """A free-text mark may differ by MARK_TOLERANCE. A mark by rule must be equal."""
        if self.expected_marks is None:
            return None
        tolerance = MARK_TOLERANCE if self.graded.question.is_free_text else 0.0
        return round(abs(self.graded.proposed - self.expected_marks), 4) <= tolerance

    def to_dict(self) -> dict[str, Any]:
        return {
            "student": self.graded.student,
            "question": self.graded.question.id,
            "status": self.graded.status,
            "attempted": self.is_attempted,
            "pages": list(self.graded.pages),
            "expected_pages": list(self.expected_pages),
            "opening_similarity": self.opening_similarity,
            "extracted_correctly": self.is_extracted_correctly,
            "extent_doubt": self.graded.has_extent_doubt,
            "choice_correct": self.is_choice_correct,
            "proposed": self.graded.proposed,
            "expected_marks": self.expected_marks,
            "mark_correct": self.is_mark_correct,
        }


def compare_answer(graded: GradedAnswer, truth: TruthAnswer | None) -> AnswerComparison:
    """`truth` is None for a question that has no row, which means that it was not attempted."""
    if truth is None or not truth.is_attempted:
        return AnswerComparison(graded, is_attempted=False, expected_marks=0.0)
    comparison = AnswerComparison(graded, True, truth.pages, truth.marks)
    question = graded.question
    if question.is_objective:
        if not truth.choice:
            return comparison
        # The marking rules decide which spellings are the same choice, such as `b`, `(B)` and `బి`.
        choice_key = replace(question, answers=(truth.choice,), dropped=False)
        is_correct = propose(choice_key, [Answer(question.id, graded.text)])[0].score == 1
        marks = truth.marks
        if marks is None:
            marks = propose(question, [Answer(question.id, truth.choice)])[0].proposed
        return replace(comparison, is_choice_correct=is_correct, expected_marks=marks)
    if not (truth.pages or truth.opening):
        return comparison
    similarity = compute_opening_similarity(truth.opening, graded.text)
    has_opening = similarity is None or similarity >= MIN_OPENING_SIMILARITY
    has_pages = graded.pages == truth.pages if truth.pages else bool(graded.text)
    return replace(
        comparison, opening_similarity=similarity, is_extracted_correctly=has_opening and has_pages
    )


def compute_opening_similarity(opening: str, text: str) -> float | None:
    """Return the similarity, from 0 to 1, of `opening` to the most similar substring of `text`.

    Only letters and digits are compared. Returns None if `opening` has none.
    """
    opening, text = _extract_alphanumerics(opening), _extract_alphanumerics(text)
    if not opening:
        return None
    # partial_ratio would search for the shorter string in the longer, and accept any fragment of `opening`.
    scorer = fuzz.partial_ratio if len(text) > len(opening) else fuzz.ratio
    return round(scorer(opening, text) / 100, 4)


def _extract_alphanumerics(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(character for character in folded if unicodedata.category(character)[0] in "LMN")
