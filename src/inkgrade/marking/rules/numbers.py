"""The question type `number`. A mark is automatic only if all of the answer and the key is understood."""

import math
import re
from typing import NamedTuple

from inkgrade.marking.algebra.working import find_false_step, parse_working
from inkgrade.marking.cell_text import InvalidCellError, describe_cell
from inkgrade.marking.language.grammar import parse_text
from inkgrade.marking.language.quantities import Quantity, find_quantities
from inkgrade.marking.language.tokens import shorten_text, split_normalized_words
from inkgrade.marking.language.units import PLAIN_DEGREE, convert_value, find_units
from inkgrade.marking.question import Question
from inkgrade.marking.rules.number_reading import NumberReading, find_unexplained_text, read_number
from inkgrade.marking.rules.reasons import describe_mismatch, format_accepted_answers
from inkgrade.marking.rules.required_forms import find_prompt_form, is_copied_from_prompt
from inkgrade.marking.scores import ScoreResult
from inkgrade.messages import Message, join_messages

_ROUNDING_TOLERANCE = 0.02  # a relative error this small may be rounding, which teachers often accept
_ALTERNATIVE_SEPARATOR = re.compile(r"\||\s(?:or|OR|లేదా|یا)\s")
_RANGE_SEPARATORS = ("to", "-", "–", "..", "నుండి", "تر")
_AMBIGUOUS_KEY_COMMA = re.compile(r"-?(?!0)(\d{1,3}),(?!\d00)(\d{3})(?![\d,.])")
_AMBIGUOUS_ANSWER_COMMA = re.compile(r"-?\d{1,3},\d{3}(?![\d,.])")
_FRACTION = re.compile(r"(\d+)/(\d+)")


class _AcceptedRange(NamedTuple):
    low: float
    high: float
    unit: str | None
    text: str
    remainder: str = ""  # such as "BC" in "326 BC"
    is_expression: bool = False

    def contains_value(self, value: float | None, relative_tolerance: float = 1e-9) -> bool:
        margin = relative_tolerance * max(abs(self.low), abs(self.high))
        return value is not None and self.low - margin <= value <= self.high + margin

    def contains_quantity(self, quantity: Quantity, relative_tolerance: float = 1e-9) -> bool:
        return self.contains_value(
            convert_value(quantity.value, quantity.unit, self.unit), relative_tolerance
        )


def _parse_range(answer: str, tolerance: float = 0.0, is_relative: bool = False) -> _AcceptedRange | None:
    """Parse "42", "9.8 m/s", "9.8 ± 0.1" or "9.7 to 9.9". A "±" in `answer` overrides `tolerance`."""
    answer = re.sub(r"\+/?-", "± ", answer.rpartition("=")[2])
    # "9.7 - 9.9" is a range, not a subtraction.
    is_range = bool(re.search(r"\d\s*[-–]\s*\d", answer))
    reading = NumberReading(find_quantities(answer), "") if is_range else read_number(answer)
    quantities = reading.quantities
    if not 0 < len(quantities) <= 2:
        return None
    first, last = quantities[0], quantities[-1]
    separator = answer[first.end : last.start].strip()
    low = high = first.value
    unit = first.unit or last.unit
    if separator == "±":
        is_relative = last.text.endswith("%") and not first.text.endswith("%")
        tolerance, unit = abs(last.value), first.unit if is_relative else unit
    elif separator in _RANGE_SEPARATORS:
        low, high = sorted((first.value, last.value))
    elif len(quantities) == 2:
        return None
    margin = tolerance * max(abs(low), abs(high)) / 100 if is_relative else tolerance
    remainder = reading.remainder if len(quantities) == 1 else answer[: first.start] + answer[last.end :]
    return _AcceptedRange(low - margin, high + margin, unit, answer, remainder, reading.is_expression)


def parse_number_answers(text: str) -> list[str]:
    answers = [part.strip() for part in _ALTERNATIVE_SEPARATOR.split(text) if part.strip()]
    for answer in answers:
        if _parse_range(answer) is None:
            raise InvalidCellError(Message("key.invalid_number", cell=describe_cell(text)))
        for quantity in find_quantities(answer):
            if match := _AMBIGUOUS_KEY_COMMA.match(quantity.text):
                raise InvalidCellError(
                    Message(
                        "key.ambiguous_number",
                        cell=describe_cell(text),
                        as_integer=match[1] + match[2],
                        as_decimal=f"{match[1]}.{match[2]}",
                    )
                )
    return answers


