"""Classification metrics in NumPy, so that `eval` does not need scikit-learn."""

from collections.abc import Sequence

import numpy as np

from inkgrade.common.pixels import Array


def compute_classification_metrics(pairs: Sequence[tuple[str, str]]) -> dict[str, float]:
    """`pairs` are (prediction, reference). Precision, recall and F1 are macro averages over true classes."""
    predictions, references = np.array(pairs).T
    is_correct = predictions == references
    counts = [
        ((references == label).sum(), (predictions == label).sum(), is_correct[references == label].sum())
        for label in np.unique(references)
    ]
    supports, prediction_counts, true_positives = np.array(counts).T
    recall = float((true_positives / supports).mean())
    return {
        "accuracy": float(is_correct.mean()),
        "balanced accuracy": recall,
        "precision": float((true_positives / prediction_counts.clip(1)).mean()),
        "recall": recall,
        "F1": float((2 * true_positives / (supports + prediction_counts)).mean()),
    }


def compute_one_vs_one_auc(
    probabilities: Array, classes: Sequence[str], references: Sequence[str]
) -> float | None:
    """Return Hand and Till's mean AUC over pairs of those `classes` that occur in `references`.

    `probabilities` has a row for each reference and a column for each class. One class gives None.
    """
    labels = np.array(references)
    rows_by_class = {column: np.flatnonzero(labels == name) for column, name in enumerate(classes)}
    rows_by_class = {column: rows for column, rows in rows_by_class.items() if rows.size}
    areas = []
    for column, rows in rows_by_class.items():
        scores, positives = probabilities[:, column], np.sort(probabilities[rows, column])
        ranks = (positives.searchsorted(scores, "left") + positives.searchsorted(scores, "right")) / 2
        fraction_above = 1 - ranks / len(positives)
        areas += [
            fraction_above[negatives].mean() for other, negatives in rows_by_class.items() if other != column
        ]
    return float(np.mean(areas)) if areas else None
