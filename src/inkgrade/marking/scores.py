"""The inputs and results of scoring, and their stored forms."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from inkgrade.document import Answer

MAX_ANSWER_LENGTH = 20_000  # characters; a longer answer goes to review unscored
MIN_AUTO_CONFIDENCE = 0.9  # from this confidence, a mark is automatic


class RubricTick(NamedTuple):
    """A grader's judgment of whether an answer has one rubric point or deduction."""

    wording: str
    is_ticked: bool
    is_deduction: bool = False


class Decision(NamedTuple):
    """A mark that the teacher gave or confirmed."""

    answer: Answer
    marks: float
    ticks: tuple[RubricTick, ...] = ()  # empty unless the mark was given by ticking the rubric


@dataclass(frozen=True)
class Leniency:
    """A linear fit of the teacher's text marks against the scorer's base scores, over the whole exam."""

    shift: float = 0.0  # added to a base score of 0.5
    slope: float = 0.0  # added for each unit of base score above 0.5
    decision_count: int = 0
    residual_deviation: float = 0.3  # root mean square, as a fraction of the marks


class ClassContext(NamedTuple):
    """What is known about one question from the rest of the class."""

    decisions: Sequence[Decision]  # oldest first
    leniency: Leniency
    peer_texts: Sequence[str]  # the text of every answer to the question


class PointMatch(NamedTuple):
    """How much of one rubric point an answer contains. The API uses the same field names."""

    point: str  # in the key's words
    share: float  # the fraction of the point that was found, 0 to 1
    words: tuple[str, ...]  # the student's words that matched


class ScoreResult(NamedTuple):
    """The score of an answer's text, before recognition and extraction confidence are applied."""

    score: float  # the fraction of the question's marks, 0 to 1
    confidence: float
    reason: str
    doubts: tuple[str, ...] = ()
    points: tuple[PointMatch, ...] = ()


def serialize_leniency(leniency: Leniency) -> dict[str, float]:
    return {
        "shift": leniency.shift,
        "slope": leniency.slope,
        "decisions": leniency.decision_count,
        "spread": leniency.residual_deviation,
    }


def deserialize_leniency(stored: Mapping[str, Any] | None) -> Leniency:
    """The inverse of `serialize_leniency`. An absent value, as in an older exam, takes its default."""
    values = serialize_leniency(Leniency()) | dict(stored or {})
    return Leniency(values["shift"], values["slope"], int(values["decisions"]), values["spread"])


def serialize_point_matches(matches: Iterable[PointMatch]) -> list[list[Any]]:
    return [[match.point, match.share, list(match.words)] for match in matches]


def deserialize_point_matches(stored: Iterable[Sequence[Any]]) -> tuple[PointMatch, ...]:
    return tuple(PointMatch(point=point, share=share, words=tuple(words)) for point, share, words in stored)
