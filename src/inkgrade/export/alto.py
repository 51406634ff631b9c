"""Render a page as ALTO 4.4."""

from typing import get_args
from xml.etree.ElementTree import Element

from inkgrade.common.geometry import Box
from inkgrade.document import Line, LineKind, Page, PageRegion
from inkgrade.export.markup import (
    VERSION,
    add_element,
    format_points,
    get_block_box,
    get_line_box,
    list_layout_regions,
    list_text_lines,
    list_unread_lines,
    serialize_xml,
)
from inkgrade.export.table_cells import list_table_cells
from inkgrade.reading.script.direction import is_right_to_left


def render_alto(page: Page, image_name: str) -> bytes:
    root = Element("alto", xmlns="http://www.loc.gov/standards/alto/ns-v4#", SCHEMAVERSION="4.4")
    description = add_element(root, "Description")
    add_element(description, "MeasurementUnit", "pixel")
    add_element(add_element(description, "sourceImageInformation"), "fileName", image_name)
    software = add_element(add_element(description, "Processing", ID="reading"), "processingSoftware")
    add_element(software, "softwareName", "inkgrade")
    add_element(software, "softwareVersion", VERSION)
    tags = add_element(root, "Tags")
    for label in (*get_args(LineKind), "unread"):
        add_element(tags, "OtherTag", ID=label, LABEL=label)

    page_element = add_element(
        add_element(root, "Layout"),
        "Page",
        ID=f"page_{page.page}",
        PHYSICAL_IMG_NR=page.page,
        WIDTH=page.width,
        HEIGHT=page.height,
        PC=page.confidence if page.text else None,
        ROTATION=90 * page.rotation or None,
    )
    print_space = add_element(page_element, "PrintSpace", **_format_position((0, 0, page.width, page.height)))
    for block_id, lines in (("block_1", list_text_lines(page)), ("unread_block", list_unread_lines(page))):
        if lines:
            block = add_element(
                print_space, "TextBlock", ID=block_id, **_format_position(get_block_box(lines))
            )
            for number, line in lines:
                _add_line(block, number, line)
    for number, figure in enumerate(page.figures, 1):
        add_element(print_space, "Illustration", ID=f"figure_{number}", **_format_position(figure))
    for region_id, region in list_layout_regions(page):
        _add_region(print_space, region_id, region, page)
    for number, area in enumerate(page.unread_areas, 1):
        attributes = {"ID": f"unread_area_{number}", "TYPE": area.kind, "TAGREFS": "unread"}
        add_element(print_space, "ComposedBlock", **attributes, **_format_position(area.box))
    return serialize_xml(root)


def _add_region(parent: Element, region_id: str, region: PageRegion, page: Page) -> None:
    element = add_element(
        parent, "ComposedBlock", ID=region_id, TYPE=region.kind, **_format_position(region.box)
    )
    for number, cell in enumerate(list_table_cells(page, region), 1):
        cell_id = f"{region_id}_cell_{number}"
        add_element(element, "ComposedBlock", ID=cell_id, TYPE="cell", **_format_position(cell.box))


def _add_line(block: Element, number: int, line: Line) -> None:
    direction = "rtl" if is_right_to_left(line.script) else "ltr"
    line_element = add_element(
        block,
        "TextLine",
        ID=f"line_{number}" if line.text else f"unread_line_{number}",
        **_format_position(get_line_box(line)),
        BASEDIRECTION=direction,
        BASELINE=format_points(line.baseline) or None,
        TAGREFS=line.kind if line.text else f"{line.kind} unread",
    )
    add_element(add_element(line_element, "Shape"), "Polygon", POINTS=format_points(line.polygon))
    if not line.words:
        add_element(line_element, "String", CONTENT="", WC=0)  # the schema requires one
    for index, word in enumerate(line.words, 1):
        if index > 1:
            add_element(line_element, "SP")
        word_id = f"word_{number}_{index}"
        add_element(
            line_element,
            "String",
            ID=word_id,
            **_format_position(word.box),
            CONTENT=word.text,
            WC=word.confidence,
            TAGREFS="printed" if word.is_printed else None,
        )


def _format_position(box: Box) -> dict[str, int]:
    left, top, right, bottom = box
    return {"HPOS": left, "VPOS": top, "WIDTH": right - left, "HEIGHT": bottom - top}
