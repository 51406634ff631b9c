"""Prepare and validate a user's data set for a classifier."""

from collections.abc import Sequence

from inkgrade.common.pixels import ForegroundImage
from inkgrade.errors import InkgradeError
from inkgrade.reading.glyph.images import GLYPH_SIZE, extract_glyph_foreground, normalize_glyph
from inkgrade.training.data.labelled.items import LabelledImage
from inkgrade.training.tasks.job import EMPTY_SPLIT_ERROR, TrainingJob

MAX_CLASSES = 1000


def prepare_glyphs(
    job: TrainingJob, items: Sequence[LabelledImage], size: int = GLYPH_SIZE
) -> dict[LabelledImage, ForegroundImage]:
    """Normalize each image to `size` pixels a side. Blank images are reported and skipped."""
    glyphs = {}
    for item, image in job.load_images(items, "Preparing characters"):
        if (foreground := extract_glyph_foreground(image)).any():
            glyphs[item] = normalize_glyph(foreground, size)
        else:
            job.report_fault(item, "shows no writing.")
    if not glyphs:
        raise InkgradeError(EMPTY_SPLIT_ERROR)
    return glyphs


def validate_classes(
    items: Sequence[LabelledImage], architecture: str, max_images: int, class_noun: str = "characters"
) -> None:
    class_count = len({item.text for item in items})
    if not 2 <= class_count <= min(MAX_CLASSES, 0.75 * len(items)):
        raise InkgradeError(
            f"--arch {architecture} learns 2 to {MAX_CLASSES:,} {class_noun} from several images of each, "
            f"and these {len(items):,} images have {class_count:,} different labels. "
            "To read words or lines, use --arch line."
        )
    if len(items) > max_images:
        raise InkgradeError(f"--arch {architecture} takes at most {max_images:,} images, got {len(items):,}.")
