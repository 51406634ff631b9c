"""Convert between the visual order that recognizers emit and the logical order in which text is stored."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeVar

from bidi.algorithm import get_display
from fontTools.unicodedata import script_horizontal_direction

T = TypeVar("T")

MIRRORED_BRACKETS = str.maketrans("()[]<>", ")(][><")  # in right-to-left text, "(" is displayed as ")"
_ARABIC_LETTER_MARK = "\u061c"


def is_right_to_left(script: str) -> bool:
    """`script` is any ISO 15924 code."""
    return bool(script_horizontal_direction(script, "LTR") == "RTL")


def reorder_word(word: str) -> str:
    """Convert a right-to-left `word` from logical to visual order, or back. Numbers keep their direction."""
    # An Arabic context determines how `12-3` and `5%` are laid out.
    return str(get_display(_ARABIC_LETTER_MARK + word, base_dir="R")).replace(_ARABIC_LETTER_MARK, "")


def reorder_runs(items: Sequence[T], is_left_to_right: Callable[[T], bool]) -> list[T]:
    """Reverse `items`, but keep the order within each run of left-to-right items."""
    runs = [list(run) if forward else list(run)[::-1] for forward, run in groupby(items, is_left_to_right)]
    return [item for run in reversed(runs) for item in run]


def is_latin(word: str) -> bool:
    return word.isascii() and any(map(str.isalpha, word))


def reorder_line(line: str) -> str:
    return " ".join(reorder_word(word) for word in reorder_runs(line.split(), is_latin))
