"""Detect terms of the reference answer that a student's answer swaps or reorders."""

from itertools import combinations, groupby

import numpy as np

from inkgrade.marking.features.alignment import WordAlignment
from inkgrade.marking.features.word_matching import MATCH_THRESHOLD
from inkgrade.marking.language.grammar import COORDINATORS, FUNCTION_WORDS, ParsedText, has_case_suffix

_MAX_COMPARED_TERMS = 80  # the search is quadratic
_MAX_ROLE_CHECK_WORDS = 16


def find_swapped_terms(alignment: WordAlignment) -> tuple[int, int] | None:
    """Return the indices of two reference words whose neighbors or case suffixes the answer exchanges."""
    reference, answer = alignment.reference.parsed, alignment.answer.parsed
    answer_indices = alignment.answer_indices.tolist()
    is_match = alignment.spelling_matrix > MATCH_THRESHOLD
    terms = _find_matched_terms(alignment)[:_MAX_COMPARED_TERMS]
    # 1 is a term that gained a case suffix, and -1 a term that lost one.
    by_change = {
        has_case_suffix(answer.forms[answer_indices[term]]) - has_case_suffix(reference.forms[term]): term
        for term in terms
    }
    if 1 in by_change and -1 in by_change and abs(by_change[1] - by_change[-1]) <= 3:
        return by_change[1], by_change[-1]

    def has_neighbor_of(term: int, other: int, direction: int) -> bool:
        actual = _find_neighbor(answer, answer_indices[term], direction)
        expected = _find_neighbor(reference, other, direction)
        if actual is None or expected is None:
            return actual == expected and reference.clause_indices[term] == reference.clause_indices[other]
        return bool(is_match[actual, other if expected == term else expected])

    for first, second in combinations(terms, 2):
        is_inverted = answer_indices[first] > answer_indices[second]
        if (
            is_inverted
            and reference.forms[first] != reference.forms[second]
            and any(
                has_neighbor_of(first, second, direction) and has_neighbor_of(second, first, direction)
                for direction in (-1, 1)
            )
        ):
            return first, second
    return None


def has_swapped_roles(alignment: WordAlignment, pair: tuple[int, int]) -> bool:
    """Whether `pair` is swapped around another word or with its case suffixes, which changes the meaning.

    Other swaps, such as "the function main" for "the main function", are often harmless.
    """
    (first, last), answer_indices = sorted(pair), alignment.answer_indices
    reference, answer = alignment.reference.parsed, alignment.answer.parsed
    between = np.flatnonzero(alignment.spelling_scores[first + 1 : last] > MATCH_THRESHOLD) + first + 1
    is_pivot = (answer_indices[last] < answer_indices[between]) & (
        answer_indices[between] < answer_indices[first]
    )
    changes_case = any(
        has_case_suffix(answer.forms[answer_indices[term]]) != has_case_suffix(reference.forms[term])
        for term in pair
    )
    is_short = len(reference.forms) <= _MAX_ROLE_CHECK_WORDS
    return is_short and bool(is_pivot.any() or (changes_case and last - first <= 2))


def has_reordered_terms(alignment: WordAlignment) -> bool:
    """Whether the reference's terms are in another order. Whole clauses and list items may move."""
    terms = _find_matched_terms(alignment)
    is_match = (alignment.spelling_matrix > MATCH_THRESHOLD).tolist()

    def is_subsequence(reference_indices: list[int], answer_indices: list[int]) -> bool:
        remaining = iter(answer_indices)
        return all(any(is_match[index][term] for index in remaining) for term in reference_indices)

    all_indices = list(range(len(is_match)))
    if is_subsequence(terms, all_indices):
        return False
    answer_clauses = _group_by_clause(all_indices, alignment.answer.parsed)
    clauses = _group_by_clause(terms, alignment.reference.parsed)
    for index, clause in enumerate(clauses):
        # Beside a one-term clause, the first or last term is itself a list item.
        starts_with_item = index > 0 and len(clauses[index - 1]) == 1
        ends_with_item = index + 1 < len(clauses) and len(clauses[index + 1]) == 1
        fixed_terms = clause[starts_with_item : len(clause) - ends_with_item]
        if not any(is_subsequence(fixed_terms, answer_clause) for answer_clause in answer_clauses):
            return True
    return False


def _group_by_clause(indices: list[int], parsed: ParsedText) -> list[list[int]]:
    return [list(clause) for _, clause in groupby(indices, parsed.clause_indices.__getitem__)]


def _find_matched_terms(alignment: WordAlignment) -> list[int]:
    """Return the indices of the matched content words of the reference. "A" and "I" may be labels."""
    parsed = alignment.reference.parsed
    return [
        index
        for index in np.flatnonzero(alignment.spelling_scores > MATCH_THRESHOLD).tolist()
        if parsed.forms[index] not in FUNCTION_WORDS or (index > 0 and parsed.words[index] in ("A", "I"))
    ]


def _find_neighbor(parsed: ParsedText, index: int, direction: int) -> int | None:
    """Return the index of the next word in `direction` (1 or -1) within the clause, skipping articles."""
    clause_index = parsed.clause_indices[index]
    while (
        0 <= (index := index + direction) < len(parsed.forms) and parsed.clause_indices[index] == clause_index
    ):
        if parsed.forms[index] in COORDINATORS:
            break
        if parsed.forms[index] not in ("the", "an"):
            return index
    return None
