"""Snapshots of some booklets and their pages, as JSON values whose keys are the column names.

A snapshot has no marks. They follow their ink when the pages are restored.
"""

from collections.abc import Collection
from typing import Any, TypedDict

from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import encode_json

_PIPELINE_COLUMNS = ("revision", "cut", "tallied", "total", "failure", "paper_set", "set_source", "set_doubt")
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class Snapshot(TypedDict):
    booklets: list[dict[str, Any]]
    pages: list[dict[str, Any]]
    files: list[dict[str, Any]]
    answers: list[dict[str, Any]]
    typed_sources: list[dict[str, Any]]


def take_snapshot(database: Database, booklet_ids: Collection[int], page_ids: Collection[int]) -> Snapshot:
    """Include every page of `booklet_ids`, as well as `page_ids`."""

    def fetch_rows(sql: str, *id_lists: Collection[int]) -> list[dict[str, Any]]:
        return list(map(dict, database.fetch_all(sql, *(encode_json(list(ids)) for ids in id_lists))))

    return Snapshot(
        booklets=fetch_rows(f"SELECT * FROM booklet WHERE id {_IN_LIST} ORDER BY id", booklet_ids),
        pages=fetch_rows(
            f"""SELECT id, booklet, position, aside FROM page
            WHERE booklet {_IN_LIST} OR id {_IN_LIST} ORDER BY id""",
            *(booklet_ids, page_ids),
        ),
        files=fetch_rows(
            f"""SELECT id, replaced_by FROM file
            WHERE id IN (SELECT file FROM page WHERE booklet {_IN_LIST} OR id {_IN_LIST})""",
            *(booklet_ids, page_ids),
        ),
        # The row id of a question survives a change of its label.
        answers=fetch_rows(
            f"""SELECT answer.id, booklet, question.rowid AS question_row, typed FROM answer
            JOIN question ON question.id = question WHERE booklet {_IN_LIST} ORDER BY answer.id""",
            booklet_ids,
        ),
        typed_sources=fetch_rows(f"SELECT * FROM typed_source WHERE booklet {_IN_LIST}", booklet_ids),
    )


def restore_snapshot(database: Database, before: Snapshot, after: Snapshot) -> None:
    """Revert what differs between the snapshots. Booklets that only `after` has are left empty."""
    later_booklets = {row["id"]: row for row in after["booklets"]}
    for row in before["booklets"]:
        later_row = later_booklets.get(row["id"], {})
        columns = {
            name: value
            for name, value in row.items()
            if name not in _PIPELINE_COLUMNS and (name, value) not in later_row.items()
        }
        if not later_row:
            _insert_booklet(database, columns | {"revision": row["revision"] + 1}, before)
        elif columns:
            database.update("booklet", row["id"], **columns)
    for row in before["files"]:
        if row not in after["files"]:
            database.update("file", row["id"], replaced_by=row["replaced_by"])
    _restore_typed_sources(database, before["typed_sources"], after["typed_sources"])
    sql = "UPDATE answer SET typed = ? WHERE id = ?"
    database.execute_many(sql, [(row["typed"], row["id"]) for row in before["answers"]])
    database.execute_many(
        "UPDATE page SET booklet = ?, position = ?, aside = ? WHERE id = ?",
        [(row["booklet"], row["position"], row["aside"], row["id"]) for row in before["pages"]],
    )
    # Reverting a confirmed rescan makes the earlier file current again.
    later_states = {row["id"]: row["aside"] for row in after["pages"]}
    database.execute_many(
        "UPDATE file SET replaced_by = NULL WHERE id = (SELECT file FROM page WHERE id = ?)",
        [
            (row["id"],)
            for row in before["pages"]
            if not row["aside"] and later_states[row["id"]] == "rescanned"
        ],
    )


def _restore_typed_sources(
    database: Database, before: list[dict[str, Any]], after: list[dict[str, Any]]
) -> None:
    sql = "DELETE FROM typed_source WHERE booklet = ? AND table_name = ?"
    database.execute_many(sql, [(row["booklet"], row["table_name"]) for row in after if row not in before])
    for row in before:
        if row not in after:
            database.insert("typed_source", **row)


def _insert_booklet(database: Database, columns: dict[str, Any], snapshot: Snapshot) -> None:
    """The booklet and its answers get their earlier ids, to which the history refers."""
    booklet_id = database.insert("booklet", **columns)
    answer_ids = {
        row["question_row"]: row["id"] for row in snapshot["answers"] if row["booklet"] == booklet_id
    }
    for question_row, question_id in database.fetch_all("SELECT rowid, id FROM question"):
        database.insert("answer", id=answer_ids.get(question_row), booklet=booklet_id, question=question_id)
