"""Identify the script of line images without recognizing their text."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.document import COMMON_SCRIPT, NO_SCRIPT
from inkgrade.models.card import NETWORK_FILE, SHIPPED_MODELS_DIRECTORY, YAFNET, IdentifierCard
from inkgrade.models.loader import load_card_as, verify_card_value
from inkgrade.models.runtime import create_session, to_input_batch
from inkgrade.reading.glyph.classical import softmax
from inkgrade.reading.line.normalization import normalize_line
from inkgrade.reading.options import LANGUAGE_BY_SCRIPT
from inkgrade.segmentation.lines import LineImage

SCRIPT_NAMES = {
    "Arab": "Arabic",
    "Beng": "Bengali",
    "Deva": "Devanagari",
    "Gujr": "Gujarati",
    "Guru": "Gurmukhi",
    "Jpan": "Japanese",
    "Knda": "Kannada",
    "Latn": "Latin",
    "Mlym": "Malayalam",
    "Orya": "Odia",
    "Taml": "Tamil",
    "Telu": "Telugu",
    "Thai": "Thai",
}
NOT_UPRIGHT = "Zzzz"  # the class of rotated text; ISO 15924 for "uncoded"
READABLE_SCRIPTS = tuple(LANGUAGE_BY_SCRIPT)
SHIPPED_IDENTIFIER_DIRECTORY = SHIPPED_MODELS_DIRECTORY / "scripts"

_SEGMENT_LENGTH = 4  # in line heights: about one word, so that a line can mix scripts
_MIN_UNSUPPORTED_PROBABILITY, _MIN_UNSUPPORTED_SEGMENT_COUNT = 0.5, 4


class ScriptIdentifier:
    def __init__(self, directory: Path) -> None:
        self.card = load_card_as(directory, IdentifierCard)
        self._session = create_session(directory / NETWORK_FILE)
        height = self._session.get_inputs()[0].shape[2]
        scores, _ = self._run_network(np.zeros((height, height), np.uint8))
        verify_card_value(directory, "height", self.card.height, height)
        verify_card_value(directory, "classes", len(self.card.classes), scores.shape[1])

    def compute_votes(self, foreground: ForegroundImage) -> Array:
        """Return the length of the line that each class accounts for, in line heights."""
        line = normalize_line(foreground, self.card.height).foreground
        if not line.size:
            return np.zeros(len(self.card.classes))
        length = line.shape[1] / line.shape[0]
        segment_count = max(1, round(length / _SEGMENT_LENGTH))
        if self.card.architecture == YAFNET:
            pooled = [
                self._run_network(segment)[0][0] for segment in np.array_split(line, segment_count, axis=1)
            ]
        else:
            segments = (np.array_split(output, segment_count) for output in self._run_network(line))
            pooled = [weights @ scores / weights.sum() for scores, weights in zip(*segments, strict=True)]
        votes: Array = softmax(np.array(pooled)).mean(axis=0) * length
        return votes

    def compute_probabilities(self, votes: Iterable[Array]) -> dict[str, float]:
        """Return each class's fraction of `votes`, in descending order."""
        total = sum(votes, np.zeros(len(self.card.classes)))
        if not total.any():
            return {}
        return {self.card.classes[index]: float(total[index] / total.sum()) for index in np.argsort(-total)}

    def find_unsupported_script(self, votes: Iterable[Array]) -> tuple[str, float] | None:
        """Return the dominant script and its probability, if that script has no recognizer."""
        # A tick, a circled number or one word can resemble any script, so several words are required.
        votes = [line_votes for line_votes in votes if line_votes.sum() >= _SEGMENT_LENGTH]
        if np.sum(votes) < _MIN_UNSUPPORTED_SEGMENT_COUNT * _SEGMENT_LENGTH:
            return None
        script, probability = next(iter(self.compute_probabilities(votes).items()))
        if (
            script in SCRIPT_NAMES
            and script not in READABLE_SCRIPTS
            and probability >= _MIN_UNSUPPORTED_PROBABILITY
        ):
            return script, round(probability, 4)
        return None

    def _run_network(self, line: ForegroundImage) -> tuple[Array, Array]:
        """Return the class scores and the pooling weight of each frame."""
        (scores,), (weights,) = self._session.run(None, {"line": to_input_batch(line)})
        return scores, weights


@cache
def load_identifier(directory: Path) -> ScriptIdentifier:
    return ScriptIdentifier(directory)


def script_probabilities(lines: Sequence[LineImage]) -> dict[str, float]:
    """Return the probability that a word of `lines` is in each script, in descending order.

    The classes are SCRIPT_NAMES, COMMON_SCRIPT and NOT_UPRIGHT. Lines without ink give an empty dictionary.
    """
    identifier = load_identifier(SHIPPED_IDENTIFIER_DIRECTORY)
    return identifier.compute_probabilities(identifier.compute_votes(line.foreground) for line in lines)


def script_without_reader(lines: Sequence[LineImage]) -> tuple[str, float] | None:
    """Return the script of `lines` and its probability, if it clearly is one that has no recognizer."""
    identifier = load_identifier(SHIPPED_IDENTIFIER_DIRECTORY)
    return identifier.find_unsupported_script(identifier.compute_votes(line.foreground) for line in lines)


def select_script(probabilities: dict[str, float]) -> tuple[str, float]:
    """Return one script and its confidence, for text that is assumed to be upright."""
    if not probabilities:
        return NO_SCRIPT, 1.0
    scripts = {
        name: value for name, value in probabilities.items() if name not in (COMMON_SCRIPT, NOT_UPRIGHT)
    }
    letter_probability, common_probability = sum(scripts.values()), probabilities.get(COMMON_SCRIPT, 0)
    # A list of numbered choices is mostly digits, but still has a script.
    if common_probability > max(4 * letter_probability, probabilities[NOT_UPRIGHT]):
        return COMMON_SCRIPT, round(common_probability, 4)
    script = max(scripts, key=scripts.__getitem__)
    return script, round(scripts[script] / (letter_probability + probabilities[NOT_UPRIGHT]), 4)
