"""Read the class list, and match booklets to its members."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from inkgrade.common.tables import TableError, TableRow, read_table, reject_lost_characters
from inkgrade.errors import describe_exception
from inkgrade.exam.repositories import booklets
from inkgrade.exam.repositories.booklets import BookletRecord, MatchSource
from inkgrade.exam.repositories.roster import RosterMember, list_members, replace_members
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import Exam
from inkgrade.extraction.labels import normalize_digits
from inkgrade.marking.key.columns import SET_HEADINGS
from inkgrade.messages import Message

__all__ = [
    "NAME_HEADINGS",
    "ROLL_HEADINGS",
    "Roster",
    "RosterMember",
    "is_matching_failure",
    "match_booklet",
    "members",
    "normalize_name",
    "read_roster",
    "set_roster",
]

ROLL_HEADINGS = [
    "roll number",
    "roll no",
    "roll num",
    "hall ticket",
    "hall ticket number",
    "hall ticket no",
    "ht no",
    "reg no",
    "registration number",
    "register number",
    "admission number",
    "admission no",
    "student id",
    "student number",
    "sis user id",
    "id number",
    "id",
    "రోల్ నంబర్",
    "హాల్ టికెట్ నంబర్",
    "حاضري نمبر",
]
NAME_HEADINGS = [
    "student name",
    "name of the student",
    "name of student",
    "full name",
    "student",
    "pupil",
    "పేరు",
    "نوم",
]
_COLUMNS = {
    "roll": ROLL_HEADINGS,
    "name": NAME_HEADINGS,
    "first name": ["given name"],
    "last name": ["surname", "family name"],
    "email": ["email address"],
    "set": SET_HEADINGS,
    "language": ["medium", "lang", "mother tongue", "భాష", "ژبه"],
}
_CONFUSABLE_LETTERS_TO_DIGITS = str.maketrans("oilszb", "011528")
_LABEL_STOP_WORDS = {"roll", "no", "student", "id"}


class Roster:
    """An index of the members by name and roll number. An ambiguous lookup finds nobody."""

    def __init__(self, members: Iterable[RosterMember]) -> None:
        self.members = {member.identity: member for member in members}
        self._by_name: defaultdict[str, set[RosterMember]] = defaultdict(set)
        self._by_sorted_words: defaultdict[str, set[RosterMember]] = defaultdict(set)
        self._by_written_roll: defaultdict[str, set[RosterMember]] = defaultdict(set)
        for member in self.members.values():
            labels = member.roll, member.name, member.email, f"{member.roll} {member.name}"
            for label in filter(None, labels):
                self._by_name[normalize_name(label)].add(member)
                self._by_sorted_words[_sort_words(label)].add(member)
            self._by_written_roll[_normalize_written_roll(member.roll)].add(member)

    def find_by_label(self, label: str) -> RosterMember | None:
        """`label` is a file name or a table cell: `007`, `7`, `asha_rao`, `Rao, Asha` or `007 Asha Rao`."""
        if normalize_name(label) not in self._by_name:
            label = label.rpartition("/")[2]
        label = re.sub(r"_\d+_assignsubmission_.*", "", label)  # the suffix of a Moodle download
        return _get_unique_member(
            self._by_name.get(normalize_name(label))
            or self._by_sorted_words.get(_sort_words(label))
            or self._find_partial_matches(label)
        )

    def find_by_written_roll(self, roll: str) -> RosterMember | None:
        """`roll` was recognized from handwriting, so letters match the digits that they resemble."""
        return _get_unique_member(self._by_written_roll.get(_normalize_written_roll(roll))) if roll else None

    def _find_partial_matches(self, label: str) -> set[RosterMember]:
        """Match a roll number with any part of the member's name: `roll 7`, or `007_asha` for Asha Rao."""
        words = set(_sort_words(label).split()) - _LABEL_STOP_WORDS
        return {
            member
            for word in words
            for member in self._by_sorted_words.get(word, ())
            if _sort_words(member.roll) == word
            and words <= set(_sort_words(f"{member.roll} {member.name}").split())
        }


