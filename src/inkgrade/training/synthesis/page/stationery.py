"""Everything on a page that is not its text: ruling, logos, dirt and an examiner's marks."""

from random import Random

import cv2
import numpy as np

from inkgrade.common.pixels import ForegroundImage
from inkgrade.segmentation.ink_classes import InkClass
from inkgrade.training.synthesis.page.canvas import (
    PageCanvas,
    make_curve_path,
    make_ellipse_path,
    make_hand_path,
)


def draw_ruling(canvas: PageCanvas, random: Random, first_y: float, pitch: float, margin_x: float) -> None:
    """Ruled, four-line, squared or graph paper with a rule at `first_y`, and margins."""
    size, kind = len(canvas.darkness), random.random()
    layer = np.zeros_like(canvas.darkness)

    def draw_lines(step: float, shade: float, is_squared: bool) -> None:
        for position in (np.arange(first_y % step, size, step) * 16).astype(int).tolist():
            ends = [((0, position), (16 * size, position)), ((position, 0), (position, 16 * size))]
            for start, end in ends[: 1 + is_squared]:
                cv2.line(layer, start, end, (shade,), 1, cv2.LINE_AA, 4)

    if kind < 0.05:
        draw_lines(pitch / 3, random.uniform(90, 255), False)
    elif kind < 0.12:
        draw_lines(max(3.0, pitch / random.choice((2, 5, 8))), random.uniform(60, 200), True)
    if kind < 0.68:
        draw_lines(pitch, 255, 0.05 <= kind < 0.17)
    for x in (margin_x, margin_x + 4, random.uniform(0.75, 1) * size):
        if random.random() < 0.4:
            cv2.line(layer, (int(x), 0), (int(x + random.gauss(0, 3)), size), (255,), 1, cv2.LINE_AA)
    if random.random() < 0.3:
        # A printed or hand-drawn frame, which is no table.
        corners = [
            (margin_x, first_y - pitch * random.uniform(0.9, 2)),
            (size * random.uniform(0.85, 1.2), size * random.uniform(0.85, 1.2)),
        ]
        for inset in (0, 5)[: random.randint(1, 2)]:
            start, end = ((int(x) + inset, int(y) + inset) for x, y in corners)
            cv2.rectangle(layer, start, end, (255,), 1)
    is_photocopy = random.random() < 0.2
    if is_photocopy:
        layer = cv2.dilate(layer, np.ones((random.randint(1, 3), 1), np.uint8))
    if random.random() < (0.8 if is_photocopy else 0.25):
        # A photocopier breaks thin lines into dashes.
        shape = (size // random.choice((2, 8)), size // random.choice((2, 5, 20)))
        dropout = np.random.default_rng(random.getrandbits(32)).random(shape, np.float32)
        layer *= cv2.resize(dropout, (size, size)) > random.uniform(0.25, 0.6)
    canvas.draw_image(
        layer,
        0,
        0,
        InkClass.RULE,
        1 if is_photocopy else random.choice((0.2, 0.4, 1)) * random.uniform(0.25, 1),
    )


def keep_fragments(image: ForegroundImage, random: Random) -> ForegroundImage:
    """Binarize `image` so that only scattered specks of its darkest strokes remain."""
    rng = np.random.default_rng(random.getrandbits(32))
    fine, coarse = (
        cv2.resize(rng.random((side, side), np.float32), image.shape) for side in (len(image) // 2, 10)
    )
    fragments: ForegroundImage = (
        image / (image.max() + 1.0) * fine * (0.5 + coarse) > random.uniform(0.4, 0.75)
    ) * np.uint8(255)
    return fragments


def draw_artifacts(canvas: PageCanvas, random: Random) -> None:
    """Logos, barcodes, watermarks, punch holes, page edges and toner specks."""
    size, rng = len(canvas.darkness), np.random.default_rng(random.getrandbits(32))
    x, y = random.randrange(size), random.choice((20, size - 90)) + random.randrange(40)
    if random.random() < 0.2:
        side = random.randint(30, 70)
        cell_counts = random.choice(((1, 40), (random.randint(6, 22),) * 2))
        pattern: ForegroundImage = (rng.random(cell_counts) < 0.5) * np.uint8(255)
        logo = cv2.resize(
            pattern, (side * (1 + (cell_counts[0] == 1)), side), interpolation=random.choice((0, 2))
        )
        if cell_counts[0] > 1 and random.random() < 0.7:
            disc = cv2.circle(np.zeros_like(logo), (side // 2, side // 2), side // 2, (1,), -1)
            logo = np.maximum(logo, logo[:, ::-1] * (random.random() < 0.5)) * disc
        if not canvas.line_heights[y : y + side, x : x + logo.shape[1]].any():
            canvas.draw_image(logo, x, y, InkClass.RULE, random.uniform(0.4, 1))
    if random.random() < 0.1:
        pattern = cv2.resize(
            rng.integers(0, 256, (9, 9), np.uint8), (300, 300), interpolation=cv2.INTER_CUBIC
        )
        watermark = (pattern > 150) * np.uint8(255)
        canvas.draw_image(watermark, x - 150, size // 3, InkClass.RULE, random.uniform(0.03, 0.15))
    if random.random() < 0.3:
        edge_x = random.choice((random.uniform(0, 90), size - random.uniform(0, 90)))
        path = make_curve_path(random, (edge_x, 0), (edge_x + random.gauss(0, 8), size), 0.01)
        canvas.draw_paths([path], InkClass.RULE, random.uniform(0.2, 1), random.randint(1, 6))
    if random.random() < 0.45:
        specks = np.zeros_like(canvas.darkness)
        spread = size * random.choice((0.05, 0.2, 1))
        for speck_x, speck_y in (
            rng.normal((x, y), spread, (random.choice((5, 40, 400)), 2)).astype(int).tolist()
        ):
            cv2.circle(specks, (speck_x, speck_y), random.choice((0, 0, 0, 1, 1, 2)), (255,), -1)
        canvas.draw_image(specks, 0, 0, InkClass.PAPER, random.uniform(0.3, 1))


def draw_examiner_marks(canvas: PageCanvas, random: Random, line_height: float) -> None:
    """Ticks, crosses, rings and the long strokes that cancel empty space."""
    size, paths = len(canvas.darkness), []
    for _ in range(random.choice((1, 2, 3, 6))):
        x, y, kind = random.uniform(0.2, 0.9) * size, random.uniform(0, size), random.random()
        length = line_height * random.uniform(1.6, 7)
        if kind < 0.55:
            hook = line_height * random.uniform(0.3, 0.9)
            end = (x + length, y - length * random.uniform(0.3, 1))
            paths += [
                make_hand_path(random, [(x - hook * random.uniform(0, 1), y - hook), (x, y)], 0.4),
                make_curve_path(random, (x, y), end, 0.05),
            ]
        elif kind < 0.7:
            half = length * random.choice((0.5, 2))
            paths += [
                make_curve_path(random, (x - half, y - sign * half), (x + half, y + sign * half), 0.04)
                for sign in (1, -1)
            ]
        elif kind < 0.82:
            radius = line_height * random.uniform(1, 2)
            paths.append(make_ellipse_path(random, (x, y), (radius * random.uniform(1, 1.6), radius)))
        else:
            end = (x + random.gauss(0, 0.3 * size), y + random.uniform(0.3, 0.9) * size)
            paths.append(make_curve_path(random, (x, y), end, random.choice((0.02, 0.2))))
    canvas.draw_paths(paths, InkClass.EXAMINER_MARK, random.uniform(0.3, 1), random.choice((1, 1, 1, 2)))
