"""Score the answers whose proposals are missing or outdated, learning from the graders' decisions."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from inkgrade.common.call_runner import CallRunner, run_calls_locally
from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.exam.repositories import booklet_state, pages, proposals, questions
from inkgrade.exam.repositories.proposals import ProposalBatch, ScoredAnswer
from inkgrade.exam.stages.completeness import has_unattributed_input
from inkgrade.exam.stages.failures import ComputationError, run_contained, set_stage_warning
from inkgrade.exam.stages.proposing import (
    ScoringContext,
    compute_time_limit,
    group_by_question,
    propose_marks,
)
from inkgrade.exam.stages.queue_order import SCORING_STAGE, order_review_queues
from inkgrade.exam.stages.rescore_history import record_rescored_marks
from inkgrade.exam.stages.totals import UNATTRIBUTED_INPUT_SETTING, invalidate_proposals, update_totals
from inkgrade.exam.store import Exam
from inkgrade.marking.key import Key, Question
from inkgrade.marking.propose import Decision, learn_leniency, load_scorer
from inkgrade.marking.scores import deserialize_leniency, serialize_leniency
from inkgrade.marking.text.scoring import MAX_DECISIONS
from inkgrade.messages import Message
from inkgrade.reading.options import ReadOptions

_BOOKLETS_PER_TRANSACTION = 250  # few enough that a grader who saves a mark never waits long
# New leniency invalidates every free-text proposal, so it waits until the decision count changes this much.
_MIN_LENIENCY_GROWTH = 1.2
_LENIENCY_SETTING = "leniency"
_LENIENCY_COUNT_SETTING = "leniency from"  # the number of decisions that it was fitted on
_BERT_SETTING = "bert"


def configure_bert(exam: Exam, bert_model: str) -> None:
    """Set the hub model or directory that the scorer also uses, or "" for none. Free text is scored again."""
    if bert_model != _get_bert_model(exam):
        with exam.write_transaction():
            exam.set_setting(_BERT_SETTING, bert_model)
            exam.set_setting(_LENIENCY_COUNT_SETTING, -1)  # forces a new fit
            invalidate_proposals(exam, (question.id for question in exam.key.rows if question.is_free_text))


def needs_scoring(exam: Exam) -> bool:
    return (
        bool(questions.list_unordered_ids(exam.database))
        or _has_unattributed_input_changed(exam)
        or proposals.has_outdated_booklets(exam.database)
    )


def score_pending_answers(
    exam: Exam, on_progress: ProgressCallback = ignore_progress, run_calls: CallRunner = run_calls_locally
) -> None:
    """Update every outdated proposal, total and review queue."""
    if not exam.key.questions:
        return
    if _has_unattributed_input_changed(exam):
        with exam.write_transaction():
            exam.set_setting(UNATTRIBUTED_INPUT_SETTING, has_unattributed_input(exam.database))
            booklet_state.invalidate_all_totals(exam.database)
    _update_leniency(exam)
    booklet_ids = proposals.list_outdated_booklet_ids(exam.database)
    contexts: dict[Question, ScoringContext] = {}
    for start in range(0, len(booklet_ids), _BOOKLETS_PER_TRANSACTION):
        on_progress(SCORING_STAGE, start, len(booklet_ids))
        _score_booklets(exam, booklet_ids[start : start + _BOOKLETS_PER_TRANSACTION], contexts, run_calls)
    if booklet_ids:
        on_progress(SCORING_STAGE, len(booklet_ids), len(booklet_ids))
    order_review_queues(exam, on_progress)


def score_unscored_answers(exam: Exam, booklet_id: int) -> None:
    """Score only the booklet's answers that have no proposal, which is fast enough for a web request."""
    _score_booklets(exam, [booklet_id], {}, unscored_only=True)


def load_scoring_context(exam: Exam, question: Question) -> ScoringContext:
    revision = questions.get_revision(exam.database, question.id)
    if not question.is_free_text:
        return ScoringContext(question, revision)
    return ScoringContext(
        question,
        revision,
        decisions=_load_decisions(exam, question),
        leniency=deserialize_leniency(exam.get_setting(_LENIENCY_SETTING)),
        peer_texts=proposals.list_peer_texts(exam.database, question.id, question.paper_set),
        bert_model=_get_bert_model(exam),
        recognizer_directories=_list_recognizer_directories(exam),
    )


