import json
import shutil
from itertools import islice

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from typer.testing import CliRunner

import inkgrade
from inkgrade.cli.main import app
from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.preprocessing.binarization import extract_crop_foreground
from inkgrade.reading.identifier import (
    NOT_UPRIGHT,
    SCRIPT_NAMES,
    SHIPPED_IDENTIFIER_DIRECTORY,
    ScriptIdentifier,
    script_probabilities,
    script_without_reader,
)
from inkgrade.reading.page_script import identify_page
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page
from inkgrade.segmentation.lines import LineImage
from inkgrade.segmentation.network_segmenter import NetworkSegmenter
from inkgrade.training.data.parquet import read_parquet_rows
from inkgrade.training.data.samples import decode_grayscale
from inkgrade.training.synthesis.handwritten_words import split_graphemes

PROSE = "Green plants make their food from sunlight\nand give off oxygen through their leaves\nduring the day"


def render_text(text, size=(900, 400)):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).text((20, 12), text, "black", ImageFont.load_default(36), spacing=30)
    return image


def load_line_image(row):
    return LineImage.from_crop(extract_crop_foreground(decode_grayscale(row["image"]["bytes"])))


@pytest.fixture(scope="module")
def telugu_page(example):
    return load_page(Scan(example / "booklets/anitha.pdf"), 1)


@pytest.mark.parametrize("rotation", range(4))
def test_page_script_is_identified_at_any_rotation(telugu_page, rotation):
    result = identify_page(np.ascontiguousarray(np.rot90(telugu_page, rotation)), "page", 1)
    assert result.script == "Telu"
    assert result.confidence > 0.6


def test_upside_down_text_is_not_upright_and_not_unsupported(telugu_page):
    lines = [
        LineImage.from_crop(line.foreground[::-1, ::-1])
        for line in NetworkSegmenter().segment_page(telugu_page).lines
    ]
    assert next(iter(script_probabilities(lines))) == NOT_UPRIGHT
    assert script_without_reader(lines) is None


def test_each_line_of_a_mixed_page_has_its_own_script(telugu_page):
    english = np.asarray(render_text(PROSE, (telugu_page.shape[1], 260)))
    lines = identify_page(np.vstack([english, telugu_page]), "page", 1).lines
    assert [line.script for line in lines if line.polygon[0][1] < 260] == ["Latn"] * 3
    assert sum(line.script == "Telu" for line in lines) >= 3


@pytest.mark.parametrize(("text", "script"), [("sunlight", "Latn"), ("27.45", "Zyyy"), ("", "Zxxx")])
def test_word_image_is_identified(text, script):
    assert identify_page(np.asarray(render_text(text, (200, 70))), "word", 1, "word").script == script


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 1), (40, 40)])
def test_any_foreground_gives_probabilities(shape):
    probabilities = script_probabilities([LineImage.from_crop(np.full(shape, 255, np.uint8))])
    assert sum(probabilities.values()) == pytest.approx(1)
    assert set(SCRIPT_NAMES) < set(probabilities)


def test_empty_foreground_gives_no_script():
    assert (
        script_probabilities([])
        == script_probabilities([LineImage.from_crop(np.zeros((9, 9), np.uint8))])
        == {}
    )
    assert script_without_reader([]) is None


def test_command_prints_one_record_per_page_and_lists_failures(tmp_path):
    render_text(PROSE).save(tmp_path / "b.tif", save_all=True, append_images=[render_text("")])
    (tmp_path / "a.png").write_text("not an image")
    result = CliRunner().invoke(app, ["identify", str(tmp_path), "--format", "jsonl"])
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(r["page"], r["script"], len(r["lines"])) for r in records] == [(1, "Latn", 3), (2, "Zxxx", 0)]
    assert isinstance(result.exception, UnreadableFileError)
    assert "a.png" in str(result.exception)

    text = CliRunner().invoke(app, ["identify", str(tmp_path / "b.tif")]).stdout
    assert text.split("\t")[:3] == [str(tmp_path / "b.tif"), "1", "Latn"]
    assert [page.script for page in inkgrade.identify(tmp_path / "b.tif")] == ["Latn", "Zxxx"]


def test_changed_model_is_refused(tmp_path):
    model = shutil.copytree(SHIPPED_IDENTIFIER_DIRECTORY, tmp_path / "model")
    (model / "network.onnx").write_bytes(b"other")
    with pytest.raises(InkgradeError, match="damaged"):
        ScriptIdentifier(model)


def test_shipped_model_is_under_2_mb():
    assert sum(file.stat().st_size for file in SHIPPED_IDENTIFIER_DIRECTORY.iterdir()) < 2_000_000


@pytest.mark.parametrize(
    ("file", "script", "size"),
    [("en-lines/val", "Latn", 3), ("ps-lines/train", "Arab", 3), ("te-words/train", "Telu", 10)],
)
def test_real_text_in_supported_scripts_is_never_refused(shared_data, file, script, size):
    lines = [
        load_line_image(row) for row in islice(read_parquet_rows(shared_data / f"{file}.parquet"), 1, 121, 2)
    ]
    for start in range(0, len(lines), size):
        batch = lines[start : start + size]
        assert next(iter(script_probabilities(batch))) == script
        assert script_without_reader(batch) is None


@pytest.mark.parametrize("script", ["Beng", "Deva", "Knda", "Mlym", "Taml", "Thai"])
def test_real_text_in_unsupported_scripts_is_reported(shared_data, script):
    """The model was trained on these words, so this tests the code path and not accuracy."""
    rows = [
        row for row in read_parquet_rows(shared_data / "script-words/real.parquet") if row["script"] == script
    ]
    words = [load_line_image(row) for row in rows[::6]]
    assert script_without_reader(words)[0] == script
    assert script_without_reader(words[:1]) is None


def test_graphemes_are_split_only_where_no_shaping_applies():
    assert split_graphemes("స్త్రీలు") == ["స్త్రీ", "లు"]
    assert split_graphemes("কোষ") == ["কো", "ষ"]
    assert split_graphemes("ښوونځی") == ["ښوونځی"]
