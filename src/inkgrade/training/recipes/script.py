"""The recipe of the shipped script identifier."""

from os import PathLike
from pathlib import Path

from safetensors.torch import load_file

from inkgrade.models.card import WEIGHTS_FILE
from inkgrade.training.networks.script import StripNetwork
from inkgrade.training.packaging.script_model import write_script_model
from inkgrade.training.recipes import credits
from inkgrade.training.recipes.run import RecipeRun
from inkgrade.training.recipes.script_sources import (
    SCRIPT_CLASSES,
    SCRIPT_WEIGHTS,
    build_base_sources,
    build_real_word_sources,
    load_real_words,
)
from inkgrade.training.tasks.runner import run_task
from inkgrade.training.tasks.script import FINE_TUNING_LEARNING_RATE, PEAK_LEARNING_RATE, build_script_task

_CREDITS = [
    *credits.SCRIPT_SAMPLES,
    *credits.ENGLISH_HANDWRITING,
    *(credits.KPTI, credits.IIIT_WORDS, credits.HP_SYMBOLS, credits.MNIST, credits.FONTS, credits.WORD_LISTS),
]


def train_script_identifier(
    run: RecipeRun, *, use_real_words: bool, minutes: float = 10, start: str | PathLike[str] | None = None
) -> None:
    """A model trained without the real words can be evaluated on them."""
    cache_directory = run.run_directory.parent / "script-words"
    network = StripNetwork(len(SCRIPT_CLASSES))
    if start:
        network.load_state_dict(load_file(Path(start, WEIGHTS_FILE)))
    sources = build_base_sources(run.data_directory, run.assets_directory, cache_directory)
    if use_real_words:
        sources += build_real_word_sources(load_real_words(run.data_directory), cache_directory)
    learning_rate = FINE_TUNING_LEARNING_RATE if start else PEAK_LEARNING_RATE
    task = build_script_task(network, SCRIPT_CLASSES, sources, {}, SCRIPT_WEIGHTS, learning_rate)
    trained = run_task(task, run.run_directory, minutes, run.progress)
    write_script_model(trained, SCRIPT_CLASSES, run.model_directory, run.command, _CREDITS)
