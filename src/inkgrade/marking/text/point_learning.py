"""Learn from a grader's ticks which answers have each rubric point or deduction.

For each item, kernel ridge regression predicts (tick - fraction matched by the key's wording) from an
answer's terms. The terms of the prompt and of the other points are excluded, so that a tick is attributed to
the words that the other points do not explain.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from inkgrade.marking.features.answer_features import AnswerFeatures
from inkgrade.marking.features.lexicon import FloatArray
from inkgrade.marking.language.grammar import FUNCTION_WORDS, parse_text
from inkgrade.marking.question import Question
from inkgrade.marking.rubric import RubricItem, build_rubric
from inkgrade.marking.scores import PointMatch, RubricTick

MIN_TICKED_FRACTION = 0.5  # from this fraction, an item is proposed as ticked

_STEM_LENGTH = 5  # code points; a prefix ignores most inflection in all three languages
_RIDGE_PENALTY = 0.15
_MAX_CACHED_TEXTS = 10_000

_Term = tuple[str, bool]  # a stem, and whether its clause is negated


class PointEstimate(NamedTuple):
    score_shift: float  # added to the answer's base score
    matches: tuple[PointMatch, ...]
    changed_wordings: tuple[str, ...]  # the items that the ticks moved across MIN_TICKED_FRACTION


class _ItemModel:
    """The regression for one rubric item, from the (text, residual) of each answer that was ticked or not."""

    def __init__(self, excluded_texts: Sequence[str], examples: Sequence[tuple[str, float]]) -> None:
        self._excluded_stems = {stem for text in excluded_texts for stem, _ in _extract_terms(text)}
        term_lists = [self._select_terms(text) for text, _ in examples]
        vocabulary = dict.fromkeys(term for terms in term_lists for term in terms)
        columns = {term: column for column, term in enumerate(vocabulary)}
        design = np.zeros((len(examples), len(columns)))
        for row, terms in enumerate(term_lists):
            design[row, [columns[term] for term in terms]] = max(1, len(terms)) ** -0.5
        gram = design @ design.T + _RIDGE_PENALTY * np.eye(len(examples))
        weights = design.T @ np.linalg.solve(gram, [residual for _, residual in examples])
        self._weights: dict[_Term, float] = dict(zip(columns, weights.tolist(), strict=True))

    def predict_residual(self, text: str) -> float:
        terms = self._select_terms(text)
        return sum(self._weights.get(term, 0.0) for term in terms) / float(max(1, len(terms)) ** 0.5)

    def list_supporting_words(self, text: str) -> tuple[str, ...]:
        terms = _extract_terms(text)
        return tuple(word for term, word in terms.items() if self._weights.get(term, 0.0) > 0.05)

    def _select_terms(self, text: str) -> list[_Term]:
        return [term for term in _extract_terms(text) if term[0] not in self._excluded_stems]


class PointLearner:
    def __init__(
        self, question: Question, examples: Sequence[tuple[AnswerFeatures, Sequence[RubricTick]]]
    ) -> None:
        self._rubric = build_rubric(question)
        self._models: dict[int, _ItemModel] = {}
        for index, item in enumerate(self._rubric.items):
            residuals = [
                (answer.text, tick.is_ticked - _get_match(answer, item).share)
                for answer, ticks in examples
                for tick in ticks
                if tick.wording == item.wording
            ]
            # A deduction often concerns the wording of a point, so it keeps the points' terms.
            other_points = [
                wording
                for other in self._rubric.items
                if not (other is item or other.is_deduction or item.is_deduction)
                for wording in other.point.wordings
            ]
            if residuals:
                self._models[index] = _ItemModel([question.prompt, *other_points], residuals)

    def estimate_points(self, answer: AnswerFeatures) -> PointEstimate:
        if not self._models:
            return PointEstimate(0.0, answer.point_matches, ())
        matched = [_get_match(answer, item) for item in self._rubric.items]
        learned, changed_wordings = list(matched), []
        for index, model in self._models.items():
            wording, share, words = matched[index]
            fraction = min(1.0, max(0.0, share + model.predict_residual(answer.text)))
            is_ticked = fraction >= MIN_TICKED_FRACTION
            if is_ticked != (share >= MIN_TICKED_FRACTION):
                changed_wordings.append(wording)
                words = (model.list_supporting_words(answer.text) or words) if is_ticked else ()
                learned[index] = PointMatch(wording, float(is_ticked), words)
        before, after = ([match.share for match in matches] for matches in (matched, learned))
        return PointEstimate(
            self._rubric.compute_score(after) - self._rubric.compute_score(before),
            tuple(
                match
                for item, match in zip(self._rubric.items, learned, strict=True)
                if match.share or not item.is_deduction
            ),
            tuple(changed_wordings),
        )


def shift_scores(base_scores: FloatArray, estimates: Sequence[PointEstimate]) -> FloatArray:
    shifts = np.array([estimate.score_shift for estimate in estimates], np.float32)
    shifted: FloatArray = np.clip(base_scores + shifts, 0, 1)
    return shifted


def _get_match(answer: AnswerFeatures, item: RubricItem) -> PointMatch:
    matches = (match for match in answer.point_matches if match.point == item.wording)
    return next(matches, PointMatch(item.wording, 0.0, ()))


@lru_cache(maxsize=_MAX_CACHED_TEXTS)
def _extract_terms(text: str) -> dict[_Term, str]:
    """Map each term of `text` to its word as written."""
    parsed = parse_text(text)
    return {
        (form if form[0].isdigit() else form[:_STEM_LENGTH], is_negated): word
        for form, is_negated, word in zip(parsed.forms, parsed.is_negated, parsed.words, strict=True)
        if form and form not in FUNCTION_WORDS
    }
