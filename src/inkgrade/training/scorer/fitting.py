"""Build the training examples of the scorer's three networks from graded answers, and fit them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.marking.features.answer_features import AnswerFeatures, build_feature_columns, extract_features
from inkgrade.marking.features.lexicon import FloatArray, Lexicon
from inkgrade.marking.features.peers import sample_peer_answers
from inkgrade.marking.scores import Leniency
from inkgrade.marking.text.adaptation import (
    AGREEMENT_TOLERANCE,
    CONFIDENCE_ANSWER_FEATURES,
    BaseScores,
    adjust_scores,
    build_confidence_features,
    fit_leniency,
)
from inkgrade.marking.text.model import FeedForwardNetwork
from inkgrade.marking.text.scoring import compute_base_scores
from inkgrade.training.scorer.graded_answers import RELATEDNESS_SOURCE, GradedAnswers, simulate_misreads
from inkgrade.training.scorer.network import SourceCalibration, fit_network

# The sampling weight of each data set, regardless of its size.
_SOURCE_WEIGHTS = {
    "scientsbank": 3,
    "beetle": 0.2,
    "mohler": 1.5,
    "saf-en": 0.2,
    "ar-asag": 0.3,
    RELATEDNESS_SOURCE: 3,
}
_REFERENCE_SOURCES = ("scientsbank", "mohler", "saf-en", "ar-asag")  # a new grader has their mean leniency
_MISREAD_RATE = 0.1  # of the characters
_SIMULATED_DECISION_COUNTS = (0, 3, 10, 15)  # for each question
_QUESTIONS_PER_EXAM = 8
_MIN_SIMULATED_CLASS_SIZE = 21


class ScorerExample(NamedTuple):
    """The answers to one question, with their features."""

    answers: GradedAnswers
    features: list[AnswerFeatures]
    columns: dict[str, FloatArray]  # the score network's inputs
    is_original: bool  # False for an augmented copy


class _ConfidenceRows(NamedTuple):
    columns: dict[str, FloatArray]
    is_correct: Array
    weights: Array


def prepare_examples(answer_sets: Sequence[GradedAnswers], lexicon: Lexicon) -> list[ScorerExample]:
    """Return each of `answer_sets`, and augmented copies: misread, with few peers, or with no prompt."""
    random = Random(0)
    examples = []
    for index, original in enumerate(answer_sets):
        variants = [(original, sample_peer_answers(original.texts))]
        if index % 3 == 0:
            texts = [simulate_misreads(text, _MISREAD_RATE, random) for text in original.texts]
            misread = _add_off_topic_answers(original._replace(texts=texts), answer_sets, random)
            variants.append((misread, sample_peer_answers(texts)))
        if len(original.texts) > 1:
            question = replace(original.question, prompt="") if index % 4 == 1 else original.question
            isolated = _add_off_topic_answers(original._replace(question=question), answer_sets, random)
            variants.append((isolated, sample_peer_answers(original.texts)[: random.choice([0, 0, 3, 10])]))
        for answers, peer_texts in variants:
            features = extract_features(answers.question, answers.texts, lexicon)
            peer_features = extract_features(answers.question, peer_texts, lexicon)
            columns = build_feature_columns(answers.question, features, peer_features, lexicon)
            examples.append(ScorerExample(answers, features, columns, answers is original))
    return examples


def fit_score_network(examples: Sequence[ScorerExample]) -> FeedForwardNetwork:
    feature_blocks = [example.columns for example in examples]
    return _fit_to_scores(feature_blocks, [example.answers for example in examples], 16, 5e-3)


def fit_bert_network(
    examples: Sequence[ScorerExample],
    score_network: FeedForwardNetwork,
    encode: Callable[[Sequence[str]], FloatArray],
) -> FeedForwardNetwork:
    """Combine the score with BERT's cosine. `encode` is slow, so at most 12 answers a question are used."""
    feature_blocks, answer_sets = [], []
    for answers, _, columns, is_original in examples:
        if is_original and answers.source not in ("saf-en", "ar-asag"):
            subset = slice(None, None, 1 + len(answers.texts) // 12)
            cosines = encode(answers.texts[subset]) @ encode(answers.question.answers).T
            feature_blocks.append({"odds": score_network(columns)[subset], "cosine": cosines.max(axis=1)})
            answer_sets.append(answers._replace(texts=answers.texts[subset], scores=answers.scores[subset]))
    return _fit_to_scores(feature_blocks, answer_sets, 0, 1e-4)


def fit_confidence_network(
    examples: Sequence[ScorerExample], score_network: FeedForwardNetwork
) -> FeedForwardNetwork:
    """Simulate a grader who decides a few answers, and predict whether each other proposal is correct."""
    rng = np.random.default_rng(0)
    blocks: list[_ConfidenceRows] = []
    for source in _SOURCE_WEIGHTS:
        questions = [
            (example, compute_base_scores(example.features, score_network(example.columns)))
            for example in examples
            if example.answers.source == source and len(example.features) >= _MIN_SIMULATED_CLASS_SIZE
        ]
        for decision_count in _SIMULATED_DECISION_COUNTS:
            for start in range(0, len(questions), _QUESTIONS_PER_EXAM):
                blocks += _simulate_exam(questions[start : start + _QUESTIONS_PER_EXAM], decision_count, rng)
    targets = np.concatenate([block.is_correct for block in blocks]).astype(np.float32)
    weights = np.concatenate([block.weights for block in blocks])
    return fit_network([block.columns for block in blocks], targets, weights, 12, 2e-4)


def _add_off_topic_answers(
    answers: GradedAnswers, answer_sets: Sequence[GradedAnswers], random: Random
) -> GradedAnswers:
    """Append answers to other questions, scored 0. They are rare in the data sets and common in booklets."""
    candidates = random.sample(answer_sets, min(len(answer_sets), 400))
    texts = [
        random.choice(other.texts)
        for other in candidates
        if other.source != answers.source and other.texts[0].isascii()
    ][: 1 + len(answers.texts) // 10]
    if answers.source == RELATEDNESS_SOURCE:
        texts = [
            other.texts[0] for other in random.sample(answer_sets, 1) if other.question != answers.question
        ]
    return answers._replace(texts=answers.texts + texts, scores=answers.scores + [0.0] * len(texts))


def _simulate_exam(
    questions: Sequence[tuple[ScorerExample, BaseScores]], decision_count: int, rng: np.random.Generator
) -> Iterator[_ConfidenceRows]:
    """Reveal the scores of `decision_count` random answers to each question, and fit one leniency to all."""
    orders = [rng.permutation(len(example.features)) for example, _ in questions]
    revealed_scores = [
        (base.scores[order[:decision_count]], np.array(example.answers.scores)[order[:decision_count]])
        for (example, base), order in zip(questions, orders, strict=True)
    ]
    leniency = fit_leniency(*map(np.concatenate, zip(*revealed_scores, strict=True)))
    for (example, base), order in zip(questions, orders, strict=True):
        yield _simulate_proposals(example, base, order[:decision_count], order[decision_count:], leniency)


def _simulate_proposals(
    example: ScorerExample, base: BaseScores, decided: Array, undecided: Array, leniency: Leniency
) -> _ConfidenceRows:
    """`decided` and `undecided` are answer indices. Answers with a discrepancy always go to review."""
    question, true_scores = example.answers.question, np.array(example.answers.scores)
    decided_base = BaseScores(base.scores[decided], base.embeddings[decided])
    adjustment = adjust_scores(base, decided_base, true_scores[decided], leniency)
    proposed = np.array(
        [question.round_to_step(score) / question.marks for score in adjustment.scores.tolist()]
    )
    columns = build_confidence_features(base.scores, adjustment, proposed, true_scores[decided], leniency)
    columns |= {name: example.columns[name] for name in CONFIDENCE_ANSWER_FEATURES}
    rows = [index for index in undecided.tolist() if not example.features[index].discrepancies]
    return _ConfidenceRows(
        columns={name: column[rows] for name, column in columns.items()},
        is_correct=(np.abs(proposed - true_scores) <= AGREEMENT_TOLERANCE + 1e-6)[rows],
        weights=np.full(len(rows), 1 / len(example.features)),
    )


def _fit_to_scores(
    feature_blocks: Sequence[dict[str, FloatArray]],
    answer_sets: Sequence[GradedAnswers],
    hidden_size: int,
    weight_decay: float,
) -> FeedForwardNetwork:
    source_ids = {source: index for index, source in enumerate(_SOURCE_WEIGHTS)}
    sources = np.concatenate([np.full(len(item.scores), source_ids[item.source]) for item in answer_sets])
    weights = np.array(list(_SOURCE_WEIGHTS.values()))[sources] / np.bincount(sources)[sources]
    targets = np.concatenate([item.scores for item in answer_sets], dtype=np.float32)
    # Sentences that only share a topic have a relatedness of about 0.4, and would earn no marks.
    is_relatedness = sources == source_ids[RELATEDNESS_SOURCE]
    targets = np.where(is_relatedness, np.clip((targets - 0.35) / 0.45, 0, 1), targets)
    calibration = SourceCalibration(
        row_sources=sources,
        reference_sources=[source_ids[name] for name in _REFERENCE_SOURCES if source_ids[name] in sources],
        # With its own calibration, this source would raise the score of every answer without peer answers.
        tied_source=source_ids[RELATEDNESS_SOURCE],
    )
    return fit_network(feature_blocks, targets, weights, hidden_size, weight_decay, calibration)
