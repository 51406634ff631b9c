"""`--arch classical`: handcrafted features, K-Means and a scikit-learn classifier.

It follows Sunil Kumar et al., "Handwritten Text Recognition Using Linear Clustering". The names of the arrays
are a stored format, which `inkgrade.reading.glyph.classical` reads.
"""

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from inkgrade.common.pixels import Array
from inkgrade.errors import InkgradeError
from inkgrade.models.card import ARRAYS_FILE, CLASSICAL, GlyphCard, write_card
from inkgrade.reading.decoding.word_list import read_word_file
from inkgrade.reading.glyph.classical import ClassicalClassifier, compute_cluster_proximity, softmax
from inkgrade.reading.glyph.features import FEATURE_GROUP_SIZES, extract_glyph_features
from inkgrade.training.data.labelled.items import LabelledImage
from inkgrade.training.tasks.glyph_data import prepare_glyphs, validate_classes
from inkgrade.training.tasks.job import FitResult, TrainingJob, validate_choice

_MAX_IMAGES = 100_000
_CLUSTERS_PER_CLASS, _MAX_DEFAULT_CLUSTERS = 3, 200
_MAX_COMPONENTS = 100
_SUBSAMPLING_STEPS = (27, 9, 3, 1)  # each point of the learning curve trains on every nth example
_BATCH_SIZE = 128
# The total standard deviation of each feature group. Scaling each feature separately would give the nearly
# empty corners as much weight as the strokes.
_GROUP_DEVIATIONS = {"HOG": 1.0, "zoning": 0.35, "moments": 0.1, "geometry": 0.25}
_CLUSTER_DEVIATION = 0.3


class _GlyphFeatures(NamedTuple):
    items: list[LabelledImage]
    glyphs: Array
    features: Array