def score_number(question: Question, text: str) -> ScoreResult:
    """Score the number after the last "=" in `text` or, if there is none, the number in all of `text`."""
    working, _, final_text = text.rpartition("=")
    reading = read_number(final_text)
    if not reading.quantities:
        working, reading = "", read_number(text)
    if not reading.quantities:
        reason = Message("marking.number_not_found", key=format_accepted_answers(question))
        return ScoreResult(0, 0, reason, (Message("marking.no_number_recognized"),))
    ranges = [
        accepted
        for answer in question.answers
        if (accepted := _parse_range(answer, question.tolerance, question.is_tolerance_relative))
    ]
    result = max(
        (
            _score_reading(question, reading, quantity, accepted)
            for quantity in reversed(reading.quantities)
            for accepted in ranges
        ),
        key=lambda result: (result.score, result.confidence),
    )
    return _check_working(question, working, reading.quantities[0], result) if working.strip() else result


def _add_doubt(result: ScoreResult, doubt: str) -> ScoreResult:
    return result._replace(confidence=0.5, doubts=(doubt, *result.doubts))


def _score_reading(
    question: Question, reading: NumberReading, quantity: Quantity, accepted: _AcceptedRange
) -> ScoreResult:
    result = _score_quantity(question, quantity, accepted)
    if len({(other.value, other.unit) for other in reading.quantities}) > 1:
        return _add_doubt(result, Message("marking.several_numbers"))
    if reading.has_ambiguous_sign and not result.score:
        opposite = _score_quantity(question, quantity._replace(value=-quantity.value), accepted)
        if opposite.score:
            return _add_doubt(opposite, Message("exact.sign_ambiguous"))
    actual_extras = find_unexplained_text(reading.remainder, question.prompt)
    expected_extras = find_unexplained_text(accepted.remainder, question.prompt)
    actual_forms, expected_forms = (
        "".join(split_normalized_words(" ".join(extras)) + [item for item in extras if not item.isalnum()])
        for extras in (actual_extras, expected_extras)
    )
    if actual_forms != expected_forms:
        # Without the number's qualifier, such as "BC" or a variable, the value is not the key's.
        if result.score and actual_extras and (expected_extras or _is_contradicted(reading.remainder)):
            result = ScoreResult(0, 0.5, describe_mismatch(question, f"{quantity.text} {actual_extras[0]}"))
        if actual_extras:
            return _add_doubt(
                result, Message("exact.unparsed_text", text=shorten_text(" ".join(actual_extras)))
            )
        return _add_doubt(result, Message("marking.quantity_missing", quantity=" ".join(expected_extras)))
    if result.score:
        return _check_form(question, reading, quantity, accepted, result)
    if reading.is_expression and not accepted.is_expression:
        return _add_doubt(result, Message("exact.not_worked_out"))
    return result


def _is_contradicted(remainder: str) -> bool:
    """Whether `remainder` has a negation, or a sign or variable that is part of the value."""
    return bool(parse_text(remainder).negations or re.search(r"[±√π<>≠]|(?<!\S)[xyz](?!\S)", remainder))


def _check_form(
    question: Question,
    reading: NumberReading,
    quantity: Quantity,
    accepted: _AcceptedRange,
    result: ScoreResult,
) -> ScoreResult:
    """Check a `quantity` that has the key's value, but may not be in the form that the question asks for."""
    form, fraction = find_prompt_form(question), _FRACTION.search(quantity.text)
    has_fraction = bool(fraction or re.search("[¼-¾⅐-⅞]", quantity.text))
    is_as_in_key = "".join(quantity.text.split()) == "".join(accepted.text.split())
    is_reducible = fraction and (math.gcd(int(fraction[1]), int(fraction[2])) > 1 or int(fraction[2]) == 1)
    is_unfinished = not is_as_in_key and (
        is_reducible or (reading.is_expression and not accepted.is_expression)
    )
    if (
        (form == "words" and re.search(r"\d", quantity.text))
        or (form == "decimal" and has_fraction and not is_as_in_key)
        or (form == "fraction" and not has_fraction and not is_as_in_key)
        or (form == "simplified" and is_unfinished)
    ):
        reason = join_messages([describe_mismatch(question, quantity.text), Message("exact.form_differs")])
        return ScoreResult(0, 0.5, reason, (Message("exact.form_differs"),))
    if form != "words" and accepted.low == accepted.high and is_copied_from_prompt(question, quantity.text):
        return ScoreResult(0, 0.5, describe_mismatch(question, quantity.text), (Message("exact.copied"),))
    return _add_doubt(result, Message("exact.not_worked_out")) if is_unfinished else result


