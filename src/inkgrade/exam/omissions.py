"""Dismiss the notices of missing pages, and of writing that is unread or in no answer."""

from collections.abc import Collection
from typing import Any

from inkgrade.exam.repositories.omissions import list_open_omissions, set_omission_dismissed
from inkgrade.exam.repositories.undo_steps import insert_undo_step
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import Exam


def dismiss_omissions(exam: Exam, omission_ids: Collection[int], grader_name: str = "") -> None:
    """Confirm that no answer is lost where these notices suspect one. Ids that are not open are ignored."""
    selected_ids = set(omission_ids)
    with exam.write_transaction():
        for record in list_open_omissions(exam.database):
            if record.id in selected_ids:
                details = {"notice": str(record.omission.message)}
                exam.record_change(grader_name, "dismiss notice", None, details, student=record.student)
                insert_undo_step(exam.database, "omission", {"id": record.id, "booklet": record.booklet_id})
                set_omission_dismissed(exam.database, record.id, True)
                invalidate_booklet(exam, record.booklet_id)


def revert_omission_dismissal(exam: Exam, state: dict[str, Any]) -> bool:
    """Revert one dismissal by `dismiss_omissions`. It cannot conflict with a later change."""
    set_omission_dismissed(exam.database, state["id"], False)
    invalidate_booklet(exam, state["booklet"])
    return True
