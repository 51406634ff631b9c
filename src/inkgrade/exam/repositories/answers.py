"""The `answer` table, with one row for each booklet and question: its record, and the grader's changes."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, cast

from inkgrade.document import Answer, StoredRegion
from inkgrade.exam.repositories.attempts import (
    StoredAttempt,
    decode_attempts,
    decode_regions,
    encode_attempts,
    encode_regions,
)
from inkgrade.exam.repositories.automatic_marks import EarlierMark, decode_earlier_mark, keep_answer_mark
from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.ink import Ink, decode_ink, encode_ink
from inkgrade.exam.repositories.rubric_ticks import TICKS_COLUMN, decode_ticks
from inkgrade.exam.repositories.serialization import decode_message, encode_json, encode_message
from inkgrade.marking.propose import Proposal
from inkgrade.marking.scores import RubricTick, deserialize_point_matches
from inkgrade.marking.totals import Status
from inkgrade.messages import deserialize_message, serialize_message

# SQL fragments that other repository modules share.
# The assignments that leave an answer waiting for a new proposal.
RESET_PROPOSAL = (
    "verdict = 'waiting', basis = 0, cluster = NULL, due = 0, status = iif(marks IS NULL, 'review', status)"
)
# An excess answer displays its marks, although they add nothing to the total.
DISPLAYED_MARKS = """CASE WHEN status IN ('review', 'dropped') THEN NULL WHEN marks IS NOT NULL THEN marks
    WHEN verdict IN ('auto', 'blank') THEN proposed END"""
# Selects the rows of the paper set given as its parameter, or all rows if that is empty.
IN_PAPER_SET = "? IN ('', (SELECT paper_set FROM booklet AS owner WHERE owner.id = answer.booklet))"
ANSWER_COLUMNS = f"""answer.*, {DISPLAYED_MARKS} AS displayed_marks, {TICKS_COLUMN} AS ticks,
    (SELECT student FROM booklet AS owner WHERE owner.id = answer.booklet) AS student,
    (SELECT paper_set FROM booklet AS owner WHERE owner.id = answer.booklet) AS booklet_set"""


@dataclass(frozen=True, slots=True)
class AnswerRecord:
    id: int
    booklet_id: int
    student: str
    question_id: str
    paper_set: str  # of its booklet
    version: int  # incremented by a grader's change, and when the attempts or the question change
    status: Status
    is_due: bool  # in the review queue
    queue_rank: int
    cluster_id: int | None  # the id of the most typical answer in its group of similar answers
    flag: str  # why the grader should look at a decided answer again
    displayed_marks: float | None
    # Set by a grader or an imported table, and never by the pipeline.
    marks: float | None
    grader_name: str
    decision_entry_id: int | None  # the history entry of `marks`
    ticks: tuple[RubricTick, ...]  # empty unless `marks` was given by ticking the rubric
    is_unattempted: bool  # whether a mark of 0 means "not attempted"
    imported_marks: float | None  # the last mark that a table gave
    comment: str
    transcript: str | None
    boxes: tuple[StoredRegion, ...]
    typed_texts: tuple[str, ...]  # the attempts that a table gave
    ink: Ink | None  # what the mark, comment and transcript were given for; None means `attempts`
    # Computed by the pipeline.
    is_extracted: bool
    attempts: tuple[StoredAttempt, ...]
    best_attempt_index: int
    text: str  # of the best attempt
    proposal: Proposal | None  # None until it has been scored
    failure: str  # the error of the last scoring; empty if it succeeded
    earlier_mark: EarlierMark | None

    @property
    def has_input(self) -> bool:
        """Whether a person has given a mark, a comment or a transcript."""
        return self.marks is not None or bool(self.comment) or self.transcript is not None

    @property
    def scorable_attempts(self) -> list[Answer]:
        """The attempts to score. A corrected transcript replaces all of them, and has no doubts."""
        answers = [attempt.answer for attempt in self.attempts]
        if self.transcript is None:
            return answers
        regions = tuple(region for answer in answers for region in answer.regions)
        return [Answer(self.question_id, self.transcript, regions)]

    @property
    def best_attempt(self) -> Answer:
        attempts = self.scorable_attempts
        return attempts[min(self.best_attempt_index, len(attempts) - 1)]


class AnswerChange(TypedDict, total=False):
    """New values for some of the AnswerRecord fields that a grader sets."""

    marks: float | None
    grader_name: str
    is_unattempted: bool
    flag: str
    comment: str
    transcript: str | None
    boxes: tuple[StoredRegion, ...]
    decision_entry_id: int | None
    ink: Ink | None


# A field has the same stored name in the `answer` table and in the history's JSON.
_STORED_NAMES = {
    "marks": "marks",
    "grader_name": "marker",
    "is_unattempted": "unattempted",
    "flag": "flag",
    "comment": "comment",
    "transcript": "transcript",
    "boxes": "boxes",
    "decision_entry_id": "decided",
    "ink": "ink",
}


def serialize_change(change: AnswerChange) -> dict[str, Any]:
    """Return the JSON object that the history stores."""
    stored = {_STORED_NAMES[name]: value for name, value in change.items()}
    if "is_unattempted" in change:
        stored["unattempted"] = int(change["is_unattempted"])
    if "flag" in change:
        stored["flag"] = serialize_message(change["flag"])
    if "boxes" in change:
        stored["boxes"] = encode_regions(change["boxes"])
    if "ink" in change:
        stored["ink"] = encode_ink(change["ink"])
    return stored


def deserialize_change(stored: Mapping[str, Any]) -> AnswerChange:
    """The inverse of `serialize_change`."""
    change = {
        name: stored[stored_name] for name, stored_name in _STORED_NAMES.items() if stored_name in stored
    }
    if "unattempted" in stored:
        change["is_unattempted"] = bool(stored["unattempted"])
    if "flag" in stored:
        change["flag"] = deserialize_message(stored["flag"])
    if "boxes" in stored:
        change["boxes"] = decode_regions(stored["boxes"])
    if "ink" in stored:
        change["ink"] = decode_ink(stored["ink"])
    return cast(AnswerChange, change)


def get_answer(database: Database, answer_id: int) -> AnswerRecord:
    """Raise NotFoundError if there is no such answer."""
    database.fetch_by_id("answer", answer_id)
    return fetch_answers(database, "WHERE id = ?", answer_id)[0]


def find_answer(database: Database, answer_id: int | None) -> AnswerRecord | None:
    return next(iter(fetch_answers(database, "WHERE id = ?", answer_id)), None)


def list_booklet_answers(database: Database, booklet_id: int) -> list[AnswerRecord]:
    """Include the answers to questions that are no longer in the key."""
    return fetch_answers(database, "WHERE booklet = ?", booklet_id)


def list_question_answers(
    database: Database, question_id: str, status: Status | None, limit: int, offset: int
) -> list[AnswerRecord]:
    clauses = "WHERE question = ? AND status = coalesce(?, status) ORDER BY booklet LIMIT ? OFFSET ?"
    return fetch_answers(database, clauses, question_id, status, limit, offset)


def list_scored_answers(database: Database, question_id: str) -> list[AnswerRecord]:
    """Return the answers that have text and were scored without an error, ordered by student."""
    clauses = """JOIN booklet ON booklet.id = booklet
        WHERE question = ? AND text != '' AND verdict != 'waiting' AND answer.failure = '' ORDER BY folded"""
    return fetch_answers(database, clauses, question_id)


def list_decided_answers(database: Database, question_id: str) -> list[AnswerRecord]:
    """Return the extracted answers that have a grader's mark."""
    return fetch_answers(
        database, "WHERE question = ? AND marks IS NOT NULL AND attempts IS NOT NULL", question_id
    )


