"""Render a page as PAGE XML, schema 2019-07-15."""

from datetime import UTC, datetime
from xml.etree.ElementTree import Element

from inkgrade.common.geometry import Box
from inkgrade.document import Line, Page, PageRegion
from inkgrade.export.markup import (
    VERSION,
    add_element,
    format_points,
    get_block_box,
    list_layout_regions,
    list_text_lines,
    list_unread_lines,
    serialize_xml,
)
from inkgrade.export.table_cells import list_table_cells
from inkgrade.reading.script.direction import is_right_to_left

# The schema accepts only its own script names. Other scripts get no attribute.
_SCRIPT_NAMES = {"Arab": "Arab - Arabic", "Latn": "Latn - Latin", "Telu": "Telu - Telugu"}
_PRODUCTIONS = {"handwritten": "handwritten-cursive", "printed": "printed"}
_ORIENTATIONS = {1: 90, 2: 180, 3: -90}


def render_page_xml(page: Page, image_name: str) -> bytes:
    root = Element("PcGts", xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15")
    metadata, now = add_element(root, "Metadata"), datetime.now(UTC).isoformat(timespec="seconds")
    add_element(metadata, "Creator", f"inkgrade {VERSION}")
    add_element(metadata, "Created", now)
    add_element(metadata, "LastChange", now)

    page_element = add_element(
        root,
        "Page",
        imageFilename=image_name,
        imageWidth=page.width,
        imageHeight=page.height,
        orientation=_ORIENTATIONS.get(page.rotation),
        **_get_script_attributes(page.script),
    )
    if page.text:
        reading_order = add_element(add_element(page_element, "ReadingOrder"), "OrderedGroup", id="order")
        add_element(reading_order, "RegionRefIndexed", index=0, regionRef="block_1")
        region = add_element(page_element, "TextRegion", id="block_1")
        _add_box_coordinates(region, get_block_box(list_text_lines(page)))
        for number, line in list_text_lines(page):
            _add_line(region, number, line)
        _add_text(region, page.text, page.confidence)
    if unread_lines := list_unread_lines(page):
        region = add_element(page_element, "TextRegion", id="unread_block", custom=_format_type("unread"))
        _add_box_coordinates(region, get_block_box(unread_lines))
        for number, line in unread_lines:
            _add_line(region, number, line)
    for number, figure in enumerate(page.figures, 1):
        _add_box_coordinates(add_element(page_element, "GraphicRegion", id=f"figure_{number}"), figure)
    for region_id, layout_region in list_layout_regions(page):
        _add_region(page_element, region_id, layout_region, page)
    for number, area in enumerate(page.unread_areas, 1):
        attributes = {"id": f"unread_area_{number}", "custom": _format_type(area.kind)}
        _add_box_coordinates(add_element(page_element, "UnknownRegion", **attributes), area.box)
    return serialize_xml(root)


def _add_region(parent: Element, region_id: str, region: PageRegion, page: Page) -> None:
    if region.kind != "table":
        _add_box_coordinates(add_element(parent, "CustomRegion", id=region_id, type=region.kind), region.box)
        return
    cells = list_table_cells(page, region)
    table = add_element(
        parent,
        "TableRegion",
        id=region_id,
        rows=max((cell.row + cell.row_span for cell in cells), default=None),
        columns=max((cell.column + cell.column_span for cell in cells), default=None),
    )
    _add_box_coordinates(table, region.box)
    for number, cell in enumerate(cells, 1):
        element = add_element(table, "TextRegion", id=f"{region_id}_cell_{number}")
        _add_box_coordinates(element, cell.box)
        add_element(
            add_element(element, "Roles"),
            "TableCellRole",
            rowIndex=cell.row,
            columnIndex=cell.column,
            rowSpan=cell.row_span,
            colSpan=cell.column_span,
        )


def _format_type(name: str) -> str:
    """Return a `custom` attribute in the syntax that Transkribus and kraken parse."""
    return f"structure {{type:{name};}}"


def _add_line(region: Element, number: int, line: Line) -> None:
    line_element = add_element(
        region,
        "TextLine",
        id=f"line_{number}" if line.text else f"unread_line_{number}",
        **_get_script_attributes(line.script),
        production=_PRODUCTIONS.get(line.kind),
        custom=_format_type(line.kind),
    )
    add_element(line_element, "Coords", points=format_points(line.polygon))
    if len(line.baseline) > 1:
        add_element(line_element, "Baseline", points=format_points(line.baseline))
    for index, word in enumerate(line.words, 1):
        production = _PRODUCTIONS["printed" if word.is_printed else "handwritten"]
        element = add_element(line_element, "Word", id=f"word_{number}_{index}", production=production)
        _add_box_coordinates(element, word.box)
        _add_text(element, word.text, word.confidence)
    _add_text(line_element, line.text, line.confidence)


def _get_script_attributes(script: str) -> dict[str, str | None]:
    direction = "right-to-left" if is_right_to_left(script) else "left-to-right"
    return {"primaryScript": _SCRIPT_NAMES.get(script), "readingDirection": direction}


def _add_box_coordinates(element: Element, box: Box) -> None:
    left, top, right, bottom = box
    add_element(
        element,
        "Coords",
        points=format_points(((left, top), (right, top), (right, bottom), (left, bottom))),
    )


def _add_text(element: Element, text: str, confidence: float) -> None:
    add_element(add_element(element, "TextEquiv", conf=confidence), "Unicode", text)