def _check_working(question: Question, working: str, final: Quantity, result: ScoreResult) -> ScoreResult:
    """Check the text before the last "=", which leads to the `final` quantity."""
    number_text = final.text
    if final.unit or not re.search(r"\d", number_text) or "," in number_text:
        number_text = f"{final.value:.12f}".rstrip("0").rstrip(".")
    steps = parse_working(f"{working} = {number_text}")
    false_step = find_false_step(steps)
    if false_step and not (final.unit == "percentage" and false_step is steps[-1]):
        doubt = Message("exact.false_step", step=shorten_text(false_step.text))
        return _add_doubt(result._replace(reason=join_messages([result.reason, doubt])), doubt)
    if not result.score and re.search(r"[\d=+*/×÷^]", working):
        return _add_doubt(result, Message("exact.method_marks"))
    for step in steps:
        # The last step may be a sentence, such as "The current is I = 3".
        prose = re.sub(r"\b[^\W\d]\s*=.*|=[^=]*$", "", step.text) if step is steps[-1] else step.text
        if not step.items and find_unexplained_text(prose, question.prompt):
            return _add_doubt(result, Message("exact.unread_step", step=shorten_text(step.text)))
    return result


def _score_quantity(question: Question, quantity: Quantity, accepted: _AcceptedRange) -> ScoreResult:
    mismatch = describe_mismatch(question, quantity.text)

    def send_to_review(score: float, doubt: str) -> ScoreResult:
        return ScoreResult(score, 0.5, mismatch, (doubt,))

    if (quantity.unit == "percentage") != (accepted.unit == "percentage"):
        factor = 0.01 if quantity.unit == "percentage" else 100
        if not (quantity.unit and accepted.unit) and accepted.contains_value(quantity.value * factor):
            return send_to_review(1, Message("exact.form_differs"))
    if quantity.unit and not accepted.unit and not _is_implied_unit(question, quantity.unit):
        return send_to_review(
            float(accepted.contains_value(quantity.value)), Message("exact.unit_not_in_key")
        )
    if accepted.contains_quantity(quantity):
        if accepted.unit and not quantity.unit:
            return send_to_review(1, Message("marking.unit_missing"))
        if accepted.unit == PLAIN_DEGREE != quantity.unit and quantity.unit not in find_units(
            question.prompt
        ):
            return send_to_review(1, Message("marking.unit_incorrect"))  # the key may mean an angle
        key = format_accepted_answers(question)
        return ScoreResult(1, 1, Message("marking.number_correct", text=shorten_text(quantity.text), key=key))
    if accepted.contains_value(quantity.value):
        return send_to_review(0.5, Message("marking.unit_incorrect"))
    low, high = (
        convert_value(limit, accepted.unit, quantity.unit) for limit in (accepted.low, accepted.high)
    )
    if low is None or high is None:
        return send_to_review(0, Message("exact.dimension_differs"))
    if _AMBIGUOUS_ANSWER_COMMA.match(quantity.text) and accepted.contains_value(quantity.value / 1000):
        return send_to_review(1, Message("marking.comma_ambiguous"))
    # In the answer's unit, the key may have a fraction that the student rounded: 100 °C is 373.15 K.
    converted = accepted._replace(low=low, high=high)
    is_converted = (low, high) != (accepted.low, accepted.high)
    if is_converted and (
        converted.contains_value(quantity.value, 0.001) or accepted.contains_quantity(quantity, 0.001)
    ):
        return send_to_review(1, Message("marking.number_near_key"))
    has_fraction = low % 1 or quantity.value % 1
    is_rounded = (
        math.isclose(round(low, _count_decimals(quantity.value)), quantity.value) and quantity.value % 1
    )
    if (
        low == high
        and has_fraction
        and (is_rounded or converted.contains_value(quantity.value, _ROUNDING_TOLERANCE))
    ):
        return send_to_review(0, Message("marking.number_near_key"))
    return ScoreResult(0, 1, mismatch)


def _is_implied_unit(question: Question, unit: str) -> bool:
    """Whether `unit` is the only unit of its dimension in the prompt, so that the key's number is in it."""
    comparable = [other for other in find_units(question.prompt) if convert_value(1, other, unit) is not None]
    return bool(comparable) and all(convert_value(1, other, unit) == 1 for other in comparable)


def _count_decimals(value: float) -> int:
    return len(f"{value:.9f}".rstrip("0").partition(".")[2])
