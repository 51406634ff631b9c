"""Extract and cache all features of a text answer that depend only on the key."""

from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np

from inkgrade.marking.features.alignment import WordAlignment, align_words
from inkgrade.marking.features.discrepancies import AnswerDiscrepancy, find_discrepancies
from inkgrade.marking.features.lexicon import FloatArray, Lexicon, normalize_vectors
from inkgrade.marking.features.peers import AnswerProfile, compute_peer_features
from inkgrade.marking.features.points import explain_matches, match_reference_parts, score_rubric_points
from inkgrade.marking.features.reference import AnalyzedAnswer, ReferenceSet, get_reference_set
from inkgrade.marking.features.similarity import compute_similarity_features, select_best_alignment
from inkgrade.marking.language.tokens import compute_signature
from inkgrade.marking.question import Question
from inkgrade.marking.scores import PointMatch

_BATCH_SIZE = 100
_MAX_CACHED_ANSWERS = 10_000


class AnswerFeatures(NamedTuple):
    text: str
    signature: str
    values: dict[str, float]  # the similarity features, by name
    profile: AnswerProfile
    point_matches: tuple[PointMatch, ...]
    reason: str  # describes `point_matches`
    rubric_score: float | None  # None if the key lists no points
    discrepancies: list[AnswerDiscrepancy]
    matches_key: bool  # it has all the key's content, in the key's words, and little else


# Each decision causes the class to be scored again, and extraction is the slowest step.
_cache: OrderedDict[tuple[Question, Lexicon, str], AnswerFeatures] = OrderedDict()
_cache_lock = Lock()


def extract_features(question: Question, texts: Sequence[str], lexicon: Lexicon) -> list[AnswerFeatures]:
    with _cache_lock:
        references = get_reference_set(question, lexicon)
        by_text = {text: cached for text in texts if (cached := _cache.pop((question, lexicon, text), None))}
        uncached = [text for text in dict.fromkeys(texts) if text not in by_text]
        for start in range(0, len(uncached), _BATCH_SIZE):
            batch = uncached[start : start + _BATCH_SIZE]
            for text, answer in zip(batch, references.analyze_answers(batch), strict=True):
                by_text[text] = _extract_answer_features(references, text, answer)
        _cache.update(((question, lexicon, text), features) for text, features in by_text.items())
        while len(_cache) > _MAX_CACHED_ANSWERS:
            _cache.popitem(last=False)
    return [by_text[text] for text in texts]


def build_feature_columns(
    question: Question, answers: Sequence[AnswerFeatures], peers: Sequence[AnswerFeatures], lexicon: Lexicon
) -> dict[str, FloatArray]:
    """Return the networks' inputs: for each feature name, its value for each of `answers`."""
    table = np.array([list(answer.values.values()) for answer in answers], np.float32)
    peer_columns = compute_peer_features(
        [answer.profile for answer in answers],
        [peer.profile for peer in peers],
        get_reference_set(question, lexicon).target_weights,
    )
    return dict(zip(answers[0].values, table.T, strict=True)) | peer_columns


def _extract_answer_features(references: ReferenceSet, text: str, answer: AnalyzedAnswer) -> AnswerFeatures:
    alignments = [
        align_words(reference, answer, references.required_item_count) for reference in references.answers
    ]
    alignment = select_best_alignment(alignments)
    values = compute_similarity_features(alignment, alignments)
    discrepancies = find_discrepancies(alignment, references.lexicon)
    matches_key = not discrepancies and _is_near_verbatim(alignment, alignment.spelling_matrix)
    if references.points:
        point_matches, rubric_score, rubric_alignment = score_rubric_points(references, answer)
        required_count = references.question.required_point_count
        if rubric_alignment and not matches_key:
            discrepancies = find_discrepancies(rubric_alignment, references.lexicon)
            # Words of the points that were not credited are still relevant.
            columns = np.concatenate([wording.columns for point in references.points for wording in point])
            is_verbatim = _is_near_verbatim(rubric_alignment, answer.words.spelling_scores[:, columns])
            matches_key = rubric_score > 0.999 and is_verbatim and not discrepancies
    else:
        point_matches, rubric_score = match_reference_parts(alignment), None
        required_count = references.required_item_count
    signature = compute_signature(text)
    if signature in references.signatures:
        discrepancies, matches_key = [], True
    return AnswerFeatures(
        text=text,
        signature=signature,
        values=values,
        profile=_build_profile(answer, values),
        point_matches=point_matches,
        reason=explain_matches(point_matches, required_count),
        rubric_score=rubric_score,
        discrepancies=discrepancies,
        matches_key=matches_key,
    )


def _build_profile(answer: AnalyzedAnswer, values: dict[str, float]) -> AnswerProfile:
    cosine = max(values["term_embedding_cosine"], values["term_trigram_cosine"])
    return AnswerProfile(
        embedding=normalize_vectors(answer.mean_embeddings[1]),
        target_scores=answer.words.semantic_scores.max(axis=0) ** 2,
        heuristic_score=(2 * values["semantic_term_coverage"] + cosine + values["semantic_coverage"]) / 4,
        log_weight=values["log_answer_weight"],
    )


def _is_near_verbatim(alignment: WordAlignment, relevance_matrix: FloatArray) -> bool:
    """`relevance_matrix` has the spelling score of each answer word against each relevant word of the key."""
    weights, answer_weights = alignment.term_weights, alignment.answer.term_weights
    is_required = (weights > 0.3 * weights.max()) & (alignment.reference.words.weights > 0.2)
    return bool(
        is_required.any()
        and alignment.spelling_scores[is_required].min() > 0.8
        and alignment.spelling_scores @ weights > 0.85 * weights.sum()
        and relevance_matrix.max(axis=1) @ answer_weights > 0.75 * answer_weights.sum()
    )
