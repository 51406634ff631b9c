"""Compare an answer with a key of one to three words, in which every word, ending and order counts."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from inkgrade.marking.language.grammar import FUNCTION_WORDS, OR_WORDS, parse_text
from inkgrade.marking.language.tokens import find_math_symbols, normalize_word, shorten_text
from inkgrade.marking.question import Question
from inkgrade.marking.rules.reasons import describe_mismatch
from inkgrade.marking.scores import ScoreResult
from inkgrade.marking.wording.outcomes import (
    EXACT_CONFIDENCE,
    UNKNOWN_WORDING_SCORE,
    rank_unverified_answer,
    reject_answer,
    require_review,
)
from inkgrade.marking.wording.statements import MAX_DENIAL_WORD_COUNT, find_denials
from inkgrade.marking.wording.terms import find_concepts, fold_variants, look_up_concepts, split_term_words
from inkgrade.marking.wording.transliteration import compare_sounds, get_script
from inkgrade.marking.wording.word_relations import WordRelation, is_numeral, relate_words
from inkgrade.messages import Message

MAX_SHORT_WORD_COUNT = 3

_MIN_TRANSLATION_LENGTH = 3
_FILLER_WORDS = frozenset(
    map(fold_variants, split_term_words("a an the ans answer gas called జ జవాబు సమాధానం వాయువు అంటారు ځواب ګاز"))
)
# These may join the key's word to the prompt's words without changing the claim.
_LINKING_WORDS = frozenset(
    map(fold_variants, split_term_words("is are it its this యొక్క అవుతుంది ఉంటుంది دی ده"))
)
_APOSTROPHE = re.compile(r"\w['’]\w")
_NAME_REQUEST = re.compile(
    r"symbol|formula|full form|abbreviat|expand|translat|in (?:english|telugu|pashto)"
    "|సంకేత|ఫార్ములా|సాంకేతిక|అనువ[దా]|తెలుగులో|ఆంగ్లంలో|ఇంగ్లీషులో|سمبول|فورمول|وژباړ|په پښتو|په انګلیسي",
    re.IGNORECASE,
)


class _Alignment(NamedTuple):
    relations: list[WordRelation]  # for each word of the key
    indices: list[int]  # for each word of the key, the most closely related word of the answer
    extra_words: list[str]  # the answer's words that no word of the key explains


def check_short_answer(question: Question, key: str, text: str, scored: ScoreResult) -> ScoreResult:
    """Return `scored`, the scorer's result, if `text` is exactly `key`. Otherwise judge the difference."""
    expected = _remove_fillers(split_term_words(key), ())
    words = _remove_fillers(split_term_words(text), expected)
    if not expected or not words:
        is_equal = key.split() == text.split()
        return scored if is_equal else reject_answer(question, text, Message("exact.wording_differs"))
    has_same_symbols = _list_symbols(key) == _list_symbols(text)
    if "".join(map(fold_variants, words)) == "".join(map(fold_variants, expected)):
        if not has_same_symbols:
            return reject_answer(question, text, Message("marking.symbols_differ"))
        if bool(_APOSTROPHE.search(key)) != bool(_APOSTROPHE.search(text)):  # "it's" and "its"
            return require_review(scored, Message("marking.spelling_differs"), UNKNOWN_WORDING_SCORE)
        if scored.score == 1 or question.strict_spelling or text == key:
            return scored
        return _accept_answer(question, text, True)
    negations = [*parse_text(text).negations, *find_denials(text, [key, question.prompt])]
    if len(negations) > len(parse_text(key).negations) and len(words) <= len(expected) + MAX_SHORT_WORD_COUNT:
        return reject_answer(question, text, Message("exact.denial", word=shorten_text(negations[-1])))
    if result := _compare_names(question, key, text, expected, words):
        return result
    return _compare_words(question, text, expected, words, scored)


def _list_symbols(text: str) -> list[str]:
    return find_math_symbols(unicodedata.normalize("NFKC", text)) + ["/"] * text.count("/")


def _remove_fillers(words: list[str], key_words: Sequence[str]) -> list[str]:
    """Keep a filler that is all of the text, or that the key has. The "A" of "Vitamin A" is no article."""
    kept = set(map(fold_variants, key_words))
    content = [
        word
        for index, word in enumerate(words)
        if fold_variants(word) not in _FILLER_WORDS - kept or (word in "Aa" and index == len(words) - 1)
    ]
    return words if not content or look_up_concepts(words) else content


