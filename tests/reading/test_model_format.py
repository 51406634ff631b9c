"""The directories named *-version-N were written by releases, and must never be regenerated."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import inkgrade
from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.models import loader
from inkgrade.models.card import (
    CALIBRATION_SIZE,
    SHIPPED_MODELS_DIRECTORY,
    BaseCard,
    LineCard,
    ScorerCard,
    compute_sha256,
)
from inkgrade.models.loader import has_feature_output, load_card, load_card_as
from inkgrade.reading.line.confidence import CONFIDENCE_FEATURES

FIXTURES = Path(__file__).parent
LINE_MODEL_1 = FIXTURES / "model-version-1"  # recognizes every separate mark as "o"
LINE_MODEL_2 = FIXTURES / "model-version-2"
STORED_CARD = json.loads((LINE_MODEL_2 / "card.json").read_bytes())
JSON_SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4)


@pytest.fixture(scope="module")
def rings_file(tmp_path_factory):
    image, file = np.full((60, 220), 255, np.uint8), tmp_path_factory.mktemp("rings") / "rings.png"
    for x in (40, 110, 180):
        cv2.circle(image, (x, 30), 15, 0, 3)
    cv2.imwrite(str(file), image)
    return file


def copy_model(directory, stored_card):
    shutil.copytree(LINE_MODEL_2, directory, dirs_exist_ok=True)
    (directory / "card.json").write_text(json.dumps(stored_card))
    return directory


@pytest.mark.parametrize(
    ("name", "expected_confidence"),
    [
        ("model-version-1", 0.9885),
        ("classical-version-1", 0.6183),
        ("model-version-2", 0.994),
        ("classical-version-2", 0.7754),
        ("glyph-version-2", 0.8635),
    ],
)
def test_released_recognizer_gives_its_released_result(rings_file, name, expected_confidence):
    (page,) = inkgrade.read(rings_file, unit="word", model=FIXTURES / name)
    assert (page.text, page.confidence) == ("ooo", pytest.approx(expected_confidence, abs=0.01))


def test_released_identifier_identifies(rings_file):
    (page,) = inkgrade.identify(rings_file, unit="word", model=FIXTURES / "identifier-version-2")
    assert page.script == "Latn"


@pytest.mark.parametrize(
    "card_file", [*SHIPPED_MODELS_DIRECTORY.glob("*/card.json"), *FIXTURES.glob("*-version-2/card.json")]
)
def test_card_serializes_to_the_stored_keys(card_file):
    stored = json.loads(card_file.read_bytes())
    assert load_card_as(card_file.parent, BaseCard).to_dict().items() >= stored.items()


def test_loader_upgrades_a_version_1_model():
    assert load_card(LINE_MODEL_1).calibration == [0.5, 0, 0, 0, 1, 0, 0, 0, 0, 0]
    assert len(CONFIDENCE_FEATURES) == CALIBRATION_SIZE
    assert (has_feature_output(LINE_MODEL_1), has_feature_output(LINE_MODEL_2)) == (False, True)


@pytest.mark.parametrize(
    ("stored_card", "expected_message"),
    [
        (STORED_CARD | {"zoom": 3}, "card.json: zoom must be in [0.5, 2], got 3."),
        (STORED_CARD | {"script": "te"}, 'script must be an ISO 15924 code such as Telu, got "te".'),
        (STORED_CARD | {"zom": 1}, "card.json: zom is not a known key."),
        ({"format_version": 2}, "card.json: architecture is missing."),
        ({"format_version": 4}, "made by a newer inkgrade"),
        ([], "card.json is not a JSON object"),
    ],
)
def test_invalid_card_error_names_the_key(tmp_path, stored_card, expected_message):
    with pytest.raises(InkgradeError) as caught:
        load_card(copy_model(tmp_path, stored_card))
    assert expected_message in str(caught.value)


def test_model_of_another_kind_is_refused():
    with pytest.raises(InkgradeError, match="is a line recognizer, but a text scorer is required"):
        load_card_as(LINE_MODEL_2, ScorerCard)
    with pytest.raises(InkgradeError, match="is a text scorer"):
        load_card(SHIPPED_MODELS_DIRECTORY / "marker")


def test_each_file_is_hashed_once_until_it_changes(rings_file, tmp_path, monkeypatch):
    model, hashed_names = copy_model(tmp_path, STORED_CARD), []
    monkeypatch.setattr(
        loader, "compute_sha256", lambda file: hashed_names.append(file.name) or compute_sha256(file)
    )
    list(inkgrade.read(rings_file, unit="word", model=model))
    assert sorted(hashed_names) == ["language.npz", "network.onnx"]
    (model / "network.onnx").write_bytes(b"changed")
    with pytest.raises(InkgradeError, match=r"network\.onnx does not match its SHA-256"):
        load_card_as(model, LineCard)


@settings(max_examples=250)
@given(st.sampled_from(sorted(STORED_CARD)), JSON_SCALARS | st.lists(JSON_SCALARS, max_size=6) | st.just({}))
def test_altered_card_works_or_raises_a_model_error(rings_file, tmp_path_factory, key, value):
    model = copy_model(tmp_path_factory.mktemp("model"), STORED_CARD | {key: value})
    try:
        (page,) = inkgrade.read(rings_file, unit="word", model=model)
    except InkgradeError as error:
        assert not isinstance(error, UnreadableFileError) and "The model" in str(error)
    else:
        assert 0 <= page.confidence <= 1
