"""All that a grader may see of an exam: their own tasks, without identities or other people's marks.

Every id that these functions accept or return is a pseudonym.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

from inkgrade.exam import review
from inkgrade.exam.claims import QueuePosition
from inkgrade.exam.repositories import tasks
from inkgrade.exam.repositories.tasks import SINGLE_ROUND, TaskRecord
from inkgrade.exam.review import ExamAnswer
from inkgrade.exam.store import Exam, NotFoundError, compute_digest
from inkgrade.exam.team import anonymity
from inkgrade.exam.team.anonymity import BookletMask
from inkgrade.exam.team.double_valuation import is_valuation_closed
from inkgrade.exam.team.pseudonyms import format_dummy_number, get_answer_permutation, get_booklet_permutation
from inkgrade.messages import Message

# Messages of other areas may have names of students and files as parameters.
_ANONYMOUS_MESSAGE_AREAS = ("marking.", "exact.", "extraction.")


@dataclass(frozen=True)
class Task:
    answer: ExamAnswer  # as the grader may see it
    page_count: int  # of the booklet, or 0 if the grader may not see whole pages
    image_version: str  # a cache key for the task's images
    is_blind: bool  # an independent valuation, which shows no proposal and no comment
    is_read_only: bool


def list_open_tasks(
    exam: Exam, grader_name: str, position: QueuePosition, limit: int, skipped_ids: Collection[int] = ()
) -> list[Task]:
    booklet_id = position.booklet and get_booklet_permutation(exam).decode_id(position.booklet)
    answer_ids = list(map(get_answer_permutation(exam).decode_id, skipped_ids))
    with exam.read_transaction():
        records = tasks.list_open_tasks(
            exam.database, grader_name, position.question, booklet_id, answer_ids, limit
        )
        return [_build_task(exam, record, review.answer(exam, record.answer_id)) for record in records]


def count_open_tasks(exam: Exam, grader_name: str) -> dict[str, int]:
    """Return the count for each question that has an open task."""
    return tasks.count_open_tasks(exam.database, grader_name)


def get_task(exam: Exam, grader_name: str, task_id: int) -> Task:
    with exam.read_transaction():
        return _build_task(exam, *resolve_task(exam, grader_name, task_id))


def resolve_task(exam: Exam, grader_name: str, task_id: int) -> tuple[TaskRecord, ExamAnswer]:
    """Return the unmasked task. Raise NotFoundError unless the grader may see it."""
    answer_id = get_answer_permutation(exam).decode_id(task_id)
    if grader_name and (record := tasks.find_task(exam.database, answer_id, grader_name)):
        answer = review.answer(exam, answer_id)
        if record.round != SINGLE_ROUND or not answer.decided or answer.marker == grader_name:
            return record, answer
    raise NotFoundError(Message("team.task_not_found"))


def render_region_image(exam: Exam, grader_name: str, task_id: int, region_index: int) -> bytes:
    _, answer = resolve_task(exam, grader_name, task_id)
    if region_index >= len(answer.regions):
        raise NotFoundError(Message("team.task_not_found"))
    region = answer.regions[region_index]
    return BookletMask(exam, answer.booklet).render_image(region.page, region.box)


def render_page_image(exam: Exam, grader_name: str, task_id: int, page_index: int) -> bytes:
    record, answer = resolve_task(exam, grader_name, task_id)
    mask = BookletMask(exam, answer.booklet)
    if page_index >= len(mask.page_ids) or not _can_view_pages(exam, record, answer):
        raise NotFoundError(Message("team.task_not_found"))
    return mask.render_image(mask.page_ids[page_index])


def _can_view_pages(exam: Exam, record: TaskRecord, answer: ExamAnswer) -> bool:
    """An answer that may lie elsewhere cannot be marked without the rest of its booklet."""
    is_located = answer.placed and not answer.missing
    if not is_located or record.round > 1:  # later valuations are assigned by booklet
        return True
    return tasks.has_whole_booklet(exam.database, record.booklet_id, record.grader_name)


def _build_task(exam: Exam, record: TaskRecord, answer: ExamAnswer) -> Task:
    mask, settings = BookletMask(exam, answer.booklet), anonymity.get_settings(exam)
    if is_blind := record.round != SINGLE_ROUND:
        answer = _build_blind_answer(answer, record)
    masked_tokens = mask.find_masked_tokens(answer.regions)
    dummy_number = get_booklet_permutation(exam).encode_id(answer.booklet)

    def redact_text(text: str) -> str:
        return mask.redact_text(text, masked_tokens)

    visible_answer = replace(
        answer,
        id=get_answer_permutation(exam).encode_id(answer.id),
        booklet=dummy_number,
        student=format_dummy_number(dummy_number) if settings.is_enabled else answer.student,
        text=redact_text(answer.text),
        attempts=tuple(map(redact_text, answer.attempts)),
        extracted_attempts=(),
        comment=redact_text(answer.comment),
        reason=redact_text(answer.reason),
        proposal_reason=redact_text(answer.proposal_reason),
        points=tuple(point._replace(words=tuple(map(redact_text, point.words))) for point in answer.points),
        doubts=tuple(redact_text(doubt) for doubt in answer.doubts if _is_anonymous(doubt)),
    )
    image_state = [mask.page_ids, [[region.page, region.box] for region in answer.regions], repr(settings)]
    return Task(
        answer=visible_answer,
        page_count=len(mask.page_ids) if _can_view_pages(exam, record, answer) else 0,
        image_version=compute_digest(image_state),
        is_blind=is_blind,
        is_read_only=is_valuation_closed(exam, record) if is_blind else exam.published,
    )


def _build_blind_answer(answer: ExamAnswer, record: TaskRecord) -> ExamAnswer:
    """Keep only this valuation's own mark. The proposal goes too, because the scorer learns from marks."""
    is_marked = record.marks is not None
    return replace(
        answer,
        status="review" if not is_marked else "blank" if record.is_unattempted else "confirmed",
        due=not is_marked,
        marks=record.marks,
        decided=is_marked,
        marker=record.grader_name if is_marked else "",
        comment="",
        proposed=None,
        confidence=None,
        proposal_reason="",
        reason="",
        points=(),
        doubts=tuple(
            dict.fromkeys(doubt for attempt in answer.extracted_attempts for doubt in attempt.doubts)
        ),
    )


def _is_anonymous(doubt: str) -> bool:
    if not isinstance(doubt, Message):
        return False
    has_text = any(not isinstance(value, int | float) for value in doubt.parameters.values())
    return not has_text or doubt.code.startswith(_ANONYMOUS_MESSAGE_AREAS)
