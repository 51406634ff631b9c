"""Correct recognized lines of a printed paper, where the page itself shows what was meant."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz, process

from inkgrade.drafting.notation.labels import parse_number_label
from inkgrade.drafting.notation.words import is_instruction
from inkgrade.drafting.sources.document import SourceLine
from inkgrade.marking.language.tokens import normalize_word

_SHAPED_WORD = re.compile("[\u0c01-\u0c63\u0621-\u065f\u066e-\u06d3]+")
_TELUGU_RUN = re.compile("[\u0c01-\u0c63]+(?:[ \u200c]+[\u0c01-\u0c63]+)*")
_MIN_AGREEING_FRACTION = 0.8
_MIN_SAME_RUN_RATIO = 70
_RECONCILED_CONFIDENCE = 0.95
_FORMULA = re.compile(r"(?<![\d.])(?P<left>\d[\dxX×*+/ ]{1,6}?)\s?=\s?(?P<total>\d{1,3})(?=\s?M?\)?$)")
_MISREAD_NUMERAL = re.compile(r"^[1lI|]{0,3}V?[1lI|]{0,3}(?=[.)]\s)")
_DASH_LABEL = re.compile(r"(?P<number>\d{1,3})?\s?-\s")


def has_shaped_script(lines: Sequence[SourceLine]) -> bool:
    """A PDF stores Telugu and Pashto as glyphs, which often map back to the wrong letters or spaces."""
    return any(_SHAPED_WORD.search(line.text) for line in lines)


def reconcile_lines(typed: list[SourceLine], recognized: list[SourceLine]) -> list[SourceLine]:
    """Return the text layer if recognition confirms its words.

    Otherwise Telugu keeps the layer's labels, marks and Latin text around the recognized words, and Pashto
    is recognized whole, because the layer's order is unreliable too.
    """
    typed_words, recognized_words = (
        [normalize_word(word) for line in lines for word in _SHAPED_WORD.findall(line.text)]
        for lines in (typed, recognized)
    )
    agreeing_count = sum(map(set(recognized_words).__contains__, typed_words))
    if agreeing_count >= _MIN_AGREEING_FRACTION * len(typed_words) or not recognized:
        return typed
    recognized_runs = [run for line in recognized for run in _TELUGU_RUN.findall(line.text)]
    if not recognized_runs or not any(_TELUGU_RUN.search(line.text) for line in typed):
        return recognized

    def replace_run(match: re.Match[str]) -> str:
        best = process.extractOne(
            match[0], recognized_runs, scorer=fuzz.ratio, score_cutoff=_MIN_SAME_RUN_RATIO
        )
        return best[0] if best else match[0]

    return [
        replace(line, text=_TELUGU_RUN.sub(replace_run, line.text), confidence=_RECONCILED_CONFIDENCE)
        for line in typed
    ]


def restore_dropped_numbers(lines: Sequence[SourceLine]) -> list[SourceLine]:
    """Restore the number of a recognized line that starts with only the dash of a label such as "2-".

    The line must be the only candidate before a label that skips exactly one number.
    """
    restored, previous_number = list(lines), 0
    candidate_indices: list[int] = []
    for index, line in enumerate(lines):
        label = _DASH_LABEL.match(line.text)
        if label and label["number"]:
            number = int(label["number"])
            if number == previous_number + 2 and len(candidate_indices) == 1:
                candidate = lines[candidate_indices[0]]
                restored[candidate_indices[0]] = replace(candidate, text=f"{number - 1}{candidate.text}")
            previous_number, candidate_indices = number, []
        elif label and line.confidence < 1:
            candidate_indices.append(index)
        elif other_label := parse_number_label(line.text):
            previous_number, candidate_indices = other_label.number, []
    return restored


def correct_heading(text: str) -> str:
    """Restore the Roman numeral in "11. Fill in the blanks", and the sign in "342 = 6"."""
    numeral = _MISREAD_NUMERAL.match(text)
    is_heading = is_instruction(re.sub(r"^\S{1,4}[.)]\s", "", text))
    if numeral and len(numeral[0]) > 1 and is_heading:
        text = re.sub("[1l|]", "I", numeral[0]) + text[numeral.end() :]
    formula = _FORMULA.search(text)
    if formula and (formula.start() == 0 or is_heading):
        factors = _find_factors(formula["left"].replace(" ", ""), int(formula["total"]))
        if factors:
            text = f"{text[: formula.start()]}{factors} = {text[formula.start('total') :]}"
    return text


def _find_factors(left: str, total: int) -> str:
    """Return "3 x 2" if `left` is two factors of `total` with one more character, which is the sign."""
    left = re.sub("1[1/]2$", "½", left) if len(left) > 4 else left
    for index in [*range(1, len(left) - 1), 0, len(left) - 1]:
        digits = left[:index] + left[index + 1 :]
        for split in [index] if 0 < index < len(digits) else range(1, len(digits)):
            first, second = digits[:split], digits[split:]
            value = 0.5 if second == "½" else int(second) if second.isdecimal() else 0
            if first.isdecimal() and int(first) * value == total:
                return f"{first} x {second}"
    return ""
