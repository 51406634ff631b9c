"""The marks written beside a question or a value point: [2], (5 Marks), 5M, [2+3], 4 x 2 = 8."""

import re
from typing import NamedTuple

from inkgrade.common.tables import parse_number
from inkgrade.drafting.notation.words import WORD_END, is_instruction

NUMBER = r"(?:\d{0,2} ?[½¼¾]|(?:\d )?[13]/[24](?!\d)|\d{1,3}(?:[.٫]\d{1,2})?)"
MARK_WORD = rf"(?:marks?|mks?|points?|pts?|మార్కు[\u0c00-\u0c7f]*|మా\.?|نمر[ېهیيو]|نومر[ېهې]){WORD_END}"
_UNIT = rf"(?:\s?{MARK_WORD}|\s?(?-i:M){WORD_END})"
_SUM = rf"{NUMBER}{_UNIT}?(?:\s?\+\s?{NUMBER}{_UNIT}?){{0,19}}(?:\s?=\s?{NUMBER}{_UNIT}?)?"
PRODUCT = re.compile(
    rf"(?i)(?<![\d.])(?P<first>{NUMBER})(?P<first_unit>{_UNIT})?\s?[x×*]\s?(?P<second>{NUMBER})(?P<second_unit>{_UNIT})?"
    rf"(?:\s?=\s?(?P<total>{NUMBER}){_UNIT}?)?"
)
_VALUE = rf"(?:{NUMBER}{_UNIT}?\s?[x×*]\s?{NUMBER}{_UNIT}?(?:\s?=\s?{NUMBER}{_UNIT}?)?|{_SUM})"
_LABELLED = (
    rf"(?:(?:total|max\.?)\s?:?\s?)?(?:{MARK_WORD}\s?[:=-]?\s?)?{_VALUE}(?:\s?m)?(?P<each>\s(?:each|చొప్పున))?"
)
_ENCLOSED = rf"[(\[{{]\s?{_LABELLED}\s?[)\]}}]"
_TRAILING = re.compile(rf"(?i)(?:{_ENCLOSED})[.\s]*$")
_TRAILING_BARE = re.compile(rf"(?i)(?:^|(?<=[\s?؟]))(?:[-–—:]\s?)?(?P<value>{_LABELLED})\.?$")
_LEADING = re.compile(rf"(?i)^(?:{_ENCLOSED}|{NUMBER}\s?{MARK_WORD}(?=\s?[:–-]|\sfor\b))[\s:.–-]*(?:for\s)?")
_EXPLICIT = re.compile(rf"(?i){MARK_WORD}")
_INLINE = re.compile(
    rf"(?i)(?:\[{NUMBER}{_UNIT}?\]|\({NUMBER}{_UNIT}\)|\({NUMBER}\)(?=[;,.]))[;,.،]?(?=\s\S)"
)
# Course outcomes and Bloom's levels, which university papers print beside the marks.
_OUTCOME_TAGS = re.compile(r"(?:[\s,]*[(\[]?\b(?:CO|PO|BTL|BL|L|K)[- ]?\d\b[)\]]?){1,4}$")
_ANSWER_BRACKETS = re.compile(r"\s[(\[]\s*[)\]](?=\s|$)|\t\S?[()]$")
_MAX_BARE_MARKS = 30
_MAX_SUFFIX_LENGTH = 120


class Marks(NamedTuple):
    total: float
    parts: tuple[float, ...] = ()  # the terms of "2+3"
    factors: tuple[float, ...] = ()  # of "4 x 2", in the order written
    is_each: bool = False  # "2 marks each"


