"""Offer the comments that graders have written for reuse."""

from collections import Counter

from inkgrade.exam.repositories.answer_reports import count_comments
from inkgrade.exam.store import Exam


def list_reusable_comments(exam: Exam, question_id: str, limit: int = 30) -> list[str]:
    """Return single lines of comments: those for `question_id` first, then by descending frequency."""
    question_counts, exam_counts = Counter[str](), Counter[str]()
    for other_id, comment, answer_count in count_comments(exam.database):
        for line in filter(None, map(str.strip, comment.splitlines())):
            exam_counts[line] += answer_count
            question_counts[line] += answer_count if other_id == question_id else 0
    return sorted(exam_counts, key=lambda line: (-question_counts[line], -exam_counts[line], line))[:limit]
