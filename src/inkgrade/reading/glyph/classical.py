"""Classify characters with an SVM, logistic regression or k-NN that is stored as plain arrays."""

from collections.abc import Mapping, Sequence

import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.reading.glyph.features import extract_glyph_features

NEIGHBOR_COUNT = 5


def compute_squared_distances(points: Array, others: Array) -> Array:
    squares = np.einsum("ij,ij->i", points, points)[:, None] + np.einsum("ij,ij->i", others, others)
    return np.asarray(np.maximum(0, squares - 2 * (points @ others.T)))


def softmax(scores: Array) -> Array:
    exponentials = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=np.float64)
    return np.asarray(exponentials / exponentials.sum(axis=1, keepdims=True))


def compute_cluster_proximity(reduced: Array, centers: Array) -> Array:
    """Return how much closer each point is to each center than to the mean center, or zero."""
    if not len(centers):
        return reduced[:, :0]
    distances = np.sqrt(compute_squared_distances(reduced, centers))
    return np.asarray(np.maximum(0, distances.mean(axis=1, keepdims=True) - distances))


class ClassicalClassifier:
    """`arrays` holds:

    mean, projection           from features to the reduced space
    centres, cluster_weight    K-Means in that space; the proximity to each center extends a point
    examples, classes          the training points, and the index of each one's label
    support, counts, duals, intercepts, gamma    a one-against-one SVM in libsvm's layout, or
    weights, intercepts        logistic regression; with neither, k-NN
    sharpness                  the factor from scores to log-exponentials
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.arrays = arrays

    def embed_glyphs(self, glyphs: Sequence[ForegroundImage]) -> Array:
        return self.project_features(np.array([extract_glyph_features(glyph) for glyph in glyphs]))

    def project_features(self, features: Array) -> Array:
        reduced = (features - self.arrays["mean"]) @ self.arrays["projection"]
        return np.hstack(
            [
                reduced,
                compute_cluster_proximity(reduced, self.arrays["centres"]) * self.arrays["cluster_weight"],
            ]
        )

    def predict_probabilities(self, points: Array) -> Array:
        return softmax(self.compute_scores(points) * self.arrays["sharpness"])

    def compute_distances(self, points: Array) -> Array:
        """Return the distance from each of `points` to every training example."""
        return np.asarray(np.sqrt(compute_squared_distances(points, self.arrays["examples"])))

    def assign_clusters(self, points: Array) -> Array:
        centers = self.arrays["centres"]
        return np.asarray(compute_squared_distances(points[:, : centers.shape[1]], centers).argmin(axis=1))

    def compute_scores(self, points: Array) -> Array:
        if "support" in self.arrays:
            return self._compute_min_margins(points)
        if "weights" in self.arrays:
            return np.asarray(points @ self.arrays["weights"].T + self.arrays["intercepts"])
        classes, distances = self.arrays["classes"], self.compute_distances(points)
        nearest = distances.argpartition(min(NEIGHBOR_COUNT, len(classes) - 1), axis=1)[:, :NEIGHBOR_COUNT]
        votes, rows = np.zeros((len(points), classes.max() + 1)), np.arange(len(points))[:, None]
        np.add.at(votes, (rows, classes[nearest]), 1 / (distances[rows, nearest] + 1e-3))
        return np.asarray(np.log(votes / votes.sum(axis=1, keepdims=True) + 0.02))

    def _compute_min_margins(self, points: Array) -> Array:
        """Return each class's smallest SVM margin over any other class."""
        support, counts, duals = (self.arrays[name] for name in ("support", "counts", "duals"))
        kernel = np.exp(
            -self.arrays["gamma"] * compute_squared_distances(points, self.arrays["examples"][support])
        )
        class_slices = [slice(end - count, end) for count, end in zip(counts, counts.cumsum(), strict=True)]
        sums = np.stack(
            [kernel[:, class_slice] @ duals[:, class_slice].T for class_slice in class_slices], axis=1
        )
        first, second = np.triu_indices(len(counts), 1)
        margins = np.full((len(points), len(counts), len(counts)), np.inf, np.float32)
        margins[:, first, second] = (
            sums[:, first, second - 1] + sums[:, second, first] + self.arrays["intercepts"]
        )
        margins[:, second, first] = -margins[:, first, second]
        return np.asarray(margins.min(axis=2))
