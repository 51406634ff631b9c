"""Record a change to booklets and their pages so that it can be reverted, and revert it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from inkgrade.exam.binding.routing import bind_inputs, route_inputs
from inkgrade.exam.booklets import delete_booklet_if_empty
from inkgrade.exam.repositories import booklets, pages
from inkgrade.exam.repositories.grader_input import list_booklet_ids_by_ink
from inkgrade.exam.repositories.snapshots import Snapshot, restore_snapshot, take_snapshot
from inkgrade.exam.repositories.undo_steps import insert_undo_step
from inkgrade.exam.roster import Roster, match_booklet, members
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import Exam


@contextmanager
def record_rearrangement(
    exam: Exam, booklet_ids: Collection[int] = (), page_ids: Collection[int] = ()
) -> Iterator[None]:
    """Open a transaction for one undoable change to `booklet_ids`, `page_ids` and their booklets."""
    database = exam.database

    def list_page_booklet_ids() -> set[int]:
        return set(filter(None, (pages.get_page(database, page_id).booklet_id for page_id in page_ids)))

    with exam.write_transaction():
        earlier_ids = {*booklet_ids, *list_page_booklet_ids()}
        for booklet_id in earlier_ids:
            booklets.get_booklet(database, booklet_id)  # raises NotFoundError
            bind_inputs(exam, booklet_id)
        before = take_snapshot(database, earlier_ids, page_ids)
        yield
        after = take_snapshot(database, earlier_ids | list_page_booklet_ids(), _list_page_ids(before))
        insert_undo_step(database, "arrangement", {"before": before, "after": after})
        _route_divided_inputs(exam, before, after)


def revert_rearrangement(exam: Exam, state: dict[str, Snapshot], grader_name: str) -> set[int] | None:
    """Return the ids of the affected booklets, or None, with no change, if they were rearranged since."""
    database, before, after = exam.database, state["before"], state["after"]
    earlier_ids, later_ids = ({row["id"] for row in snapshot["booklets"]} for snapshot in (before, after))
    booklet_ids = earlier_ids | later_ids
    current = take_snapshot(database, booklet_ids, _list_page_ids(after))
    is_name_taken = any(
        booklets.find_id_by_name(database, row["folded"]) not in (None, row["id"])
        for row in before["booklets"]
    )
    if is_name_taken or _get_arrangement(current) != _get_arrangement(after):
        return None
    for booklet_id in later_ids:
        bind_inputs(exam, booklet_id)
    restore_snapshot(database, before, after)
    for booklet_id in earlier_ids - later_ids:  # the roster may have changed since it was deleted
        match_booklet(exam, Roster(members(exam)), booklet_id)
    route_inputs(exam, None, grader_name)
    for booklet_id in booklet_ids:
        route_inputs(exam, booklet_id, grader_name)
        invalidate_booklet(exam, booklet_id)
    _route_divided_inputs(exam, after, before)
    for booklet_id in later_ids - earlier_ids:
        delete_booklet_if_empty(exam, booklet_id)
    return booklet_ids


def _route_divided_inputs(exam: Exam, before: Snapshot, after: Snapshot) -> None:
    """Route input whose ink is divided among booklets: a page of it may have moved between two others."""
    if page_ids := [row["id"] for row in before["pages"] if row not in after["pages"]]:
        for booklet_id in list_booklet_ids_by_ink(exam.database, page_ids):
            if route_inputs(exam, booklet_id):
                invalidate_booklet(exam, booklet_id)


def _list_page_ids(snapshot: Snapshot) -> list[int]:
    return [row["id"] for row in snapshot["pages"]]


def _get_arrangement(snapshot: Snapshot) -> tuple[Any, ...]:
    """Return the part of `snapshot` that only people change."""
    names = [(row["id"], row["student"]) for row in snapshot["booklets"]]
    return (
        names,
        snapshot["pages"],
        [(row["id"], row["typed"]) for row in snapshot["answers"] if row["typed"]],
    )
