"""Recognize one line image with one model."""

import unicodedata
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from inkgrade.common.geometry import Box
from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.document import NO_SCRIPT, Line, Word, compute_mean_confidence
from inkgrade.models.card import (
    DECODER_FILE,
    LANGUAGE_MODEL_FILE,
    LARGE_NETWORK_FILE,
    LINE_CTC,
    NETWORK_FILE,
    LineCard,
)
from inkgrade.models.loader import load_card_as, verify_card_value
from inkgrade.models.runtime import create_session, to_input_batch
from inkgrade.reading.decoding.alphabet import CROSSED_OUT_LABEL, SPACE
from inkgrade.reading.decoding.attention import AttentionDecoder
from inkgrade.reading.decoding.ctc import (
    BeamSearchResult,
    CtcEmission,
    DecodingWeights,
    compute_prefix_distribution,
    decode_beam_search,
    decode_best_path,
)
from inkgrade.reading.decoding.language_model import LanguageModel
from inkgrade.reading.line.cascade import Cascade
from inkgrade.reading.line.confidence import compute_confidence_features, sigmoid
from inkgrade.reading.line.normalization import NormalizedLine, normalize_line, normalize_strip
from inkgrade.reading.line.visual_bert import load_visual_bert
from inkgrade.reading.script.direction import (
    MIRRORED_BRACKETS,
    is_latin,
    is_right_to_left,
    reorder_line,
    reorder_runs,
    reorder_word,
)
from inkgrade.reading.script.text_script import detect_recognized_script
from inkgrade.segmentation.lines import LineImage

_MAX_PREFIX_LENGTH = 14  # in characters
_MIN_LINE_CONFIDENCE = 0.015
_MIN_SEGMENT_GAP = 1.3  # in heights of the normalized line

_Token: TypeAlias = list[CtcEmission]  # a word or a crossed-out word


class FrameOutputs(NamedTuple):
    """The network's outputs, with one row for each frame."""

    probabilities: Array  # of each label
    features: Array  # meaningful only if `models.loader.has_feature_output`


