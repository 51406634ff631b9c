"""Write an evaluation as one HTML file."""

from collections import Counter
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from inkgrade.training.evaluation.confusions import EMPTY_LABEL, count_confusions
from inkgrade.training.evaluation.evaluate import Evaluation
from inkgrade.training.html_reports import write_html_report

_OTHER_LABEL = "(other)"
_MAX_MATRIX_LABELS, _MAX_LISTED_CONFUSIONS, _MAX_ERROR_IMAGES = 45, 15, 40
_PLOT_WIDTH, _PLOT_HEIGHT = 300, 150  # SVG units, as in report.html


class _CurvePlot(NamedTuple):
    title: str
    points: list[tuple[float, float]]  # SVG coordinates
    max_x: float
    max_y: float


def write_report(evaluation: Evaluation, output_path: Path) -> None:
    results = list(zip(evaluation.chosen.items, evaluation.readings, strict=True))
    is_classification = "accuracy" in evaluation.measures
    counts = count_confusions([(prediction, item.text) for item, prediction in results], is_classification)
    labels, matrix = _build_confusion_matrix(counts)
    confusions = [(*pair, count) for pair, count in counts.most_common() if pair[0] != pair[1]]
    errors = [(item, prediction) for item, prediction in results if prediction != item.text]
    write_html_report(
        "report.html",
        output_path,
        evaluation=evaluation,
        labels=labels,
        matrix=matrix,
        frequent_confusions=confusions[:_MAX_LISTED_CONFUSIONS],
        plots=[_build_plot(title, points) for title, points in evaluation.curves.items() if points],
        worst_errors=nlargest(
            _MAX_ERROR_IMAGES, errors, lambda pair: Levenshtein.distance(pair[1], pair[0].text)
        ),
        error_count=len(errors),
    )


def _build_confusion_matrix(counts: Counter[tuple[str, str]]) -> tuple[list[str], list[list[int]]]:
    """The most confused labels have a row and a column each, and the others share _OTHER_LABEL."""
    error_counts: Counter[str] = Counter()
    for (reference, prediction), count in counts.items():
        for label in (reference, prediction):
            error_counts[label] += count * (reference != prediction)
    labels = [label for label, _ in error_counts.most_common(_MAX_MATRIX_LABELS)]
    labels.sort(key=lambda label: (label == EMPTY_LABEL, label))
    if len(error_counts) > len(labels):
        labels.append(_OTHER_LABEL)
    indices = {label: index for index, label in enumerate(labels)}
    matrix = [[0] * len(labels) for _ in labels]
    for (reference, prediction), count in counts.items():
        matrix[indices.get(reference, -1)][indices.get(prediction, -1)] += count
    return labels, matrix


def _build_plot(title: str, points: list[list[float]]) -> _CurvePlot:
    max_x, max_y = (max(values) or 1 for values in zip(*points, strict=True))
    svg_points = [
        (round(_PLOT_WIDTH * x / max_x, 1), round(_PLOT_HEIGHT * (1 - y / max_y), 1)) for x, y in points
    ]
    return _CurvePlot(title, svg_points, max_x, max_y)
