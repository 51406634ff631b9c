"""Keep statuses, totals and the review queue consistent with the answers. Call these in a transaction."""

from collections.abc import Iterable

from inkgrade.exam.repositories import booklet_state, paper_sets, questions
from inkgrade.exam.repositories.booklet_state import AnswerState
from inkgrade.exam.repositories.paper_sets import SetAssignment
from inkgrade.exam.stages.completeness import is_booklet_incomplete
from inkgrade.exam.store import Exam
from inkgrade.marking.question import Question
from inkgrade.marking.totals import ScoredAttempt, Status, compute_total

# The value of `has_unattributed_input` with which the stored statuses and totals were computed.
UNATTRIBUTED_INPUT_SETTING = "loose pages"


def update_totals(exam: Exam, booklet_ids: Iterable[int]) -> None:
    """Compute each booklet's total, and the status and queue membership of its answers."""
    database, key = exam.database, exam.key
    question_ids = {question.id for question in key.questions}
    has_unattributed_input = bool(exam.get_setting(UNATTRIBUTED_INPUT_SETTING))
    for booklet_id in booklet_ids:
        is_extracted = booklet_state.is_extraction_current(database, booklet_id)
        states = booklet_state.list_answer_states(database, booklet_id)
        states = [state for state in states if state.question_id in question_ids]
        if not states:
            continue
        assignment = paper_sets.get_assignment(database, booklet_id) if key.set_names else SetAssignment()
        attempts = [
            _resolve_mark(state, question, is_extracted, has_unattributed_input)
            for state in states
            if (question := key.find_set_question(state.question_id, assignment.name))
        ]
        total = compute_total(key.select_set(assignment.name), attempts)
        for state, status in zip(states, total.statuses, strict=True):
            is_due = is_extracted and _needs_review(state, status)
            if (status, is_due) != (state.status, state.is_due):
                booklet_state.set_answer_status(database, state.id, status, is_due)
        is_final = total.total is not None and not (
            has_unattributed_input or assignment.doubt or is_booklet_incomplete(database, booklet_id)
        )
        booklet_state.set_total(database, booklet_id, total.total if is_final else None)


def invalidate_booklet(exam: Exam, booklet_id: int | None) -> None:
    """Request a new extraction of the booklet. Until then, its undecided answers are pending."""
    booklet_state.invalidate_extraction(exam.database, booklet_id)


def invalidate_proposals(exam: Exam, question_ids: Iterable[str]) -> None:
    """Request new proposals for the undecided answers to these questions."""
    questions.increment_revisions(exam.database, question_ids)


def _resolve_mark(
    state: AnswerState, question: Question, is_extracted: bool, has_unattributed_input: bool
) -> ScoredAttempt:
    """Choose between the grader's mark and the proposal, before the key's rules for totals apply."""
    if state.marks is None:
        status: Status = "review" if state.proposal_status == "waiting" else state.proposal_status
        if state.is_flagged or not is_extracted or (status == "blank" and has_unattributed_input):
            status = "review"
        return ScoredAttempt(state.question_id, status, state.proposed_marks or 0)
    if (limited := min(max(state.marks, question.min_marks), question.marks)) != state.marks:
        # The question's range was narrowed, and only the grader can adjust the mark.
        return ScoredAttempt(state.question_id, "review", limited)
    status = "blank" if state.is_unattempted and not state.marks else "confirmed"
    return ScoredAttempt(state.question_id, status, state.marks)


def _needs_review(state: AnswerState, status: Status) -> bool:
    return state.proposal_status != "waiting" and bool(
        status == "review"
        or (state.is_flagged and status != "dropped")
        or (state.is_audited and status == "auto")
    )
