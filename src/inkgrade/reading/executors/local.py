"""Executors that read pages on this machine."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from inkgrade.common.time_limit import wait_for_result
from inkgrade.document import Page
from inkgrade.messages import Message
from inkgrade.reading.executors.jobs import (
    PAGE_TIMEOUT_SECONDS,
    PENDING_JOBS_PER_WORKER,
    PageJob,
    ReadFailure,
    bind_page_reader,
    create_failure,
    run_job,
    run_job_with_timeout,
    submit_in_order,
)
from inkgrade.reading.options import ReadOptions


@dataclass(frozen=True)
class InProcessExecutor:
    """Reads one page at a time. It contains exceptions and timeouts, but not a crash of native code."""

    timeout_seconds: float = PAGE_TIMEOUT_SECONDS

    def run_jobs(self, jobs: Iterator[PageJob], options: ReadOptions) -> Iterator[Page | ReadFailure]:
        return (run_job_with_timeout(job, bind_page_reader(options), self.timeout_seconds) for job in jobs)


@dataclass(frozen=True)
class PoolExecutor:
    """Reads pages in worker processes, which it replaces after a crash or a timeout."""

    worker_count: int
    timeout_seconds: float = PAGE_TIMEOUT_SECONDS

    def run_jobs(self, jobs: Iterator[PageJob], options: ReadOptions) -> Iterator[Page | ReadFailure]:
        pending: deque[PageJob] = deque()
        while True:
            try:
                yield from self._run_in_pool(jobs, pending, options, self.worker_count)
                return
            except TimeoutError:
                yield self._create_timeout_failure(pending.popleft())
            except BrokenProcessPool:
                yield self._retry_in_isolation(pending.popleft(), options)

    def _run_in_pool(
        self, jobs: Iterator[PageJob], pending: deque[PageJob], options: ReadOptions, worker_count: int
    ) -> Iterator[Page | ReadFailure]:
        with _open_pool(worker_count) as pool:
            submit = partial(pool.submit, partial(run_job, process_page=bind_page_reader(options)))
            # Workers take jobs in order, so the oldest pending job is running while it is awaited.
            for _, future in submit_in_order(jobs, pending, submit, PENDING_JOBS_PER_WORKER * worker_count):
                yield wait_for_result(future, self.timeout_seconds)

    def _retry_in_isolation(self, job: PageJob, options: ReadOptions) -> Page | ReadFailure:
        """A crash fails every pending job, so only a pool of its own shows whether `job` caused it."""
        try:
            (result,) = self._run_in_pool(iter([job]), deque(), options, worker_count=1)
        except TimeoutError:
            return self._create_timeout_failure(job)
        except BrokenProcessPool:
            return create_failure(job, Message("reading.page_crashed"))
        return result

    def _create_timeout_failure(self, job: PageJob) -> ReadFailure:
        return create_failure(job, Message("reading.page_timed_out", seconds=self.timeout_seconds))


@contextmanager
def _open_pool(worker_count: int) -> Iterator[ProcessPoolExecutor]:
    pool = ProcessPoolExecutor(worker_count, multiprocessing.get_context("spawn"), _start_parent_watchdog)
    try:
        yield pool
    except TimeoutError:
        # A shutdown would wait for a hung worker. The public `kill_workers` requires Python 3.14.
        for process in list(pool._processes.values()):
            process.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_parent_watchdog() -> None:
    """End this worker when its parent dies. After a SIGKILL, it would wait for jobs forever."""

    def exit_after_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_after_parent, daemon=True).start()
