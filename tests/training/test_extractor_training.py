"""The data and the training loop of the answer extractor."""

import json
from random import Random

import numpy as np
import pytest

import inkgrade
from inkgrade.extraction.reading_order import collect_segments
from inkgrade.extraction.sequence.extractor import load_weights
from inkgrade.extraction.sequence.network import LAYER_SHAPES
from inkgrade.extraction.sequence.states import LABEL_ROLES, Role
from inkgrade.marking.question import Question
from inkgrade.training.extraction.page_writer import Annotation, PageWriter, TextItem
from inkgrade.training.extraction.real_booklets import AnswerPosition, RealBooklet
from inkgrade.training.extraction.real_examples import create_real_example
from inkgrade.training.extraction.synthetic_examples import generate_example
from inkgrade.training.extraction.topics import Topic

SENTENCES = {
    "Latn": ["Heat turns the water into steam.", "Roots absorb minerals from the soil."],
    "Telu": ["మొక్కలు నీటిని వేర్ల ద్వారా పీల్చుకుంటాయి.", "సూర్యుడు తూర్పున ఉదయిస్తాడు."],
    "Arab": ["اوبه په تودوخه بخار کېږي او پورته ځي", "ریښې له خاورې اوبه جذبوي"],
}
TOPICS = {script: [Topic(text, text, [text]) for text in texts] for script, texts in SENTENCES.items()}
QUESTIONS = (Question("1", "text", 2), Question("2", "text", 2))


def build_pages(*page_rows):
    writer = next(writer for seed in range(99) if (writer := PageWriter(Random(seed), "Latn")).is_clean)
    for rows in page_rows:
        writer.start_page()
        for row in rows:
            writer.write_row(TextItem(60, row, Annotation(Role.ANSWER)))
    writer.finish_page()
    return writer.pages


def test_each_synthetic_segment_has_one_label_and_finite_features():
    examples = list(filter(None, (generate_example(seed, TOPICS) for seed in range(25))))
    for example in examples:
        assert (example.allowed_roles.sum(axis=(1, 2)) == 1).all()
        assert np.isfinite(example.segment_features).all() and np.isfinite(example.state_features).all()
    roles = {role for example in examples for role in example.allowed_roles.nonzero()[2]}
    assert roles >= set(Role) - {Role.ROUGH_WORK}


def test_an_opening_locates_the_start_and_test_pages_are_left_out():
    filler = ["and it rises from the pan"] * 5
    pages = build_pages(["Heat turns the water", *filler, "Roots absorb minerals"], ["from the soil"])
    positions = [AnswerPosition("1", (0,), "Heat turns the"), AnswerPosition("2", (0, 1), "Roots absorb")]
    example = create_real_example(RealBooklet("exam", "asha", QUESTIONS, pages, positions, frozenset({1})))
    assert len(example.allowed_roles) == len(collect_segments(pages[:1])) == 7
    may_start = example.allowed_roles[..., LABEL_ROLES].any(axis=2)
    assert [np.flatnonzero(column).tolist() for column in may_start.T] == [[], [0], [3, 4, 5, 6]]


def test_the_shipped_weights_fit_the_features():
    weights = load_weights()
    assert {name: weights[name].shape for name in LAYER_SHAPES} == LAYER_SHAPES


def test_the_recipe_writes_a_model_that_has_learned(tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="needs the train extra")
    from inkgrade.training.extraction.fitting import compute_loss, create_weights
    from inkgrade.training.recipes import extractor as recipe

    pages = build_pages(["1. Heat turns the water", "2. Roots absorb minerals"])
    positions = [AnswerPosition("1", (0,), "Heat turns the"), AnswerPosition("2", (0,), "Roots absorb")]
    booklets = [RealBooklet(exam, "asha", QUESTIONS, pages, positions) for exam in ("first", "second")]
    monkeypatch.setattr(recipe, "load_topics", lambda _: TOPICS)
    monkeypatch.setattr(recipe, "load_real_booklets", lambda *_: booklets)
    monkeypatch.setattr(recipe, "SYNTHETIC_BOOKLET_COUNT", 4)
    monkeypatch.setattr(recipe, "PRETRAINING_STEP_COUNT", 12)
    monkeypatch.setattr(recipe, "FINE_TUNING_STEP_COUNT", 1)
    inkgrade.train(tmp_path, tmp_path / "model", recipe="extractor", assets=tmp_path, runs=tmp_path / "runs")

    example = generate_example(0, TOPICS)
    assert compute_loss(load_weights(tmp_path / "model"), example) < compute_loss(create_weights(0), example)
    assert json.loads((tmp_path / "model" / "card.json").read_text())["accuracy"]
    assert (tmp_path / "runs" / "extractor" / "without-first.npz").exists()
