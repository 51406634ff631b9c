"""`inkgrade key`."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

import inkgrade
from inkgrade.cli.options import LanguageOption
from inkgrade.cli.progress import show_progress_bar
from inkgrade.messages import Message

_STANDARD_INPUT = Path("-")


def run_key_command(
    output_path: Annotated[
        Path,
        typer.Option("-o", "--out", metavar="KEY", help="The CSV or XLSX file to create. It must not exist."),
    ],
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE...",
            help="Papers and schemes: DOCX, PDF, text, tables or photos. - is standard input.",
        ),
    ] = None,
    booklet_paths: Annotated[
        list[Path] | None,
        typer.Option(
            "--booklet", metavar="SCAN", help="Your own handwritten answers: a PDF, photo or directory."
        ),
    ] = None,
    language: LanguageOption = None,
) -> None:
    """Draft a key from a question paper, a marking scheme or both, and list the cells to check."""
    paths = files or []
    text = typer.get_text_stream("stdin", "utf-8-sig", "replace").read() if _STANDARD_INPUT in paths else ""
    with show_progress_bar() as report_progress:
        draft = inkgrade.draft_key(
            *(path for path in paths if path != _STANDARD_INPUT),
            text=text,
            booklet=booklet_paths or (),
            out=output_path,
            lang=language,
            progress=report_progress,
        )
    total = "" if draft.total is None else f" Total marks: {draft.total:g}."
    print(f"Wrote {output_path}. Questions: {len(draft.rows)}.{total}")
    if draft.total and draft.stated_total and draft.total != draft.stated_total:
        print(Message("drafting.total_differs", total=draft.total, stated_total=draft.stated_total))
    for notice in draft.notices:
        print(notice)
    question_ids: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for row_index, column, message in draft.doubts:
        question_ids[column, message].append(draft.rows[row_index]["question"])
    for (column, message), ids in question_ids.items():
        print(f"Question {', '.join(ids)}, column '{column}': {message}")
    print(f"Check the draft against its source, then run: inkgrade grade {output_path} BOOKLETS -o EXAM")
