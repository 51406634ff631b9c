"""The default TextScorer: a network over word-matching features, adapted to the teacher's decisions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inkgrade.document import Answer
from inkgrade.marking.features.answer_features import AnswerFeatures, build_feature_columns, extract_features
from inkgrade.marking.features.discrepancies import AnswerDiscrepancy
from inkgrade.marking.features.lexicon import FloatArray
from inkgrade.marking.features.peers import sample_peer_answers
from inkgrade.marking.features.points import explain_matches
from inkgrade.marking.features.reference import get_reference_set
from inkgrade.marking.language.tokens import quote_text
from inkgrade.marking.question import Question
from inkgrade.marking.rubric import build_rubric
from inkgrade.marking.scores import (
    MAX_ANSWER_LENGTH,
    MIN_AUTO_CONFIDENCE,
    ClassContext,
    Decision,
    Leniency,
    ScoreResult,
)
from inkgrade.marking.text.adaptation import (
    BaseScores,
    adjust_scores,
    build_confidence_features,
    fit_leniency,
)
from inkgrade.marking.text.bert import SentenceEncoder
from inkgrade.marking.text.model import ScorerModel, load_scorer_model
from inkgrade.marking.text.point_learning import PointEstimate, PointLearner, shift_scores
from inkgrade.marking.text.spelling import apply_strict_spelling
from inkgrade.messages import Message, join_messages
from inkgrade.reading.line.confidence import sigmoid

MAX_DECISIONS = 300  # the latest, for each question

_MAX_LENIENCY_DECISIONS = 50  # the latest, for each question
_BATCH_SIZE = 1_000
_MAX_DOUBTS = 3
# Up to this base score, leniency alone never makes a mark automatic.
_LOW_SCORE_THRESHOLD = 0.5
# The training data has no marks by this teacher. Until `Leniency.residual_deviation` falls below this, only
# answers that match the key or repeat a decided answer are automatic.
_MAX_RESIDUAL_DEVIATION = 0.25
# From this cosine, an answer is checked for discrepancies with the nearest decided answer.
_MIN_NEIGHBOR_SIMILARITY = 0.75


class ScoredBatch(NamedTuple):
    features: list[AnswerFeatures]
    columns: dict[str, FloatArray]
    base: BaseScores


@dataclass(frozen=True)
class FeatureScorer:
    model: ScorerModel
    encoder: SentenceEncoder | None = None  # adds BERT's cosine to the score

    def score_answers(
        self, question: Question, answers: Sequence[Answer], context: ClassContext
    ) -> list[ScoreResult]:
        question_scorer = _QuestionScorer(self, question, context)
        texts = list(dict.fromkeys(answer.text for answer in answers))
        results: dict[str, ScoreResult] = {}
        for start in range(0, len(texts), _BATCH_SIZE):
            batch = texts[start : start + _BATCH_SIZE]
            results.update(zip(batch, question_scorer.score_texts(batch), strict=True))
        if question.strict_spelling:
            return [apply_strict_spelling(question, answer, results[answer.text]) for answer in answers]
        return [results[answer.text] for answer in answers]

    def learn_leniency(self, decisions_by_question: Mapping[Question, Sequence[Decision]]) -> Leniency:
        base_scores: list[float] = []
        teacher_scores: list[float] = []
        for question, decisions in decisions_by_question.items():
            # Ticks train their points. As leniency too, they would count twice.
            unticked = [decision for decision in decisions if not decision.ticks]
            usable = _select_usable_decisions(question, unticked)[-_MAX_LENIENCY_DECISIONS:]
            if question.is_free_text and question.is_scorable and usable:
                texts = [decision.answer.text for decision in usable]
                base_scores += self.score_batch(question, texts, texts).base.scores.tolist()
                teacher_scores += [decision.marks / question.marks for decision in usable]
        return fit_leniency(np.array(base_scores), np.array(teacher_scores))

    def score_batch(self, question: Question, texts: Sequence[str], peer_texts: Sequence[str]) -> ScoredBatch:
        """Score `texts` without the teacher's marks."""
        lexicon = self.model.lexicon
        features = extract_features(question, texts, lexicon)
        columns = build_feature_columns(
            question, features, extract_features(question, peer_texts, lexicon), lexicon
        )
        log_odds = self.model.score_network(columns)
        if self.encoder:
            references = [reference.text for reference in get_reference_set(question, lexicon).answers]
            cosines = (self.encoder(texts) @ self.encoder(references).T).max(axis=1)
            log_odds = self.model.bert_network({"odds": log_odds, "cosine": cosines})
        return ScoredBatch(features, columns, compute_base_scores(features, log_odds))


