"""Identify the script of a page and of each of its lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inkgrade.common.geometry import Polygon
from inkgrade.common.pixels import Array, ImageArray
from inkgrade.document import COMMON_SCRIPT
from inkgrade.reading.identifier import (
    SHIPPED_IDENTIFIER_DIRECTORY,
    load_identifier,
    select_script,
)
from inkgrade.reading.units import DEFAULT_SEGMENTER, segment_unit
from inkgrade.segmentation.lines import Segmenter

_MIN_WORD_LENGTH = 1.5  # in line heights; on a page, anything shorter is probably a tick or a number


@dataclass(frozen=True)
class LineScript:
    script: str
    confidence: float
    polygon: Polygon


@dataclass(frozen=True)
class PageScript:
    source: str
    page: int  # from 1, within its file
    script: str
    confidence: float
    lines: tuple[LineScript, ...]


def identify_page(
    image: ImageArray,
    source: str,
    page_number: int,
    unit: str = "page",
    model: Path = SHIPPED_IDENTIFIER_DIRECTORY,
    segmenter: Segmenter = DEFAULT_SEGMENTER,
) -> PageScript:
    identifier = load_identifier(model)

    def classify_votes(votes: Sequence[Array]) -> tuple[str, float]:
        probabilities = identifier.compute_probabilities(votes)
        if probabilities and unit == "page" and np.sum(votes) < _MIN_WORD_LENGTH:
            return COMMON_SCRIPT, round(probabilities.get(COMMON_SCRIPT, 0), 4)
        return select_script(probabilities)

    line_images = segment_unit(image, unit, segmenter).lines
    line_votes = [identifier.compute_votes(line.foreground) for line in line_images]
    lines = tuple(
        LineScript(*classify_votes([votes]), line.get_polygon())
        for line, votes in zip(line_images, line_votes, strict=True)
    )
    return PageScript(source, page_number, *classify_votes(line_votes), lines)
