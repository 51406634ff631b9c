"""Write rows of text on a canvas."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from inkgrade.segmentation.ink_classes import InkClass
from inkgrade.training.synthesis.page.canvas import (
    MAX_WORD_GAP,
    STRIP_ROWS,
    STRIP_ZOOM,
    PageCanvas,
    make_hand_path,
)
from inkgrade.training.synthesis.page.strips import StripPool


@dataclass(frozen=True)
class TextStyle:
    pool: StripPool
    ink_class: InkClass
    line_height: float
    level: float  # darkness, 0 to 1
    scale_x: float = 1.0
    slope: float = 0.0  # rows for each column
    thickening: int = 0  # pixels of a strip


def write_text(
    canvas: PageCanvas,
    random: Random,
    style: TextStyle,
    left: float,
    right: float,
    y: float,
    max_strip_count: int = 12,
) -> float:
    """Write from `left` to at most `right`, centered on the row `y`. Returns where the text ends."""
    is_printed = style.ink_class == InkClass.PRINT
    height = style.line_height * (1 if is_printed else random.gauss(1, 0.05))
    scale = height / (STRIP_ROWS * STRIP_ZOOM)
    available = int((right - left) / (scale * style.scale_x))
    parts: list[np.ndarray] = []
    while len(parts) < 2 * max_strip_count and available > (20 if parts else 8):
        strip = style.pool.sample_strip(random)
        start = random.randrange(max(1, strip.shape[1] - available))
        gap = np.zeros(
            (STRIP_ROWS, int(STRIP_ROWS * random.uniform(0.2, 0.3 if is_printed else 0.8))), np.uint8
        )
        parts += [strip[:, start : start + available], gap]
        available -= strip.shape[1] + gap.shape[1]
    if not parts:
        return left
    image = np.hstack(parts[:-1])
    columns = np.flatnonzero(image.max(axis=0) > 60)
    if not columns.size:
        return left
    image = image[:, columns[0] : columns[-1] + 1]
    if style.thickening:
        image = cv2.dilate(image, np.ones((style.thickening + 1,) * 2, np.uint8))
    size = max(2, round(image.shape[1] * scale * style.scale_x)), max(2, round(STRIP_ROWS * scale))
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    slope = style.slope + (0 if is_printed else random.gauss(0, 0.004))
    rise = slope * size[0]
    shear = np.array([[1.0, 0, 0], [slope, 1, max(0, -rise)]])
    image = cv2.warpAffine(image, shear, (size[0], size[1] + round(abs(rise)) + 1))
    top = round(y - size[1] / 2 - max(0, -rise))
    canvas.draw_image(image, round(left), top, style.ink_class, style.level * random.uniform(0.85, 1.1))
    y = top + max(0, -rise) + (size[1] - 1) / 2
    inked = (columns - columns[0]) * scale * style.scale_x
    for run in np.split(inked, np.flatnonzero(np.diff(inked) > MAX_WORD_GAP * height) + 1):
        ends = run[[0, -1]]
        canvas.draw_center_band(np.stack([left + ends, y + slope * ends], 1), height)
    if not is_printed and random.random() < 0.07:
        start_x = random.uniform(0, max(0, size[0] - height))
        end_x = min(size[0], start_x + height * random.choice((1, 2, 3, 4, 12)))
        _strike_out(canvas, random, style, left + start_x, left + end_x, y + slope * (start_x + end_x) / 2)
    elif random.random() < 0.07:
        under = y + height * random.uniform(0.28, 0.5)
        path = make_hand_path(random, [(left, under), (left + size[0], under + rise)], 0.02 * height)
        canvas.draw_paths([path], InkClass.RULE, style.level)
    return left + size[0]


def _strike_out(
    canvas: PageCanvas, random: Random, style: TextStyle, left: float, right: float, y: float
) -> None:
    height = style.line_height
    window = canvas.classes[
        max(0, int(y - height / 2)) : max(0, int(y + height / 2)), max(0, int(left)) : int(right)
    ]
    window[window == style.ink_class] = InkClass.STRUCK_OUT
    if random.random() < 0.3:
        turns = np.linspace(left, right, max(4, int((right - left) / height * random.uniform(4, 10))))
        paths = [
            np.array(
                [(x, y + height * ((i % 2 - 0.5) * 0.4 + random.gauss(0, 0.06))) for i, x in enumerate(turns)]
            )
        ]
    else:
        paths = [
            make_hand_path(
                random, [(x, y + random.gauss(0, 0.07 * height)) for x in (left, right)], 0.02 * height
            )
            for _ in range(random.choice((1, 1, 2, 3)))
        ]
    canvas.draw_paths(paths, InkClass.STRUCK_OUT, style.level, max(1, round(height / 40)))
