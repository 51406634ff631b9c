"""A question's rubric: its points and deductions, and the mark that a set of ticks gives."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from inkgrade.marking.language.grammar import parse_text
from inkgrade.marking.language.tokens import quote_text
from inkgrade.marking.question import Question, RubricPoint
from inkgrade.marking.scores import RubricTick
from inkgrade.messages import Message, join_messages

_ITEM_COUNT = re.compile(r"\b(?:any|list|name|give|state|mention|write|ఏవైనా|ఏవేని|ఏవైన)\s(?:\S+\s){0,3}?(\d)\s")
_MAX_QUOTED_LENGTH = 100


class RubricItem(NamedTuple):
    point: RubricPoint
    marks: float  # negative for a deduction

    @property
    def wording(self) -> str:
        return self.point.wordings[0]

    @property
    def is_deduction(self) -> bool:
        return self.marks < 0


class Rubric(NamedTuple):
    items: tuple[RubricItem, ...]  # the points, then the deductions
    required_count: int  # how many points earn full marks; 0 means all
    max_marks: float

    def compute_score(self, fractions: Sequence[float]) -> float:
        """Return the fraction of `max_marks` for an answer that has `fractions` of the `items`."""
        weighted = [
            (item, item.marks * fraction) for item, fraction in zip(self.items, fractions, strict=True)
        ]
        earned = sorted((marks for item, marks in weighted if not item.is_deduction), reverse=True)
        # A rubric of deductions alone starts from full marks.
        credit = min(self.max_marks, sum(earned[: self.required_count or None])) if earned else self.max_marks
        return max(0.0, credit + sum(marks for item, marks in weighted if item.is_deduction)) / self.max_marks

    def build_ticks(self, ticked_indices: Iterable[int]) -> tuple[RubricTick, ...]:
        indices = set(ticked_indices)
        return tuple(
            RubricTick(item.wording, index in indices, item.is_deduction)
            for index, item in enumerate(self.items)
        )

    def find_ticked_indices(self, ticks: Iterable[RubricTick]) -> list[int]:
        wordings = {tick.wording for tick in ticks if tick.is_ticked}
        return [index for index, item in enumerate(self.items) if item.wording in wordings]


@lru_cache(maxsize=256)
def build_rubric(question: Question) -> Rubric:
    """Use the key's points or, if it lists none, the parts of the first model answer."""
    points, required_count = question.points, question.required_point_count
    if not points and question.answers:
        wordings: Sequence[str] = question.answers[:1]
        if question.is_free_text or question.is_manual:
            parts = map(trim_part, split_model_answer(question.answers[0]))
            wordings = list(dict.fromkeys(parts)) or wordings
        points = tuple(RubricPoint((wording,)) for wording in wordings)
        prompt_count = find_required_item_count(question.prompt)
        required_count = prompt_count if prompt_count < len(points) else 0
    unweighted_count = sum(not point.marks for point in points)
    if required_count:
        default_marks = question.marks / required_count
    else:
        default_marks = (question.marks - sum(point.marks or 0 for point in points)) / max(
            1, unweighted_count
        )
    items = tuple(
        RubricItem(point, point.marks or default_marks) for point in (*points, *question.deductions)
    )
    return Rubric(items, required_count, question.marks)


def compute_ticked_marks(question: Question, ticked_indices: Iterable[int]) -> float:
    rubric = build_rubric(question)
    fractions = [float(tick.is_ticked) for tick in rubric.build_ticks(ticked_indices)]
    return question.round_to_step(rubric.compute_score(fractions))


def explain_ticks(ticks: Sequence[RubricTick]) -> str:
    """Return the reason for a mark that a grader gave by ticking."""

    def quote_wordings(is_ticked: bool, is_deduction: bool) -> list[str]:
        return [
            quote_text(tick.wording, _MAX_QUOTED_LENGTH)
            for tick in ticks
            if (tick.is_ticked, tick.is_deduction) == (is_ticked, is_deduction)
        ]

    sentences = []
    if credited := quote_wordings(True, False):
        sentences.append(Message("rubric.points_credited", points=credited))
    if missing := quote_wordings(False, False):
        sentences.append(Message("rubric.points_not_credited", points=missing))
    if deducted := quote_wordings(True, True):
        sentences.append(Message("rubric.marks_deducted", points=deducted))
    return join_messages(sentences)


def split_model_answer(text: str) -> list[str]:
    """Return the sentences or list items of `text` that have words, with their separators."""
    comma_count = len(re.findall(r"[,،]\s", text))
    is_list = comma_count >= 2 and len(text.split()) <= 4.5 * (comma_count + 1)
    boundary = r"(?<=[;؛\n•])|(?<=\w{3}[.।۔]\s)|(?<=[\u0c00-\u0c7f]{3}\.\s)"
    if is_list:
        boundary += r"|(?<=[,،]\s)(?![^()]*\))"
    return [segment for segment in re.split(boundary, text) if parse_text(segment).forms]


def trim_part(segment: str) -> str:
    return re.sub(r"^(?:and|or) ", "", segment.strip(" \n,،;؛.•"))


def find_required_item_count(prompt: str) -> int:
    """Return 2 for "Name any two metals", and 0 if `prompt` asks for no number of items."""
    match = _ITEM_COUNT.search(" ".join(parse_text(prompt).forms) + " ")
    return int(match[1]) if match else 0
