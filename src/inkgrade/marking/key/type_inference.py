"""Infer the type of a question whose `type` cell is empty.

An exact type is chosen only if the whole answer has its form. Anything else is `text`, whose zeros are
always reviewed.
"""

import re
from collections.abc import Sequence

from inkgrade.marking.cell_text import InvalidCellError
from inkgrade.marking.language.quantities import find_quantities
from inkgrade.marking.question import QuestionType
from inkgrade.marking.question_types import QUESTION_TYPES
from inkgrade.marking.rules.options import parse_selection, remove_answer_prefix
from inkgrade.marking.rules.true_false import is_true_false_answer

_MAX_EXACT_ANSWER_LENGTH = 200
_ALTERNATIVE_SEPARATOR = re.compile(r"\s*\|\s*|\s+(?:or|OR|లేదా|یا)\s+")
_PAIRS = re.compile(r"(?:\(?[^\s,;()→=:–>-]{1,4}\)?\s*(?:->|[-–→=:])\s*\(?[^\s,;()،]{1,4}\)?[\s,;،.]*+){2,}")
_BRACKETED_OPTION = re.compile(r"\(?[^\s()\d]{1,3}\)\s*\S")
_NUMBER_CONNECTORS = re.compile(r"^\s*[^\W\d]\s*=|±|\+/?-|\bto\b|నుండి|[\s.–-]")
_ROOTS = re.compile(r"([a-z]) ?= ?[^\s=]+(?: (?:or|and) \1 ?= ?[^\s=]+)+")
_DRAWING_REQUEST = re.compile(
    r"(?i)(?:^|[.?:]\s+)(?:draw|sketch|plot|shade|colou?r)\b|\boutline map\b|గీయ|గీచి|رسم ک[ړر]"
)
_OPTION_SERIES = (("a", "b", "c"), ("అ", "ఆ", "ఇ"), ("الف", "ب", "ج"))


def infer_question_type(answer: str, prompt: str = "", other_answers: Sequence[str] = ()) -> QuestionType:
    """`other_answers` are those of neighbouring rows. They tell F, meaning false, from the sixth option."""
    if not answer:
        if _DRAWING_REQUEST.search(prompt):
            return "manual"
        return "choice" if any(_has_options(prompt, series) for series in _OPTION_SERIES) else "text"
    if len(answer) > _MAX_EXACT_ANSWER_LENGTH:
        return "text"
    alternatives = _ALTERNATIVE_SEPARATOR.split(answer)
    inferred_type: QuestionType = "text"
    if all(map(is_true_false_answer, alternatives)):
        inferred_type = "true/false"
    elif answer.upper() == "F":
        has_letter_neighbour = any(text.upper() in ("A", "B", "C", "D", "E") for text in other_answers)
        has_true_neighbour = any(map(is_true_false_answer, other_answers))
        inferred_type = "choice" if has_letter_neighbour and not has_true_neighbour else "true/false"
    elif _PAIRS.fullmatch(answer) and any(map(str.isalpha, answer)):
        inferred_type = "match"
    elif all(_is_option(text, prompt) for text in alternatives):
        inferred_type = "choice"
    elif _ROOTS.fullmatch(answer):
        inferred_type = "math"
    elif all(map(_is_quantity, alternatives)):
        return "number"  # an invalid number is reported, because text scoring would accept a near miss
    elif _is_formula(answer):
        inferred_type = "math"
    try:
        QUESTION_TYPES[inferred_type].parse_answers(answer)
    except InvalidCellError:
        return "text"
    return inferred_type


def _is_formula(text: str) -> bool:
    """Capital letters are excluded, because they are more often chemistry or an abbreviation."""
    symbols = re.sub(r"\\[a-z]+|\b(?:sin|cos|tan|log|sqrt)\b", "√", text)
    has_only_symbols = re.fullmatch(r"[a-z\d\s.+*/^=(){}²³√π×−-]+", symbols) and not re.search(
        "[a-z]{3}", symbols
    )
    return bool(
        has_only_symbols and re.search(r"[√^²³]|\d[a-z] ?[-+=]|\b[a-z] ?[+−] ?\w|\b[a-z] - \d", symbols)
    )


def _has_options(prompt: str, labels: Sequence[str]) -> bool:
    return all(re.search(rf"(?i)(?:^|[\s(]){label}[).:]", prompt) for label in labels)


def _is_option(text: str, prompt: str) -> bool:
    text = remove_answer_prefix(text)
    selection = parse_selection(text)
    if not selection.options:
        return False
    if any(map(str.isdigit, selection.options)):
        has_numbered_options = _has_options(prompt, "123") or _has_options(prompt, ("i", "ii", "iii"))
        return has_numbered_options and len(selection.options) == 1 and not selection.trailing_text
    return not selection.trailing_text or (selection.is_unambiguous and bool(_BRACKETED_OPTION.match(text)))


def _is_quantity(text: str) -> bool:
    """Whether `text` is one number or range, with nothing else but a known unit."""
    quantities = find_quantities(text)
    if not 0 < len(quantities) <= 2 or not re.search(r"\d|[¼-¾]", text):
        return False
    first, last = quantities[0], quantities[-1]
    separator = text[first.end : last.start].strip()
    if len(quantities) == 2 and separator not in ("±", "to", "నుండి"):
        return False
    return not _NUMBER_CONNECTORS.sub("", text[: first.start] + text[last.end :])
