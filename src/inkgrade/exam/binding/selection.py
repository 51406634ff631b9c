"""After extraction, give each answer the input that fits its ink best, and flag any doubt about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from inkgrade.exam.binding.ink import get_answer_ink, is_ink_flag, is_same_ink
from inkgrade.exam.binding.routing import locate_ink, locate_regions, replace_input
from inkgrade.exam.repositories import answers, grader_input
from inkgrade.exam.repositories.answers import AnswerRecord
from inkgrade.exam.repositories.grader_input import DetachedInput, GraderInput
from inkgrade.exam.repositories.ink import Ink
from inkgrade.exam.store import Exam
from inkgrade.messages import Message


@dataclass(frozen=True)
class _Candidate:
    value: GraderInput
    ink: Ink
    is_exact: bool  # `ink` is the answer's ink
    detached: DetachedInput | None = None  # None for the input that the answer holds

    @property
    def priority(self) -> tuple[int, ...]:
        is_attached, has_marks = self.detached is None, self.value.marks is not None
        # Marks for an answer that was not found may be for any writing in the booklet.
        is_for_unfound_answer = is_attached and bool(self.value.marks) and not self.ink.has_writing
        is_current = not (self.detached and self.detached.is_superseded)
        recency = self.value.decision_entry_id or 0
        return (
            is_for_unfound_answer,
            has_marks and self.is_exact,
            has_marks,
            self.is_exact,
            is_attached,
            is_current,
            recency,
        )


def attach_inputs(exam: Exam, booklet_id: int, change_flag: str) -> list[str]:
    """Return the ids of the questions whose input was replaced. Call it after `route_inputs`.

    A mark or transcript that was given for other ink than its answer now has gets `change_flag`.
    """
    detached_inputs = grader_input.list_detached_inputs(exam.database, booklet_id)
    changed_ids = []
    for record in grader_input.list_edited_answers(exam.database, booklet_id):
        for_question = [item for item in detached_inputs if item.question_id == record.question_id]
        if _attach_input(exam, record, for_question, change_flag):
            changed_ids.append(record.question_id)
    return changed_ids


def _attach_input(
    exam: Exam, record: AnswerRecord, detached_inputs: Sequence[DetachedInput], change_flag: str
) -> bool:
    """Return whether the answer's input was replaced."""
    database, answer_ink = exam.database, get_answer_ink(record)

    def build_candidate(value: GraderInput, detached: DetachedInput | None = None) -> _Candidate:
        ink = value.ink or answer_ink
        return _Candidate(value, ink, is_same_ink(ink, answer_ink), detached)

    attached = grader_input.get_grader_input(database, record.id)
    candidates = [build_candidate(attached)] if record.has_input else []
    excluded_marks = []
    for item in detached_inputs:
        if locate_ink(database, item.value.ink, record.booklet_id)[1]:
            candidates.append(build_candidate(item.value, item))
        elif item.value.marks is not None and not item.is_superseded:
            excluded_marks.append(item.value.marks)
    eligible = [candidate for candidate in candidates if _is_eligible(exam, record, candidate, answer_ink)]
    chosen = max(eligible, key=lambda candidate: candidate.priority, default=None)
    value = chosen.value if chosen else attached

    flag = _describe_conflict(value, [candidate for candidate in candidates if candidate is not chosen])
    if not flag and chosen and not chosen.is_exact and (value.marks, value.transcript) != (None, None):
        flag = change_flag
    if not flag and excluded_marks and value.marks is None and answer_ink.has_writing:
        flag = Message("marks.mark_set_aside", marks=excluded_marks[-1])
    if value.flag and not is_ink_flag(value.flag):
        flag = value.flag

    if chosen and chosen.detached:
        grader_input.delete_detached_input(database, chosen.detached.id)
        if record.has_input:
            grader_input.insert_detached_input(database, record.booklet_id, record.question_id, attached)
        replace_input(exam, record, attached, replace(value, flag=flag))
    elif flag != record.flag:
        answers.flag_answer(database, record.id, flag)
    # A mark that came with a merge keeps its origin, to which it returns if the merge is undone.
    if chosen and chosen.ink.matches_any and chosen.ink.booklet_id == record.booklet_id:
        grader_input.set_ink(database, record.id, None)
    return bool(chosen and chosen.detached)


def _is_eligible(exam: Exam, record: AnswerRecord, candidate: _Candidate, answer_ink: Ink) -> bool:
    """Detached input is never attached to an answer that has only other writing."""
    if candidate.detached is None:
        return True
    is_superseded = candidate.detached.is_superseded
    if is_superseded and record.marks is None and record.decision_entry_id is not None:
        return False  # a grader has removed the answer's mark
    page_ids = {location.page_id for location in locate_regions(exam.database, candidate.ink)}
    # Input for an answer that was not found stays on that answer when writing is found later.
    is_for_this_answer = not candidate.ink.has_writing and candidate.ink.booklet_id == record.booklet_id
    return (
        candidate.is_exact
        or (not is_superseded and (is_for_this_answer or not answer_ink.has_writing))
        or any(region.page in page_ids for region in answer_ink.regions)
        or any(text in candidate.ink.texts for text in answer_ink.texts)
    )


def _describe_conflict(chosen: GraderInput, others: Sequence[_Candidate]) -> str:
    """Name a mark or comment in `others` that the answer does not display, or return ""."""
    unseen = [other for other in others if not (other.detached and other.detached.is_superseded)]
    for other in unseen:
        marks = other.value.marks
        # A 0 for an answer that was not found says nothing about writing from another booklet.
        if marks is not None and marks != chosen.marks and (marks or other.ink.has_writing):
            return Message("pages.marked_answer_transferred", marks=f"{marks:g}")
    comments = (other.value.comment for other in unseen if other.value.comment not in ("", chosen.comment))
    return next((Message("marks.other_comment", comment=comment) for comment in comments), "")