def fit_classical_model(
    job: TrainingJob,
    *,
    classifier: str = "svm",
    reduce: str = "pca",
    clusters: int | None = None,
    lexicon: str | PathLike[str] | None = None,
) -> FitResult:
    validate_choice("--classifier", classifier, ("svm", "logistic", "knn"))
    validate_choice("--reduce", reduce, ("pca", "lda", "none"))
    words = read_word_file(Path(lexicon)) if lexicon else []
    validate_classes(job.training, CLASSICAL, _MAX_IMAGES)
    training, validation = _extract_features(job, job.training), _extract_features(job, job.validation)
    validate_classes(training.items, CLASSICAL, _MAX_IMAGES)
    alphabet, classes = np.unique([item.text for item in training.items], return_inverse=True)
    if clusters is None:
        clusters = min(_CLUSTERS_PER_CLASS * len(alphabet), _MAX_DEFAULT_CLUSTERS, len(classes) // 2)
    if not 0 <= clusters <= len(classes):
        raise InkgradeError(f"--clusters must be from 0 to {len(classes)}, the number of training images.")
    job.open_run(CLASSICAL)

    projection = _fit_projection(training.features, classes, reduce, clusters)
    projector = ClassicalClassifier(projection)
    points, validation_points = map(projector.project_features, (training.features, validation.features))
    validation_batches = np.split(validation_points, range(_BATCH_SIZE, len(validation_points), _BATCH_SIZE))
    targets = np.array([item.text for item in validation.items])[:, None] == alphabet
    curve: list[list[float]] = []
    for step in _SUBSAMPLING_STEPS:
        job.progress("Fitting", len(curve), len(_SUBSAMPLING_STEPS))
        subset = np.concatenate([np.flatnonzero(classes == index)[::step] for index in range(len(alphabet))])
        model = ClassicalClassifier(projection | fit_classifier(points[subset], classes[subset], classifier))
        scores = np.concatenate([model.compute_scores(batch) for batch in validation_batches])
        accuracy = float(targets[np.arange(len(targets)), scores.argmax(axis=1)].mean())
        curve.append([len(subset), round(1 - accuracy, 4)])
    job.progress("Fitting", len(curve), len(curve))

    job.model_directory.mkdir(exist_ok=True)
    np.savez_compressed(
        job.model_directory / ARRAYS_FILE,
        allow_pickle=False,
        sharpness=np.float32(_fit_inverse_temperature(scores, targets)),
        lexicon=np.array(words, str),
        glyphs=training.glyphs[subset] & 0xF0,  # only displayed, so 16 gray levels suffice
        names=np.array([item.name for item in training.items])[subset],
        **model.arrays,
    )
    distances = np.concatenate([model.compute_distances(batch).min(axis=1) for batch in validation_batches])
    card = GlyphCard(
        architecture=CLASSICAL,
        script=job.detect_script(),
        alphabet=alphabet.tolist(),
        outlier_distance=round(float(np.quantile(distances, 0.99)), 3) + 0.001,
        training_command=job.command,
        data=[job.credit],
    )
    write_card(card, job.model_directory)
    return FitResult("glyph", {"Held-out error rate, by training images": curve})


def fit_classifier(points: Array, classes: Array, classifier: str) -> dict[str, Array]:
    """Return the arrays of a fitted "svm", "logistic" or "knn" classifier."""
    arrays = {"examples": points, "classes": classes}
    is_binary = classes.max() == 1  # scikit-learn then keeps one score, positive for the second class
    with warnings.catch_warnings(action="ignore"):  # the learning curve has few examples per class
        if classifier == "svm":
            gamma = np.array(0.7 / _compute_total_deviation(points) ** 2, np.float32)
            svm = SVC(C=10, gamma=float(gamma), cache_size=400).fit(points, classes)
            arrays |= {"support": svm.support_, "counts": svm.n_support_, "gamma": gamma}
            for name, values in (("duals", svm.dual_coef_), ("intercepts", svm.intercept_)):
                arrays[name] = (-values if is_binary else values).astype(np.float32)
        elif classifier == "logistic":
            regression = LogisticRegression(C=30, max_iter=300).fit(points, classes)
            for name, values in (("weights", regression.coef_), ("intercepts", regression.intercept_)):
                arrays[name] = np.concatenate([0 * values, values]) if is_binary else values
    return arrays


def _extract_features(job: TrainingJob, items: Sequence[LabelledImage]) -> _GlyphFeatures:
    glyphs = prepare_glyphs(job, items)
    features = np.array([extract_glyph_features(glyph) for glyph in glyphs.values()])
    return _GlyphFeatures(list(glyphs), np.array([*glyphs.values()]), features)


def _fit_projection(features: Array, classes: Array, reduction: str, cluster_count: int) -> dict[str, Array]:
    """Return the arrays that scale and reduce `features`, and append their proximity to each cluster."""
    group_sizes = [*FEATURE_GROUP_SIZES.values()]
    groups = np.split(features, np.cumsum(group_sizes)[:-1], axis=1)
    group_scales = [
        _GROUP_DEVIATIONS[name] / _compute_total_deviation(group)
        for name, group in zip(FEATURE_GROUP_SIZES, groups, strict=True)
    ]
    scale, mean = np.repeat(group_scales, group_sizes).astype(np.float32), features.mean(axis=0)
    scaled = (features - mean) * scale
    axes = np.eye(len(scale))
    if reduction != "none":
        # PCA also precedes LDA, which needs far more samples than dimensions.
        component_count = max(1, min(_MAX_COMPONENTS, len(features) // 3))
        axes = PCA(component_count, random_state=0).fit(scaled).components_.T
    if reduction == "lda":
        axes = axes @ LinearDiscriminantAnalysis().fit(scaled @ axes, classes).scalings_
    axes = axes.astype(np.float32)
    reduced = scaled @ axes
    deviation = _compute_total_deviation(reduced)
    reduced /= deviation
    centers = reduced[:0]
    if cluster_count:
        with warnings.catch_warnings(action="ignore"):  # duplicate images can leave a cluster empty
            centers = KMeans(cluster_count, random_state=0).fit(reduced).cluster_centers_
    cluster_weight = _CLUSTER_DEVIATION / _compute_total_deviation(
        compute_cluster_proximity(reduced, centers)
    )
    return {
        "mean": mean,
        "projection": scale[:, None] * axes / deviation,
        "centres": centers,
        "cluster_weight": np.array(cluster_weight, np.float32),
    }


def _fit_inverse_temperature(scores: Array, targets: Array) -> float:
    """Maximize the likelihood of the one-hot `targets`, smoothed so that no probability reaches 1."""
    smoothed = targets + 1 / targets.size

    def compute_log_likelihood(inverse_temperature: float) -> float:
        return float((smoothed * np.log(softmax(inverse_temperature * scores) + 1e-30)).sum())

    return float(max(np.geomspace(0.1, 20, 50), key=compute_log_likelihood))


def _compute_total_deviation(points: Array) -> float:
    return float(np.sqrt(points.var(axis=0).sum())) + 1e-6
