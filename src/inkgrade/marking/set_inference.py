"""Evidence for which paper a booklet answers: the set on its cover, and how its answers fit each key."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from inkgrade.document import Answer, Page
from inkgrade.marking.language.tokens import split_normalized_words
from inkgrade.marking.propose import propose
from inkgrade.marking.question import Key, Question
from inkgrade.marking.scores import MAX_ANSWER_LENGTH

# The name ends its line or follows a separator, unlike the one in "Set A = {1, 2}" or "set a limit".
_COVER_SET = re.compile(
    r"(?i)(?:^|\s)(?:set|series|సెట్|سیټ)(?: ?(?:no|code)\b\.?)?"
    r"(?:\s*[:–-]\s*\(?(\w{1,3})\b|\s*\(?(\w{1,3})\W?$)"
)
_MAX_COVER_LINE_WORDS = 8
# The probability that an answer to another question is right for this one.
_CHANCE_BY_TYPE = {"choice": 0.25, "true/false": 0.5, "text": 0.2}
_DEFAULT_CHANCE = 0.05
_ABILITIES = np.linspace(0.025, 0.975, 20)  # a uniform prior on the fraction that a student knows
_STEM_LENGTH = 5
_PROMPT_WEIGHT = 3  # students often copy the prompt as a heading
_MIN_SHARED_STEMS = 3
_MIN_TOPIC_RATIO = 0.5  # of an answer's similarity to its own question and to the most similar one
_MIN_OFF_TOPIC_COUNT = 4


def find_cover_set(key: Key, page: Page) -> str | None:
    """Return the set that `page` names, if it names exactly one of the key's."""
    names = {
        key.find_set_name(match[1] or match[2])
        for line in page.lines
        if len(line.text.split()) <= _MAX_COVER_LINE_WORDS
        for match in _COVER_SET.finditer(line.text)
    } - {None}
    return names.pop() if len(names) == 1 else None


def compute_set_probabilities(
    key: Key, answers_by_set: Mapping[str, Mapping[str, Answer]]
) -> dict[str, float]:
    """Return each set's posterior probability, given the answers to it by question id.

    Under their own set a student knows an unknown fraction of the answers and guesses the others.
    Under any other set every right answer is chance.
    """
    log_ratios = []
    for name, answers in answers_by_set.items():
        log_ratio = np.zeros(len(_ABILITIES))
        for question, is_match in _iter_matches(key, key.select_set(name), answers):
            chance = _CHANCE_BY_TYPE.get(question.type, _DEFAULT_CHANCE)
            log_ratio += np.log(1 - _ABILITIES + is_match * _ABILITIES / chance)
        log_ratios.append(np.logaddexp.reduce(log_ratio))
    probabilities = np.exp(np.array(log_ratios) - np.logaddexp.reduce(log_ratios))
    return dict(zip(answers_by_set, probabilities.tolist(), strict=True))


def is_other_paper(key: Key, answers: Mapping[str, Answer]) -> bool:
    """Whether most written answers are about other questions. Wrong answers alone never suggest that."""
    matches = [
        is_match
        for question in key.questions
        if question.is_free_text
        and (answer := answers.get(question.id))
        and (is_match := _is_on_topic(key, question, answer.text)) is not None
    ]
    return matches.count(False) >= max(_MIN_OFF_TOPIC_COUNT, matches.count(True) + 1)


def _iter_matches(key: Key, set_key: Key, answers: Mapping[str, Answer]) -> Iterator[tuple[Question, bool]]:
    """Yield whether each attempted answer is right or, if it is free text, on its question's topic."""
    for question in set_key.questions:
        answer = answers.get(question.id)
        if not (answer and answer.text.strip() and question.is_scorable):
            continue
        if not question.is_free_text:
            yield question, _is_correct(question, answer.text)
        elif (is_match := _is_on_topic(key, question, answer.text)) is not None:
            yield question, is_match


@lru_cache(maxsize=4096)
def _is_correct(question: Question, text: str) -> bool:
    return propose(question, [Answer(question.id, text)])[0].score > 0.5


def _is_on_topic(key: Key, question: Question, text: str) -> bool | None:
    """Return None if `text` resembles no question, as an illegible or empty answer does."""
    if not text or not question.is_scorable:
        return None
    rows = tuple(row for row in key.rows if row.is_free_text)
    similarities = _get_topic_index(rows).compute_similarities(text[:MAX_ANSWER_LENGTH])
    return similarities[question] >= _MIN_TOPIC_RATIO * max(similarities.values()) if similarities else None


class _TopicIndex:
    """TF-IDF vectors of the word stems in each question's prompt and model answers."""

    def __init__(self, questions: Sequence[Question]) -> None:
        counts = {
            question: _count_stems(" ".join([*[question.prompt] * _PROMPT_WEIGHT, *question.reference_texts]))
            for question in questions
        }
        frequencies = Counter(stem for stems in counts.values() for stem in stems)
        self._weights = {stem: math.log((1 + len(counts)) / count) for stem, count in frequencies.items()}
        self._vectors = {question: self._embed_stems(stems) for question, stems in counts.items()}

    def compute_similarities(self, text: str) -> dict[Question, float]:
        """Return the cosine similarity to each question, or nothing if `text` has few of their words."""
        vector = self._embed_stems(_count_stems(text))
        if len(vector) < _MIN_SHARED_STEMS:
            return {}
        return {
            question: sum(vector[stem] * other[stem] for stem in vector.keys() & other.keys())
            for question, other in self._vectors.items()
        }

    def _embed_stems(self, counts: Counter[str]) -> dict[str, float]:
        vector = {
            stem: (1 + math.log(count)) * self._weights[stem]
            for stem, count in counts.items()
            if stem in self._weights
        }
        norm = math.hypot(*vector.values())
        return {stem: value / norm for stem, value in vector.items()}


@lru_cache(maxsize=32)
def _get_topic_index(questions: tuple[Question, ...]) -> _TopicIndex:
    return _TopicIndex(questions)


def _count_stems(text: str) -> Counter[str]:
    return Counter(word[:_STEM_LENGTH] for word in split_normalized_words(text) if len(word) > 3)
