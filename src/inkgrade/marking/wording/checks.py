"""Select the exact check for a text answer from the kind of its key."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest

from rapidfuzz.distance import Prefix

from inkgrade.document import Answer
from inkgrade.marking.language.grammar import COORDINATORS
from inkgrade.marking.language.tokens import compute_signature, find_math_symbols, shorten_text
from inkgrade.marking.question import Question
from inkgrade.marking.rules.options import remove_answer_prefix
from inkgrade.marking.scores import Decision, ScoreResult
from inkgrade.marking.wording import notation
from inkgrade.marking.wording.outcomes import reject_answer, require_review
from inkgrade.marking.wording.short_answers import MAX_SHORT_WORD_COUNT, check_short_answer
from inkgrade.marking.wording.statements import check_statement
from inkgrade.marking.wording.terms import fold_variants, split_term_words
from inkgrade.messages import Message

_MAX_BRIEF_WORDS = 6
_HEDGE = re.compile(r"[?؟✗✘❌≠]|(?<!\S)(?:or|లేదా|یا)(?!\S)")
_NOTATION_CHARACTER = re.compile(r"[^A-Za-z\s.'’\u0620-\u065f\u0670-\u06d3\u0c00-\u0c63\u200c]|[A-Z]{2}")
_MAX_EXERCISE_WORDS = 15
# In a language exercise, the form of each word is the answer.
_LANGUAGE_EXERCISE = re.compile(
    r"\b(?:tense|plural|singular|participle|(?:passive|active) voice|(?:to|into) (?:the )?(?:passive|active)"
    r"|(?:in)?direct speech|reported speech|tag|comparative|superlative|feminine|masculine|preposition"
    r"|correct form|(?:verb|noun|adjective|adverb) form|spelling|spell)\b"
    "|వచనం|వచనా|వచనము|కాలంలోకి|కాలంలో మార్చ|విడదీ|కలిపి రాయ|సంధి|వికృతి|ప్రకృతి పదం|విభక్తి|కర్మణి|కర్తరి|లింగం"
    "|جمع بڼه|جمع ولیک|مفرد|تېره زمانه|تېرې زمانې|راتلونکې زمان|ماضي|مؤنث|مونث|مذکر|املا",
    re.IGNORECASE,
)


def apply_exact_checks(
    question: Question,
    answers: Sequence[Answer],
    results: Sequence[ScoreResult],
    decisions: Sequence[Decision],
) -> list[ScoreResult]:
    """Return the scorer's `results`, corrected wherever a rule can judge the answer exactly."""
    marks_by_signature = {compute_signature(decision.answer.text): decision.marks for decision in decisions}
    accepted_texts = list({item.answer.text: None for item in decisions if item.marks == question.marks})
    key_marks = (marks_by_signature.get(compute_signature(key), question.marks) for key in question.answers)
    is_key_disputed = any(marks < question.marks for marks in key_marks)
    checked = []
    for answer, scored in zip(answers, results, strict=True):
        decided_marks = marks_by_signature.get(compute_signature(answer.text)) if decisions else None
        if decided_marks == question.round_to_step(scored.score):
            checked.append(scored)  # it repeats the teacher's mark for the same answer
            continue
        result = _check_hedges(question, answer.text, _check_answer(question, answer, scored, accepted_texts))
        if result is not scored and (is_key_disputed or decided_marks is not None):
            result = require_review(result, Message("marking.differs_from_decided"))
        checked.append(result)
    return checked


def _check_hedges(question: Question, text: str, result: ScoreResult) -> ScoreResult:
    """A question mark, a cross or an "or" that the key lacks withdraws a brief answer."""
    if result.doubts or len(text.split()) > _MAX_BRIEF_WORDS:
        return result
    known = set(_HEDGE.findall(" ".join(question.reference_texts).casefold()))
    hedges = [
        hedge for hedge in _HEDGE.findall(text.replace(question.prompt, "").casefold()) if hedge not in known
    ]
    return require_review(result, Message("exact.unparsed_text", text=hedges[0])) if hedges else result


