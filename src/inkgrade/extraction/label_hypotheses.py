"""Find the question labels that the prefix distribution of a text segment may spell."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from inkgrade.extraction.labels import LabelParts, normalize_digits, parse_label
from inkgrade.reading.decoding.alphabet import CROSSED_OUT_SYMBOL

_BEAM_WIDTH = 24
_MIN_BEAM_RATIO = 2e-3  # of the best spelling's probability
_MAX_LABEL_LENGTH = 5.5  # expected number of characters
_SUB_PART_LETTERS = str.maketrans("అఆఇఈఉఊبجد", "abcdefbcd")
_LETTERS_TO_DIGITS = str.maketrans("lIi!oOSsZzgqbGBTt", "11110055229966871")
CONFUSABLE_DIGITS = ("689", "27", "13789", "2589", "9", "368", "058", "12", "023569", "02348")  # 0 to 9
_PREFIX = "(?:Q(?:ues(?:tion)?|no?)?|Ans(?:wer)?|Sol(?:ution|n)?|ప్ర(?:శ్న)?|پوښتنه)"
_LABEL_START = rf"[\s.,:'\"{CROSSED_OUT_SYMBOL}]*(?P<prefix>[(\[]?{_PREFIX}[\s.:-]*(?:no[\s.]*)?)?"
_NUMBER = r"[(\[]?(?P<number>\d{1,3})(?!\d)"
_SUB_PART = r"(?:[a-h]|[ivx]{1,4}|[అఆఇఈఉఊ]|الف|[بجد])(?![^\W\d]|[ా-్])"
_ROMAN = r"(?:[IVX]{1,4}|[A-E])"
_LABEL_END = r"(?P<close>(?:\s?[.,:;)\]/>\-])*)(?P<answer>\s*(?:(?:జవాబు|జ|Ans|ځواب)\s?[.:)\-]+))?"
_POSSIBLE_LABEL = re.compile(r".*\d|\W*\w{1,4}\s?[.,)\]]")  # rejects most prose before the slower patterns
_LABEL_PATTERNS = tuple(
    re.compile(_LABEL_START + pattern + _LABEL_END, re.IGNORECASE if ignore_case else 0)
    for pattern, ignore_case in (
        (rf"(?P<label>{_NUMBER})", True),
        (rf"(?P<label>{_NUMBER}[\s.)\-]*[(\[]?{_SUB_PART})", True),
        (rf"(?P<label>{_NUMBER}\.\d{{1,2}}(?!\d))", True),
        (rf"(?P<label>{_NUMBER}[\s.)\-]*\(?{_SUB_PART}[\s.)]*\(?{_SUB_PART})", True),
        (rf"(?P<label>{_ROMAN}[\s.)\-]+{_NUMBER})", False),
        (rf"(?P<label>{_ROMAN}[\s.)\-]+{_NUMBER}[\s.)\-]*\(?{_SUB_PART})", False),
        (rf"(?P<label>[(\[]?{_SUB_PART})(?=\s?[.)\]])", True),
    )
)


class LabelRelation(IntEnum):
    """How a label that was read differs from a question's id, from the closest to the most distant."""

    EQUAL = 0
    LAST_PARTS = 1  # `(b)` for 1(b), or `3` for II.3
    FIRST_PARTS = 2  # `1.` with its parts below
    EXTRA_PART = 3  # `II.3` or `3A)` for 3
    EXTRA_DIGIT = 4  # a bracket, a Q or a margin line was read as a digit
    MISSING_DIGIT = 5  # clipped by the scanner
    SIMILAR_DIGIT = 6
    OTHER_DIGIT = 7


class LabelHypothesis(NamedTuple):
    """One possible reading of the label at the start of a segment."""

    parts: LabelParts
    probability: float
    has_delimiter: bool  # a bracket, a period or a Q, unlike a number that only starts a sentence
    slot_count: int  # its length in the prefix distribution


def normalize_label(label: str) -> LabelParts:
    """Parse `label` and map Telugu and Pashto sub-part letters to Latin, so that `1(అ)` equals `1(a)`."""
    return tuple("a" if part == "الف" else part.translate(_SUB_PART_LETTERS) for part in parse_label(label))


