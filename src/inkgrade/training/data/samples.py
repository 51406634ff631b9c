"""Decoded training samples, which are held in memory."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from inkgrade.common.pixels import ForegroundImage, ImageArray
from inkgrade.preprocessing.binarization import extract_crop_foreground
from inkgrade.reading.decoding.alphabet import normalize_text
from inkgrade.reading.line.normalization import normalize_line, normalize_strip
from inkgrade.segmentation.cropping import extract_single_line
from inkgrade.training.data.parquet import read_parquet_images


class TrainingSample(NamedTuple):
    foreground: ForegroundImage
    text: str
    writer: str = ""
    strip: ForegroundImage | None = None  # as in `LineImage`

    def normalize_image(self, height: int, zoom: float) -> ForegroundImage:
        if self.strip is None:
            return normalize_line(self.foreground, height, zoom).foreground
        return normalize_strip(self.strip, self.foreground, height, zoom).foreground


def decode_grayscale(encoded_image: bytes) -> ImageArray:
    return np.asarray(Image.open(io.BytesIO(encoded_image)).convert("L"))


def read_parquet_samples(path: Path) -> Iterator[TrainingSample]:
    """Decode the word or line images of the Parquet file at `path`. A faulty row raises an error."""
    for item in read_parquet_images(path.parent, path.name):
        yield TrainingSample(
            extract_crop_foreground(item.load_image()), normalize_text(item.text), item.writer
        )


def read_parquet_strips(path: Path, use_network: bool = False) -> Iterator[TrainingSample]:
    """Like `read_parquet_samples`, with unmasked strips. Crops of ruled paper need `use_network`."""
    for item in read_parquet_images(path.parent, path.name):
        line = extract_single_line(item.load_image(), use_network)
        yield TrainingSample(line.foreground, normalize_text(item.text), item.writer, line.strip)
