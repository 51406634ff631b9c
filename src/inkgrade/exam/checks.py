"""Summarize an exam, and publish it once nothing is pending."""

from dataclasses import dataclass

from inkgrade.errors import InkgradeError
from inkgrade.exam.outputs import describe_kept_tables
from inkgrade.exam.reports.notices import (
    Notice,
    iter_failure_notices,
    iter_key_notices,
    iter_mark_notices,
    iter_page_notices,
    iter_student_notices,
)
from inkgrade.exam.repositories import answer_reports, review_queue
from inkgrade.exam.repositories.booklets import count_booklets, has_outdated_extraction
from inkgrade.exam.repositories.pages import count_pages
from inkgrade.exam.repositories.proposals import has_legacy_proposals
from inkgrade.exam.repositories.revaluations import has_open_revaluation
from inkgrade.exam.repositories.valuations import count_open_valuations
from inkgrade.exam.stages.failures import list_stage_warnings
from inkgrade.exam.store import Exam
from inkgrade.messages import Message, join_messages

__all__ = ["Notice", "Summary", "iter_student_notices", "notices", "publish", "reopen", "summary"]

_MAX_LISTED_REASONS = 5


@dataclass(frozen=True)
class Summary:
    booklets: int
    pages: int  # all pages: in a booklet, in none, or set aside
    unread: int
    statuses: dict[str, int]  # the number of answers with each status
    to_review: int  # includes flagged decisions and the audit sample
    finished: int  # booklets with a total
    notices: tuple[Notice, ...]
    failures: tuple[str, ...] = ()  # set by `grade`: files, pages and booklets that could not be processed
    unwritten: tuple[str, ...] = ()  # set by `grade`: why a table is out of date


def summary(exam: Exam) -> Summary:
    with exam.read_transaction():
        booklet_counts, page_counts = count_booklets(exam.database), count_pages(exam.database)
        return Summary(
            booklets=booklet_counts.total,
            pages=page_counts.total,
            unread=page_counts.unread,
            statuses=answer_reports.count_statuses(exam.database),
            to_review=review_queue.count_due(exam.database),
            finished=booklet_counts.finished,
            notices=tuple(notices(exam)),
        )


def notices(exam: Exam) -> list[Notice]:
    """Return what needs a person outside the review queue. Notices that block publishing come first."""
    with exam.read_transaction():
        unsorted = [
            *iter_failure_notices(exam),
            *iter_page_notices(exam),
            *iter_student_notices(exam),
            *iter_mark_notices(exam),
            *(Notice("kept table", message) for message in describe_kept_tables(exam)),
            *(Notice("warning", warning) for warning in list_stage_warnings(exam)),
            *iter_key_notices(exam),
        ]
    return sorted(unsorted, key=lambda notice: not notice.blocks)


def publish(exam: Exam, marker: str = "") -> None:
    """Lock the exam. Raise InkgradeError while any total is pending or any notice blocks."""
    with exam.write_transaction():
        if exam.published:
            return
        if reasons := _list_publishing_blockers(exam):
            raise InkgradeError(
                join_messages([Message("pages.cannot_publish"), *reasons[:_MAX_LISTED_REASONS]])
            )
        exam.record_change(marker, "publish")
        exam.set_setting("published", True)


def reopen(exam: Exam, marker: str = "") -> None:
    """Unlock a published exam."""
    with exam.write_transaction():
        if has_open_revaluation(exam.database):
            raise InkgradeError(Message("team.revaluations_open"))
        if exam.published:
            exam.set_setting("published", False)
            exam.record_change(marker, "reopen")


def _list_publishing_blockers(exam: Exam) -> list[str]:
    reasons: list[str] = []
    counts = count_booklets(exam.database)
    if not counts.total or counts.finished < counts.total:
        reasons.append(
            Message("pages.totals_incomplete", finished_count=counts.finished, booklet_count=counts.total)
        )
    if open_count := sum(count_open_valuations(exam.database).values()):
        reasons.append(Message("team.valuations_open", count=open_count))
    reasons += [notice.message for notice in notices(exam) if notice.blocks]
    if has_outdated_extraction(exam.database):
        reasons.append(Message("pages.pages_pending"))
    if has_legacy_proposals(exam.database):
        reasons.append(Message("marks.upgrade_pending"))
    return reasons
