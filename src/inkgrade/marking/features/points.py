"""Match each rubric point of the key against an answer, and report the words that matched."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkgrade.marking.features.alignment import WordAlignment, align_words, compute_coverage
from inkgrade.marking.features.reference import AnalyzedAnswer, ReferenceSet
from inkgrade.marking.features.word_matching import MATCH_THRESHOLD
from inkgrade.marking.language.tokens import quote_text, shorten_text
from inkgrade.marking.rubric import build_rubric
from inkgrade.marking.scores import PointMatch
from inkgrade.messages import Message, join_messages

MIN_FULL_POINT_FRACTION = 0.85  # below this, a point is reported as partly found

_MAX_LISTED_MISSING_POINTS = 5
_MAX_POINT_LENGTH = 100  # characters quoted in a reason
_MAX_MATCHED_TEXT_LENGTH = 80


class RubricResult(NamedTuple):
    matches: tuple[PointMatch, ...]
    score: float
    alignment: WordAlignment | None  # with the concatenated wordings that earned the score


def score_rubric_points(references: ReferenceSet, answer: AnalyzedAnswer) -> RubricResult:
    """Score `answer` for a question whose key lists rubric points."""
    question = references.question
    alignments = [
        max((align_words(wording, answer) for wording in wordings), key=_compute_point_fraction)
        for wordings in references.points
    ]
    fractions = [_compute_point_fraction(alignment) for alignment in alignments]
    rubric = build_rubric(question)
    earned = [fraction * item.marks for fraction, item in zip(fractions, rubric.items, strict=False)]
    ranked = sorted(range(len(alignments)), key=lambda index: -earned[index])
    counted = sorted(ranked[: question.required_point_count or None])
    credited_text = "; ".join(
        alignments[index].reference.text for index in counted if alignments[index].coverage > 0.35
    )
    return RubricResult(
        matches=tuple(
            PointMatch(
                point.wordings[0], round(fraction, 2), _get_matched_words(alignment) if fraction else ()
            )
            for point, fraction, alignment in zip(question.points, fractions, alignments, strict=True)
        ),
        score=rubric.compute_score([*fractions, *(0.0 for _ in question.deductions)]),
        alignment=align_words(references.get_reference(credited_text), answer) if credited_text else None,
    )


def match_reference_parts(alignment: WordAlignment) -> tuple[PointMatch, ...]:
    """Treat the model answer's sentences or list items as points, for a key that lists none."""
    matches = []
    for text, part in alignment.reference.parts:
        coverage = compute_coverage(alignment.semantic_scores, alignment.reference.term_weights, part)
        fraction = min(1.0, coverage / 0.9)
        words = _get_matched_words(alignment, part) if fraction > 0.15 else ()
        matches.append(PointMatch(text, round(fraction, 2), words))
    return tuple(matches)


def explain_matches(matches: Sequence[PointMatch], required_count: int) -> str:
    """Return the reason for a score. `required_count` of the points earn full marks; 0 means all."""
    sentences = [_explain_match(match) for match in matches if match.words]
    missing = [quote_text(match.point, _MAX_POINT_LENGTH) for match in matches if not match.words]
    if 0 < required_count < len(matches):
        sentences.append(Message("marking.points_required", point_count=required_count))
    if missing and len(matches) - len(missing) < (required_count or len(matches)):
        if len(missing) > _MAX_LISTED_MISSING_POINTS:
            sentences.append(
                Message("marking.many_points_missing", points=missing[:_MAX_LISTED_MISSING_POINTS])
            )
        else:
            sentences.append(Message("marking.points_missing", points=missing))
    return join_messages(sentences)


def _explain_match(match: PointMatch) -> str:
    point = shorten_text(match.point, _MAX_POINT_LENGTH)
    text = shorten_text(", ".join(match.words), _MAX_MATCHED_TEXT_LENGTH)
    if match.share < MIN_FULL_POINT_FRACTION:
        return Message("marking.point_partly_found", point=point, text=text)
    return Message("marking.point_found", point=point, text=text)


def _compute_point_fraction(alignment: WordAlignment) -> float:
    if alignment.negation_mismatch > 0.5 or alignment.antonym_pairs or alignment.missing_quantities:
        return 0.0
    # Unrelated words reach a coverage of 0.3, and a point is complete at 0.85.
    return min(1.0, max(0.0, (alignment.coverage - 0.3) / 0.55))


def _get_matched_words(alignment: WordAlignment, part: slice = slice(None)) -> tuple[str, ...]:
    weights, term_weights = alignment.reference.words.weights[part], alignment.reference.term_weights[part]
    is_matched = (alignment.semantic_scores[part] > MATCH_THRESHOLD - 0.15) & (
        weights >= min(0.2, weights.max())
    )
    if not (is_matched & (term_weights > 0.2 * term_weights.max())).any():
        return ()  # only words of the prompt matched
    indices = np.unique(alignment.answer_indices[part][is_matched]).tolist()
    return tuple(dict.fromkeys(alignment.answer.parsed.words[index] for index in indices))
