"""Character and word error rates, shared by training, `eval` and the benchmarks."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from rapidfuzz.distance import Levenshtein

_SequenceT = TypeVar("_SequenceT", bound=Sequence[Hashable])


def compute_error_rate(
    pairs: Iterable[tuple[_SequenceT, _SequenceT]],
    tokenize: Callable[[_SequenceT], Sequence[Hashable]] | None = None,
) -> float:
    """Return the total edit distance of the (hypothesis, reference) `pairs` over the total reference length.

    Strings give the character error rate, or the word error rate with `tokenize=str.split`.
    Lists of label ids give the label error rate.
    """
    edit_count = reference_length = 0
    for pair in pairs:
        hypothesis, reference = map(tokenize, pair) if tokenize else pair
        edit_count += Levenshtein.distance(hypothesis, reference)
        reference_length += len(reference)
    return edit_count / max(1, reference_length)
