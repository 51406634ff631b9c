"""Recognize single characters, and lines of separated characters, with a classifier."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage, ImageArray
from inkgrade.document import NO_SCRIPT, Line, Page, Word, compute_mean_confidence
from inkgrade.errors import InkgradeError
from inkgrade.messages import Message
from inkgrade.models.card import CLASSICAL, GlyphCard
from inkgrade.models.loader import load_card_as, verify_card_value
from inkgrade.reading.decoding.alphabet import normalize_text
from inkgrade.reading.decoding.word_list import WordList
from inkgrade.reading.glyph.classifiers import ClassicalGlyphModel, NeuralGlyphModel
from inkgrade.reading.glyph.images import GLYPH_SIZE, GlyphSpan, extract_glyph_foreground, segment_glyphs
from inkgrade.reading.script.direction import is_latin, is_right_to_left, reorder_runs
from inkgrade.reading.script.text_script import detect_recognized_script
from inkgrade.segmentation.lines import LineImage

_BATCH_SIZE = 128
_MAX_CANDIDATE_COUNT = 5
_PREFIX_WORD_COUNT = 3


class _RecognizedGlyph(NamedTuple):
    span: GlyphSpan
    text: str
    confidence: float
    candidates: dict[str, float]


class GlyphRecognizer:
    def __init__(self, directory: Path, only: str | None = None) -> None:
        """`only` restricts the alphabet to "letters" or "digits"."""
        self.card = card = load_card_as(directory, GlyphCard)
        self.model = (
            ClassicalGlyphModel(directory, card)
            if card.architecture == CLASSICAL
            else NeuralGlyphModel(directory)
        )
        self._lexicon = WordList(self.model.lexicon)
        self._is_right_to_left = is_right_to_left(card.script)
        probabilities, _ = self.model.classify_glyphs([np.zeros((GLYPH_SIZE, GLYPH_SIZE), np.uint8)])
        verify_card_value(directory, "alphabet", len(card.alphabet), probabilities.size)
        self._is_allowed = np.array(
            [not only or label.isdigit() == (only == "digits") for label in card.alphabet]
        )
        if not self._is_allowed.any():
            raise InkgradeError(
                Message("reading.no_glyphs_of_kind", directory=str(directory), kind=str(only))
            )

    def predict_probabilities(self, glyphs: Sequence[ForegroundImage]) -> tuple[Array, Array]:
        """Return the probabilities of the allowed labels, and the inlier score, for each of `glyphs`."""
        batches = (glyphs[start : start + _BATCH_SIZE] for start in range(0, len(glyphs), _BATCH_SIZE))
        outputs = map(self.model.classify_glyphs, batches)
        probabilities, inlier_scores = map(np.concatenate, zip(*outputs, strict=True))
        probabilities = (probabilities + 1e-30) * self._is_allowed
        return probabilities / probabilities.sum(axis=1, keepdims=True), inlier_scores

    def recognize_line(self, line: LineImage) -> Line:
        return self._recognize_spans(line, segment_glyphs(line.foreground))

    def recognize_glyph_page(self, image: ImageArray, source: str, page_number: int) -> Page:
        """Recognize an RGB `image` of one character."""
        glyph = LineImage.from_crop(extract_glyph_foreground(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)))
        if not glyph.foreground.any():
            return Page(source, page_number, *glyph.page_size, NO_SCRIPT, 0.0, ())
        line = self._recognize_spans(glyph, [GlyphSpan(0, glyph.foreground.shape[1], True)])
        return Page(source, page_number, *glyph.page_size, line.script, line.confidence, (line,))

    def _recognize_spans(self, line: LineImage, spans: Sequence[GlyphSpan]) -> Line:
        groups: list[list[_RecognizedGlyph]] = []
        for glyph in self._classify_spans(line.foreground, spans) if spans else ():
            if glyph.span.starts_word:
                groups.append([])
            groups[-1].append(glyph)
        words = [self._build_word(group, line) for group in groups]
        if self._is_right_to_left:
            words = reorder_runs(words, lambda word: is_latin(word.text))
        raw = " ".join(word.text for word in words)
        prefix = [
            candidates
            for word in words[:_PREFIX_WORD_COUNT]
            for candidates in (*word.prefix_distribution, {" ": 1.0})
        ][:-1]
        words = [
            replace(self._lexicon.correct_word(word), prefix_distribution=() if index else tuple(prefix))
            for index, word in enumerate(words)
        ]
        text = " ".join(word.text for word in words)
        script = detect_recognized_script(text, self.card.script)
        return Line(text, script, compute_mean_confidence(words), line.get_polygon(), tuple(words), raw)

    def _classify_spans(
        self, foreground: ForegroundImage, spans: Sequence[GlyphSpan]
    ) -> list[_RecognizedGlyph]:
        glyphs, alphabet = [], self.card.alphabet
        outputs = self.predict_probabilities([foreground[:, span.start : span.end] for span in spans])
        for span, probabilities, inlier_score in zip(spans, *outputs, strict=True):
            ranked = np.argsort(-probabilities)[:_MAX_CANDIDATE_COUNT]
            candidates = {alphabet[label]: round(float(probabilities[label]), 4) for label in ranked}
            glyphs.append(
                _RecognizedGlyph(
                    span, alphabet[ranked[0]], probabilities[ranked[0]] * inlier_score, candidates
                )
            )
        return glyphs

    def _build_word(self, glyphs: list[_RecognizedGlyph], line: LineImage) -> Word:
        box = line.get_box(glyphs[0].span.start, glyphs[-1].span.end)
        if self._is_right_to_left:
            glyphs = reorder_runs(glyphs, lambda glyph: glyph.text.isdigit() or is_latin(glyph.text))
        confidence = round(float(np.prod([glyph.confidence for glyph in glyphs])), 4)
        text = normalize_text("".join(glyph.text for glyph in glyphs))
        return Word(text, confidence, box, tuple(glyph.candidates for glyph in glyphs))
