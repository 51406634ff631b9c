"""Output handling that the `train`, `eval` and `explain` commands share."""

from collections.abc import Sized
from pathlib import Path

from inkgrade.errors import InkgradeError, UnreadableFileError

DATASET_HELP = "Parquet, a directory per class, images with labels, ALTO or PAGE files, or a corrected exam."


def validate_html_path(path: Path | None) -> None:
    """Refuse any other suffix, so that a mistyped -o cannot overwrite a label file."""
    if path and (path.is_dir() or path.suffix.lower() not in (".html", ".htm")):
        raise InkgradeError(f"{path} is not the name of an HTML file. Give -o a name that ends in .html.")


def print_metrics(metrics: dict[str, float]) -> None:
    for name, value in metrics.items():
        print(f"{name:<22}{value:7.2%}")


def raise_for_faults(faults: Sized) -> None:
    """Exit with status 3 if any image of the data set was skipped."""
    if faults:
        raise UnreadableFileError(f"Left out for the faults named above: {len(faults):,}.")
