"""Training examples for VisualBERT: recognized words with their visual features and their true labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from random import Random
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from inkgrade.common.pixels import Array
from inkgrade.reading.decoding.alphabet import CROSSED_OUT_LABEL, PUNCTUATION, SPACE
from inkgrade.reading.line.recognizer import LineRecognizer
from inkgrade.reading.line.visual_bert import MAX_WORD_LABELS, pool_label_features
from inkgrade.training.packaging.calibration import EncodedLine

WordLabels = tuple[int, ...]

_MAX_NORMALIZED_DISTANCE = 0.6  # a larger edit distance indicates a wrong alignment
_INSERTION_PROBABILITY = 0.15


class WordExample(NamedTuple):
    hypothesis: WordLabels
    features: Array  # one row per label of `hypothesis`
    reference: WordLabels  # without surrounding punctuation
    is_correct: bool


def extract_word_examples(recognizer: LineRecognizer, lines: Iterable[EncodedLine]) -> Iterator[WordExample]:
    """Recognize `lines` and align the words with their references. Split and merged words are skipped."""
    alphabet = recognizer.card.alphabet

    def strip_punctuation(word: WordLabels) -> WordLabels:
        indices = [index for index, label in enumerate(word) if alphabet[label] not in PUNCTUATION]
        return word[indices[0] : indices[-1] + 1] if indices else ()

    for foreground, labels in lines:
        frames = recognizer.run_network(foreground)
        tokens = [
            token for token in recognizer.decode_tokens(frames)[0] if token[0].label != CROSSED_OUT_LABEL
        ]
        hypotheses = [tuple(emission.label for emission in token) for token in tokens]
        stripped = [strip_punctuation(word) for word in hypotheses]
        runs = groupby(labels, (SPACE, CROSSED_OUT_LABEL).__contains__)
        references = [strip_punctuation(tuple(run)) for is_separator, run in runs if not is_separator]
        for opcode in Levenshtein.opcodes(stripped, references):
            if opcode.tag not in ("equal", "replace"):
                continue
            for index, reference in enumerate(
                references[opcode.dest_start : opcode.dest_end], opcode.src_start
            ):
                distance = Levenshtein.normalized_distance(stripped[index], reference)
                has_valid_length = 2 <= len(reference) <= MAX_WORD_LABELS >= len(hypotheses[index])
                if distance <= _MAX_NORMALIZED_DISTANCE and has_valid_length:
                    features = pool_label_features(tokens[index], *frames).astype(np.float16)
                    yield WordExample(hypotheses[index], features, reference, stripped[index] == reference)


class WordSplicer:
    """Synthesizes examples from the features of single labels, so that the network cannot memorize words."""

    def __init__(self, examples: Iterable[WordExample]) -> None:
        # (reference label, whether it was recognized correctly) -> [(recognized labels, their features)]
        self._segments: dict[tuple[int, bool], list[tuple[WordLabels, Array]]] = defaultdict(list)
        for example in examples:
            for opcode in Levenshtein.opcodes(example.hypothesis, example.reference):
                labels = example.reference[opcode.dest_start : opcode.dest_end]
                for index, label in enumerate(labels, opcode.src_start):
                    span = slice(index, min(index + 1, opcode.src_end))
                    segment = example.hypothesis[span], example.features[span]
                    self._segments[label, opcode.tag == "equal"].append(segment)
        self._error_segments = [
            segment
            for (_, is_correct), segments in self._segments.items()
            if not is_correct
            for segment in segments
        ]

    def can_synthesize(self, word: WordLabels) -> bool:
        return 2 <= len(word) < MAX_WORD_LABELS and all((label, True) in self._segments for label in word)

    def synthesize_example(self, word: WordLabels, max_errors: int, random: Random) -> WordExample:
        segments = [random.choice(self._segments[label, True]) for label in word]
        for index in random.sample(range(len(word)), min(max_errors, len(word) // 2)):
            if random.random() < _INSERTION_PROBABILITY and self._error_segments:
                segments.insert(index, random.choice(self._error_segments))
            elif substitutions := self._segments.get((word[index], False)):
                segments[index] = random.choice(substitutions)
        hypothesis = sum((labels for labels, _ in segments), ())
        return WordExample(
            hypothesis, np.concatenate([rows for _, rows in segments]), word, hypothesis == word
        )
