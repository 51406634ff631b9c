"""Detect the script of a string."""

import re
from collections.abc import Iterable

from inkgrade.document import COMMON_SCRIPT, NO_SCRIPT

_LETTER_PATTERNS = {
    "Telu": re.compile("[\u0c00-\u0c7f]"),
    "Arab": re.compile("[\u0600-\u06ff]"),
    "Latn": re.compile("[A-Za-z]"),
}


def detect_text_script(texts: Iterable[str]) -> str:
    """Return the script with the most letters. Latin letters count half, since other scripts borrow terms."""
    text = "".join(texts)
    counts = {script: len(pattern.findall(text)) for script, pattern in _LETTER_PATTERNS.items()}
    script = max(counts, key=lambda script: counts[script] * (0.5 if script == "Latn" else 1))
    return script if counts[script] else COMMON_SCRIPT if text else NO_SCRIPT


def detect_recognized_script(text: str, model_script: str) -> str:
    """Like `detect_text_script`, but letters of a script without a shipped recognizer give `model_script`."""
    script = detect_text_script([text])
    return model_script if script == COMMON_SCRIPT and any(map(str.isalpha, text)) else script
