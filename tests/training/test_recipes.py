"""Each recipe runs for a few steps on a miniature copy of the public data sets."""

import io
import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pyarrow
import pyarrow.parquet
import pytest
from PIL import Image, ImageDraw, ImageFont

import inkgrade
from inkgrade.export.fonts import get_font_path
from inkgrade.models.card import LARGE_NETWORK_FILE, SHIPPED_MODELS_DIRECTORY
from inkgrade.models.loader import load_card
from inkgrade.training.data.samples import TrainingSample

pytest.importorskip("torch", reason="needs the train extra")

from inkgrade.training.recipes import line, script, table
from inkgrade.training.tasks.script import ScriptSource

ENGLISH = ["the water boils", "plants need light", "heat moves fast"]
TELUGU = ["అమ్మ", "నీరు", "కలము", "పాలు"]
PASHTO = ["دا کور دی", "زه ځم"]
FONT_SCRIPTS = {"english": "latin", "telugu": "telugu", "pashto": "arabic"}


def write_parquet(path, texts, font_script, writers=("a", "b")):
    font, rows = ImageFont.truetype(get_font_path(font_script), 36), []
    for writer in writers:
        for index, text in enumerate(texts):
            image, png = Image.new("L", (int(font.getlength(text)) + 30, 80), 255), io.BytesIO()
            ImageDraw.Draw(image).text((15, 5), text, 0, font)
            image.save(png, "PNG")
            labels = {"text": text, "symbol": f"{index:03d}", "writer": writer}
            rows.append({"image": {"bytes": png.getvalue()}, **labels})
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)


def write_gnhk_page(directory):
    font, image, lines = ImageFont.truetype(get_font_path("latin"), 36), Image.new("L", (600, 300), 255), []
    for row, text in enumerate(ENGLISH):
        left, top = 40, 40 + 80 * row
        lines.append([])
        for word in text.split():
            ImageDraw.Draw(image).text((left, top), word, 0, font)
            right, bottom = left + font.getlength(word), top + 50
            polygon = [[left, top], [right, top], [right, bottom], [left, bottom]]
            lines[-1].append({"text": word, "type": "H", "polygon": polygon})
            left = right + 15
    write_lines(directory / "page.json", [json.dumps(lines)])
    image.save(directory / "page.jpg")


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines), encoding="utf-8")


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data")
    for name, texts, font_script in (
        ("en-lines/train", ENGLISH, "latin"),
        ("en-lines/val", ENGLISH, "latin"),
        ("en-glyphs/train", "abO", "latin"),
        ("en-digits/train", "012", "latin"),
        ("te-words/train", TELUGU, "telugu"),
        ("te-digits/train", "౧౨", "telugu"),
        ("ps-letters/train", "ابد", "arabic"),
        ("fa-digits/train", "۱۲", "arabic"),
    ):
        write_parquet(directory / f"{name}.parquet", texts, font_script)
    # Line synthesis needs a sample for each of the 166 symbol ids.
    write_parquet(directory / "te-symbols/train.parquet", "అక" * 83, "telugu", writers=("a",))
    write_parquet(directory / "ps-lines/train.parquet", PASHTO, "arabic", writers=("Kach", "b"))
    for split in ("train", "val"):
        write_parquet(directory / f"phti/{split}.parquet", PASHTO, "arabic")
        write_gnhk_page(directory / "gnhk/pages" / split)
    write_parquet(directory / "ar-lines/train.parquet", PASHTO, "arabic")
    for name in ("stories", "common-voice", "grammar-sentences", "words", "bigrams"):
        write_lines(directory / f"text/te-{name}.txt", TELUGU)
    for name in ("tico19", "ntrex", "words"):
        write_lines(directory / f"text/ps-{name}.txt", PASHTO)
    write_lines(directory / "text/words-by-script/Latn.txt", " ".join(ENGLISH).split())
    return directory


@pytest.fixture(scope="module")
def assets_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("assets")
    for name, font_script in {"latin-hand": "latin", "latin-print": "latin", **FONT_SCRIPTS}.items():
        (directory / name).mkdir()
        shutil.copyfile(get_font_path(font_script), directory / name / "font.ttf")
    for part_of_speech in ("noun", "verb", "adj", "adv"):
        write_lines(directory / f"wordnet/data.{part_of_speech}", [f"1 | {gloss}" for gloss in ENGLISH])
    return directory


@pytest.fixture
def train_recipe(tmp_path, data_directory, assets_directory, training_steps, draw_text, monkeypatch):
    """Train into `tmp_path / output_name`, by default for three steps, and return the model's card."""
    student_lines = [
        TrainingSample(255 - draw_text(text), text, student)
        for text in ("1) a", "water boils")
        for student in ("Student_1", "Student_15")
    ]
    monkeypatch.setattr(line, "load_booklet_lines", lambda *_: student_lines)

    def train_model(recipe, output_name="model", minutes=0.05, **settings):
        settings |= {"assets": assets_directory, "runs": tmp_path / "runs", "threads": 1}
        result = inkgrade.train(
            data_directory, tmp_path / output_name, recipe=recipe, minutes=minutes, **settings
        )
        return load_card(result.model)

    return train_model


