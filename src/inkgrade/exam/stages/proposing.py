"""The rules that turn stored answers into proposals. Nothing here uses the database."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

from inkgrade.document import Answer
from inkgrade.exam.repositories.answers import AnswerRecord
from inkgrade.exam.repositories.proposals import ScoredAnswer
from inkgrade.exam.stages.failures import ComputationError, run_contained
from inkgrade.marking.key import Key, Question
from inkgrade.marking.propose import Decision, Leniency, Proposal, load_scorer, propose
from inkgrade.marking.totals import ScoredAttempt, compute_total
from inkgrade.messages import Message, join_messages

BASE_TIME_LIMIT_SECONDS = 60.0
TIME_LIMIT_SECONDS_PER_ANSWER = 0.5


@dataclass(frozen=True)
class ScoringContext:
    """Every input to one question's proposals, except the answer itself."""

    question: Question
    revision: int
    decisions: Sequence[Decision] = ()
    leniency: Leniency = Leniency()  # noqa: RUF009 (it is frozen)
    peer_texts: Sequence[str] = ()
    bert_model: str = ""
    recognizer_directories: Sequence[Path] = ()  # those whose visual-bert corrects misread words


def compute_time_limit(answer_count: int) -> float:
    """Return the CPU seconds allowed for one computation over `answer_count` answers."""
    return BASE_TIME_LIMIT_SECONDS + TIME_LIMIT_SECONDS_PER_ANSWER * answer_count


def group_by_question(key: Key, records: Iterable[AnswerRecord]) -> dict[Question, list[AnswerRecord]]:
    """Group `records` by the question that each answers in its booklet's paper set."""
    groups: dict[Question, list[AnswerRecord]] = {}
    for record in records:
        if question := key.find_set_question(record.question_id, record.paper_set):
            groups.setdefault(question, []).append(record)
    return groups


def propose_marks(context: ScoringContext, records: Sequence[AnswerRecord]) -> list[ScoredAnswer]:
    """Score `records`, in order. An answer that makes the scorer fail goes to review, and no other does."""
    load_scorer(context.bert_model)  # it is cached, and loading must not count against a time limit
    try:
        return run_contained(lambda: _score_records(context, records), compute_time_limit(len(records)))
    except ComputationError:
        safe_context = _remove_failing_examples(context)
        return [_score_or_fail(safe_context, record) for record in records]


def _score_or_fail(context: ScoringContext, record: AnswerRecord) -> ScoredAnswer:
    try:
        return run_contained(lambda: _score_records(context, [record])[0], compute_time_limit(1))
    except ComputationError as error:
        attempt_doubts = (doubt for attempt in record.scorable_attempts for doubt in attempt.doubts)
        doubts = (*dict.fromkeys(attempt_doubts), Message("answers.scoring_failed_doubt"))
        proposal = Proposal(0.0, 0.0, "review", 0.0, Message("marking.teacher_must_mark"), doubts)
        return ScoredAnswer(record, 0, proposal, context.revision, error.cause)


def _remove_failing_examples(context: ScoringContext) -> ScoringContext:
    """Remove the peer texts and decisions that fail alone, because they would fail every other answer."""
    empty_context = replace(context, decisions=(), peer_texts=())

    @cache
    def can_score_text(text: str) -> bool:
        attempt = Answer(context.question.id, text)
        try:
            run_contained(lambda: _score_attempts(empty_context, [attempt]), compute_time_limit(1))
        except ComputationError:
            return False
        return True

    return replace(
        context,
        decisions=[decision for decision in context.decisions if can_score_text(decision.answer.text)],
        peer_texts=[text for text in context.peer_texts if can_score_text(text)],
    )


def _score_records(context: ScoringContext, records: Sequence[AnswerRecord]) -> list[ScoredAnswer]:
    undecided = [record for record in records if record.marks is None]
    decided = [record for record in records if record.marks is not None]
    scored = {}
    # A decided answer must not learn from its own mark, or its proposal would only repeat that mark.
    for subset, subset_context in ((undecided, context), (decided, replace(context, decisions=()))):
        attempt_lists = [record.scorable_attempts for record in subset]
        all_attempts = [attempt for attempts in attempt_lists for attempt in attempts]
        proposals = iter(_score_attempts(subset_context, all_attempts) if subset else ())
        for record, attempts in zip(subset, attempt_lists, strict=True):
            index, proposal = _select_best_attempt(context.question, list(islice(proposals, len(attempts))))
            scored[record.id] = ScoredAnswer(record, index, proposal, context.revision)
    return [scored[record.id] for record in records]


def _score_attempts(context: ScoringContext, attempts: Sequence[Answer]) -> list[Proposal]:
    scorer = load_scorer(context.bert_model, context.recognizer_directories)
    return propose(
        context.question, attempts, context.decisions, context.leniency, context.peer_texts, scorer
    )


def _select_best_attempt(question: Question, proposals: Sequence[Proposal]) -> tuple[int, Proposal]:
    """Return the index of the attempt that counts, and the proposal for the whole answer."""
    if len(proposals) == 1:
        return 0, proposals[0]
    key = Key((replace(question, group="", best=0, dropped=False),))
    attempts = [ScoredAttempt(question.id, proposal.status, proposal.proposed) for proposal in proposals]
    statuses = compute_total(key, attempts).statuses
    candidates = [index for index, status in enumerate(statuses) if status not in ("excess", "blank")] or [0]
    best_index = max(candidates, key=lambda index: proposals[index].proposed)
    best = proposals[best_index]
    if "review" in statuses and best.status != "review":
        best = replace(best, status="review", doubts=(Message("answers.other_attempt_uncertain"),))
    if len(proposals) - statuses.count("blank") > 1:
        best = replace(best, reason=join_messages([best.reason, Message("answers.best_attempt_counts")]))
    return best_index, best