def _check_answer(
    question: Question, answer: Answer, scored: ScoreResult, accepted_texts: Sequence[str]
) -> ScoreResult:
    statement_result = check_statement(question, answer.text, scored, accepted_texts)
    if _has_only_prose_keys(question.answers, question.prompt):
        return statement_result
    results = [_check_against_key(question, key, answer, scored) for key in question.answers]
    exact_results = [result for result in results if result]
    if not exact_results:
        return statement_result
    if len(exact_results) < len(results):
        # The scorer's result may rest on the short key that a check has just rejected.
        is_short = len(split_term_words(answer.text)) <= MAX_SHORT_WORD_COUNT
        doubt = Message("exact.wording_differs")
        exact_results.append(require_review(statement_result, doubt) if is_short else statement_result)
    return max(exact_results, key=lambda result: (result.score, result.confidence))


@lru_cache(maxsize=256)
def _has_only_prose_keys(keys: tuple[str, ...], prompt: str) -> bool:
    """Return whether `keys` are plain sentences, for which `_check_against_key` would find nothing."""
    return not _LANGUAGE_EXERCISE.search(prompt) and all(
        len(split_term_words(key)) > _MAX_BRIEF_WORDS and not _NOTATION_CHARACTER.search(key) for key in keys
    )


def _check_against_key(
    question: Question, key: str, answer: Answer, scored: ScoreResult
) -> ScoreResult | None:
    text, key_words = answer.text, split_term_words(key)
    if question.points:
        has_all_points = not question.required_point_count and scored.score == 1
        result = notation.check_sequence(question, key, text, scored) if has_all_points else None
        return result if result and not result.score else None
    if len(key_words) <= _MAX_EXERCISE_WORDS and _is_language_exercise(question, key_words):
        return _check_verbatim(question, key, text, scored)
    result = (
        notation.check_number(question, key, text, scored)
        or notation.check_reaction(question, key, text, scored)
        or notation.check_symbol(question, key, text, scored)
        or notation.check_sequence(question, key, text, scored)
        or notation.check_formula(question, key, answer, scored)
    )
    is_list = re.search(r"[,،;]", key) or not COORDINATORS.isdisjoint(map(fold_variants, key_words[1:]))
    if result or is_list or len(key_words) > MAX_SHORT_WORD_COUNT:
        return result
    return check_short_answer(question, key, text, scored)


def _is_language_exercise(question: Question, key_words: list[str]) -> bool:
    """Also true if the prompt gives a one-word key's base form in brackets or quotes: "He (walk) home"."""
    if _LANGUAGE_EXERCISE.search(question.prompt):
        return True
    given_words = re.findall(r"[(“\"'‘]([^\s()“”\"'‘’]{3,})[)”\"'’]", question.prompt)
    return len(key_words) == 1 and any(Prefix.similarity(word, key_words[0]) >= 3 for word in given_words)


def _check_verbatim(question: Question, key: str, text: str, scored: ScoreResult) -> ScoreResult:
    expected, actual = (
        [*split_term_words(item), *find_math_symbols(item)]
        for item in (key, remove_answer_prefix(text) or text)
    )
    expected_forms, actual_forms = (list(map(fold_variants, words)) for words in (expected, actual))
    if expected_forms in (actual_forms, list(map(fold_variants, split_term_words(text)))):
        return scored
    if f" {' '.join(expected_forms)} " in f" {' '.join(actual_forms)} ":
        return require_review(scored, Message("exact.wording_differs"))  # the key inside a sentence
    word, key_word = next(
        pair
        for pair in zip_longest(actual, expected, fillvalue="…")
        if len(set(map(fold_variants, pair))) > 1
    )
    difference = Message(
        "marking.term_substituted", actual=shorten_text(word), expected=shorten_text(key_word)
    )
    return reject_answer(question, text, difference)
