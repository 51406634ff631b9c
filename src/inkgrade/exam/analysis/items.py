"""Classical item analysis: each question's difficulty, discrimination and distractors."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import correlation, fmean

from natsort import natsorted

from inkgrade.exam.analysis.responses import Response, StudentResponses
from inkgrade.marking.key import Key, Question
from inkgrade.marking.rules.options import find_option_texts, parse_selection
from inkgrade.messages import Message

_GROUP_FRACTION = 0.27  # of the students, in each of the upper and lower groups
_MIN_STUDENT_COUNT = 5
_MIN_STUDENT_COUNT_FOR_ADVICE = 20
_MIN_DISCRIMINATION = 0.2
_HARD_DIFFICULTY, _EASY_DIFFICULTY = 0.2, 0.9


@dataclass(frozen=True)
class OptionCount:
    option: str
    is_correct: bool
    count: int
    upper_count: int
    lower_count: int


@dataclass(frozen=True)
class ItemAnalysis:
    question: Question
    student_count: int
    blank_count: int
    difficulty: float | None  # the mean fraction of the marks earned, so a higher value is easier
    discrimination: float | None  # the upper group's mean fraction minus the lower group's
    correlation: float | None  # Pearson's, of the mark with the total of the other questions
    options: tuple[OptionCount, ...]  # of a choice question
    advice: str


def analyze_items(key: Key, students: Sequence[StudentResponses]) -> list[ItemAnalysis]:
    """Return an analysis for each row of `key` that is not dropped."""
    samples: defaultdict[tuple[str, str], list[tuple[float, Response]]] = defaultdict(list)
    for student in students:
        for response in student.responses:
            samples[response.question.id, response.question.paper_set].append((student.total, response))
    return [_analyze_item(row, samples[row.id, row.paper_set]) for row in key.rows if not row.dropped]


def _analyze_item(question: Question, sample: Sequence[tuple[float, Response]]) -> ItemAnalysis:
    responses = [response for _, response in sample]
    upper, lower = _select_extreme_groups(sample)
    difficulty = _compute_mean_fraction(responses) if responses else None
    discrimination = _compute_mean_fraction(upper) - _compute_mean_fraction(lower) if upper else None
    options = _count_options(question, responses, upper, lower) if question.expects_option else ()
    has_advice = len(sample) >= _MIN_STUDENT_COUNT_FOR_ADVICE
    return ItemAnalysis(
        question=question,
        student_count=len(sample),
        blank_count=sum(response.is_blank for response in responses),
        difficulty=difficulty,
        discrimination=discrimination,
        correlation=_correlate_with_rest(sample),
        options=options,
        advice=_select_advice(difficulty or 0.0, discrimination, options) if has_advice else "",
    )


def _compute_mean_fraction(responses: Sequence[Response]) -> float:
    return fmean(response.fraction for response in responses)


def _select_extreme_groups(sample: Sequence[tuple[float, Response]]) -> tuple[list[Response], list[Response]]:
    """Return the upper and the lower group. Students with equal totals are never separated."""
    totals = sorted(total for total, _ in sample)
    if len(totals) < _MIN_STUDENT_COUNT or totals[0] == totals[-1]:
        return [], []
    size = round(_GROUP_FRACTION * len(totals))
    return (
        [response for total, response in sample if total >= totals[-size]],
        [response for total, response in sample if total <= totals[size - 1]],
    )


def _correlate_with_rest(sample: Sequence[tuple[float, Response]]) -> float | None:
    marks = [response.marks for _, response in sample]
    rest = [round(total - (0 if response.is_excess else response.marks), 6) for total, response in sample]
    if len(sample) < _MIN_STUDENT_COUNT or len(set(marks)) == 1 or len(set(rest)) == 1:
        return None
    return correlation(marks, rest)


def _count_options(question: Question, *groups: Sequence[Response]) -> tuple[OptionCount, ...]:
    """`groups` are all responses, the upper group and the lower group."""
    counts = [Counter(_parse_option(item.text) for item in group if not item.is_blank) for group in groups]
    correct = set(map(_parse_option, question.answers))
    listed = {min(options) for options in find_option_texts(question.prompt)}
    return tuple(
        OptionCount(option, option in correct, *(count[option] for count in counts))
        for option in natsorted({*correct, *listed, *counts[0]} - {""})
    )


@lru_cache(maxsize=1024)
def _parse_option(text: str) -> str:
    return "+".join(sorted(parse_selection(text).options))


def _select_advice(difficulty: float, discrimination: float | None, options: Sequence[OptionCount]) -> str:
    correct_count = sum(option.upper_count for option in options if option.is_correct)
    for option in options:
        if option.upper_count > correct_count:
            return Message("results.distractor_preferred", option=option.option)
    if discrimination is not None and discrimination < 0:
        return Message("results.negative_discrimination")
    if difficulty < _HARD_DIFFICULTY:
        return Message("results.very_hard")
    if difficulty > _EASY_DIFFICULTY:
        return Message("results.very_easy")
    if discrimination is not None and discrimination < _MIN_DISCRIMINATION:
        return Message("results.low_discrimination")
    unused = [option.option for option in options if not option.count]
    return Message("results.unused_distractors", options=unused) if unused else ""
