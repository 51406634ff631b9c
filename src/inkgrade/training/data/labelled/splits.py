"""Split a data set into training and validation items, before any augmentation."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

from inkgrade.errors import InkgradeError
from inkgrade.training.data.labelled.dataset import Dataset
from inkgrade.training.data.labelled.duplicates import compute_digest, find_duplicates
from inkgrade.training.data.labelled.items import LabelledImage

logger = logging.getLogger(__name__)

_VALIDATION_FRACTION = 0.15
_MAX_VALIDATION_COUNT = 1000
_MIN_TRAINING_COUNT = 10


def split_for_training(dataset: Dataset) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """Return the training items and the validation items. Neither includes the test split."""
    training = dataset.get_items("train") + dataset.get_items("")
    validation, test = dataset.get_items("validation"), dataset.get_items("test")
    if not training and not (validation and test):
        logger.warning("%s is named as held-out data. Never report this model's figures on it.", dataset.name)
        training, validation, test = dataset.get_items(), [], []
    if len(training) < _MIN_TRAINING_COUNT:
        raise InkgradeError(
            f"{dataset.name} has {len(training)} training images, and needs at least {_MIN_TRAINING_COUNT}."
        )
    if shared_writers := sorted(get_writers(training) & get_writers(validation)):
        logger.warning(
            "Writers on both sides of the split inflate the figures: %s.", ", ".join(shared_writers)
        )
    if not validation:
        held_out = _select_validation_items(training, dataset)
        validation = [item for item in training if item in held_out]
        training = [item for item in training if item not in held_out]
    duplicates = find_duplicates(training, validation + test, dataset.fingerprints)
    for item, duplicate in duplicates.items():
        logger.warning("%s: left out of training, as a duplicate of %s.", item.name, duplicate.name)
    training = [item for item in training if item not in duplicates]
    if not training:
        raise InkgradeError("Every training image is a duplicate of a held-out image.")
    return training, validation


def get_writers(items: Sequence[LabelledImage]) -> set[str]:
    return {item.writer for item in items} - {""}


def _select_validation_items(items: list[LabelledImage], dataset: Dataset) -> set[LabelledImage]:
    """Select whole writers if that leaves at least half of `items`. The choice is deterministic."""
    target_count = min(_VALIDATION_FRACTION * len(items), _MAX_VALIDATION_COUNT)
    item_counts = Counter(item.writer for item in items)
    selected_writers, selected_count = set(), 0
    for writer in sorted(get_writers(items), key=lambda writer: compute_digest(writer.encode())):
        if selected_count < target_count and selected_count + item_counts[writer] <= len(items) / 2:
            selected_writers.add(writer)
            selected_count += item_counts[writer]
    if selected_count >= target_count / 2:
        return {item for item in items if item.writer in selected_writers}
    logger.warning("There are too few named writers to hold any out, so the figures are for seen writers.")
    return _sample_stratified(items, dataset, target_count / len(items))


def _sample_stratified(items: list[LabelledImage], dataset: Dataset, fraction: float) -> set[LabelledImage]:
    """Select `fraction` of `items`, stratified by label."""
    items_by_text = defaultdict(list)
    for item in sorted(items, key=lambda item: dataset.fingerprints[item].digest):
        items_by_text[item.text].append(item)
    return set([item for group in items_by_text.values() for item in group][:: round(1 / fraction)])
