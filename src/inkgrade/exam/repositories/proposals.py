"""Find the answers whose proposal is missing or outdated, and store new proposals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from inkgrade.exam.repositories.answers import (
    ANSWER_COLUMNS,
    IN_PAPER_SET,
    RESET_PROPOSAL,
    AnswerRecord,
    build_answer_record,
    fetch_answers,
)
from inkgrade.exam.repositories.database import MAX_ROW_ID, Database
from inkgrade.exam.repositories.serialization import encode_json, encode_message
from inkgrade.marking.propose import Proposal
from inkgrade.marking.scores import serialize_point_matches
from inkgrade.messages import serialize_message

_OUTDATED_BOOKLETS = """SELECT id FROM booklet WHERE cut = revision AND (NOT tallied OR id IN (
    SELECT booklet FROM question CROSS JOIN answer INDEXED BY answer_undecided
    ON answer.question = question.id AND basis < question.revision
    WHERE in_key AND (marks IS NULL OR verdict = 'waiting')))"""
# A failed answer is stored as current for every later revision of its question. Otherwise each new mark
# for that question would repeat the failure, which may take the whole time limit.
_FAILED_REVISION = MAX_ROW_ID


@dataclass(frozen=True, slots=True)
class ScoredAnswer:
    answer: AnswerRecord  # as it was loaded for scoring
    best_attempt_index: int
    proposal: Proposal
    question_revision: int
    failure: str = ""


def has_outdated_booklets(database: Database) -> bool:
    return bool(database.fetch_value(_OUTDATED_BOOKLETS))


def list_outdated_booklet_ids(database: Database) -> list[int]:
    """Return the extracted booklets with an outdated proposal or total."""
    return database.fetch_column(_OUTDATED_BOOKLETS)


def has_legacy_proposals(database: Database) -> bool:
    """Return whether an undecided answer still has the proposal that it had before an upgrade."""
    return bool(
        database.fetch_value(
            """SELECT 1 FROM question CROSS JOIN answer INDEXED BY answer_undecided
            ON answer.question = question.id AND basis = 0
            WHERE in_key AND (marks IS NULL OR verdict = 'waiting') AND verdict != 'waiting'"""
        )
    )


def has_unscored_answers(database: Database, booklet_id: int) -> bool:
    sql = "SELECT 1 FROM answer WHERE booklet = ? AND verdict = 'waiting'"
    return bool(database.fetch_value(sql, booklet_id))


def list_outdated_answers(
    database: Database, booklet_ids: Sequence[int], *, unscored_only: bool
) -> list[AnswerRecord]:
    """Return the answers with no proposal and, unless `unscored_only`, undecided ones with an old one."""
    rows = database.execute(
        f"""SELECT {ANSWER_COLUMNS} FROM json_each(?) CROSS JOIN answer ON booklet = value
        CROSS JOIN question ON question.id = question
        WHERE in_key AND basis < revision AND attempts IS NOT NULL
        AND (verdict = 'waiting' OR (marks IS NULL AND NOT ?))""",
        *(encode_json(booklet_ids), unscored_only),
    )
    return [build_answer_record(row) for row in rows]


def list_peer_texts(database: Database, question_id: str, paper_set: str = "") -> list[str]:
    """Return the non-empty text of each answer's first attempt, except where scoring failed.

    The best attempt is known only after scoring, and a resumed run must see the same texts.
    """
    texts = database.fetch_column(
        f"""SELECT coalesce(transcript, json_extract(attempts, '$[0].text')) FROM answer
        WHERE question = ? AND failure = '' AND {IN_PAPER_SET}""",
        *(question_id, paper_set),
    )
    return sorted(filter(None, texts))


def list_recent_decisions(
    database: Database, question_id: str, max_marks: float, limit: int, paper_set: str = ""
) -> list[AnswerRecord]:
    """Return the decided answers that the scorer may learn from, newest first.

    A flagged mark is excluded because it was given for another key or another answer.
    """
    clauses = f"""INDEXED BY answer_decided WHERE question = ? AND marks IS NOT NULL AND marks <= ?
        AND flag = '' AND text != '' AND failure = '' AND {IN_PAPER_SET} ORDER BY decided DESC LIMIT ?"""
    return fetch_answers(database, clauses, question_id, max_marks, paper_set, limit)


def list_affected_booklet_ids(database: Database, scored_answers: Iterable[ScoredAnswer]) -> list[int]:
    """Return the booklets in which storing `scored_answers` would change a proposed mark or its status."""
    proposals = {scored.answer.id: scored.proposal for scored in scored_answers}
    rows = database.execute(
        "SELECT id, booklet, verdict, proposed FROM answer WHERE id IN (SELECT value FROM json_each(?))",
        encode_json(list(proposals)),
    )
    return [
        booklet_id
        for answer_id, booklet_id, status, proposed in rows
        if (status, proposed) != (proposals[answer_id].status, proposals[answer_id].proposed)
    ]


class ProposalBatch:
    """Proposals that are encoded in advance, so that the write transaction which stores them is short."""

    def __init__(self, scored_answers: Iterable[ScoredAnswer]) -> None:
        self._parameter_rows = [_encode_scored_answer(scored) for scored in scored_answers]

    def store_proposals(self, database: Database) -> None:
        """Skip each answer whose version has changed since it was loaded."""
        database.execute_many(
            """UPDATE answer SET verdict = ?, basis = ?, best = ?, score = ?, proposed = ?, confidence = ?,
            text = ?, reason = ?, doubts = ?, points = ?, failure = ?, earlier_mark = NULL
            WHERE id = ? AND version = ?""",
            self._parameter_rows,
        )


def reset_proposal(database: Database, answer_id: int) -> None:
    database.execute(f"UPDATE answer SET {RESET_PROPOSAL} WHERE id = ?", answer_id)


def reset_question_proposals(database: Database, question_id: str) -> None:
    sql = f"UPDATE answer SET {RESET_PROPOSAL}, version = version + 1 WHERE question = ?"
    database.execute(sql, question_id)


def _encode_scored_answer(scored: ScoredAnswer) -> tuple[object, ...]:
    answer, proposal = scored.answer, scored.proposal
    return (
        proposal.status,
        _FAILED_REVISION if scored.failure else scored.question_revision,
        scored.best_attempt_index,
        float(proposal.score),
        float(proposal.proposed),
        float(proposal.confidence),
        answer.scorable_attempts[scored.best_attempt_index].text,
        encode_message(proposal.reason),
        encode_json(serialize_message(proposal.doubts)),
        encode_json(serialize_point_matches(proposal.points)),
        encode_message(scored.failure),
        answer.id,
        answer.version,
    )
