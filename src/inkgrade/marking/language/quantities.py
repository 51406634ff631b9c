"""Find numbers and their units in English, Telugu and Pashto text."""

import re
from typing import NamedTuple

from inkgrade.common.tables import parse_number
from inkgrade.marking.language.tokens import LETTER_PATTERN, normalize_word
from inkgrade.marking.language.units import SUPERSCRIPT_TO_ASCII, match_unit

_ZERO_TO_NINETEEN = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    "సున్నా/సున్న ఒకటి రెండు మూడు నాలుగు ఐదు/అయిదు ఆరు ఏడు ఎనిమిది తొమ్మిది పది పదకొండు పన్నెండు పదమూడు "
    "పద్నాలుగు పదిహేను పదహారు పదిహేడు పద్దెనిమిది పంతొమ్మిది",
    "صفر یو/یوه دوه/دوې درې څلور پنځه شپږ اووه/اوه اته نهه لس یوولس دولس دیارلس څوارلس پنځلس شپاړس اوولس "
    "اتلس نولس",
)
_TENS = (
    "twenty thirty forty fifty sixty seventy eighty ninety",
    "ఇరవై ముప్పై నలభై యాభై అరవై డెబ్బై ఎనభై తొంభై",
    "شل/ویشت دېرش څلوېښت پنځوس شپېته اویا اتیا نوي",
)
_MULTIPLIERS = {
    100: "hundred వంద వందలు వందల నూరు నూట سل سوه",
    1000: "thousand వెయ్యి వేయి వేలు వేల زر زره",
    10**5: "lakh lakhs లక్ష లక్షలు లక్షల لک",
    10**6: "million మిలియన్ میلیون",
    10**7: "crore crores కోటి కోట్లు కోట్ల",
}
NUMBER_WORDS = {
    normalize_word(word): first_value + step * index
    for first_value, step, sequences in ((0, 1, _ZERO_TO_NINETEEN), (20, 10, _TENS))
    for sequence in sequences
    for index, spellings in enumerate(sequence.split())
    for word in spellings.split("/")
} | {normalize_word(word): value for value, words in _MULTIPLIERS.items() for word in words.split()}
# These more often mean "a", "new", "valley" or "is". They are numbers only alone, or before a unit or number.
_AMBIGUOUS_NUMBER_WORDS = {
    normalize_word(word) for word in ("one", "یو", "یوه", "نوي", "زر", "زره", "سوه", "ఒకటి")
}

_DIGITS = r"\d{1,20}(?:[.,٫٬]\d{1,20}){0,6}"
_NUMBER = re.compile(
    r"(?P<digits>(?:(?<![\w)\u0900-\u0dff\u200c])[-−–])?"
    rf"(?:(?:\d{{1,9}} )?\d{{1,9}}/\d{{1,9}}(?![.,]?\d)|(?:\d{{1,9}} ?)?[¼-¾⅐-⅞]"
    rf"|(?:{_DIGITS}|(?<![\w.])\.\d{{1,20}})(?:[eE][-+]?\d{{1,2}}(?!\d))?))"
    r"(?:\s?[x×*]\s?10\s?(?:\^\s?(?P<exponent>[-−]?\d{1,2})|(?P<superscript>⁻?[⁰¹²³⁴-⁹]{1,2})))?"
    rf"|(?P<word>{LETTER_PATTERN}+)"
)
_CURRENCY_PREFIX = re.compile(r"(?:₹|\bRs|రూ)\.? ?$")


class Quantity(NamedTuple):
    value: float
    unit: str | None  # None if absent or unknown
    text: str  # as written, from index `start` to `end`
    start: int
    end: int


def find_quantities(text: str) -> list[Quantity]:
    quantities: list[Quantity] = []
    previous_is_word = False
    for match in _NUMBER.finditer(text):
        start = match.start()
        value = _parse_match(match)
        if value is None or (not match["word"] and quantities and start < quantities[-1].end):
            continue
        if match["word"] and quantities and not quantities[-1].unit:
            gap = text[quantities[-1].end : start].strip(" -")
            combined = _combine_numbers(quantities[-1].value, value, previous_is_word)
            if gap in ("", "and") and combined is not None:
                value, start = combined, quantities.pop().start
        unit, end = match_unit(text, match.end())
        if not unit and _is_ordinary_word(text, start, end):
            continue
        if currency := _CURRENCY_PREFIX.search(text, max(0, start - 5), start):
            unit, start = unit or "rupee", currency.start()
        previous_is_word = bool(match["word"])
        quantities.append(Quantity(value, unit, text[start:end], start, end))
    return quantities


def _parse_match(match: re.Match[str]) -> float | None:
    if match["word"]:
        return NUMBER_WORDS.get(normalize_word(match["word"]))
    mantissa = parse_number(match["digits"])
    exponent = int((match["exponent"] or match["superscript"] or "0").translate(SUPERSCRIPT_TO_ASCII))
    return None if mantissa is None else mantissa * 10.0**exponent


def _is_ordinary_word(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` is one of `_AMBIGUOUS_NUMBER_WORDS` in a context where it is no number."""
    if normalize_word(text[start:end]) not in _AMBIGUOUS_NUMBER_WORDS:
        return False
    is_whole_text = len(text) < 40 and not (text[:start] + text[end:]).strip(" .\n")
    following = text[end : end + 30].split()
    return not is_whole_text and not (following and normalize_word(following[0]) in NUMBER_WORDS)


def _combine_numbers(previous: float, current: float, previous_is_word: bool) -> float | None:
    """Return the value of "two hundred", "2 lakh" or "twenty five", or None if they are two numbers."""
    if current in _MULTIPLIERS:
        factor = previous % current
        return previous - factor + factor * current if factor else None
    if not previous_is_word:
        return None
    addend_limit = 100 if previous % 100 == 0 else 10 if previous % 10 == 0 else 0
    is_descending = previous >= 20 and current < addend_limit
    is_ones_then_tens = previous < 10 and current >= 20 and current % 10 == 0  # the Pashto order
    return previous + current if is_descending or is_ones_then_tens else None