def normalize_name(name: str) -> str:
    """Return the form in which students' names are compared. It is stored, so it must not change."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def read_roster(path: Path) -> list[RosterMember]:
    """Read a CSV or XLSX class list. Raise TableError if it is unusable."""
    table = read_table(path, _COLUMNS)
    if not table.columns.keys() & {"roll", "name", "first name"}:
        raise TableError(Message("pages.roster_lacks_columns", file=path.name))
    reject_lost_characters(table, ["name", "first name", "last name"], path.name)
    canvas_id_index = _find_canvas_id_column(table.header)
    first_occurrences: dict[str, tuple[int, RosterMember]] = {}
    for row in table.rows:
        name = " ".join((row["name"] or f"{row['first name']} {row['last name']}").split())
        canvas_id = "" if canvas_id_index is None else row.get_cell(canvas_id_index)
        roll = normalize_digits(row["roll"]).removeprefix("'") or canvas_id
        member = RosterMember(roll, name, row["email"], canvas_id, row["set"], row["language"])
        if re.fullmatch(r"\d[.,]\d+E\+\d+", member.roll, re.IGNORECASE):
            raise TableError(
                Message("pages.roster_rounded_roll", file=path.name, row=row.number, roll=member.roll)
            )
        is_canvas_heading = not member.roll and name == "Points Possible"
        if is_canvas_heading or not any(map(str.isalnum, member.identity)):
            continue
        first_row, first_member = first_occurrences.setdefault(
            normalize_name(member.identity), (row.number, member)
        )
        if first_row != row.number and (first_member != member or not member.roll):
            raise TableError(
                Message(
                    "pages.roster_duplicate_student",
                    file=path.name,
                    first_row=first_row,
                    row=row.number,
                    student=member.identity,
                )
            )
    if not first_occurrences:
        raise TableError(Message("pages.roster_is_empty", file=path.name))
    return [member for _, member in first_occurrences.values()]


def members(exam: Exam) -> list[RosterMember]:
    """Return the exam's roster, in the order of its file."""
    return list_members(exam.database)


def set_roster(exam: Exam, listed: Sequence[RosterMember], marker: str = "") -> None:
    """Replace the roster with `listed`, and match every booklet again unless a grader has matched it."""
    with exam.write_transaction():
        if (previous := members(exam)) == list(listed):
            return
        exam.record_change(marker, "roster", {"students": len(previous)}, {"students": len(listed)})
        replace_members(exam.database, listed)
        roster = Roster(listed)
        earlier_sets: dict[str | None, str] = {member.identity: member.paper_set for member in previous}
        for booklet in booklets.list_booklets(exam.database):
            match_booklet(exam, roster, booklet.id)
            if booklet.written_roll:  # extraction compares it with the roster
                invalidate_booklet(exam, booklet.id)
            member = roster.members.get(booklet.identity or "")
            if exam.key.set_names and earlier_sets.get(booklet.identity, "") != (
                member.paper_set if member else ""
            ):
                invalidate_booklet(exam, booklet.id)


def match_booklet(exam: Exam, roster: Roster, booklet_id: int) -> None:
    """Match the booklet by its name, or else by its handwritten roll number. Call inside a transaction.

    An exception leaves it unmatched, with a doubt that stays until a grader confirms its student.
    """
    booklet = booklets.get_booklet(exam.database, booklet_id)
    if booklet.matched_by == "teacher" and booklet.identity in roster.members:
        return
    try:
        identity, matched_by = _find_match(roster, booklet)
    except Exception as error:
        identity, matched_by = None, booklet.matched_by
        if not is_matching_failure(booklet.doubt):
            doubt = Message("pages.roster_matching_failed", error=describe_exception(error))
            booklets.set_doubt(exam.database, booklet_id, doubt)
            invalidate_booklet(exam, booklet_id)
    booklets.set_roster_match(exam.database, booklet_id, identity, matched_by)


def is_matching_failure(doubt: str) -> bool:
    return isinstance(doubt, Message) and doubt.code == "pages.roster_matching_failed"


def _find_canvas_id_column(header: TableRow) -> int | None:
    """Return the index of `ID` if `header` is that of a Canvas gradebook export."""
    headings = [header.get_cell(index) for index in range(len(header.cells))]
    for prefix in (["Student", "ID"], ["LastName", "FirstName", "ID"]):
        if headings[: len(prefix)] == prefix and "Section" in headings:
            return len(prefix) - 1
    return None


def _find_match(roster: Roster, booklet: BookletRecord) -> tuple[str | None, MatchSource]:
    # A booklet from a bundle is named after its handwritten roll number, so its name is no further evidence.
    if booklet.matched_by != "roll" and (member := roster.find_by_label(booklet.student)):
        return member.identity, "name"
    if booklet.written_roll and (member := roster.find_by_written_roll(booklet.written_roll.text)):
        return member.identity, "roll"
    return None, booklet.matched_by


def _sort_words(label: str) -> str:
    """Return the words of `label` in sorted order, without punctuation or leading zeros."""
    words = re.split(r"[\s.,;()-]+", normalize_digits(normalize_name(label)))
    return " ".join(sorted(word.lstrip("0") or "0" for word in words if word))


def _normalize_written_roll(roll: str) -> str:
    return re.sub(r"[\W_]", "", roll.casefold()).translate(_CONFUSABLE_LETTERS_TO_DIGITS).lstrip("0")


def _get_unique_member(candidates: set[RosterMember] | None) -> RosterMember | None:
    return next(iter(candidates)) if candidates and len(candidates) == 1 else None
