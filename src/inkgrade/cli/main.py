"""The `inkgrade` command, and the only handler that converts errors to messages and exit codes."""

import io
import os
import sys
from collections.abc import Callable

import typer

from inkgrade.cli.collect_commands import run_collect_command, run_sheet_command
from inkgrade.cli.eval_command import evaluate
from inkgrade.cli.exam_commands import run_export_command, run_grade_command
from inkgrade.cli.explain_command import run_explain_command
from inkgrade.cli.identify_command import run_identify_command
from inkgrade.cli.key_command import run_key_command
from inkgrade.cli.launcher_command import run_launcher_command
from inkgrade.cli.read_command import run_read_command
from inkgrade.cli.result_commands import (
    run_analyze_command,
    run_boundaries_command,
    run_combine_command,
    run_report_command,
)
from inkgrade.cli.scorer_commands import run_tune_bert_command
from inkgrade.cli.serve_command import run_serve_command
from inkgrade.cli.train_command import run_train_command
from inkgrade.errors import InkgradeError

_COMMANDS: dict[str, Callable[..., None]] = {
    "key": run_key_command,
    "grade": run_grade_command,
    "serve": run_serve_command,
    "launcher": run_launcher_command,
    "export": run_export_command,
    "boundaries": run_boundaries_command,
    "analyze": run_analyze_command,
    "report": run_report_command,
    "combine": run_combine_command,
    "read": run_read_command,
    "identify": run_identify_command,
    "sheet": run_sheet_command,
    "collect": run_collect_command,
    "train": run_train_command,
    "eval": evaluate,
    "explain": run_explain_command,
    "tune-bert": run_tune_bert_command,
}

app = typer.Typer(
    help="Read handwritten exam booklets and propose marks, offline.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name, function in _COMMANDS.items():
    app.command(name)(function)


def main() -> None:
    # Pages are already distributed over one process per core, so OpenMP threads would oversubscribe the CPU.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # The default encoding of a Windows pipe cannot represent Telugu.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="inkgrade")
    except (InkgradeError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, InkgradeError) else InkgradeError.exit_code)
