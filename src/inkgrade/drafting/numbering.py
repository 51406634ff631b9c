"""Decide which numbered lines are questions.

Instructions, options and the points of an answer are numbered too. The questions are the sequence of
numbered lines with the highest score, found by dynamic programming.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate

from inkgrade.drafting.notation.labels import NumberLabel, parse_number_label, parse_part_label
from inkgrade.drafting.notation.marks import split_marks
from inkgrade.drafting.notation.words import (
    ANSWER_MARKER,
    GENERAL_NOTES_HEADING,
    OR_LINE,
    RULE_SENTENCE,
    is_question_like,
)
from inkgrade.drafting.sources.document import SourceLine

_MAX_LOOKBACK = 80  # numbered lines between two consecutive questions
_MAX_NUMBER_STEP = 10

_BASE_SCORE = 2.0
_PREFIX_SCORE = 3.0  # "Question 4"
_EVIDENCE_SCORE = 1.0
_LIST_ITEM_SCORE = -0.5
_STYLE_CHANGE_COST = 1.9
_GAP_COST = 2.5
_LATE_START_COST = 1.5


@dataclass(frozen=True)
class _Candidate:
    line_index: int
    label: NumberLabel
    style: tuple[str, int]
    section_index: int
    score: float


def select_questions(lines: Sequence[SourceLine], heading_indices: Collection[int]) -> dict[int, NumberLabel]:
    """Return the label of each question's first line, by line index. Numbering may restart at a heading."""
    candidates = _list_candidates(lines, heading_indices)
    totals: list[float] = []
    predecessors: list[int | None] = []
    for index, candidate in enumerate(candidates):
        best_total = -_LATE_START_COST * (candidate.label.number != 1)
        predecessor = None
        for other in range(max(0, index - _MAX_LOOKBACK), index):
            cost = _compute_transition_cost(candidates[other], candidate)
            if cost is not None and totals[other] - cost > best_total:
                best_total, predecessor = totals[other] - cost, other
        totals.append(best_total + candidate.score)
        predecessors.append(predecessor)
    selected: dict[int, NumberLabel] = {}
    last = max(range(len(totals)), key=totals.__getitem__, default=None)
    while last is not None and (selected or totals[last] > 0):
        selected[candidates[last].line_index] = candidates[last].label
        last = predecessors[last]
    return dict(sorted(selected.items()))


def _compute_transition_cost(previous: _Candidate, current: _Candidate) -> float | None:
    step = current.label.number - previous.label.number
    is_new_section = current.section_index != previous.section_index
    style_cost = _STYLE_CHANGE_COST * (previous.style != current.style) / (3 if is_new_section else 1)
    if previous.label.style == "Q" != current.label.style and not is_new_section:
        style_cost *= 3
    if step == 1 or (is_new_section and current.label.number == 1):
        return style_cost
    if 1 < step <= _MAX_NUMBER_STEP or (step > 1 and is_new_section):
        return style_cost + _GAP_COST + step / _MAX_NUMBER_STEP
    return None


def _list_candidates(lines: Sequence[SourceLine], heading_indices: Collection[int]) -> list[_Candidate]:
    section_indices = list(accumulate(index in heading_indices for index in range(len(lines))))
    candidates: list[_Candidate] = []
    labels = [parse_number_label(line.text) for line in lines]
    last_restart = max(
        (index for index, label in enumerate(labels) if label and label.number == 1), default=0
    )
    is_in_notes = is_in_list = has_question = False
    for index, line in enumerate(lines):
        if index in heading_indices:
            is_in_notes = is_in_list = has_question = False
        is_in_notes |= bool(GENERAL_NOTES_HEADING.match(line.text))
        label = None if index in heading_indices else labels[index]
        if label is None or not label.number:
            continue
        previous = candidates[-1] if candidates else None
        style = (label.style, line.depth)
        following = [other.text for other in lines[index + 1 : index + 3]]
        evidence_count = _count_evidence(label, following)
        is_successor = previous and (previous.style, previous.label.number + 1) == (style, label.number)
        if label.number == 1:
            # A repeated number that introduces a sub-part or an alternative starts no list.
            is_repeat = parse_part_label(label.rest) or (index and OR_LINE.match(lines[index - 1].text))
            is_in_list = has_question and not is_repeat
            is_in_notes &= not (previous and previous.section_index == section_indices[index])
        elif not is_successor:
            is_in_list = False
        if label.style == "Q":
            score = _BASE_SCORE + _PREFIX_SCORE - label.is_answer + _EVIDENCE_SCORE * evidence_count
        elif not has_question and index < last_restart and _is_rule(label.rest, is_in_notes):
            score, is_in_notes = _LIST_ITEM_SCORE, True
        elif is_in_list:
            is_in_list = not (is_question_like(label.rest) and evidence_count > 1)
            score = _LIST_ITEM_SCORE + _BASE_SCORE * is_question_like(label.rest) + (evidence_count > 1)
        else:
            score = _BASE_SCORE / (1 if label.style else 2) + _EVIDENCE_SCORE * evidence_count
        has_question |= score > 0 and bool(label.style or evidence_count)
        candidates.append(_Candidate(index, label, style, section_indices[index], score))
    return candidates


def _count_evidence(label: NumberLabel, following_texts: Sequence[str]) -> int:
    text, marks = split_marks(label.rest)
    has_own_content = any(
        ANSWER_MARKER.match(other) or parse_part_label(other) for other in following_texts[:1]
    )
    has_own_content |= not label.style and parse_part_label(text) is not None
    return is_question_like(text) + (marks is not None) + has_own_content


def _is_rule(text: str, is_in_notes: bool) -> bool:
    """Whether `text` is one of the numbered instructions above a paper's first question."""
    return "?" not in text and (is_in_notes or bool(RULE_SENTENCE.search(text)))
