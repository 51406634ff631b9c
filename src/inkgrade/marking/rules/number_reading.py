"""Read the one quantity that a text states, and report everything else that it holds."""

import re
from typing import NamedTuple

from inkgrade.marking.algebra.evaluation import evaluate_constant
from inkgrade.marking.language.grammar import FUNCTION_WORDS, OR_WORDS, parse_text
from inkgrade.marking.language.quantities import Quantity, find_quantities
from inkgrade.marking.language.tokens import WORD_REGEX, normalize_word, split_normalized_words
from inkgrade.marking.language.units import match_unit

_MAX_EXPRESSION_LENGTH = 80
_MINUS_WORD = re.compile(r"(?i)(?<!\S)(?:minus|negative|మైనస్|ఋణ|రుణ|منف[يی])\s+")
_DETACHED_MINUS = re.compile(r"^\s*[-−–]\s+(?=[\d.])")
# ":-" is common punctuation in India, so the dash in "Ans:-5" may or may not be a sign.
_COLON_DASH = re.compile(r"(?<=:)[-−–]")
_PLAIN_PUNCTUATION = " \t\r\n.۔,،:;()[]=∴⇒'\"“”"
_LEAD_IN_WORDS = frozenset(
    split_normalized_words(
        "ans answer result therefore hence thus total equals equal value required final solution sol "
        "జ జవాబు సమాధానం మొత్తం విలువ అవుతుంది ఉంటుంది ఉంటాయి ఉన్నాయి వద్ద ځواب ټول دي"
    )
)
# These change the meaning of a number, even if the prompt has them too.
_QUALIFIERS = OR_WORDS | frozenset(
    split_normalized_words(
        "than more less above below over under before after least most about nearly half twice double times "
        "squared cubed root minus plus per dozen billion if unless but may might could bc bce ad ce am pm "
        "కంటే కన్నా ఎక్కువ తక్కువ సగం రెట్లు సుమారు ముందు తర్వాత ډېر زیات کم لږ نیم تر مخکې وروسته"
    )
)


class NumberReading(NamedTuple):
    quantities: list[Quantity]
    remainder: str  # the text outside the first quantity
    is_expression: bool = False  # the quantity is written as "2³" or "4π"
    has_ambiguous_sign: bool = False  # a dash before the number may be punctuation


def read_number(text: str) -> NumberReading:
    has_ambiguous_sign = bool(_COLON_DASH.search(text) or _DETACHED_MINUS.match(text))
    text = _DETACHED_MINUS.sub("-", _COLON_DASH.sub(" ", text)).strip().removeprefix("+").removesuffix("/-")
    text, minus_count = _MINUS_WORD.subn("", text)
    quantities = find_quantities(text)
    remainder = f"{text[: quantities[0].start]} {text[quantities[0].end :]}" if quantities else text
    if minus_count:
        if minus_count > 1 or len(quantities) != 1 or quantities[0].value < 0:
            return NumberReading(quantities, f"{remainder} minus")
        quantities = [quantities[0]._replace(value=-quantities[0].value, text=f"-{quantities[0].text}")]
    elif remainder.strip(_PLAIN_PUNCTUATION) and (expression := _read_expression(text)):
        return NumberReading([expression], "", True, has_ambiguous_sign)
    return NumberReading(quantities, remainder, False, has_ambiguous_sign)


def find_unexplained_text(remainder: str, context: str) -> list[str]:
    """Return the words and symbols of `remainder` that could change a number's meaning.

    Words of `context`, which is the question's own text, cannot.
    """
    allowed = (FUNCTION_WORDS | _LEAD_IN_WORDS | set(split_normalized_words(context))) - _QUALIFIERS
    words = [
        word
        for word in WORD_REGEX.findall(remainder)
        if normalize_word(word) not in allowed or (len(word) == 1 and word.isascii()) or word[0].isdigit()
    ]
    symbols = [symbol for symbol in WORD_REGEX.sub("", remainder) if symbol not in _PLAIN_PUNCTUATION]
    return list(dict.fromkeys(words + parse_text(remainder).negations + symbols))


def _read_expression(text: str) -> Quantity | None:
    """Read all of `text` as a constant expression and an optional unit."""
    if len(text) > _MAX_EXPRESSION_LENGTH:
        return None
    text = text.removesuffix(".")
    for split in (*(space.start() for space in re.finditer(" ", text)), len(text)):
        unit, end = match_unit(text, split)
        if end == len(text) and (value := evaluate_constant(text[:split])) is not None:
            return Quantity(value, unit, text, 0, end)
    return None
