"""List an exam's pages, and render their images."""

import io
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from PIL import Image

from inkgrade.common.atomic import write_atomically
from inkgrade.common.geometry import Box
from inkgrade.document import StoredRegion, UnassignedRegion
from inkgrade.exam.readings import reading_of
from inkgrade.exam.repositories.pages import (
    PageDetails,
    get_page,
    get_page_details,
    list_flagged_page_details,
    list_page_details,
)
from inkgrade.exam.store import Exam, NotFoundError, compute_digest
from inkgrade.scans.files import Scan

MIN_PAGE_CONFIDENCE = 0.4  # blur, faint ink and the wrong language all lower a page's confidence

_CROP_MARGIN_FRACTION = 0.012  # of the page's longer side
_JPEG_QUALITY = 82


@dataclass(frozen=True)
class ExamPage:
    id: int
    booklet: int | None
    file: str  # the file's name, as it was given
    number: int  # from 1, within the file
    turn: int  # quarter turns clockwise that a grader has set
    state: str  # "unread", "read" or "failed"
    problem: str  # why it failed
    aside: str  # why it is excluded from grading: "rescanned" or "removed"
    blank: bool
    # What needs attention: "failed", "no booklet", "duplicate", "hard to read", "unassigned ink".
    flags: tuple[str, ...]
    duplicate_of: int | None
    leftovers: tuple[UnassignedRegion, ...]  # the regions that are in no answer


def pages(exam: Exam, booklet: int | None, *, aside: bool = False) -> list[ExamPage]:
    """Return the booklet's pages in order, or with None those in no booklet. `aside` adds excluded ones."""
    return [_build_exam_page(details) for details in list_page_details(exam.database, booklet, aside)]


def page(exam: Exam, id: int) -> ExamPage:
    return _build_exam_page(get_page_details(exam.database, id))


def flagged_pages(exam: Exam, limit: int = 200, offset: int = 0) -> list[ExamPage]:
    """Return the pages with any flag, the most severe first."""
    flagged = list_flagged_page_details(exam.database, MIN_PAGE_CONFIDENCE, limit, offset)
    return [_build_exam_page(details) for details in flagged]


def page_image(exam: Exam, id: int, longest: int = 1600, *, upright: bool = False) -> bytes:
    """Return a JPEG whose sides are at most `longest` pixels.

    Stored boxes refer to it at the size of `reading_of(exam, id)`, unless its writing is rotated `upright`.
    """
    return _render_jpeg(exam, id, None, longest, upright)


def crop_image(exam: Exam, region: StoredRegion, longest: int = 1600) -> bytes:
    """Return a JPEG of `region` with a margin, rotated so that its writing is upright."""
    return _render_jpeg(exam, region.page, region.box, longest, upright=True)


def get_image_version(exam: Exam, page_id: int) -> str:
    """Return a cache key that changes with the page's images and differs between exams."""
    try:
        record = get_page(exam.database, page_id)
    except NotFoundError:  # a link to a missing page must not break the screen that contains it
        return ""
    return compute_digest(
        [record.file_sha256, record.number, record.rotation, record.state, record.confidence]
    )


def load_page_image(exam: Exam, page_id: int) -> Image.Image:
    """Return the page at full size, with the grader's rotation. Raise UnreadableFileError if undecodable."""
    record = get_page(exam.database, page_id)
    image = _decode_page(exam.directory.resolve() / record.stored_path, record.number)
    image = image.rotate(-90 * record.rotation, expand=True)
    # Readings from before format 4 refer to a TIFF's pixels as stored, even if they are not square.
    if (reading := reading_of(exam, page_id)) and image.size != (reading.width, reading.height):
        return image.resize((reading.width, reading.height))
    return image


@lru_cache(maxsize=3)  # consecutive crops often come from the same page
def _decode_page(path: Path, page_number: int) -> Image.Image:
    from inkgrade.scans.pages import load_page  # slow to import

    return Image.fromarray(load_page(Scan(path), page_number))


def _render_jpeg(exam: Exam, page_id: int, box: Box | None, max_side: int, upright: bool) -> bytes:
    record = get_page(exam.database, page_id)
    text_rotation = reading.rotation if upright and (reading := reading_of(exam, page_id)) else 0
    cache_key = page_id, record.rotation, text_rotation, max_side, *(box or ())
    cache_path = exam.directory / "cache" / f"{'_'.join(str(int(value)) for value in cache_key)}.jpg"
    if cache_path.exists():
        return cache_path.read_bytes()
    image = load_page_image(exam, page_id)
    if box:
        image = _crop_with_margin(image, box)
    image.thumbnail((max_side, max_side))
    buffer = io.BytesIO()
    image.rotate(-90 * text_rotation, expand=True).save(buffer, "JPEG", quality=_JPEG_QUALITY)
    with suppress(OSError), write_atomically(cache_path) as file:  # the cache is optional on a full disk
        file.write(buffer.getvalue())
    return buffer.getvalue()


def _crop_with_margin(image: Image.Image, box: Box) -> Image.Image:
    """Return at least one pixel, even if `box` is outside `image`."""
    margin = round(_CROP_MARGIN_FRACTION * max(image.size))
    left = min(max(0, box[0] - margin), image.width - 1)
    top = min(max(0, box[1] - margin), image.height - 1)
    right = max(left + 1, min(image.width, box[2] + margin))
    bottom = max(top + 1, min(image.height, box[3] + margin))
    return image.crop((left, top, right, bottom))


def _build_exam_page(details: PageDetails) -> ExamPage:
    record = details.page
    has_content = record.confidence is not None
    has_low_confidence = record.confidence is not None and record.confidence < MIN_PAGE_CONFIDENCE
    flags = {
        "failed": record.state == "failed",
        "no booklet": record.booklet_id is None and has_content,
        "duplicate": details.duplicate_id is not None,
        "hard to read": record.is_blurred or has_low_confidence,
        "unassigned ink": any(region.kind == "unassigned" for region in details.unassigned_regions),
    }
    return ExamPage(
        id=record.id,
        booklet=record.booklet_id,
        file=record.file_name,
        number=record.number,
        turn=record.rotation,
        state=record.state,
        problem=record.problem,
        aside=record.exclusion_reason,
        blank=record.state == "read" and not has_content,
        flags=tuple(name for name, is_set in flags.items() if is_set and not record.exclusion_reason),
        duplicate_of=details.duplicate_id,
        leftovers=details.unassigned_regions,
    )
