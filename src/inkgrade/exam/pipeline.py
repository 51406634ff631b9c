"""The pipeline from files to marks. Every stage commits its results, so a rerun does only what is pending.

A stage that fails on a file, page or booklet stores the failure and continues with the next one.
"""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from filelock import FileLock, Timeout

from inkgrade.common.call_runner import CallRunner, run_calls_locally
from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.errors import InkgradeError
from inkgrade.exam.checks import Summary, summary
from inkgrade.exam.intake import SplitMode, add_files
from inkgrade.exam.keys import import_key
from inkgrade.exam.readings import configure_visual_bert, read_again
from inkgrade.exam.reports.notices import list_processing_failures
from inkgrade.exam.repositories.files import has_pending_bundles
from inkgrade.exam.repositories.pages import has_unread_pages, set_pending_page_options
from inkgrade.exam.results import write_tables
from inkgrade.exam.roster import read_roster, set_roster
from inkgrade.exam.stages.answer_extraction import extract_pending_answers, has_pending_extraction
from inkgrade.exam.stages.bundle_splitting import split_bundles
from inkgrade.exam.stages.failures import retry_failures
from inkgrade.exam.stages.page_reading import read_pending_pages
from inkgrade.exam.stages.scoring import configure_bert, needs_scoring, score_pending_answers
from inkgrade.exam.store import Exam, create_exam, is_exam, translate_storage_errors
from inkgrade.marking.key import read_key
from inkgrade.marking.propose import load_scorer
from inkgrade.messages import Message
from inkgrade.reading.options import ReadOptions
from inkgrade.scans.files import find_scans

_LOCK_POLL_SECONDS = 0.5


def grade(
    key: str | PathLike[str],
    *inputs: str | PathLike[str],
    out: str | PathLike[str],
    roster: str | PathLike[str] | None = None,
    lang: str | None = None,
    model: str | PathLike[str] | None = None,
    split: SplitMode | None = None,
    workers: int | None = 1,
    scheduler: str | None = None,
    bert: str | None = None,
    visual_bert: bool | None = None,
    marker: str = "",
    progress: ProgressCallback = ignore_progress,
) -> Summary:
    """Create or update the exam in the directory `out`.

    `Summary.failures` names the files, pages and booklets that could not be processed.
    """
    directory, input_paths = Path(out), [Path(path) for path in inputs]
    # Validate all arguments before creating anything.
    parsed_key = read_key(Path(key))
    roster_members = read_roster(Path(roster)) if roster else None
    _validate_reading_options(lang, model, embed_words=bool(visual_bert))
    if bert:
        load_scorer(bert)
    if not find_scans(input_paths) and not is_exam(directory):
        raise InkgradeError(Message("pages.no_input_files"))
    with create_exam(directory) as exam:
        import_key(exam, parsed_key, marker)
        if bert is not None:
            configure_bert(exam, bert)
        if visual_bert is not None:
            configure_visual_bert(exam, visual_bert)
        if roster_members is not None:
            set_roster(exam, roster_members, marker)
        if lang or model:
            configure(exam, lang=lang, model=model)
        skipped_paths = [Path(path) for path in (key, roster) if path]
        intake = add_files(exam, input_paths, marker, split=split, skip=skipped_paths, report=progress)
        if lang or model:
            read_again(exam, intake.files, marker)
        retry_failures(exam)
        process(exam, workers, progress, scheduler)
        table_messages, result = write_tables(exam), summary(exam)
        unwritten = tuple(
            item for item in table_messages if all(item != notice.message for notice in result.notices)
        )
        failures = [failure for failure in list_processing_failures(exam) if failure not in intake.failures]
        return replace(result, failures=(*intake.failures, *failures), unwritten=unwritten)


def configure(exam: Exam, *, lang: str | None = None, model: str | PathLike[str] | None = None) -> None:
    """Set the language and model for the pages that have not been read. None selects the default."""
    _validate_reading_options(lang, model)
    model_path = str(Path(model).resolve()) if model else None
    with exam.write_transaction():
        exam.set_setting("lang", lang)
        exam.set_setting("model", model_path)
        set_pending_page_options(exam.database, lang, model_path)


def has_work(exam: Exam) -> bool:
    """Return whether `process` has anything to do. Stored failures are not pending work."""
    if exam.published:
        return False
    if has_unread_pages(exam.database) or has_pending_bundles(exam.database):
        return True
    return bool(exam.key.questions) and (has_pending_extraction(exam) or needs_scoring(exam))


def process(
    exam: Exam,
    workers: int | None = 1,
    report: ProgressCallback = ignore_progress,
    scheduler: str | None = None,
) -> None:
    """Do all pending work. Graders may keep marking meanwhile, and a concurrent call waits for this one.

    To stop early, raise an exception from `report`.
    """
    run_calls = _select_call_runner(scheduler)
    lock = FileLock(exam.directory / ".processing")
    with translate_storage_errors(exam.directory):
        while not lock.is_locked:
            try:
                lock.acquire(timeout=_LOCK_POLL_SECONDS)
            except Timeout:
                report(Message("pages.stage_waiting"), 0, 1)
    try:
        while has_work(exam):
            read_pending_pages(exam, workers, report, scheduler)
            split_bundles(exam)
            extract_pending_answers(exam, report, run_calls=run_calls)
            score_pending_answers(exam, report, run_calls)
    finally:
        lock.release()


def _select_call_runner(scheduler: str | None) -> CallRunner:
    if not scheduler:
        return run_calls_locally
    from inkgrade.reading.executors.dispatch import create_cluster_executor  # slow to import

    return create_cluster_executor(scheduler).run_calls


def _validate_reading_options(
    language: str | None, model: str | PathLike[str] | None, embed_words: bool = False
) -> None:
    if language or model:
        ReadOptions(language, Path(model) if model else None, embed_words=embed_words).validate_models()
