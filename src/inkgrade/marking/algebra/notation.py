"""Convert Unicode mathematics and LaTeX to the plain notation that `parser` reads."""

import re
import unicodedata

_SYMBOLS = str.maketrans(
    dict.fromkeys("−–—‐", "-")
    | dict.fromkeys("×·⋅∙✕∗", "*")
    | dict.fromkeys("÷⁄∕", "/")
    | {"٫": ".", "،": ",", "؛": ";", "⩽": "≤", "⩾": "≥", "≈": "=", "$": "", "\u200e": "", "\u200f": ""}
)
_DIGRAPHS = {"<=>": "⇒", "=>": "⇒", "->": "⇒", "<=": "≤", ">=": "≥", "!=": "≠", "**": "^", "+/-": "±"}
_GREEK_LETTERS = dict(
    zip(
        "alpha beta gamma delta theta lambda mu pi rho sigma phi omega Delta Omega".split(),  # noqa: SIM905
        "αβγδθλμπρσφωΔΩ",
        strict=True,
    )
)
_LATEX_COMMANDS = (
    _GREEK_LETTERS
    | dict.fromkeys(("left", "right", "displaystyle", "quad", "qquad"), " ")
    | dict.fromkeys(("Rightarrow", "implies", "therefore", "to", "rightarrow", "iff"), "⇒")
    | dict.fromkeys(("frac", "dfrac", "tfrac"), " frac ")
    | {"times": "*", "cdot": "*", "div": "/", "pm": "±", "sqrt": "√", "approx": "=", "circ": "°"}
    | {"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "neq": "≠", "lt": "<", "gt": ">"}
)
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿˣ]+")
_SUBSCRIPTS = re.compile("[₀-₉]+")


def normalize_notation(text: str) -> str:
    """Return `text` with ASCII digits and operators. A LaTeX fraction becomes "frac {a}{b}"."""
    text = text.replace("\\\\", "\n")
    text = re.sub(r"\\(?:text|mathrm|mathbf|operatorname|boxed)\s*\{([^{}]*)\}", r" \1 ", text)
    text = re.sub(r"\\(?:begin|end)\{\w+\*?\}|\\[,;! ()\[\]]|&", " ", text)
    text = re.sub(r"\\[dt]?frac\s*(\d)\s*(\d)", r"\\frac{\1}{\2}", text)
    text = re.sub(r"\\([A-Za-z]+)", lambda match: _LATEX_COMMANDS.get(match[1], f" {match[1]} "), text)
    text = _SUPERSCRIPTS.sub(lambda match: f"^({unicodedata.normalize('NFKC', match[0])})", text)
    text = _SUBSCRIPTS.sub(lambda match: f"_{match[0]}", text)
    text = re.sub("[¼-¾⅐-⅞]", lambda match: " frac {{{}}}{{{}}}".format(*_split_fraction(match[0])), text)
    text = unicodedata.normalize("NFKC", text).translate(_SYMBOLS)
    text = re.sub(r"\d", lambda match: str(int(match[0])), text)
    text = re.sub(r"\^\s*(?:\{\s*°\s*\}|°)", "°", text)
    for digraph, symbol in _DIGRAPHS.items():
        text = text.replace(digraph, symbol)
    return re.sub(rf"(?<![A-Za-z])({'|'.join(_GREEK_LETTERS)})(?![A-Za-z])", _replace_greek_name, text)


def _split_fraction(character: str) -> list[str]:
    return unicodedata.normalize("NFKC", character).split("⁄")


def _replace_greek_name(match: re.Match[str]) -> str:
    return _GREEK_LETTERS[match[1]]
