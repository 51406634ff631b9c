"""The features that predict whether a word is correct. A model's card holds their regression weights."""

import math
from collections.abc import Sequence

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.reading.decoding.alphabet import SPACE
from inkgrade.reading.decoding.ctc import MIN_LANGUAGE_PROBABILITY, BeamSearchResult, CtcEmission, pack_labels
from inkgrade.reading.decoding.language_model import LanguageModel

# The order is a stored format: a new feature goes last, and older cards give it zero weight.
CONFIDENCE_FEATURES = (
    "beam_posterior_log_odds",
    "mean_language_log_probability",
    "has_no_letters",
    "line_min_entropy",
    "intercept",
    "is_in_vocabulary",
    "log_word_min_entropy",
    "min_label_log_odds",
    "min_language_log_probability",
    "log_length",
)


def compute_confidence_features(
    words: Sequence[Sequence[CtcEmission]],
    result: BeamSearchResult,
    probabilities: Array,
    language_model: LanguageModel,
    alphabet: Sequence[str],
) -> Array:
    """Return an array shaped (words, CONFIDENCE_FEATURES).

    The line's entropy distinguishes noise or a rotated line from one difficult word.
    """
    frame_count = len(probabilities)
    cumulative_entropy = np.concatenate([[0], np.cumsum(-np.log(probabilities.max(axis=1)))]).tolist()
    line_entropy = cumulative_entropy[-1] / max(1, sum(map(len, words)))
    rows, context = [], SPACE
    for index, word in enumerate(words):
        labels = [emission.label for emission in word]
        frame_after = words[index + 1][0].frame + 1 if index + 1 < len(words) else frame_count
        posterior = min(max(result.compute_word_posterior(labels, frame_after), 1e-3), 1 - 1e-3)
        language_scores = []
        for symbol in (language_model.label_symbols[label] for label in (*labels, SPACE)):
            language_scores.append(
                math.log(language_model.get_probability(context, symbol) + MIN_LANGUAGE_PROBABILITY)
            )
            context = language_model.extend_context(context, symbol)
        # Language features are zeroed for numbers, about which a corpus has no information.
        has_letters = any(alphabet[label].isalpha() for label in labels)
        start_frame, end_frame = max(0, word[0].frame - 1), min(word[-1].frame + 3, frame_count)
        word_entropy = cumulative_entropy[end_frame] - cumulative_entropy[start_frame]
        min_label_probability = min(
            max(probabilities.item(frame, label), probabilities.item(min(frame + 1, frame_count - 1), label))
            for label, frame in word
        )
        rows.append(
            (
                math.log(posterior / (1 - posterior)),
                has_letters * sum(language_scores) / len(language_scores),
                not has_letters,
                line_entropy,
                1,
                has_letters and language_model.contains_word(pack_labels(labels)),
                math.log(word_entropy / len(word) + 0.02),
                math.log((min_label_probability + 0.01) / (1.01 - min_label_probability)),
                has_letters * min(language_scores),
                math.log(len(word)),
            )
        )
    return np.array(rows, float).reshape(-1, len(CONFIDENCE_FEATURES))


def sigmoid(log_odds: Array) -> Array:
    probability: Array = 0.5 + 0.5 * np.tanh(log_odds / 2)
    return probability
