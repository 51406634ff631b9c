"""HOG, zoning, moment and geometry features of a glyph. Stored models depend on each value."""

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.reading.glyph.images import GLYPH_SIZE

_ORIENTATION_COUNT = 12
_ZONE_COUNT = 8
# Cells of 8 pixels with a stride of 4. Triangular weights make the histograms robust to small shifts.
_CELL_WEIGHTS = (
    (1 - np.abs(np.arange(GLYPH_SIZE) + 0.5 - np.arange(4, GLYPH_SIZE, 4)[:, None]) / 5)
    .clip(0)
    .astype(np.float32)
)
FEATURE_GROUP_SIZES = {
    "HOG": _ORIENTATION_COUNT * len(_CELL_WEIGHTS) ** 2,
    "zoning": _ZONE_COUNT**2,
    "moments": 2,
    "geometry": 5,
}


def extract_glyph_features(glyph: ForegroundImage) -> Array:
    """Return the features of a normalized `glyph`, in the order of FEATURE_GROUP_SIZES."""
    intensity = cv2.GaussianBlur(glyph.astype(np.float32) / 255, (3, 3), 0.7)
    zones = cv2.resize(intensity, (_ZONE_COUNT, _ZONE_COUNT), interpolation=cv2.INTER_AREA).ravel()
    moments = np.ravel(cv2.meanStdDev(intensity))
    return np.concatenate(
        [_compute_hog(intensity), zones, moments, _compute_geometry(glyph)], dtype=np.float32
    )


def _compute_hog(intensity: Array) -> Array:
    magnitude, angle = cv2.cartToPolar(
        cv2.Sobel(intensity, cv2.CV_32F, 1, 0), cv2.Sobel(intensity, cv2.CV_32F, 0, 1)
    )
    bin_distance = np.abs(
        angle * np.float32(_ORIENTATION_COUNT / (2 * np.pi))
        - np.arange(_ORIENTATION_COUNT, dtype=np.float32)[:, None, None]
    )
    planes = magnitude * np.maximum(0, 1 - np.minimum(bin_distance, _ORIENTATION_COUNT - bin_distance))
    histograms = (_CELL_WEIGHTS @ planes @ _CELL_WEIGHTS.T).ravel()
    return np.asarray(np.sqrt(histograms / (histograms.sum() + 1e-6)))


def _compute_geometry(glyph: ForegroundImage) -> Array:
    """Return the height, width, aspect ratio, component count and hole count."""
    mask = (glyph > 80).view(np.uint8)
    _, _, width, height = cv2.boundingRect(mask)
    component_count = cv2.connectedComponents(mask)[0] - 1
    hole_count = cv2.connectedComponents(1 - mask, connectivity=4)[0] - 2
    aspect = np.log((width + 1) / (height + 1))
    return np.array(
        [
            height / GLYPH_SIZE,
            width / GLYPH_SIZE,
            aspect / 2,
            min(component_count, 4) / 4,
            min(hole_count, 4) / 4,
        ]
    )