def _accept_answer(question: Question, text: str, is_certain: bool, reason: str = "") -> ScoreResult:
    if is_certain:
        return ScoreResult(
            1.0, EXACT_CONFIDENCE, reason or Message("marking.answer_correct", text=shorten_text(text))
        )
    return ScoreResult(
        1.0, 0.5, reason or describe_mismatch(question, text), (Message("exact.wording_differs"),)
    )


def _compare_names(
    question: Question, key: str, text: str, expected: list[str], words: list[str]
) -> ScoreResult | None:
    """Compare `words` and `expected` as whole names, whose words need not correspond."""
    concepts, key_concepts = (look_up_concepts(name, allow_inflection=True) for name in (words, expected))
    if concepts and key_concepts and not concepts & key_concepts:
        return reject_answer(question, text, _describe_substitution(words, expected))
    is_synonym = bool(concepts & key_concepts)
    if not is_synonym and compare_sounds("".join(words), "".join(expected)) != "same":
        return None
    prompt_words = split_term_words(question.prompt)
    prompt_names = [prompt_words[span] for found, span in find_concepts(prompt_words) if found & key_concepts]
    if list(map(fold_variants, words)) in (list(map(fold_variants, name)) for name in prompt_names):
        return reject_answer(question, text, Message("exact.copied"))
    if len(words) == len(expected) and WordRelation.INFLECTION in map(relate_words, words, expected):
        return None
    # If the question asks for one name of the concept, another name may not do.
    is_certain = not (prompt_names or question.strict_spelling or _NAME_REQUEST.search(question.prompt))
    is_certain &= not re.search(r"[?/]", text) and not (is_synonym and len(key_concepts) > 1)
    names = {"text": shorten_text(text), "key": shorten_text(key)}
    reason = Message("exact.same_term", **names) if is_synonym else Message("exact.transliterated", **names)
    return _accept_answer(question, text, is_certain, reason)


def _align_words(expected: list[str], words: list[str]) -> _Alignment:
    table = [[relate_words(word, key_word) for word in words] for key_word in expected]
    relations = [max(row) for row in table]
    indices = [row.index(relation) for row, relation in zip(table, relations, strict=True)]
    explained = {
        words[index]
        for index, relation in zip(indices, relations, strict=True)
        if relation > WordRelation.NEAR_MISS
    }
    return _Alignment(relations, indices, [word for word in words if word not in explained])


