"""Page jobs and the interface of their executors. Every job gives either a result or a ReadFailure."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Protocol, TypeAlias, TypeVar

import cv2

from inkgrade.common.pixels import ImageArray
from inkgrade.common.time_limit import call_with_timeout
from inkgrade.document import Page
from inkgrade.errors import UnreadableFileError, describe_exception
from inkgrade.messages import Message
from inkgrade.reading.options import ReadOptions
from inkgrade.reading.page import read_page
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page

T = TypeVar("T")
Job = TypeVar("Job")
PageJob: TypeAlias = tuple[Scan, int]  # the page number is from 1
PageProcessor: TypeAlias = Callable[[ImageArray, str, int], T]  # takes the image, source and page number

PAGE_TIMEOUT_SECONDS = 120  # far above any real page, so that a slow or busy machine does not reach it
PENDING_JOBS_PER_WORKER = 4


@dataclass(frozen=True)
class ReadFailure:
    source: str
    page: int | None  # None when the whole file failed
    message: str

    def format_message(self) -> Message:
        """Return the whole sentence, with the source and the page number."""
        if self.page:
            return Message(
                "reading.page_failure", source=self.source, page_number=self.page, reason=self.message
            )
        return Message("reading.file_failure", source=self.source, reason=self.message)

    def __str__(self) -> str:
        return str(self.format_message())


class PageExecutor(Protocol):
    def run_jobs(self, jobs: Iterator[PageJob], options: ReadOptions) -> Iterator[Page | ReadFailure]:
        """Yield one result for each of `jobs`, in order. A job that fails does not affect the others."""


def bind_page_reader(options: ReadOptions) -> PageProcessor[Page]:
    return partial(read_page, options=options)


def run_job(job: PageJob, process_page: PageProcessor[T]) -> T | ReadFailure:
    scan, page_number = job
    cv2.setNumThreads(0)  # keeps workers times threads within the core count
    try:
        return process_page(load_page(scan, page_number), scan.source, page_number)
    except UnreadableFileError as error:
        return create_failure(job, error.message)
    except Exception as error:  # An unexpected error on one page must not stop the others.
        return create_failure(job, Message("reading.page_error", error=describe_exception(error)))


def run_job_with_timeout(
    job: PageJob, process_page: PageProcessor[T], timeout_seconds: float = PAGE_TIMEOUT_SECONDS
) -> T | ReadFailure:
    try:
        return call_with_timeout(lambda: run_job(job, process_page), timeout_seconds)
    except TimeoutError:
        return create_failure(job, Message("reading.page_timed_out", seconds=timeout_seconds))


def create_failure(job: PageJob, message: str) -> ReadFailure:
    scan, page_number = job
    return ReadFailure(scan.source, page_number, message)


def submit_in_order(
    jobs: Iterator[Job], pending: deque[Job], submit: Callable[[Job], Future[T]], max_pending: int
) -> Iterator[tuple[Job, Future[T]]]:
    """Yield each job with its future. At most `max_pending` are submitted at a time, which bounds memory.

    A job stays in `pending` until the next one is requested, so that a caller can restart after a crash.
    """
    futures: deque[Future[T]] = deque()
    while True:
        pending.extend(islice(jobs, max(0, max_pending - len(pending))))
        if not pending:
            return
        futures.extend(map(submit, list(pending)[len(futures) :]))
        yield pending[0], futures.popleft()
        pending.popleft()
