"""Lease answers from the review queue, so that concurrent graders see different answers."""

import threading
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from inkgrade.exam import review
from inkgrade.exam.review import ExamAnswer
from inkgrade.exam.store import Exam

_LEASE_SIZE = 3  # the displayed answer, and those whose images are prefetched
_LEASE_SECONDS = 180


@dataclass(frozen=True)
class QueuePosition:
    """With `booklet` set (0 for any), a grader goes booklet by booklet, otherwise question by question."""

    question: str | None = None
    booklet: int | None = None


@dataclass(frozen=True)
class _ReviewLease:
    start_time: float = 0.0  # from `time.monotonic`
    answer_ids: Sequence[int] = ()
    booklet_ids: Collection[int] = ()  # set for a grader who goes booklet by booklet


class Claims:
    """Leases only make conflicts rare. An answer's version is what keeps a mark from being overwritten."""

    def __init__(self) -> None:
        self._leases: dict[str, _ReviewLease] = {}
        self._lock = threading.Lock()

    def lease_answers(
        self,
        exam: Exam,
        session_id: str,
        position: QueuePosition,
        skip: Collection[int] = (),
        first: ExamAnswer | None = None,
    ) -> list[ExamAnswer]:
        """Return the next answers for one browser session, starting with `first` and omitting `skip`."""
        with self._lock, exam.read_transaction():
            now = time.monotonic()
            self._leases = {
                owner: lease
                for owner, lease in self._leases.items()
                if now - lease.start_time < _LEASE_SECONDS
            }
            previous_ids = self._leases.pop(session_id, _ReviewLease()).answer_ids
            other_leases = self._leases.values()
            leased = [first] if first else []
            # Scoring reorders the queue continually, but the images of these have already been prefetched.
            if position.booklet is None and previous_ids:
                retained_ids = [answer_id for answer_id in previous_ids if answer_id not in skip]
                retained = review.get_due_answers(exam, retained_ids)
                leased += [
                    item for item in retained if item.question.id == position.question and item != first
                ]
            excluded_ids = [
                *skip,
                *(answer_id for lease in other_leases for answer_id in lease.answer_ids),
                *(item.id for item in leased),
            ]
            busy_ids = {booklet_id for lease in other_leases for booklet_id in lease.booklet_ids}
            leased += _find_next_answers(
                exam, position, _LEASE_SIZE - len(leased), excluded_ids, busy_ids - {position.booklet}
            )
            # If only leased answers remain, offer one anyway: its grader may have closed the tab.
            leased = leased[:_LEASE_SIZE] or _find_next_answers(exam, position, 1, skip, ())
            booklet_ids = () if position.booklet is None else {item.booklet for item in leased}
            self._leases[session_id] = _ReviewLease(now, [item.id for item in leased], booklet_ids)
            return leased


def _find_next_answers(
    exam: Exam,
    position: QueuePosition,
    limit: int,
    excluded_ids: Collection[int],
    busy_booklet_ids: Collection[int],
) -> list[ExamAnswer]:
    """Search from `position` onwards, wrapping around to the start."""
    found: list[ExamAnswer] = []
    if position.booklet is None:
        question_ids = [question.id for question in exam.key.questions]
        start = question_ids.index(position.question) if position.question in question_ids else 0
        for question_id in question_ids[start:] + question_ids[:start]:
            if len(found) < limit:
                found += review.queue(exam, question=question_id, limit=limit - len(found), skip=excluded_ids)
        return found
    visited_ids, booklet_id = set(), review.next_booklet(exam, position.booklet - 1)
    while booklet_id is not None and booklet_id not in visited_ids and len(found) < limit:
        visited_ids.add(booklet_id)
        if booklet_id not in busy_booklet_ids:
            found += review.queue(exam, booklet=booklet_id, limit=limit - len(found), skip=excluded_ids)
        booklet_id = review.next_booklet(exam, booklet_id)
    return found
