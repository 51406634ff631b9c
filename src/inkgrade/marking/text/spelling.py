"""Strict spelling: the key's words must be spelled as in the key."""

import unicodedata

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extractOne

from inkgrade.document import Answer
from inkgrade.marking.language.tokens import shorten_text, split_words
from inkgrade.marking.question import Question
from inkgrade.marking.scores import ScoreResult
from inkgrade.messages import Message

_MAX_NORMALIZED_DISTANCE = 0.4  # a word further from the key's is another word, not a misspelling
_MAX_LISTED_ERRORS = 5


def apply_strict_spelling(question: Question, answer: Answer, result: ScoreResult) -> ScoreResult:
    """Reduce `result.score` by the fraction of the key's words that `answer` misspells."""
    expected_words = _collect_spellings(" ".join(question.reference_texts))
    prompt_words = _collect_spellings(question.prompt)
    # In `answer.text`, the language model may have corrected the student's spelling.
    actual_words = _collect_spellings(answer.raw or answer.text)
    missing_words = [word for word in expected_words if word not in actual_words]
    errors = [
        Message("marking.spelling_error", actual=shorten_text(word), expected=shorten_text(nearest))
        for word in actual_words
        if word not in expected_words and word not in prompt_words
        if (nearest := _find_nearest_word(word, missing_words))
    ]
    if not errors:
        return result
    correct_count = len(expected_words) - len(missing_words)
    return result._replace(
        score=result.score * correct_count / (correct_count + len(errors)),
        confidence=min(result.confidence, 0.5),
        reason=Message("marking.spelling_errors", errors=errors[:_MAX_LISTED_ERRORS]),
        doubts=(*result.doubts, Message("marking.spelling_differs")),
    )


def _collect_spellings(text: str) -> dict[str, None]:
    """Return the distinct words of `text` in order, ignoring case and zero-width joiners."""
    visible = text.replace("\u200c", "").replace("\u200d", "")
    return dict.fromkeys(split_words(unicodedata.normalize("NFC", visible).casefold()))


def _find_nearest_word(word: str, candidates: list[str]) -> str | None:
    match = extractOne(
        word, candidates, scorer=Levenshtein.normalized_distance, score_cutoff=_MAX_NORMALIZED_DISTANCE
    )
    return match[0] if match else None
