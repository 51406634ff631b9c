import json
import shutil

import numpy as np
import pytest

import inkgrade
from inkgrade.errors import InkgradeError
from inkgrade.models.loader import load_card
from inkgrade.training.data.script_names import resolve_script_code

torch = pytest.importorskip("torch", reason="needs the train extra")

from inkgrade.training import loop  # noqa: E402
from inkgrade.training.tasks import line  # noqa: E402


@pytest.fixture
def short_warmup_steps(training_steps, monkeypatch):
    monkeypatch.setattr(loop, "_WARMUP_STEPS", 5)
    return training_steps


@pytest.fixture
def glyph_dataset(tmp_path, draw_text):
    for seed, letter in enumerate("7xo" * 12):
        draw_text(letter, seed, tmp_path / f"glyph_dataset/{letter}/w{seed // 9}/{seed}.png")
    return tmp_path / "glyph_dataset"


@pytest.mark.parametrize("arch", ["cnn", "lenet", "deep-cnn"])
def test_glyph_network_learns_and_reads_glyphs_and_words(
    tmp_path, glyph_dataset, draw_text, run_cli, short_warmup_steps, arch
):
    result = inkgrade.train(glyph_dataset, tmp_path / "model", arch=arch, minutes=0.75, threads=1)
    assert result.measures["accuracy"] == result.measures["one-vs-one ROC AUC"] == 1
    assert load_card(result.model).architecture == arch
    draw_text("x", 99, tmp_path / "x.png")
    draw_text("o7x", 99, tmp_path / "word.png")
    assert run_cli("read", "x.png", "--as", "glyph", "--model", "model")[1] == "x\n"
    assert run_cli("read", "x.png", "--as", "glyph", "--model", "model", "--only", "digits")[1] == "7\n"
    assert run_cli("read", "word.png", "--as", "word", "--model", "model")[1] == "o7x\n"


def test_paper_recipe_runs_twenty_epochs(tmp_path, glyph_dataset, short_warmup_steps, monkeypatch):
    monkeypatch.setattr("inkgrade.training.tasks.glyph._PAPER_BATCH_SIZE", 9)
    result = inkgrade.train(glyph_dataset, tmp_path / "model", arch="deep-cnn", recipe="paper", threads=1)
    assert len(short_warmup_steps) == 20 * 3 and result.measures["accuracy"] == 1
    with pytest.raises(InkgradeError, match="takes no --minutes"):
        inkgrade.train(glyph_dataset, tmp_path / "other", arch="cnn", recipe="paper", minutes=1)


def test_quad_lstm_reads_and_explains_attention(
    tmp_path, write_word_dataset, draw_text, run_cli, short_warmup_steps, monkeypatch
):
    monkeypatch.setattr(line, "_HEIGHT", 16)
    result = inkgrade.train(
        write_word_dataset("ox"), tmp_path / "model", arch="quad-lstm", minutes=2, threads=1
    )
    assert result.measures["CER"] == 0
    draw_text("xox", 99, tmp_path / "new.png")
    explanation = inkgrade.explain(tmp_path / "new.png", model=result.model)
    assert explanation.text == "xox" == "".join(item.label for item in explanation.looks)
    assert run_cli("explain", "new.png", "--model", "model", "-o", "attention.html")[0] == 0
    assert (tmp_path / "attention.html").read_text("utf-8").count("<img") == len(explanation.looks)
    (tmp_path / "model/decoder.onnx").write_bytes(b"")
    assert "is damaged" in run_cli("read", "new.png", "--model", "model")[2]


def test_full_size_backbones_output_one_frame_per_four_columns():
    pytest.importorskip("timm", reason="needs the full-size extra")
    from inkgrade.training.networks.quad_lstm import QuadLstm

    network = QuadLstm(48, 5, is_full_size=True, pretrained=False).eval()
    assert [len(network(torch.zeros(1, 1, 48, width))[0]) for width in (64, 70)] == [16, 20]


def test_yafnet_learns_dataset_in_mdiw_13_layout(tmp_path, draw_text, run_cli, short_warmup_steps):
    rng = np.random.default_rng(0)
    for seed in range(48):
        directory, stem, letters = [("Roman", "roma", "ocso"), ("Ogham", "ogha", "IHIT")][seed % 2]
        mode = ("Handwritten", "Printed")[seed % 4 // 2]
        path = f"set/Multiscript{mode}Words/{directory}/{stem}_{seed // 8:03}_001_{seed:03}.png"
        draw_text("".join(rng.choice(list(letters), 5)), seed, tmp_path / path)
    result = inkgrade.train(tmp_path / "set", tmp_path / "model", arch="yafnet", minutes=0.7, threads=1)
    assert load_card(result.model).classes == ["Latn", "Ogam", "Zzzz"]
    assert result.measures["accuracy"] == 1
    assert run_cli("eval", "set", "--model", "model")[0] == 0

    draw_text("cross", 99, tmp_path / "round.png")
    draw_text("HITIH", 99, tmp_path / "straight.png")
    arguments = "round.png", "straight.png", "--as", "word", "--model", "model", "--format", "jsonl"
    identified, recognized = (
        [*map(json.loads, run_cli(name, *arguments)[1].splitlines())] for name in ("identify", "read")
    )
    assert [page["script"] for page in identified] == ["Latn", "Ogam"]
    assert [(page["script"], page["text"].lower()) for page in recognized] == [
        ("Latn", "cross"),
        ("Ogam", ""),
    ]


@pytest.mark.parametrize(
    ("name", "code"),
    [("Telugu", "Telu"), ("telu", "Telu"), ("BANGLA", "Beng"), ("Sinhala", "Sinh"), ("scribe 2", "scribe 2")],
)
def test_directory_names_resolve_to_script_codes(name, code):
    assert resolve_script_code(name) == code


def test_visual_bert_is_added_to_copy_of_recognizer(
    tmp_path, write_word_dataset, short_warmup_steps, monkeypatch
):
    pytest.importorskip("transformers", reason="needs the visual-bert extra")
    from inkgrade.reading.line.visual_bert import VisualBert

    monkeypatch.setattr("inkgrade.training.tasks.visual_bert._EXAMPLES_PER_MINUTE", 200)
    monkeypatch.setattr("inkgrade.training.tasks.visual_bert._BATCH_SIZE", 16)
    result = inkgrade.train(
        write_word_dataset("mn"), tmp_path / "model", arch="visual-bert", start="en", minutes=0.5
    )
    vectors = VisualBert(result.model).embed_texts(["mmm", "nnn", "mmm", "అ"])
    assert vectors[0] @ vectors[2] == pytest.approx(1) and vectors[0] @ vectors[1] < 0.9
    assert not vectors[3].any()
    shutil.rmtree(result.model)
    with pytest.raises(InkgradeError, match="Name the recognizer with --start"):
        inkgrade.train(tmp_path / "set", tmp_path / "model", arch="visual-bert")
