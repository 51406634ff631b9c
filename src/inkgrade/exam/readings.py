"""The stored recognition result of each page, and the changes of options that invalidate it."""

from collections.abc import Iterable
from pathlib import Path

from inkgrade.document import Page, StoredRegion
from inkgrade.exam.repositories import pages
from inkgrade.exam.repositories.booklets import StoredRoll
from inkgrade.exam.repositories.files import list_file_ids
from inkgrade.exam.repositories.readings import load_reading
from inkgrade.exam.stages.totals import invalidate_booklet, invalidate_proposals
from inkgrade.exam.store import Exam
from inkgrade.extraction.bundles import find_roll_number
from inkgrade.reading.options import ReadOptions


def reading_of(exam: Exam, page: int) -> Page | None:
    """Return None if the page with this id is unread or failed."""
    return load_reading(exam.database, page)


def read_again(exam: Exam, files: Iterable[int] | None, marker: str = "") -> None:
    """Mark the pages of `files` (None means all) unread if their language or model is not the exam's."""
    with exam.write_transaction():
        file_ids = list_file_ids(exam.database) if files is None else list(files)
        language, model_path = exam.get_setting("lang"), exam.get_setting("model")
        outdated = pages.list_pages_with_other_options(exam.database, file_ids, language, model_path)
        if outdated:
            details = {"lang": language, "model": model_path, "pages": len(outdated)}
            exam.record_change(marker, "read again", None, details)
        for page in outdated:
            pages.mark_page_unread(exam.database, page.id, language, model_path)
            invalidate_booklet(exam, page.booklet_id)


def configure_visual_bert(exam: Exam, enabled: bool) -> None:
    """A change rescores the text answers. Enabling also rereads the pages that have no word embeddings."""
    if enabled:
        model_paths = {exam.get_setting("model"), *pages.list_model_paths(exam.database, active_only=True)}
        for model_path in filter(None, model_paths):
            ReadOptions(model=Path(model_path), embed_words=True).validate_models()
    with exam.write_transaction():
        if enabled != bool(exam.get_setting("visual-bert")):
            exam.check_not_published()
            exam.set_setting("visual-bert", enabled)
            invalidate_proposals(
                exam, (question.id for question in exam.key.questions if question.is_free_text)
            )
        for page in pages.list_pages_without_embeddings(exam.database) if enabled else ():
            pages.mark_page_unread(exam.database, page.id, page.language, page.model_path)
            invalidate_booklet(exam, page.booklet_id)


def find_written_roll_on_page(page_id: int, reading: Page) -> StoredRoll | None:
    roll = find_roll_number(reading)
    return StoredRoll(roll.text, StoredRegion(page_id, roll.box)) if roll else None
