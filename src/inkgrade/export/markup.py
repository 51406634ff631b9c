"""XML and geometry functions that ALTO, PAGE and hOCR share."""

import re
from collections.abc import Iterable
from importlib.metadata import version
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from inkgrade.common.geometry import Box, Polygon, get_enclosing_box
from inkgrade.document import Line, Page, PageRegion

VERSION = version("inkgrade")
# XML cannot represent these, even with escapes.
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def add_element(parent: Element, tag: str, text: str | None = None, /, **attributes: object) -> Element:
    """Append a child to `parent` and return it. Attributes that are None are omitted."""
    values = {name: str(value) for name, value in attributes.items() if value is not None}
    element = ElementTree.SubElement(parent, tag, values)
    element.text = text
    return element


def serialize_xml(root: Element, doctype: str = "") -> bytes:
    ElementTree.indent(root, " ")
    # An HTML parser treats <span/> as an opening tag.
    body = ElementTree.tostring(root, "unicode", short_empty_elements=not doctype)
    return _INVALID_XML_CHARACTERS.sub(
        "\ufffd", f'<?xml version="1.0" encoding="UTF-8"?>\n{doctype}{body}\n'
    ).encode()


def format_points(polygon: Polygon) -> str:
    return " ".join(f"{x},{y}" for x, y in polygon)


def list_text_lines(page: Page) -> list[tuple[int, Line]]:
    """Return the lines that have text, numbered from 1."""
    return list(enumerate((line for line in page.lines if line.text), 1))


def list_unread_lines(page: Page) -> list[tuple[int, Line]]:
    """Return the lines that were detected but have no text and are not crossed out, numbered from 1."""
    return list(enumerate((line for line in page.lines if not (line.text or line.crossed_out)), 1))


def list_layout_regions(page: Page) -> list[tuple[str, PageRegion]]:
    """Return each region with its element id. `page.figures` already lists the figures."""
    regions = (region for region in page.regions if region.kind != "figure")
    return [(f"region_{number}", region) for number, region in enumerate(regions, 1)]


def get_block_box(numbered_lines: Iterable[tuple[int, Line]]) -> Box:
    return get_enclosing_box([get_line_box(line) for _, line in numbered_lines])


def get_line_box(line: Line) -> Box:
    return get_enclosing_box([line.box, *(word.box for word in line.words)])
