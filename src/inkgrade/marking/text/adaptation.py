"""Adapt base scores to the teacher's marks: their leniency over the exam, and their marks for one question.

All scores and marks here are fractions of the question's marks.
"""

from typing import NamedTuple

import numpy as np

from inkgrade.marking.features.lexicon import FloatArray
from inkgrade.marking.scores import Leniency

AGREEMENT_TOLERANCE = 0.2  # a proposal this near to the teacher's mark agrees with it
# The answer features that the confidence network takes besides those of `build_confidence_features`.
CONFIDENCE_ANSWER_FEATURES = (
    "spelling_term_coverage",
    "semantic_term_coverage",
    "term_precision",
    "required_term_coverage",
    "log_reference_term_weight",
)

# Prior standard deviations of the components of (teacher's mark - base score).
_TEACHER_SHIFT_STD, _TEACHER_SLOPE_STD = 0.2, 0.4
_QUESTION_SHIFT_STD, _QUESTION_SLOPE_STD, _WORDING_STD, _NOISE_STD = 0.08, 0.25, 0.16, 0.13
_KERNEL_DECAY = 2.0  # the wording kernel is exp(_KERNEL_DECAY * (cosine - 1))


class BaseScores(NamedTuple):
    """Answers to one question, scored without the teacher's marks."""

    scores: FloatArray
    embeddings: FloatArray  # unit vectors


class ScoreAdjustment(NamedTuple):
    """The posterior for each answer, given the teacher's marks for the question."""

    scores: FloatArray
    deviations: FloatArray
    similarities: FloatArray  # the cosine with each decided answer


def fit_leniency(base_scores: FloatArray, teacher_scores: FloatArray) -> Leniency:
    """Fit `teacher_scores - base_scores` by ridge regression, which stays near zero on few marks."""
    design = np.column_stack([np.ones(len(base_scores)), base_scores - 0.5])
    penalty = np.diag([(0.3 / _TEACHER_SHIFT_STD) ** 2, (0.3 / _TEACHER_SLOPE_STD) ** 2])
    shift, slope = np.linalg.solve(design.T @ design + penalty, design.T @ (teacher_scores - base_scores))
    residuals = teacher_scores - base_scores - design @ [shift, slope]
    # The default deviation has the weight of 10 marks.
    variance = (residuals @ residuals + 10 * Leniency.residual_deviation**2) / (len(residuals) + 10)
    return Leniency(float(shift), max(-0.8, float(slope)), len(base_scores), float(np.sqrt(variance)))


def adjust_scores(
    answers: BaseScores, decided: BaseScores, teacher_scores: FloatArray, leniency: Leniency
) -> ScoreAdjustment:
    """Apply `leniency`, then Gaussian-process regression on the residuals of the `decided` answers."""

    def apply_leniency(scores: FloatArray) -> FloatArray:
        adjusted: FloatArray = scores + leniency.shift + leniency.slope * (scores - 0.5)
        return adjusted

    def compute_covariance(scores: FloatArray, similarities: FloatArray) -> FloatArray:
        slope_term = _QUESTION_SLOPE_STD**2 * np.outer(scores - 0.6, decided.scores - 0.6)
        wording_term = _WORDING_STD**2 * np.exp(_KERNEL_DECAY * (similarities - 1))
        covariance: FloatArray = _QUESTION_SHIFT_STD**2 + slope_term + wording_term
        return covariance

    similarities = answers.embeddings @ decided.embeddings.T
    noise = _NOISE_STD**2 * np.eye(len(teacher_scores))
    decided_covariance = compute_covariance(decided.scores, decided.embeddings @ decided.embeddings.T) + noise
    cross_covariance = compute_covariance(answers.scores, similarities)
    weights = np.linalg.solve(decided_covariance, cross_covariance.T).T
    scores = apply_leniency(answers.scores) + weights @ (teacher_scores - apply_leniency(decided.scores))
    prior_variance = (
        _QUESTION_SHIFT_STD**2 + (_QUESTION_SLOPE_STD * (answers.scores - 0.6)) ** 2 + _WORDING_STD**2
    )
    deviations = np.sqrt(np.maximum(prior_variance - (weights * cross_covariance).sum(axis=1), 0))
    return ScoreAdjustment(np.clip(scores, 0, 1), deviations, similarities)


def build_confidence_features(
    base_scores: FloatArray,
    adjustment: ScoreAdjustment,
    rounded_scores: FloatArray,
    teacher_scores: FloatArray,
    leniency: Leniency,
) -> dict[str, FloatArray]:
    """Return the confidence network's inputs, apart from `CONFIDENCE_ANSWER_FEATURES`."""
    agrees = np.abs(rounded_scores[:, None] - teacher_scores) <= AGREEMENT_TOLERANCE + 1e-6
    proximity = np.exp(5 * (adjustment.similarities - 1))
    decision_count = len(teacher_scores)
    return {
        "base_score": base_scores,
        "adjusted_score": adjustment.scores,
        "score_extremity": np.abs(2 * adjustment.scores - 1) ** 3,
        "is_full_marks": (rounded_scores > 0.999).astype(np.float32),
        "rounding_error": np.abs(rounded_scores - adjustment.scores),
        "posterior_deviation": adjustment.deviations,
        "residual_deviation": np.full_like(base_scores, leniency.residual_deviation),
        "decision_support": np.full_like(base_scores, decision_count / (decision_count + 5)),
        "agreement_rate": (agrees.sum(axis=1) + 1) / (decision_count + 2),
        "local_agreement_rate": ((agrees * proximity).sum(axis=1) + 0.05) / (proximity.sum(axis=1) + 0.1),
        "max_agreeing_similarity": (agrees * adjustment.similarities).max(axis=1, initial=0),
        "max_disagreeing_similarity": (~agrees * adjustment.similarities).max(axis=1, initial=0),
    }
