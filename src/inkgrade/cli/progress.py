"""Progress bars on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from inkgrade.common.progress import ProgressCallback


@contextmanager
def show_progress_bar() -> Iterator[ProgressCallback]:
    """Yield a callback that draws one bar for each stage that it is called with."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    task_ids: dict[str, TaskID] = {}
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # On a terminal, results must be printed above the bars. Piped results must stay on stdout.
    with Progress(
        *columns, console=Console(stderr=True, soft_wrap=True), redirect_stdout=sys.stdout.isatty()
    ) as display:

        def report_progress(stage: str, done: int, total: int) -> None:
            if stage not in task_ids:
                task_ids[stage] = display.add_task(stage)
            display.update(task_ids[stage], completed=done, total=total)

        yield report_progress
