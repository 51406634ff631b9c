"""Who changed what, and when. The database refuses to update or delete an entry."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from inkgrade.exam.repositories.history import list_entries
from inkgrade.exam.store import Exam
from inkgrade.messages import deserialize_message

_DISPLAYED_FIELDS = ("marks", "comment", "transcript", "name", "role", "student", "students", "split")


@dataclass(frozen=True)
class Change:
    id: int
    at: datetime  # UTC
    marker: str  # the grader's name
    # On an answer: mark, comment, transcript, box, undo, undo skipped, import, carry, rescore.
    # On the exam: key, roster, file, rescan, read again, dismiss file, move pages, turn page, set aside,
    # split, merge, name, set, audit, publish, reopen, undo, undo skipped, role, allocation, anonymity.
    action: str
    student: str
    question: str
    answer: int | None
    before: Any  # for an answer, the changed fields by name; for the key, its rows
    after: Any

    @property
    def overrides_automatic_mark(self) -> bool:
        return isinstance(self.before, dict) and "automatic" in self.before

    @cached_property
    def differences(self) -> list[tuple[str, str, str]]:
        """For display: the label of each changed value, its old text and its new text."""
        if self.action == "key":
            old, new = _label_key_cells(self.before), _label_key_cells(self.after)
            labels = (label for label in new | old if old.get(label) != new.get(label))
            return [(label, old.get(label, ""), new.get(label, "")) for label in labels] if old else []
        before, after = self.before or {}, self.after or {}
        if self.overrides_automatic_mark:
            before = before | {"marks": before["automatic"]}
        texts = (
            (_format_value(before.get(name)), _format_value(after.get(name))) for name in _DISPLAYED_FIELDS
        )
        return [("", old_text, new_text) for old_text, new_text in texts if old_text or new_text]


def history(
    exam: Exam, *, answer: int | None = None, before: int | None = None, limit: int = 100
) -> list[Change]:
    """Return the newest changes first. For the next page of results, pass the last id as `before`."""
    return [
        Change(
            id=entry.id,
            at=entry.created_at,
            marker=entry.grader_name,
            action=entry.action,
            student=entry.student,
            question=entry.question_id,
            answer=entry.answer_id,
            before=_deserialize_flag(entry.before),
            after=_deserialize_flag(entry.after),
        )
        for entry in list_entries(exam.database, answer, before, limit)
    ]


def _deserialize_flag(fields: Any) -> Any:
    has_flag = isinstance(fields, dict) and "flag" in fields
    return fields | {"flag": deserialize_message(fields["flag"])} if has_flag else fields


def _label_key_cells(key_rows: list[list[str]] | None) -> dict[str, str]:
    """Map a label of question and column, such as "3 marks", to each non-empty cell."""
    header, *rows = key_rows or [[]]
    records = [dict(zip(header, row, strict=True)) for row in rows]
    return {
        " ".join(filter(None, (record["question"], record.get("set"), column))): cell
        for record in records
        for column, cell in record.items()
        if cell
    }


def _format_value(value: object) -> str:
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
