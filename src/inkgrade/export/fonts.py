"""Load the packaged fonts for Latin, Telugu and Pashto text."""

import re
import unicodedata
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fpdf import FPDF

_FALLBACK_SCRIPTS = {
    "telugu": re.compile("[\u0c00-\u0c7f]"),
    "arabic": re.compile("[\u0600-\u06ff\u0750-\u077f]"),
}
# Noto Sans has no mathematical operators or arrows.
_SPELLINGS_BY_SYMBOL = {
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "√": "sqrt ",
    "→": "->",
    "⟶": "->",
    "←": "<-",
    "⇒": "=>",
    "⇌": "<=>",
}


def get_font_path(script: str = "latin") -> str:
    package = "fontpkg_noto_sans" + ("" if script == "latin" else f"_{script}")
    return next(str(file) for file in (files(package) / "files").iterdir() if "Italic" not in file.name)


def create_pdf_document(text: str, margin: float = 10) -> "FPDF":
    """Return an A4 document, with `margin` in mm. Fonts load slowly, so it has only those for `text`."""
    from fpdf import FPDF  # slow to import, and the web app needs only get_font_path

    pdf = FPDF(format="A4")
    pdf.set_margins(margin, margin)
    pdf.set_auto_page_break(True, margin)
    fallback_scripts = [script for script, pattern in _FALLBACK_SCRIPTS.items() if pattern.search(text)]
    for script in ("latin", *fallback_scripts):
        pdf.add_font(script, fname=get_font_path(script))
    pdf.set_font("latin")
    if fallback_scripts:
        pdf.set_fallback_fonts(fallback_scripts)
        pdf.set_text_shaping(True)
    return pdf


def has_glyph(pdf: "FPDF", character: str) -> bool:
    """Whether any font of `pdf` has `character`. fpdf2 omits other characters from the page."""
    return any(ord(character) in getattr(font, "cmap", ()) for font in pdf.fonts.values())


def replace_missing_glyphs(pdf: "FPDF", text: str) -> str:
    """Spell out each character of `text` that the fonts of `pdf` lack."""
    return "".join(
        character if has_glyph(pdf, character) else _spell_character(character) for character in text
    )


def _spell_character(character: str) -> str:
    if unicodedata.category(character).startswith("S"):
        return _SPELLINGS_BY_SYMBOL.get(character) or f"[{unicodedata.name(character).lower()}]"
    return "\ufffd"  # a letter of another script
