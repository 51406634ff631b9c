"""Features of the text of each segment: its label, its wording, and the list that it may belong to."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.extraction.choices import ChoiceReading, decode_choice
from inkgrade.extraction.label_hypotheses import LabelHypothesis, find_label_hypotheses
from inkgrade.extraction.labels import normalize_digits
from inkgrade.extraction.segments import TextSegment

_MAX_PATTERN_LENGTH = 80  # characters; some patterns backtrack on long runs of punctuation
_MAX_LIST_GAP = 80  # segments between two items of a list
_PAGE_WORD = r"(?:p[a-z]{2,3}|p|pg|పేజీ|పుట|مخ)"
_SECTION_HEADING = re.compile(
    r"\W*(?:(?:[a-z]ection|sec|part|group|విభాగం|భాగం|برخه)\W*(?P<named>\w{1,4})|(?P<roman>[IVX]{1,4}))\W*",
    re.IGNORECASE,
)
_ROMAN_VALUES = {
    numeral: value for value, numeral in enumerate(("i", "ii", "iii", "iv", "v", "vi", "vii"), 1)
}
# How a label is written. The network compares these with the student's other labels.
_STYLE_PATTERNS = (
    r"^\W*(q|ప్ర|پوښ)",
    r"^\W*(ans|sol)",
    r"^[(\[]",
    r"^\W*\d",
    r"^\W*([a-h]|[ivx]{1,4})\s?[.)]",
    r"^\S{1,5} ?[)\]>]",
    r"^\S{0,4}\w ?[.,](?!\d)",
    r"^\S{1,6}$",
)
_WORDING_PATTERNS = (
    rf"^\W*{_PAGE_WORD}?\W*(no\W*)?\d{{1,2}}\W*?((/|o[a-z]|\)\W*\(|t[a-z]+)[\W\da-z]{{0,12}})?\W*$",
    r"\bpa?ge?\b|scann|పేజీ|పుట|مخ\b",
    r"\b(section|part|group|unit|set)\b|విభాగం|భాగం|برخه",
    r"\b(answers|questions?|marks|choice|multiple|mcq|total|following|blanks)\b|జవాబులు|ప్రశ్నలు|మార్కులు|ځوابونه|پوښتنې",
    r"\b(name|roll|date|class|subject|exam\w*|test|assignment|college|school|university|department)\b"
    r"|పేరు|తేదీ|తరగతి|పరీక్ష|రోల్|نوم|نېټه|ټولګی|ازموینه",
    r"\brough\b|\br\W+w\b|చిత్తు",
    r"\bcont(d|inued)?\b|\bp\W*t\W*o\b|next page",
    r"^\W*(ans|sol|a\s?[:\-]|జ[:.)]|జవాబు|ځواب)",
    r"^[-*•→>=#]",
    r"^\W*(what|why|how|which|explain|define|describe|discuss|write|give|list|state|name)\b",
    r"^\W*(true|false|t|f|yes|no)\W*$",
    r"^[\W1Il]*$",
    r"^[(\[1Il|]?\s?\w?\s?[)\]]$",
    r"[=+×^]",
    r"[?؟]$",
    r"[:\-]$",
    r"[.।۔]$",
)
_PATTERNS = [re.compile(pattern, re.IGNORECASE) for pattern in (*_STYLE_PATTERNS, *_WORDING_PATTERNS)]
_NO_CHOICE = ChoiceReading("", {}, False)

TEXT_STYLE_FEATURE_COUNT = len(_STYLE_PATTERNS)
TEXT_FEATURE_COUNT = len(_PATTERNS) + 25


class SegmentText(NamedTuple):
    """What the text of one segment may mean."""

    text: str
    labels: list[LabelHypothesis]
    clear_label: LabelHypothesis | None  # its most probable one-part label, if that is probable
    section: str | None  # set if it is a heading such as `II.` or `Part B`


def parse_segment_text(segment: TextSegment) -> SegmentText:
    text = segment.text
    labels = find_label_hypotheses(segment.prefix_distribution) if segment.words else []
    clear_labels = (label for label in labels if len(label.parts) == 1 and label.probability > 0.3)
    is_alone = segment.starts_row and not segment.rest_of_row
    heading = _SECTION_HEADING.fullmatch(text[:_MAX_PATTERN_LENGTH]) if is_alone else None
    section = (heading["named"] or heading["roman"]).casefold() if heading else None
    return SegmentText(
        text, labels, max(clear_labels, key=lambda label: label.probability, default=None), section
    )


def compute_text_features(
    segments: Sequence[TextSegment], texts: Sequence[SegmentText], options: str
) -> Array:
    """Return TEXT_FEATURE_COUNT values for each segment. `options` holds the key's option symbols."""
    rows = [_describe_text(segment, text, options) for segment, text in zip(segments, texts, strict=True)]
    return np.hstack([np.array(rows, np.float32), _describe_lists(segments, texts)])


