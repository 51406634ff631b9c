"""Route each line of a page to the recognizer that suits it."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from inkgrade.document import COMMON_SCRIPT, Line
from inkgrade.models.card import GlyphCard, IdentifierCard
from inkgrade.models.loader import load_card
from inkgrade.reading.glyph.recognizer import GlyphRecognizer
from inkgrade.reading.identifier import script_probabilities
from inkgrade.reading.line.recognizer import LineRecognizer, create_unread_line
from inkgrade.reading.merging import join_word_lines, merge_other_script_words
from inkgrade.reading.options import ReadOptions
from inkgrade.reading.script.direction import is_right_to_left
from inkgrade.segmentation.lines import LineImage

HIGH_CONFIDENCE = 0.6  # at this confidence no other recognizer or rotation is tried
_MIN_SCRIPT_PROBABILITY = 0.08  # for the script's recognizer to be tried
_PRIMARY_MARGIN = 0.15  # by which another recognizer must outscore the primary one
_MAX_MIXED_LINE_SCORE, _MAX_MIXED_WORD_COUNT = 0.45, 4
_MIN_ENGLISH_LINE_LENGTH = 13
_LATIN_WORD = re.compile("[A-Za-z]{3}")


class RecognizerRouter:
    """Tries a page's primary recognizer on each line, and the others where that one is not confident."""

    def __init__(self, options: ReadOptions, page_scripts: Mapping[str, float], line_count: int) -> None:
        """`page_scripts` holds each script's probability. If it is empty, `options` gives the primary."""
        self._options, self._page_scripts = options, page_scripts
        self._margin = _PRIMARY_MARGIN if line_count > 1 else 0.0
        self._primary, *self._fallbacks = sorted(options.get_model_directories(), key=self._rank_model)

    def recognize_line(self, image: LineImage) -> Line:
        line = get_recognizer(self._primary, self._options).recognize_line(image)
        fallbacks, margin = self._select_fallbacks(line, image)
        if not fallbacks:
            return line
        candidates = [get_recognizer(model, self._options).recognize_line(image) for model in fallbacks]
        if is_right_to_left(get_model_script(self._primary)) or not line.text.isascii():
            # A single Telugu or Pashto character can resemble a letter or digit, so English requires a word.
            candidates = [
                other for other in candidates if not other.text.isascii() or _LATIN_WORD.search(other.text)
            ]
        challenger = max(candidates, key=_score_line, default=line)
        best = challenger if _score_line(challenger) > _score_line(line) + margin else line
        if self._options.detects_script and _score_line(best) < _MAX_MIXED_LINE_SCORE:
            best = self._recognize_mixed_line(image, [self._primary, *fallbacks]) or best
        return merge_other_script_words(best, [line, *candidates])

    def _recognize_mixed_line(self, image: LineImage, models: list[Path]) -> Line | None:
        """Give each word of a short line to its own recognizer, if that reads words in several scripts."""
        parts = image.split_words()
        if not 1 < len(parts) <= _MAX_MIXED_WORD_COUNT:
            return None
        recognizers = [get_recognizer(model, self._options) for model in models]
        words = [max((one.recognize_line(part) for one in recognizers), key=_score_line) for part in parts]
        line = join_word_lines(create_unread_line(image, COMMON_SCRIPT), words)
        is_mixed = len({word.script for word in words if len(word.text) > 2}) > 1
        return line if is_mixed and _score_line(line) >= _MAX_MIXED_LINE_SCORE else None

    def _rank_model(self, model: Path) -> float:
        # The other recognizers cover Latin letters too, whereas the English one covers nothing else.
        script = get_model_script(model)
        return -self._page_scripts.get(script, 0) * (1 if script == "Latn" else 3)

    def _select_fallbacks(self, line: Line, image: LineImage) -> tuple[list[Path], float]:
        """Return the other models to try on `image`, and the margin by which they must outscore `line`."""
        is_english = line.script == "Latn" and len(line.text) >= _MIN_ENGLISH_LINE_LENGTH
        if is_english and get_model_script(self._primary) != "Latn":
            return [model for model in self._fallbacks if get_model_script(model) == "Latn"], -_PRIMARY_MARGIN
        if _score_line(line) >= HIGH_CONFIDENCE and not (self._options.detects_script and line.crossed_out):
            return [], self._margin
        if not self._options.detects_script:
            return self._fallbacks, self._margin
        plausible_scripts = {
            script
            for probabilities in (script_probabilities([image]), self._page_scripts)
            for script, probability in probabilities.items()
            if probability > _MIN_SCRIPT_PROBABILITY
        }
        return [
            model for model in self._fallbacks if get_model_script(model) in plausible_scripts
        ], self._margin


@cache
def load_recognizer(
    directory: Path, only: str | None = None, embed_words: bool = False
) -> LineRecognizer | GlyphRecognizer:
    if isinstance(load_card(directory), GlyphCard):
        return GlyphRecognizer(directory, only)
    return LineRecognizer(directory, embed_words)


def get_recognizer(directory: Path, options: ReadOptions) -> LineRecognizer | GlyphRecognizer:
    return load_recognizer(directory, options.only, options.embed_words)


@cache
def get_model_script(directory: Path) -> str:
    card = load_card(directory)
    return COMMON_SCRIPT if isinstance(card, IdentifierCard) else card.script


def _score_line(line: Line) -> float:
    """Discount crossed-out words, which is how a recognizer labels most text of another script."""
    return line.confidence * len(line.words) / max(1, len(line.words) + len(line.crossed_out) / 2)
