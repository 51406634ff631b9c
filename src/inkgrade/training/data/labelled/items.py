"""The types and helpers that the readers of all data set layouts share."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import Literal, NamedTuple, TypeAlias

import cv2

from inkgrade.common.pixels import ImageArray
from inkgrade.errors import UnreadableFileError
from inkgrade.scans.files import SCAN_SUFFIXES, Scan
from inkgrade.scans.pages import load_page

SplitName: TypeAlias = Literal["", "train", "validation", "test"]

IMAGE_SUFFIXES = SCAN_SUFFIXES - {".pdf"}
TEXT_COLUMN_ALIASES = ("text", "label", "transcription", "transcript", "ground_truth", "gt", "word", "class")
WRITER_COLUMN_ALIASES = ("writer", "writer_id", "author", "scribe")
MISSING_IMAGE_PROBLEM = "the image file is missing."

_SPLIT_ALIASES: dict[str, SplitName] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(frozen=True, eq=False)
class LabelledImage:
    """The image is decoded on demand, so that a large data set fits in memory."""

    name: str  # its location, for messages
    text: str
    load_image: Callable[[], ImageArray]  # returns grayscale, or raises UnreadableFileError
    writer: str = ""
    split: SplitName = ""


class DatasetFault(NamedTuple):
    name: str
    problem: str

    def __str__(self) -> str:
        return f"{self.name}: {self.problem}"


DatasetEntry: TypeAlias = LabelledImage | DatasetFault


def parse_split_name(name: str) -> SplitName:
    """Return "" if `name` is not the name of a split."""
    return _SPLIT_ALIASES.get(name.casefold(), "")


def infer_table_split(path: PurePath) -> SplitName:
    """Infer the split of a `path` like `val.txt`, `train-00000-of-00002.parquet` or `test/labels.tsv`."""
    splits = map(parse_split_name, [*re.split(r"[\W_]+", path.stem), *path.parent.parts])
    return next(filter(None, splits), "")


def partition_at_split(path: PurePath) -> tuple[SplitName, tuple[str, ...]]:
    """Return the split named by a directory of `path` and the directories below it, or "" and all."""
    directories = path.parent.parts
    for depth, directory in enumerate(directories):
        if split := parse_split_name(directory):
            return split, directories[depth + 1 :]
    return "", directories


def make_image_loader(path: Path, content: bytes | None = None) -> Callable[[], ImageArray]:
    """Return a function that decodes `content`, or else the file at `path`, to grayscale."""
    return partial(_load_grayscale, Scan(path, content=content))


def _load_grayscale(scan: Scan) -> ImageArray:
    if not scan.content and not scan.path.is_file():
        raise UnreadableFileError(MISSING_IMAGE_PROBLEM)
    return cv2.cvtColor(load_page(scan, 1), cv2.COLOR_RGB2GRAY)
