"""Statistics of the class's marks. Pending answers and totals are excluded, never counted as zeros."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean, median

from inkgrade.exam.repositories.answer_reports import count_marks_and_texts
from inkgrade.exam.repositories.booklets import list_booklets
from inkgrade.exam.store import Exam
from inkgrade.marking.key import Question

_MAX_COMMON_WRONG_ANSWERS = 5


@dataclass(frozen=True)
class QuestionStatistics:
    question: Question
    marked: int  # attempted, and not pending
    blank: int
    pending: int
    facility: float | None  # the mean fraction of the marks that those attempts earned
    spread: dict[float, int]  # the number of answers with each mark, in ascending order of marks
    common_wrong: list[tuple[str, int]]  # frequent texts with under half marks, and their counts


@dataclass(frozen=True)
class Statistics:
    maximum: float
    finished: int  # booklets with a total
    pending: int
    mean: float | None
    median: float | None
    passed: int | None  # None without a pass mark
    spread: dict[float, int]  # the number of booklets with each total, in ascending order of totals
    questions: list[QuestionStatistics]


def statistics(exam: Exam) -> Statistics:
    with exam.read_transaction():
        key, booklets = exam.key, list_booklets(exam.database)
        questions = [_compute_question_statistics(exam, question) for question in key.rows]
    totals = sorted(booklet.total for booklet in booklets if booklet.total is not None)
    return Statistics(
        maximum=key.maximum,
        finished=len(totals),
        pending=len(booklets) - len(totals),
        mean=fmean(totals) if totals else None,
        median=median(totals) if totals else None,
        passed=None if key.pass_mark is None else sum(total >= key.pass_mark for total in totals),
        spread=dict(Counter(totals)),
        questions=questions,
    )


def _compute_question_statistics(exam: Exam, question: Question) -> QuestionStatistics:
    status_counts: Counter[str] = Counter()
    mark_counts: Counter[float] = Counter()
    wrong_text_counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}  # the most frequent spelling of each normalized text
    for status, marks, text, count in count_marks_and_texts(exam.database, question.id, question.paper_set):
        status_counts[status] += count
        if marks is not None and status != "blank":
            mark_counts[marks] += count
            if text and marks < question.marks / 2:
                normalized_text = " ".join(text.casefold().split()).strip("().")
                wrong_text_counts[spellings.setdefault(normalized_text, text)] += count
    marked_count = mark_counts.total()
    mark_sum = sum(marks * count for marks, count in mark_counts.items())
    return QuestionStatistics(
        question=question,
        marked=marked_count,
        blank=status_counts["blank"],
        pending=status_counts["review"],
        facility=mark_sum / marked_count / question.marks if marked_count else None,
        spread=dict(sorted(mark_counts.items())),
        common_wrong=wrong_text_counts.most_common(_MAX_COMMON_WRONG_ANSWERS),
    )
