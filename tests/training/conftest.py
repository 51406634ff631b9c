import sys
from itertools import product

import cv2
import numpy as np
import pytest

from inkgrade.cli.main import main


@pytest.fixture(scope="session")
def draw_text():
    """Render text in a Hershey font as a grayscale image. Each seed gives another size and slant."""

    def render_text(text, seed=0, path=None):
        rng = np.random.default_rng(seed)
        image = np.full((64, 30 + 30 * len(text)), 255, np.uint8)
        for index, letter in enumerate(text):
            origin = (12 + 30 * index + int(rng.integers(4)), 42 + int(rng.integers(5)))
            cv2.putText(image, letter, origin, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(1, 1.15), 0, 1)
        shear = np.array([[1, rng.uniform(-0.15, 0.15), 0], [0, 1, 0]])
        image = cv2.warpAffine(image, shear, image.shape[::-1], borderValue=255)
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
        return image

    return render_text


@pytest.fixture
def write_word_dataset(tmp_path, draw_text):
    """Write every three-letter word over `letters`, by three writers, to `tmp_path / "set"`."""

    def write_dataset(letters, make_label=str):
        rows = []
        for seed, (writer, word) in enumerate(product("abc", map("".join, product(letters, repeat=3)))):
            draw_text(word, seed, tmp_path / f"set/{writer}{word}.png")
            rows.append(f"{writer}{word}.png\t{make_label(word)}\t{writer}\n")
        (tmp_path / "set/labels.tsv").write_text("".join(rows), encoding="utf-8")
        return tmp_path / "set"

    return write_dataset


@pytest.fixture
def run_cli(monkeypatch, capsys, tmp_path):
    """Run the command line in this process, in `tmp_path`. Returns (exit code, stdout, stderr)."""

    def run_command(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["inkgrade", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code or 0, *capsys.readouterr()

    return run_command


@pytest.fixture
def training_steps(monkeypatch):
    """Make each training step count as one second, and shrink the batches. The list grows by one per step."""
    import torch

    from inkgrade.training import loop

    torch.manual_seed(0)
    steps, run_step = [], loop._run_step
    monkeypatch.setattr(loop, "_run_step", lambda *arguments: steps.append(1) or run_step(*arguments))
    monkeypatch.setattr(loop, "monotonic", lambda: len(steps))
    monkeypatch.setattr(loop, "process_time", lambda: len(steps))
    monkeypatch.setattr("inkgrade.training.data.batches._POOL_LINE_COUNT", 40)
    monkeypatch.setattr("inkgrade.training.packaging.calibration._SAMPLED_BATCH_COUNT", 3)
    monkeypatch.setattr("inkgrade.training.tasks.line.MAX_BATCH_COLUMNS", 400)
    monkeypatch.setattr("inkgrade.training.tasks.glyph._BATCH_SIZE", 24)
    monkeypatch.setattr("inkgrade.training.tasks.script._BATCH_SIZE", 12)
    return steps
