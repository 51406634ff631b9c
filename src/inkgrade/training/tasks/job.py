"""The input and the result of a fit function."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from fontTools import unicodedata

from inkgrade.common.pixels import ImageArray
from inkgrade.common.progress import ProgressCallback
from inkgrade.document import COMMON_SCRIPT
from inkgrade.errors import InkgradeError
from inkgrade.reading.options import ReadOptions
from inkgrade.training.data.labelled.dataset import Dataset
from inkgrade.training.data.labelled.duplicates import compute_digest
from inkgrade.training.data.labelled.items import DatasetFault, LabelledImage
from inkgrade.training.record import LearningCurves

GLYPH_PRESETS = ("better", "paper")  # the values of --recipe that go with a glyph network's --arch
EMPTY_SPLIT_ERROR = "No usable image is left in the training or validation split. Fix the faults above."
NO_FOREGROUND_FAULT = "shows no dark writing on light paper."

_RUN_DIGEST_FILE = "plan.txt"
# Text in other scripts borrows English terms, so Latin letters count half.
_SCRIPT_VOTE_WEIGHTS = {COMMON_SCRIPT: 0.0, "Zinh": 0.0, "Latn": 0.5}


@dataclass(frozen=True)
class TrainingJob:
    architecture: str
    dataset: Dataset
    training: list[LabelledImage]
    validation: list[LabelledImage]
    run_directory: Path  # kept after an interruption
    command: str
    credit: str
    progress: ProgressCallback

    @property
    def model_directory(self) -> Path:
        return self.run_directory / "model"

    def detect_script(self) -> str:
        """Return the ISO 15924 code of the dominant script in the training labels."""
        votes: dict[str, float] = {}
        for letter, count in Counter("".join(item.text for item in self.training)).items():
            script = unicodedata.script(letter)
            votes[script] = votes.get(script, 0) + count * _SCRIPT_VOTE_WEIGHTS.get(script, 1)
        return max(votes, key=votes.__getitem__) if any(votes.values()) else COMMON_SCRIPT

    def load_images(
        self, items: Sequence[LabelledImage], stage: str
    ) -> Iterator[tuple[LabelledImage, ImageArray]]:
        for count, item in enumerate(items, 1):
            yield item, item.load_image()
            self.progress(stage, count, len(items))

    def report_fault(self, item: LabelledImage, problem: str) -> None:
        """Record that this architecture cannot use `item`."""
        self.dataset.report_fault(DatasetFault(item.name, problem))

    def open_run(self, *settings: object) -> None:
        """Create `run_directory`, or verify that it holds a run with the same images and `settings`."""
        images = [(item.text, self.dataset.fingerprints[item].digest) for item in self.training]
        digest = compute_digest(json.dumps([images, settings]).encode())
        digest_path = self.run_directory / _RUN_DIGEST_FILE
        is_occupied = self.run_directory.exists() and any(self.run_directory.iterdir())
        if is_occupied and not (digest_path.exists() and digest_path.read_text() == digest):
            raise InkgradeError(
                f"{self.run_directory} is not an unfinished run with these images and settings. "
                "Delete it to start again, or give -o another name."
            )
        self.run_directory.mkdir(parents=True, exist_ok=True)
        digest_path.write_text(digest)


class FitResult(NamedTuple):
    unit: str  # how to read the validation images: "glyph", "word" or "line"
    curves: LearningCurves
    base_directory: Path | None = None  # a model whose CER the new one must beat to be saved


def resolve_base_directory(start: str | PathLike[str]) -> Path:
    """`start` is the language code of a shipped recognizer, or a model directory."""
    return ReadOptions(str(start)).get_model_directories()[0] if start in ("te", "en", "ps") else Path(start)


def validate_choice(flag: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InkgradeError(f"{flag} must be one of {', '.join(choices)}, got {value!r}.")
