"""Draw a page's lines, regions and word confidences on its image."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkgrade.common.geometry import rotate_box
from inkgrade.common.pixels import ImageArray
from inkgrade.document import Page
from inkgrade.export.markup import list_unread_lines

# The Okabe-Ito palette, which is distinguishable with color blindness.
HIGH_CONFIDENCE_COLOR = (0, 114, 178)
MEDIUM_CONFIDENCE_COLOR = (230, 159, 0)
LOW_CONFIDENCE_COLOR = (213, 94, 0)
_LINE_COLOR = (0, 158, 115)
_FIGURE_COLOR = (204, 121, 167)
TABLE_COLOR = (86, 180, 233)
_EXAMINER_MARK_COLOR = (240, 228, 66)
_CROSSED_OUT_COLOR = (90, 90, 90)


def render_overlay(page: Page, page_image: ImageArray) -> ImageArray:
    """Return the annotated `page_image`, rotated so that the text is upright."""
    image = Image.fromarray(page_image).convert("RGB")
    line_width = max(1, round(max(image.size) / 1200))
    draw = ImageDraw.Draw(image, "RGBA")
    for figure in page.figures:
        draw.rectangle(figure, (*_FIGURE_COLOR, 30), _FIGURE_COLOR, 2 * line_width)
    for region in page.regions:
        if region.kind == "table":
            for box in (region.box, *region.cells):
                draw.rectangle(box, None, TABLE_COLOR, 2 * line_width)
        elif region.kind == "examiner_mark":
            draw.rectangle(region.box, (*_EXAMINER_MARK_COLOR, 40), _EXAMINER_MARK_COLOR, 2 * line_width)
    for _, line in list_unread_lines(page):
        draw.polygon(line.polygon, (*LOW_CONFIDENCE_COLOR, 90))
    for area in page.unread_areas:
        draw.rectangle(area.box, (*LOW_CONFIDENCE_COLOR, 90))
    for line in page.lines:
        draw.line([*line.polygon, line.polygon[0]], _LINE_COLOR, line_width)
        for box in line.crossed_out:
            draw.rectangle(box, (*_CROSSED_OUT_COLOR, 80), _CROSSED_OUT_COLOR, line_width)

    size, image = image.size, image.rotate(-90 * page.rotation, expand=True)
    draw, font_size = ImageDraw.Draw(image, "RGBA"), max(10, 9 * line_width)
    font = ImageFont.load_default(font_size)
    for word in (word for line in page.lines for word in line.words):
        color = _get_confidence_color(word.confidence)
        box = rotate_box(word.box, size, page.rotation)
        draw.rectangle(box, (*color, 20 if color == HIGH_CONFIDENCE_COLOR else 55), color, line_width)
        label_position, percent = (
            (box[0], max(font_size, box[1] - line_width)),
            str(int(100 * word.confidence + 1e-6)),
        )
        draw.text(label_position, percent, color, font, "ls", stroke_width=line_width, stroke_fill="white")
    return np.asarray(image)


def _get_confidence_color(confidence: float) -> tuple[int, int, int]:
    if confidence >= 0.9:
        return HIGH_CONFIDENCE_COLOR
    return MEDIUM_CONFIDENCE_COLOR if confidence >= 0.5 else LOW_CONFIDENCE_COLOR
