"""Check an answer that has the key's words for the few further words that can reverse them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from inkgrade.marking.language.grammar import AND_WORDS, FUNCTION_WORDS, parse_text
from inkgrade.marking.language.tokens import normalize_word, shorten_text
from inkgrade.marking.question import Question
from inkgrade.marking.scores import MIN_AUTO_CONFIDENCE, ScoreResult
from inkgrade.marking.wording.outcomes import UNKNOWN_WORDING_SCORE, reject_answer, require_review
from inkgrade.marking.wording.terms import split_term_words
from inkgrade.marking.wording.word_relations import WordRelation, relate_words
from inkgrade.messages import Message

MAX_DENIAL_WORD_COUNT = 12  # in a longer answer, a negation may concern another statement

_MAX_DENIAL_NEW_WORDS = 1
_MAX_MODIFIER_COUNT = 4  # more new words are new content, which the scorer judges
_MAX_STATEMENT_WORDS = 60
_MAX_CACHED_TEXTS = 10_000
_MIN_COVERAGE = 0.75
_IGNORED_WORDS = FUNCTION_WORDS | frozenset(
    map(normalize_word, ("ans", "answer", "జ", "జవాబు", "సమాధానం", "అనడం", "అనేది", "ځواب"))
)
# These deny a statement without a grammatical negation. The patterns match normalized words.
_DENIAL = re.compile(
    r"myth|wrong|wrongly|mistake|mistaken|lie|nonsense|impossible|misconception|deny|denies|denied|barely|seldom"
    r"|rarely|stop|stops|stopped|cease[sd]?|ban|bans|banned|avoid|avoids|refuse[sd]?|except"
    r"|(?:మానే|మానివే|మానుకో|మానాలి|ఆపే|ఆపివే|ఆపాలి|ఆగిపో|పూడ్చ|నిషేధ|అపోహ|అవాస్తవ|పొరపాటు|అసాధ్య).*|భ్రమ|తప్ప"
    r"|دروغ|افسانه|ناممکن|ناممکنه|ودرید.*|ودریږی|منع|بند|بنده"
)


def find_denials(text: str, references: Iterable[str]) -> list[str]:
    """Return the words of `text` that deny a statement, and that no text of `references` has."""
    return list(_find_denials(text, tuple(references)))


# Each decision causes the class to be checked again, so these three are cached.
@lru_cache(maxsize=_MAX_CACHED_TEXTS)
def _find_denials(text: str, references: tuple[str, ...]) -> tuple[str, ...]:
    known = _collect_forms(references)
    return tuple(
        word
        for word in split_term_words(text)
        if (form := normalize_word(word)) not in known
        # Pashto writers often join the negation نه to the verb.
        if _DENIAL.fullmatch(form)
        or (form[:1] == "ن" and len(form) > 3 and form[1:].removeprefix("ه") in known)
    )


@lru_cache(maxsize=_MAX_CACHED_TEXTS)
def _find_negations(text: str) -> tuple[str, ...]:
    return tuple(parse_text(text).negations)


@lru_cache(maxsize=256)
def _collect_forms(texts: tuple[str, ...]) -> frozenset[str]:
    return frozenset(normalize_word(word) for text in texts for word in split_term_words(text))


def check_statement(
    question: Question, text: str, scored: ScoreResult, accepted_texts: Sequence[str]
) -> ScoreResult:
    """`accepted_texts` are the answers to which the teacher gave full marks."""
    references = question.reference_texts
    denials = find_denials(text, [*references, question.prompt])
    if not question.points and not any(_find_negations(reference) for reference in references):
        denials += _find_negations(text)
    is_automatic = scored.confidence >= MIN_AUTO_CONFIDENCE and not scored.doubts
    if not scored.score or not (denials or is_automatic):
        return scored
    words, known_text = _list_content_words(text), " ".join((*references, question.prompt))
    if denials and not is_automatic:
        # An answer with more new words may deny something else, which the scorer judges.
        other_words = (word for word in _iter_new_words(words, known_text) if word not in denials)
        if len(list(islice(other_words, _MAX_DENIAL_NEW_WORDS + 1))) > _MAX_DENIAL_NEW_WORDS:
            return scored
    is_one_statement = not _has_second_statement(text, references)
    if len(words) <= _MAX_STATEMENT_WORDS and any(_covers_reference(words, item) for item in references):
        new_words = list(_iter_new_words(words, known_text))
        if denials and is_one_statement and set(new_words) <= set(denials):
            return reject_answer(question, text, Message("exact.denial", word=shorten_text(denials[0])))
        if len(_find_negations(text)) in (len(_find_negations(item)) for item in references):
            new_words = [word for word in new_words if not _find_negations(word)]  # "doesn't", "not"
        is_modified = 0 < len(new_words) <= _MAX_MODIFIER_COUNT and is_automatic
        if is_modified and all(any(_iter_new_words(new_words, accepted)) for accepted in accepted_texts):
            return require_review(
                scored, Message("exact.unparsed_text", text=shorten_text(" ".join(new_words)))
            )
    if denials and not is_automatic and is_one_statement and len(text.split()) <= MAX_DENIAL_WORD_COUNT:
        doubt = Message("exact.denial", word=shorten_text(denials[0]))
        return require_review(scored, doubt, UNKNOWN_WORDING_SCORE)
    if is_automatic and (denials := find_denials(text, [*references, question.prompt])):
        return require_review(scored, Message("exact.denial", word=shorten_text(denials[0])))
    return scored


def _list_content_words(text: str) -> list[str]:
    words = dict.fromkeys(split_term_words(text))
    return [word for word in words if normalize_word(word) not in _IGNORED_WORDS]


def _has_second_statement(text: str, references: Sequence[str]) -> bool:
    """Return whether `text` joins clauses that no reference joins: "A scratches B and B cannot scratch A"."""
    return not AND_WORDS.isdisjoint(_collect_forms((text,)) - _collect_forms(tuple(references)))


@lru_cache(maxsize=256)
def _index_words(text: str) -> tuple[frozenset[str], str]:
    """Return the content words of `text`, and all its normalized words joined without spaces."""
    return frozenset(_list_content_words(text)), "".join(map(normalize_word, split_term_words(text)))


def _iter_new_words(words: Iterable[str], known_text: str) -> Iterator[str]:
    """Yield the `words` that `known_text` lacks in any spelling, also as part of a compound."""
    known_words, joined = _index_words(known_text)
    for word in words:
        if word in known_words or (len(word) > 3 and not word.isascii() and normalize_word(word) in joined):
            continue
        if all(relate_words(word, known) <= WordRelation.NEAR_MISS for known in known_words):
            yield word


def _covers_reference(words: list[str], reference: str) -> bool:
    reference_words, _ = _index_words(reference)
    if not reference_words or len(reference_words) * _MIN_COVERAGE > len(words):
        return False
    max_missing_count = int((1 - _MIN_COVERAGE) * len(reference_words))
    missing_words = _iter_new_words(reference_words, " ".join(words))
    return next(islice(missing_words, max_missing_count, None), None) is None
