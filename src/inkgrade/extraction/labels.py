"""Parse question labels, as teachers type them and students write them."""

import re
import unicodedata
from typing import TypeAlias

LabelParts: TypeAlias = tuple[str, ...]

_PREFIX = re.compile(r"^\W*(?:question|ques|qno|qn|q|answer|ans|no|ప్రశ్న|ప్ర|پوښتنه)(?:\W*no)?(?=\W*\d)")
_PART = re.compile(r"\d+|[a-z]+|[\u0c00-\u0c63]+|[^\W\d_]+")


def normalize_digits(text: str) -> str:
    """Replace the decimal digits of any script in `text` with ASCII digits."""
    return re.sub(r"\d", lambda digit: str(unicodedata.digit(digit[0])), text)


def parse_label(label: str) -> LabelParts:
    """Return the canonical parts of `label`: ("1",) for `Q1.`, `01` or `౧`; ("ii", "3") for `II.3`."""
    text = _PREFIX.sub("", normalize_digits(unicodedata.normalize("NFKC", label).casefold()))
    return tuple((part.lstrip("0") or "0") if part.isdigit() else part for part in _PART.findall(text))
