"""`inkgrade.identify`: the script of every page of the given files."""

from collections.abc import Callable, Iterator
from functools import partial
from os import PathLike
from pathlib import Path

from inkgrade.common.progress import ProgressCallback
from inkgrade.reading.executors.jobs import ReadFailure, run_job_with_timeout
from inkgrade.reading.files import map_pages
from inkgrade.reading.identifier import SHIPPED_IDENTIFIER_DIRECTORY, load_identifier
from inkgrade.reading.options import Unit
from inkgrade.reading.page_script import PageScript, identify_page


def identify(
    *inputs: str | PathLike[str],
    unit: Unit = "page",
    model: str | PathLike[str] | None = None,
    on_failure: Callable[[ReadFailure], None] | None = None,
    progress: ProgressCallback | None = None,
) -> Iterator[PageScript]:
    """Yield the script of each page of files, directories and ZIPs. `unit` is what each image shows.

    An unreadable file or page is passed to `on_failure`. Without that callback, UnreadableFileError names it
    after the last page.
    """
    directory = Path(model) if model else SHIPPED_IDENTIFIER_DIRECTORY
    load_identifier(directory)  # so that a bad model fails once and not on every page
    run_job = partial(run_job_with_timeout, process_page=partial(identify_page, unit=unit, model=directory))
    return map_pages(inputs, lambda jobs: map(run_job, jobs), on_failure, progress)
