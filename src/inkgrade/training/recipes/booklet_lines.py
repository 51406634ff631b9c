"""Lines of real students' booklets, with model-labelled transcripts."""

import csv
from itertools import groupby
from pathlib import Path

from inkgrade.common.geometry import Polygon
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page
from inkgrade.segmentation.cropping import crop_lines
from inkgrade.training.data.samples import TrainingSample

# Columns: file (within the data directory), page (from 1), polygon ("x,y x,y ..." in page pixels) and text.
_LABELS_PATH = Path(__file__).with_suffix(".tsv")


def load_booklet_lines(data_directory: Path) -> list[TrainingSample]:
    """Crop each labelled line by its stored polygon. The writer is the stem of the booklet's file name."""
    with _LABELS_PATH.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    samples = []
    for (relative_path, page_number), group in groupby(rows, lambda row: (row["file"], int(row["page"]))):
        page_rows, path = list(group), data_directory / relative_path
        lines = crop_lines(
            load_page(Scan(path), page_number), [_parse_polygon(row["polygon"]) for row in page_rows]
        )
        samples += [
            TrainingSample(line.foreground, row["text"], path.stem, line.strip)
            for line, row in zip(lines, page_rows, strict=True)
            if line.foreground.any()
        ]
    return samples


def _parse_polygon(text: str) -> Polygon:
    points = (point.split(",") for point in text.split())
    return tuple((int(x), int(y)) for x, y in points)
