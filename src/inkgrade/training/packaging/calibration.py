"""Fit a line recognizer's decoding weights and confidence calibration to validation lines."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, starmap

import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.reading.decoding.alphabet import BLANK, CROSSED_OUT_LABEL, PUNCTUATION, split_labels
from inkgrade.reading.decoding.ctc import DecodingWeights, decode_beam_search
from inkgrade.reading.line.confidence import CONFIDENCE_FEATURES, sigmoid
from inkgrade.reading.line.recognizer import LineRecognizer
from inkgrade.training.data.batches import generate_batches
from inkgrade.training.data.config import TrainingConfig
from inkgrade.training.data.samples import TrainingSample
from inkgrade.training.evaluation.error_rates import compute_error_rate

EncodedLine = tuple[ForegroundImage, list[int]]  # a normalized line and its label indices

# Lower language weights win only on writers that the network was trained on, so they are not offered.
LARGE_CORPUS_DECODING_GRID = tuple(
    starmap(
        DecodingWeights,
        ((0.5, 0.7, 0.0), (0.5, 1.0, 0.8), (0.5, 1.4, 1.4), (0.65, 1.4, 0.8), (0.65, 1.8, 1.4)),
    )
)
# This grid includes zero, because a language model built from a user's labels alone can raise the CER.
USER_CORPUS_DECODING_GRID = tuple(
    starmap(DecodingWeights, ((0, 0), (0.2, 0.4), (0.35, 0.7), (0.5, 0.7), (0.5, 1.4), (0.65, 1.4)))
)
_SAMPLED_BATCH_COUNT = 25
_CALIBRATION_SEED = 2**31  # training is seeded with its step number, which never reaches this
_NEWTON_ITERATIONS = 20
_L2_PENALTY = 0.1


def select_decoding_weights(
    recognizer: LineRecognizer, validation: dict[str, list[TrainingSample]], grid: Sequence[DecodingWeights]
) -> tuple[DecodingWeights, dict[str, float]]:
    """Return the weights in `grid` with the lowest mean CER, and the CER that they give on each set."""
    outputs = {
        name: [(predict_probabilities(recognizer, sample), sample.text) for sample in samples]
        for name, samples in validation.items()
    }

    def decode_text(probabilities: Array, weights: DecodingWeights) -> str:
        emissions = decode_beam_search(probabilities, recognizer.language_model, weights).emissions
        return "".join(recognizer.card.alphabet[emission.label] for emission in emissions).strip()

    def measure_cer(name: str, weights: DecodingWeights) -> float:
        pairs = ((decode_text(probabilities, weights), text) for probabilities, text in outputs[name])
        return round(compute_error_rate(pairs), 4)

    trials = [
        (weights, {f"CER on {name}": measure_cer(name, weights) for name in outputs}) for weights in grid
    ]
    return min(trials, key=lambda trial: sum(trial[1].values()))


def predict_probabilities(recognizer: LineRecognizer, sample: TrainingSample) -> Array:
    """Return the label probabilities of each frame of `sample`."""
    return recognizer.run_network(
        recognizer.normalize_line(sample.foreground, sample.strip).foreground
    ).probabilities


def generate_calibration_lines(config: TrainingConfig) -> Iterator[EncodedLine]:
    """Yield the validation lines, and then newly sampled training lines."""
    yield from encode_validation_lines(config)
    # Validation sets have few numbers and few degraded lines, and users' pages have both.
    for batch in islice(generate_batches(config, _CALIBRATION_SEED), _SAMPLED_BATCH_COUNT):
        yield from zip(batch.images[:, 0], batch.labels, strict=True)


def encode_validation_lines(config: TrainingConfig) -> Iterator[EncodedLine]:
    """A label outside the alphabet becomes `BLANK`, which no decoded label matches."""
    index_by_label = {label: index for index, label in enumerate(config.alphabet)}
    for sample in chain.from_iterable(config.validation.values()):
        foreground = sample.normalize_image(config.height, config.zoom)
        yield foreground, [index_by_label.get(label, BLANK) for label in split_labels(sample.text)]


def fit_confidence_weights(recognizer: LineRecognizer, config: TrainingConfig) -> list[float]:
    """Regress word correctness on `CONFIDENCE_FEATURES`, over calibration lines and upside-down copies."""
    lines = [
        (foreground, "".join(config.alphabet[label] for label in labels))
        for foreground, labels in generate_calibration_lines(config)
    ]
    lines += [(foreground[::-1, ::-1], "") for foreground, text in lines[::10] if len(text) > 4]
    validation_count = sum(map(len, config.validation.values()))
    feature_rows, is_correct, is_validation = [], [], []
    for line_index, (foreground, text) in enumerate(lines):
        expected_words = {_normalize_word(word) for word in text.split()}
        for token, row in zip(*recognizer.decode_tokens(recognizer.run_network(foreground)), strict=True):
            if token[0].label != CROSSED_OUT_LABEL:
                feature_rows.append(row)
                is_correct.append(_normalize_word(recognizer.spell_token(token)) in expected_words)
                is_validation.append(line_index < validation_count)
    # Synthetic words are in the vocabulary and real ones often are not, so real ones get half the weight.
    sample_weights = np.where(is_validation, max(1, len(feature_rows) / (sum(is_validation) + 1) - 1), 1)
    features = np.reshape(feature_rows, (-1, len(CONFIDENCE_FEATURES)))
    coefficients = _fit_logistic_regression(features, np.array(is_correct), sample_weights)
    return [round(float(coefficient), 3) for coefficient in coefficients]


def _fit_logistic_regression(features: Array, targets: Array, sample_weights: Array) -> Array:
    """Newton's method. Unlike scikit-learn's estimator, it accepts `targets` with one class or none."""
    coefficients, weighted = np.zeros(features.shape[1]), features.T * sample_weights
    for _ in range(_NEWTON_ITERATIONS):
        predicted = sigmoid(features @ coefficients)
        hessian = (weighted * predicted * (1 - predicted)) @ features + _L2_PENALTY * np.eye(
            len(coefficients)
        )
        coefficients += np.linalg.solve(
            hessian, weighted @ (targets - predicted) - _L2_PENALTY * coefficients
        )
    return coefficients


def _normalize_word(word: str) -> str:
    return word.strip(PUNCTUATION).casefold()
