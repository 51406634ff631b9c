"""Answers as a grader reviews them."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from inkgrade.document import Answer, StoredRegion
from inkgrade.exam.repositories import answers, review_queue
from inkgrade.exam.repositories.answers import AnswerRecord
from inkgrade.exam.repositories.attempts import collect_regions
from inkgrade.exam.repositories.review_queue import Audit
from inkgrade.exam.results import format_reason
from inkgrade.exam.stages.totals import update_totals
from inkgrade.exam.store import Exam
from inkgrade.marking.checks import select_audit_sample
from inkgrade.marking.key import Question
from inkgrade.marking.scores import MIN_AUTO_CONFIDENCE, PointMatch, RubricTick
from inkgrade.marking.totals import NEAR_PASS_DOUBT, Status
from inkgrade.messages import Message

_MIN_LEGIBLE_CONFIDENCE = 0.5


@dataclass(frozen=True)
class ExamAnswer:
    id: int
    version: int  # pass it back with any change
    booklet: int
    student: str
    question: Question
    status: Status
    due: bool  # in the review queue
    marks: float | None  # the mark that counts; None while in review
    decided: bool  # whether a grader gave a mark
    marker: str  # that grader's name
    comment: str
    text: str  # the grader's transcript if there is one
    corrected: bool
    attempts: tuple[str, ...]  # the text of each attempt, as it was recognized or typed
    extracted_attempts: tuple[Answer, ...]  # the same attempts, with their confidences and doubts
    regions: tuple[StoredRegion, ...]  # of all attempts
    boxes: tuple[StoredRegion, ...]  # the regions that a grader drew
    placed: bool  # whether the extractor is confident that exactly `regions` are the answer
    proposed: float | None  # None until `process` has scored it
    confidence: float | None
    proposal_reason: str  # for the proposed mark
    reason: str  # for the mark that counts, with the comment; suitable for a parent
    points: tuple[PointMatch, ...]
    doubts: tuple[str, ...]  # why it needs review
    ticks: tuple[RubricTick, ...] = ()  # empty unless the mark was given by ticking the rubric

    @property
    def is_understood(self) -> bool:
        """Whether `proposed` rests on something in the answer. If not, review offers no default mark."""
        if self.proposed is None or self.failed or not (self.confidence or self.proposed):
            return False
        if self.status != "review":
            return True
        readings = [
            attempt.recognition_confidence
            for attempt in self.extracted_attempts
            if attempt.text and not attempt.choices
        ]
        is_illegible = not self.corrected and max(readings, default=1.0) < _MIN_LEGIBLE_CONFIDENCE
        has_no_matches = bool(self.points) and not any(match.words for match in self.points)
        # An exact check accepts a synonym or an equal formula without matching any word.
        is_accepted = self.proposed == self.question.marks and (self.confidence or 0) > 0.5
        return not is_illegible and (is_accepted or not has_no_matches)

    @property
    def missing(self) -> bool:
        """Whether neither text nor a region was found."""
        return not (self.text or self.regions)

    @property
    def new_key_marks(self) -> float | None:
        """The proposal, if the key was edited after the grader's mark and now gives another mark."""
        is_outdated = self.decided and Message("answers.key_changed") in self.doubts
        has_proposal = (self.confidence or self.proposed) and not self.question.is_manual
        return self.proposed if is_outdated and has_proposal and self.proposed != self.marks else None

    @property
    def failed(self) -> bool:
        """Whether extraction or scoring failed. If so, neither `proposed` nor `missing` is a judgment."""
        failure_doubts = Message("answers.extraction_failed_doubt"), Message("answers.scoring_failed_doubt")
        return any(doubt in failure_doubts for doubt in self.doubts)


def answer(exam: Exam, id: int) -> ExamAnswer:
    """Raise NotFoundError if there is no such answer, or its question is no longer in the key."""
    with exam.read_transaction():
        record = answers.get_answer(exam.database, id)
        return _build_answer(record, exam.get_question(record.question_id, record.paper_set))


def booklet_answers(exam: Exam, booklet: int) -> list[ExamAnswer]:
    """Return the booklet's answers in the key's order."""
    indexes = {question.id: index for index, question in enumerate(exam.key.questions)}
    items = _build_answers(exam, answers.list_booklet_answers(exam.database, booklet))
    return sorted(items, key=lambda item: indexes.get(item.question.id, 0))


def question_answers(
    exam: Exam, question: str, status: Status | None = None, limit: int = 100, offset: int = 0
) -> list[ExamAnswer]:
    """Return the whole class's answers to `question`, whether or not they need review."""
    question_id = exam.get_question(question).id
    return _build_answers(
        exam, answers.list_question_answers(exam.database, question_id, status, limit, offset)
    )


