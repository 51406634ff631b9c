"""Combine and filter the results of recognizers into one line."""

import math
from collections.abc import Sequence
from dataclasses import replace

from inkgrade.common.geometry import Box, get_box_center, get_enclosing_box, is_center_inside
from inkgrade.document import Line, Word, compute_mean_confidence
from inkgrade.reading.script.text_script import detect_text_script

_MIN_MERGED_WORD_CONFIDENCE = 0.8
_MIN_FIGURE_LABEL_CONFIDENCE = 0.6


def merge_other_script_words(line: Line, candidates: Sequence[Line]) -> Line:
    """Replace crossed-out words of a Latin `line` with confident non-Latin words from `candidates`."""
    recovered = [
        word
        for candidate in candidates
        if candidate.script != "Latn"
        for word in candidate.words
        if word.confidence > _MIN_MERGED_WORD_CONFIDENCE and len(word.text) > 2
        if detect_text_script([word.text]) == candidate.script
        and is_center_inside(word.box, line.crossed_out)
    ]
    if not recovered or line.script != "Latn":
        return line
    # The polygon's first corner is the start of the line at any rotation.
    words = sorted(
        [*line.words, *recovered], key=lambda word: math.dist(line.polygon[0], get_box_center(word.box))
    )
    return replace(
        line,
        text=" ".join(word.text for word in words),
        words=tuple(words),
        confidence=compute_mean_confidence(words),
        crossed_out=tuple(
            box
            for box in line.crossed_out
            if not any(is_center_inside(word.box, [box]) for word in recovered)
        ),
    )


def join_word_lines(line: Line, parts: Sequence[Line]) -> Line:
    """Give `line` the words of `parts`, which are in visual order and were recognized separately."""
    words = tuple(word for part in parts for word in part.words)
    return replace(
        line,
        text=" ".join(word.text for word in words),
        script=max(parts, key=lambda part: len(part.text)).script,
        confidence=compute_mean_confidence(words),
        words=words,
        raw=" ".join(part.raw for part in parts if part.raw),
        crossed_out=tuple(box for part in parts for box in part.crossed_out),
    )


def merge_into_one_word(line: Line) -> Line:
    """For an image of one word: writers leave gaps inside words that are as wide as spaces."""
    if len(line.words) < 2:
        return line
    text = "".join(word.text for word in line.words)
    box = get_enclosing_box([word.box for word in line.words])
    word = Word(text, min(word.confidence for word in line.words), box)
    return replace(line, text=text, words=(word,), raw=line.raw.replace(" ", ""))


def suppress_figure_text(line: Line, figures: Sequence[Box]) -> Line:
    """Clear `line` if it is a figure, or a stroke inside one, recognized as one or two characters."""
    is_figure = any(is_center_inside(figure, [line.box]) for figure in figures)
    is_stroke = line.confidence < _MIN_FIGURE_LABEL_CONFIDENCE and is_center_inside(line.box, figures)
    return (
        replace(line, text="", raw="", words=()) if (is_figure or is_stroke) and len(line.text) <= 2 else line
    )
