"""Find the faults of a photographed page that taking it again would correct."""

import cv2
import numpy as np

from inkgrade.common.geometry import get_bounding_box
from inkgrade.common.pixels import ImageArray
from inkgrade.document import Page
from inkgrade.errors import UnreadableFileError
from inkgrade.messages import Message
from inkgrade.reading.options import ReadOptions
from inkgrade.reading.page import read_page

_MIN_PAPER_BRIGHTNESS = 80  # of 255
_PAPER_QUANTILE = 0.85  # the page may lie on a dark table
# In line heights: how near the border a line counts as touching it, and how much text must touch one border.
_BORDER_DISTANCE, _MIN_CONTACT_LENGTH = 0.05, 2.5


def find_photo_problems(image: ImageArray, options: ReadOptions) -> list[Message]:
    """The RGB `image` is read as grading reads it, so that both call the same pages blurred."""
    if np.quantile(image[::16, ::16].max(axis=2), _PAPER_QUANTILE) < _MIN_PAPER_BRIGHTNESS:
        return [Message("phone.dark")]
    try:
        page = read_page(image, "", 1, options)
    except UnreadableFileError as error:
        return [Message("phone.unreadable", problem=error.message)]
    has_glare = any(area.kind == "glare" for area in page.unread_areas)
    checks = (
        (page.blurred, Message("phone.blurred")),
        (has_glare, Message("phone.glare")),
        (is_writing_cut_off(page), Message("phone.cut_off")),
    )
    return [message for has_problem, message in checks if has_problem]


def is_writing_cut_off(page: Page) -> bool:
    """Return whether several lines end at one border of the image, or one line runs along it."""
    # A printed header or footer often lies at the edge, and is not needed.
    polygons = [line.polygon for line in page.lines if line.kind != "printed"]
    if not polygons:
        return False
    line_height = np.median([min(cv2.minAreaRect(np.array(item, np.float32))[1]) for item in polygons])
    left, top, right, bottom = np.array([get_bounding_box(polygon) for polygon in polygons]).T
    borders = (
        (left, bottom - top),
        (page.width - right, bottom - top),
        (top, right - left),
        (page.height - bottom, right - left),
    )
    return any(
        extents[distances <= _BORDER_DISTANCE * line_height].sum() > _MIN_CONTACT_LENGTH * line_height
        for distances, extents in borders
    )
