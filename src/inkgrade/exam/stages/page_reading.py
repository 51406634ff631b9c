"""Read the unread pages, and store each result so that no page is read twice."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.document import Page
from inkgrade.errors import InkgradeError, describe_exception
from inkgrade.exam.repositories.pages import PageRecord, get_page, list_unread_pages, mark_page_failed
from inkgrade.exam.repositories.readings import store_reading
from inkgrade.exam.stages.totals import invalidate_booklet
from inkgrade.exam.store import Exam
from inkgrade.messages import Message
from inkgrade.reading.options import ReadOptions
from inkgrade.scans.files import Scan


def read_pending_pages(
    exam: Exam,
    workers: int | None = 1,
    report: ProgressCallback = ignore_progress,
    scheduler: str | None = None,
) -> None:
    """Commit each page as soon as it is read, so that an interruption loses only the pages in progress."""
    unread_pages = list_unread_pages(exam.database)
    if not unread_pages:
        return
    # The recognizers are slow to import, and typed answers and key edits do not need them.
    from inkgrade.reading.executors.dispatch import read_pages

    embed_words = bool(exam.get_setting("visual-bert"))
    pages_by_options: defaultdict[ReadOptions, list[PageRecord]] = defaultdict(list)
    for page in unread_pages:
        model = Path(page.model_path) if page.model_path else None
        options = ReadOptions(page.language, model, rotation=page.rotation, embed_words=embed_words)
        pages_by_options[options].append(page)
    stage, done = Message("reading.progress_reading_pages"), 0
    report(stage, done, len(unread_pages))
    for options, pages in pages_by_options.items():
        jobs = ((Scan(exam.directory / page.stored_path), page.number) for page in pages)
        for page, result in zip(pages, read_pages(jobs, options, workers, scheduler), strict=True):
            _store_result(exam, page, result if isinstance(result, Page) else result.message, embed_words)
            done += 1
            report(stage, done, len(unread_pages))


def _store_result(exam: Exam, page: PageRecord, result: Page | str, has_embeddings: bool) -> None:
    """`result` is a reading, or why there is none. A reading that cannot be stored fails only its page."""
    with exam.write_transaction():
        current = get_page(exam.database, page.id)
        if current.rotation != page.rotation:  # a grader rotated it meanwhile, so it stays unread
            return
        if isinstance(result, str):
            mark_page_failed(exam.database, page.id, result)
        else:
            try:
                with exam.database.savepoint():
                    reading = replace(result, source=page.file_name)
                    store_reading(exam.database, page.id, reading, has_embeddings=has_embeddings)
            except InkgradeError:
                raise
            except Exception as error:
                problem = Message("pages.storing_reading_failed", error=describe_exception(error))
                mark_page_failed(exam.database, page.id, problem)
        invalidate_booklet(exam, current.booklet_id)
