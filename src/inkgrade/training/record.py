"""The record of a model's training data, which lets `eval` exclude images that the model has seen."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from inkgrade.errors import InkgradeError

RECORD_FILE = "training.json"

LearningCurves = dict[str, list[list[float]]]  # title -> points (x, y)


@dataclass(frozen=True)
class TrainingRecord:
    """Images and writers are stored as digests, because a model may be shared."""

    training_digests: list[str] = field(default_factory=list)
    validation_digests: list[str] = field(default_factory=list)
    writer_digests: list[str] = field(default_factory=list)
    curves: LearningCurves = field(default_factory=dict)


def write_record(record: TrainingRecord, model_directory: Path) -> None:
    """The JSON keys are a stored format, versioned by the card's `format_version`."""
    stored = {
        "trained": record.training_digests,
        "validated": record.validation_digests,
        "writers": record.writer_digests,
        "curves": record.curves,
    }
    (model_directory / RECORD_FILE).write_text(json.dumps(stored), encoding="utf-8")


def read_record(model_directory: Path) -> TrainingRecord:
    """Return an empty record for a model without one, such as a shipped model."""
    path = model_directory / RECORD_FILE
    if not path.exists():
        return TrainingRecord()
    try:
        stored = json.loads(path.read_bytes())
        return TrainingRecord(stored["trained"], stored["validated"], stored["writers"], stored["curves"])
    except (ValueError, TypeError, KeyError) as error:
        raise InkgradeError(f"{path} is damaged ({error}). Copy the model again.") from error
