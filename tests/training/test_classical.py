import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import inkgrade
from inkgrade.errors import InkgradeError
from inkgrade.reading.glyph.classical import ClassicalClassifier, softmax
from inkgrade.reading.glyph.images import extract_glyph_foreground, segment_glyphs
from inkgrade.training.tasks.classical import fit_classifier

LETTERS = "1237acit.B"


@pytest.fixture(scope="module")
def glyph_dataset(tmp_path_factory, draw_text):
    directory = tmp_path_factory.mktemp("glyph_dataset")
    for index, letter in enumerate(LETTERS * 12):
        draw_text(letter, index, directory / f"{index}.png")
    rows = (f"{index}.png\t{letter}\tw{index // 10}\n" for index, letter in enumerate(LETTERS * 12))
    (directory / "labels.tsv").write_text("".join(rows))
    return directory


@pytest.fixture(scope="module")
def model(glyph_dataset, tmp_path_factory):
    directory = tmp_path_factory.mktemp("model")
    (directory / "words.txt").write_text("cat\ntacit\ntic\ntac\n")
    return inkgrade.train(
        glyph_dataset, directory / "model", arch="classical", lexicon=directory / "words.txt"
    ).model


@pytest.mark.parametrize("class_count", [2, 4])
def test_stored_arrays_score_like_scikit_learn(class_count):
    rng, classes = np.random.default_rng(0), np.arange(60) % class_count
    points = (rng.normal(size=(60, 4)) + 2 * np.eye(4)[classes]).astype(np.float32)
    arrays = fit_classifier(points, classes, "svm")
    svm = SVC(C=10, gamma=float(arrays["gamma"]), decision_function_shape="ovo").fit(points, classes)
    margins = svm.decision_function(points + 0.3)
    first_class = -margins if class_count == 2 else margins[:, : class_count - 1].min(axis=1)
    assert ClassicalClassifier(arrays).compute_scores(points + 0.3)[:, 0] == pytest.approx(
        first_class, abs=1e-3
    )
    expected = LogisticRegression(C=30, max_iter=300).fit(points, classes).predict_proba(points)
    scores = ClassicalClassifier(fit_classifier(points, classes, "logistic")).compute_scores(points)
    assert softmax(scores) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("settings", [("logistic", "lda", 0), ("knn", "none", 5)])
def test_other_classifiers_and_reductions_learn(glyph_dataset, tmp_path, settings):
    keywords = dict(zip(("classifier", "reduce", "clusters"), settings, strict=True))
    assert inkgrade.train(glyph_dataset, tmp_path / "model", arch="classical", **keywords).measures["F1"] == 1


def test_model_reads_glyphs_and_corrects_lines_with_lexicon(model, draw_text, tmp_path, run_cli):
    cv2.imwrite(str(tmp_path / "negative.png"), 255 - draw_text("7", 500))
    cv2.imwrite(str(tmp_path / "blank.png"), np.full((40, 40), 230, np.uint8))
    assert run_cli("read", "negative.png", "blank.png", "--as", "glyph", "--model", model)[1].split() == ["7"]
    draw_text("tac1t  t2c  37", 501, tmp_path / "line.png")
    (page,) = inkgrade.read(tmp_path / "line.png", unit="line", model=model)
    assert (page.text, page.lines[0].raw) == (
        "tacit t2c 37",
        "tac1t t2c 37",
    )  # t2c is equidistant from tic and tac
    draw_text("#", 502, tmp_path / "outlier.png")
    known, outlier = inkgrade.read(
        tmp_path / "negative.png", tmp_path / "outlier.png", unit="glyph", model=model
    )
    assert outlier.confidence < 0.1 and known.confidence > 0.8


def test_dot_is_segmented_with_letter_below(draw_text):
    assert [span.starts_word for span in segment_glyphs(extract_glyph_foreground(draw_text("iji  i")))] == [
        True,
        False,
        False,
        True,
    ]


def test_explain_lists_cluster_and_nearest_examples(model, glyph_dataset, tmp_path, run_cli):
    exit_code, stdout, _ = run_cli(
        "explain", glyph_dataset / "3.png", "--model", model, "-o", "explanation.html"
    )
    lines = stdout.splitlines()
    assert exit_code == 0 and lines[0].startswith("Read as: 7 (") and lines[1].endswith(" of 7")
    assert [line.split()[0] for line in lines[3:]] == ["7"] * 5
    assert (tmp_path / "explanation.html").read_text(encoding="utf-8").count("<img") == 6


def test_grade_accepts_classical_model(model, draw_text, tmp_path):
    page = np.full((900, 700), 255, np.uint8)
    for row, text in enumerate(("1.  B", "2.  37")):
        line = draw_text(text, 600 + row)
        page[100 + 120 * row : 164 + 120 * row, 50 : 50 + line.shape[1]] = line
    cv2.imwrite(str(tmp_path / "asha.png"), page)
    (tmp_path / "key.csv").write_text("question,type,marks,prompt,answer\n1,choice,1,,B\n2,number,2,,37\n")
    inkgrade.grade(tmp_path / "key.csv", tmp_path / "asha.png", out=tmp_path / "exam", model=model)
    rows = (tmp_path / "exam/answers.csv").read_text(encoding="utf-8-sig").splitlines()[1:]
    assert [row.split(",")[2] for row in rows] == ["B", "37"]


def test_training_and_eval_need_no_torch(glyph_dataset, tmp_path):
    script = """import sys, json, inkgrade
inkgrade.train(sys.argv[1], "model", arch="classical")
print(json.dumps([inkgrade.evaluate(sys.argv[1], model="model").measures, "torch" in sys.modules]))"""
    process = subprocess.run(
        [sys.executable, "-c", script, glyph_dataset], cwd=tmp_path, capture_output=True, check=True
    )
    measures, has_torch = json.loads(process.stdout)
    assert (measures["F1"], measures["one-vs-one ROC AUC"], has_torch) == (1, 1, False)


def test_unsuitable_settings_and_datasets_are_refused(glyph_dataset, model, tmp_path):
    with pytest.raises(InkgradeError, match="takes no --minutes"):
        inkgrade.train(glyph_dataset, tmp_path / "model", arch="classical", minutes=1)
    rows = (f"{glyph_dataset / f'{index}.png'}\tword {index}\n" for index in range(20))
    (tmp_path / "lines.tsv").write_text("".join(rows), encoding="utf-8")
    with pytest.raises(InkgradeError, match="use --arch line"):
        inkgrade.train(tmp_path / "lines.tsv", tmp_path / "model", arch="classical")
