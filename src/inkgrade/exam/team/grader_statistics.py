"""How the graders compare with each other, and how often automatic marks are wrong."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from statistics import NormalDist, fmean

from inkgrade.exam.repositories import review_queue, valuations
from inkgrade.exam.store import Exam
from inkgrade.exam.team.valuation_settings import ValuationSettings, get_settings
from inkgrade.marking.valuation_rules import exceeds_threshold

_Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class GraderStatistics:
    answer_count: int  # that another grader has valued too
    severity: float  # the marks by which they are below the others' mean, as a fraction of the maximum
    agreement: float  # the fraction of answers on which they are within the threshold of the others' mean


@dataclass(frozen=True)
class AuditedError:
    checked_count: int
    rate: float  # the fraction of checked automatic marks that a person changed
    low: float  # the 95% Wilson score interval
    high: float


def compute_grader_statistics(exam: Exam) -> dict[str, GraderStatistics]:
    threshold_percent = (get_settings(exam) or ValuationSettings()).threshold_percent
    max_marks = {question.id: question.marks for question in exam.key.questions}
    comparisons: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)  # deficit and maximum
    for _, group in groupby(valuations.list_valuation_marks(exam.database), key=lambda row: row[0]):
        rows = list(group)
        total = sum(row[-1] for row in rows)
        for _, question_id, grader_name, marks in rows if len(rows) > 1 else ():
            comparisons[grader_name].append(
                ((total - marks) / (len(rows) - 1) - marks, max_marks[question_id])
            )
    return {
        name: GraderStatistics(
            len(pairs),
            sum(deficit for deficit, _ in pairs) / (sum(maximum for _, maximum in pairs) or 1),
            fmean(not exceeds_threshold(deficit, maximum, threshold_percent) for deficit, maximum in pairs),
        )
        for name, pairs in sorted(comparisons.items())
    }


def compute_audited_error(exam: Exam) -> AuditedError | None:
    """Return None until an automatic mark from a random sample has been checked."""
    audit = review_queue.get_audit(exam.database)
    if not (count := audit.checked):
        return None
    rate, correction = audit.changed / count, _Z_95**2 / count
    center = (rate + correction / 2) / (1 + correction)
    radius = _Z_95 * math.sqrt((rate * (1 - rate) + correction / 4) / count) / (1 + correction)
    return AuditedError(count, rate, max(0.0, center - radius), min(1.0, center + radius))
