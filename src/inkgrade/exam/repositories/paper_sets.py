"""Which paper set each booklet is, and the evidence for it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from inkgrade.exam.repositories.answers import RESET_PROPOSAL
from inkgrade.exam.repositories.database import Database
from inkgrade.exam.repositories.serialization import decode_message, encode_message

SetSource: TypeAlias = Literal["", "teacher", "table", "roster", "cover", "answers"]


@dataclass(frozen=True)
class SetAssignment:
    name: str = ""  # the set whose key is in use
    source: SetSource = ""
    doubt: str = ""


def get_stated_sets(database: Database, booklet_id: int) -> dict[SetSource, str]:
    """Return the set that each source gives, as it was typed, in descending order of authority."""
    row = database.fetch_all(
        """SELECT chosen_set, typed_set, roster.paper_set FROM booklet LEFT JOIN roster USING (identity)
        WHERE id = ?""",
        booklet_id,
    )[0]
    sources: tuple[SetSource, ...] = "teacher", "table", "roster"
    return {source: text for source, text in zip(sources, row, strict=True) if text}


def set_chosen_set(database: Database, booklet_id: int, set_name: str) -> None:
    database.update("booklet", booklet_id, chosen_set=set_name)


def set_typed_set(database: Database, booklet_id: int, set_name: str) -> bool:
    """Return whether that is a change."""
    sql = "UPDATE booklet SET typed_set = ?1 WHERE id = ?2 AND typed_set != ?1"
    return database.execute(sql, set_name, booklet_id).rowcount > 0


def get_assignment(database: Database, booklet_id: int) -> SetAssignment:
    row = database.fetch_by_id("booklet", booklet_id)
    return SetAssignment(row["paper_set"], row["set_source"], decode_message(row["set_doubt"]))


def set_assignment(database: Database, booklet_id: int, assignment: SetAssignment) -> None:
    doubt = encode_message(assignment.doubt)
    database.update(
        "booklet", booklet_id, paper_set=assignment.name, set_source=assignment.source, set_doubt=doubt
    )


def list_set_doubts(database: Database) -> list[tuple[int, str, str]]:
    """Return the id, student and doubt of each booklet whose set is in doubt."""
    rows = database.fetch_all(
        "SELECT id, student, set_doubt FROM booklet WHERE set_doubt != '' ORDER BY folded"
    )
    return [(booklet_id, student, decode_message(doubt)) for booklet_id, student, doubt in rows]


def reset_answer_question(database: Database, answer_id: int) -> None:
    """The answer is now to another set's question, so a grader who has it open must get a conflict."""
    database.execute(f"UPDATE answer SET {RESET_PROPOSAL}, version = version + 1 WHERE id = ?", answer_id)
