"""The text of a source file, apart from its format."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from inkgrade.scans.files import Scan

MAX_LINE_LENGTH = 5_000  # a longer paragraph is split, which bounds the cost of every pattern

_INVISIBLE_CHARACTERS = re.compile(
    "[\x00-\x08\x0b-\x1f\xad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ufffe]"
)
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\uff01-\uff5e]+")
_WIDE_GAP = re.compile(r"[^\S\n]{3,}|[^\S\n]?\t[^\S\n]*")
_MARKDOWN = re.compile(r"^#{1,6} +|\*\*(?=\w)|(?<=[\w:.?)\]])\*\*(?!\w)")
_LEADER = re.compile(r"([_.…-])\1{4,}")


@dataclass(frozen=True)
class SourceLine:
    """A paragraph or a printed line. A tab in `text` stands for a wide gap."""

    text: str
    is_wrapped: bool = False  # the paragraph continues on the next line
    confidence: float = 1.0  # below 1 if the text was recognized from an image
    depth: int = 0  # the level of a nested list


@dataclass(frozen=True)
class SourceTable:
    rows: tuple[tuple[str, ...], ...]


@dataclass
class SourceDocument:
    name: str
    blocks: list[SourceLine | SourceTable] = field(default_factory=list)
    pages: list[tuple[Scan, int]] = field(default_factory=list)  # for display; page numbers start at 1


def normalize_text(text: str) -> str:
    """Remove what only affects the display of one line of `text`."""
    text = _PRESENTATION_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _INVISIBLE_CHARACTERS.sub("", unicodedata.normalize("NFC", text))
    text = _LEADER.sub(r"\1\1\1\1", _MARKDOWN.sub("", text.strip()))
    return re.sub(r"[^\S\t]+", " ", _WIDE_GAP.sub("\t", text)).strip()


def split_lines(text: str, depth: int = 0) -> list[SourceLine]:
    chunks: Iterable[str] = (
        line[start : start + MAX_LINE_LENGTH]
        for line in text.splitlines()
        for start in range(0, len(line), MAX_LINE_LENGTH)
    )
    return [SourceLine(line, depth=depth) for line in map(normalize_text, chunks) if line]