def _describe_text(segment: TextSegment, parsed: SegmentText, options: str) -> list[float]:
    text = normalize_digits(parsed.text[:_MAX_PATTERN_LENGTH])
    label, length = parsed.clear_label, len(text) or 1
    first_letter = next(filter(str.isalpha, text), "")
    is_short = 0 < len(text) <= 8
    slots = segment.prefix_distribution if label or is_short else []
    labeled_choice = decode_choice(slots[label.slot_count :], options) if label else _NO_CHOICE
    choice = (
        decode_choice(slots[: len(segment.words[0].prefix_distribution) or len(text)], options)
        if is_short
        else _NO_CHOICE
    )
    return [
        *(pattern.search(text) is not None for pattern in _PATTERNS),
        math.log1p(len(text)) / 2,
        min(len(segment.words), 8) / 4,
        sum(word.confidence for word in segment.words) / max(1, len(segment.words)),
        sum(map(str.isdigit, text)) / length,
        sum(map(str.isupper, text)) / length,
        first_letter.isupper(),
        first_letter.islower(),
        parsed.section is not None,
        max((other.probability for other in parsed.labels), default=0.0),
        max((other.probability for other in parsed.labels if other.has_delimiter), default=0.0),
        bool(labeled_choice.text),
        labeled_choice.is_alone,
        max(labeled_choice.probabilities.values(), default=0.0),
        choice.is_alone * max(choice.probabilities.values(), default=0.0),
        min(len(re.findall(r"\b[a-d]\s?\)", text, re.IGNORECASE)), 2),
    ]


def _describe_lists(segments: Sequence[TextSegment], texts: Sequence[SegmentText]) -> Array:
    """Link each label to the aligned label that counts one less, and describe the resulting chains."""
    features = np.zeros((len(segments), 10), np.float32)
    chains: list[list[int]] = []
    open_chains: dict[tuple[str, int], list[list[int]]] = {}  # by the kind and value of their last label
    first_values = []
    for index, (segment, text) in enumerate(zip(segments, texts, strict=True)):
        if not (text.clear_label and (segment.starts_row or text.clear_label.has_delimiter)):
            continue
        kind, value = _parse_list_label(text.clear_label.parts[0])
        candidates = open_chains.get((kind, value - 1), [])
        if candidates and index - candidates[-1][-1] <= _MAX_LIST_GAP:
            chain = min(
                candidates[:-4:-1], key=lambda chain: round(abs(segments[chain[-1]].left - segment.left) * 20)
            )
            candidates[:] = [other for other in candidates[-8:] if other is not chain]
            offset = min(abs(segments[chain[-1]].left - segment.left) * 20, 2)
            features[index, 0:2] = features[chain[-1], 2:4] = 1 / math.sqrt(index - chain[-1]), offset
        else:
            chains.append(chain := [])
            first_values.append(value)
        chain.append(index)
        open_chains.setdefault((kind, value), []).append(chain)
        features[index, 4:7] = value == 1, math.log(min(max(value, 1), 50)) / 2, len(chain) == 1 and value > 2
    for rank, (chain, first_value) in enumerate(zip(chains, first_values, strict=True)):
        features[chain, 7:] = math.log(len(chain)) / 2, first_value == 1, rank == 0
    return features


def _parse_list_label(label: str) -> tuple[str, int]:
    if label.isdecimal():
        return "number", int(label)
    return (
        ("roman", _ROMAN_VALUES[label])
        if label in _ROMAN_VALUES
        else ("letter", ord(label[0]) - ord("a") + 1)
    )
