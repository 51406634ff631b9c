"""Group similar answers with K-Means, so that one decision covers many answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inkgrade.document import Answer
from inkgrade.marking.features.lexicon import FloatArray, normalize_vectors
from inkgrade.marking.features.word_matching import hash_trigrams
from inkgrade.marking.language.grammar import NO_ANTONYM, get_antonym_id, parse_text
from inkgrade.marking.language.quantities import find_quantities
from inkgrade.marking.language.tokens import split_normalized_words
from inkgrade.marking.propose import Proposal
from inkgrade.marking.question import Question

_MAX_CLUSTERS = 60
_MIN_SIMILARITY = 0.75  # cosine with a cluster's medoid, below which an answer gets its own group
_K_MEANS_ITERATIONS = 10


@dataclass(frozen=True)
class AnswerGroup:
    members: tuple[int, ...]  # indices into the answers, the most typical first
    proposed: float  # the proposed mark of every member


def group_answers(
    question: Question, answers: Sequence[Answer], proposals: Sequence[Proposal]
) -> list[AnswerGroup]:
    """Partition `answers` into groups, ordered by descending total uncertainty.

    The concatenated members give the order of the review queue. An answer whose text may differ from what
    the student wrote is always alone in its group.
    """
    buckets: dict[tuple[object, ...], list[int]] = {}
    for index, (answer, proposal) in enumerate(zip(answers, proposals, strict=True)):
        is_isolated = bool(answer.doubts) or not answer.text.strip() or question.is_manual
        content: object
        if question.is_free_text:
            content = _extract_contrast_key(answer.text)
        else:
            content = " ".join(answer.text.casefold().split())
            is_isolated |= bool(answer.regions) and proposal.status == "review"
        bucket_key = index if is_isolated else -1, content, proposal.proposed, proposal.doubts
        buckets.setdefault(bucket_key, []).append(index)
    groups: list[list[int]] = []
    for bucket in buckets.values():
        if question.is_free_text and len(bucket) > 1:
            clusters = _cluster_texts([answers[index].text for index in bucket])
            groups += ([bucket[member] for member in cluster] for cluster in clusters)
        else:
            groups.append(bucket)
    groups.sort(key=lambda members: -sum(1.01 - proposals[index].confidence for index in members))
    return [AnswerGroup(tuple(members), proposals[members[0]].proposed) for members in groups]


def _extract_contrast_key(text: str) -> tuple[object, ...]:
    """Return the negation count, numbers and antonyms, which change the meaning with few characters."""
    parsed = parse_text(text)
    numbers = sorted(quantity.value for quantity in find_quantities(text))
    return len(parsed.negations), *numbers, frozenset(map(get_antonym_id, parsed.forms)) - {NO_ANTONYM}


def _embed_text(text: str) -> FloatArray:
    words = dict.fromkeys(split_normalized_words(text) or [text])
    return normalize_vectors(np.sum([hash_trigrams(word) * len(word) ** 0.5 for word in words], axis=0))


def _cluster_texts(texts: list[str]) -> list[list[int]]:
    vectors = np.stack([_embed_text(text) for text in texts])
    labels = _run_k_means(vectors, min(_MAX_CLUSTERS, len(texts)))
    clusters: list[list[int]] = []
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        medoid = members[np.argmax(vectors[members] @ vectors[members].mean(axis=0))]
        similarities = vectors[members] @ vectors[medoid]
        inliers: list[int] = []
        outliers_by_text: dict[str, list[int]] = {}
        for rank in np.argsort(-similarities, kind="stable"):
            member = int(members[rank])
            if similarities[rank] >= _MIN_SIMILARITY or member == medoid:
                inliers.append(member)
            else:
                outliers_by_text.setdefault(texts[member], []).append(member)
        clusters += [inliers, *outliers_by_text.values()]
    return clusters


def _run_k_means(vectors: FloatArray, max_clusters: int) -> NDArray[np.intp]:
    """Return a label for each row by spherical K-Means with farthest-first seeding.

    Seeds are added until every row is within `_MIN_SIMILARITY` of one. Importing scikit-learn would take
    longer than grouping 5,000 answers.
    """
    seeds = [int(np.argmax(vectors @ vectors.mean(axis=0)))]
    seed_similarities = vectors @ vectors[seeds[0]]
    while len(seeds) < max_clusters and seed_similarities.min() < _MIN_SIMILARITY:
        seeds.append(int(np.argmin(seed_similarities)))
        seed_similarities = np.maximum(seed_similarities, vectors @ vectors[seeds[-1]])
    centroids = vectors[seeds]
    for _ in range(_K_MEANS_ITERATIONS):
        labels: NDArray[np.intp] = np.argmax(vectors @ centroids.T, axis=1)
        centroids = normalize_vectors(np.eye(len(seeds), dtype=np.float32)[labels].T @ vectors)
    return labels
