"""`inkgrade grade` and `inkgrade export`."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import inkgrade
from inkgrade.cli.options import LanguageOption, ModelOption, WorkersOption
from inkgrade.cli.progress import show_progress_bar
from inkgrade.cli.scorer_commands import BertModelOption, SimilarityOption, resolve_bert_model
from inkgrade.errors import UnreadableFileError

if TYPE_CHECKING:
    from inkgrade.exam.checks import Summary
    from inkgrade.exam.intake import SplitMode

_MAX_NOTICES_PER_KIND = 5


def run_grade_command(
    key_path: Annotated[
        Path, typer.Argument(metavar="KEY", help="The questions and answers, as CSV or XLSX.")
    ],
    exam_directory: Annotated[
        Path, typer.Option("-o", "--out", metavar="EXAM", help="The exam directory to create or update.")
    ],
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="INPUT...", help="Scans, directories, ZIPs, or tables of typed answers or marks."
        ),
    ] = None,
    roster_path: Annotated[
        Path | None, typer.Option("--roster", help="The class list, as CSV or XLSX.")
    ] = None,
    language: LanguageOption = None,
    model_directory: ModelOption = None,
    worker_count: WorkersOption = None,
    scheduler_address: Annotated[
        str | None,
        typer.Option("--scheduler", metavar="ADDRESS", help="Read the pages on this Dask cluster."),
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(
            "--split",
            metavar="cover|PAGES",
            help="Each scan contains a whole class. Split it at cover pages, or every PAGES pages.",
        ),
    ] = None,
    similarity: SimilarityOption = None,
    bert_model: BertModelOption = None,
    grader_name: Annotated[str, typer.Option("--marker", help="The grader's name in the history.")] = "",
) -> None:
    """Read booklets and propose marks. Running it again processes only new and changed inputs."""
    split_mode = _parse_split_mode(split)
    with show_progress_bar() as report_progress:
        summary = inkgrade.grade(
            key_path,
            *(inputs or ()),
            out=exam_directory,
            roster=roster_path,
            lang=language,
            model=model_directory,
            split=split_mode,
            workers=worker_count,
            scheduler=scheduler_address,
            bert=resolve_bert_model(similarity, bert_model),
            visual_bert=similarity == "visual-bert" if similarity else None,
            marker=grader_name,
            progress=report_progress,
        )
    _print_summary(summary, exam_directory)
    if summary.failures:
        raise UnreadableFileError(
            "\n".join(["These could not be used. The rest was graded.", *summary.failures])
        )


def run_export_command(
    exam_directory: Annotated[Path, typer.Argument(metavar="EXAM", help="The exam directory.")],
    export_format: Annotated[
        Literal["xlsx", "csv", "pdf", "moodle", "canvas"], typer.Option("--to", help="The format to write.")
    ] = "xlsx",
    output_path: Annotated[
        Path | None,
        typer.Option("-o", "--out", help="The output file, or for pdf a directory. Default: inside EXAM."),
    ] = None,
    worksheet_path: Annotated[
        Path | None,
        typer.Option("--worksheet", help="For moodle: the grading worksheet downloaded from the assignment."),
    ] = None,
) -> None:
    """Write the register, marked booklets, or marks for Moodle or Canvas."""
    with show_progress_bar() as report_progress:
        result = inkgrade.export_exam(
            exam_directory, export_format, out=output_path, worksheet=worksheet_path, progress=report_progress
        )
    print(*result.files, sep="\n")
    for note in result.notes:
        print(note, file=sys.stderr)
    if result.failures:
        raise UnreadableFileError("\n".join(result.failures))


def _parse_split_mode(text: str | None) -> "SplitMode | None":
    if text is None:
        return None
    if text == "cover":
        return "cover"
    if not (text.isdecimal() and int(text)):
        raise typer.BadParameter(f"expected 'cover' or a page count, got {text!r}.", param_hint="--split")
    return int(text)


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _print_summary(summary: "Summary", exam_directory: Path) -> None:
    statuses = Counter(summary.statuses)
    print(f"{_format_count(summary.booklets, 'booklet')}, {_format_count(summary.pages, 'page')}.")
    print(
        f"{_format_count(summary.to_review, 'answer')} to review; {statuses['auto']:,} marked automatically, "
        f"{statuses['confirmed']:,} confirmed, {statuses['blank']:,} not attempted."
    )
    register_path = exam_directory / "marks.xlsx"
    print(f"Totals are ready for {summary.finished:,} of {summary.booklets:,}: {register_path}")
    counts_by_kind: Counter[str] = Counter()
    for notice in summary.notices:
        if notice.message not in summary.failures:
            counts_by_kind[notice.kind] += 1
            if counts_by_kind[notice.kind] <= _MAX_NOTICES_PER_KIND:
                print(notice.message, file=sys.stderr)
    if omitted_count := sum(max(0, count - _MAX_NOTICES_PER_KIND) for count in counts_by_kind.values()):
        omitted = _format_count(omitted_count, "more notice")
        print(f"... and {omitted}, which the web app lists.", file=sys.stderr)
    for message in summary.unwritten:
        print(message, file=sys.stderr)
    if summary.to_review:
        print(f"To review them: inkgrade serve {exam_directory}", file=sys.stderr)
