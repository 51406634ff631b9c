"""Detect ways in which an answer can contain the key's words and still be wrong. Each causes a review."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein

from inkgrade.marking.features.alignment import WordAlignment, compute_coverage
from inkgrade.marking.features.lexicon import Lexicon
from inkgrade.marking.features.word_matching import MATCH_THRESHOLD
from inkgrade.marking.features.word_order import find_swapped_terms, has_reordered_terms, has_swapped_roles
from inkgrade.marking.language.grammar import FUNCTION_WORDS, OR_WORDS, have_same_stem
from inkgrade.marking.language.tokens import find_math_symbols, shorten_text
from inkgrade.messages import Message

_CONTENT_WEIGHT_THRESHOLD = 0.24  # a word with a greater weight is a content word
_NEGATION_MISMATCH_THRESHOLD = 0.15
_MAX_UNMATCHED_WORDS = 4  # with more, an unmatched word is no evidence of a substitution
# Longer texts with less overlap differ in many words, so that naming one difference would mislead.
_MAX_COMPARABLE_WORDS, _MIN_COMPARABLE_OVERLAP = 25, 0.7
_MIN_NEAR_MISS_SIMILARITY = 0.6  # "chlorate" has 0.75 with "chloride", and "invert" 0.5 with "very"
_WORD_LEVEL_CODES = {
    f"marking.{name}"
    for name in (
        "term_substituted",
        "symbols_differ",
        "negation_added",
        "negation_missing",
        "negation_differs",
    )
}


class AnswerDiscrepancy(NamedTuple):
    message: str
    score_factor: float = 1.0  # multiplies the score; 1 if the discrepancy is only suspected
    is_waivable: bool = False  # ignored once the teacher has given full marks to an answer that has it
    suspicion: str = ""  # the specific message, where `message` is generic; it keeps waivers distinct


def find_discrepancies(alignment: WordAlignment, lexicon: Lexicon) -> list[AnswerDiscrepancy]:
    answer, reference = alignment.answer, alignment.reference
    if answer.is_prompt_only:
        return [AnswerDiscrepancy(Message("marking.question_copied"), 0.0)]
    # The more the texts overlap, the more surely a difference between them is a contradiction.
    overlap = min(
        compute_coverage(alignment.spelling_scores, reference.words.weights),
        compute_coverage(alignment.spelling_matrix.max(axis=1), answer.words.weights),
    )
    is_much_longer = len(answer.term_weights) > 1.3 * len(reference.term_weights) + 2
    factor = 1.0 if is_much_longer else 1 - 0.75 * min(1.0, max(0.0, (overlap - 0.55) / 0.15))
    discrepancies = [
        *_check_prompt_repetition(alignment),
        *_check_negation(alignment, factor),
        *_check_quantities(alignment, factor),
        *_check_hedging(alignment),
        *_check_keyword_list(alignment),
        *_check_word_order(alignment, overlap, factor),
        *_check_antonyms(alignment, factor),
        *_check_math_symbols(alignment),
    ]
    discrepancies = discrepancies or list(_check_substitutions(alignment, lexicon))
    word_count = max(len(answer.term_weights), len(reference.term_weights))
    if word_count <= _MAX_COMPARABLE_WORDS or overlap >= _MIN_COMPARABLE_OVERLAP:
        return discrepancies
    return [
        _generalize_discrepancy(item) if _is_word_level_suspicion(item) else item for item in discrepancies
    ]


def _is_word_level_suspicion(item: AnswerDiscrepancy) -> bool:
    return (
        item.score_factor == 1
        and isinstance(item.message, Message)
        and item.message.code in _WORD_LEVEL_CODES
    )


def _generalize_discrepancy(item: AnswerDiscrepancy) -> AnswerDiscrepancy:
    """The answer still goes to review, but its doubt names no words."""
    return item._replace(message=Message("rubric.wording_differs"), suspicion=item.message)


def _describe_substitution(actual: str, expected: str) -> str:
    return Message("marking.term_substituted", actual=shorten_text(actual), expected=shorten_text(expected))


def _check_prompt_repetition(alignment: WordAlignment) -> Iterator[AnswerDiscrepancy]:
    answer, reference = alignment.answer, alignment.reference
    actual_fraction = answer.term_weights.sum() / answer.words.weights.sum()
    expected_fraction = reference.term_weights.sum() / reference.words.weights.sum()
    if actual_fraction < 0.25 and len(answer.term_weights) > 2 and expected_fraction > 1.5 * actual_fraction:
        yield AnswerDiscrepancy(Message("marking.little_beyond_question"))


def _check_negation(alignment: WordAlignment, factor: float) -> Iterator[AnswerDiscrepancy]:
    actual, expected = alignment.answer.parsed.negations, alignment.reference.parsed.negations
    has_mismatch = alignment.negation_mismatch > _NEGATION_MISMATCH_THRESHOLD
    if not has_mismatch or (actual and expected) or _may_paraphrase_negation(alignment):
        factor = 1.0
    if len(actual) > len(expected):
        if alignment.negation_mismatch or not _negates_only_side_remarks(alignment):
            yield AnswerDiscrepancy(Message("marking.negation_added", word=shorten_text(actual[-1])), factor)
    elif len(actual) < len(expected):
        yield AnswerDiscrepancy(Message("marking.negation_missing", word=shorten_text(expected[-1])), factor)
    elif has_mismatch or _differs_in_ambiguous_negation(alignment):
        yield AnswerDiscrepancy(Message("marking.negation_differs"))


def _differs_in_ambiguous_negation(alignment: WordAlignment) -> bool:
    """After "له" and a noun, Pashto "نه" is either a negation or a synonym of the postposition "څخه"."""
    actual, expected = alignment.answer.parsed.forms, alignment.reference.parsed.forms
    added_count = actual.count("نه") - expected.count("نه")
    return added_count not in (0, expected.count("څخه") - actual.count("څخه"))


def _may_paraphrase_negation(alignment: WordAlignment) -> bool:
    """Whether the text without a negation has an unmatched word, as "insulates" for "does not conduct"."""
    answer, reference = alignment.answer, alignment.reference
    if answer.parsed.negations:
        affirmative, negative = reference.parsed, answer.parsed
        unmatched_weights = reference.words.weights * (alignment.spelling_scores < MATCH_THRESHOLD)
    else:
        affirmative, negative = answer.parsed, reference.parsed
        unmatched_weights = answer.term_weights * (alignment.spelling_matrix.max(axis=1) < MATCH_THRESHOLD)
    # Negating a Telugu verb changes all but its first letters.
    stems = tuple(word[:2] for word in negative.negations)
    indices = np.flatnonzero(unmatched_weights > _CONTENT_WEIGHT_THRESHOLD)
    return any(not affirmative.words[index].startswith(stems) for index in indices)


def _negates_only_side_remarks(alignment: WordAlignment) -> bool:
    """Whether the answer covers the reference, and each of its negated clauses has unrelated content."""
    answer = alignment.answer
    is_negated, clause_indices = np.array(answer.parsed.is_negated), np.array(answer.parsed.clause_indices)
    unrelated_weights = answer.term_weights * (alignment.semantic_matrix.max(axis=1) < MATCH_THRESHOLD)
    negated_clauses = set(clause_indices[is_negated].tolist())
    return (
        bool(negated_clauses)
        and all(unrelated_weights[clause_indices == clause].sum() > 1.2 for clause in negated_clauses)
        and alignment.coverage > 0.5
        and not alignment.reference.parsed.negations
    )


def _check_quantities(alignment: WordAlignment, factor: float) -> Iterator[AnswerDiscrepancy]:
    missing, extra = alignment.missing_quantities, alignment.extra_quantities
    if missing and extra:
        # If the number is most of what the key adds to the prompt, a wrong one is decisive at any overlap.
        is_numeric = [form[0].isdigit() for form in alignment.reference.parsed.forms]
        if float(alignment.term_weights @ is_numeric / alignment.term_weights.sum()) > 0.35:
            factor = min(factor, 0.1)
        yield AnswerDiscrepancy(_describe_substitution(extra[0].text, missing[0].text), factor)
    elif missing:
        message = Message("marking.quantity_missing", quantity=shorten_text(missing[0].text))
        yield AnswerDiscrepancy(message, is_waivable=True)
    elif extra:
        message = Message("marking.quantity_added", quantity=shorten_text(extra[0].text))
        yield AnswerDiscrepancy(message, is_waivable=True)


def _check_hedging(alignment: WordAlignment) -> Iterator[AnswerDiscrepancy]:
    """Detect the expected term among alternatives, as in "oxygen or nitrogen"."""
    reference, answer = alignment.reference.parsed, alignment.answer.parsed
    is_matched = alignment.spelling_matrix.max(axis=1) > MATCH_THRESHOLD
    is_extra = ~is_matched & (alignment.answer.term_weights > _CONTENT_WEIGHT_THRESHOLD)
    expects_one_term = OR_WORDS.isdisjoint(reference.forms) and alignment.term_weights.sum() < 3
    has_disjunction = any(
        answer.forms[index] in OR_WORDS
        and (
            (is_matched[index - 1] and is_extra[index + 1]) or (is_extra[index - 1] and is_matched[index + 1])
        )
        for index in range(1, len(is_matched) - 1)
    )
    item_count = sum(answer.follows_separator) + 1
    is_unexpected_list = (
        not any(reference.follows_separator) and item_count > 1 and len(answer.forms) <= 2 * item_count
    )
    if (expects_one_term and has_disjunction) or (is_unexpected_list and is_extra.any() and is_matched.any()):
        yield AnswerDiscrepancy(Message("marking.several_answers"))


def _check_keyword_list(alignment: WordAlignment) -> Iterator[AnswerDiscrepancy]:
    """Detect a list of keywords where the reference is a sentence."""
    reference, answer = alignment.reference.parsed, alignment.answer.parsed
    matched_indices = alignment.answer_indices[alignment.spelling_scores > MATCH_THRESHOLD]
    if len(set(matched_indices.tolist())) < 3:
        return
    item_count, reference_item_count = (sum(text.follows_separator) + 1 for text in (answer, reference))
    is_comma_list = item_count >= 3 and len(answer.forms) < 2 * item_count
    words_per_item = len(reference.forms) / reference_item_count
    if words_per_item < 3.5:
        # The reference is a list, or has sentences as short as Telugu ones can be.
        if words_per_item >= 2.5 and is_comma_list and item_count > reference_item_count:
            yield AnswerDiscrepancy(Message("marking.keywords_only"))
        return
    has_no_function_words = FUNCTION_WORDS.isdisjoint(answer.forms)
    has_only_matches = len(answer.forms) <= len(matched_indices) + 1
    drops_function_words = has_no_function_words and len(FUNCTION_WORDS.intersection(reference.forms)) >= 2
    is_shuffled = has_only_matches and (np.diff(matched_indices) == 1).mean() < 0.3
    if is_comma_list or drops_function_words or is_shuffled:
        is_certain = is_comma_list and has_no_function_words and has_only_matches
        yield AnswerDiscrepancy(Message("marking.keywords_only"), 0.6 if is_certain else 1.0)


def _check_word_order(alignment: WordAlignment, overlap: float, factor: float) -> Iterator[AnswerDiscrepancy]:
    if pair := find_swapped_terms(alignment):
        first, second = (shorten_text(alignment.reference.parsed.words[index]) for index in pair)
        is_certain = overlap > 0.9 and has_swapped_roles(alignment, pair)
        message = Message("marking.terms_swapped", first=first, second=second)
        yield AnswerDiscrepancy(message, factor if is_certain else 1.0)
    elif overlap > 0.7 and has_reordered_terms(alignment):
        yield AnswerDiscrepancy(Message("marking.terms_reordered"))


def _check_antonyms(alignment: WordAlignment, factor: float) -> Iterator[AnswerDiscrepancy]:
    for answer_index, reference_index in alignment.antonym_pairs[:1]:
        actual = alignment.answer.parsed.words[answer_index]
        expected = alignment.reference.parsed.words[reference_index]
        yield AnswerDiscrepancy(_describe_substitution(actual, expected), factor)


def _check_math_symbols(alignment: WordAlignment) -> Iterator[AnswerDiscrepancy]:
    expected = find_math_symbols(alignment.reference.text)
    if expected and expected != find_math_symbols(alignment.answer.text):
        yield AnswerDiscrepancy(Message("marking.symbols_differ"))


def _check_substitutions(alignment: WordAlignment, lexicon: Lexicon) -> Iterator[AnswerDiscrepancy]:
    """Word vectors cannot tell a synonym from a related term: oxygen is as near to nitrogen as to O2."""
    reference, answer, spelling = alignment.reference, alignment.answer, alignment.spelling_matrix
    is_extra = (spelling.max(axis=1) <= MATCH_THRESHOLD) & (answer.words.weights > _CONTENT_WEIGHT_THRESHOLD)
    extra_indices = np.flatnonzero(is_extra).tolist()
    for term in np.flatnonzero(alignment.term_weights > _CONTENT_WEIGHT_THRESHOLD).tolist():
        best_index, is_plausible = int(spelling[:, term].argmax()), True
        if spelling[best_index, term] > MATCH_THRESHOLD:
            actual, expected = answer.parsed.forms[best_index], reference.parsed.forms[term]
            is_common = expected in lexicon and reference.words.weights[term] < 0.95
            is_typo = is_common and actual not in lexicon and OSA.distance(actual, expected) == 1
            substitutes = [] if is_typo or have_same_stem(actual, expected) else [best_index]
            is_plausible = Levenshtein.normalized_similarity(actual, expected) >= _MIN_NEAR_MISS_SIMILARITY
        else:
            substitutes = [
                index for index in extra_indices if _replaces_term(alignment, index, term, len(extra_indices))
            ]
        if substitutes:
            word = answer.parsed.words[substitutes[0]].lower()
            item = AnswerDiscrepancy(
                _describe_substitution(word, reference.parsed.words[term]), is_waivable=True
            )
            is_plausible &= reference.parsed.forms[term] not in FUNCTION_WORDS
            yield item if is_plausible else _generalize_discrepancy(item)


def _replaces_term(alignment: WordAlignment, answer_index: int, term: int, unmatched_count: int) -> bool:
    """Whether the answer word is related to the missing reference word `term`, or has the same context."""
    spelling, weights = alignment.spelling_matrix, alignment.term_weights

    def get_context(index: int, direction: int, length: int) -> list[int]:
        return [neighbor for neighbor in (index + direction, index + 2 * direction) if 0 <= neighbor < length]

    def has_same_context(direction: int) -> bool:
        rows = get_context(answer_index, direction, spelling.shape[0])
        columns = get_context(term, direction, spelling.shape[1])
        if len(rows) < 2 and len(columns) < 2:
            return True
        return any(spelling[row, column] > MATCH_THRESHOLD for row in rows for column in columns)

    is_related = bool(alignment.semantic_matrix[answer_index, term] > 0.4)
    is_main_term = weights[term] > 0.35 * weights.sum()
    matches_other_terms = alignment.spelling_scores @ weights > 0.7 * (weights.sum() - weights[term]) - 1e-6
    has_few_unmatched = unmatched_count <= _MAX_UNMATCHED_WORDS
    if is_main_term or (matches_other_terms and has_few_unmatched):
        return is_related or (has_same_context(-1) and has_same_context(1))
    return is_related and has_few_unmatched and has_same_context(-1) and has_same_context(1)
