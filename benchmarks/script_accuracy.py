"""Script identification accuracy on real words from sources that the network was not trained on.

python benchmarks/script_accuracy.py sources DATA ASSETS BASE   # BASE was trained with --no-real
python benchmarks/script_accuracy.py networks DATA ASSETS       # our network against YafNet
"""

import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import cv2
import torch
import typer
from safetensors.torch import load_file

from inkgrade.models.card import WEIGHTS_FILE
from inkgrade.reading.identifier import SCRIPT_NAMES
from inkgrade.training import loop
from inkgrade.training.device import set_thread_count
from inkgrade.training.networks.script import StripNetwork, YafNet
from inkgrade.training.recipes.script_sources import (
    SCRIPT_CLASSES,
    SCRIPT_WEIGHTS,
    build_base_sources,
    build_real_word_sources,
    load_real_words,
)
from inkgrade.training.tasks.script import (
    FINE_TUNING_LEARNING_RATE,
    PEAK_LEARNING_RATE,
    build_script_task,
    compute_word_logits,
)

CACHE_DIRECTORY = Path("runs/script-words")
# One half of the sources. Where a script has several, each half gets some. "4" is a Telugu writer.
FIRST_FOLD_SOURCES = {"4", *(f"source-{number}" for number in (1, 2, 3, 6, 10, 11, 12))}

app = typer.Typer()


@app.command("sources")
def cross_validate_sources(
    data: Path, assets: Path, base: Path, minutes: float = 0.75, cache: Path = CACHE_DIRECTORY
):
    """Fine-tune BASE on each half of the sources, and test it on the other half."""
    words, synthetic_sources, network = (
        list(load_real_words(data)),
        build_base_sources(data, assets, cache),
        StripNetwork(len(SCRIPT_CLASSES)),
    )
    network.load_state_dict(load_file(base / WEIGHTS_FILE))
    print_accuracy("no real words", predict_scripts(network.eval(), words))
    predictions = []
    for is_first_fold in (True, False):
        network.load_state_dict(load_file(base / WEIGHTS_FILE))
        real_sources = build_real_word_sources(
            [word for word in words if (word.source in FIRST_FOLD_SOURCES) == is_first_fold], cache
        )
        train_classifier(network, synthetic_sources + real_sources, minutes, FINE_TUNING_LEARNING_RATE)
        predictions += predict_scripts(
            network, [word for word in words if (word.source in FIRST_FOLD_SOURCES) != is_first_fold]
        )
    print_accuracy("the other half's real words", predictions)


@app.command("networks")
def compare_networks(data: Path, assets: Path, minutes: float = 0.67, cache: Path = CACHE_DIRECTORY):
    """Train each network from scratch for the same CPU time, without the real words."""
    words, synthetic_sources = list(load_real_words(data)), build_base_sources(data, assets, cache)
    for network_class in (StripNetwork, YafNet):
        torch.manual_seed(0)
        network = network_class(len(SCRIPT_CLASSES))
        train_classifier(network, synthetic_sources, minutes)
        print_accuracy(network_class.__name__, predict_scripts(network, words))


def train_classifier(network, sources, minutes, learning_rate=PEAK_LEARNING_RATE):
    with tempfile.TemporaryDirectory() as run_directory:
        loop.train_network(
            build_script_task(network, SCRIPT_CLASSES, sources, {}, SCRIPT_WEIGHTS, learning_rate),
            Path(run_directory),
            minutes,
        )


@torch.no_grad()
def predict_scripts(network, words):
    predictions = []
    for word in words:
        predicted = "no ink"
        if word.foreground.any():
            predicted = SCRIPT_CLASSES[
                compute_word_logits(network, word.foreground)[: len(SCRIPT_NAMES)].argmax()
            ]
        predictions.append((word, predicted))
    return predictions


def print_accuracy(title, predictions):
    confusions = defaultdict(Counter)
    for word, predicted in predictions:
        confusions[word.mode, word.script][predicted] += 1
    print(title)
    accuracies = defaultdict(list)
    for (mode, script), confusion in sorted(confusions.items()):
        if confusion.total() >= 100:
            accuracies[mode].append(confusion[script] / confusion.total())
            errors = ", ".join(
                f"{predicted} {error_count}"
                for predicted, error_count in confusion.most_common(4)
                if predicted != script
            )
            print(f"  {mode:12} {script} {confusion.total():4} words {accuracies[mode][-1]:6.1%}   {errors}")
    print(
        "  mean:", ", ".join(f"{mode} {mean(values):.1%}" for mode, values in accuracies.items()), flush=True
    )


if __name__ == "__main__":
    set_thread_count(1)
    cv2.setNumThreads(0)
    app()
