"""Choose an executor and read pages with it."""

import os
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import chain, islice
from typing import TYPE_CHECKING

from inkgrade.document import Page
from inkgrade.errors import InkgradeError
from inkgrade.messages import Message
from inkgrade.reading.executors.jobs import PageExecutor, PageJob, ReadFailure
from inkgrade.reading.executors.local import InProcessExecutor, PoolExecutor
from inkgrade.reading.options import ReadOptions
from inkgrade.reading.page import validate_options

if TYPE_CHECKING:
    from inkgrade.reading.executors.cluster import ClusterExecutor

_MIN_POOL_JOB_COUNT = 6  # starting workers costs about as much as reading a few pages
_MAX_DEFAULT_WORKER_COUNT = 8


def read_pages(
    jobs: Iterable[PageJob], options: ReadOptions, workers: int | None = 1, scheduler: str | None = None
) -> Iterator[Page | ReadFailure]:
    """Yield one result for each of `jobs`, in order.

    `workers=None` means one process for each core. `scheduler` is the address of a Dask scheduler.
    """
    validate_options(options)
    jobs = iter(jobs)
    first_jobs = list(islice(jobs, _MIN_POOL_JOB_COUNT))
    executor = _select_executor(workers if len(first_jobs) == _MIN_POOL_JOB_COUNT else 1, scheduler)
    yield from executor.run_jobs(chain(first_jobs, jobs), options)


def create_cluster_executor(scheduler: str) -> "ClusterExecutor":
    if not find_spec("distributed"):
        raise InkgradeError(Message("reading.cluster_extra_missing"))
    from inkgrade.reading.executors.cluster import ClusterExecutor

    return ClusterExecutor(scheduler)


def _select_executor(workers: int | None, scheduler: str | None) -> PageExecutor:
    if scheduler:
        return create_cluster_executor(scheduler)
    if workers == 1:
        return InProcessExecutor()
    return PoolExecutor(workers or min(os.cpu_count() or 1, _MAX_DEFAULT_WORKER_COUNT))
