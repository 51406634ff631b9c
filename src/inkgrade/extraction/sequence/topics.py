"""Character n-gram overlap between a text and each question. It never affects the transcript."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from inkgrade.common.pixels import Array

_NGRAM_LENGTH = 4
_SEPARATORS = re.compile(r"(?:[^\w\u0900-\u0dff]|_)+")  # \w lacks the vowel signs of Indic scripts


class TopicIndex:
    """Weights each n-gram of the questions by its inverse document frequency."""

    def __init__(self, prompts: Sequence[str], model_answers: Sequence[str]) -> None:
        prompt_ngrams = list(map(_extract_ngrams, prompts))
        documents = [
            ngrams | _extract_ngrams(text) for ngrams, text in zip(prompt_ngrams, model_answers, strict=True)
        ]
        frequencies = Counter(ngram for ngrams in documents for ngram in ngrams)
        self._rows = {ngram: row for row, ngram in enumerate(frequencies)}
        self._weights = np.zeros((len(frequencies), 2, len(prompts)), np.float32)
        for column, (ngrams, in_prompt) in enumerate(zip(documents, prompt_ngrams, strict=True)):
            weights = np.array([1 / frequencies[ngram] for ngram in ngrams])
            self._weights[[self._rows[ngram] for ngram in ngrams], 0, column] = weights / np.sqrt(
                weights.sum() + 25
            )
            self._weights[[self._rows[ngram] for ngram in in_prompt], 1, column] = 1

    def count_matches(self, texts: Sequence[str]) -> tuple[Array, Array, Array]:
        """Return each text's n-gram count, its weighted overlap with each question, and with each prompt."""
        counts = np.zeros(len(texts))
        matches = np.zeros((len(texts), *self._weights.shape[1:]))
        for index, ngrams in enumerate(map(_extract_ngrams, texts)):
            counts[index] = len(ngrams)
            matches[index] = self._weights[
                [self._rows[ngram] for ngram in ngrams if ngram in self._rows]
            ].sum(axis=0)
        return counts, matches[:, 0], matches[:, 1]


@lru_cache(8)
def get_topic_index(prompts: tuple[str, ...], model_answers: tuple[str, ...]) -> TopicIndex:
    return TopicIndex(prompts, model_answers)


def normalize_text(text: str) -> str:
    """Case-fold `text`, and replace each run of punctuation and spaces with one space."""
    return _SEPARATORS.sub(" ", text.casefold()).strip()


def _extract_ngrams(text: str) -> set[str]:
    padded = f" {normalize_text(text)} "
    return {padded[start : start + _NGRAM_LENGTH] for start in range(len(padded) - _NGRAM_LENGTH + 1)}
