"""Recognize the images of a data set as `inkgrade read` would, and compute the metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.errors import InkgradeError
from inkgrade.models.card import GlyphCard, IdentifierCard
from inkgrade.models.loader import load_card
from inkgrade.preprocessing.binarization import extract_crop_foreground
from inkgrade.reading.decoding.alphabet import CROSSED_OUT_SYMBOL, normalize_text, split_labels
from inkgrade.reading.glyph.images import extract_glyph_foreground
from inkgrade.reading.glyph.recognizer import GlyphRecognizer
from inkgrade.reading.identifier import ScriptIdentifier, load_identifier, select_script
from inkgrade.reading.options import LANGUAGE_BY_SCRIPT, GlyphKind, Language, ReadOptions
from inkgrade.reading.page import read_page
from inkgrade.reading.routing import get_recognizer
from inkgrade.reading.script.text_script import detect_text_script
from inkgrade.training.data.labelled.dataset import load_dataset
from inkgrade.training.data.labelled.items import DatasetFault, LabelledImage
from inkgrade.training.data.script_names import resolve_script_code
from inkgrade.training.evaluation.classification_metrics import (
    compute_classification_metrics,
    compute_one_vs_one_auc,
)
from inkgrade.training.evaluation.error_rates import compute_error_rate
from inkgrade.training.evaluation.selection import EvaluationSubset, select_unseen_items
from inkgrade.training.record import TrainingRecord, read_record

_BATCH_SIZE = 128
_PROGRESS_STAGE = "Recognizing images"


@dataclass(frozen=True)
class Evaluation:
    """The result of `inkgrade.evaluate`. Its field names are public."""

    dataset: str
    model: str
    unit: str
    chosen: EvaluationSubset
    readings: list[str]  # the prediction for each of `chosen.items`
    measures: dict[str, float]  # metrics by name, in [0, 1]
    faults: list[DatasetFault]
    curves: dict[str, list[list[float]]]  # learning curves by title


def evaluate(
    dataset: str | PathLike[str],
    *,
    model: str | PathLike[str] | None = None,
    lang: Language | None = None,
    unit: Literal["line", "word", "glyph"] | None = None,
    only: GlyphKind | None = None,
    split: Literal["train", "validation", "test", "all"] | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Evaluation:
    """Measure `model` on `dataset`. The default is the shipped recognizer for `lang` or the labels' script.

    `unit` is inferred from the labels. Faulty images are logged, skipped and listed in the result.
    """
    model_directory = Path(model) if model else None
    card = load_card(model_directory) if model_directory else None
    record = read_record(model_directory) if model_directory else TrainingRecord()
    loaded_dataset = load_dataset(Path(dataset), progress)
    subset = select_unseen_items(loaded_dataset, record, split)
    labels = [item.text for item in subset.items]
    if isinstance(card, GlyphCard) and 2 * sum(label in card.alphabet for label in labels) > len(labels):
        unit = unit or "glyph"  # its class names may be words, such as "alif"
    if isinstance(card, IdentifierCard):
        unit = unit or "word"
        items = [replace(item, text=resolve_script_code(item.text)) for item in subset.items]
        subset = subset._replace(items=items)
    language = lang if lang or model_directory else _infer_language(labels)
    options = ReadOptions(language, model_directory, unit or infer_unit(labels), only=only)
    options.validate_models()
    predictions, metrics = evaluate_items(subset.items, options, progress)
    return Evaluation(
        dataset=loaded_dataset.name,
        model=options.get_model_directories()[0].resolve().name,
        unit=options.unit,
        chosen=subset,
        readings=predictions,
        measures=metrics,
        faults=loaded_dataset.faults,
        curves=record.curves,
    )


def evaluate_items(
    items: Sequence[LabelledImage], options: ReadOptions, progress: ProgressCallback = ignore_progress
) -> tuple[list[str], dict[str, float]]:
    """Return the prediction for each of `items`, and the metrics that apply to the model in `options`."""
    if options.model and isinstance(load_card(options.model), IdentifierCard):
        return _evaluate_identifier(items, load_identifier(options.model), progress)
    if options.unit == "glyph":
        recognizer = get_recognizer(options.get_model_directories()[0], options)
        if isinstance(recognizer, GlyphRecognizer):
            return _evaluate_glyph_recognizer(items, recognizer, progress)
    return _evaluate_transcripts(items, options, progress)


def infer_unit(labels: Sequence[str]) -> str:
    """Return "line", "word" or "glyph". Vowel signs, accents and subscripts are part of their letter."""
    if any(" " in label for label in labels):
        return "line"
    letter_counts = (sum(symbol.isalnum() for symbol in split_labels(label)) for label in labels)
    return "glyph" if max(letter_counts) <= 1 else "word"


def _infer_language(labels: Sequence[str]) -> str:
    script = detect_text_script(labels)
    if script not in LANGUAGE_BY_SCRIPT and any(
        character.isalpha() for label in labels for character in label
    ):
        raise InkgradeError("No shipped recognizer supports the labels' script. Give a model with --model.")
    return LANGUAGE_BY_SCRIPT.get(script, "en")


def _evaluate_transcripts(
    items: Sequence[LabelledImage], options: ReadOptions, progress: ProgressCallback
) -> tuple[list[str], dict[str, float]]:
    predictions = []
    for item in items:
        image = cv2.cvtColor(item.load_image(), cv2.COLOR_GRAY2RGB)
        predictions.append(normalize_text(read_page(image, item.name, 1, options).text))
        progress(_PROGRESS_STAGE, len(predictions), len(items))
    # Transcripts omit crossed-out words.
    references = (normalize_text(item.text.replace(CROSSED_OUT_SYMBOL, "")) for item in items)
    pairs = list(zip(predictions, references, strict=True))
    if options.unit == "glyph":
        return predictions, compute_classification_metrics(pairs)
    return predictions, {
        "CER": compute_error_rate(pairs),
        "WER": compute_error_rate(pairs, str.split),
        "exact-line accuracy": sum(prediction == reference for prediction, reference in pairs) / len(pairs),
    }


def _evaluate_glyph_recognizer(
    items: Sequence[LabelledImage], recognizer: GlyphRecognizer, progress: ProgressCallback
) -> tuple[list[str], dict[str, float]]:
    classes, predictions, probability_batches = recognizer.card.alphabet, [], []
    for start in range(0, len(items), _BATCH_SIZE):
        glyphs = [extract_glyph_foreground(item.load_image()) for item in items[start : start + _BATCH_SIZE]]
        probabilities = recognizer.predict_probabilities(glyphs)[0]
        probability_batches.append(probabilities)
        predictions += [
            classes[row.argmax()] if glyph.any() else ""
            for glyph, row in zip(glyphs, probabilities, strict=True)
        ]
        progress(_PROGRESS_STAGE, len(predictions), len(items))
    references = [item.text for item in items]
    return predictions, _compute_metrics(
        predictions, references, np.concatenate(probability_batches), classes
    )


def _evaluate_identifier(
    items: Sequence[LabelledImage], identifier: ScriptIdentifier, progress: ProgressCallback
) -> tuple[list[str], dict[str, float]]:
    classes, distributions = identifier.card.classes, []
    for item in items:
        votes = identifier.compute_votes(extract_crop_foreground(item.load_image()))
        distributions.append(identifier.compute_probabilities([votes]))
        progress(_PROGRESS_STAGE, len(distributions), len(items))
    predictions = [select_script(distribution)[0] for distribution in distributions]
    references = [resolve_script_code(item.text) for item in items]
    probabilities = np.array(
        [[distribution.get(name, 0) for name in classes] for distribution in distributions]
    )
    return predictions, _compute_metrics(predictions, references, probabilities, classes)


def _compute_metrics(
    predictions: list[str], references: list[str], probabilities: Array, classes: list[str]
) -> dict[str, float]:
    metrics = compute_classification_metrics(list(zip(predictions, references, strict=True)))
    auc = compute_one_vs_one_auc(probabilities, classes, references)
    return metrics if auc is None else metrics | {"one-vs-one ROC AUC": auc}
