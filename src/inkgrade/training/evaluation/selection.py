"""Select the images on which a model can be evaluated without leakage from its training data."""

from collections.abc import Sequence
from typing import NamedTuple

from inkgrade.errors import InkgradeError
from inkgrade.training.data.labelled.dataset import Dataset
from inkgrade.training.data.labelled.duplicates import compute_digest, find_duplicates
from inkgrade.training.data.labelled.items import LabelledImage
from inkgrade.training.data.labelled.splits import get_writers
from inkgrade.training.record import TrainingRecord


class EvaluationSubset(NamedTuple):
    """Part of the result of `inkgrade.evaluate`, so its field names are public."""

    items: list[LabelledImage]
    part: str  # a description of the split
    notes: list[str]  # caveats on the metrics
    twins: dict[LabelledImage, LabelledImage]  # each excluded image, with its duplicate in the training split


def select_unseen_items(dataset: Dataset, record: TrainingRecord, split: str | None) -> EvaluationSubset:
    """Return the items of `split` that are neither in the training split nor in the model's `record`.

    `split` defaults to "test", or else "validation", or else "all". "train" is returned unfiltered.
    """
    split = split or next((name for name in ("test", "validation") if dataset.get_items(name)), "all")
    items = dataset.get_items(None if split == "all" else split)
    if not items:
        raise InkgradeError(f"{dataset.name} has no {split} split.")
    if split == "train":
        return EvaluationSubset(items, "the train split", ["These figures are for the training split."], {})

    notes = []
    training_items = [] if split == "all" else dataset.get_items("train")
    if duplicates := find_duplicates(items, training_items, dataset.fingerprints):
        notes.append(f"{_format_image_count(len(duplicates))} left out: also in the training split.")
    items = [item for item in items if item not in duplicates]
    trained_digests = set(record.training_digests)
    unseen_items = [item for item in items if dataset.fingerprints[item].digest not in trained_digests]
    if seen_count := len(items) - len(unseen_items):
        notes.append(f"{_format_image_count(seen_count)} left out: seen by the model in training.")
    if not unseen_items:
        raise InkgradeError(f"No image is left to evaluate. {' '.join(notes)} Give another data set.")
    notes += _describe_leakage(unseen_items, training_items, dataset, record)
    return EvaluationSubset(
        unseen_items, "all" if split == "all" else f"the {split} split", notes, duplicates
    )


def _describe_leakage(
    items: Sequence[LabelledImage],
    training_items: Sequence[LabelledImage],
    dataset: Dataset,
    record: TrainingRecord,
) -> list[str]:
    """Return notes on `items` that were used for validation, or whose writers were trained on."""
    notes = []
    validated_digests = set(record.validation_digests)
    if count := sum(dataset.fingerprints[item].digest in validated_digests for item in items):
        notes.append(
            f"{_format_image_count(count)} held out in training, but used to select hyperparameters."
        )
    training_writers, writer_digests = get_writers(training_items), set(record.writer_digests)
    shared_writers = [
        writer
        for writer in sorted(get_writers(items))
        if writer in training_writers or compute_digest(writer.encode()) in writer_digests
    ]
    if shared_writers:
        notes.append(f"These writers' names are also in the training data: {', '.join(shared_writers)}.")
    return notes


def _format_image_count(count: int) -> str:
    return f"{count:,} image{'s' * (count != 1)}"
