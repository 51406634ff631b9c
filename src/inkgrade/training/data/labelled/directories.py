"""Read images that are labelled by their directory, or by a `.gt.txt` file next to each."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from inkgrade.training.data.labelled.items import (
    MISSING_IMAGE_PROBLEM,
    DatasetEntry,
    DatasetFault,
    LabelledImage,
    SplitName,
    make_image_loader,
    partition_at_split,
)

TRANSCRIPT_SUFFIX = ".gt.txt"
# MDIW-13 groups its scripts in directories such as MultiscriptHandwrittenWords, and names an image
# SCRIPT_DOCUMENT_LINE_WORD. Each document has one writer.
_MDIW_DIRECTORY_PATTERN = re.compile(r"(?i)(multiscript|handwritten|printed|documents|lines|words|[ _-])+")
_MDIW_IMAGE_PATTERN = re.compile(r"([A-Za-z]{4}_\d{3})(_\d{3}){1,2}")


def parse_class_path(image_name: str) -> tuple[SplitName, tuple[str, ...]]:
    """Return the split of the relative path `image_name`, and its directories from the class's down."""
    split, directories = partition_at_split(PurePosixPath(image_name))
    named_directories = tuple(name for name in directories if not _MDIW_DIRECTORY_PATTERN.fullmatch(name))
    return split, named_directories or directories


def read_class_directories(root: Path, image_names: Sequence[str]) -> Iterator[DatasetEntry]:
    """Read the layout `[split/]class/[writer/]image`."""
    for name in image_names:
        split, directories = parse_class_path(name)
        if directories:
            document = _MDIW_IMAGE_PATTERN.fullmatch(PurePosixPath(name).stem)
            writer = "".join(directories[1:2]) or (document[1] if document else "")
            yield LabelledImage(name, directories[0], make_image_loader(root / name), writer, split)
        else:
            yield DatasetFault(name, "is not in a class directory, so it has no label.")


def read_transcript_files(
    root: Path, image_names: Sequence[str], transcript_names: Sequence[str]
) -> Iterator[DatasetEntry]:
    """Read the layout `[split/][writer/]image`. `a.gt.txt` labels `a.png`, or kraken's `a.bin.png`."""
    transcripts_by_stem = {name[: -len(TRANSCRIPT_SUFFIX)]: name for name in transcript_names}
    matched_transcripts = set()
    for name in image_names:
        path = PurePosixPath(name)
        stems = (name, str(path.with_suffix("")), str(path.with_suffix("").with_suffix("")))
        transcript_name = next(filter(None, map(transcripts_by_stem.get, stems)), None)
        if transcript_name is None:
            yield DatasetFault(name, f"has no {path.stem}{TRANSCRIPT_SUFFIX} in its directory.")
            continue
        matched_transcripts.add(transcript_name)
        split, directories = partition_at_split(path)
        try:
            text = (root / transcript_name).read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            yield DatasetFault(transcript_name, "is not UTF-8 text.")
        else:
            yield LabelledImage(name, text, make_image_loader(root / name), "".join(directories[:1]), split)
    for name in transcript_names:
        if name not in matched_transcripts:
            yield DatasetFault(name, MISSING_IMAGE_PROBLEM)