def _compare_words(
    question: Question, text: str, expected: list[str], words: list[str], scored: ScoreResult
) -> ScoreResult:
    key_concepts = look_up_concepts(expected, allow_inflection=True)
    terms = find_concepts(words)
    # Replace another name of the key's concept, which may have more or fewer words, with the key's.
    synonym_span = next((span for concepts, span in terms if concepts & key_concepts), None)
    if synonym_span and len(words[synonym_span]) + len(expected) > 2:
        words = [*words[: synonym_span.start], *expected, *words[synonym_span.stop :]]
        terms = find_concepts(words)
    relations, indices, extra_words = _align_words(expected, words)
    prompt_forms = set(map(fold_variants, split_term_words(question.prompt)))
    extra_words = [word for word in extra_words if fold_variants(word) not in prompt_forms - OR_WORDS]
    if min(relations) <= WordRelation.NEAR_MISS:
        return _judge_missing_word(
            question, text, expected, words, _Alignment(relations, indices, extra_words), scored
        )

    groups = {concept.group_index for concept in key_concepts}
    rivals = [
        words[span]
        for concepts, span in terms
        if not concepts & key_concepts and groups & {concept.group_index for concept in concepts}
        if not set(extra_words).isdisjoint(words[span])
    ]
    is_short = len(words) <= len(expected) + MAX_SHORT_WORD_COUNT
    numerals = [word for word in extra_words if is_numeral(word) and len(words) == len(expected) + 1]
    if rivals or numerals:
        doubt = Message("exact.unparsed_text", text=shorten_text(" ".join(rivals[0] if rivals else numerals)))
        if is_short:
            return reject_answer(question, text, doubt)
        return require_review(scored, doubt, UNKNOWN_WORDING_SCORE)
    inflected_count = relations.count(WordRelation.INFLECTION)
    is_reordered = indices != sorted(indices)
    # Word order gives the roles in English and Pashto, and endings give them in Telugu.
    is_telugu = get_script(normalize_word(expected[0])) == "Telu"
    if is_reordered and (inflected_count if is_telugu else len(expected) == MAX_SHORT_WORD_COUNT):
        return reject_answer(question, text, Message("marking.terms_reordered"))
    if is_telugu and inflected_count > 1 and len(expected) == MAX_SHORT_WORD_COUNT:
        return reject_answer(question, text, _describe_substitution(words, expected))
    if question.strict_spelling and min(relations) <= WordRelation.INFLECTION:
        return require_review(scored, Message("marking.spelling_differs"))
    if unexplained := [word for word in extra_words if fold_variants(word) not in _LINKING_WORDS]:
        doubt = Message("exact.unparsed_text", text=shorten_text(" ".join(unexplained)))
        if negations := parse_text(" ".join(unexplained)).negations:
            max_score = UNKNOWN_WORDING_SCORE if len(words) <= MAX_DENIAL_WORD_COUNT else 1.0
            return require_review(scored, Message("exact.denial", word=negations[0]), max_score)
        return (
            ScoreResult(1.0, 0.5, describe_mismatch(question, text), (doubt,))
            if is_short
            else require_review(scored, doubt)
        )
    if min(relations) == WordRelation.SAME and not is_reordered and scored.score == 1:
        return scored
    return _accept_answer(question, text, False)


def _judge_missing_word(
    question: Question,
    text: str,
    expected: list[str],
    words: list[str],
    alignment: _Alignment,
    scored: ScoreResult,
) -> ScoreResult:
    """Judge an answer that lacks one of the `expected` words."""
    relations, indices, extra_words = alignment
    missing = [
        word for word, relation in zip(expected, relations, strict=True) if relation <= WordRelation.NEAR_MISS
    ]
    for key_word, relation, index in zip(expected, relations, indices, strict=True):
        is_substitute = words[index] in extra_words or len(words) == len(expected)
        if relation == WordRelation.NEAR_MISS and is_substitute and len(words) <= len(expected) + 1:
            return reject_answer(question, text, _describe_substitution([words[index]], [key_word]))
    prompt_forms = set(map(fold_variants, split_term_words(question.prompt)))
    if not extra_words and len(missing) < len(expected):
        doubt = Message("marking.quantity_missing", quantity=shorten_text(" ".join(missing)))
        if all(fold_variants(word) in prompt_forms | FUNCTION_WORDS for word in missing):
            return ScoreResult(1.0, 0.5, describe_mismatch(question, text), (doubt,))
        is_copied = set(map(fold_variants, words)) <= prompt_forms
        if is_copied or any(map(is_numeral, missing)) or parse_text(" ".join(missing)).negations:
            return reject_answer(question, text, doubt)
        return rank_unverified_answer(question, text, max(scored.score, UNKNOWN_WORDING_SCORE), doubt)
    if len(words) > len(expected) + MAX_SHORT_WORD_COUNT:
        return require_review(scored, Message("exact.wording_differs"))  # it may be a paraphrase
    difference = _describe_substitution(extra_words or words, missing)
    has_other_script = get_script(normalize_word(words[0])) != get_script(normalize_word(expected[0]))
    is_known_term = bool(look_up_concepts(words, allow_inflection=True) and look_up_concepts(expected))
    if is_known_term or not extra_words:
        return reject_answer(question, text, difference)
    # No rule knows these words, so the scorer ranks them. It cannot judge a translation.
    has_other_script &= len(words[0]) >= _MIN_TRANSLATION_LENGTH and not is_numeral(words[0])
    score = max(scored.score, UNKNOWN_WORDING_SCORE) if has_other_script else scored.score
    return rank_unverified_answer(question, text, score, difference)


def _describe_substitution(actual: Sequence[str], expected: Sequence[str]) -> str:
    return Message(
        "marking.term_substituted",
        actual=shorten_text(" ".join(actual)),
        expected=shorten_text(" ".join(expected)),
    )
