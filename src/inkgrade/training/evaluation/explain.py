"""Explain a model's prediction for one image."""

from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from inkgrade.common.pixels import Array, ImageArray
from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.reading.glyph.classical import NEIGHBOR_COUNT, ClassicalClassifier
from inkgrade.reading.glyph.classifiers import ClassicalGlyphModel
from inkgrade.reading.glyph.images import extract_glyph_foreground, normalize_glyph
from inkgrade.reading.glyph.recognizer import GlyphRecognizer
from inkgrade.reading.line.recognizer import LineRecognizer
from inkgrade.reading.routing import load_recognizer
from inkgrade.training.data.labelled.items import make_image_loader
from inkgrade.training.evaluation.attention import AttentionExplanation, explain_attention

_TOP_LABEL_COUNT = 3


# `inkgrade.explain` returns these classes, so their field names are public.
class NearestExample(NamedTuple):
    text: str
    name: str
    distance: float
    picture: ImageArray


@dataclass(frozen=True)
class ClassicalExplanation:
    picture: ImageArray  # the classifier's normalized input
    chances: dict[str, float]  # the most probable labels with their probabilities, in descending order
    cluster: int | None  # None for a model trained without clusters
    members: dict[str, int]  # the count of the cluster's training images, by label
    nearest: list[NearestExample]


def explain(
    picture: str | PathLike[str], *, model: str | PathLike[str]
) -> ClassicalExplanation | AttentionExplanation:
    """Explain the prediction of a classical or quad-LSTM `model` for the image file `picture`."""
    recognizer = load_recognizer(Path(model))
    try:
        grayscale = make_image_loader(Path(picture))()
    except UnreadableFileError as error:
        raise InkgradeError(f"{picture}: {error}") from error
    explanation: ClassicalExplanation | AttentionExplanation | None
    if isinstance(recognizer, LineRecognizer) and recognizer.decoder:
        explanation = explain_attention(grayscale, recognizer, recognizer.decoder)
    elif isinstance(recognizer, GlyphRecognizer) and isinstance(recognizer.model, ClassicalGlyphModel):
        alphabet = np.array(recognizer.card.alphabet)
        explanation = _explain_classifier(grayscale, recognizer.model.classifier, alphabet)
    else:
        raise InkgradeError(f"explain needs a model trained with --arch classical or quad-lstm, not {model}.")
    if explanation is None:
        raise InkgradeError(f"{picture} shows no writing.")
    return explanation


def _explain_classifier(
    grayscale: ImageArray, classifier: ClassicalClassifier, alphabet: Array
) -> ClassicalExplanation | None:
    glyph = normalize_glyph(extract_glyph_foreground(grayscale))
    if not glyph.any():
        return None
    arrays, embedding = classifier.arrays, classifier.embed_glyphs([glyph])
    (probabilities,) = classifier.predict_probabilities(embedding)
    (distances,) = classifier.compute_distances(embedding)
    example_labels = alphabet[arrays["classes"]]
    cluster, label_counts = None, {}
    if len(arrays["centres"]):
        cluster = int(classifier.assign_clusters(embedding)[0])
        in_cluster = classifier.assign_clusters(arrays["examples"]) == cluster
        label_counts = dict(Counter(example_labels[in_cluster].tolist()).most_common())
    nearest_examples = [
        NearestExample(
            str(example_labels[index]),
            str(arrays["names"][index]),
            float(distances[index]),
            255 - arrays["glyphs"][index],
        )
        for index in distances.argsort()[:NEIGHBOR_COUNT]
    ]
    top_indices = np.argsort(-probabilities)[:_TOP_LABEL_COUNT]
    top_labels = {str(alphabet[index]): float(probabilities[index]) for index in top_indices}
    return ClassicalExplanation(255 - glyph, top_labels, cluster, label_counts, nearest_examples)
