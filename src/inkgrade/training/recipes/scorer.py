"""The recipe of the shipped text scorer."""

import shutil
from os import PathLike
from pathlib import Path

from inkgrade.models.card import SCORER_LEXICON_FILE
from inkgrade.training.extras import require_extra
from inkgrade.training.recipes.run import RecipeRun


def train_shipped_scorer(run: RecipeRun, *, start: str | PathLike[str] | None = None) -> None:
    """With `start`, reuse that scorer's word vectors instead of distilling them."""
    with require_extra("bert", "--recipe scorer"):
        from inkgrade.training.scorer.recipe import train_text_scorer
    run.model_directory.mkdir(parents=True, exist_ok=True)
    if start:
        shutil.copyfile(Path(start, SCORER_LEXICON_FILE), run.model_directory / SCORER_LEXICON_FILE)
    train_text_scorer(run.data_directory, run.assets_directory / "wordnet", run.model_directory, run.command)
