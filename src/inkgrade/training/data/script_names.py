"""Map the script names used by data sets to ISO 15924 codes."""

from fontTools import unicodedata

from inkgrade.reading.identifier import SCRIPT_NAMES

_CODE_BY_NAME = {name.casefold(): code for code, name in SCRIPT_NAMES.items()} | {
    "bangla": "Beng",
    "english": "Latn",
    "gujrati": "Gujr",
    "hindi": "Deva",
    "pashto": "Arab",
    "roman": "Latn",
}


def resolve_script_code(label: str) -> str:
    """Return `label` unchanged if it names no script, as with a scribe or a style."""
    if label.title() in SCRIPT_NAMES or unicodedata.script_name(label.title(), default=""):
        return label.title()
    return _CODE_BY_NAME.get(label.casefold()) or str(unicodedata.script_code(label, default=label))
