"""Compose a labelled page from blocks of prose, lists, printed questions, tables, formulas and figures."""

import math
from dataclasses import replace
from itertools import pairwise
from random import Random

import cv2
import numpy as np

from inkgrade.segmentation.ink_classes import InkClass
from inkgrade.training.synthesis.page.canvas import (
    PageCanvas,
    make_curve_path,
    make_ellipse_path,
    make_hand_path,
)
from inkgrade.training.synthesis.page.pen import TextStyle, write_text
from inkgrade.training.synthesis.page.stationery import (
    draw_artifacts,
    draw_examiner_marks,
    draw_ruling,
    keep_fragments,
)
from inkgrade.training.synthesis.page.strips import ScriptStrips

CANVAS_SIZE = 576


def sample_line_height(random: Random) -> float:
    """In pixels of the network's input. A line of a booklet is about 28."""
    low, high = (17, 44) if random.random() < 0.86 else (44, 120)
    return math.exp(random.uniform(math.log(low), math.log(high)))


def compose_page(strips: ScriptStrips, random: Random) -> PageCanvas:
    composer = _Composer(strips, random)
    canvas, height = composer.canvas, composer.hand.line_height
    is_blank = random.random() < 0.08
    first_rule = composer.y + height * random.uniform(0.1, 0.42)
    if not is_blank:
        composer.fill_page()
    if random.random() < (0.7 if is_blank else 0.25):
        reverse = _Composer(strips, random)
        reverse.fill_page()
        mirrored = cv2.GaussianBlur(reverse.canvas.darkness[:, ::-1], (0, 0), random.uniform(0.4, 1.6))
        level = composer.hand.level / reverse.hand.level * random.uniform(0.06, 0.42)
        if random.random() < 0.25:
            # A photocopier keeps only dark fragments of the other side.
            mirrored, level = keep_fragments(mirrored, random), random.uniform(0.4, 1)
        canvas.draw_image(mirrored, 0, 0, InkClass.SHOW_THROUGH, level)
    draw_ruling(canvas, random, first_rule, composer.pitch, composer.left - random.uniform(2, 12))
    draw_artifacts(canvas, random)
    if random.random() < 0.35:
        draw_examiner_marks(canvas, random, height)
    return canvas


