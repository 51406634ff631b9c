"""Classify how a word of an answer relates to a word of the key."""

import re
from enum import IntEnum
from functools import lru_cache

from rapidfuzz.distance import OSA, Prefix

from inkgrade.marking.language.grammar import (
    FUNCTION_WORDS,
    are_prefix_antonyms,
    get_antonym_id,
    have_same_stem,
)
from inkgrade.marking.language.quantities import NUMBER_WORDS
from inkgrade.marking.language.tokens import normalize_word
from inkgrade.marking.text.model import load_scorer_model
from inkgrade.marking.wording.terms import fold_variants, list_uninflected_forms, look_up_concepts
from inkgrade.marking.wording.transliteration import compare_sounds

_MAX_MISSPELLING_DISTANCE = 0.25  # edits for each character
_MAX_NEAR_MISS_DISTANCE = 0.45
_NUMERAL = re.compile(r".*\d.*|[ivx]{1,4}")
# In chemical names, the suffix is the meaning.
_TECHNICAL_SUFFIX = re.compile(r"(?:[aeyi]ne|[ai]te|ide|[oa]se|ous|ic|[oa]l)(?=s?$)|[ేీై][నటడ]్(?=(?:లు)?$)")


class WordRelation(IntEnum):
    """In ascending order of the evidence that the student meant the key's word."""

    UNRELATED = 0
    NEAR_MISS = 1  # another word that resembles it or is confused with it
    MISSPELLING = 2  # or a misread, or a loose transliteration
    INFLECTION = 3
    TRANSLITERATION = 4
    SYNONYM = 5
    SAME = 6


def is_numeral(word: str) -> bool:
    form = normalize_word(word)
    return bool(_NUMERAL.fullmatch(form)) or form in NUMBER_WORDS


@lru_cache(maxsize=200_000)
def relate_words(actual: str, expected: str) -> WordRelation:
    first, second = fold_variants(actual), fold_variants(expected)
    if first == second:
        return WordRelation.SAME
    if is_numeral(actual) and is_numeral(expected):
        values = {str(NUMBER_WORDS.get(form, form)) for form in map(normalize_word, (actual, expected))}
        return WordRelation.SYNONYM if len(values) == 1 else WordRelation.NEAR_MISS
    if look_up_concepts([actual]) & look_up_concepts([expected]):
        is_plural = first in list_uninflected_forms(expected) or second in list_uninflected_forms(actual)
        return WordRelation.INFLECTION if is_plural else WordRelation.SYNONYM
    concepts, key_concepts = (look_up_concepts([word], allow_inflection=True) for word in (actual, expected))
    if concepts & key_concepts:
        return WordRelation.INFLECTION
    distance = OSA.normalized_distance(first, second)
    if concepts and key_concepts:
        groups = {concept.group_index for concept in concepts}
        is_rival = any(concept.group_index in groups for concept in key_concepts)
        return (
            WordRelation.NEAR_MISS
            if is_rival or distance <= _MAX_NEAR_MISS_DISTANCE
            else WordRelation.UNRELATED
        )
    if (sounds := compare_sounds(actual, expected)) != "different":
        return WordRelation.TRANSLITERATION if sounds == "same" else WordRelation.MISSPELLING
    return _relate_spellings(normalize_word(actual), normalize_word(expected), distance)


def _relate_spellings(actual: str, expected: str, distance: float) -> WordRelation:
    if is_numeral(actual) or is_numeral(expected):
        return WordRelation.UNRELATED  # the other may be a number word that `NUMBER_WORDS` lacks
    if {actual, expected} <= FUNCTION_WORDS or len(actual + expected) == 2:
        return WordRelation.NEAR_MISS if actual.isascii() == expected.isascii() else WordRelation.UNRELATED
    if get_antonym_id(actual) ^ get_antonym_id(expected) == 1 or are_prefix_antonyms(actual, expected):
        return WordRelation.NEAR_MISS
    suffix, key_suffix = _TECHNICAL_SUFFIX.search(actual), _TECHNICAL_SUFFIX.search(expected)
    if suffix and key_suffix and suffix[0] != key_suffix[0] and distance <= _MAX_NEAR_MISS_DISTANCE:
        return WordRelation.NEAR_MISS
    if set(list_uninflected_forms(actual)) & set(list_uninflected_forms(expected)):
        return WordRelation.INFLECTION
    if Prefix.similarity(actual, expected) >= 3 and have_same_stem(actual, expected):
        return WordRelation.INFLECTION
    if actual not in load_scorer_model().lexicon:  # it may be a misread, so it is no evidence of another word
        return WordRelation.MISSPELLING if distance <= _MAX_MISSPELLING_DISTANCE else WordRelation.UNRELATED
    return WordRelation.NEAR_MISS if distance <= _MAX_NEAR_MISS_DISTANCE else WordRelation.UNRELATED
