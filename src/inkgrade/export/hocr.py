"""Render a page as hOCR 1.2 that is valid for both XML and HTML parsers."""

import re
from urllib.parse import quote
from xml.etree.ElementTree import Element

from inkgrade.common.geometry import Box
from inkgrade.document import Line, Page
from inkgrade.export.markup import (
    VERSION,
    add_element,
    get_block_box,
    get_line_box,
    list_layout_regions,
    list_text_lines,
    list_unread_lines,
    serialize_xml,
)
from inkgrade.reading.script.direction import is_right_to_left

_CAPABILITIES = (
    "ocr_page ocr_carea ocr_par ocr_line ocrx_word ocr_linedrawing ocr_table ocrp_dir ocrp_poly ocrp_wconf"
)


def render_hocr(page: Page, image_name: str) -> bytes:
    root = Element("html", xmlns="http://www.w3.org/1999/xhtml")
    head = add_element(root, "head")
    add_element(head, "meta", **{"http-equiv": "Content-Type"}, content="text/html; charset=utf-8")
    add_element(head, "title", image_name)
    add_element(head, "meta", name="ocr-system", content=f"inkgrade {VERSION}")
    add_element(head, "meta", name="ocr-capabilities", content=_CAPABILITIES)

    # In a title attribute, these characters would end the name and start another property.
    escaped_name = re.sub('[";]', lambda match: quote(match[0]), image_name)
    page_properties = (f'image "{escaped_name}"', f"ppageno {page.page - 1}")
    page_element = _add_ocr_element(
        add_element(root, "body"),
        "div",
        "ocr_page",
        "page_1",
        (0, 0, page.width, page.height),
        *page_properties,
    )
    if page.text:
        block_box = get_block_box(list_text_lines(page))
        area = _add_ocr_element(page_element, "div", "ocr_carea", "block_1", block_box)
        paragraph = _add_ocr_element(area, "p", "ocr_par", "paragraph_1", block_box)
        for number, line in list_text_lines(page):
            line_element = _add_line(paragraph, f"line_{number}", line, page.rotation)
            for index, word in enumerate(line.words, 1):
                confidence = f"x_wconf {round(100 * word.confidence)}"
                _add_ocr_element(
                    line_element, "span", "ocrx_word", f"word_{number}_{index}", word.box, confidence
                ).text = word.text
    if unread_lines := list_unread_lines(page):
        area = _add_ocr_element(page_element, "div", "ocr_carea", "unread_block", get_block_box(unread_lines))
        for number, line in unread_lines:
            _add_line(area, f"unread_line_{number}", line, page.rotation)
    for region_id, region in list_layout_regions(page):
        if region.kind == "table":
            _add_ocr_element(page_element, "div", "ocr_table", region_id, region.box)
    for number, figure in enumerate(page.figures, 1):
        _add_ocr_element(page_element, "div", "ocr_linedrawing", f"figure_{number}", figure)
    return serialize_xml(root, "<!DOCTYPE html>\n")


def _add_line(parent: Element, element_id: str, line: Line, quarter_turns: int) -> Element:
    properties = ["poly " + " ".join(f"{x} {y}" for x, y in line.polygon), f"x_kind {line.kind}"]
    if quarter_turns:
        properties.append(f"textangle {90 * quarter_turns}")
    element = _add_ocr_element(parent, "span", "ocr_line", element_id, get_line_box(line), *properties)
    element.set("dir", "rtl" if is_right_to_left(line.script) else "ltr")
    return element


def _add_ocr_element(
    parent: Element, tag: str, ocr_class: str, element_id: str, box: Box, *properties: str
) -> Element:
    title = "; ".join(["bbox " + " ".join(map(str, box)), *properties])
    return add_element(parent, tag, **{"class": ocr_class}, id=element_id, title=title)
