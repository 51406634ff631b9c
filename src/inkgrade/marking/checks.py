"""Checks on the automatic marks and on the key."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from inkgrade.document import Answer
from inkgrade.marking.language.tokens import shorten_text
from inkgrade.marking.propose import Proposal
from inkgrade.marking.question import Question
from inkgrade.messages import Message

T = TypeVar("T")

_MIN_CLASS_SIZE = 5
_MIN_DISAGREEING_FRACTION = 0.8
_MAX_INCORRECT_SCORE = 0.25


def select_audit_sample(ids: Iterable[T], size: int = 20, seed: int = 0) -> list[T]:
    """Return a random sample of `ids`. Removing one id leaves the other sampled ids in the sample."""
    return sorted(ids, key=lambda item: hashlib.sha256(f"{seed}:{item!r}".encode()).digest())[:size]


def detect_key_disagreement(
    question: Question, answers: Sequence[Answer], proposals: Sequence[Proposal]
) -> str | None:
    """Return a warning if nearly all students who attempted `question` disagree with the key."""
    if not question.is_scorable:
        return None
    attempts = [
        (answer.text, proposal.score)
        for answer, proposal in zip(answers, proposals, strict=True)
        if answer.text.strip()
    ]
    incorrect = [
        " ".join(text.upper().split()).strip("().")
        for text, score in attempts
        if score < _MAX_INCORRECT_SCORE
    ]
    if len(attempts) < _MIN_CLASS_SIZE or len(incorrect) < _MIN_DISAGREEING_FRACTION * len(attempts):
        return None
    common_text, common_count = Counter(incorrect).most_common(1)[0]
    if common_count > len(incorrect) / 2:
        return Message(
            "marking.key_disagreement_with_answer",
            question=question.id,
            incorrect_count=len(incorrect),
            attempt_count=len(attempts),
            common_count=common_count,
            text=shorten_text(common_text),
        )
    return Message(
        "marking.key_disagreement",
        question=question.id,
        incorrect_count=len(incorrect),
        attempt_count=len(attempts),
    )
