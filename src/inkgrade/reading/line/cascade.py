"""Reread doubtful lines and question labels with a model's large network."""

from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime

from inkgrade.common.pixels import Array
from inkgrade.models.card import LARGE_NETWORK_FILE, LineCard
from inkgrade.models.loader import verify_files
from inkgrade.models.runtime import create_session
from inkgrade.reading.decoding.ctc import decode_best_path
from inkgrade.reading.script.direction import is_right_to_left

_LABEL_LENGTH = 4  # characters at the start of a line, where a question label may stand
_MAX_LABEL_ERRORS = 0.3
_LARGE_WEIGHT = 0.7


class Cascade:
    def __init__(self, card: LineCard, directory: Path) -> None:
        verify_files(card, directory, LARGE_NETWORK_FILE)
        self._card, self._directory = card, directory

    def refine_probabilities(self, image: Array, probabilities: Array) -> Array:
        """Return the fast network's `probabilities`, combined with the large one's if they are doubtful."""
        if not self._is_doubtful(probabilities):
            return probabilities
        large: Array = self._session.run(["probabilities"], {"line": image})[0]
        # The networks are trained to agree frame by frame, so a weighted geometric mean is an ensemble.
        combined: Array = np.exp(
            _LARGE_WEIGHT * np.log(large + 1e-9) + (1 - _LARGE_WEIGHT) * np.log(probabilities + 1e-9)
        )
        combined /= combined.sum(axis=1, keepdims=True)
        return combined

    def _is_doubtful(self, probabilities: Array) -> bool:
        logical = probabilities[::-1] if is_right_to_left(self._card.script) else probabilities
        errors, emissions = 1 - logical.max(axis=1), decode_best_path(logical)
        if len(emissions) <= _LABEL_LENGTH:
            return True
        label = emissions[:_LABEL_LENGTH]
        has_label = any(self._card.alphabet[emission.label].isdigit() for emission in label)
        if has_label and errors[: label[-1].frame + 1].sum() > _MAX_LABEL_ERRORS:
            return True
        return bool(errors.sum() > self._card.reread_error_rate * len(emissions))

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        return create_session(self._directory / LARGE_NETWORK_FILE)
