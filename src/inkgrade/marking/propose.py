"""Propose marks for one question across the class, and decide which of them need review."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from inkgrade.document import Answer
from inkgrade.marking.question import Question
from inkgrade.marking.question_types import QUESTION_TYPES
from inkgrade.marking.scores import (
    MAX_ANSWER_LENGTH,
    MIN_AUTO_CONFIDENCE,
    ClassContext,
    Decision,
    Leniency,
    PointMatch,
    ScoreResult,
)
from inkgrade.marking.text.interface import TextScorer
from inkgrade.marking.text.loader import load_scorer
from inkgrade.messages import Message, join_messages

__all__ = ["Decision", "Leniency", "PointMatch", "Proposal", "learn_leniency", "load_scorer", "propose"]

_DEFAULT_LENIENCY = Leniency()
# Free text tolerates a few misread letters, so this recognition confidence counts as certain.
_SUFFICIENT_TEXT_CONFIDENCE = 0.85


@dataclass(frozen=True)
class Proposal:
    score: float  # the unrounded fraction of the marks, 0 to 1
    proposed: float  # the mark, rounded to the question's step
    status: Literal["auto", "review", "blank"]
    confidence: float
    reason: str  # suitable for a parent
    doubts: tuple[str, ...] = ()  # for the teacher: why the answer is in review
    points: tuple[PointMatch, ...] = ()


def propose(
    question: Question,
    answers: Sequence[Answer],
    decisions: Sequence[Decision] = (),
    leniency: Leniency = _DEFAULT_LENIENCY,
    peer_texts: Sequence[str] | None = None,
    scorer: TextScorer | None = None,
) -> list[Proposal]:
    """Return a proposal for each of `answers`, in order.

    `decisions` are the teacher's marks for this question, oldest first, and `leniency` comes from
    `learn_leniency`. When `answers` is only part of the class, pass the text of every answer to the question
    as `peer_texts`: each proposal then equals the one from marking the whole class at once, in any order.
    `scorer` comes from `load_scorer` and scores free text. Pass the same one to `learn_leniency`.
    """
    scorable = {index: answer for index, answer in enumerate(answers) if _is_scorable(question, answer)}
    results: dict[int, ScoreResult] = {}
    if scorable and (score_answers := QUESTION_TYPES[question.type].score_answers):
        texts = [answer.text for answer in answers] if peer_texts is None else peer_texts
        context = ClassContext(decisions, leniency, texts)
        scores = score_answers(question, list(scorable.values()), context, scorer)
        results = dict(zip(scorable, scores, strict=True))
    return [
        _build_proposal(question, answer, results[index])
        if index in results
        else _build_unscored_proposal(question, answer)
        for index, answer in enumerate(answers)
    ]


def learn_leniency(
    decisions_by_question: Mapping[Question, Sequence[Decision]], scorer: TextScorer | None = None
) -> Leniency:
    """Fit the teacher's leniency to their marks for each question, which are ordered oldest first."""
    return (scorer or load_scorer()).learn_leniency(decisions_by_question)


def _is_scorable(question: Question, answer: Answer) -> bool:
    has_content = answer.text.strip() or (answer.choices and question.expects_option)
    return question.is_scorable and bool(has_content) and len(answer.text) <= MAX_ANSWER_LENGTH


def _build_unscored_proposal(question: Question, answer: Answer) -> Proposal:
    if not (answer.text.strip() or answer.regions or answer.choices):
        if answer.doubts or answer.extraction_confidence < MIN_AUTO_CONFIDENCE:
            doubts = answer.doubts or (Message("marking.answer_may_be_elsewhere"),)
            reason = Message("marking.answer_not_found")
            return Proposal(0.0, 0.0, "review", min(answer.extraction_confidence, 0.5), reason, doubts)
        return Proposal(0.0, 0.0, "blank", answer.extraction_confidence, Message("marking.not_attempted"))
    if question.dropped:
        return Proposal(0.0, 0.0, "auto", 1.0, Message("marking.question_dropped"))
    if question.is_manual:
        doubt = Message("marking.manual_question")
    elif question.lacks_answer:
        doubt = Message("key_notices.no_model_answer")
    elif len(answer.text) > MAX_ANSWER_LENGTH:
        doubt = Message("marking.answer_too_long", max_length=f"{MAX_ANSWER_LENGTH:,}")
    else:
        doubt = Message("marking.no_text_recognized")
    return Proposal(0.0, 0.0, "review", 0.0, Message("marking.teacher_must_mark"), (*answer.doubts, doubt))


def _build_proposal(question: Question, answer: Answer, result: ScoreResult) -> Proposal:
    proposed = question.round_to_step(result.score)
    recognition_confidence = _get_recognition_confidence(question, answer)
    confidence = result.confidence * recognition_confidence * answer.extraction_confidence
    doubts = [*answer.doubts, *result.doubts]
    if question.is_free_text and not proposed:
        doubts.append(Message("marking.zero_needs_review"))
    if confidence < MIN_AUTO_CONFIDENCE and not doubts:
        doubts.append(_explain_low_confidence(answer, result.confidence, recognition_confidence))
    status: Literal["auto", "review"] = "review" if doubts else "auto"
    reason = result.reason
    # A confidence of 0 means that the rule could not parse the answer, which is not a wrong answer.
    if question.negative and not result.score and result.confidence:
        proposed = question.min_marks
        reason = join_messages([reason, Message("sets.marks_deducted", marks=f"{question.negative:.3g}")])
    return Proposal(float(result.score), proposed, status, confidence, reason, tuple(doubts), result.points)


def _get_recognition_confidence(question: Question, answer: Answer) -> float:
    if answer.choices:
        return 1.0  # the score's confidence already includes the letter probabilities
    if question.is_free_text:
        return min(1.0, answer.recognition_confidence / _SUFFICIENT_TEXT_CONFIDENCE)
    return answer.recognition_confidence


def _explain_low_confidence(answer: Answer, score_confidence: float, recognition_confidence: float) -> str:
    """Return the doubt for the lowest of the three confidence factors."""
    if score_confidence <= min(recognition_confidence, answer.extraction_confidence):
        if answer.choices:
            return Message("marking.low_option_confidence")
        return Message("marking.low_score_confidence")
    if recognition_confidence <= answer.extraction_confidence:
        return Message("marking.low_recognition_confidence")
    return Message("marking.low_extraction_confidence")
