"""Read pages and run other calls on a Dask cluster. Tasks carry their input, so no file system is shared."""

import hashlib
import logging
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias, TypeVar

from distributed import Client, Future, KilledWorker
from distributed.comm import CommClosedError

from inkgrade.common.time_limit import call_with_timeout
from inkgrade.document import Page
from inkgrade.errors import InkgradeError, UnreadableFileError, describe_exception
from inkgrade.messages import Message
from inkgrade.models.card import CARD_FILE, SHIPPED_MODELS_DIRECTORY
from inkgrade.models.loader import list_inference_files
from inkgrade.reading.executors.jobs import (
    PENDING_JOBS_PER_WORKER,
    PageJob,
    ReadFailure,
    bind_page_reader,
    create_failure,
    run_job_with_timeout,
    submit_in_order,
)
from inkgrade.reading.options import ReadOptions
from inkgrade.scans.pages import extract_page

T = TypeVar("T")

_CONNECT_TIMEOUT_SECONDS = 15
_CLOSE_TIMEOUT_SECONDS = 1
_POLL_SECONDS = 5.0
_MAX_SILENT_POLLS = 3  # without a heartbeat; a nanny restarts its worker in less time
_WORKER_PACKAGES = ("preprocessing", "segmentation", "reading", "models", "extraction", "marking", "exam")
_ModelFiles: TypeAlias = tuple[tuple[str, bytes], ...]  # names and contents


@dataclass(frozen=True)
class ClusterExecutor:
    """Dask reassigns the jobs of a worker that dies, and gives up on a job that kills several."""

    address: str

    def run_jobs(self, jobs: Iterator[PageJob], options: ReadOptions) -> Iterator[Page | ReadFailure]:
        with _silence_dask_tracebacks(), self._connect_client() as client:
            model_files = options.model and client.submit(tuple, _read_model_files(options.model))

            def submit_job(job: PageJob) -> Any:
                try:
                    call = partial(_run_remote_job, (extract_page(*job), 1), options, _compute_code_digest())
                except UnreadableFileError as error:
                    return create_failure(job, error.message)
                with self._translate_scheduler_errors(client):
                    return client.submit(_create_trampoline(), pickle.dumps(call), model_files, pure=False)

            for job, submitted in submit_in_order(jobs, deque(), submit_job, self._get_max_pending(client)):
                yield (
                    submitted
                    if isinstance(submitted, ReadFailure)
                    else self._collect_result(client, job, submitted)
                )

    def run_calls(self, calls: Iterable[Callable[[], T]]) -> Iterator[T]:
        """A `CallRunner`. A call that kills several workers runs in this process, as without a cluster."""
        calls = iter(calls)
        if not (first_calls := list(islice(calls, 1))):
            return
        with _silence_dask_tracebacks(), self._connect_client() as client:

            def submit_call(call: Callable[[], T]) -> Any:
                pickled_call = pickle.dumps(partial(_run_remote_call, call, _compute_code_digest()))
                with self._translate_scheduler_errors(client):
                    return client.submit(_create_trampoline(), pickled_call, None, pure=False)

            max_pending = self._get_max_pending(client)
            for call, future in submit_in_order(chain(first_calls, calls), deque(), submit_call, max_pending):
                try:
                    result = self._fetch_result(client, future)
                except KilledWorker:
                    result = call()
                yield result

    def _get_max_pending(self, client: Client) -> int:
        return PENDING_JOBS_PER_WORKER * max(1, int(sum(self._query_scheduler(client.nthreads).values())))

    @contextmanager
    def _connect_client(self) -> Iterator[Client]:
        client = None
        try:
            try:
                client = Client(self.address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
                client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT_SECONDS)
            except (OSError, ValueError) as error:
                raise InkgradeError(Message("reading.cluster_unreachable", address=self.address)) from error
            yield client
        finally:
            if client:
                with suppress(OSError):  # which includes the timeout, if the scheduler is unresponsive
                    client.close(timeout=_CLOSE_TIMEOUT_SECONDS)

    def _collect_result(self, client: Client, job: PageJob, future: Future) -> Page | ReadFailure:
        try:
            result: Page | ReadFailure = self._fetch_result(client, future)
        except KilledWorker:
            return create_failure(job, Message("reading.page_crashed"))
        scan, page_number = job
        return replace(result, source=scan.source, page=page_number)

    def _fetch_result(self, client: Client, future: Any) -> Any:
        try:
            with self._translate_scheduler_errors(client):
                return self._wait_for_result(client, future)
        except (KilledWorker, InkgradeError):
            raise
        except Exception as error:  # a task contains its input's errors, so the installation is at fault
            raise InkgradeError(Message("cluster.worker_failed", error=describe_exception(error))) from error

    def _wait_for_result(self, client: Client, future: Future) -> Any:
        """Dask itself waits forever for a new worker, and for five minutes for a silent one."""
        last_heartbeat, silent_poll_count = 0.0, 0
        while silent_poll_count < _MAX_SILENT_POLLS:
            try:
                return future.result(_POLL_SECONDS)
            except TimeoutError:
                workers = self._query_scheduler(client.scheduler_info)["workers"].values()
            heartbeat = max((worker["last_seen"] for worker in workers), default=0.0)
            silent_poll_count = 0 if heartbeat > last_heartbeat else silent_poll_count + 1
            last_heartbeat = max(heartbeat, last_heartbeat)
        # While the client is reconnecting, `scheduler_info` returns its last response.
        if client.status != "running":
            raise self._create_scheduler_error()
        raise InkgradeError(Message("cluster.workers_lost", address=self.address))

    def _query_scheduler(self, query: Callable[[], Any]) -> Any:
        """A machine that loses power closes no connection, so `query` needs a timeout."""
        try:
            return call_with_timeout(query, _CONNECT_TIMEOUT_SECONDS)
        except OSError as error:
            raise self._create_scheduler_error() from error

    @contextmanager
    def _translate_scheduler_errors(self, client: Client) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Without its scheduler, a client cancels its futures and refuses new ones with a plain Exception.
            if isinstance(error, CancelledError | CommClosedError) or client.status != "running":
                raise self._create_scheduler_error() from error
            raise

    def _create_scheduler_error(self) -> InkgradeError:
        return InkgradeError(Message("cluster.scheduler_lost", address=self.address))


