"""The two kinds of glyph model. Both return label probabilities and an inlier score.

A classifier assigns some class to any scribble. The inlier score, in [0, 1], is low for such input.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.models.card import ARRAYS_FILE, NETWORK_FILE, GlyphCard
from inkgrade.models.runtime import create_session, to_input_batch
from inkgrade.reading.glyph.classical import ClassicalClassifier
from inkgrade.reading.glyph.images import normalize_glyph

_WIDTH_SCALES = (1, 1.15, 1 / 1.15)  # test-time augmentation


class ClassicalGlyphModel:
    def __init__(self, directory: Path, card: GlyphCard) -> None:
        with np.load(directory / ARRAYS_FILE) as arrays:
            self.classifier = ClassicalClassifier(dict(arrays))
        self.lexicon: list[str] = self.classifier.arrays["lexicon"].tolist()
        self._outlier_distance = card.outlier_distance

    def classify_glyphs(self, glyphs: Sequence[ForegroundImage]) -> tuple[Array, Array]:
        points = self.classifier.embed_glyphs([normalize_glyph(glyph) for glyph in glyphs])
        distances = self.classifier.compute_distances(points).min(axis=1)
        inlier_scores = (self._outlier_distance / distances.clip(self._outlier_distance)) ** 8
        return self.classifier.predict_probabilities(points), inlier_scores


class NeuralGlyphModel:
    """The network's last class is for outliers."""

    lexicon: Sequence[str] = ()

    def __init__(self, directory: Path) -> None:
        self._session = create_session(directory / NETWORK_FILE)

    def classify_glyphs(self, glyphs: Sequence[ForegroundImage]) -> tuple[Array, Array]:
        views = np.array(
            [[normalize_glyph(glyph, width_scale=scale) for glyph in glyphs] for scale in _WIDTH_SCALES]
        )
        (outputs,) = self._session.run(None, {"glyphs": to_input_batch(views)})
        probabilities = outputs.reshape(*views.shape[:2], -1).mean(axis=0, dtype=float) + 1e-30
        label_probabilities = probabilities[:, :-1]
        return label_probabilities / label_probabilities.sum(axis=1, keepdims=True), 1 - probabilities[:, -1]
