"""The question type `match`."""

import re
from typing import TypeAlias

from inkgrade.marking.cell_text import InvalidCellError, describe_cell, split_wordings
from inkgrade.marking.question import Question
from inkgrade.marking.rules.options import find_options, has_only_options
from inkgrade.marking.scores import ScoreResult
from inkgrade.messages import Message, join_messages

_OptionPair: TypeAlias = tuple[str, str]

_PAIR_CONNECTOR = re.compile(r"\S\s*(?:->|[-–→=:])\s*\S")


def _parse_pairs(text: str) -> list[_OptionPair]:
    """Parse "1-c, 2-a". Options without numbers, as in "c, a", are numbered from 1."""
    options = find_options(text)
    series_count = len({option.isdigit() for option in options})
    if len(options) % 2 == 0 and (_PAIR_CONNECTOR.search(text) or series_count == 2):
        return list(zip(options[::2], options[1::2], strict=True))
    if series_count == 1:
        return [(str(number), option) for number, option in enumerate(options, 1)]
    return []


def parse_pair_answers(text: str) -> list[str]:
    answers = split_wordings(text)
    for pairs in map(_parse_pairs, answers):
        if len(pairs) < 2 or len(dict(pairs)) < len(pairs):
            raise InvalidCellError(Message("key.invalid_pairs", cell=describe_cell(text)))
    return answers


def score_pairs(question: Question, text: str) -> ScoreResult:
    actual = _parse_pairs(text)
    results = (_compare_pairs(actual, _parse_pairs(answer)) for answer in question.answers)
    best = max(results, key=lambda result: result.score)
    if best.doubts or has_only_options(text):
        return best
    return best._replace(confidence=0.5, doubts=(Message("exact.pairs_have_extra_text"),))


def _compare_pairs(actual: list[_OptionPair], expected: list[_OptionPair]) -> ScoreResult:
    # A number and a letter form the same pair in either order.
    written = {*actual, *((right, left) for left, right in actual if left.isdigit() != right.isdigit())}
    missing = ["-".join(pair) for pair in expected if pair not in written]
    correct_count = len(expected) - len(missing)
    reason = join_messages(
        [
            Message("marking.pairs_correct", correct_count=correct_count, pair_count=len(expected)),
            Message("marking.pairs_missing", pairs=missing) if missing else "",
        ]
    )
    score = correct_count / max(len(expected), len(actual))
    labels = {label for pair in expected for label in pair}
    if len(actual) != len(expected) or not any(labels.issuperset(pair) for pair in actual):
        doubt = Message("marking.pair_count_differs", actual_count=len(actual), expected_count=len(expected))
        return ScoreResult(score, 0.5, reason, (doubt,))
    return ScoreResult(score, 1, reason)
