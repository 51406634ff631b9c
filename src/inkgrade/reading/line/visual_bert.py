"""Embed a word's image together with its recognized text, close to the word that was actually written."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.document import WordEmbedding
from inkgrade.models.card import VISUAL_BERT_FILE, LineCard
from inkgrade.models.loader import load_card_as, verify_files
from inkgrade.models.runtime import create_session
from inkgrade.reading.decoding.alphabet import BLANK, split_labels
from inkgrade.reading.decoding.ctc import CtcEmission
from inkgrade.reading.script.direction import is_right_to_left, reorder_word

MAX_WORD_LABELS = 24  # longer words are truncated
_CONTEXT_FRAMES = 3  # before a word's first label and after its last
_BATCH_SIZE = 256
_QUANTIZATION_SCALE = 127


def pool_label_features(word: Sequence[CtcEmission], probabilities: Array, features: Array) -> Array:
    """Return the mean of `features` around each label, weighting frames by their non-blank probability."""
    midpoints = ((left.frame + right.frame + 1) // 2 for left, right in pairwise(word))
    edges = [max(0, word[0].frame - _CONTEXT_FRAMES), *midpoints, word[-1].frame + _CONTEXT_FRAMES + 1]
    weights = 1.02 - probabilities[edges[0] : edges[-1], BLANK, None]
    starts = np.array(edges[:-1]) - edges[0]
    sums = np.add.reduceat(features[edges[0] : edges[-1]] * weights, starts)
    return np.asarray(sums / np.add.reduceat(weights, starts))


def build_padded_inputs(
    words: Sequence[Sequence[int]], label_features: Sequence[Array] | None, feature_count: int
) -> dict[str, Array]:
    """Return the network's inputs. BLANK serves as both BERT's [CLS] token and its padding."""
    length = min(MAX_WORD_LABELS, max(map(len, words)))
    labels = np.full((len(words), length + 1), BLANK, np.int64)
    features = np.zeros((len(words), length, feature_count), np.float32)
    for row, word in enumerate(words):
        labels[row, 1 : len(word) + 1] = word[:length]
        if label_features is not None:
            features[row, : len(word)] = label_features[row][:length]
    return {"labels": labels, "ink": features}


class VisualBert:
    def __init__(self, directory: Path) -> None:
        card = load_card_as(directory, LineCard)
        verify_files(card, directory, VISUAL_BERT_FILE)
        self.name = card.sha256[VISUAL_BERT_FILE][:12]
        self._label_indexes = {label: index for index, label in enumerate(card.alphabet)}
        self._is_right_to_left = is_right_to_left(card.script)
        self._session = create_session(directory / VISUAL_BERT_FILE)

    def embed_labels(
        self, words: Sequence[Sequence[int]], label_features: Sequence[Array] | None = None
    ) -> tuple[Array, Array]:
        """Return each word's unit vector, and the probability that its labels match its `label_features`."""
        feature_count, outputs = self._session.get_inputs()[1].shape[2], []
        for start in range(0, len(words), _BATCH_SIZE):
            batch = slice(start, start + _BATCH_SIZE)
            inputs = build_padded_inputs(
                words[batch], label_features and label_features[batch], feature_count
            )
            outputs.append(self._session.run(None, inputs))
        vectors, match_probabilities = map(np.concatenate, zip(*outputs, strict=True))
        return vectors, match_probabilities

    def embed_words(
        self, words: Sequence[Sequence[CtcEmission]], probabilities: Array, features: Array
    ) -> list[WordEmbedding]:
        label_features = [pool_label_features(word, probabilities, features) for word in words]
        labels = [[emission.label for emission in word] for word in words]
        vectors, match_probabilities = self.embed_labels(labels, label_features)
        quantized = (_QUANTIZATION_SCALE * vectors).round().astype(np.int8)
        return [
            WordEmbedding(self.name, round(probability, 3), b64encode(vector).decode())
            for vector, probability in zip(quantized, match_probabilities.tolist(), strict=True)
        ]

    def embed_texts(self, words: Sequence[str]) -> Array:
        """Return a unit vector for each word, or zeros for a word with a character outside the alphabet."""
        spellings = [split_labels(reorder_word(word) if self._is_right_to_left else word) for word in words]
        is_in_alphabet = np.array([all(label in self._label_indexes for label in word) for word in spellings])
        vectors, _ = self.embed_labels(
            [[self._label_indexes.get(label, BLANK) for label in word] for word in spellings]
        )
        return np.asarray(vectors * is_in_alphabet[:, None])


@cache
def load_visual_bert(directory: Path) -> VisualBert | None:
    return VisualBert(directory) if (directory / VISUAL_BERT_FILE).exists() else None


def decode_embedding_vector(embedding: WordEmbedding) -> Array:
    return np.frombuffer(b64decode(embedding.vector), np.int8) / _QUANTIZATION_SCALE
