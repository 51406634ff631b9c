"""Load a data set, decoding each image once to find the faulty ones."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.training.data.labelled.discovery import discover_entries
from inkgrade.training.data.labelled.duplicates import Fingerprint, compute_fingerprint
from inkgrade.training.data.labelled.items import DatasetFault, LabelledImage

logger = logging.getLogger(__name__)


@dataclass
class Dataset:
    name: str
    fingerprints: dict[LabelledImage, Fingerprint] = field(
        default_factory=dict
    )  # every usable item, in order
    faults: list[DatasetFault] = field(default_factory=list)

    def get_items(self, split: str | None = None) -> list[LabelledImage]:
        """Return the items of `split`. "" selects those without a split, and None all."""
        return [item for item in self.fingerprints if split in (None, item.split)]

    def report_fault(self, fault: DatasetFault) -> None:
        """Log `fault` immediately, so that the user sees it before training starts."""
        logger.warning("%s", fault)
        self.faults.append(fault)


def load_dataset(path: Path, progress: ProgressCallback = ignore_progress) -> Dataset:
    dataset, entries = Dataset(path.resolve().name), list(discover_entries(path))
    for done_count, entry in enumerate(entries, 1):
        if isinstance(entry, DatasetFault):
            dataset.report_fault(entry)
        else:
            try:
                dataset.fingerprints[entry] = compute_fingerprint(entry.load_image())
            except UnreadableFileError as error:
                dataset.report_fault(DatasetFault(entry.name, str(error)))
        progress("Checking images", done_count, len(entries))
    if not dataset.fingerprints:
        raise InkgradeError(f"{path} has no usable image. Fix the faults listed above.")
    return dataset
