"""Boxes and polygons in pixel coordinates."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:  # Every command imports this module, and NumPy is slow to import.
    from inkgrade.common.pixels import Array

Box: TypeAlias = tuple[int, int, int, int]  # left, top, right, bottom
Polygon: TypeAlias = tuple[tuple[int, int], ...]


def get_enclosing_box(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def get_bounding_box(polygon: Polygon) -> Box:
    return get_enclosing_box([(x, y, x, y) for x, y in polygon])


def get_box_center(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def is_center_inside(box: Box, areas: Sequence[Box]) -> bool:
    """Return whether the center of `box` lies in any of `areas`."""
    x, y = get_box_center(box)
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in areas)


def rotate_box(box: Box, image_size: tuple[int, int], quarter_turns: int) -> Box:
    """Return `box` after its image, of `image_size` (width, height), is rotated clockwise."""
    for _ in range(quarter_turns % 4):
        left, top, right, bottom = box
        box, image_size = (image_size[1] - bottom, left, image_size[1] - top, right), image_size[::-1]
    return box


def transform_box(box: Box, homography: "Array", image_size: tuple[int, int]) -> Polygon:
    """Map the corners of `box`, clockwise from the top left, by `homography` and clip to `image_size`."""
    left, top, right, bottom = box
    return transform_points(
        [(left, top), (right, top), (right, bottom), (left, bottom)], homography, image_size
    )


def transform_points(
    points: Sequence[tuple[float, float]], homography: "Array", image_size: tuple[int, int]
) -> Polygon:
    """Map `points` by `homography`, and clip them to `image_size`."""
    mapped = [(x, y, 1) for x, y in points] @ homography.T
    pixels = (mapped[:, :2] / mapped[:, 2:]).round().clip(0, image_size).astype(int)
    return tuple((x, y) for x, y in pixels.tolist())
