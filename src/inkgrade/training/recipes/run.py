"""The directories and reporting that a recipe runs with."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2

from inkgrade.common.progress import ProgressCallback
from inkgrade.errors import InkgradeError
from inkgrade.models.card import CARD_FILE
from inkgrade.training.data.labelled.duplicates import compute_digest
from inkgrade.training.device import set_thread_count
from inkgrade.training.tasks.job import resolve_base_directory


@dataclass(frozen=True)
class RecipeRun:
    data_directory: Path  # the public data sets
    assets_directory: Path  # fonts and WordNet, from scripts/gather-training-assets.sh
    run_directory: Path  # checkpoints; kept afterwards, so that a larger --minutes continues the run
    command: str  # for the model's card
    progress: ProgressCallback

    @property
    def model_directory(self) -> Path:
        """Where the recipe writes its model. `train` moves it to the output directory when it is complete."""
        return self.run_directory / "model"


def prepare_recipe_run(
    recipe: str,
    data_directory: Path,
    assets_directory: Path,
    runs_directory: Path,
    thread_count: int | None,
    settings: dict[str, Any],
    progress: ProgressCallback,
) -> RecipeRun:
    for argument, directory in (("DATA", data_directory), ("ASSETS", assets_directory)):
        if not directory.is_dir():
            raise InkgradeError(f"{argument} must be a directory, got {directory}.")
    run_name, command = recipe, f"inkgrade train --recipe {recipe} DATA ASSETS -o MODEL"
    if minutes := settings.get("minutes"):
        command += f" --minutes {minutes:g}"
    if thread_count:
        command += f" --threads {thread_count}"
    if start := settings.get("start"):
        card_path = resolve_base_directory(start) / CARD_FILE
        if not card_path.is_file():
            raise InkgradeError(f"--start {start} is not a model: it has no {CARD_FILE}.")
        # A checkpoint overrides the initial weights, so each base model needs its own run directory.
        run_name += f"-from-{compute_digest(card_path.read_bytes())[:8]}"
        command += " --start EARLIER"
    set_thread_count(thread_count)
    cv2.setNumThreads(0)  # OpenCV's threads would compete with torch's
    return RecipeRun(data_directory, assets_directory, runs_directory / run_name, command, progress)
