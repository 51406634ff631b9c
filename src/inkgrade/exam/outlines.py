"""A booklet's pages in upright coordinates, with the outline and classification of each region."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from inkgrade.common.geometry import Box, rotate_box
from inkgrade.document import Page, StoredRegion
from inkgrade.exam.pages import ExamPage, pages
from inkgrade.exam.readings import reading_of
from inkgrade.exam.repositories.pages import get_page
from inkgrade.exam.review import ExamAnswer, booklet_answers
from inkgrade.exam.store import Exam


@dataclass(frozen=True)
class Outline:
    box: Box
    kind: str  # "answer", or the kind of an unassigned region
    question: str = ""
    text: str = ""


@dataclass(frozen=True)
class OutlinedPage:
    id: int
    turn: int  # quarter turns clockwise that a grader has set
    size: tuple[int, int] | None  # upright width and height; None if the page has not been read
    blank: bool
    outlines: tuple[Outline, ...]


def outlined_pages(exam: Exam, booklet: int) -> list[OutlinedPage]:
    """Return the booklet's pages. Their boxes refer to `page_image(..., upright=True)`."""
    answers = booklet_answers(exam, booklet)
    return [_outline_page(page, reading_of(exam, page.id), answers) for page in pages(exam, booklet)]


def drawn_region(exam: Exam, page: int, box: Box) -> StoredRegion:
    """Convert a `box` that was drawn on the upright page to the coordinates of the stored page."""
    reading = reading_of(exam, get_page(exam.database, page).id)
    return StoredRegion(
        page, rotate_box(box, _get_upright_size(reading), -reading.rotation) if reading else box
    )


def _outline_page(page: ExamPage, reading: Page | None, answers: Sequence[ExamAnswer]) -> OutlinedPage:
    if reading is None:
        return OutlinedPage(page.id, page.turn, None, False, ())
    outlines = [Outline(item.region.box, item.kind, text=item.text) for item in page.leftovers]
    outlines += [
        Outline(region.box, "answer", answer.question.id)
        for answer in answers
        for region in answer.regions
        if region.page == page.id
    ]
    size = reading.width, reading.height
    upright = tuple(
        replace(outline, box=rotate_box(outline.box, size, reading.rotation)) for outline in outlines
    )
    return OutlinedPage(page.id, page.turn, _get_upright_size(reading), page.blank, upright)


def _get_upright_size(reading: Page) -> tuple[int, int]:
    return (reading.height, reading.width) if reading.rotation % 2 else (reading.width, reading.height)
