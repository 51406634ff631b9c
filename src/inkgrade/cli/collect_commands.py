"""`inkgrade sheet` and `inkgrade collect`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from inkgrade.cli.options import InputsArgument
from inkgrade.cli.progress import show_progress_bar
from inkgrade.errors import InkgradeError, UnreadableFileError


def run_sheet_command(
    prompts_path: Annotated[
        Path, typer.Argument(metavar="PROMPTS", help="A text file with one character, word or phrase a line.")
    ],
    output_path: Annotated[
        Path, typer.Option("-o", "--out", metavar="PDF", help="The PDF to write. collect needs it later.")
    ],
    repeat_count: Annotated[
        int, typer.Option("--repeat", min=1, help="How many times each person writes each prompt.")
    ] = 1,
    font_path: Annotated[
        Path | None, typer.Option("--font", exists=True, help="A font for a script that is not built in.")
    ] = None,
) -> None:
    """Make a sheet for collecting handwriting."""
    from inkgrade.common.text_lists import read_lines
    from inkgrade.forms.sheet import sheet

    page_count = sheet(read_lines(prompts_path), output_path, repeat=repeat_count, font=font_path)
    print(f"Pages for each writer: {page_count}. Keep the PDF, since collect needs it.", file=sys.stderr)
    print(output_path)


def run_collect_command(
    inputs: InputsArgument,
    output_directory: Annotated[
        Path, typer.Option("-o", "--out", metavar="DATASET", help="The new data set's directory.")
    ],
    sheet_path: Annotated[
        Path | None, typer.Option("--sheet", metavar="PDF", help="The sheet that was printed.")
    ] = None,
    labels_path: Annotated[
        Path | None,
        typer.Option("--labels", help="For a plain ruled table: a text file with a line of labels a row."),
    ] = None,
    direction: Annotated[
        Literal["ltr", "rtl"] | None,
        typer.Option("--direction", help="With --labels: the direction in which the rows were filled in."),
    ] = None,
    rotation: Annotated[
        int,
        typer.Option(
            "--turn", min=0, max=3, help="With --labels: clockwise quarter turns to make it upright."
        ),
    ] = 0,
) -> None:
    """Convert scans or photos of filled-in sheets to a labelled data set."""
    from inkgrade.common.text_lists import read_lines
    from inkgrade.training.data.collect import CONTACT_SHEET_FILE, collect

    if labels_path and not direction:  # a wrong default would mislabel every cell
        raise InkgradeError("--labels needs the direction of the table's rows: --direction ltr or rtl.")
    with show_progress_bar() as progress:
        collection = collect(
            *inputs,
            out=output_directory,
            sheet=sheet_path,
            labels=read_lines(labels_path) if labels_path else None,
            right_to_left=direction == "rtl",
            turn=rotation,
            progress=progress,
        )
    if collection.kept or collection.set_aside:
        writer_count = len({cell.writer for cell in collection.kept})
        print(
            f"Cells kept: {len(collection.kept):,}. Set aside: {len(collection.set_aside):,}. "
            f"Writers: {writer_count:,}. Check them in {output_directory / CONTACT_SHEET_FILE}.",
            file=sys.stderr,
        )
        print(output_directory)
    if collection.failures:
        raise UnreadableFileError("\n".join(map(str, collection.failures)))
