"""`inkgrade.read`: the transcript of every page of the given files."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import TypeVar

from inkgrade.common.progress import ProgressCallback
from inkgrade.document import Page
from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.messages import Message, join_messages
from inkgrade.reading.executors.dispatch import read_pages
from inkgrade.reading.executors.jobs import PageJob, ReadFailure
from inkgrade.reading.options import GlyphKind, Language, ReadOptions, Unit
from inkgrade.scans.files import find_scans
from inkgrade.scans.pages import count_pages

T = TypeVar("T")


def read(
    *inputs: str | PathLike[str],
    lang: Language | None = None,
    unit: Unit = "page",
    model: str | PathLike[str] | None = None,
    only: GlyphKind | None = None,
    words: str | PathLike[str] | None = None,
    workers: int | None = 1,
    on_failure: Callable[[ReadFailure], None] | None = None,
    progress: ProgressCallback | None = None,
) -> Iterator[Page]:
    """Yield the transcript of each page of files, directories and ZIPs.

    An unreadable file or page is passed to `on_failure`. Without that callback, UnreadableFileError names it
    after the last page.
    """
    options = ReadOptions(
        lang, Path(model) if model else None, unit, only=only, words=Path(words) if words else None
    )
    return map_pages(inputs, lambda jobs: read_pages(jobs, options, workers), on_failure, progress)


def map_pages(
    inputs: Iterable[str | PathLike[str]],
    run_jobs: Callable[[list[PageJob]], Iterable[T | ReadFailure]],
    on_failure: Callable[[ReadFailure], None] | None,
    progress: ProgressCallback | None,
) -> Iterator[T]:
    """Pass a job for each page of `inputs` to `run_jobs`, and yield the successful results."""
    scans = find_scans(map(Path, inputs))
    if not scans:
        raise InkgradeError(Message("reading.no_input_files"))
    failures: list[ReadFailure] = []
    report_failure = on_failure or failures.append
    jobs: list[PageJob] = []
    for scan in scans:
        try:
            jobs += [(scan, index + 1) for index in range(count_pages(scan))]
        except UnreadableFileError as error:
            report_failure(ReadFailure(scan.source, None, error.message))
    for done_count, result in enumerate(run_jobs(jobs), 1):
        if progress:
            progress(Message("reading.progress_reading_pages"), done_count, len(jobs))
        if isinstance(result, ReadFailure):
            report_failure(result)
        else:
            yield result
    if failures:
        raise UnreadableFileError(join_messages((failure.format_message() for failure in failures), "\n"))
