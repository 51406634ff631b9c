"""Generate the PDF of a sheet on which people copy characters or words."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import cv2
from fontTools.ttLib import TTLibError
from fpdf import FPDF
from PIL import Image

from inkgrade.common.atomic import write_atomically
from inkgrade.errors import InkgradeError
from inkgrade.export.fonts import create_pdf_document, has_glyph
from inkgrade.forms.form import (
    ARUCO_DICTIONARY,
    ARUCO_POSITIONS,
    ARUCO_SIZE,
    ATTACHMENT_NAME,
    GRID_LEFT,
    GRID_WIDTH,
    MAX_PAGE_COUNT,
    PROMPT_HEIGHT,
    ROW_COUNT,
    CollectionForm,
)
from inkgrade.reading.decoding.alphabet import normalize_text

_PROMPT_FONT_SIZE = 12  # points
_MIN_BOX_WIDTH = 20  # millimeters
_HANDWRITING_WIDTH_RATIO = 1.9  # to the printed prompt's width
_USER_FONT = "user"
_INSTRUCTIONS = (
    "Copy each prompt into the box below it, in a dark pen. Cross out a spoiled box from corner to corner."
)


def sheet(
    prompts: Sequence[str],
    out: str | PathLike[str],
    *,
    repeat: int = 1,
    font: str | PathLike[str] | None = None,
) -> int:
    """Write a PDF to `out` with `repeat` boxes for each of `prompts`, and return its page count.

    The prompts are attached to the PDF for `collect`. `font` is a font file for another script.
    """
    texts, output_path = list(filter(None, map(normalize_text, prompts))), Path(out)
    if not texts or repeat < 1:
        raise InkgradeError("There is nothing to print. Give one character, word or phrase a line.")
    if output_path.exists():
        raise InkgradeError(f"{output_path} exists, and sheets printed from it need it. Give -o a new name.")
    _check_page_count(len(texts) * repeat, GRID_WIDTH // _MIN_BOX_WIDTH)
    pdf = _create_document("".join(texts), Path(font) if font else None)
    widest_text = max(set(texts), key=pdf.get_string_width)
    box_width = max(_MIN_BOX_WIDTH, _HANDWRITING_WIDTH_RATIO * pdf.get_string_width(widest_text) + 8)
    column_count = int(GRID_WIDTH / box_width)
    if not column_count:
        raise InkgradeError(f"The prompt {widest_text[:80]!r} is too long for one line. Split it.")
    _check_page_count(len(texts) * repeat, column_count)
    form = CollectionForm(texts * repeat, column_count)
    for page_index in range(len(form.paginate_prompts())):
        _add_page(pdf, form, page_index)
    pdf.embed_file(bytes=form.serialize_json(), basename=ATTACHMENT_NAME)
    with write_atomically(output_path) as file:
        file.write(pdf.output())
    return pdf.pages_count


def _check_page_count(box_count: int, column_count: int) -> None:
    if box_count > MAX_PAGE_COUNT * ROW_COUNT * column_count:
        raise InkgradeError(
            f"{box_count:,} boxes need more than {MAX_PAGE_COUNT} pages. Make several sheets."
        )


def _create_document(text: str, font_path: Path | None) -> FPDF:
    """Return an empty PDF whose fonts cover `text`."""
    pdf = create_pdf_document(text)
    pdf.set_auto_page_break(False)
    pdf.set_text_shaping(True)
    if font_path:
        try:
            pdf.add_font(_USER_FONT, fname=font_path)
        except (TTLibError, ValueError) as error:
            raise InkgradeError(f"{font_path} is not a TrueType or OpenType font.") from error
        pdf.set_fallback_fonts([name for name in pdf.fonts if name != _USER_FONT])
        pdf.set_font(_USER_FONT)
    pdf.set_font_size(_PROMPT_FONT_SIZE)
    if missing := sorted(character for character in set(text) if not has_glyph(pdf, character)):
        raise InkgradeError(
            f"No available font has {' '.join(missing[:12])}. Give one that does with --font."
        )
    return pdf


def _add_page(pdf: FPDF, form: CollectionForm, page_index: int) -> None:
    pdf.add_page()
    for aruco_id, (x, y) in zip(form.compute_aruco_ids(page_index), ARUCO_POSITIONS, strict=True):
        image = Image.fromarray(cv2.aruco.generateImageMarker(ARUCO_DICTIONARY, aruco_id, 280))
        pdf.image(image, x, y, ARUCO_SIZE, ARUCO_SIZE)
    pages = form.paginate_prompts()
    with pdf.local_context(font_family="latin", font_size_pt=8.5):
        for y, text in ((15, _INSTRUCTIONS), (277, f"Page {page_index + 1} of {len(pages)}")):
            pdf.set_xy(GRID_LEFT, y)
            pdf.cell(GRID_WIDTH, 6, text, align="C")
    ys, xs = (positions.tolist() for positions in form.get_ruling_positions())
    pdf.set_line_width(0.25)
    for y in ys:
        pdf.line(xs[0], y, xs[-1], y)
    for x in xs:
        pdf.line(x, ys[0], x, ys[-1])
    for index, prompt in enumerate(pages[page_index]):
        row, column = divmod(index, form.column_count)
        pdf.set_xy(xs[column], ys[2 * row])
        pdf.cell(xs[1] - xs[0], PROMPT_HEIGHT, prompt, align="C")
