"""The results that the checks of this package share."""

from inkgrade.marking.question import Question
from inkgrade.marking.rules.reasons import describe_mismatch
from inkgrade.marking.scores import ScoreResult
from inkgrade.messages import join_messages

EXACT_CONFIDENCE = 0.97
# For wording that no rule can judge. It may be a synonym that the term table lacks.
UNKNOWN_WORDING_SCORE = 0.5
# Scores from 0.6 to 1 map to 0.6 to 0.74, which rounds below full marks in steps of up to half of them.
_UNSCALED_SCORE_LIMIT = 0.6
_EXCESS_REDUCTION = 0.65


def reject_answer(question: Question, text: str, difference: str) -> ScoreResult:
    """Propose zero, with a reason that names the `difference`."""
    return ScoreResult(
        0.0, 0.5, join_messages([describe_mismatch(question, text), difference]), (difference,)
    )


def require_review(result: ScoreResult, doubt: str, max_score: float = 1.0) -> ScoreResult:
    doubts = result.doubts or (doubt,)
    return result._replace(
        score=min(result.score, max_score), confidence=min(result.confidence, 0.5), doubts=doubts
    )


def rank_unverified_answer(question: Question, text: str, score: float, difference: str) -> ScoreResult:
    """Keep the order of the scorer's `score`, but below full marks, because a word of the key is absent."""
    excess = max(0.0, score - _UNSCALED_SCORE_LIMIT)
    return reject_answer(question, text, difference)._replace(score=score - excess * _EXCESS_REDUCTION)
