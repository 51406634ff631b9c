"""Run the page network on a darkness image."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.models.card import NETWORK_FILE, SHIPPED_MODELS_DIRECTORY, PageCard
from inkgrade.models.loader import load_card_as
from inkgrade.models.runtime import create_session
from inkgrade.segmentation.ink_classes import FIRST_TEXT_CLASS

SHIPPED_PAGE_MODEL_DIRECTORY = SHIPPED_MODELS_DIRECTORY / "page"
TYPICAL_LINE_HEIGHT = 32.0  # in input pixels; the network predicts the logarithm of the ratio to it

# The square root lifts pencil towards pen.
INPUT_LEVELS = np.sqrt(np.arange(256, dtype=np.float32) / 255)

_SIZE_MULTIPLE = 32
_OUTPUT_STRIDE = 2
_ROTATION_STRIDE = 8  # in output cells


@dataclass(frozen=True)
class PageMaps:
    """The network's outputs. Each cell covers `cell_size` pixels of the darkness image in each direction."""

    center_logits: Array  # positive in the band along the middle of a line
    log_heights: Array
    classes: Array  # InkClass values
    print_logits: Array  # the log-odds that text is printed and not handwritten
    rotation: int  # the clockwise quarter turns that make the text upright
    cell_size: float

    def get_line_heights(self, rows: Array, columns: Array) -> Array:
        """In pixels of the darkness image."""
        heights: Array = np.exp(self.log_heights[rows, columns]) * TYPICAL_LINE_HEIGHT
        return heights * self.cell_size / _OUTPUT_STRIDE


class PageModel:
    def __init__(self, directory: Path) -> None:
        load_card_as(directory, PageCard)
        self._session = create_session(directory / NETWORK_FILE)

    def predict_maps(self, darkness: ForegroundImage, scale: float) -> PageMaps:
        """The network sees `darkness` resized by `scale`."""
        resized = resize_image(darkness, scale)
        row_count, column_count = (-(-side // _SIZE_MULTIPLE) * _SIZE_MULTIPLE for side in resized.shape)
        page = np.zeros((1, 1, row_count, column_count), np.float32)
        page[0, 0, : resized.shape[0], : resized.shape[1]] = cv2.LUT(resized, INPUT_LEVELS)
        center_logits, log_heights, classes, print_logits, rotation_scores = self._session.run(
            None, {"page": page}
        )
        is_text = (classes >= FIRST_TEXT_CLASS).astype(np.float32)
        text_fractions = cv2.resize(
            is_text, None, fx=1 / _ROTATION_STRIDE, fy=1 / _ROTATION_STRIDE, interpolation=cv2.INTER_AREA
        )
        rotation = int((rotation_scores * text_fractions).sum(axis=(1, 2)).argmax())
        return PageMaps(center_logits, log_heights, classes, print_logits, rotation, _OUTPUT_STRIDE / scale)


@cache
def load_page_model(directory: Path = SHIPPED_PAGE_MODEL_DIRECTORY) -> PageModel:
    return PageModel(directory)


def resize_image(image: Array, scale: float) -> Array:
    """Halving and then interpolating is several times faster than area averaging at an arbitrary scale."""
    while scale <= 0.6 and min(image.shape[:2]) > 1:
        even = image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2]
        image, scale = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 2 * scale
    scale = max(scale, 0.51 / min(image.shape[:2]))
    return (
        image if scale == 1 else cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
    )
