"""Score the similarity, in spelling and in meaning, of any word to each word of the key."""

import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq, Levenshtein, Prefix
from rapidfuzz.process import cdist

from inkgrade.marking.features.lexicon import FloatArray, Lexicon, normalize_vectors, split_trigrams
from inkgrade.marking.language.grammar import (
    FUNCTION_WORDS,
    are_prefix_antonyms,
    get_antonym_id,
    have_same_stem,
)

MATCH_THRESHOLD = 0.6  # a spelling or semantic score above this is a match

_TRIGRAM_HASH_SIZE = 512
_MAX_CACHED_WORDS = 5_000  # for each question


class WordFeatures(NamedTuple):
    """Each array has one row for each word of a text."""

    weights: FloatArray  # information content: near 0 for "the", near 1 for a rare word
    vectors: FloatArray
    trigram_vectors: FloatArray
    spelling_scores: (
        FloatArray  # for each target, 0 to 1 allowing for misreads and inflection; -1 for an antonym
    )
    semantic_scores: FloatArray  # for each target, the greater of the spelling score and the scaled cosine


class WordMatcher:
    """Compares word forms with the fixed list `targets`."""

    def __init__(self, targets: Sequence[str], lexicon: Lexicon) -> None:
        self.targets, self._lexicon = list(targets), lexicon
        self._target_vectors = lexicon.look_up_words(self.targets)[0]
        self._cached_rows: dict[str, FloatArray] = {}  # the fields of WordFeatures, concatenated
        self._offsets = np.cumsum([1, lexicon.vector_size, _TRIGRAM_HASH_SIZE, len(self.targets)]).tolist()

    def match_words(self, forms: Sequence[str]) -> WordFeatures:
        rows_by_form = self.cache_words(forms)
        rows = np.array([rows_by_form[form] for form in forms])
        vector_start, trigram_start, spelling_start, semantic_start = self._offsets
        return WordFeatures(
            rows[:, 0],
            rows[:, vector_start:trigram_start],
            rows[:, trigram_start:spelling_start],
            rows[:, spelling_start:semantic_start],
            rows[:, semantic_start:],
        )

    def cache_words(self, forms: Sequence[str]) -> dict[str, FloatArray]:
        """Compute the uncached rows of `forms`. One call for many texts is much faster than one for each."""
        cache = self._cached_rows if len(self._cached_rows) < _MAX_CACHED_WORDS else {}
        if uncached := [form for form in dict.fromkeys(forms) if form not in cache]:
            cache.update(zip(uncached, self._compute_rows(uncached), strict=True))
        self._cached_rows = cache
        return cache

    def _compute_rows(self, forms: list[str]) -> FloatArray:
        vectors, ranks = self._lexicon.look_up_words(forms)
        weights = np.array(
            [_compute_weight(form, rank) for form, rank in zip(forms, ranks.tolist(), strict=True)]
        )
        cosines = vectors @ self._target_vectors.T
        spelling = self._score_spelling(forms, cosines)
        semantic = np.where(spelling < 0, 0, np.maximum(spelling, np.clip((cosines - 0.15) / 0.75, 0, 0.95)))
        # Different numbers have similar vectors, but never match.
        both_numbers = _map_words(_is_number, forms)[:, None] & _map_words(_is_number, self.targets)
        semantic *= (spelling > 0) | ~both_numbers
        trigram_vectors = np.stack([hash_trigrams(form) for form in forms])
        columns = [weights[:, None], vectors, trigram_vectors, spelling, semantic]
        return np.concatenate(columns, axis=1, dtype=np.float32)

    def _score_spelling(self, forms: list[str], cosines: FloatArray) -> FloatArray:
        targets, is_known = self.targets, self._lexicon.__contains__
        lengths, target_lengths = _map_words(len, forms)[:, None], _map_words(len, targets)
        min_lengths, max_lengths = np.minimum(lengths, target_lengths), np.maximum(lengths, target_lengths)
        distances = cdist(forms, targets, scorer=Levenshtein.distance)
        scores: FloatArray = np.clip((0.5 - distances / max_lengths) / 0.3, 0, 0.97)
        # Two known words with different meanings are no misread, however small their edit distance.
        both_known = _map_words(is_known, forms)[:, None] & _map_words(is_known, targets)
        scores *= np.where(both_known, np.clip(cosines + 0.1, 0.3, 0.75), 1)

        prefix_lengths = cdist(forms, targets, scorer=Prefix.similarity)
        is_latin = _map_words(str.isascii, forms)[:, None]
        is_inflection = prefix_lengths >= np.where(is_latin, 4, 3)
        is_inflection &= prefix_lengths >= min_lengths * np.where(is_latin, 0.75, 0.6)
        is_inflection |= (prefix_lengths == min_lengths) & (min_lengths == 3) & (max_lengths == 4)
        scores = np.maximum(
            scores, is_inflection * np.where(both_known, np.clip(cosines + 0.35, 0.4, 0.95), 0.9)
        )
        for row, column in np.argwhere(is_latin & both_known & (scores > 0.7)).tolist():
            if not have_same_stem(forms[row], targets[column]):
                scores[row, column] = 0.7

        common_lengths = cdist(forms, targets, scorer=LCSseq.similarity)
        may_share_root = (
            (common_lengths >= 3) & (common_lengths >= min_lengths / 2) & (prefix_lengths < min_lengths)
        )
        for row, column in np.argwhere(may_share_root).tolist():
            form, target = forms[row], targets[column]
            if are_prefix_antonyms(form, target) and (
                both_known[row, column] or distances[row, column] > 1 or not form.isascii()
            ):
                scores[row, column] = -1
            elif _is_compound_of(form, target):
                scores[row, column] = max(scores[row, column], 0.6 if both_known[row, column] else 0.9)

        scores[_map_words(_is_number, forms)[:, None] | _map_words(_is_number, targets)] = 0
        scores[_map_words(get_antonym_id, forms)[:, None] ^ _map_words(get_antonym_id, targets) == 1] = -1
        scores[distances == 0] = 1
        return np.asarray(scores, np.float32)


@lru_cache(maxsize=10_000)
def hash_trigrams(form: str) -> FloatArray:
    """Return the unit vector of the character trigrams of `form`, by signed feature hashing."""
    vector = np.zeros(_TRIGRAM_HASH_SIZE, np.float32)
    for trigram in split_trigrams(form):
        checksum = zlib.crc32(trigram.encode())
        vector[checksum % _TRIGRAM_HASH_SIZE] += 1 if checksum >> 31 else -1
    return normalize_vectors(vector)


def _map_words(function: Callable[[str], int], words: Sequence[str]) -> NDArray[Any]:
    return np.array([function(word) for word in words])


def _is_number(form: str) -> bool:
    return form[0].isdigit()


def _is_compound_of(form: str, target: str) -> bool:
    return len(target) >= (5 if form.isascii() else 4) and target[: max(4, len(target) - 1)] in form


def _compute_weight(form: str, frequency_rank: float) -> float:
    if form in FUNCTION_WORDS:
        return 0.08
    if _is_number(form):
        return 0.8
    if frequency_rank:
        return 0.25 + 0.75 * frequency_rank / (frequency_rank + 600)
    return min(0.9, 0.12 + 0.04 * len(form) ** 2)  # in any language, short words are the frequent ones