def queue(
    exam: Exam,
    *,
    question: str | None = None,
    booklet: int | None = None,
    limit: int = 1,
    skip: Collection[int] = (),
) -> list[ExamAnswer]:
    """Return the next answers to review: in `booklet`, for `question`, or question by question.

    Within a question, similar answers are adjacent and the most informative come first. `skip` holds the ids
    of answers that this grader has skipped or that other graders have open.
    """
    with exam.read_transaction():
        if booklet is not None:
            return [item for item in booklet_answers(exam, booklet) if item.due and item.id not in skip][
                :limit
            ]
        records: list[AnswerRecord] = []
        for key_question in [exam.get_question(question)] if question else exam.key.questions:
            if len(records) < limit:
                records += review_queue.list_next_answers(
                    exam.database, key_question.id, skip, limit - len(records)
                )
        return _build_answers(exam, records)


def get_due_answers(exam: Exam, answer_ids: Sequence[int]) -> list[ExamAnswer]:
    """Return those of `answer_ids` that still need review, in the given order."""
    records = review_queue.list_due_answers(exam.database, answer_ids)
    return _build_answers(exam, sorted(records, key=lambda record: answer_ids.index(record.id)))


def next_booklet(exam: Exam, after: int = 0) -> int | None:
    """Return the next booklet id above `after` that has answers to review, wrapping around to the first."""
    database = exam.database
    return review_queue.find_next_booklet_id(database, after) or review_queue.find_next_booklet_id(
        database, 0
    )


def like_answers(exam: Exam, id: int, limit: int = 200) -> list[ExamAnswer]:
    """Return the other undecided answers in the group of answer `id`, for `decide_group`."""
    record = answers.get_answer(exam.database, id)
    return _build_answers(exam, review_queue.list_similar_answers(exam.database, record, limit))


def count_similar_answers(exam: Exam, answer_id: int, limit: int = 200) -> int:
    return review_queue.count_similar_answers(
        exam.database, answers.get_answer(exam.database, answer_id), limit
    )


def count_due(exam: Exam, question: str | None = None) -> int:
    return review_queue.count_due(exam.database, exam.get_question(question).id if question else None)


def draw_audit(exam: Exam, size: int = 20, marker: str = "") -> list[int]:
    """Add a random sample of automatic marks to the review queue, and return their ids. They still count."""
    with exam.write_transaction():
        booklet_ids = review_queue.get_audit_candidates(exam.database)
        answer_ids = select_audit_sample(booklet_ids, size, secrets.randbits(32))
        exam.record_change(marker, "audit", None, {"answers": answer_ids})
        review_queue.add_to_audit(exam.database, answer_ids)
        update_totals(exam, {booklet_ids[answer_id] for answer_id in answer_ids})
        return answer_ids


def audit_result(exam: Exam) -> Audit:
    return review_queue.get_audit(exam.database)


def _build_answers(exam: Exam, records: Iterable[AnswerRecord]) -> list[ExamAnswer]:
    """Omit the answers to questions that are no longer in the key."""
    key = exam.key
    return [
        _build_answer(record, question)
        for record in records
        if (question := key.find_set_question(record.question_id, record.paper_set))
    ]


def _build_answer(record: AnswerRecord, question: Question) -> ExamAnswer:
    attempts, proposal = tuple(attempt.answer for attempt in record.attempts), record.proposal
    reason = proposal.reason if proposal else ""
    proposed = proposal.proposed if proposal else None
    return ExamAnswer(
        id=record.id,
        version=record.version,
        booklet=record.booklet_id,
        student=record.student,
        question=question,
        status=record.status,
        due=record.is_due,
        marks=record.displayed_marks,
        decided=record.marks is not None,
        marker=record.grader_name,
        comment=record.comment,
        text=record.text if record.transcript is None else record.transcript,
        corrected=record.transcript is not None,
        attempts=tuple(attempt.text for attempt in attempts),
        extracted_attempts=attempts,
        regions=collect_regions(record.attempts),
        boxes=record.boxes,
        placed=all(
            attempt.extraction_confidence >= MIN_AUTO_CONFIDENCE and not attempt.doubts
            for attempt in attempts
        ),
        proposed=proposed,
        confidence=proposal.confidence if proposal else None,
        proposal_reason=reason,
        reason=format_reason(reason, record.status, proposed, record.marks, record.comment, record.ticks),
        ticks=record.ticks,
        points=proposal.points if proposal else (),
        doubts=tuple(dict.fromkeys(filter(None, (record.flag, *_list_doubts(record, question))))),
    )


def _list_doubts(record: AnswerRecord, question: Question) -> Sequence[str]:
    """Return the reasons for review other than the answer's flag."""
    if record.marks is not None:
        if record.marks <= question.marks:
            return []
        return [Message("answers.marks_above_maximum", marks=record.marks, max_marks=question.marks)]
    if record.proposal is None:
        return []
    if record.proposal.status == "review":
        return record.proposal.doubts
    if not record.is_due or record.flag:
        return []
    if record.proposal.status == "blank":
        return [Message("completeness.answer_may_be_elsewhere")]
    return [NEAR_PASS_DOUBT if record.status == "review" else Message("answers.audit_sample")]
