"""Combine independent valuations of the same work."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal, TypeAlias

ValuationRule: TypeAlias = Literal["mean", "higher", "nearest two"]
VALUATION_RULES: tuple[ValuationRule, ...] = ("mean", "higher", "nearest two")

_DECIMALS = 6  # so that 0.1 + 0.2 equals 0.3


def exceeds_threshold(difference: float, max_marks: float, threshold_percent: float) -> bool:
    return round(abs(difference), _DECIMALS) > round(max_marks * threshold_percent / 100, _DECIMALS)


def select_valuations(scores: Sequence[float], rule: ValuationRule) -> tuple[int, ...]:
    """Return the indexes of the two or three `scores` whose mean is final. A tie favors the student."""
    indexes = range(len(scores))
    if rule == "mean":
        return tuple(indexes)
    if rule == "higher":
        return (max(indexes, key=scores.__getitem__),)

    def rank_pair(pair: tuple[int, int]) -> tuple[float, float]:
        first, second = (scores[index] for index in pair)
        return round(abs(first - second), _DECIMALS), -(first + second)

    return min(combinations(indexes, 2), key=rank_pair)
