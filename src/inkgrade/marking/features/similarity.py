"""Features that compare an answer with the reference answer that it matches best."""

import math
from collections.abc import Sequence

import numpy as np

from inkgrade.marking.features.alignment import WordAlignment, compute_coverage
from inkgrade.marking.features.lexicon import FloatArray
from inkgrade.marking.features.word_matching import MATCH_THRESHOLD


def select_best_alignment(alignments: Sequence[WordAlignment]) -> WordAlignment:
    def compute_quality(alignment: WordAlignment) -> float:
        length_bonus = 0.01 * math.log(alignment.term_weights.sum())
        return alignment.coverage - 0.3 * alignment.negation_mismatch + length_bonus

    return max(alignments, key=compute_quality)


def compute_similarity_features(best: WordAlignment, alignments: Sequence[WordAlignment]) -> dict[str, float]:
    """`alignments` has one item for each reference answer, and includes `best`.

    A feature with "term" in its name uses term weights, which discount the words of the prompt.
    """
    answer, reference = best.answer, best.reference
    spelling, semantic, term_weights = best.spelling_scores, best.semantic_scores, best.term_weights
    weights = reference.words.weights * (term_weights > 0)
    weight_sum, term_sum = float(weights.sum()), float(term_weights.sum())
    answer_weight_sum, answer_term_sum = float(answer.words.weights.sum()), float(answer.term_weights.sum())
    answer_semantic = best.semantic_matrix.max(axis=1)
    answer_spelling = np.maximum(best.spelling_matrix.max(axis=1), 0)
    word_overlap = (answer_spelling @ answer.words.weights + spelling @ weights) / (
        answer_weight_sum + weight_sum
    )
    trigram_overlap = _compute_trigram_overlap(answer.trigram_rarities, reference.trigram_rarities)
    vector_size = answer.words.vectors.shape[1]
    products = answer.mean_embeddings * reference.mean_embeddings
    embedding_cosine, term_embedding_cosine = products[:, :vector_size].sum(1)
    trigram_cosine, term_trigram_cosine = products[:, vector_size:].sum(1)
    features = {
        "similarity": (word_overlap + trigram_overlap) / 2,
        "trigram_overlap": trigram_overlap,
        "semantic_coverage": semantic @ weights / weight_sum,
        "semantic_term_coverage": best.coverage,
        "spelling_coverage": spelling @ weights / weight_sum,
        "spelling_term_coverage": spelling @ term_weights / term_sum,
        "mean_reference_coverage": sum(alignment.coverage for alignment in alignments) / len(alignments),
        "max_part_coverage": max(
            compute_coverage(semantic, reference.term_weights, part) for _, part in reference.parts
        ),
        "worst_term_match": 1 - ((1 - semantic) * term_weights).max() / term_weights.max(),
        "best_term_match": (semantic * term_weights).max() / term_weights.max(),
        "first_term_match": semantic[(term_weights > 0.5 * term_weights.max()).argmax()],
        "log_matched_term_weight": math.log1p(semantic**2 @ term_weights),
        "log_missed_term_weight": math.log1p((1 - semantic) @ term_weights),
        "precision": answer_semantic @ answer.words.weights / answer_weight_sum,
        "term_precision": answer_semantic @ answer.term_weights / answer_term_sum,
        "log_extra_term_weight": math.log1p((1 - answer_semantic) @ answer.term_weights),
        "answer_term_fraction": answer_term_sum / answer_weight_sum,
        "embedding_cosine": embedding_cosine,
        "term_embedding_cosine": term_embedding_cosine,
        "trigram_cosine": trigram_cosine,
        "term_trigram_cosine": term_trigram_cosine,
        "bigram_coverage": _compute_bigram_coverage(best, weights),
        "order_correlation": _compute_order_correlation(best, weights),
        "log_answer_weight": math.log1p(answer_weight_sum),
        "log_weight_ratio": max(-3, min(0, math.log(answer_weight_sum / weight_sum))),
        "log_term_weight_ratio": max(-3, min(0, math.log(answer_term_sum / term_sum))),
        "log_reference_term_weight": math.log1p(term_sum),
        "reference_term_fraction": term_sum / weight_sum,
        "negation_mismatch": best.negation_mismatch,
        "adds_negation": bool(answer.parsed.negations) and not reference.parsed.negations,
        "drops_negation": bool(reference.parsed.negations) and not answer.parsed.negations,
        "has_antonym": bool(best.antonym_pairs),
        "missing_quantity_fraction": len(best.missing_quantities) / max(1, len(reference.quantities)),
        "replaces_quantity": bool(best.extra_quantities and best.missing_quantities),
    }
    return {name: float(value) for name, value in features.items()}


def _compute_bigram_coverage(alignment: WordAlignment, weights: FloatArray) -> float:
    """Return the weighted fraction of reference bigrams whose matches are at most 2 words apart."""
    index_steps = np.diff(alignment.answer_indices)
    if not len(index_steps):
        return alignment.coverage
    is_matched = alignment.semantic_scores > MATCH_THRESHOLD
    bigram_weights = (weights[1:] + weights[:-1]) * (is_matched[1:] & is_matched[:-1])
    return float(bigram_weights @ ((index_steps > 0) & (index_steps < 3)) / (2 * float(weights.sum())))


def _compute_order_correlation(alignment: WordAlignment, weights: FloatArray) -> float:
    """Return Kendall's tau of the matched content words' positions, shrunk toward 0 when they are few."""
    indices = alignment.answer_indices[(alignment.semantic_scores > MATCH_THRESHOLD) & (weights > 0.2)]
    if len(indices) < 2:
        return 0.0
    signs = np.sign(indices[None] - indices[:, None])[np.triu_indices(len(indices), 1)]
    return float(signs.sum() / (len(signs) + 2))


def _compute_trigram_overlap(first: dict[str, float], second: dict[str, float]) -> float:
    common_rarity = math.fsum(first[trigram] for trigram in first.keys() & second.keys())
    return common_rarity / math.sqrt(sum(first.values()) * sum(second.values()))
