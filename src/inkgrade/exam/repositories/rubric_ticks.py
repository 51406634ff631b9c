"""The `rubric_ticks` table. A row belongs to a mark's history entry, so it follows the mark through undo."""

import json
from collections.abc import Iterable, Mapping

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import encode_json
from inkgrade.marking.scores import RubricTick

# For queries on `answer`: the encoded ticks of its mark, or null.
TICKS_COLUMN = "(SELECT ticks FROM rubric_ticks WHERE id = answer.decided AND answer.marks IS NOT NULL)"


def insert_ticks(
    database: Database, answer_id: int, question_id: str, paper_set: str, ticks: Iterable[RubricTick]
) -> None:
    """Attach `ticks` to the current mark of the answer. `paper_set` is that of the key's row."""
    database.execute(
        "INSERT OR REPLACE INTO rubric_ticks SELECT decided, ?, ?, ? FROM answer WHERE id = ?",
        *(question_id, paper_set, _encode_ticks(ticks), answer_id),
    )


def get_question_ticks(
    database: Database, question_id: str, paper_set: str
) -> dict[int, tuple[RubricTick, ...]]:
    """Map the history entry of each ticked mark, whether current, detached or undone, to its ticks."""
    sql = "SELECT id, ticks FROM rubric_ticks WHERE question = ? AND paper_set = ?"
    return {
        entry_id: decode_ticks(text) for entry_id, text in database.fetch_all(sql, question_id, paper_set)
    }


def rename_ticks(
    database: Database, question_id: str, paper_set: str, new_wordings: Mapping[str, str]
) -> None:
    """`new_wordings` maps the earlier wording of each renamed item to its new one."""
    rows = [
        (
            _encode_ticks(
                tick._replace(wording=new_wordings.get(tick.wording, tick.wording)) for tick in ticks
            ),
            entry_id,
        )
        for entry_id, ticks in get_question_ticks(database, question_id, paper_set).items()
        if any(tick.wording in new_wordings for tick in ticks)
    ]
    database.execute_many("UPDATE rubric_ticks SET ticks = ? WHERE id = ?", rows)


def decode_ticks(text: str | None) -> tuple[RubricTick, ...]:
    rows = json.loads(text) if text else ()
    return tuple(RubricTick(wording, is_ticked, is_deduction) for wording, is_ticked, is_deduction in rows)


def _encode_ticks(ticks: Iterable[RubricTick]) -> str:
    return encode_json([[tick.wording, tick.is_ticked, tick.is_deduction] for tick in ticks])