def compute_similarity(reference: str, text: str) -> float:
    """Return the overlap of two texts, 0 to 1, allowing for misreads and inflection. It is not a mark."""
    question = Question("", "text", 1, answers=(reference,))
    return extract_features(question, [text], load_scorer_model().lexicon)[0].values["similarity"]


def compute_base_scores(answers: Sequence[AnswerFeatures], log_odds: FloatArray) -> BaseScores:
    """Combine the score network's `log_odds` with the exact evidence in `answers`."""
    scores = [
        _compute_base_score(answer, network_score)
        for answer, network_score in zip(answers, sigmoid(log_odds).tolist(), strict=True)
    ]
    return BaseScores(
        np.array(scores, np.float32), np.array([answer.profile.embedding for answer in answers])
    )


def _compute_base_score(answer: AnswerFeatures, network_score: float) -> float:
    if answer.matches_key:
        return 1.0
    if answer.rubric_score is not None:
        return answer.rubric_score
    # Even a lenient teacher gives little for an answer that has nothing in common with the key.
    return network_score * min(
        1.0 if _has_matched_words(answer) else 0.7, 0.3 + 3 * answer.profile.heuristic_score
    )


def _has_matched_words(answer: AnswerFeatures) -> bool:
    return any(match.words for match in answer.point_matches)


def _is_valid_text(text: str) -> bool:
    return bool(text.strip()) and len(text) <= MAX_ANSWER_LENGTH


def _select_usable_decisions(question: Question, decisions: Sequence[Decision]) -> list[Decision]:
    """Exclude answers with doubts: their marks may depend on ink, such as a diagram, that the text lacks."""
    return [
        decision
        for decision in decisions
        if _is_valid_text(decision.answer.text)
        and not decision.answer.doubts
        and 0 <= decision.marks <= question.marks
    ][-MAX_DECISIONS:]


