"""A question as the documents give it. Unlike a key's question, any part of it may be unknown."""

from dataclasses import dataclass, field
from typing import NamedTuple


class ValuePoint(NamedTuple):
    text: str
    marks: float | None


@dataclass
class DraftQuestion:
    label: str  # "5(a)"
    section: str = ""  # set only if numbering restarts in each section
    prompt: str = ""
    options: list[tuple[str, str]] = field(default_factory=list)  # each label and its text
    answer: str = ""
    points: list[ValuePoint] = field(default_factory=list)
    required_point_count: int = 0
    marks: float | None = None
    are_marks_stated: bool = True  # False if they are a share of a total
    question_type: str = ""  # as its section's instruction implies
    group: str = ""
    best: int = 0
    other_cells: dict[str, str] = field(default_factory=dict)  # from a table that is a key already
    doubts: dict[str, str] = field(default_factory=dict)  # a message by column

    @property
    def id(self) -> str:
        return f"{self.section}.{self.label}" if self.section else self.label


@dataclass
class Paper:
    """The questions of one document."""

    questions: list[DraftQuestion]
    total: float | None = None  # as the document states it
    is_scheme: bool = False
    notices: list[str] = field(default_factory=list)
