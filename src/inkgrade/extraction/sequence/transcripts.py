"""Build the transcript of an attempt: remove the label and printed words, and read the option."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, islice

from rapidfuzz import fuzz

from inkgrade.common.geometry import get_enclosing_box
from inkgrade.document import Answer, Region, compute_mean_confidence
from inkgrade.extraction.choices import ChoiceReading, decode_choice, list_option_symbols
from inkgrade.extraction.label_hypotheses import LabelHypothesis
from inkgrade.extraction.question_spec import QuestionSpec
from inkgrade.extraction.segments import TextSegment
from inkgrade.extraction.sequence.booklet import EncodedBooklet
from inkgrade.extraction.sequence.spans import AnswerSpan
from inkgrade.extraction.sequence.topics import normalize_text
from inkgrade.reading.decoding.alphabet import CROSSED_OUT_SYMBOL

_TOKEN = re.compile(r"\d+|(?:[^\W\d]|[\u0c00-\u0c63])+|\S")
_LABEL_REMAINDER = re.compile(r"^(?:[AQ][.:)]+|[.,:)>]+(?=\s|$))")  # as in `1A)` and `8Q)`
_BLANK = re.compile(r"_{2,}|\.{4,}|-{3,}|…")
_OPENING_BRACKETS = "([{1Il|"  # and the characters that they are read as
_MIN_PROMPT_SIMILARITY = 75  # out of 100
_MAX_SHORT_ROW_LENGTH = 8  # characters


def transcribe_span(span: AnswerSpan, booklet: EncodedBooklet) -> tuple[Answer, list[int]]:
    """Return the answer, with no doubts yet, and the indexes of the segments that it consists of."""
    question = booklet.questions[span.state - 1]
    if not span.body:
        return Answer(question.id, "", (booklet.segments[span.start].region,)), []
    choice, indexes = _read_choice(span, booklet) if question.expects_option else (None, span.body)
    segments = [booklet.segments[index] for index in indexes]
    label_lengths = [
        _count_label_characters(segment, span.labels.get(index))
        for index, segment in zip(indexes, segments, strict=True)
    ]
    regions = _merge_regions([segment.region for segment in segments])
    if span.is_printed and (question.expects_option or _BLANK.search(question.prompt)):
        segments = _remove_prompt_words(segments, question)
    words = [word for segment in segments for word in segment.words]
    reading = compute_mean_confidence(words[1:] if label_lengths[0] and len(words) > 1 else words)
    if choice and choice.text:
        reading = choice.probabilities.get(choice.text, reading)
        return Answer(
            question.id, choice.text, regions, recognition_confidence=reading, choices=choice.probabilities
        ), indexes
    text = _join_rows(segments, [segment.text for segment in segments], label_lengths)
    raw = _join_rows(segments, [segment.raw for segment in segments], label_lengths)
    if span.is_printed:
        # The rules of a table and the brackets around a blank are read as punctuation.
        text, raw = (re.sub(r"^[.,:;'\"|]+\s+", "", item) for item in (text, raw))
        if question.expects_option and not text.strip(f"{_OPENING_BRACKETS})]}} "):
            text = raw = ""
    return Answer(question.id, text, regions, raw, reading), indexes


def _read_choice(span: AnswerSpan, booklet: EncodedBooklet) -> tuple[ChoiceReading, list[int]]:
    """Return the option that follows the label, or else one that stands alone, and the segments up to it."""
    options = list_option_symbols(booklet.questions)
    segments = booklet.segments
    first = segments[span.body[0]]
    first_row = [
        index for index in span.body if segments[index] is first or segments[index] in first.rest_of_row
    ]
    choice = ChoiceReading("", {}, False)
    if not span.is_printed:
        slots = replace(first, rest_of_row=[segments[index] for index in first_row[1:]]).prefix_distribution
        label = span.labels.get(span.start)
        choice = decode_choice(slots[label.slot_count if label else _find_label_end(first, slots) :], options)
        if choice.text and (choice.is_alone or len(span.body) == len(first_row)):
            return choice, first_row
    alternatives = []
    for index in span.body if span.is_printed else span.body[len(first_row) :]:
        slots = replace(segments[index], rest_of_row=[]).prefix_distribution
        other = decode_choice(_remove_opening_bracket(slots) if span.is_printed else slots, options)
        if other.text and not choice.text:
            alternatives.append(
                (other.is_alone, max(other.probabilities.values(), default=1.0), index, other)
            )
    if not alternatives:
        return choice, first_row if choice.text else span.body
    _, _, best_index, best = max(alternatives)
    if any(other.is_alone and other.text != best.text for *_, other in alternatives):
        best = best._replace(
            probabilities={option: value / 2 for option, value in best.probabilities.items()}
        )
    return best, [index for index in span.body if index == best_index or not span.is_printed]


def _find_label_end(segment: TextSegment, slots: Sequence[dict[str, float]]) -> int:
    """In a short row with an illegible label, return the index of the first delimiter. Otherwise return 0."""
    delimiters = (i for i, slot in enumerate(slots[:-2][:5]) if sum(slot.get(c, 0) for c in " .),") > 0.5)
    return next(delimiters, 0) if len(segment.text) <= _MAX_SHORT_ROW_LENGTH else 0


def _remove_opening_bracket(slots: list[dict[str, float]]) -> list[dict[str, float]]:
    characters = [max(slot, key=slot.__getitem__).strip() for slot in slots]
    visible = [index for index, character in enumerate(characters) if character]
    is_bracketed = (
        len(visible) > 1 and characters[visible[0]] in _OPENING_BRACKETS and characters[visible[-1]] in ")]}"
    )
    return slots[visible[0] + 1 :] if is_bracketed else slots


def _remove_prompt_words(segments: Sequence[TextSegment], question: QuestionSpec) -> list[TextSegment]:
    """Remove the printed words around a blank. If the prompt offers words to choose from, keep some."""
    printed = normalize_text(question.prompt).replace(" ", "")

    def is_printed(text: str) -> bool:
        letters = normalize_text(text).replace(" ", "")
        return len(letters) > 2 and fuzz.partial_ratio(letters, printed) >= _MIN_PROMPT_SIMILARITY

    trimmed = []
    for segment in segments:
        words = [word for word in segment.words if not is_printed(word.text)]
        raw = " ".join(word.text for word in words)
        trimmed.append(segment if words == segment.words else replace(segment, words=words, raw=raw))
    offers_words = not question.expects_option and any(
        answer.casefold() in question.prompt.casefold() for answer in question.answers
    )
    return list(segments) if offers_words and not any(segment.words for segment in trimmed) else trimmed


def _count_label_characters(segment: TextSegment, label: LabelHypothesis | None) -> int:
    slots = segment.prefix_distribution[: label.slot_count] if label else []
    return sum(len(max(slot, key=slot.__getitem__).strip(f" {CROSSED_OUT_SYMBOL}")) for slot in slots)


def _merge_regions(regions: Sequence[Region]) -> tuple[Region, ...]:
    """Return one enclosing region for each page of `regions`, which are in page order."""
    groups = groupby(regions, lambda region: region.page)
    return tuple(Region(page, get_enclosing_box([region.box for region in group])) for page, group in groups)


def _join_rows(segments: Sequence[TextSegment], texts: Sequence[str], label_lengths: Sequence[int]) -> str:
    """Join `texts`, one for each segment, without their labels. A label may extend into the next segments."""
    blocks: list[tuple[int, list[str]]] = []
    for segment, text, label_length in zip(segments, texts, label_lengths, strict=True):
        if label_length or not blocks:
            blocks.append((label_length, []))
        if text:
            blocks[-1][1].append(("\n" if segment.starts_row else " ") + text)
    return "\n".join(filter(None, (_strip_label("".join(parts), length) for length, parts in blocks)))


def _strip_label(text: str, label_length: int) -> str:
    """Remove about `label_length` non-space characters from the start of `text`, up to a token boundary.

    The length comes from the prefix distribution, so it can differ from `text` by a character.
    """
    if not label_length:
        return text.strip()
    offsets = [0, *(token.end() for token in islice(_TOKEN.finditer(text), label_length + 1))]
    offset = min(offsets, key=lambda end: (abs(len("".join(text[:end].split())) - label_length), -end))
    return (_LABEL_REMAINDER.sub("", text[offset:]) if offset else text).strip()