class _QuestionScorer:
    """Scores answers to one question, given the teacher's decisions for it."""

    def __init__(self, scorer: FeatureScorer, question: Question, context: ClassContext) -> None:
        self._scorer, self._question, self._leniency = scorer, question, context.leniency
        self._peer_texts = sample_peer_answers([text for text in context.peer_texts if _is_valid_text(text)])
        decisions = _select_usable_decisions(question, context.decisions)
        self._teacher_scores = np.array(
            [decision.marks / question.marks for decision in decisions], np.float32
        )
        self._decided: list[AnswerFeatures] = []
        self._decided_base: BaseScores | None = None
        if texts := [decision.answer.text for decision in decisions]:
            self._decided, _, self._decided_base = scorer.score_batch(question, texts, self._peer_texts)
        self._point_learner = PointLearner(
            question,
            [
                (answer, item.ticks)
                for answer, item in zip(self._decided, decisions, strict=True)
                if item.ticks
            ],
        )
        if self._decided_base:
            _, self._decided_base = self._apply_ticks(self._decided, self._decided_base)
        self._marks_by_signature: dict[str, list[float]] = {}
        self._waived: set[AnswerDiscrepancy] = set()
        self._key_earns_full_marks = True
        for answer, decision in zip(self._decided, decisions, strict=True):
            self._marks_by_signature.setdefault(answer.signature, []).append(decision.marks)
            if decision.marks == question.marks:
                self._waived.update(item for item in answer.discrepancies if item.is_waivable)
            elif answer.matches_key:
                self._key_earns_full_marks = False

    def score_texts(self, texts: list[str]) -> Iterator[ScoreResult]:
        question, leniency = self._question, self._leniency
        answers, columns, base = self._scorer.score_batch(question, texts, self._peer_texts)
        answers, base = self._apply_ticks(answers, base)
        decided_base = self._decided_base or BaseScores(base.scores[:0], base.embeddings[:0])
        adjustment = adjust_scores(base, decided_base, self._teacher_scores, leniency)
        rounded = np.array(
            [question.round_to_step(score) / question.marks for score in adjustment.scores.tolist()]
        )
        columns |= build_confidence_features(base.scores, adjustment, rounded, self._teacher_scores, leniency)
        is_predictable = leniency.residual_deviation < _MAX_RESIDUAL_DEVIATION
        max_confidence = 1.0 if is_predictable else MIN_AUTO_CONFIDENCE - 0.05
        confidences = np.minimum(
            sigmoid(self._scorer.model.confidence_network(columns)), max_confidence
        ).tolist()
        for index, answer in enumerate(answers):
            if marks := self._marks_by_signature.get(answer.signature):
                yield self._repeat_decision(answer, marks)
            elif answer.matches_key and self._key_earns_full_marks:
                yield ScoreResult(1.0, 0.97, answer.reason, (), answer.point_matches)
            else:
                estimate = ScoreResult(float(adjustment.scores[index]), confidences[index], answer.reason)
                yield self._check_estimate(
                    answer, estimate, float(base.scores[index]), adjustment.similarities[index]
                )

    def _apply_ticks(
        self, answers: Sequence[AnswerFeatures], base: BaseScores
    ) -> tuple[list[AnswerFeatures], BaseScores]:
        """Return `answers` and `base` with the rubric items that the teacher's ticks predict."""
        estimates = [self._point_learner.estimate_points(answer) for answer in answers]
        updated = [self._apply_estimate(*pair) for pair in zip(answers, estimates, strict=True)]
        return updated, base._replace(scores=shift_scores(base.scores, estimates))

    def _apply_estimate(self, answer: AnswerFeatures, estimate: PointEstimate) -> AnswerFeatures:
        if not estimate.changed_wordings:
            return answer
        rubric = build_rubric(self._question)
        deductions = {item.wording for item in rubric.items if item.is_deduction}
        points = [match for match in estimate.matches if match.point not in deductions]
        sentences = [explain_matches(points, rubric.required_count)]
        if deducted := [
            quote_text(wording) for wording in estimate.changed_wordings if wording in deductions
        ]:
            sentences.append(Message("rubric.marks_deducted", points=deducted))
        # The confidence network was trained without ticks, so such an answer always goes to review.
        doubt = Message("rubric.learned_from_ticks", points=list(map(quote_text, estimate.changed_wordings)))
        return answer._replace(
            point_matches=estimate.matches,
            reason=join_messages(sentences),
            discrepancies=[AnswerDiscrepancy(doubt), *answer.discrepancies],
            matches_key=False,
        )

    def _repeat_decision(self, answer: AnswerFeatures, marks: list[float]) -> ScoreResult:
        """Give the latest of `marks`, which the teacher gave to answers with the same signature."""
        score = marks[-1] / self._question.marks
        reason = join_messages([Message("marking.same_as_decided", marks=f"{marks[-1]:g}"), answer.reason])
        if len(set(marks)) > 1:
            return ScoreResult(
                score, 0.5, reason, (Message("marking.conflicting_decisions"),), answer.point_matches
            )
        return ScoreResult(score, 0.99, reason, (), answer.point_matches)

    def _check_estimate(
        self, answer: AnswerFeatures, estimate: ScoreResult, base_score: float, similarities: FloatArray
    ) -> ScoreResult:
        """Apply the answer's discrepancies to the networks' `estimate`, and complete its reason."""
        discrepancies = [item for item in answer.discrepancies if item not in self._waived]
        if estimate.confidence >= MIN_AUTO_CONFIDENCE and not discrepancies:
            discrepancies = self._compare_with_nearest(answer, base_score, similarities)
        mark = self._question.round_to_step(estimate.score)
        sentences = [item.message for item in discrepancies if item.score_factor < 0.8]
        if mark and not _has_matched_words(answer):
            sentences.append(Message("marking.scored_by_meaning"))
        sentences.append(estimate.reason)
        if mark != self._question.round_to_step(base_score):
            sentences.append(Message("marking.adjusted_by_decisions"))
        return ScoreResult(
            score=estimate.score * min((item.score_factor for item in discrepancies), default=1),
            confidence=min(estimate.confidence, 0.5) if discrepancies else estimate.confidence,
            reason=join_messages(sentences),
            doubts=tuple(dict.fromkeys(item.message for item in discrepancies))[:_MAX_DOUBTS],
            points=answer.point_matches,
        )

    def _compare_with_nearest(
        self, answer: AnswerFeatures, base_score: float, similarities: FloatArray
    ) -> list[AnswerDiscrepancy]:
        """An answer in the words of a decided answer, not the key's, can negate or swap those words too."""
        if not len(similarities) or similarities.max() < _MIN_NEIGHBOR_SIMILARITY:
            if base_score > _LOW_SCORE_THRESHOLD:
                return []
            return [AnswerDiscrepancy(Message("marking.unlike_known_answers"))]
        nearest = self._decided[int(similarities.argmax())]
        question = replace(self._question, answers=(nearest.text,), points=(), required_point_count=0)
        if extract_features(question, [answer.text], self._scorer.model.lexicon)[0].discrepancies:
            return [AnswerDiscrepancy(Message("marking.differs_from_decided"))]
        return []
