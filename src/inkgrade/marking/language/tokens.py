"""Split text into words and normalize them for comparison."""

import re
import unicodedata
from functools import lru_cache

# Python's \w excludes the vowel signs of Indic scripts and the vowel marks of Arabic.
LETTER_PATTERN = r"(?:[^\W\d_]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0980-\u0dff\u200c\u200d](?<!\d))"
WORD_REGEX = re.compile(rf"\d+(?:[.,٫]\d+)*|{LETTER_PATTERN}+(?:['’]{LETTER_PATTERN}+)?")

# Pashto has several forms of ye, kaf, gaf and he, and few writers distinguish them.
_LETTER_VARIANTS = str.maketrans("يېۍئىےكگأإآۀةھہٹڈڑఁ", "ییییییکګاااههههټډړం", "\u200c\u200d\u0640\u093c'’")
_MATH_SYMBOL = re.compile(
    r"[+*^=<>≤≥≠÷√%°]|(?<![^\W\d]{2})(?<!^)(?<!\n)[-/](?![^\W\d]{2})(?!\s[^\W\d]{2})|^-(?=\d)|-$"
)
_ARABIC_VOWEL_MARK = re.compile(r"[\u064b-\u065f]")


def split_words(text: str) -> list[str]:
    return WORD_REGEX.findall(text)


@lru_cache(maxsize=200_000)
def normalize_word(word: str) -> str:
    """Return the form of `word`: case-folded, with letter variants merged and with ASCII digits."""
    folded = _ARABIC_VOWEL_MARK.sub("", unicodedata.normalize("NFKC", word).casefold())
    return re.sub(r"\d", lambda digit: str(int(digit[0])), folded.translate(_LETTER_VARIANTS))


def split_normalized_words(text: str) -> list[str]:
    return [form for word in split_words(text) if (form := normalize_word(word))]


def find_math_symbols(text: str) -> list[str]:
    return _MATH_SYMBOL.findall(text.replace("−", "-").replace("×", "*"))


def compute_signature(text: str) -> str:
    """Return a string that is equal for texts that differ only in case, spacing, variants and punctuation.

    In a formula or symbol, which has no long word, case and brackets count: "CO" is not "Co".
    """
    if not re.search(rf"{LETTER_PATTERN}{{4}}|[a-z]{{2}}(?:\b|[a-z])|[\u0600-\u0dff]", text):
        return "".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".") or text
    return " ".join(split_normalized_words(text) + find_math_symbols(text) + ["/"] * text.count("/"))


def shorten_text(text: str, max_length: int = 60) -> str:
    """Return `text` on one line, truncated with an ellipsis to `max_length` characters."""
    line = " ".join(text.split())
    return line if len(line) <= max_length else line[: max_length - 1].rstrip() + "…"


def quote_text(text: str, max_length: int = 60) -> str:
    return f"“{shorten_text(text, max_length)}”"
