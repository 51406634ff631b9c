"""Score free text against each model answer separately, and keep the best result.

The result for one model answer depends on no later one, so adding a model answer cannot lower a proposal.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from inkgrade.document import Answer
from inkgrade.marking.language.tokens import compute_signature
from inkgrade.marking.question import Question
from inkgrade.marking.scores import MIN_AUTO_CONFIDENCE, ClassContext, Decision, ScoreResult
from inkgrade.marking.text.interface import TextScorer
from inkgrade.marking.wording.checks import apply_exact_checks


def score_free_text(
    question: Question, answers: Sequence[Answer], context: ClassContext, scorer: TextScorer
) -> list[ScoreResult]:
    def rank_result(result: ScoreResult) -> tuple[float, bool, float, float]:
        is_certain = result.confidence >= MIN_AUTO_CONFIDENCE and not result.doubts
        return question.round_to_step(result.score), is_certain, result.score, result.confidence

    decided_signatures = {compute_signature(decision.answer.text) for decision in context.decisions}
    best: dict[int, ScoreResult] = {}
    pending = list(range(len(answers)))
    for variant, decisions in _iter_variants(question, context.decisions):
        if not pending:
            break
        batch = [answers[index] for index in pending]
        results = scorer.score_answers(variant, batch, context._replace(decisions=decisions))
        # Only a model answer gives the order of the points, which the exact checks enforce.
        checked_variant = replace(variant, answers=variant.answers or question.answers[:1])
        checked = apply_exact_checks(checked_variant, batch, results, decisions)
        for index, result in zip(pending, checked, strict=True):
            best[index] = max(best.get(index, result), result, key=rank_result)
        # The first variant has every decision, so it has repeated the teacher's mark for an identical answer.
        pending = [
            index
            for index in pending
            if rank_result(best[index])[:2] != (question.marks, True)
            and not (decided_signatures and compute_signature(answers[index].text) in decided_signatures)
        ]
    return [best[index] for index in range(len(answers))]


def _iter_variants(
    question: Question, decisions: Sequence[Decision]
) -> Iterator[tuple[Question, Sequence[Decision]]]:
    """Yield `question` with its points alone, then with each model answer, and the decisions for each.

    Full marks for an answer that resembles an earlier model answer would look like leniency, so a later
    variant omits that decision.
    """
    if question.points:
        yield replace(question, answers=()), decisions
    earlier_similarities = [-1.0] * len(decisions)
    for text in question.answers:
        similarities = [fuzz.token_sort_ratio(text, decision.answer.text) for decision in decisions]
        relevant = [
            decision
            for decision, similarity, earlier in zip(
                decisions, similarities, earlier_similarities, strict=True
            )
            if decision.marks < question.marks or similarity >= earlier
        ]
        yield replace(question, answers=(text,)), relevant
        earlier_similarities = list(map(max, similarities, earlier_similarities))