def find_label_hypotheses(prefix_distribution: Sequence[dict[str, float]]) -> list[LabelHypothesis]:
    """Return each label that the prefix may spell, with its probability summed over the spellings."""
    by_parts: dict[LabelParts, list[LabelHypothesis]] = defaultdict(list)
    for characters, probability in _decode_prefixes(prefix_distribution):
        slot_counts = [index + 1 for index, character in enumerate(characters) for _ in character]
        first_matches: dict[LabelParts, LabelHypothesis] = {}
        for parts, factor, has_delimiter, end in _find_labels("".join(characters)):
            hypothesis = LabelHypothesis(parts, probability * factor, has_delimiter, slot_counts[end - 1])
            first_matches.setdefault(parts, hypothesis)
        for parts, hypothesis in first_matches.items():
            by_parts[parts].append(hypothesis)
    return [
        max(group, key=lambda label: label.probability)._replace(
            probability=min(1.0, sum(label.probability for label in group))
        )
        for group in by_parts.values()
    ]


def _decode_prefixes(prefix_distribution: Sequence[dict[str, float]]) -> list[tuple[tuple[str, ...], float]]:
    """Return the most probable spellings by beam search. Decoding is greedy past the length of a label."""
    beams: list[tuple[tuple[str, ...], float]] = [((), 1.0)]
    expected_length = 0.0
    for slot in prefix_distribution:
        if expected_length > _MAX_LABEL_LENGTH:
            best_character = max(slot, key=slot.__getitem__)
            beams = [((*characters, best_character), probability) for characters, probability in beams]
            continue
        expected_length += 1 - slot.get("", 0.0)
        extended = [
            ((*characters, character), probability * factor)
            for characters, probability in beams
            for character, factor in slot.items()
        ]
        extended.sort(key=lambda beam: -beam[1])
        beams = [beam for beam in extended[:_BEAM_WIDTH] if beam[1] >= _MIN_BEAM_RATIO * extended[0][1]]
    total = sum(probability for _, probability in beams)
    return [(characters, weight / total) for characters, weight in beams if weight]


@lru_cache(4096)
def _find_labels(text: str) -> list[tuple[LabelParts, float, bool, int]]:
    """Return (parts, probability factor, has_delimiter, end offset) for each label that starts `text`."""
    if not _POSSIBLE_LABEL.match(text):
        return []
    text = normalize_digits(text)
    labels = [(parts, 1.0, has_delimiter, end) for parts, has_delimiter, end in _match_patterns(text)]
    # A short first word may be a misread number if it contains a digit or ends with a delimiter.
    if first_word := re.match(r"\W{0,2}(?:\w{1,2}(?=[.),])|(?=\w?\d)\w{2}(?!\w))", text):
        corrected = first_word[0].translate(_LETTERS_TO_DIGITS) + text[first_word.end() :]
        if corrected != text:
            labels += [
                (parts, 0.1, has_delimiter, end) for parts, has_delimiter, end in _match_patterns(corrected)
            ]
    return labels


def _match_patterns(text: str) -> Iterator[tuple[LabelParts, bool, int]]:
    for pattern in _LABEL_PATTERNS:
        if match := pattern.match(text):
            is_quantity = re.match(r"\s?[%°]", text[match.end("label") :])
            if not is_quantity:
                parts = normalize_label(match["label"])
                has_section = len(parts) > 1 and not parts[0].isdigit()
                has_delimiter = bool(match["prefix"] or match["close"] or match["answer"] or has_section)
                yield parts, has_delimiter, match.end()


@lru_cache(65536)
def relate_labels(observed: LabelParts, expected: LabelParts) -> LabelRelation | None:
    """Return how a student who means `expected` may be read as `observed`, or None if they are unrelated."""
    if observed == expected:
        return LabelRelation.EQUAL
    if not expected:
        return None
    if observed == expected[-len(observed) :]:
        return LabelRelation.LAST_PARTS
    if observed == expected[: len(observed)]:
        return LabelRelation.FIRST_PARTS
    if expected in (observed[1:], observed[:-1]):
        return LabelRelation.EXTRA_PART
    expected_digits = next((part for part in reversed(expected) if part.isdigit()), "")
    if len(observed) != 1 or not (observed[0].isdigit() and expected_digits):
        return None
    digits = observed[0]
    if expected_digits in (digits[1:], digits[:-1]):
        return LabelRelation.EXTRA_DIGIT
    if digits in (expected_digits[1:], expected_digits[:-1]):
        return LabelRelation.MISSING_DIGIT
    if len(digits) != len(expected_digits):
        return None
    errors = [(read, meant) for read, meant in zip(digits, expected_digits, strict=True) if read != meant]
    if len(errors) != 1:
        return None
    read, meant = errors[0]
    return LabelRelation.SIMILAR_DIGIT if read in CONFUSABLE_DIGITS[int(meant)] else LabelRelation.OTHER_DIGIT
