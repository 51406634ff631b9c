"""Grades by percentage of the maximum."""

import re
from dataclasses import dataclass

from inkgrade.common.tables import parse_number
from inkgrade.errors import InkgradeError
from inkgrade.marking.language.tokens import quote_text
from inkgrade.messages import Message

_MAX_TEXT_LENGTH = 1_000
_MAX_GRADE_LENGTH = 30
# "A+ 90", "B: 75%" or "A1 91-100". A lone "F" has no match.
_BOUNDARY = re.compile(r"(.+?)[\s=:>≥]+([\d.٫]+) ?%?(?: ?(?:-|–|to) ?([\d.٫]+) ?%?)?")


@dataclass(frozen=True)
class GradeBoundaries:
    min_percentages: tuple[tuple[str, float], ...] = ()  # by grade, in descending order

    def find_grade(self, total: float | None, maximum: float) -> str:
        """Return "" without a total or boundaries. A negative total has the lowest grade."""
        if total is None or not maximum:
            return ""
        percentage = max(0.0, round(100 * total / maximum, 6))
        return next((grade for grade, minimum in self.min_percentages if percentage >= minimum), "")

    def __str__(self) -> str:
        """The form that `parse_grade_boundaries` reads."""
        return ", ".join(f"{grade} {minimum:.9g}" for grade, minimum in self.min_percentages)


def parse_grade_boundaries(text: str) -> GradeBoundaries:
    """Parse each grade with its lowest percentage: "A 80, B 60, C 35, F". Empty `text` gives no grades."""
    items = [" ".join(item.split()) for item in re.split(r"[,،;؛\n]", text) if item.strip()]
    if len(text) > _MAX_TEXT_LENGTH:
        raise InkgradeError(Message("results.invalid_boundary", text=quote_text(text)))
    boundaries = sorted(map(_parse_boundary, items), key=lambda boundary: -boundary[1])
    if any(len(set(values)) < len(boundaries) for values in zip(*boundaries, strict=True)):
        raise InkgradeError(Message("results.duplicate_boundary"))
    if boundaries and boundaries[-1][1]:
        raise InkgradeError(Message("results.lowest_grade_missing", percentage=f"{boundaries[-1][1]:g}"))
    return GradeBoundaries(tuple(boundaries))


def _parse_boundary(text: str) -> tuple[str, float]:
    match = _BOUNDARY.fullmatch(text)
    grade = match[1] if match else text
    limits = [parse_number(limit) for limit in match.groups()[1:] if limit] if match else [0.0]
    percentages = [limit for limit in limits if limit is not None and limit <= 100]
    # In "A 79,5" or "A80", a number would otherwise be taken for the name of the lowest grade.
    is_stray_number = not match and re.search(r"^\d|\d\d", text)
    if len(percentages) < len(limits) or len(grade) > _MAX_GRADE_LENGTH or is_stray_number:
        raise InkgradeError(Message("results.invalid_boundary", text=quote_text(text)))
    return grade, round(min(percentages), 6)
