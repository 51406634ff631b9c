"""Write a student's booklet as a PDF, with each mark and its reason beside the ink."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fpdf import FPDF
from PIL import Image

from inkgrade.common.atomic import write_atomically
from inkgrade.common.geometry import rotate_box
from inkgrade.document import StoredRegion
from inkgrade.export.fonts import create_pdf_document
from inkgrade.export.pdf_text import BLACK, GRAY, write_text
from inkgrade.export.spreadsheets import format_number

_MARGIN, _SCAN_WIDTH, _SCAN_HEIGHT, _GAP = 10, 132, 270, 5  # millimetres, on A4
_FRAME_PADDING = 1.0  # between the ink and its frame
_MAX_SCAN_PIXELS = 1400
_RED = (190, 30, 30)


@dataclass(frozen=True)
class AnswerAnnotation:
    question: str
    status: str
    marks: float | None
    max_marks: float
    reason: str
    text: str
    regions: Sequence[StoredRegion]  # `page` is the id of a ScannedPage
    comment: str = ""  # `reason` ends with it

    @property
    def label(self) -> str:
        return f"Q{self.question}" if self.question[0].isdigit() else self.question

    @property
    def heading(self) -> str:
        fraction = (
            "" if self.marks is None else f"{format_number(self.marks)} / {format_number(self.max_marks)}"
        )
        status_texts = {
            "review": "pending",
            "blank": "not attempted",
            "dropped": "dropped",
            "excess": f"{fraction} not counted",
        }
        return f"{self.label}: {status_texts.get(self.status, fraction)}"

    @property
    def explanation(self) -> str:
        """The reason, or only the comment if the answer has no mark or was not attempted."""
        return self.reason if self.marks is not None and self.status != "blank" else self.comment


@dataclass(frozen=True)
class ScannedPage:
    id: int
    image: Image.Image | None  # None if it cannot be decoded
    rotation: int  # clockwise quarter turns that make it upright


def write_marked_pdf(
    path: Path,
    title: str,
    student: str,
    total: float | None,
    maximum: float,
    annotations: Sequence[AnswerAnnotation],
    pages: Iterable[ScannedPage],
) -> None:
    typed_texts = [annotation.text for annotation in annotations if not annotation.regions]
    text = " ".join(
        [
            title,
            student,
            *typed_texts,
            *(annotation.question + annotation.explanation for annotation in annotations),
        ]
    )
    pdf = create_pdf_document(text, _MARGIN)
    pdf.set_title(f"{title}: {student}")
    pdf.add_page()
    write_text(pdf, title, 11, GRAY)
    write_text(pdf, student, 18)
    write_text(
        pdf,
        "Total: pending" if total is None else f"Total: {format_number(total)} / {format_number(maximum)}",
        14,
        _RED,
    )
    pdf.ln(3)
    for annotation in annotations:
        write_text(pdf, annotation.heading, 10)
        if not annotation.regions:  # it appears on no scanned page
            write_text(pdf, annotation.text, 10, indent=8)
            write_text(pdf, annotation.explanation, 9, GRAY, indent=8)
    for page in pages:
        _add_scanned_page(pdf, page, annotations)
    with write_atomically(path) as file:
        file.write(pdf.output())


def _add_scanned_page(pdf: FPDF, page: ScannedPage, annotations: Sequence[AnswerAnnotation]) -> None:
    pdf.add_page()
    if page.image is None:
        write_text(pdf, "This page's scan could not be shown.", 10, GRAY)
        return
    upright = page.image.rotate(-90 * page.rotation, expand=True)
    scale = min(_SCAN_WIDTH / upright.width, _SCAN_HEIGHT / upright.height)
    width, height = upright.width * scale, upright.height * scale
    upright.thumbnail((_MAX_SCAN_PIXELS, _MAX_SCAN_PIXELS))
    jpeg = io.BytesIO()
    upright.save(jpeg, "JPEG", quality=75)
    pdf.image(jpeg, _MARGIN, _MARGIN, width, height)
    pdf.set_draw_color(*GRAY)
    pdf.set_line_width(0.1)
    pdf.rect(_MARGIN, _MARGIN, width, height)
    pdf.set_draw_color(*_RED)
    anchors = []
    for annotation in annotations:
        boxes = [
            rotate_box(r.box, page.image.size, page.rotation) for r in annotation.regions if r.page == page.id
        ]
        for index, box in enumerate(boxes):
            left, top, right, bottom = (_MARGIN + value * scale for value in box)
            left, top, right, bottom = (
                left - _FRAME_PADDING,
                top - _FRAME_PADDING / 2,
                right + _FRAME_PADDING,
                bottom + _FRAME_PADDING / 2,
            )
            pdf.rect(left, top, right - left, bottom - top)
            if index == 0:
                anchors.append((top, right, annotation))
    first_page, indent = pdf.page, _SCAN_WIDTH + _GAP
    for top, right, annotation in sorted(anchors, key=lambda anchor: anchor[:2]):
        if pdf.page == first_page:  # annotations that do not fit overflow to a new page
            pdf.set_y(max(pdf.y, top))
            pdf.polyline([(right, top), (_MARGIN + _SCAN_WIDTH, top), (_MARGIN + indent, pdf.y + 2.5)])
        if annotation.regions[0].page == page.id:
            write_text(pdf, annotation.heading, 9, _RED, indent)
            write_text(pdf, annotation.explanation, 7.5, BLACK, indent)
        else:
            write_text(pdf, f"{annotation.label}, continued", 9, GRAY, indent)
