"""A grader's corrections, which answer extraction must satisfy."""

from dataclasses import dataclass
from typing import TypeAlias

from inkgrade.document import Region


@dataclass(frozen=True)
class QuestionStart:
    """The answer to `question` starts at the first line in `region`, or else at the nearest line.

    The question starts nowhere else, except at its other QuestionStart constraints.
    """

    question: str  # the id in the key
    region: Region


@dataclass(frozen=True)
class NotAnAnswer:
    """Text and figures whose centers lie in `region` belong to no answer."""

    region: Region


Constraint: TypeAlias = QuestionStart | NotAnAnswer
