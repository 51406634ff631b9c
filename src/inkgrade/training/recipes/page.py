"""The recipe of the shipped page network."""

from os import PathLike
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.torch import load_file

from inkgrade.models.card import WEIGHTS_FILE, PageCard
from inkgrade.training.data.gnhk import load_gnhk_pages
from inkgrade.training.device import get_device
from inkgrade.training.packaging.page_model import write_page_model
from inkgrade.training.recipes import credits
from inkgrade.training.recipes.booklet_lines import load_booklet_lines
from inkgrade.training.recipes.page_data import build_composed_samplers, make_photograph_sampler
from inkgrade.training.recipes.run import RecipeRun
from inkgrade.training.tasks.page import build_page_task
from inkgrade.training.tasks.runner import run_task

_PHOTOGRAPH_FRACTION = 0.27
_CALIBRATION_CROPS_FOR_EACH_SAMPLER = 6
_CREDITS = (
    *(credits.GNHK, *credits.ENGLISH_HANDWRITING, credits.PHTI, credits.KPTI, credits.KHATT, credits.CROHME),
    *(credits.HP_SYMBOLS, credits.IIIT_WORDS, credits.SCRIPT_SAMPLES[0], credits.MNIST),
    *(credits.PHOTOGRAPHED_GLYPHS, credits.FONTS, credits.WORD_LISTS, credits.WORDNET),
    *(credits.TELUGU_TEXT, credits.PASHTO_TEXT),
)


def train_page_network(
    run: RecipeRun, *, minutes: float = 240, start: str | PathLike[str] | None = None
) -> None:
    training, validation = (
        make_photograph_sampler(load_gnhk_pages(run.data_directory, split)) for split in ("train", "val")
    )
    composed = build_composed_samplers(
        run.data_directory, run.assets_directory, load_booklet_lines(run.data_directory)
    )
    samplers = [*composed, (training, _PHOTOGRAPH_FRACTION)]
    task = build_page_task(samplers, {"GNHK validation pages": validation})
    if start:
        task.network.load_state_dict(load_file(Path(start) / WEIGHTS_FILE))
    network = run_task(task, run.run_directory, minutes, run.progress)
    with torch.no_grad():
        accuracy = {
            name: round(rate, 4) for name, rate in task.compute_error_rates(network.to(get_device())).items()
        }
    random, rng = Random(0), np.random.default_rng(0)
    pages = [sample(random, rng).darkness for sample, _ in samplers * _CALIBRATION_CROPS_FOR_EACH_SAMPLER]
    card = PageCard(training_command=run.command, data=list(_CREDITS), accuracy=accuracy)
    write_page_model(network.cpu(), card, pages, run.model_directory)
