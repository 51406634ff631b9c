import json

import numpy as np
import pytest

from inkgrade.errors import InkgradeError
from inkgrade.marking.question import Question
from inkgrade.marking.text.model import load_scorer_model
from inkgrade.training.scorer.graded_answers import GradedAnswers
from inkgrade.training.scorer.pairs import ScoredPair, read_pairs

pytest.importorskip("torch")

from inkgrade.training.scorer import fitting
from inkgrade.training.scorer.network import SourceCalibration, fit_network


def make_graded_answers(correct_word, *wrong_words):
    words = (correct_word, *wrong_words)
    texts = [f"{word} {noun} {suffix}" for word in words for noun in ("thing", "stuff") for suffix in "wxyz"]
    question = Question(correct_word, "text", 1, answers=(f"{correct_word} matter",))
    return GradedAnswers("mohler", question, texts, [float(text.startswith(correct_word)) for text in texts])


def test_score_network_generalizes_to_a_new_question():
    answer_sets = [
        make_graded_answers("copper", "rain", "song"),
        make_graded_answers("river", "chair", "goat"),
        make_graded_answers("leaf", "coin", "bus"),
    ]
    examples = fitting.prepare_examples(answer_sets, load_scorer_model().lexicon)
    *training, held_out = (example for example in examples if example.is_original)
    score_network = fitting.fit_score_network(training)
    assert list(score_network(held_out.columns) > 0) == [bool(score) for score in held_out.answers.scores]


def test_exported_network_has_the_leniency_of_the_reference_source():
    feature = np.linspace(80, 120, 200, dtype=np.float32)
    logits = (feature - 100) / 10
    # Source 1 is more lenient than source 0 by 1.5 logits.
    targets = 1 / (1 + np.exp(-np.concatenate([logits, logits + 1.5])))
    calibration = SourceCalibration(np.repeat([0, 1], 200), reference_sources=[0], tied_source=-1)
    network = fit_network([{"x": feature}] * 2, targets, np.ones(400), 4, 1e-5, calibration)
    assert network({"x": feature}) == pytest.approx(logits, abs=0.1)


def test_read_pairs_returns_only_training_rows(tmp_path):
    rows = [("x", "y", 1, "train"), ("x", "z", 0.5, "train"), ("u", "v", 0, "test")]
    lines = (json.dumps(dict(zip(("a", "b", "score", "split"), row, strict=True))) for row in rows)
    (tmp_path / "pairs.jsonl").write_text("\n".join(lines))
    (tmp_path / "pairs.csv").write_text("A;B;Score\nx;y;1\nx;z;0,5\n")
    expected = [ScoredPair("x", "y", 1), ScoredPair("x", "z", 0.5)]
    assert read_pairs(tmp_path / "pairs.jsonl") == read_pairs(tmp_path / "pairs.csv") == expected
    (tmp_path / "pairs.csv").write_text("a,b,score\nx,y,good\n")
    with pytest.raises(InkgradeError, match="row 2"):
        read_pairs(tmp_path / "pairs.csv")
