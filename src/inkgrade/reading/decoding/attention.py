"""The attention decoder of a quad-LSTM model, which rescores the hypotheses of the CTC beam search."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.models.runtime import create_session
from inkgrade.reading.decoding.alphabet import BLANK
from inkgrade.reading.decoding.ctc import BeamSearchResult

_RESCORING_WEIGHT = 0.4  # of the decoder's log-probability, relative to the beam search's


class AttentionDecoder:
    def __init__(self, file: Path) -> None:
        self._session = create_session(file)

    def rescore_hypotheses(self, result: BeamSearchResult, features: Array) -> BeamSearchResult:
        hypotheses = result.get_final_hypotheses()
        if len(hypotheses) == 1:
            return result
        sequences = [[emission.label for emission in emissions] for _, emissions in hypotheses]
        log_probabilities, _ = self.score_sequences(sequences, features)
        scores = np.log([score + 1e-30 for score, _ in hypotheses]) + _RESCORING_WEIGHT * log_probabilities
        return result._replace(emissions=hypotheses[int(scores.argmax())][1])

    def score_sequences(self, sequences: Sequence[Sequence[int]], features: Array) -> tuple[Array, Array]:
        """Return each sequence's log-probability, and attention shaped (sequences, labels, frames)."""
        lengths = np.array([len(sequence) for sequence in sequences])
        labels = np.full((lengths.max() + 2, len(sequences)), BLANK, np.int64)
        for column, sequence in zip(labels.T, sequences, strict=True):
            column[1 : len(sequence) + 1] = sequence
        state = np.zeros((len(sequences), self._session.get_inputs()[2].shape[1]), np.float32)
        totals, attention_steps = np.zeros(len(sequences)), []
        for step, previous in enumerate(labels[:-1]):
            inputs = {"features": features, "previous": previous, "state": state}
            log_probabilities, state, attention = self._session.run(None, inputs)
            totals += log_probabilities[np.arange(len(sequences)), labels[step + 1]] * (step <= lengths)
            attention_steps.append(attention)
        return totals, np.stack(attention_steps, axis=1)