@contextmanager
def _silence_dask_tracebacks() -> Iterator[None]:
    """Dask logs a traceback for a lost connection, which the executor reports as an error of its own."""

    def has_no_traceback(record: logging.LogRecord) -> bool:
        return not record.exc_info

    loggers = [logging.getLogger(f"distributed.{name}") for name in ("client", "batched", "utils")]
    for logger in loggers:
        logger.addFilter(has_no_traceback)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(has_no_traceback)


def _create_trampoline() -> Callable[[bytes, _ModelFiles | None], Any]:
    """Dask pickles a nested function by value, so the scheduler and the workers load it without inkgrade.

    A missing package is then the task's exception. If Dask failed to unpickle the task, it would hang.
    """

    def call_pickled(pickled_call: bytes, model_files: Any) -> Any:
        return pickle.loads(pickled_call)(model_files)

    return call_pickled


def _read_model_files(directory: Path) -> list[tuple[str, bytes]]:
    return [(name, (directory / name).read_bytes()) for name in list_inference_files(directory)]


def _run_remote_job(
    job: PageJob, options: ReadOptions, code_digest: str, model_files: _ModelFiles | None
) -> Page | ReadFailure:
    _validate_code_digest(code_digest)
    if model_files:
        options = replace(options, model=Path(_unpack_model(model_files).name))
    return run_job_with_timeout(job, bind_page_reader(options))


def _run_remote_call(call: Callable[[], T], code_digest: str, _model_files: None) -> T:
    _validate_code_digest(code_digest)
    return call()


def _validate_code_digest(code_digest: str) -> None:
    if code_digest != _compute_code_digest():
        raise InkgradeError(Message("reading.cluster_version_mismatch"))


@cache
def _unpack_model(model_files: _ModelFiles) -> "TemporaryDirectory[str]":
    """The cache keeps the directory until the worker exits."""
    directory = TemporaryDirectory()
    for name, content in model_files:
        Path(directory.name, name).write_bytes(content)
    return directory


@cache
def _compute_code_digest() -> str:
    """Return a digest of the code and the shipped models that determine a transcript or a mark."""
    root = SHIPPED_MODELS_DIRECTORY.parent
    files = [file for package in _WORKER_PACKAGES for file in (root / package).rglob("*.py")]
    files += SHIPPED_MODELS_DIRECTORY.glob(f"*/{CARD_FILE}")
    texts = sorted(file.read_text(encoding="utf-8") for file in files)
    return hashlib.sha256("".join(texts).encode()).hexdigest()
