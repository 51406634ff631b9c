"""Write totals as a Canvas gradebook import file."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from inkgrade.export.register import StudentResult
from inkgrade.export.spreadsheets import CellValue, write_csv

_STUDENT_HEADINGS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
# Canvas ignores a column whose heading contains one of these phrases.
_RESERVED_PHRASE = re.compile(r"(Current|Final|Override) (Score|Points|Grade)")


def write_canvas(
    path: Path,
    assignment: str,
    maximum: float,
    results: Sequence[StudentResult],
    canvas_ids: Mapping[str, str],
) -> None:
    """`canvas_ids` maps roll numbers to Canvas's internal ids. Any other `ID` matches another user."""
    rows: list[list[CellValue]] = [
        [*_STUDENT_HEADINGS, _build_heading(assignment)],
        ["Points Possible", "", "", "", "", maximum],
    ]
    name_counts = Counter(result.name for result in results)
    for result in results:
        if result.total is None:  # an empty cell would erase the student's existing grade
            continue
        # Without a roster, a booklet name with digits and no spaces is treated as the roll number.
        is_roll = not result.name and " " not in result.student and any(map(str.isdigit, result.student))
        roll = result.roll or (result.student if is_roll else "")
        name, canvas_id = result.name or result.student, canvas_ids.get(result.roll, "")
        if result.name and name_counts[name] > 1 and not canvas_id:
            # If Canvas does not know the roll number, it takes the first student with exactly this name.
            name = f"{name} ({roll})"
        rows.append([name, canvas_id, "" if roll == canvas_id else roll, "", "", result.total])
    write_csv(path, rows)


def _build_heading(assignment: str) -> str:
    return (
        f"{assignment} exam"
        if assignment in _STUDENT_HEADINGS
        else _RESERVED_PHRASE.sub(r"\1-\2", assignment)
    )
