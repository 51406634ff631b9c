import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

import inkgrade
from inkgrade.cli.main import app
from inkgrade.errors import InkgradeError


def draw_strokes(file, *strokes):
    image = np.full((100, 100, 3), 245, np.uint8)
    cv2.polylines(image, [np.array(stroke) for stroke in strokes], False, (40, 40, 120), 4, cv2.LINE_AA)
    cv2.imwrite(str(file), image)
    return file


def read_glyph_texts(file, **options):
    return [page.text for page in inkgrade.read(file, unit="glyph", **options)]


def test_vertical_stroke_is_alif_or_one(tmp_path):
    file = draw_strokes(tmp_path / "stroke.png", [(50, 12), (52, 50), (51, 88)])
    result = CliRunner().invoke(
        app, ["read", str(file), "--as", "glyph", "--lang", "ps", "--format", "jsonl"]
    )
    alternatives = json.loads(result.stdout)["lines"][0]["words"][0]["alternatives"]
    assert set(alternatives) == {"ا", "۱"} and sum(alternatives.values()) > 0.9
    assert "ا (" in result.stderr and "۱ (" in result.stderr
    assert [read_glyph_texts(file, lang="ps", only=only) for only in ("letters", "digits")] == [["ا"], ["۱"]]


def test_each_language_has_its_own_glyph_model(tmp_path):
    vee = draw_strokes(tmp_path / "vee.png", [(20, 15), (50, 85), (80, 15)])
    assert read_glyph_texts(vee, lang="ps") == ["۷"] and read_glyph_texts(vee, lang="en")[0] in "vV"
    angles = np.linspace(0, 2 * np.pi, 30)
    ring = draw_strokes(tmp_path / "ring.png", (50 + 35 * np.c_[np.cos(angles), np.sin(angles)]).astype(int))
    assert read_glyph_texts(ring, lang="te", only="digits") == ["౦"]


def test_scribble_gets_low_confidence(tmp_path):
    scribble = draw_strokes(tmp_path / "scribble.png", np.random.default_rng(0).integers(5, 95, (30, 2)))
    (page,) = inkgrade.read(scribble, unit="glyph", lang="en")
    assert page.confidence < 0.2


def test_only_requires_a_glyph_model(tmp_path):
    with pytest.raises(InkgradeError, match="--only needs --as glyph"):
        list(inkgrade.read(draw_strokes(tmp_path / "a.png", [(9, 9), (80, 80)]), only="digits"))
