"""`inkgrade identify`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

import inkgrade
from inkgrade.cli.options import InputsArgument
from inkgrade.cli.progress import show_progress_bar


def run_identify_command(
    inputs: InputsArgument,
    unit: Annotated[
        Literal["page", "line", "word"], typer.Option("--as", help="What each image contains.")
    ] = "page",
    model_directory: Annotated[
        Path | None, typer.Option("--model", help="A model directory trained with --arch yafnet.")
    ] = None,
    output_format: Annotated[
        Literal["text", "jsonl"], typer.Option("--format", help="jsonl includes the script of each line.")
    ] = "text",
) -> None:
    """Identify which of 13 scripts each page is written in."""
    from inkgrade.export.identification import serialize_page_script

    with show_progress_bar() as report_progress:
        for page in inkgrade.identify(*inputs, unit=unit, model=model_directory, progress=report_progress):
            if output_format == "jsonl":
                print(json.dumps(serialize_page_script(page), ensure_ascii=False), flush=True)
            else:
                print(page.source, page.page, page.script, f"{page.confidence:.2f}", sep="\t", flush=True)
