"""Features that compare an answer with the other answers of the class, its peers."""

import zlib
from collections.abc import Sequence
from heapq import nsmallest
from typing import NamedTuple

import numpy as np

from inkgrade.marking.features.lexicon import FloatArray

_MAX_PEERS = 100


class AnswerProfile(NamedTuple):
    """The summary of an answer by which it is compared with other answers."""

    embedding: FloatArray  # a unit vector
    target_scores: FloatArray  # how well it matches each word of the key
    heuristic_score: float  # an estimate that needs no network
    log_weight: float  # its length


def sample_peer_answers(texts: Sequence[str]) -> list[str]:
    """Return a sample that does not depend on the order of `texts`, and changes little when one is added."""
    return nsmallest(_MAX_PEERS, set(texts), key=lambda text: (zlib.crc32(text.encode()), text))


def compute_peer_features(
    profiles: Sequence[AnswerProfile], peers: Sequence[AnswerProfile], target_weights: FloatArray
) -> dict[str, FloatArray]:
    """Return one value of each feature for each of `profiles`.

    An answer that resembles the class's stronger answers is often a paraphrase of the key. `target_weights`
    weighs the key's words. Every feature tends to zero as `peers` shrinks, and no answer is its own peer.
    """
    embeddings, target_scores, scores, lengths = _stack_profiles(profiles)
    peer_embeddings, peer_target_scores, peer_scores, peer_lengths = _stack_profiles(peers or profiles[:1])
    similarities = embeddings @ peer_embeddings.T
    mask = ((similarities < 0.999) & bool(peers)).astype(np.float32)
    peer_count = mask.sum(axis=1)

    def average_peers(values: FloatArray, weights: FloatArray | float = 1.0) -> FloatArray:
        mean: FloatArray = (mask * weights * values).sum(axis=1) / ((mask * weights).sum(axis=1) + 1e-6)
        return mean

    def compute_centered_coverage(weights: FloatArray) -> FloatArray:
        coverage: FloatArray = (target_scores * weights) @ target_weights / (weights @ target_weights + 1e-6)
        return coverage - 0.5

    mean_score = average_peers(peer_scores)
    deviation = np.sqrt(average_peers((peer_scores - mean_score[:, None]) ** 2)) + 0.05
    peer_z_scores = (peer_scores - mean_score[:, None]) / deviation[:, None]
    strength = np.exp(1.5 * np.minimum(peer_z_scores, 2))
    cohesion = ((peer_embeddings @ peer_embeddings.T).sum(axis=1) - 1) / max(1, len(peer_embeddings) - 1)
    term_rates = mask @ peer_target_scores / (peer_count[:, None] + 1e-6)
    strong_mask = mask * strength
    strong_term_rates = strong_mask @ peer_target_scores / (strong_mask.sum(axis=1, keepdims=True) + 1e-6)
    features = {
        "peer_support": np.ones_like(peer_count),
        "peer_mean_score": mean_score - 0.45,
        "peer_cohesion": average_peers(cohesion) - 0.25,
        "z_score": np.clip((scores - mean_score) / deviation, -3, 3),
        "soft_rank": average_peers(np.tanh((scores[:, None] - peer_scores) * 20)),
        "relative_peer_similarity": average_peers(similarities) - average_peers(cohesion),
        "strong_peer_similarity": average_peers(similarities, strength) - 0.3,
        "strong_peer_similarity_gain": average_peers(similarities, strength) - average_peers(similarities),
        "max_strong_peer_similarity": (mask * similarities * (peer_z_scores > 0.5)).max(axis=1) - 0.5,
        "max_peer_similarity": (mask * similarities).max(axis=1) - 0.6,
        "neighbor_score_offset": average_peers(peer_scores, np.exp(8 * similarities)) - mean_score,
        "relative_length": lengths - average_peers(peer_lengths),
        # A word of the key that even the strongest answers lack is seldom required.
        "required_term_coverage": compute_centered_coverage(strong_term_rates**2 + 0.01),
        "discriminative_term_coverage": compute_centered_coverage(
            np.maximum(strong_term_rates - term_rates, 0) + 0.005
        ),
    }
    return {name: values * peer_count / (peer_count + 4) for name, values in features.items()}


def _stack_profiles(profiles: Sequence[AnswerProfile]) -> list[FloatArray]:
    return [np.array(column, np.float32) for column in zip(*profiles, strict=True)]
