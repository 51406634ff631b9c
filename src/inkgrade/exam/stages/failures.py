"""Limit an exception or overrun to the booklet or answer that caused it, report it, and retry it later."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from inkgrade.common.time_limit import Result, run_with_time_limit
from inkgrade.errors import InkgradeError, describe_exception
from inkgrade.exam.repositories import booklet_state, proposals
from inkgrade.exam.repositories.failures import FailureRecord, list_unresolved_failures
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import Exam
from inkgrade.messages import Message, deserialize_message, serialize_message

_logger = logging.getLogger(__name__)

_WARNINGS_SETTING = "stage warnings"


class ComputationError(Exception):
    """A computation raised an exception or exceeded its time limit."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


@dataclass(frozen=True)
class StageFailure:
    booklet_id: int
    question_id: str | None  # None if the whole booklet failed
    message: str  # names the student and the cause


def run_contained(function: Callable[[], Result], max_seconds: float) -> Result:
    """Call `function`, which must not use the database, and raise any failure as a ComputationError.

    An InkgradeError passes through: it concerns a model or the exam, and the user can correct it.
    """
    try:
        return run_with_time_limit(function, max_seconds)
    except InkgradeError:
        raise
    except TimeoutError as error:
        raise ComputationError(Message("answers.time_limit_exceeded", seconds=max_seconds)) from error
    except Exception as error:
        _logger.debug("A contained computation failed.", exc_info=True)
        raise ComputationError(describe_exception(error)) from error


def list_failures(exam: Exam) -> list[StageFailure]:
    """Return the failures whose answers still wait for a grader."""
    return [
        StageFailure(record.booklet_id, record.question_id, _build_message(record))
        for record in list_unresolved_failures(exam.database)
    ]


def set_stage_warning(exam: Exam, step_name: str, warning: str) -> None:
    """Store the failure of a step that no mark depends on. An empty `warning` records its success."""
    if warning or step_name in (exam.get_setting(_WARNINGS_SETTING) or {}):
        with exam.write_transaction():
            warnings = (exam.get_setting(_WARNINGS_SETTING) or {}) | {step_name: serialize_message(warning)}
            exam.set_setting(_WARNINGS_SETTING, {name: value for name, value in warnings.items() if value})


def list_stage_warnings(exam: Exam) -> list[str]:
    return list(map(deserialize_message, (exam.get_setting(_WARNINGS_SETTING) or {}).values()))


def retry_failures(exam: Exam) -> None:
    """Make the failed work pending again. Call it once for each run, or a lasting failure would loop."""
    if exam.published or not list_unresolved_failures(exam.database):
        return
    with exam.write_transaction():
        for record in list_unresolved_failures(exam.database):
            if record.answer_id is None:
                invalidate_booklet(exam, record.booklet_id)
            else:
                proposals.reset_proposal(exam.database, record.answer_id)
                booklet_state.invalidate_total(exam.database, record.booklet_id)


def _build_message(record: FailureRecord) -> Message:
    if record.question_id is None:
        return Message("answers.extraction_failed", student=record.student, cause=record.cause)
    return Message(
        "answers.scoring_failed", student=record.student, question=record.question_id, cause=record.cause
    )
