"""A thread that keeps one exam up to date while graders work on it."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from inkgrade.errors import InkgradeError, describe_exception
from inkgrade.exam.pipeline import has_work, process
from inkgrade.exam.results import write_tables
from inkgrade.exam.stages.failures import retry_failures
from inkgrade.exam.stages.queue_order import SCORING_STAGE
from inkgrade.exam.store import open_exam
from inkgrade.messages import Message

_RETRY_DELAY_SECONDS = 30  # after a failure such as a full disk
_MAX_THROTTLE_SECONDS = 0.5


@dataclass(frozen=True)
class BackgroundProgress:
    stage: str = ""  # empty when idle
    done: int = 0
    total: int = 0
    problems: tuple[str, ...] = ()  # why processing stopped, or why a table is out of date


class _StopRequestedError(Exception):
    """Raised from the progress callback to interrupt `process`."""


class Background:
    """Starts immediately with the work that an earlier run left. Call `wake` after every change."""

    def __init__(self, directory: Path, workers: int | None = None, idle: float = 5.0) -> None:
        """The exam's tables are rewritten after `idle` seconds without a change."""
        self._directory, self._workers, self._idle_seconds = directory, workers, idle
        self._starting_stage = Message("pages.stage_starting")
        self.progress = BackgroundProgress(self._starting_stage)
        self._has_retried_failures = False
        self._last_cpu_seconds = 0.0  # the thread's CPU time at its last progress report
        self._wake_event, self._stop_event = threading.Event(), threading.Event()
        self._progress_lock = threading.Lock()
        self._thread = threading.Thread(target=self._run_loop, name=f"inkgrade {directory.name}", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        with self._progress_lock:
            if not self.progress.stage:  # `progress` must not show idle while this change is pending
                self.progress = BackgroundProgress(self._starting_stage)
            self._wake_event.set()

    def wake_if_idle(self) -> None:
        """Wake for work that another process left, without shortening the retry delay after a failure."""
        if self.progress == BackgroundProgress():
            self.wake()

    def stop(self) -> None:
        """Wait for the current page and for the tables. The next start does the remaining work."""
        self._stop_event.set()
        self._wake_event.set()
        self._thread.join()

    def _run_loop(self) -> None:
        while True:
            self._wake_event.clear()
            is_last_iteration = self._stop_event.is_set()
            try:
                problems = self._process_exam()
            except InkgradeError as error:
                problems = [error.message]
            except Exception as error:  # if the thread ended, the exam would stall without a message
                logging.getLogger(__name__).exception("Processing %s failed", self._directory)
                problems = [Message("pages.processing_failed", error=describe_exception(error))]
            self._report_idle(problems)
            if is_last_iteration:
                return
            self._wake_event.wait(_RETRY_DELAY_SECONDS if problems else None)

    def _process_exam(self) -> list[str]:
        """Return a message for each table that could not be rewritten."""
        with open_exam(self._directory) as exam:
            if not self._has_retried_failures:
                retry_failures(exam)
                self._has_retried_failures = True
            with suppress(_StopRequestedError):
                if has_work(exam):
                    process(exam, self._workers, self._report_progress)
            self._report_idle([])
            if not self._stop_event.is_set() and self._wake_event.wait(self._idle_seconds):
                return []
            return write_tables(exam) if exam.key.questions else []

    def _report_idle(self, problems: list[str]) -> None:
        with self._progress_lock:
            stage = self._starting_stage if self._wake_event.is_set() else ""
            self.progress = BackgroundProgress(stage, problems=tuple(problems))

    def _report_progress(self, stage: str, done: int, total: int) -> None:
        if self._stop_event.is_set():
            raise _StopRequestedError
        self.progress = BackgroundProgress(stage, done, total)
        if stage == SCORING_STAGE and done and self._wake_event.is_set():
            # Each new mark triggers more scoring. Leave two thirds of the CPU time to the graders' requests.
            cpu_seconds = time.thread_time() - self._last_cpu_seconds
            self._stop_event.wait(min(2 * cpu_seconds, _MAX_THROTTLE_SECONDS))
        self._last_cpu_seconds = time.thread_time()
