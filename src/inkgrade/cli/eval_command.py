"""`inkgrade eval`: measure a model on a data set, or a graded exam against a truth table."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from inkgrade.cli.model_reports import DATASET_HELP, print_metrics, raise_for_faults, validate_html_path
from inkgrade.cli.options import GlyphCategoryOption, ModelOption
from inkgrade.cli.progress import show_progress_bar
from inkgrade.errors import InkgradeError, UnreadableFileError

_PROPORTION_TITLES = {
    "extracted_correctly": "Written answers extracted correctly",
    "wrong_extractions_with_doubt": "Wrong extractions with a doubt about their extent",
    "correct_extractions_with_doubt": "Correct extractions with such a doubt",
    "choices_read": "Choices read correctly",
    "lost_as_blank": "Attempted answers reported as blank",
    "credited_lost_as_blank": "Credited answers reported as blank",
    "spurious_answers": "Unattempted questions with an extracted answer",
    "wrong_automatic_marks": "Wrong automatic marks",
    "marks_within_half": "Text marks within half a mark",
}


def evaluate(
    dataset: Annotated[
        Path, typer.Argument(metavar="DATASET|EXAM", help=f"{DATASET_HELP} With --truth, a graded exam.")
    ],
    truth_path: Annotated[
        Path | None,
        typer.Option(
            "--truth", metavar="FILE", help="Score the exam's answers against this CSV or XLSX table."
        ),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="With --truth: print JSON, with every answer.")
    ] = False,
    model: ModelOption = None,
    language: Annotated[
        Literal["te", "en", "ps"] | None,
        typer.Option("--lang", help="A shipped recognizer. Default: inferred from the labels."),
    ] = None,
    unit: Annotated[
        Literal["line", "word", "glyph"] | None,
        typer.Option("--as", help="What each image shows. Default: inferred from the labels."),
    ] = None,
    only: GlyphCategoryOption = None,
    split: Annotated[
        Literal["train", "validation", "test", "all"] | None,
        typer.Option("--split", help="Default: test, or else validation, or else all."),
    ] = None,
    report_path: Annotated[
        Path | None,
        typer.Option("-o", "--out", help="The HTML report. Default: ./MODEL-on-DATASET.html."),
    ] = None,
) -> None:
    """Measure a model on labelled images, or with --truth a graded exam against labelled answers."""
    if truth_path:
        model_options: dict[str, object] = {
            "--model": model,
            "--lang": language,
            "--as": unit,
            "--only": only,
        }
        model_options |= {"--split": split, "-o": report_path}
        if flags := [flag for flag, value in model_options.items() if value is not None]:
            raise InkgradeError(f"{', '.join(flags)} cannot be used with --truth, which measures no model.")
        _evaluate_exam(dataset, truth_path, as_json)
        return
    if as_json:
        raise InkgradeError("--json needs --truth FILE.")

    from inkgrade.training.evaluation.evaluate import evaluate
    from inkgrade.training.evaluation.report import write_report

    validate_html_path(report_path)
    with show_progress_bar() as progress:
        result = evaluate(
            dataset, model=model, lang=language, unit=unit, only=only, split=split, progress=progress
        )
    image_count = len(result.readings)
    units = result.unit + "s" * (image_count > 1)
    print(f"{result.model} on {result.dataset} ({result.chosen.part}): {image_count:,} {units}")
    print_metrics(result.measures)
    report_path = report_path or Path(f"{result.model}-on-{result.dataset}.html")
    write_report(result, report_path)
    print(*result.chosen.notes, f"The report is {report_path}.", sep="\n", file=sys.stderr)
    raise_for_faults(result.faults)


def _evaluate_exam(directory: Path, truth_path: Path, as_json: bool) -> None:
    from inkgrade.exam.evaluation.evaluate import evaluate_exam

    evaluation = evaluate_exam(directory, truth_path)
    metrics = evaluation.metrics
    if as_json:
        print(json.dumps(evaluation.to_dict(), ensure_ascii=False))
    else:
        for name, (hits, total) in metrics.proportions.items():
            if total:
                print(f"{_PROPORTION_TITLES[name]:<50}{hits / total:7.1%}  ({hits:,} of {total:,})")
        if metrics.mark_mean_error is not None:
            print(f"{'Mean error of text marks, of their maximum':<50}{metrics.mark_mean_error:7.1%}")
        if metrics.mark_correlation is not None:
            print(f"{'Pearson r of text marks':<50}{metrics.mark_correlation:7.2f}")
    if evaluation.missing_students:
        students = ", ".join(evaluation.missing_students)
        raise UnreadableFileError(
            f"{truth_path.name}: not counted, for lack of a matching booklet: {students}."
        )
