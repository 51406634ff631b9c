"""The shipped scorer model, its stored form, and the TextScorer interface."""

import json
import shutil
import sys

import numpy as np
import pytest

from inkgrade.document import Answer
from inkgrade.errors import InkgradeError
from inkgrade.marking.propose import load_scorer, propose
from inkgrade.marking.question import Question
from inkgrade.marking.scores import ScoreResult
from inkgrade.marking.text.model import DEFAULT_SCORER_DIRECTORY, load_scorer_model, save_scorer_networks
from inkgrade.marking.text.scoring import FeatureScorer
from inkgrade.models.card import CARD_FILE, SCORER_LEXICON_FILE, SCORER_WEIGHTS_FILE


def read_card_json(directory):
    return json.loads((directory / CARD_FILE).read_bytes())


def test_shipped_model_is_small_and_credits_its_data():
    card = read_card_json(DEFAULT_SCORER_DIRECTORY)
    assert sum(file.stat().st_size for file in DEFAULT_SCORER_DIRECTORY.iterdir()) < 12e6
    assert "LaBSE" in card["data"][0] and card["accuracy"]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        (SCORER_WEIGHTS_FILE, "", "damaged"),
        (CARD_FILE, "[", "damaged"),
        (CARD_FILE, '{"format_version": 99}', "newer inkgrade"),
        (
            CARD_FILE,
            (DEFAULT_SCORER_DIRECTORY / CARD_FILE).read_text("utf-8").replace("odds", "x"),
            "damaged",
        ),
    ],
    ids=["changed weights", "invalid JSON", "newer format", "unknown input"],
)
def test_changed_or_newer_model_is_rejected(tmp_path, file, content, message):
    directory = shutil.copytree(DEFAULT_SCORER_DIRECTORY, tmp_path / "scorer")
    (directory / file).write_text(content, "utf-8")
    with pytest.raises(InkgradeError, match=message):
        load_scorer_model(directory)


def test_saved_model_has_stored_names_of_shipped_model(tmp_path):
    model = load_scorer_model()
    shutil.copy(DEFAULT_SCORER_DIRECTORY / SCORER_LEXICON_FILE, tmp_path)
    save_scorer_networks(
        tmp_path,
        score_network=model.score_network,
        confidence_network=model.confidence_network,
        bert_network=model.bert_network,
        training_command="inkgrade train",
        data_credits=[],
    )
    assert read_card_json(tmp_path)["inputs"] == read_card_json(DEFAULT_SCORER_DIRECTORY)["inputs"]
    with (
        np.load(tmp_path / SCORER_WEIGHTS_FILE) as actual,
        np.load(DEFAULT_SCORER_DIRECTORY / SCORER_WEIGHTS_FILE) as expected,
    ):
        np.testing.assert_equal(dict(actual), dict(expected))
    assert load_scorer_model(tmp_path).score_network.inputs == model.score_network.inputs


def test_missing_bert_extra_error_names_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InkgradeError, match=r"\.\[bert\]"):
        load_scorer("missing/extra")


def test_bert_cosine_changes_score_but_not_negation_check():
    key = "Ice melts in the sun"
    answers = [Answer("1", "it thaws outdoors"), Answer("1", "Ice never melts in the sun")]

    def propose_with_cosine(cosine):
        scorer = FeatureScorer(
            load_scorer_model(), lambda texts: np.array([[1 if text == key else cosine] for text in texts])
        )
        return propose(Question("1", "text", 2, answers=(key,)), answers, scorer=scorer)

    dissimilar, similar = propose_with_cosine(0.1), propose_with_cosine(0.99)
    assert similar[0].score > dissimilar[0].score
    assert similar[1].status == "review" and similar[1].proposed <= 0.5


def test_custom_scorer_scores_only_nonblank_free_text():
    class HalfMarksScorer:
        def score_answers(self, question, answers, context):
            return [
                ScoreResult(0.5, 1.0, f"{answer.text} of {len(context.peer_texts)}") for answer in answers
            ]

    answers, scorer = [Answer("1", ""), Answer("1", "yes")], HalfMarksScorer()
    blank, scored = propose(Question("1", "text", 2, answers=("yes",)), answers, scorer=scorer)
    assert (blank.status, scored.proposed, scored.reason) == ("blank", 1, "yes of 2")
    assert propose(Question("1", "true/false", 2, answers=("yes",)), answers, scorer=scorer)[1].proposed == 2
