"""The labels that a recognizer emits, and the mapping from text to labels."""

import re
import string
import unicodedata

BLANK, SPACE, CROSSED_OUT_LABEL = range(3)  # every alphabet begins with these; BLANK is CTC's "no label"
CROSSED_OUT_SYMBOL = "␡"  # stands for one crossed-out word
PUNCTUATION = ".,:;!?\"'()[]،؛؟"  # stripped from the ends of a word for lookups

# A subscript consonant is one shape on paper, so virama plus consonant is one label.
_LABEL_PATTERN = re.compile("్[క-హ]|.", re.DOTALL)
_TYPOGRAPHIC_VARIANTS = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": "-", "\u200c": "", "\u200d": ""}
)

TELUGU_CONSONANTS = "కఖగఘఙచఛజఝఞటఠడఢణతథదధనపఫబభమయరఱలళవశషసహ"
LATIN = ("", " ", CROSSED_OUT_SYMBOL, *string.ascii_letters, *string.digits, *".,:;!?'\"()[]-+*/=%&<>→°")
TELUGU = (
    *LATIN,
    *"అఆఇఈఉఊఋఎఏఐఒఓఔంఃాిీుూృెేైొోౌ్౦౧౨౩౪౫౬౭౮౯",
    *TELUGU_CONSONANTS,
    *("్" + consonant for consonant in TELUGU_CONSONANTS),
)
PASHTO = (*LATIN, *"اآبپتټثجځچڅحخدډذرړزژږسشښصضطظعغفقکګلمنڼوؤهۀيېیۍئےء۰۱۲۳۴۵۶۷۸۹،؛؟\u064e\u064f\u0650\u0651")


def normalize_text(text: str) -> str:
    """Return `text` as a recognizer emits it: NFC, with single spaces and no typographic variants."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_TYPOGRAPHIC_VARIANTS).split())


def split_labels(text: str) -> list[str]:
    return _LABEL_PATTERN.findall(text)
