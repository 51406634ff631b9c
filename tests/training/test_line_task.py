from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest

from inkgrade.reading.decoding.alphabet import LATIN
from inkgrade.reading.line.recognizer import LineRecognizer
from inkgrade.segmentation.lines import LineImage
from inkgrade.training.data.batches import generate_batches
from inkgrade.training.data.config import TrainingConfig
from inkgrade.training.data.samples import TrainingSample

torch = pytest.importorskip("torch", reason="needs the train extra")

from inkgrade.training import loop  # noqa: E402
from inkgrade.training.networks.line import LineNetwork  # noqa: E402
from inkgrade.training.packaging.line_model import write_line_model  # noqa: E402
from inkgrade.training.tasks.line import build_line_task  # noqa: E402

ALPHABET = (*LATIN[:3], *"ox")


def sample_word(random):
    text = random.choice(["ox", "xo", "oxo", "xox"])
    foreground = cv2.putText(
        np.zeros((40, 90), np.uint8), text, (4, 30), cv2.FONT_HERSHEY_SIMPLEX, 1.2, 255, 2
    )
    return TrainingSample(foreground, text)


@pytest.fixture
def config(monkeypatch):
    monkeypatch.setattr("inkgrade.training.networks.line._FEATURE_SIZE", 64)
    validation = {"drawn": [sample_word(Random(seed)) for seed in range(8)]}
    return TrainingConfig(
        "Latn", ALPHABET, 16, 1, [(sample_word, 1)], validation, ["ox xo oxo xox"] * 9, ["drawn"]
    )


def test_resumed_run_learns_labels_above_255_and_exports_model(tmp_path, config, training_steps):
    unused_labels = map(chr, range(0x4E00, 0x4E00 + 260))
    config = replace(config, alphabet=(*LATIN[:3], *unused_labels, *"ox"))
    loop.train_network(build_line_task(config), tmp_path / "run", minutes=0.5)
    network = loop.train_network(build_line_task(config), tmp_path / "run", minutes=3)
    assert len(training_steps) == 3 * 60
    write_line_model(network, config, tmp_path / "model", "a test")
    recognizer = LineRecognizer(tmp_path / "model")
    samples = config.validation["drawn"]
    assert [recognizer.recognize_line(LineImage.from_crop(sample.foreground)).text for sample in samples] == [
        sample.text for sample in samples
    ]
    assert recognizer.card.accuracy == {"CER on drawn": 0}


def test_run_starts_from_base_model_weights(tmp_path, config, training_steps):
    network = LineNetwork(16, len(ALPHABET), 1).eval()
    write_line_model(network, config, tmp_path / "model", "a test")
    loaded = loop.train_network(build_line_task(config, tmp_path / "model"), tmp_path / "run", minutes=0)
    assert torch.allclose(loaded.head.weight, network.head.weight, atol=1e-3)


def test_same_seed_generates_same_augmented_batch(config):
    first, second = (next(generate_batches(config, seed=1)) for _ in range(2))
    assert np.array_equal(first.images, second.images)
    assert len({line.tobytes() for line in first.images}) == len(first.images)
