"""Render a recognized page in each output format of `read`."""

import json
from pathlib import PurePath
from typing import Any, Literal, TypeAlias

from inkgrade.common.pixels import ImageArray
from inkgrade.document import Line, Page, PageRegion, Word
from inkgrade.errors import InkgradeError
from inkgrade.export.alto import render_alto
from inkgrade.export.hocr import render_hocr
from inkgrade.export.jpeg import encode_jpeg
from inkgrade.export.markup import list_unread_lines
from inkgrade.export.overlay import render_overlay
from inkgrade.export.page_xml import render_page_xml
from inkgrade.export.table_cells import list_table_cells
from inkgrade.export.word_alignment import align_words
from inkgrade.messages import Message

TranscriptFormat: TypeAlias = Literal["text", "jsonl", "alto", "page", "hocr", "pdf", "overlay"]

FORMAT_SUFFIXES: dict[TranscriptFormat, str] = {
    "text": ".txt",
    "jsonl": ".jsonl",
    "alto": ".alto.xml",
    "page": ".page.xml",
    "hocr": ".hocr",
    "pdf": ".pdf",
    "overlay": ".overlay.jpg",
}
# These formats refer to the page image by name and do not embed it.
MARKUP_RENDERERS = {"alto": render_alto, "page": render_page_xml, "hocr": render_hocr}


def transcript(
    page: Page, format: TranscriptFormat, picture: ImageArray | None = None, picture_name: str = ""
) -> bytes:
    """Return the content of a file for `page`. If a line's `text` was corrected, its words are realigned.

    `pdf` and `overlay` need `picture`, the image that was read. ALTO, PAGE and hOCR refer to it by
    `picture_name`, which defaults to the name of the page's source.
    """
    if format not in FORMAT_SUFFIXES:
        raise InkgradeError(
            Message("export.unknown_format", format=repr(format), formats=list(FORMAT_SUFFIXES))
        )
    page = align_words(page)
    if format in MARKUP_RENDERERS:
        return MARKUP_RENDERERS[format](page, picture_name or PurePath(page.source).name)
    if format in ("text", "jsonl"):
        text = page.text if format == "text" else json.dumps(serialize_page(page), ensure_ascii=False)
        return f"{text}\n".encode(errors="backslashreplace")  # a file name may contain surrogates
    if picture is None or picture.shape[:2] != (page.height, page.width):
        raise InkgradeError(
            Message("export.image_required", format=format, width=page.width, height=page.height)
        )
    if format == "overlay":
        return encode_jpeg(render_overlay(page, picture))
    from inkgrade.export.searchable_pdf import render_searchable_pdf  # slow to import

    return render_searchable_pdf([page], [picture])


def _serialize_word(word: Word) -> dict[str, Any]:
    fields = {"text": word.text, "confidence": word.confidence, "box": word.box}
    if word.is_printed:
        fields["printed"] = True
    return fields | {"alternatives": word.alternatives} if len(word.alternatives) > 1 else fields


def _serialize_unread_line(line: Line) -> dict[str, Any]:
    return {"script": line.script, "polygon": line.polygon, "kind": line.kind, "baseline": line.baseline}


def _serialize_region(page: Page, region: PageRegion) -> dict[str, Any]:
    cells = [
        {
            "box": cell.box,
            "row": cell.row,
            "column": cell.column,
            "row_span": cell.row_span,
            "column_span": cell.column_span,
            "text": cell.text,
        }
        for cell in list_table_cells(page, region)
    ]
    return {"kind": region.kind, "box": region.box, "cells": cells}


def serialize_page(page: Page) -> dict[str, Any]:
    """Return the JSON object of docs/formats.md. Its keys are a public format, unlike field names."""
    return {
        "source": page.source,
        "page": page.page,
        "width": page.width,
        "height": page.height,
        "script": page.script,
        "confidence": page.confidence,
        "blurred": page.blurred,
        "text": page.text,
        "lines": [
            {
                "text": line.text,
                "raw": line.raw,
                "script": line.script,
                "confidence": line.confidence,
                "polygon": line.polygon,
                "words": [_serialize_word(word) for word in line.words],
                "kind": line.kind,
                "baseline": line.baseline,
            }
            for line in page.lines
            if line.text
        ],
        "crossed_out": [box for line in page.lines for box in line.crossed_out],
        "figures": page.figures,
        "red_ink": [{"text": line.text, "polygon": line.polygon} for line in page.red_ink],
        "regions": [_serialize_region(page, region) for region in page.regions],
        "unread_lines": [_serialize_unread_line(line) for _, line in list_unread_lines(page)],
        "unread_areas": [{"kind": area.kind, "box": area.box} for area in page.unread_areas],
    }
