"""The names under which a scorer's card stores the input features of its networks."""

from collections.abc import Iterable

# Feature name: stored name. The stored names are a model format and never change.
_STORED_NAMES = {
    # features.similarity
    "similarity": "similarity",
    "trigram_overlap": "shared_letters",
    "semantic_coverage": "coverage",
    "semantic_term_coverage": "coverage_news",
    "spelling_coverage": "spelt",
    "spelling_term_coverage": "spelt_news",
    "mean_reference_coverage": "coverage_mean",
    "max_part_coverage": "best_part",
    "worst_term_match": "worst_word",
    "best_term_match": "best_word",
    "first_term_match": "first_word",
    "log_matched_term_weight": "found",
    "log_missed_term_weight": "missed",
    "precision": "precision",
    "term_precision": "precision_news",
    "log_extra_term_weight": "unexplained",
    "answer_term_fraction": "own_words",
    "embedding_cosine": "meaning",
    "term_embedding_cosine": "meaning_news",
    "trigram_cosine": "letters",
    "term_trigram_cosine": "letters_news",
    "bigram_coverage": "phrases",
    "order_correlation": "order",
    "log_answer_weight": "length",
    "log_weight_ratio": "shortfall",
    "log_term_weight_ratio": "shortfall_news",
    "log_reference_term_weight": "key_length",
    "reference_term_fraction": "key_news",
    "negation_mismatch": "denied",
    "adds_negation": "adds_denial",
    "drops_negation": "drops_denial",
    "has_antonym": "opposite",
    "missing_quantity_fraction": "missing_number",
    "replaces_quantity": "other_number",
    # features.peers
    "peer_support": "class_size",
    "peer_mean_score": "class_level",
    "peer_cohesion": "class_agreement",
    "z_score": "standing",
    "soft_rank": "rank",
    "relative_peer_similarity": "like_class",
    "strong_peer_similarity": "like_good",
    "strong_peer_similarity_gain": "more_like_good",
    "max_strong_peer_similarity": "nearest_good",
    "max_peer_similarity": "nearest",
    "neighbor_score_offset": "neighbours",
    "relative_length": "longer",
    "required_term_coverage": "needed_words",
    "discriminative_term_coverage": "telling_words",
    # text.adaptation
    "base_score": "own",
    "adjusted_score": "score",
    "score_extremity": "extreme",
    "is_full_marks": "full",
    "rounding_error": "rounding",
    "posterior_deviation": "unknown",
    "residual_deviation": "spread",
    "decision_support": "decided",
    "agreement_rate": "agreeing",
    "local_agreement_rate": "agreeing_nearby",
    "max_agreeing_similarity": "nearest_agreeing",
    "max_disagreeing_similarity": "nearest_differing",
    # the inputs of the BERT network
    "odds": "odds",
    "cosine": "cosine",
}
_FEATURE_NAMES = {stored_name: name for name, stored_name in _STORED_NAMES.items()}


def serialize_input_names(feature_names: Iterable[str]) -> list[str]:
    return [_STORED_NAMES[name] for name in feature_names]


def deserialize_input_names(stored_names: Iterable[str]) -> list[str]:
    """Raises KeyError for a name that this version does not compute."""
    return [_FEATURE_NAMES[name] for name in stored_names]
