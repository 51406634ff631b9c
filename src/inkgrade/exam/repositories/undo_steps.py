"""The `undo_step` table: the state that reverts a change to the pages, the files or the key."""

import json
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import encode_json

UndoStepKind: TypeAlias = Literal[
    "arrangement", "rotation", "bundle split", "dismissal", "omission", "key", "rubric"
]


@dataclass(frozen=True)
class UndoStep:
    kind: UndoStepKind
    state: Any  # a JSON value


def insert_undo_step(database: Database, kind: UndoStepKind, state: object) -> None:
    """Add the step to the current batch of the history, which must have an entry."""
    database.insert("undo_step", batch=database.history_batch_id, kind=kind, state=encode_json(state))


def list_undo_steps(database: Database, batch_id: int) -> list[UndoStep]:
    """Return the last step first."""
    rows = database.fetch_all("SELECT kind, state FROM undo_step WHERE batch = ? ORDER BY id DESC", batch_id)
    return [UndoStep(kind, json.loads(state)) for kind, state in rows]
