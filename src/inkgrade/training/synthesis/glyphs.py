"""Real handwritten glyphs as strokes, indexed by label and writer."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from random import Random

import cv2

from inkgrade.common.pixels import ImageArray
from inkgrade.training.data.parquet import read_parquet_rows
from inkgrade.training.data.samples import decode_grayscale
from inkgrade.training.synthesis.strokes import Strokes, trace_skeleton

_MIN_TRACING_SIZE = 64  # pixels, of the longer side


def trace_glyph_image(grayscale: ImageArray) -> Strokes:
    """Binarize dark-on-light `grayscale` by Otsu's threshold, and return its skeleton."""
    _, mask = cv2.threshold(grayscale, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    return trace_skeleton(mask > 0)


class _LazyGlyph:
    """A glyph that is decoded and traced on first use, so that training starts at once."""

    def __init__(self, encoded_image: bytes) -> None:
        self._encoded_image = encoded_image

    @cached_property
    def strokes(self) -> Strokes:
        grayscale = decode_grayscale(self._encoded_image)
        scale = max(1.0, _MIN_TRACING_SIZE / max(grayscale.shape))
        return trace_glyph_image(
            cv2.resize(grayscale, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        )


class GlyphBank:
    def __init__(self, parquet_paths: Iterable[Path], column: str = "text") -> None:
        """`column` names the Parquet column that holds the labels."""
        self._glyphs_by_label: dict[str, list[_LazyGlyph]] = defaultdict(list)
        self._glyphs_by_label_and_writer: dict[tuple[str, str], list[_LazyGlyph]] = defaultdict(list)
        for path in parquet_paths:
            for row in read_parquet_rows(path):
                glyph = _LazyGlyph(row["image"]["bytes"])
                self._glyphs_by_label[row[column]].append(glyph)
                self._glyphs_by_label_and_writer[row[column], row["writer"]].append(glyph)
        self.writers = sorted({writer for _, writer in self._glyphs_by_label_and_writer})

    def __contains__(self, label: str) -> bool:
        return label in self._glyphs_by_label

    def sample_glyph(self, label: str, random: Random, writer: str | None = None) -> Strokes:
        """Return a random glyph for `label`: by `writer` if the bank has one, and otherwise by anyone."""
        writer_glyphs = self._glyphs_by_label_and_writer.get((label, writer)) if writer else None
        return random.choice(writer_glyphs or self._glyphs_by_label[label]).strokes
