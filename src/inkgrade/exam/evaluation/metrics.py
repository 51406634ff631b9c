"""Aggregate answer comparisons into the metrics of docs/evaluation.md."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import correlation, fmean
from typing import Any, NamedTuple

from inkgrade.exam.evaluation.comparison import AnswerComparison


class Proportion(NamedTuple):
    hits: int
    total: int


@dataclass(frozen=True)
class ExamMetrics:
    proportions: dict[str, Proportion]  # by their names in JSON
    # Of free-text marks as fractions of each question's maximum. None if there are too few marks.
    mark_mean_error: float | None
    mark_correlation: float | None

    def to_dict(self) -> dict[str, Any]:
        return {
            **{name: {"count": hits, "total": total} for name, (hits, total) in self.proportions.items()},
            "mark_mean_error": self.mark_mean_error,
            "mark_correlation": self.mark_correlation,
        }


def compute_metrics(comparisons: Sequence[AnswerComparison]) -> ExamMetrics:
    """`comparisons` may come from several exams."""
    attempted = [item for item in comparisons if item.is_attempted]
    unattempted = [item for item in comparisons if not item.is_attempted]
    correct_extractions = [item for item in comparisons if item.is_extracted_correctly]
    wrong_extractions = [item for item in comparisons if item.is_extracted_correctly is False]
    marked = [
        item for item in comparisons if item.graded.question.is_scorable and item.expected_marks is not None
    ]
    automatic = [item for item in marked if item.graded.status == "auto"]
    free_text = [item for item in marked if item.is_attempted and item.graded.question.is_free_text]
    proportions = {
        "extracted_correctly": _count_true(item.is_extracted_correctly for item in comparisons),
        "wrong_extractions_with_doubt": _count_true(
            item.graded.has_extent_doubt for item in wrong_extractions
        ),
        "correct_extractions_with_doubt": _count_true(
            item.graded.has_extent_doubt for item in correct_extractions
        ),
        "choices_read": _count_true(item.is_choice_correct for item in comparisons),
        "lost_as_blank": _count_true(item.graded.status == "blank" for item in attempted),
        "credited_lost_as_blank": _count_true(
            item.graded.status == "blank" for item in attempted if item.expected_marks
        ),
        "spurious_answers": _count_true(bool(item.graded.text) for item in unattempted),
        "wrong_automatic_marks": _count_true(not item.is_mark_correct for item in automatic),
        "marks_within_half": _count_true(item.is_mark_correct for item in free_text),
    }
    proposed = [item.graded.proposed / (item.graded.question.marks or 1) for item in free_text]
    expected = [(item.expected_marks or 0) / (item.graded.question.marks or 1) for item in free_text]
    errors = [abs(first - second) for first, second in zip(proposed, expected, strict=True)]
    has_variance = len(set(proposed)) > 1 and len(set(expected)) > 1
    return ExamMetrics(
        proportions,
        mark_mean_error=round(fmean(errors), 4) if errors else None,
        mark_correlation=round(correlation(proposed, expected), 4) if has_variance else None,
    )


def _count_true(results: Iterable[bool | None]) -> Proportion:
    """Results that are None are excluded from the total."""
    applicable = [result for result in results if result is not None]
    return Proportion(sum(applicable), len(applicable))