class _Composer:
    """Each `_add_*` method draws one block and moves `y`, the center of the next row, below it."""

    def __init__(self, strips: ScriptStrips, random: Random) -> None:
        self.canvas, self.random = PageCanvas.create_blank(CANVAS_SIZE), random
        height = sample_line_height(random)
        self.hand = TextStyle(
            random.choice(strips.handwriting),
            InkClass.HANDWRITING,
            height,
            level=random.uniform(0.14, 0.5) if random.random() < 0.25 else random.uniform(0.5, 1.2),
            scale_x=random.uniform(0.75, 1.3),
            slope=random.gauss(0, 0.025) * (random.random() < 0.4),
            thickening=random.choice((0, 0, 0, 1, 2, 3)),
        )
        self.short = replace(self.hand, pool=random.choice(strips.short_answers))
        self.formula = replace(self.hand, pool=strips.formulas, ink_class=InkClass.FORMULA)
        print_height = max(13, height * random.uniform(0.5, 1.2))
        self.printed = TextStyle(
            random.choice(strips.printed), InkClass.PRINT, print_height, random.uniform(0.5, 1.1)
        )
        self.label = replace(self.printed, pool=strips.printed_labels, thickening=random.choice((0, 0, 2)))
        self.pitch = height * random.choice((random.uniform(0.72, 1.15), random.uniform(0.9, 1.9)))
        self.left, self.right = (
            random.uniform(0, 170),
            CANVAS_SIZE - random.choice((0, random.uniform(0, 150))),
        )
        self.y = random.uniform(0, 110)
        self.is_right_to_left = strips.is_right_to_left

    def fill_page(self) -> None:
        random = self.random
        blocks = (
            *(self._add_prose, self._add_list, self._add_printed_prose, self._add_printed_questions),
            *(self._add_table, self._add_figure, self._add_formulas),
        )
        weights = random.choice(
            [(8, 1.2, 0.3, 0, 0.9, 1, 0.7)] * 4
            + [
                (1, 8, 0.2, 0, 0.3, 0, 2),
                (1, 0.3, 3, 5, 2, 0.3, 0),
                (0, 0, 1, 0, 0, 0, 0),
                (0.3, 0, 2, 3, 0, 0, 0),
            ]
        )
        bottom = CANVAS_SIZE * (1 if random.random() < 0.8 else random.uniform(0.2, 0.8))
        if self.y > 50 and random.random() < 0.7:
            self._add_running_head(self.y - max(30, 1.3 * self.pitch))
        if random.random() < 0.3:
            bottom = min(bottom, CANVAS_SIZE - 190)
            footer_y = CANVAS_SIZE - random.uniform(45, 70)
        else:
            footer_y = 0
        while self.y < bottom:
            random.choices(blocks, weights)[0]()
            self.y += self.pitch * random.choice((0, 0, 0, 1, 1, 2))

        if self.y < footer_y:
            self._add_running_head(footer_y)

    def _add_running_head(self, y: float) -> None:
        random = self.random
        for left, right in pairwise(np.linspace(20, CANVAS_SIZE, random.randint(2, 5)).tolist()):
            height = max(13, self.label.line_height * random.choice((0.8, 1, 1, 1.5, 2.2)))
            style = replace(
                random.choice((self.label, self.label, self.printed)),
                line_height=height,
                level=random.uniform(0.25, 1.1),
            )
            self._write_row(style, random.uniform(left, (left + right) / 2), right - 30, y - 0.2 * height, 1)

    def _write_row(
        self, style: TextStyle, left: float, right: float, y: float, max_strip_count: int = 12
    ) -> float:
        y += self.random.gauss(0, 0.03 * style.line_height)
        return write_text(self.canvas, self.random, style, left, right, y, max_strip_count)

    def _add_prose(self) -> None:
        random, height = self.random, self.hand.line_height
        if random.random() < 0.5 and self.left > 1.5 * height:
            self._write_row(
                self.short, max(0, self.left - height * random.uniform(1.5, 4)), self.left - 4, self.y, 1
            )
        gutter = random.uniform(0.3, 0.7) * CANVAS_SIZE if random.random() < 0.1 else None
        row_count = random.randint(1, 7)
        for row in range(row_count):
            indent = random.uniform(0, height * (3 if random.random() < 0.25 else 0.4))
            slack = random.uniform(0, 0.8 * (self.right - self.left) if row == row_count - 1 else 2 * height)
            if self.is_right_to_left:
                indent, slack = slack, indent
            left, right = self.left + indent, self.right - slack
            if gutter:
                self._write_row(self.hand, left, gutter - height * random.uniform(0.7, 2), self.y)
                left = max(left, gutter + 0.7 * height)
            self._write_row(self.hand, left, right, self.y)
            self.y += self.pitch

    def _add_list(self) -> None:
        random = self.random
        columns = np.linspace(self.left, self.right, random.choice((2, 2, 3, 4))).tolist()
        gap, step = self.hand.line_height * random.uniform(0.5, 3), random.choice((1, 1, 2))
        for _ in range(random.randint(2, 8)):
            for left, right in pairwise(columns):
                end = self._write_row(self.short, left + random.uniform(0, 8), right - gap, self.y, 1)
                if random.random() < 0.5:
                    style = random.choice((self.short, self.short, self.hand))
                    self._write_row(
                        style, end + gap, right - random.uniform(0.1, 0.5) * (right - left), self.y, 1
                    )
            self.y += step * self.pitch

    def _add_printed_prose(self) -> None:
        pitch = self.printed.line_height * self.random.uniform(0.8, 1.4)
        for _ in range(self.random.randint(1, 6)):
            style = self.random.choice((self.printed,) * 4 + (self.label,))
            self._write_row(style, self.left, self.right - self.random.choice((0, 0, 30, 200)), self.y)
            self.y += pitch
        self.y += max(0, self.pitch - pitch)

    def _add_printed_questions(self) -> None:
        random, height = self.random, self.hand.line_height
        for _ in range(random.randint(1, 5)):
            if self.left > 50 and random.random() < 0.7:
                self._write_row(self.label, self.left - random.uniform(30, 50), self.left - 5, self.y, 1)
            start = self._write_row(
                self.printed, self.left, random.uniform(self.left + 40, self.right - 60), self.y
            )
            start += random.uniform(0.3, 2) * height
            end = min(self.right, start + height * random.uniform(1.5, 7))
            under = self.y + 0.3 * self.printed.line_height
            if random.random() < 0.7:
                self.canvas.draw_paths(
                    [np.array([(start, under), (end, under)])], InkClass.RULE, self.printed.level
                )
            if random.random() < 0.75:
                style = random.choice((self.hand, self.short))
                self._write_row(
                    style, start + 0.2 * height, end, self.y - random.uniform(0, 0.25) * height, 1
                )
            if random.random() < 0.6:
                self._write_row(self.printed, end + 0.4 * height, self.right, self.y, 1)
            self.y += max(self.pitch, 1.1 * height)

    def _add_formulas(self) -> None:
        style = replace(self.formula, line_height=self.hand.line_height * self.random.uniform(1, 1.5))
        for _ in range(self.random.randint(1, 4)):
            self.y += self.pitch / 2
            self._write_row(
                style, self.left + self.random.uniform(0, 120), self.right, self.y, self.random.randint(1, 2)
            )
            self.y += 1.5 * self.pitch

    def _add_table(self) -> None:
        random, is_printed = self.random, self.random.random() < 0.4
        widths = np.cumsum([0, *(random.choice((1, 2, 4)) for _ in range(random.randint(1, 5)))])
        xs = (
            self.left + widths / widths[-1] * (self.right - self.left - 10) * random.uniform(0.6, 1)
        ).tolist()
        styles = [
            random.choice(
                (self.hand, self.hand, self.short, *[self.printed, self.printed, self.label] * is_printed)
            )
            for _ in xs
        ]
        ys = [self.y]
        for _ in range(random.randint(2, 9)):
            row_count = random.choice((1, 1, 2, 3))
            for (left, right), style in zip(pairwise(xs), styles, strict=False):
                for row in range(random.randint(random.random() < 0.85, row_count)):
                    margin = random.uniform(3, 0.15 * (right - left) + 3)
                    end = right - random.uniform(3, 0.4 * (right - left) + 3)
                    self._write_row(
                        replace(style, slope=0), left + margin, end, ys[-1] + (row + 0.65) * self.pitch, 2
                    )
            ys.append(ys[-1] + (row_count + 0.3) * self.pitch)
        borders = [[(x, ys[0]), (x, ys[-1])] for x in xs] + [[(xs[0], y), (xs[-1], y)] for y in ys]
        wobble = 0 if is_printed else random.uniform(0, 1.5)
        paths = [make_hand_path(random, border, wobble) for border in borders]
        level = (self.printed if is_printed else self.hand).level * random.uniform(0.5, 1)
        self.canvas.draw_paths(paths, InkClass.TABLE, level)
        self.y += self.pitch * math.ceil((ys[-1] - self.y) / self.pitch + 0.6)

    def _add_figure(self) -> None:
        random, height = self.random, self.hand.line_height
        row_count = random.randint(4, 9)
        top, bottom = self.y + height, self.y + (row_count - 2) * self.pitch
        nodes: list[tuple[float, float, float]] = []
        paths = []
        for _ in range(random.randint(3, 9)):
            x, y = random.uniform(self.left + 50, self.right - 50), random.uniform(top, bottom)
            radius = height * random.uniform(1, 3)
            if any(abs(x - u) < radius + r + height and abs(y - v) < 2.2 * height for u, v, r in nodes):
                continue
            kind, half = random.random(), height * random.uniform(0.6, 1)
            if kind < 0.45:
                signs = ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1))
                corners = [(x + i * radius, y + j * half) for i, j in signs]
                paths.append(make_hand_path(random, corners, random.uniform(0, 1.2)))
            elif kind < 0.7:
                paths.append(make_ellipse_path(random, (x, y), (radius * 1.1, half * 1.2)))
            if random.random() < 0.85:
                self._write_row(self.hand, x - 0.8 * radius, x + 0.8 * radius, y, 1)
            nodes.append((x, y, radius))
        for (x, y, radius), (u, v, other_radius) in pairwise(nodes):
            direction = np.array([u - x, v - y]) / math.hypot(u - x, v - y)
            start, end = (x, y) + direction * (radius, height), (u, v) - direction * (other_radius, height)
            paths.append(make_curve_path(random, tuple(start), tuple(end), random.choice((0.01, 0.01, 0.2))))
            side = direction[::-1] * (1, -1) * height / 6
            paths.append(
                np.array([end - direction * height / 3 + side, end, end - direction * height / 3 - side])
            )
        if random.random() < 0.4:
            # A free drawing: a graph, an organ or a geometrical construction.
            x = random.uniform(self.left + 60, self.right - 60)
            points = [
                (x + random.gauss(0, 60), random.uniform(top - height, bottom + height)) for _ in range(9)
            ]
            bend = random.choice((0.005, 0.3))
            paths += [
                make_curve_path(random, a, b, bend) for a, b in pairwise(points[: random.randint(4, 9)])
            ]
        self.canvas.draw_paths(paths, InkClass.FIGURE, self.hand.level * random.uniform(0.4, 1))
        self.y += row_count * self.pitch
