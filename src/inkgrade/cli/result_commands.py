"""`inkgrade boundaries`, `analyze`, `report` and `combine`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

import inkgrade
from inkgrade.cli.progress import show_progress_bar

_GRADES_HELP = 'Each grade with its lowest percentage, such as "A 80, B 60, C 35, F 0".'
ExamArgument = Annotated[Path, typer.Argument(metavar="EXAM", help="The exam directory.")]


def run_boundaries_command(
    exam_directory: ExamArgument,
    grades: Annotated[str, typer.Argument(metavar="GRADES", help=f'{_GRADES_HELP} "" removes them.')],
    grader_name: Annotated[str, typer.Option("--marker", help="The name to record in the history.")] = "",
) -> None:
    """Set grade boundaries, which add a grade to the register and the reports."""
    notes = inkgrade.set_grade_boundaries(exam_directory, grades, marker=grader_name)
    _print_result(exam_directory / "marks.xlsx", notes)


def run_analyze_command(
    exam_directory: ExamArgument,
    output_path: Annotated[
        Path | None, typer.Option("-o", "--out", help="The XLSX file. Default: EXAM/analysis.xlsx.")
    ] = None,
    target_percentage: Annotated[
        float, typer.Option("--target", help="The percentage with which a student attains an outcome.")
    ] = 60,
) -> None:
    """Write each question's difficulty, discrimination and distractors, and attainment by outcome."""
    path = output_path or exam_directory / "analysis.xlsx"
    _print_result(path, inkgrade.analyze_exam(exam_directory, out=path, target=target_percentage).notes)


def run_report_command(
    exam_directory: ExamArgument,
    output_path: Annotated[
        Path | None, typer.Option("-o", "--out", help="The PDF file. Default: EXAM/reports.pdf.")
    ] = None,
    language: Annotated[
        str | None,
        typer.Option(
            "--lang", help="en, te or ps, unless the roster gives one. Default: that of the answers."
        ),
    ] = None,
    student: Annotated[
        str | None, typer.Option("--student", help="Write only this student's report.")
    ] = None,
) -> None:
    """Write a one-page report for each student, with what they missed."""
    with show_progress_bar() as report_progress:
        result = inkgrade.write_student_reports(
            exam_directory, out=output_path, lang=language, student=student, progress=report_progress
        )
    _print_result(result.files[0], result.notes)


def run_combine_command(
    exam_directories: Annotated[list[Path], typer.Argument(metavar="EXAM...", help="The exam directories.")],
    output_path: Annotated[Path, typer.Option("-o", "--out", help="The register, as XLSX or CSV.")],
    weights_text: Annotated[
        str | None,
        typer.Option("--weights", help="One for each exam, such as 20,20,60. Default: each exam's marks."),
    ] = None,
    grades: Annotated[str, typer.Option("--grades", help=_GRADES_HELP)] = "",
) -> None:
    """Write one register over several exams, with weights."""
    try:
        weights = [float(text.strip(" %")) for text in weights_text.split(",")] if weights_text else None
    except ValueError as error:
        message = f"expected numbers separated by commas, got {weights_text!r}."
        raise typer.BadParameter(message, param_hint="--weights") from error
    combined = inkgrade.combine_exams(*exam_directories, weights=weights, grades=grades, out=output_path)
    _print_result(output_path, combined.notes)


def _print_result(path: Path, notes: Iterable[str]) -> None:
    print(path)
    for note in notes:
        print(note, file=sys.stderr)
