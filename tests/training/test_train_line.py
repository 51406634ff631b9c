import json
import re
import sys

import cv2
import numpy as np
import pytest

import inkgrade
from inkgrade.errors import InkgradeError
from inkgrade.models.card import SHIPPED_MODELS_DIRECTORY
from inkgrade.models.loader import load_card
from inkgrade.training.record import read_record

pytest.importorskip("torch", reason="needs the train extra")

from inkgrade.training import loop
from inkgrade.training.tasks import line


def test_right_to_left_script_trains_from_scratch_and_resumes(
    tmp_path, write_word_dataset, draw_text, training_steps, monkeypatch, run_cli
):
    monkeypatch.setattr(line, "_HEIGHT", 16)
    monkeypatch.setattr("inkgrade.training.networks.line._FEATURE_SIZE", 64)
    dataset = write_word_dataset("ox", lambda word: word[::-1].translate(str.maketrans("ox", "סא")))
    draw_text("o", path=dataset / "short.png")
    with (dataset / "labels.tsv").open("a", encoding="utf-8") as table:
        table.write(f"short.png\t{'סא' * 20}\n")
    settings = {"minutes": 3, "threads": 1}

    def interrupt_training(stage, completed, total):
        if stage.startswith("Training") and completed == 40:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        inkgrade.train(dataset, tmp_path / "model", progress=interrupt_training, **settings)
    (dataset / "fewer.tsv").write_bytes((dataset / "labels.tsv").read_bytes().partition(b"\nc")[0])
    with pytest.raises(InkgradeError, match="not an unfinished run with these images"):
        inkgrade.train(dataset / "fewer.tsv", tmp_path / "model", **settings)
    (dataset / "fewer.tsv").unlink()
    result = inkgrade.train(dataset, tmp_path / "model", credit="Drawn: CC0", **settings)

    assert len(training_steps) == 180 + 40 - 36  # the last checkpoint was at step 36
    assert [fault.name for fault in result.faults] == ["short.png (labels.tsv, row 25)"]
    assert (result.held_out, result.measures["CER"]) == (8, 0)
    assert not (tmp_path / "model.training").exists()
    card = load_card(tmp_path / "model")
    assert (card.script, card.alphabet[3:], card.data) == ("Hebr", ["א", "ס"], ["Drawn: CC0"])
    assert [len(points) for points in read_record(tmp_path / "model").curves.values()] == [10, 10]

    draw_text("oox", 99, tmp_path / "new.png")
    page = json.loads(run_cli("read", "new.png", "--as", "word", "--model", "model", "--format", "jsonl")[1])
    assert (page["text"], page["script"]) == ("אסס", "Hebr")
    evaluation = inkgrade.evaluate(dataset, model=tmp_path / "model")
    assert len(evaluation.readings) == 8 and re.search(r"17 \w+ left out", evaluation.chosen.notes[0])


def test_fine_tuning_adds_characters_and_saves_only_an_improved_model(
    tmp_path, write_word_dataset, training_steps, monkeypatch
):
    monkeypatch.setattr(line, "_MAX_NEW_LABEL_FRACTION", 0.9)
    monkeypatch.setattr(loop, "_WARMUP_STEPS", 5)
    dataset = write_word_dataset("k8", lambda word: word.replace("8", "∞"))
    result = inkgrade.train(dataset, tmp_path / "tuned", start="en", minutes=1, threads=1)
    assert result.measures["CER"] < result.before["CER"] / 2
    shipped, tuned = load_card(SHIPPED_MODELS_DIRECTORY / "english"), load_card(result.model)
    assert (tuned.alphabet, tuned.data[1:]) == ([*shipped.alphabet, "∞"], shipped.data)
    assert str(tmp_path) not in tuned.training_command

    page = np.full((700, 1000), 255, np.uint8)
    for row, text in enumerate(("1) D", "2) 45")):
        cv2.putText(page, text, (60, 120 + 90 * row), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 0, 2)
    cv2.imwrite(str(tmp_path / "asha.png"), page)
    (tmp_path / "key.csv").write_text("question,type,marks,prompt,answer\n1,choice,1,,D\n2,number,2,,45\n")
    inkgrade.grade(tmp_path / "key.csv", tmp_path / "asha.png", out=tmp_path / "exam", model=result.model)
    rows = (tmp_path / "exam/answers.csv").read_text(encoding="utf-8-sig").splitlines()[1:]
    assert [row.split(",")[2] for row in rows] == ["D", "45"]

    monkeypatch.setattr("inkgrade.training.train._evaluate_model", lambda *_: {"CER": 0.1})
    assert (
        inkgrade.train(dataset, tmp_path / "same", start=result.model, minutes=0.01, threads=1).model is None
    )
    assert not list(tmp_path.glob("same*"))


def test_invalid_input_is_refused_before_training(tmp_path, write_word_dataset, run_cli, monkeypatch):
    monkeypatch.setattr(line, "MAX_ALPHABET_SIZE", 255)
    code_points = iter(range(0x4E00, 0x9000, 20))
    write_word_dataset("ox", lambda word: "".join(map(chr, range(first := next(code_points), first + 20))))
    exit_code, _, stderr = run_cli("train", "set", "-o", "model")
    assert exit_code == 2 and "holds at most 255" in stderr
    assert "set is in use" in run_cli("train", "set", "-o", "set")[2]
    monkeypatch.delitem(sys.modules, line.__name__)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert (
        run_cli("train", "set", "-o", "model")[2].strip()
        == "--arch line needs the train extra: pip install '.[train]'"
    )
    assert not list(tmp_path.glob("model*"))


def test_fine_tuning_on_small_dataset_stops_early(tmp_path, write_word_dataset, training_steps, monkeypatch):
    monkeypatch.setattr(line, "_MAX_FINE_TUNING_EPOCHS", 3)
    monkeypatch.setattr("inkgrade.training.tasks.line._MIN_STEPS", 1)
    inkgrade.train(write_word_dataset("k8"), tmp_path / "tuned", start="en", minutes=60, threads=1)
    assert 3 < len(training_steps) < 30
