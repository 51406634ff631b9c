"""Word frequencies, trigram rarities, and small word vectors distilled from LaBSE."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating[Any]]

_MIN_STEM_LENGTH = 4


def find_known_stem(word: str, vocabulary: Container[str], max_suffix_length: int) -> str | None:
    """Return `word` or its longest prefix in `vocabulary`. Telugu stacks suffixes without limit."""
    min_length = min(len(word), max(_MIN_STEM_LENGTH, len(word) - max_suffix_length))
    prefixes = (word[:length] for length in range(len(word), min_length - 1, -1))
    return next((prefix for prefix in prefixes if prefix in vocabulary), None)


def split_trigrams(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + 3] for start in range(len(word))]


def normalize_vectors(vectors: FloatArray) -> FloatArray:
    """Scale `vectors` to unit length along the last axis. A zero vector stays zero."""
    normalized: FloatArray = vectors / (np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)) + 1e-9)
    return normalized


class Lexicon:
    def __init__(self, file: Path) -> None:
        with np.load(file) as arrays:
            words = arrays["words"].tobytes().decode().split("\n")
            self._vectors, self._ranks = arrays["vectors"], arrays["ranks"]
            trigrams = arrays["trigrams"].tobytes().decode().split("\n")
            self._trigram_rarities = dict(zip(trigrams, arrays["rarities"].tolist(), strict=True))
        self._row_indices = dict(zip(words, range(len(words)), strict=True))
        self.vector_size: int = self._vectors.shape[1]

    def __contains__(self, word: object) -> bool:
        return word in self._row_indices

    def get_trigram_rarities(self, words: Sequence[str]) -> dict[str, float]:
        """Return each character trigram of `words` with its rarity, which is 1 if it is unknown."""
        rarities = self._trigram_rarities
        return {trigram: rarities.get(trigram, 1.0) for word in words for trigram in split_trigrams(word)}

    def look_up_words(self, words: Sequence[str]) -> tuple[FloatArray, FloatArray]:
        """Return the unit vector and the frequency rank of each word. Both are zero for an unknown word."""
        stems = (find_known_stem(word, self._row_indices, 3 if word.isascii() else 8) for word in words)
        rows = np.array([self._row_indices[stem] if stem else -1 for stem in stems], np.intp)
        is_known = (rows >= 0).astype(np.float32)
        vectors = normalize_vectors(self._vectors[rows].astype(np.float32))
        return vectors * is_known[:, None], self._ranks[rows] * is_known
