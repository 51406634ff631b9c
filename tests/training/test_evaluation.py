import numpy as np
import pytest
from sklearn import metrics

import inkgrade
from inkgrade.errors import InkgradeError
from inkgrade.training.evaluation.classification_metrics import (
    compute_classification_metrics,
    compute_one_vs_one_auc,
)
from inkgrade.training.evaluation.confusions import EMPTY_LABEL, count_confusions
from inkgrade.training.evaluation.error_rates import compute_error_rate
from inkgrade.training.evaluation.evaluate import infer_unit


@pytest.mark.parametrize("seed", range(3))
def test_classification_metrics_match_scikit_learn(seed):
    rng, classes = np.random.default_rng(seed), np.array([*"abcd"])
    references = rng.choice(classes, 80, p=(0.5, 0.3, 0.1, 0.1))
    scores = rng.integers(1, 4, (80, 4)) + 2.0 * (references[:, None] == classes)
    probabilities = scores / scores.sum(axis=1, keepdims=True)
    predictions = classes[probabilities.argmax(axis=1)]
    expected = [
        metrics.accuracy_score(references, predictions),
        metrics.balanced_accuracy_score(references, predictions),
        *metrics.precision_recall_fscore_support(references, predictions, average="macro")[:3],
    ]
    actual = compute_classification_metrics(list(zip(predictions, references, strict=True)))
    assert list(actual.values()) == pytest.approx(expected)
    assert compute_one_vs_one_auc(probabilities, classes, references) == pytest.approx(
        metrics.roc_auc_score(references, probabilities, multi_class="ovo")
    )


def test_error_rate_divides_total_edits_by_total_reference_length():
    pairs = [("tne cell", "the cell"), ("", "ab")]
    assert compute_error_rate(pairs) == pytest.approx(3 / 10)
    assert compute_error_rate(pairs, str.split) == pytest.approx(2 / 3)
    assert compute_error_rate([([4, 300, 5], [4, 5])]) == 0.5


@pytest.mark.parametrize(
    ("labels", "expected"), [(["క్రా", "7", "?"], "glyph"), (["a", "12"], "word"), (["a b"], "line")]
)
def test_unit_is_inferred_from_labels(labels, expected):
    assert infer_unit(labels) == expected


def test_confusions_are_counted_on_aligned_characters():
    expected = dict.fromkeys([("c", "c"), ("a", "u"), ("t", "t"), ("s", EMPTY_LABEL)], 1)
    assert count_confusions([("cut", "cats")], whole_labels=False) == expected


def test_eval_prints_metrics_and_writes_a_report(tmp_path, draw_text, run_cli):
    draw_text("the cell", 1, tmp_path / "set/1.png")
    draw_text("the cell", 1, tmp_path / "set/copy.png")
    draw_text("water", 2, tmp_path / "set/2.png")
    (tmp_path / "set/train.tsv").write_text("1.png\tthe cell\n")
    (tmp_path / "set/test.tsv").write_text("copy.png\tthe cell\n2.png\t<b>water\n3.png\tlost\n")
    exit_code, stdout, stderr = run_cli("eval", "set")
    assert exit_code == 3
    assert stdout.splitlines()[0] == "english on set (the test split): 1 word"
    assert stdout.split()[-7:] == ["CER", "37.50%", "WER", "100.00%", "exact-line", "accuracy", "0.00%"]
    assert "1 image left out: also in the training split" in stderr
    report = (tmp_path / "english-on-set.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;water" in report and "<b>" not in report
    assert "data:image/jpeg" in report and "3.png (test.tsv, row 3): the image file is missing" in report
    assert run_cli("eval", "set", "-o", "set/test.tsv")[0] == 2


def test_unsupported_script_requires_a_model(tmp_path, draw_text):
    draw_text("a", 0, tmp_path / "1.png")
    (tmp_path / "1.gt.txt").write_text("पानी", encoding="utf-8")
    with pytest.raises(InkgradeError, match="--model"):
        inkgrade.evaluate(tmp_path)
