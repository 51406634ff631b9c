"""Write paragraphs of Latin, Telugu and Pashto text in a PDF."""

import re
from typing import TYPE_CHECKING

from inkgrade.export.fonts import replace_missing_glyphs

if TYPE_CHECKING:
    from fpdf import FPDF

GRAY, BLACK = (90, 90, 90), (0, 0, 0)
_STARTS_WITH_ARABIC = re.compile(r"[\W\d]*[\u0600-\u06ff]")


def write_text(
    pdf: "FPDF",
    text: str,
    size: float,
    color: tuple[int, int, int] = BLACK,
    indent: float = 0,
    align: str = "",
) -> None:
    # Each line is a paragraph with its own direction, so that a Pashto comment can follow an English reason.
    for line in filter(None, (" ".join(line.split()) for line in text.splitlines())):
        pdf.set_font_size(size)
        pdf.set_text_color(*color)
        pdf.set_x(pdf.l_margin + indent)
        printable_text = replace_missing_glyphs(pdf, line)
        # `multi_cell` shapes the text again for each character that it adds, so it is only for long lines.
        is_short = pdf.get_string_width(printable_text) < pdf.epw - indent - 2 * pdf.c_margin
        (pdf.cell if is_short else pdf.multi_cell)(
            0,
            size * (0.55 if pdf.text_shaping else 0.44),
            printable_text,
            align=align or ("R" if _STARTS_WITH_ARABIC.match(line) else "L"),
            new_x="LMARGIN",
            new_y="NEXT",
        )