def _score_booklets(
    exam: Exam,
    booklet_ids: Sequence[int],
    contexts: dict[Question, ScoringContext],
    run_calls: CallRunner = run_calls_locally,
    *,
    unscored_only: bool = False,
) -> None:
    """Score outside any transaction, then store what still applies. `contexts` is a cache across calls."""
    key = exam.key
    records = proposals.list_outdated_answers(exam.database, booklet_ids, unscored_only=unscored_only)
    calls: list[Callable[[], list[ScoredAnswer]]] = []
    local_calls = calls.copy()
    for question, question_records in group_by_question(key, records).items():
        if question not in contexts:
            contexts[question] = load_scoring_context(exam, question)
        context = contexts[question]
        # A rule costs less than sending its answers, and a user's models are only on this machine.
        is_local = not question.is_free_text or context.bert_model or context.recognizer_directories
        (local_calls if is_local else calls).append(partial(propose_marks, context, question_records))
    batches = [*run_calls(calls), *run_calls_locally(local_calls)]
    scored_answers = [scored for batch in batches for scored in batch]
    _store_proposals(exam, key, booklet_ids, scored_answers)


def _store_proposals(
    exam: Exam, key: Key, booklet_ids: Sequence[int], scored_answers: Sequence[ScoredAnswer]
) -> None:
    database, batch = exam.database, ProposalBatch(scored_answers)
    with exam.write_transaction():
        if exam.key != key or exam.published:
            return
        # Most new proposals equal the old ones, and graders wait while totals are computed.
        affected_ids = {
            *booklet_state.filter_outdated_totals(database, booklet_ids),
            *proposals.list_affected_booklet_ids(database, scored_answers),
        }
        record_rescored_marks(exam, scored_answers)
        batch.store_proposals(database)
        questions.set_queue_ordered(database, {scored.answer.question_id for scored in scored_answers}, False)
        update_totals(exam, affected_ids)
        # An answer that no longer fails becomes an input to the other answers' proposals again.
        recovered = (
            scored.answer for scored in scored_answers if scored.answer.failure and not scored.failure
        )
        invalidate_proposals(exam, {answer.question_id for answer in recovered})


def _update_leniency(exam: Exam) -> None:
    free_text_questions = [question for question in exam.key.rows if question.is_free_text]
    decisions = {question: _load_decisions(exam, question) for question in free_text_questions}
    decision_count = sum(map(len, decisions.values()))
    fitted_count = exam.get_setting(_LENIENCY_COUNT_SETTING) or 0
    if fitted_count / _MIN_LENIENCY_GROWTH <= decision_count <= fitted_count * _MIN_LENIENCY_GROWTH:
        return
    scorer = load_scorer(_get_bert_model(exam))
    try:
        leniency = run_contained(
            lambda: learn_leniency(decisions, scorer), compute_time_limit(decision_count)
        )
    except ComputationError as error:
        # Scoring identifies a failing answer, and the next fit excludes it.
        set_stage_warning(exam, _LENIENCY_SETTING, Message("marks.leniency_failed", cause=error.cause))
        return
    with exam.write_transaction():
        set_stage_warning(exam, _LENIENCY_SETTING, "")
        exam.set_setting(_LENIENCY_SETTING, serialize_leniency(leniency))
        exam.set_setting(_LENIENCY_COUNT_SETTING, decision_count)
        invalidate_proposals(exam, (question.id for question in free_text_questions))


def _load_decisions(exam: Exam, question: Question) -> list[Decision]:
    """Return the most recent decisions, oldest first."""
    records = proposals.list_recent_decisions(
        exam.database, question.id, question.marks, MAX_DECISIONS, question.paper_set
    )
    return [Decision(record.best_attempt, record.marks or 0.0, record.ticks) for record in reversed(records)]


def _list_recognizer_directories(exam: Exam) -> list[Path]:
    if not exam.get_setting("visual-bert"):
        return []
    return [*ReadOptions().get_model_directories(), *map(Path, pages.list_model_paths(exam.database))]


def _get_bert_model(exam: Exam) -> str:
    return str(exam.get_setting(_BERT_SETTING) or "")


def _has_unattributed_input_changed(exam: Exam) -> bool:
    return has_unattributed_input(exam.database) != bool(exam.get_setting(UNATTRIBUTED_INPUT_SETTING))
