"""Read a DOCX file: paragraphs with their automatic numbers, equations and tables, in document order."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn

from inkgrade.drafting.sources.document import SourceLine, SourceTable, split_lines
from inkgrade.drafting.sources.word_numbering import ListNumbering
from inkgrade.errors import InkgradeError
from inkgrade.messages import Message

MAX_UNCOMPRESSED_BYTES = 300_000_000

_TEXT_TAGS = {qn("w:t"), qn("m:t")}
_TEXT_BY_TAG = {
    qn("w:tab"): "\t",
    qn("w:ptab"): "\t",
    qn("w:br"): "\n",
    qn("w:cr"): "\n",
    qn("w:noBreakHyphen"): "-",
}
_SKIPPED_TAGS = {
    *map(qn, ("w:pPr", "w:del", "w:moveFrom")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",  # repeats a text box
}
# The linear form of each part of an equation: the text before it and after it.
_EQUATION_AFFIXES = {
    qn("m:num"): ("", "/"),
    qn("m:den"): ("", ""),
    qn("m:sup"): ("^", ""),
    qn("m:rad"): ("√", ""),
}


def read_docx(path: Path) -> list[SourceLine | SourceTable]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNCOMPRESSED_BYTES:
                megabytes = MAX_UNCOMPRESSED_BYTES // 10**6
                raise InkgradeError(
                    Message("drafting.file_too_large", file_name=path.name, max_megabytes=megabytes)
                )
        document = docx.Document(str(path))
        relationships = document.part.rels.values()
        has_lists = any(item.reltype == RELATIONSHIP_TYPE.NUMBERING for item in relationships)
        numbering = document.part.numbering_part.element if has_lists else None
        return list(_iter_blocks(document.element.body, ListNumbering(numbering, document.styles.element)))
    except InkgradeError:
        raise
    except Exception as error:  # python-docx propagates any exception of its parsers
        raise InkgradeError(Message("drafting.damaged_document", file_name=path.name)) from error


def _iter_blocks(container: Any, numbering: ListNumbering) -> Iterator[SourceLine | SourceTable]:
    for element in container:
        if element.tag == qn("w:p"):
            label, depth = numbering.advance_label(element)
            yield from split_lines(f"{label} {_extract_text(element)}", depth)
        elif element.tag == qn("w:tbl"):
            yield SourceTable(tuple(_read_row(row, numbering) for row in element.findall(qn("w:tr"))))
        elif element.tag in (qn("w:sdt"), qn("w:sdtContent"), qn("w:ins")):
            yield from _iter_blocks(element, numbering)


def _read_row(row: Any, numbering: ListNumbering) -> tuple[str, ...]:
    """A merged cell has its text in its first row and column only."""
    cells = []
    for cell in row.findall(qn("w:tc")):
        lines: list[str] = []
        for block in _iter_blocks(cell, numbering):
            lines += [block.text] if isinstance(block, SourceLine) else map("\t".join, block.rows)
        cells += ["\n".join(lines), *[""] * (min(cell.grid_span, 63) - 1)]  # Word allows 63 columns
    return tuple(cells)


def _extract_text(element: Any) -> str:
    if element.tag in _TEXT_TAGS:
        return element.text or ""
    if element.tag in _SKIPPED_TAGS:
        return ""
    text = _TEXT_BY_TAG.get(element.tag) or "".join(map(_extract_text, element))
    if text and (affixes := _EQUATION_AFFIXES.get(element.tag)):
        return (text if text.isalnum() else f"({text})").join(affixes)
    if element.tag == qn("m:d"):
        return f"({text})"
    alignment = element.find(f"{qn('w:rPr')}/{qn('w:vertAlign')}")
    is_superscript = alignment is not None and alignment.get(qn("w:val")) == "superscript"
    return f"^{text}" if is_superscript and text.lstrip("-−").isdecimal() else text
