"""Decode the option that a student chose from the recognizer's character probabilities."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from inkgrade.common.option_letters import (
    ANSWER_PREFIX_WORDS,
    LATIN_LETTERS,
    NATIVE_LETTERS,
    SPELLED_OUT_LETTERS,
)
from inkgrade.extraction.labels import normalize_digits
from inkgrade.extraction.question_spec import QuestionSpec

# Each character that is no option, and the option that the recognizer confuses with it.
_CONFUSABLE_OPTIONS = dict(zip("83R0O9P4HGE", "BBBDDDDAACC", strict=True))
_WORD = re.compile(r"[\w\u0c00-\u0c7f]+")


class ChoiceReading(NamedTuple):
    text: str  # one option, several joined by commas, or "" if the text starts with no option
    probabilities: dict[str, float]  # by option
    is_alone: bool  # no other word follows the option


def list_option_symbols(questions: Sequence[QuestionSpec]) -> str:
    """Return A to D, extended to the letters, digits and true/false initials that the key's options use."""
    key_words = {
        word.upper()
        for question in questions
        if question.expects_option
        for answer in question.answers
        for word in _WORD.findall(answer)
    }
    last_letter = max([letter for letter in LATIN_LETTERS[4:] if letter in key_words] or ["D"])
    digits = "12345" if key_words & set("12345") else ""
    truth_initials = "TF" if key_words & {"T", "TRUE", "FALSE"} else ""
    return LATIN_LETTERS.partition(last_letter)[0] + last_letter + digits + truth_initials


def decode_choice(slots: Sequence[dict[str, float]], option_symbols: str) -> ChoiceReading:
    """Decode the option in `slots`, the probabilities of the characters that follow the question label."""
    characters = [max(slot, key=slot.__getitem__) for slot in slots]
    words = _WORD.findall("".join(characters))
    if len(words) > 1 and words[0].casefold() in ANSWER_PREFIX_WORDS:
        offset = next(end for end in range(1, len(slots) + 1) if words[0] in "".join(characters[:end]))
        return decode_choice(slots[offset:], option_symbols)
    if words and (words[0] in SPELLED_OUT_LETTERS or words[0] in NATIVE_LETTERS):
        pairs = zip(slots, characters, strict=True)
        probability = min([1.0, *(slot[c] for slot, c in pairs if c and c in words[0])])
        option = SPELLED_OUT_LETTERS.get(words[0], words[0])
        return ChoiceReading(option, {option: probability}, len(words) == 1)
    options = list(dict.fromkeys(word.upper() for word in words if word.casefold() != "and"))
    are_all_options = all(len(option) == 1 and option in option_symbols for option in options)
    if len(options) > 1 and are_all_options and len(slots) < 12:
        return ChoiceReading(", ".join(options), {}, True)

    if not slots or (words and len(words[0]) > 2):
        return ChoiceReading("", {}, not words)
    symbol_slots = [slot for slot in slots if _compute_symbol_probability(slot) > 0.5]
    option_slot = symbol_slots[0] if symbol_slots else max(slots, key=_compute_symbol_probability)
    probabilities: dict[str, float] = {}
    for character, probability in option_slot.items():
        option = normalize_digits(character).upper()
        if option and option not in option_symbols:
            option, probability = _CONFUSABLE_OPTIONS.get(option, ""), probability / 2
        if option:
            probabilities[option] = probabilities.get(option, 0.0) + probability
    if words and len(words[0]) == 2:  # it may be a short word or a correction
        probabilities = {option: probability / 2 for option, probability in probabilities.items()}
    best_option = max(probabilities, key=probabilities.__getitem__, default="")
    rounded = {option: round(min(probability, 1.0), 4) for option, probability in probabilities.items()}
    return ChoiceReading(best_option, rounded, len(words) <= 1)


def _compute_symbol_probability(slot: dict[str, float]) -> float:
    return sum(probability for character, probability in slot.items() if character.isalnum())
