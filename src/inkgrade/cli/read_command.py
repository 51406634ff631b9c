"""`inkgrade read`."""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import inkgrade
from inkgrade.cli.options import (
    GlyphCategoryOption,
    InputsArgument,
    LanguageOption,
    ModelOption,
    WorkersOption,
)
from inkgrade.cli.progress import show_progress_bar
from inkgrade.errors import InkgradeError, UnreadableFileError

if TYPE_CHECKING:
    from inkgrade.document import Page
    from inkgrade.export.transcripts import TranscriptFormat
    from inkgrade.reading.executors.jobs import ReadFailure


def run_read_command(
    inputs: InputsArgument,
    language: LanguageOption = None,
    unit: Annotated[
        Literal["page", "line", "word", "glyph"], typer.Option("--as", help="What each image contains.")
    ] = "page",
    model_directory: ModelOption = None,
    glyph_category: GlyphCategoryOption = None,
    word_list_path: Annotated[
        Path | None,
        typer.Option("--words", help="A word list. A low-confidence word close to an entry is corrected."),
    ] = None,
    worker_count: WorkersOption = None,
    output_format: Annotated[
        Literal["text", "jsonl", "alto", "page", "hocr", "pdf", "overlay"],
        typer.Option(
            "--format", help="page is PAGE XML, pdf is searchable, and overlay draws the detected boxes."
        ),
    ] = "text",
    output_directory: Annotated[
        Path | None,
        typer.Option("-o", "--out", help="The directory for one file per page, or one PDF per input file."),
    ] = None,
) -> None:
    """Read handwritten or printed pages."""
    from inkgrade.export.transcript_files import write_transcripts
    from inkgrade.scans.files import find_scans

    if output_directory is None and output_format in ("pdf", "overlay"):
        raise InkgradeError(f"--format {output_format} writes files. Give an output directory with -o.")
    if output_directory and output_directory.is_file():
        raise InkgradeError(f"-o must be a directory, but {output_directory} is a file.")
    # Failures are raised at the end, so that a partly assembled PDF is still written.
    failures: list[ReadFailure] = []
    with show_progress_bar() as report_progress:
        pages = inkgrade.read(
            *inputs,
            lang=language,
            unit=unit,
            model=model_directory,
            only=glyph_category,
            words=word_list_path,
            workers=worker_count,
            on_failure=failures.append,
            progress=report_progress,
        )
        pages = _print_warnings(pages, unit)
        if output_directory:
            for path in write_transcripts(pages, find_scans(inputs), output_format, output_directory):
                print(path, flush=True)
        else:
            _print_pages(pages, output_format, "\n" if output_format == "text" and unit == "page" else "")
    if failures:
        raise UnreadableFileError("\n".join(map(str, failures)))


def _print_warnings(pages: Iterator["Page"], unit: str) -> Iterator["Page"]:
    """Yield `pages` unchanged, and print a warning on stderr for each unreliable one."""
    for page in pages:
        if warning := _get_warning(page, unit):
            print(f"{page.source}, page {page.page}: {warning}", file=sys.stderr)
        yield page


def _get_warning(page: "Page", unit: str) -> str | None:
    from inkgrade.reading.identifier import READABLE_SCRIPTS, SCRIPT_NAMES

    if not page.text and page.script in SCRIPT_NAMES and page.script not in READABLE_SCRIPTS:
        return f"there is no recognizer for its script, {SCRIPT_NAMES[page.script]}."
    if page.blurred:
        return "it is too blurred to be read reliably. Scan it again."
    words = [word for line in page.lines for word in line.words]
    if unit == "glyph" and words and len(words[0].alternatives) > 1:
        candidates = (f"{text} ({probability:.0%})" for text, probability in words[0].alternatives.items())
        return f"it may be {' or '.join(candidates)}."
    return None


def _print_pages(pages: Iterator["Page"], output_format: "TranscriptFormat", separator: str) -> None:
    from inkgrade.export.transcripts import MARKUP_RENDERERS, transcript

    if output_format in MARKUP_RENDERERS:
        first_pages = list(islice(pages, 2))
        if len(first_pages) > 1:
            raise InkgradeError(
                f"--format {output_format} writes one file per page. Give an output directory with -o."
            )
        pages = iter(first_pages)
    for index, page in enumerate(pages):
        print((separator if index else "") + transcript(page, output_format).decode(), end="", flush=True)