def split_marks(text: str) -> tuple[str, Marks | None]:
    """Return `text` without the marks at its end or start, and those marks."""
    text = _ANSWER_BRACKETS.sub("", text).strip()
    tags = _OUTCOME_TAGS.search(text, max(0, len(text) - _MAX_SUFFIX_LENGTH))
    is_tagged = tags and (
        re.search(r"CO|B", tags[0]) or re.match(r"[.?)\]M]\s", text[max(0, tags.start() - 1) :])
    )
    if tags and is_tagged and tags.start():
        text = text[: tags.start()]
    offset = max(0, len(text) - _MAX_SUFFIX_LENGTH)
    if (match := _TRAILING.search(text, offset)) and _is_enclosed_mark(text, match):
        return _remove_suffix(text, match.start()), parse_marks(match[0])
    if (match := _TRAILING_BARE.search(text, offset)) and _is_bare_mark(
        text[: match.start()], match["value"]
    ):
        return _remove_suffix(text, match.start()), parse_marks(match["value"])
    if (match := _LEADING.match(text)) and (text[0] == "[" or re.search(rf"(?i){_UNIT}", match[0])):
        return text[match.end() :], parse_marks(match[0])
    return text, None


def split_after_inline_marks(text: str) -> list[str]:
    """Split "light [1]; water [1]" into its value points. Other text is returned whole."""
    ends = [match.end() for match in _INLINE.finditer(text) if match.start()]
    if not ends or split_marks(text)[1] is None:
        return [text]
    return [text[start:end].strip(" ;,،") for start, end in zip([0, *ends], [*ends, None], strict=True)]


def parse_marks(text: str) -> Marks | None:
    """Parse text that is known to state marks, such as a cell in a marks column."""
    if product := PRODUCT.search(text):
        first, second = (parse_number(product[name]) or 0 for name in ("first", "second"))
        factors = (second, first) if product["first_unit"] else (first, second)
        return Marks(first * second, factors=factors) if first * second else None
    terms = tuple(parse_number(term) or 0 for term in re.findall(NUMBER, text.partition("=")[0]))
    is_each = bool(re.search("(?i)each|చొప్పున", text))
    return Marks(sum(terms), terms if len(terms) > 1 else (), is_each=is_each) if any(terms) else None


def _remove_suffix(text: str, start: int) -> str:
    remainder = re.sub(r"(?<=[?.])\s[.…]{4}$", "", text[:start].rstrip(" \t✓✔"))
    tags = _OUTCOME_TAGS.search(remainder, max(0, len(remainder) - _MAX_SUFFIX_LENGTH))
    return remainder[: tags.start()] if tags and re.search("CO|B", tags[0]) else remainder


def _is_enclosed_mark(text: str, match: re.Match[str]) -> bool:
    """A number in brackets is part of the text in "f(2)", "2 x (3+4)" and "founded in (330)"."""
    if _EXPLICIT.search(match[0]) or "M" in match[0]:
        return True
    preceding, marks = text[: match.start()], parse_marks(match[0])
    is_operand = re.search(r"(?:[+×÷*/=^−]|\s[x-]|(?<!\w)[a-z](?=$)|\d(?=$))\s?$", preceding[-3:])
    return (
        not (is_operand and text[match.start()] == "(")
        and marks is not None
        and marks.total <= _MAX_BARE_MARKS
    )


def _is_bare_mark(preceding: str, value: str) -> bool:
    """Without brackets, marks need their unit, or must be set apart from the sentence."""
    is_set_apart = bool(re.search(r"(?:\t|[^\W\d][.۔]\s|[?؟]\s?|\.{4}\s?)$", preceding[-4:]))
    if "=" in value and is_instruction(preceding):
        return True
    if _EXPLICIT.search(value):
        return is_set_apart or not re.search(r"(?i)points?|pts?", value)
    if value.endswith("M"):
        return is_set_apart or not preceding
    if value.endswith("m") or re.search(r"(?i)\b(?:rs|no|fig|q)\.\s$", preceding[-5:]):
        return False
    marks = parse_marks(value)
    return is_set_apart and marks is not None and (marks.total <= _MAX_BARE_MARKS or "=" in value)