class LineRecognizer:
    def __init__(self, directory: Path, embed_words: bool = False) -> None:
        self.card = card = load_card_as(directory, LineCard)
        self.language_model = LanguageModel(directory / LANGUAGE_MODEL_FILE)
        self.decoder = None if card.architecture == LINE_CTC else AttentionDecoder(directory / DECODER_FILE)
        self._visual_bert = load_visual_bert(directory) if embed_words else None
        self._is_right_to_left = is_right_to_left(card.script)
        self._session = create_session(directory / NETWORK_FILE)
        self._cascade = Cascade(card, directory) if LARGE_NETWORK_FILE in card.sha256 else None
        verify_card_value(directory, "alphabet", len(card.alphabet), len(self.language_model.label_symbols))
        verify_card_value(directory, "height", card.height, self._session.get_inputs()[0].shape[2])

    def recognize_line(self, line: LineImage) -> Line:
        normalized = self.normalize_line(line.foreground, line.strip)
        if not normalized.foreground.size:
            return create_unread_line(line, NO_SCRIPT)
        outputs = self.run_network(normalized.foreground)
        words, crossed_out = self._decode_words(outputs, normalized, line)
        raw_tokens = _split_tokens(decode_best_path(outputs.probabilities))
        raw = " ".join(self.spell_token(token) for token in raw_tokens if token[0].label != CROSSED_OUT_LABEL)
        if self._is_right_to_left:
            words = reorder_runs(words, lambda word: is_latin(word.text))
            words = [replace(word, text=reorder_word(word.text)) for word in words]
            raw = reorder_line(raw)
        text, confidence = " ".join(word.text for word in words), compute_mean_confidence(words)
        # A rejected line keeps its words, since their prefix distributions may hold a question label.
        if confidence < _MIN_LINE_CONFIDENCE or not text.strip(".,:;'\"!- "):
            text = raw = ""
        script = detect_recognized_script(text, self.card.script)
        unread = create_unread_line(line, script)
        return replace(
            unread, text=text, confidence=confidence, words=tuple(words), raw=raw, crossed_out=crossed_out
        )

    def normalize_line(
        self, foreground: ForegroundImage, strip: ForegroundImage | None = None
    ) -> NormalizedLine:
        if self.card.reads_strips and strip is not None:
            return normalize_strip(strip, foreground, self.card.height, self.card.zoom)
        return normalize_line(foreground, self.card.height, self.card.zoom)

    def run_network(self, normalized: ForegroundImage) -> FrameOutputs:
        image = to_input_batch(normalized)
        outputs = self._session.run(None, {"line": image})
        probabilities = self._cascade.refine_probabilities(image, outputs[0]) if self._cascade else outputs[0]
        return FrameOutputs(probabilities, outputs[-1])

    def search_beams(self, outputs: FrameOutputs) -> BeamSearchResult:
        weights = DecodingWeights(self.card.language_weight, self.card.label_bonus, self.card.word_penalty)
        result = decode_beam_search(outputs.probabilities, self.language_model, weights)
        return self.decoder.rescore_hypotheses(result, outputs.features) if self.decoder else result

    def decode_tokens(self, outputs: FrameOutputs) -> tuple[list[_Token], Array]:
        """Return the tokens from left to right, and their confidence features."""
        result = self.search_beams(outputs)
        tokens = _split_tokens(result.emissions)
        return tokens, compute_confidence_features(
            tokens, result, outputs.probabilities, self.language_model, self.card.alphabet
        )

    def spell_token(self, token: _Token) -> str:
        return unicodedata.normalize("NFC", "".join(self.card.alphabet[emission.label] for emission in token))

    def _decode_words(
        self, outputs: FrameOutputs, normalized: NormalizedLine, line: LineImage
    ) -> tuple[list[Word], tuple[Box, ...]]:
        """Return the words in visual order, and the boxes of crossed-out words."""
        tokens, confidence_features = self.decode_tokens(outputs)
        if not tokens:
            return [], ()
        confidences = sigmoid(confidence_features @ self.card.calibration).round(4).tolist()
        embeddings = (
            self._visual_bert.embed_words(tokens, *outputs) if self._visual_bert else [None] * len(tokens)
        )
        frame_count = len(outputs.probabilities)
        stride = normalized.foreground.shape[1] / frame_count
        gaps = [(left[-1].frame, right[0].frame) for left, right in pairwise(tokens)]
        frame_edges = [0, *((start + end + 1) // 2 for start, end in gaps), frame_count]
        boundaries = [_find_word_boundary(normalized, start * stride, end * stride) for start, end in gaps]
        column_edges = [0, *boundaries, line.foreground.shape[1]]

        words: list[Word] = []
        crossed_out: list[Box] = []
        for start, end in pairwise([0, *_find_segment_starts(line, normalized, boundaries), len(tokens)]):
            segment = []
            for index in range(start, end):
                box = line.get_box(column_edges[index], column_edges[index + 1])
                if tokens[index][0].label == CROSSED_OUT_LABEL:
                    crossed_out.append(box)
                else:
                    segment.append(
                        Word(
                            self.spell_token(tokens[index]),
                            confidences[index],
                            box,
                            (),
                            embeddings[index],
                            line.is_mostly_printed(*column_edges[index : index + 2]),
                        )
                    )
            if segment:
                first = -1 if self._is_right_to_left else 0
                prefix = self._compute_prefix(outputs.probabilities[frame_edges[start] : frame_edges[end]])
                segment[first] = replace(segment[first], prefix_distribution=prefix)
            words += segment
        return words, tuple(crossed_out)

    def _compute_prefix(self, probabilities: Array) -> tuple[dict[str, float], ...]:
        """Return the distributions of a segment's first characters, in logical order."""
        if not self._is_right_to_left:
            return tuple(compute_prefix_distribution(probabilities, self.card.alphabet, _MAX_PREFIX_LENGTH))
        visual = compute_prefix_distribution(probabilities[::-1], self.card.alphabet, _MAX_PREFIX_LENGTH)[
            ::-1
        ]
        mirrored = [
            {text.translate(MIRRORED_BRACKETS): probability for text, probability in candidates.items()}
            for candidates in visual
        ]
        return tuple(reorder_runs(mirrored, lambda candidates: next(filter(None, candidates), "").isdigit()))


def create_unread_line(image: LineImage, script: str) -> Line:
    """Return the position and kind of `image`, with no text."""
    return Line("", script, 0.0, image.get_polygon(), (), kind=image.kind, baseline=image.get_baseline())


def _split_tokens(emissions: list[CtcEmission]) -> list[_Token]:
    runs = groupby(
        emissions, lambda emission: emission.label if emission.label in (SPACE, CROSSED_OUT_LABEL) else None
    )
    return [list(run) for label, run in runs if label != SPACE]


def _find_word_boundary(normalized: NormalizedLine, start_x: float, end_x: float) -> int:
    """Return the source column in the middle of the least ink between two normalized columns."""
    profile = normalized.foreground[:, int(start_x) : int(end_x) + 1].sum(axis=0)
    minima = np.flatnonzero(profile == profile.min())
    return max(0, int(normalized.source_x[int(start_x) + minima[len(minima) // 2]]))


def _find_segment_starts(line: LineImage, normalized: NormalizedLine, boundaries: list[int]) -> list[int]:
    """Return the indexes of the tokens after a wide gap. `boundaries` are the columns between tokens."""
    ink_columns = np.flatnonzero(line.foreground.any(axis=0))
    after = ink_columns.searchsorted(boundaries).clip(1, len(ink_columns) - 1)
    line_height = len(normalized.foreground) * float(np.median(np.diff(normalized.source_x)))
    is_wide = ink_columns[after] - ink_columns[after - 1] > _MIN_SEGMENT_GAP * line_height
    return [int(index) + 1 for index in np.flatnonzero(is_wide)]