def list_corrected_answers(database: Database) -> list[AnswerRecord]:
    """Return the answers for which a grader has typed a non-empty transcript."""
    return fetch_answers(database, "WHERE transcript != '' ORDER BY booklet, id")


def store_change(database: Database, answer: AnswerRecord, change: AnswerChange, history_id: int) -> None:
    """Apply `change` and increment the version. `history_id` orders the marks by time."""
    columns = serialize_change(change)
    if "flag" in change:
        columns["flag"] = encode_message(change["flag"])
    if "marks" in change:
        columns.setdefault("decided", history_id)
    database.update("answer", answer.id, **columns, version=answer.version + 1)


def store_attempts(database: Database, answer: AnswerRecord, attempts: Sequence[StoredAttempt]) -> None:
    """Replace the attempts, and leave the answer waiting for a proposal."""
    if answer.proposal:
        keep_answer_mark(database, answer.id)
    database.execute(
        f"""UPDATE answer SET {RESET_PROPOSAL}, version = version + 1, attempts = ?, best = 0,
        text = coalesce(transcript, ?) WHERE id = ?""",
        *(encode_attempts(attempts), attempts[0].answer.text, answer.id),
    )


def clear_attempts(database: Database, answer_id: int) -> None:
    database.update("answer", answer_id, attempts=None)


