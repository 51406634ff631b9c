"""Align the words of a student's answer with the words of a reference answer."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkgrade.marking.features.lexicon import FloatArray
from inkgrade.marking.features.reference import AnalyzedAnswer, ReferenceAnswer
from inkgrade.marking.features.word_matching import MATCH_THRESHOLD
from inkgrade.marking.language.quantities import Quantity, find_quantities
from inkgrade.marking.language.units import convert_value


class WordAlignment(NamedTuple):
    """Each vector has one item for each reference word. Each matrix also has a row for each answer word."""

    answer: AnalyzedAnswer
    reference: ReferenceAnswer
    spelling_matrix: FloatArray
    semantic_matrix: FloatArray
    answer_indices: NDArray[np.intp]  # the answer word that matches best
    spelling_scores: FloatArray
    semantic_scores: FloatArray
    term_weights: FloatArray  # the reference's, but zero for items beyond the required count
    coverage: float  # the mean of `semantic_scores`, weighted by `term_weights`
    negation_mismatch: float  # the fraction of the matched weight that only one of the texts negates
    antonym_pairs: list[tuple[int, int]]  # (answer index, index of the unmatched reference word)
    missing_quantities: list[Quantity]
    extra_quantities: list[Quantity]  # of the answer; empty if the reference has no quantity


def align_words(
    reference: ReferenceAnswer, answer: AnalyzedAnswer, required_item_count: int = 0
) -> WordAlignment:
    """If `required_item_count` is positive, only that many best-matching parts of `reference` count."""
    spelling = answer.words.spelling_scores[:, reference.columns]
    semantic = answer.words.semantic_scores[:, reference.columns]
    # Among equal matches, prefer one whose neighbors match too and whose negation agrees.
    negation_differs = np.not_equal.outer(answer.parsed.is_negated, reference.parsed.is_negated)
    preference = semantic - 0.01 * negation_differs
    preference[1:, 1:] += 0.02 * semantic[:-1, :-1]
    preference[:-1, :-1] += 0.02 * semantic[1:, 1:]
    answer_indices = preference.argmax(axis=0)
    aligned = answer_indices, np.arange(len(answer_indices))
    spelling_scores, semantic_scores = np.maximum(spelling.max(axis=0), 0), semantic[aligned]
    term_weights = _keep_best_items(reference, semantic_scores, required_item_count)
    matched_weights = reference.words.weights * (semantic_scores > MATCH_THRESHOLD)
    missing_quantities, extra_quantities = _compare_quantities(reference, answer)
    return WordAlignment(
        answer=answer,
        reference=reference,
        spelling_matrix=spelling,
        semantic_matrix=semantic,
        answer_indices=answer_indices,
        spelling_scores=spelling_scores,
        semantic_scores=semantic_scores,
        term_weights=term_weights,
        coverage=compute_coverage(semantic_scores, term_weights),
        negation_mismatch=float(matched_weights @ negation_differs[aligned] / (matched_weights.sum() + 1e-6)),
        antonym_pairs=_find_antonym_pairs(spelling, spelling_scores),
        missing_quantities=missing_quantities,
        extra_quantities=extra_quantities,
    )


def compute_coverage(scores: FloatArray, weights: FloatArray, part: slice = slice(None)) -> float:
    """Return the weighted mean of `scores` over the word indices `part`."""
    return float(scores[part] @ weights[part] / weights[part].sum())


def _keep_best_items(reference: ReferenceAnswer, scores: FloatArray, item_count: int) -> FloatArray:
    if not 0 < item_count < len(reference.parts):
        return reference.term_weights
    parts = [part for _, part in reference.parts]
    parts.sort(key=lambda part: -compute_coverage(scores, reference.term_weights, part))
    weights = reference.term_weights.copy()
    for part in parts[item_count:]:
        weights[part] = 0
    return weights


def _find_antonym_pairs(spelling_matrix: FloatArray, spelling_scores: FloatArray) -> list[tuple[int, int]]:
    if spelling_matrix.min() >= 0:
        return []
    is_answer_word_matched = spelling_matrix.max(axis=1) > 0.9
    return [
        (answer_index, reference_index)
        for answer_index, reference_index in np.argwhere(spelling_matrix < 0).tolist()
        if spelling_scores[reference_index] < 0.9 and not is_answer_word_matched[answer_index]
    ]


def _compare_quantities(
    reference: ReferenceAnswer, answer: AnalyzedAnswer
) -> tuple[list[Quantity], list[Quantity]]:
    """Return the quantities that only `reference` has, and those that only `answer` has."""
    if not reference.quantities:
        return [], []
    written, expected = find_quantities(answer.text), reference.quantities
    missing = [target for target in expected if not any(_are_equal(actual, target) for actual in written)]
    extra = [actual for actual in written if not any(_are_equal(actual, target) for target in expected)]
    return missing, extra


def _are_equal(actual: Quantity, expected: Quantity) -> bool:
    value = convert_value(actual.value, actual.unit, expected.unit)
    return value is not None and math.isclose(value, expected.value, rel_tol=1e-6)
