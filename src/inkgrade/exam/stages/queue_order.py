"""Order each question's review queue: similar answers together, and the most informative groups first."""

from collections.abc import Sequence

from inkgrade.common.progress import ProgressCallback
from inkgrade.document import Answer
from inkgrade.exam.repositories import questions, review_queue
from inkgrade.exam.repositories.answers import AnswerRecord
from inkgrade.exam.repositories.review_queue import QueueMove
from inkgrade.exam.stages.failures import ComputationError, run_contained, set_stage_warning
from inkgrade.exam.stages.proposing import compute_time_limit, group_by_question
from inkgrade.exam.store import Exam
from inkgrade.marking.groups import group_answers
from inkgrade.marking.key import Question
from inkgrade.messages import Message

SCORING_STAGE = Message("answers.stage_scoring")
_MOVES_PER_TRANSACTION = 250  # few enough that a grader who saves a mark never waits long


def order_review_queues(exam: Exam, on_progress: ProgressCallback) -> None:
    for question_id in questions.list_unordered_ids(exam.database):
        if question := exam.key.find_question(question_id):
            _order_question_queue(exam, question, on_progress)


def _order_question_queue(exam: Exam, question: Question, on_progress: ProgressCallback) -> None:
    records = review_queue.list_undecided_answers(exam.database, question.id)
    groups, warning = [], ""
    for set_question, set_records in group_by_question(exam.key, records).items():
        set_groups, set_warning = _group_records(set_question, set_records)
        groups += set_groups
        warning = warning or set_warning
    set_stage_warning(exam, f"grouping {question.id}", warning)
    # A cluster's id is that of its most typical answer, so the groups are valid between transactions too.
    members = ((group[0].id, record) for group in groups for record in group)
    moves = [
        QueueMove(record, rank, cluster_id)
        for rank, (cluster_id, record) in enumerate(members)
        if (rank, cluster_id) != (record.queue_rank, record.cluster_id)
    ]
    for start in range(0, len(moves), _MOVES_PER_TRANSACTION):
        batch = moves[start : start + _MOVES_PER_TRANSACTION]
        with exam.write_transaction():
            review_queue.apply_moves(exam.database, batch)
        on_progress(SCORING_STAGE, start + len(batch), len(moves))
    with exam.write_transaction():
        review_queue.clear_settled_clusters(exam.database, question.id)
        questions.set_queue_ordered(exam.database, [question.id], True)


def _group_records(
    question: Question, records: Sequence[AnswerRecord]
) -> tuple[list[list[AnswerRecord]], str]:
    """Return the groups and a warning. If grouping fails, each answer is its own group."""
    scored = [record for record in records if record.proposal]
    proposals = [record.proposal for record in scored if record.proposal]
    # Text that made the scorer fail is not analyzed again. An empty answer joins no group.
    attempts = [Answer(question.id, "") if record.failure else record.best_attempt for record in scored]
    try:
        groups = run_contained(
            lambda: group_answers(question, attempts, proposals), compute_time_limit(len(scored))
        )
    except ComputationError as error:
        warning = Message("marks.grouping_failed", question=question.id, cause=error.cause)
        return [[record] for record in scored], warning
    return [[scored[index] for index in group.members] for group in groups], ""