def set_boxes(database: Database, answer_id: int, boxes: Iterable[StoredRegion]) -> None:
    database.update("answer", answer_id, boxes=encode_regions(boxes))


def set_typed_texts(database: Database, answer_id: int, texts: Sequence[str] | None) -> None:
    database.update("answer", answer_id, typed=encode_json(texts) if texts else None)


def set_imported_marks(database: Database, answer_id: int, marks: float) -> None:
    database.update("answer", answer_id, imported=marks)


def flag_answer(database: Database, answer_id: int, flag: str) -> None:
    database.update("answer", answer_id, flag=encode_message(flag))


def fetch_answers(database: Database, clauses: str, *parameters: object) -> list[AnswerRecord]:
    """For repository modules: run a query in which `clauses` follow `FROM answer`."""
    rows = database.execute(f"SELECT {ANSWER_COLUMNS} FROM answer {clauses}", *parameters)
    return [build_answer_record(row) for row in rows]


def build_answer_record(row: sqlite3.Row) -> AnswerRecord:
    """For repository modules: convert a row of ANSWER_COLUMNS."""
    return AnswerRecord(
        id=row["id"],
        booklet_id=row["booklet"],
        student=row["student"],
        question_id=row["question"],
        paper_set=row["booklet_set"],
        version=row["version"],
        status=row["status"],
        is_due=bool(row["due"]),
        queue_rank=row["rank"],
        cluster_id=row["cluster"],
        flag=decode_message(row["flag"]),
        displayed_marks=row["displayed_marks"],
        marks=row["marks"],
        grader_name=row["marker"],
        decision_entry_id=row["decided"],
        ticks=decode_ticks(row["ticks"]),
        is_unattempted=bool(row["unattempted"]),
        imported_marks=row["imported"],
        comment=row["comment"],
        transcript=row["transcript"],
        boxes=() if row["boxes"] == "[]" else decode_regions(row["boxes"]),
        typed_texts=tuple(json.loads(row["typed"])) if row["typed"] else (),
        ink=decode_ink(row["ink"]),
        is_extracted=row["attempts"] is not None,
        attempts=decode_attempts(row["attempts"], row["question"]),
        best_attempt_index=row["best"],
        text=row["text"],
        proposal=None if row["verdict"] == "waiting" else _build_proposal(row),
        failure=decode_message(row["failure"]),
        earlier_mark=decode_earlier_mark(row["earlier_mark"]),
    )


def _build_proposal(row: sqlite3.Row) -> Proposal:
    return Proposal(
        score=row["score"],
        proposed=row["proposed"],
        status=row["verdict"],
        confidence=row["confidence"],
        reason=decode_message(row["reason"]),
        doubts=tuple(deserialize_message(json.loads(row["doubts"]))),
        points=deserialize_point_matches(json.loads(row["points"])),
    )
