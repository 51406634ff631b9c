"""Give each word of a line a box after a person has corrected the line's text."""

import unicodedata
from dataclasses import replace
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

from inkgrade.common.geometry import Box, get_enclosing_box, rotate_box
from inkgrade.document import Line, Page, Word, compute_mean_confidence
from inkgrade.reading.script.direction import is_latin, is_right_to_left, reorder_runs
from inkgrade.reading.script.text_script import detect_text_script


def align_words(page: Page) -> Page:
    """Return `page` with the `words` of each line rebuilt to match its `text`."""
    lines = tuple(_align_line(line, page) for line in page.lines)
    if lines == page.lines:
        return page
    confidence = compute_mean_confidence([word for line in lines for word in line.words])
    return replace(
        page, lines=lines, script=detect_text_script(line.text for line in lines), confidence=confidence
    )


def _align_line(line: Line, page: Page) -> Line:
    texts, recognized_texts = (
        unicodedata.normalize("NFC", line.text).split(),
        [word.text for word in line.words],
    )
    if texts == recognized_texts:
        return line
    script = detect_text_script(texts)
    if len(texts) == len(recognized_texts):
        boxes = [word.box for word in line.words]
    else:
        boxes = _divide_line_box(texts, line, page, is_right_to_left(script))
    # Corrected words get confidence 1. Unchanged words keep the recognizer's confidence.
    words = [
        Word(text, 1.0, box, is_printed=line.kind == "printed")
        for text, box in zip(texts, boxes, strict=True)
    ]
    for source_start, target_start, length in Levenshtein.editops(
        recognized_texts, texts
    ).as_matching_blocks():
        for word, index in zip(
            line.words[source_start : source_start + length],
            range(target_start, target_start + length),
            strict=True,
        ):
            words[index] = replace(words[index], confidence=word.confidence, is_printed=word.is_printed)
    return replace(
        line,
        text=" ".join(texts),
        script=script,
        confidence=compute_mean_confidence(words),
        words=tuple(words),
    )


def _divide_line_box(texts: list[str], line: Line, page: Page, right_to_left: bool) -> list[Box]:
    """Return a box for each of `texts`, with a width proportional to its length."""
    size = (page.width, page.height)
    upright_size = size[::-1] if page.rotation % 2 else size
    left, top, right, bottom = rotate_box(
        get_enclosing_box([w.box for w in line.words] or [line.box]), size, page.rotation
    )
    order = list(range(len(texts)))
    if right_to_left:
        order = reorder_runs(order, lambda index: is_latin(texts[index]))
    ends = list(accumulate(len(texts[index]) + 1 for index in order))
    boxes = {}
    for index, end in zip(order, ends, strict=True):
        start, stop = (
            left + round((right - left) * offset / (ends[-1] - 1))
            for offset in (end - 1 - len(texts[index]), end - 1)
        )
        boxes[index] = rotate_box((start, top, stop, bottom), upright_size, -page.rotation)
    return [boxes[index] for index in range(len(texts))]
