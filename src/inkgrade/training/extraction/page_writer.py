"""Lay out rows of text as simulated page readings, and record the role of each word."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from inkgrade.common.geometry import Box, get_enclosing_box
from inkgrade.document import Line, LineKind, Page, PageRegion, Word, compute_mean_confidence
from inkgrade.extraction.sequence.states import Role
from inkgrade.training.extraction.misreads import (
    Slot,
    generate_noise,
    misread_symbols,
    misread_text,
    spell_slots,
)

PAGE_WIDTH, PAGE_HEIGHT = 1000, 1400
_PREFIX_LENGTH = 14  # as in the line recognizer


class Annotation(NamedTuple):
    role: Role
    state: int = 0  # of the question that an answer role or a label belongs to


class TextItem(NamedTuple):
    x: float  # negative: directly after the previous item of the row
    text: str  # empty for ink that is crossed out or unreadable
    annotation: Annotation
    is_printed: bool = False
    is_symbolic: bool = False  # a label or an option, which is read without the language model's help


@dataclass
class _Run:
    """Items with no wide gap between them, which become one segment."""

    x: float
    end: float
    kind: LineKind  # as classified
    is_printed: bool
    slots: list[Slot] = field(default_factory=list)
    tokens: list[tuple[str, Annotation]] = field(default_factory=list)


class PageWriter:
    """Draws the writer's hand and the recognizer's quality at random. Coordinates run left to right."""

    def __init__(self, random: Random, script: str) -> None:
        self.random, self.script = random, script
        self.is_clean = random.random() < 0.2
        self.character_width = random.uniform(11, 24)
        self.row_spacing = random.uniform(42, 78)
        self.row_height = self.row_spacing * random.uniform(0.5, 1.05)
        self.error_rate = 0.0 if self.is_clean else random.choice([0.02, 0.05, 0.1, 0.15, 0.25, 0.45])
        self.symbol_error_rate = (
            0.0 if self.is_clean else random.choice([0.02, 0.05, 0.1, 0.2, self.error_rate])
        )
        self.noise_rate = 0.0 if self.is_clean else random.choice([0, 0.02, 0.05, 0.15, 0.3])
        self.print_error_rate = 0.0 if self.is_clean else random.choice([0, 0.05, 0.2, 0.35])
        # Neat handwriting is often classified as print.
        self.neatness = random.choice([0.1, 0.4, 0.8, 1, 1]) if random.random() < 0.2 else self.noise_rate / 8
        self.top, self.bottom = random.uniform(30, 240), random.uniform(1180, 1370)
        self.on_page_start: Callable[[], None] = lambda: None
        self.on_page_end: Callable[[], None] = lambda: None
        self.pages: list[Page] = []
        self.annotations: list[dict[Box, Annotation]] = []  # for each page, by the box of a word or other ink
        self.y = 0.0
        self._is_page_open = False

    def start_page(self) -> None:
        self.finish_page()
        scale = 0 if self.is_clean else self.random.choice([0.3, 1, 2])
        self._offset = self.random.gauss(0, 10) * scale, self.random.gauss(0, 5) * scale
        self._slope = self.random.gauss(0, 0.01) * scale
        self._lines: list[tuple[float, Line]] = []
        self._figures: list[Box] = []
        self.annotations.append({})
        self._is_page_open, self.y = True, self.top
        self.on_page_start()

    def finish_page(self) -> None:
        if not self._is_page_open:
            return
        self.on_page_end()
        self._is_page_open = False
        lines = tuple(line for _, line in sorted(self._lines, key=lambda entry: entry[0]))
        confidence = compute_mean_confidence([word for line in lines for word in line.words])
        regions = []
        if not self.is_clean and self.random.random() < 0.3:
            left, top = self.random.randrange(500), self.random.randrange(900)
            regions.append(
                PageRegion(
                    "table", (left, top, left + self.random.randrange(900), top + self.random.randrange(1200))
                )
            )
        self.pages.append(
            Page(
                "synthetic",
                len(self.pages) + 1,
                PAGE_WIDTH,
                PAGE_HEIGHT,
                self.script,
                confidence,
                lines,
                tuple(self._figures),
                regions=tuple(regions),
            )
        )

    def reserve_rows(self, row_count: float) -> None:
        """Start a new page unless `row_count` rows fit on this one."""
        if not self._is_page_open or self.y + row_count * self.row_spacing > self.bottom:
            self.start_page()

    def skip_rows(self, row_count: float) -> None:
        self.y += row_count * self.row_spacing

    def write_row(self, *items: TextItem) -> None:
        self.reserve_rows(1)
        self.place_items(self.y, *items)
        if self.random.random() < self.noise_rate:
            self.place_noise(self.y + self.random.uniform(-0.5, 0.5) * self.row_spacing)
        self.skip_rows(1 if self.is_clean else self.random.uniform(0.88, 1.12))

    def place_noise(self, y: float) -> None:
        """Add a speck, an examiner's mark or a scrap of the facing page, which is in no answer."""
        x = self.random.choice(
            [0, self.random.uniform(0, 120), self.random.uniform(0, 950), self.random.uniform(880, 970)]
        )
        text = self.random.choice(
            ["", generate_noise(self.random), generate_noise(self.random), str(self.random.randint(1, 9))]
        )
        is_printed = self.random.random() < 0.2
        self.place_items(
            y, TextItem(x, text, Annotation(Role.HEADER), is_printed), confidence=self.random.random() ** 2
        )

    def place_figure(self, box: tuple[float, float, float, float], annotation: Annotation) -> None:
        self._figures.append(self._annotate_box(*box, annotation))

    def place_items(self, y: float, *items: TextItem, confidence: float | None = None) -> None:
        runs: list[_Run] = []
        for item in items:
            slots, text = self._misread_item(item)
            end = runs[-1].end if runs else 0
            x = max(item.x + (0 if self.is_clean else self.random.gauss(0, 2 if item.is_printed else 6)), end)
            is_flipped = self.random.random() < (self.print_error_rate if item.is_printed else self.neatness)
            if not item.is_printed and max(len(other.text) for other in items) < 7:  # a short row seldom is
                is_flipped &= self.random.random() < 0.3
            kind: LineKind = "printed" if item.is_printed != is_flipped else "handwritten"
            is_joined = bool(runs and text and runs[-1].tokens) and x - end < 1.3 * self.row_height
            if not is_joined or (kind != runs[-1].kind and len(runs[-1].tokens) > 1):
                runs.append(_Run(x, x, kind, item.is_printed))
            run = runs[-1]
            run.slots += [*slots, {" ": 1.0}]
            run.tokens += [(token, item.annotation) for token in text.split()]
            run.end = x + (len(text) + 1) * self._get_character_width(item.is_printed)
            if not run.tokens:
                run.end += self.random.uniform(10, 120)
                self._add_wordless_line(run, y, item.annotation)
        for run in runs:
            if run.tokens:
                self._add_line(run, y, confidence)

    def wrap_text(self, text: str, width: float, is_printed: bool = False) -> list[str]:
        """Split `text` into rows that fit into `width`."""
        length = max(8, int(width / self._get_character_width(is_printed)))
        return [row.strip() for row in re.findall(rf".{{1,{length}}}(?:\s|$)|\S+", text)] or [""]

    def _get_character_width(self, is_printed: bool) -> float:
        return self.character_width * (0.6 if is_printed else 1)

    def _misread_item(self, item: TextItem) -> tuple[list[Slot], str]:
        if item.is_symbolic and item.text:
            slots = misread_symbols(
                self.random, item.text, self.symbol_error_rate * (0.6 if item.is_printed else 1)
            )
            return slots, spell_slots(slots).strip()
        text = misread_text(
            self.random, item.text, self.error_rate * self.random.uniform(0, 0.6 if item.is_printed else 2)
        ).strip()
        slots = [{character: 1.0} for character in text[:_PREFIX_LENGTH]]
        if slots and self.random.random() < self.error_rate:
            slots[0] = {text[0]: 0.8, self.random.choice("123456789"): self.random.uniform(0.01, 0.3)} | {
                text[0]: 0.8
            }
        return slots, text

    def _add_wordless_line(self, run: _Run, y: float, annotation: Annotation) -> None:
        box = self._annotate_box(run.x, y, run.end, y + self.row_height, annotation)
        crossed_out = (box,) * (self.random.random() < 0.6)
        self._lines.append((y, Line("", self.script, 0.0, _to_polygon(box), (), "", crossed_out)))

    def _add_line(self, run: _Run, y: float, confidence: float | None) -> None:
        random = self.random
        height = (
            self.row_height
            * (random.uniform(0.55, 1) if run.is_printed else 1)
            * (1 if self.is_clean else random.uniform(0.75, 1.25))
        )
        top = y + (self.row_height - height) / 2
        width = (run.end - run.x) / sum(len(token) + 1 for token, _ in run.tokens)
        if confidence is None:
            confidence = (
                0.95
                if self.is_clean
                else 1 - min(0.95, random.uniform(0, 4) * self.error_rate + random.random() ** 4 / 2)
            )
        if len(run.tokens) < 3 and random.random() < 2 * self.error_rate:
            confidence = random.random() * confidence
        words: list[Word] = []
        x = run.x
        for token, annotation in run.tokens:
            box = self._annotate_box(x, top, x + len(token) * width, top + height, annotation)
            words.append(
                Word(token, confidence, box, () if words else tuple(run.slots[:-1][:_PREFIX_LENGTH]))
            )
            x += (len(token) + 1) * width
        text, box = " ".join(word.text for word in words), get_enclosing_box([word.box for word in words])
        crossed_out = (words[-1].box,) * (random.random() < self.noise_rate / 2)
        self._lines.append(
            (
                y,
                Line(
                    text, self.script, confidence, _to_polygon(box), tuple(words), text, crossed_out, run.kind
                ),
            )
        )

    def _annotate_box(
        self, left: float, top: float, right: float, bottom: float, annotation: Annotation
    ) -> Box:
        """Apply the page's offset, skew and direction, and record `annotation` for the resulting box."""
        shift_x = self._offset[0] - self._slope * (top - PAGE_HEIGHT / 2)
        shift_y = self._offset[1] + self._slope * (left - PAGE_WIDTH / 2)
        left, right = (min(max(x + shift_x, 0), PAGE_WIDTH) for x in (left, right))
        if self.script == "Arab":
            left, right = PAGE_WIDTH - right, PAGE_WIDTH - left
        box = int(left), int(top + shift_y), int(right), int(bottom + shift_y)
        self.annotations[-1][box] = annotation
        return box


def _to_polygon(box: Box) -> tuple[tuple[int, int], ...]:
    left, top, right, bottom = box
    return (left, top), (right, top), (right, bottom), (left, bottom)
