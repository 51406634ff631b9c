"""Remove ruled lines and drawn margins from a page, and keep the writing that crosses them."""

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.preprocessing.components import find_foreground_pixels

_MIN_VERTICAL_LENGTH = 3.6  # in letter heights; no letter has so long a straight stroke
_MIN_HORIZONTAL_LENGTH = 6.0
_MIN_RULE_DARKNESS = 28
_MIN_PRINTED_RULE_PIXELS = 15  # pixels of rule in each column of the page; nobody draws so many


def remove_ruling(mask: Array, darkness: ForegroundImage, letter_height: float) -> Array:
    # A rule drawn lightly is a row of dashes in the mask, and whole only among the fainter shades.
    traces = cv2.bitwise_or(mask, (darkness > _MIN_RULE_DARKNESS).view(np.uint8))
    vertical, horizontal = _find_rules(traces, letter_height)
    shade = _estimate_ruling_darkness(mask, darkness, horizontal, vertical)
    if shade:
        # Printed rules are paler than the pen, so a stroke that runs along one can be told from it.
        pen = (darkness > shade).view(np.uint8)
        # That makes it safe to follow them along shorter runs, round the curl of a photographed page.
        pale = cv2.bitwise_or(_find_straight_runs(traces, int(2.2 * letter_height), vertical=False), vertical)
        pale = cv2.subtract(pale, cv2.dilate(pen, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))))
        mask = _erase_rules(mask, pale, (5, 1))
        vertical, horizontal = _find_rules(pen, letter_height)
        vertical, horizontal = (
            cv2.dilate(rule, np.ones((3, 3), np.uint8)) for rule in (vertical, horizontal)
        )
    mask = _erase_rules(mask, vertical, (1, 9))
    if cv2.countNonZero(horizontal):
        _exclude_strikethroughs(horizontal, mask, letter_height)
    return _erase_rules(mask, horizontal, (9, 1))


def _find_rules(mask: Array, letter_height: float) -> tuple[Array, Array]:
    vertical = _find_straight_runs(mask, int(_MIN_VERTICAL_LENGTH * letter_height), vertical=True)
    return vertical, _find_straight_runs(mask, int(_MIN_HORIZONTAL_LENGTH * letter_height), vertical=False)


def _estimate_ruling_darkness(
    mask: Array, darkness: ForegroundImage, horizontal: Array, vertical: Array
) -> float:
    """Return a darkness above that of the paper's ruling and below the pen's, or zero if there is none."""
    if cv2.countNonZero(horizontal) < _MIN_PRINTED_RULE_PIXELS * mask.shape[1]:
        return 0.0
    x, y = find_foreground_pixels(horizontal)
    x, y = x[::7], y[::7]
    cores = np.max([darkness[(y + step).clip(0, len(darkness) - 1), x] for step in range(-2, 3)], axis=0)
    shade = 1.2 * float(np.median(cores)) + 6
    writing = darkness[cv2.subtract(mask, cv2.max(horizontal, vertical)).view(bool)]
    return shade if writing.size and np.quantile(writing, 0.8) > 1.1 * shade else 0.0


def _find_straight_runs(mask: Array, length: int, vertical: bool) -> Array:
    """Return the ink on runs of at least `length` pixels, which may lean by a degree or two."""
    wide, step = cv2.dilate(mask, np.ones((3, 3), np.uint8)), max(1, length // 10)
    runs = np.zeros(mask.shape, np.uint8)
    # Every few pixels show which rows could hold a run, and only those are searched.
    rows, source, found = (wide.T, mask.T, runs.T) if vertical else (wide, mask, runs)
    samples = cv2.erode(np.ascontiguousarray(rows[:, ::step]), np.ones((1, length // step), np.uint8))
    if (likely := np.flatnonzero(samples.any(axis=1))).size:
        bar = np.ones((1, length | 1), np.uint8)
        found[likely] = cv2.morphologyEx(rows[likely], cv2.MORPH_OPEN, bar) & source[likely]
    return runs


def _exclude_strikethroughs(horizontal: Array, mask: Array, letter_height: float) -> None:
    """A line through the middle of words crosses them out, and the recognizer must see it."""
    outlines, _ = cv2.findContours(cv2.dilate(horizontal, np.ones((3, 3), np.uint8)), cv2.RETR_EXTERNAL, 2)
    boxes = [cv2.boundingRect(outline) for outline in outlines]
    radius = np.arange(2, max(3, int(0.3 * letter_height)))[:, None]
    for left, top, width, height in boxes:
        run = horizontal[top : top + height, left : left + width]
        if width > 0.9 * mask.shape[1] or not run.any():
            continue
        columns = np.flatnonzero(run.any(axis=0))
        above = top + run.argmax(axis=0)[columns] - radius
        below = top + height - 1 - run[::-1].argmax(axis=0)[columns] + radius
        sides = [
            mask[rows.clip(0, len(mask) - 1), left + columns].any(axis=0).mean() for rows in (above, below)
        ]
        if min(sides) > 0.2:
            run[:] = 0


def _erase_rules(mask: Array, rules: Array, bridge: tuple[int, int]) -> Array:
    left, top, width, height = cv2.boundingRect(rules)
    if not width:
        return mask
    radius, mask = max(bridge), mask.copy()
    near = np.s_[max(0, top - radius) : top + height + radius, max(0, left - radius) : left + width + radius]
    rest = cv2.subtract(mask[near], rules[near])
    # Where ink goes on at both sides of a rule, a stroke crosses it.
    mask[near] &= cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones(bridge, np.uint8))
    return mask