@pytest.mark.parametrize("language", FONT_SCRIPTS)
def test_line_recipe_writes_model_shaped_like_shipped_one(language, train_recipe, training_steps):
    shipped_directory = SHIPPED_MODELS_DIRECTORY / language
    card, shipped = train_recipe(language, start=shipped_directory), load_card(shipped_directory)
    assert len(training_steps) == 3
    for name in ("script", "alphabet", "height", "recurrent_layers", "zoom"):
        assert getattr(card, name) == getattr(shipped, name)
    assert card.reads_strips and LARGE_NETWORK_FILE in card.sha256
    assert card.accuracy.keys() >= shipped.accuracy.keys()
    flags = "-o MODEL --minutes 0.05 --threads 1 --start EARLIER"
    assert card.training_command == f"inkgrade train --recipe {language} DATA ASSETS {flags}"


@pytest.mark.parametrize("language", FONT_SCRIPTS)
def test_visual_bert_recipe_extends_shipped_recognizer(language, train_recipe, monkeypatch):
    pytest.importorskip("transformers", reason="needs the visual-bert extra")
    monkeypatch.setattr("inkgrade.training.tasks.visual_bert._EXAMPLES_PER_MINUTE", 1)
    monkeypatch.setattr("inkgrade.training.tasks.visual_bert._BATCH_SIZE", 8)
    card, shipped = train_recipe(f"{language}-visual-bert"), load_card(SHIPPED_MODELS_DIRECTORY / language)
    assert {name for name in card.sha256 if card.sha256[name] != shipped.sha256[name]} == {"visual-bert.onnx"}


@pytest.mark.parametrize("language", FONT_SCRIPTS)
def test_glyph_recipe_writes_model_with_accuracy(language, train_recipe):
    card = train_recipe(f"{language}-glyphs")
    shipped = load_card(SHIPPED_MODELS_DIRECTORY / f"{language}-glyphs")
    assert (card.architecture, card.script, card.data) == (shipped.architecture, shipped.script, shipped.data)
    assert card.accuracy.keys() == shipped.accuracy.keys()


def test_script_recipes_resume_and_keep_one_run_per_base_model(
    tmp_path, train_recipe, training_steps, draw_text, monkeypatch
):
    sources, loaded_directories = [ScriptSource("Latn", "drawn", 1, [255 - draw_text("water")])], []
    monkeypatch.setattr(script, "build_base_sources", lambda *_: list(sources))
    monkeypatch.setattr(script, "load_real_words", loaded_directories.append)
    monkeypatch.setattr(script, "build_real_word_sources", lambda *_: sources)
    card = train_recipe("scripts-base", "base")
    assert card.classes == load_card(SHIPPED_MODELS_DIRECTORY / "scripts").classes
    train_recipe("scripts-base", "longer", minutes=0.1)
    assert (len(training_steps), loaded_directories) == (6, [])
    for base_name in ("base", "longer"):
        card = train_recipe("scripts", f"from-{base_name}", start=tmp_path / base_name)
    assert (len(training_steps), len(loaded_directories)) == (12, 2)
    assert card.training_command.endswith("--start EARLIER")


def test_scorer_recipe_reuses_word_vectors_of_start(
    tmp_path, data_directory, assets_directory, run_cli, monkeypatch
):
    calls, shipped = [], SHIPPED_MODELS_DIRECTORY / "marker"
    # The real function downloads LaBSE.
    stub = SimpleNamespace(train_text_scorer=lambda *arguments: calls.append(arguments))
    monkeypatch.setitem(sys.modules, "inkgrade.training.scorer.recipe", stub)
    arguments = "--recipe", "scorer", data_directory, assets_directory, "-o", "new/model", "--start", shipped
    assert run_cli("train", *arguments)[:2] == (0, f"{Path('new/model')}\n")
    assert [call[:2] for call in calls] == [(data_directory, assets_directory / "wordnet")]
    assert (tmp_path / "new/model/words.npz").read_bytes() == (shipped / "words.npz").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "expected_error"),
    [
        ("--recipe tamil . .", "There is no recipe 'tamil'. Choose from telugu, "),
        ("--recipe telugu .", "--recipe telugu needs ASSETS"),
        ("--recipe telugu . missing", "ASSETS must be a directory, got missing."),
        ("--recipe telugu . . --start missing", "--start missing is not a model"),
        ("--recipe telugu . . --minutes 0", "--minutes must be above zero, got 0."),
        ("--recipe telugu . . --credit me", "--recipe telugu takes no --credit."),
        ("--recipe telugu . . --arch line", "--arch line takes no ASSETS."),
        ("--recipe telugu-glyphs . . --start te", "--recipe telugu-glyphs takes no --start."),
        ("--recipe scorer . . --minutes 1", "--recipe scorer takes no --minutes."),
        ("--recipe paper .", "--arch line takes no --recipe."),
    ],
)
def test_invalid_recipe_arguments_are_refused(tmp_path, run_cli, arguments, expected_error):
    exit_code, _, stderr = run_cli("train", *arguments.split(), "-o", "model")
    assert exit_code == 2 and expected_error in stderr
    assert not any(tmp_path.iterdir())


def test_shipped_cards_name_existing_recipes():
    for path in SHIPPED_MODELS_DIRECTORY.glob("*/card.json"):
        for command in json.loads(path.read_bytes())["training_command"].split(";"):
            assert command.partition("inkgrade train --recipe ")[2].split()[0] in table.RECIPES
