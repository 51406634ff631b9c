"""Grade and evaluate every exam in DATA/exams: `python benchmarks/outside_exams.py DATA WORK [EXAM...]`.

The exam directories stay in WORK, so a second run reads no page again and reports the first run's times.
Delete them after a change to reading or answer extraction.
"""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import cv2
import typer
from text_normalization import keep_letters_and_digits

import inkgrade
from inkgrade.exam.booklets import booklets, find_booklet
from inkgrade.exam.evaluation.comparison import AnswerComparison
from inkgrade.exam.evaluation.metrics import compute_metrics
from inkgrade.exam.pages import pages
from inkgrade.exam.readings import reading_of
from inkgrade.exam.store import open_exam
from inkgrade.messages import Message
from inkgrade.training.evaluation.error_rates import compute_error_rate

READING_STAGE = Message("reading.progress_reading_pages")
PROPORTION_HEADINGS = {
    "extracted_correctly": "Extracted",
    "wrong_extractions_with_doubt": "Wrong, doubted",
    "correct_extractions_with_doubt": "Correct, doubted",
    "choices_read": "Choices",
    "lost_as_blank": "Lost as blank",
    "spurious_answers": "Spurious",
    "wrong_automatic_marks": "Wrong automatic",
    "marks_within_half": "Within 0.5",
}


@dataclass
class BenchmarkResult:
    comparisons: list[AnswerComparison] = field(default_factory=list)
    transcript_pairs: list[tuple[str, str]] = field(default_factory=list)  # (hypothesis, reference)
    page_seconds: list[float] = field(default_factory=list)
    page_count: int = 0
    failure_count: int = 0

    def extend(self, other: "BenchmarkResult") -> None:
        self.comparisons += other.comparisons
        self.transcript_pairs += other.transcript_pairs
        self.page_seconds += other.page_seconds
        self.page_count += other.page_count
        self.failure_count += other.failure_count


class PageTimer:
    """A progress callback that records the CPU time of each page, including decoding and storing it."""

    def __init__(self) -> None:
        self.page_seconds: list[float] = []
        self._start_time, self._done = 0.0, 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage == READING_STAGE:
            now = time.process_time()
            if done > self._done:
                self.page_seconds.append(round(now - self._start_time, 3))
            self._start_time, self._done = now, done


def run_exam(source_directory: Path, exam_directory: Path) -> BenchmarkResult:
    timer, times_path = PageTimer(), exam_directory / "page_seconds.json"
    # One worker reads in this process, where the timer sees its CPU time.
    summary = inkgrade.grade(
        source_directory / "key.csv",
        source_directory / "booklets",
        out=exam_directory,
        workers=1,
        progress=timer,
    )
    earlier_seconds = json.loads(times_path.read_text()) if times_path.exists() else []
    result = BenchmarkResult(
        page_seconds=earlier_seconds + timer.page_seconds, failure_count=len(summary.failures)
    )
    times_path.write_text(json.dumps(result.page_seconds))
    for failure in summary.failures:
        typer.echo(f"{source_directory.name}: {failure}", err=True)

    evaluation = inkgrade.evaluate_exam(exam_directory, source_directory / "answers.csv")
    if evaluation.missing_students:
        raise SystemExit(
            f"{source_directory.name} has no booklet for {', '.join(evaluation.missing_students)}."
        )
    result.comparisons += evaluation.answers
    with open_exam(exam_directory) as exam:
        result.page_count = sum(booklet.pages for booklet in booklets(exam))
        for path in sorted(source_directory.glob("transcripts/*.txt")):
            student, _, page_number = path.stem.rpartition("_p")
            reading = reading_of(exam, pages(exam, find_booklet(exam, student))[int(page_number) - 1].id)
            result.transcript_pairs.append((reading.text if reading else "", path.read_text("utf-8")))
    return result


def format_row(name: str, result: BenchmarkResult) -> list[str]:
    metrics = compute_metrics(result.comparisons)
    proportions = (metrics.proportions[key] for key in PROPORTION_HEADINGS)
    error_rate = compute_error_rate(result.transcript_pairs, keep_letters_and_digits)
    return [
        name,
        str(result.page_count),
        str(result.failure_count),
        *(f"{hits}/{total}" if total else "" for hits, total in proportions),
        "" if metrics.mark_mean_error is None else f"{metrics.mark_mean_error:.0%}",
        "" if metrics.mark_correlation is None else f"{metrics.mark_correlation:.2f}",
        f"{error_rate:.1%}" if result.transcript_pairs else "",
        f"{max(result.page_seconds):.2f} s" if result.page_seconds else "",
    ]


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main(
    data_directory: Annotated[Path, typer.Argument(metavar="DATA", exists=True)],
    work_directory: Annotated[Path, typer.Argument(metavar="WORK")],
    exam_names: Annotated[list[str] | None, typer.Argument(metavar="EXAM...", help="Default: all.")] = None,
) -> None:
    """Print a Markdown table with a row for each exam and one for all of them."""
    cv2.setNumThreads(0)
    # Reading the example loads the models, which would otherwise count towards the first page.
    list(inkgrade.read(Path(__file__).parents[1] / "examples/telugu/booklets/ravi.pdf"))
    headings = ["Exam", "Pages", "Failures", *PROPORTION_HEADINGS.values()]
    headings += ["Mark error", "r", "Page CER", "Slowest page"]
    print_row(headings)
    print_row(["---"] * len(headings))
    total = BenchmarkResult()
    for name in exam_names or sorted(path.parent.name for path in data_directory.glob("exams/*/key.csv")):
        result = run_exam(data_directory / "exams" / name, work_directory / name)
        print_row(format_row(name, result))
        total.extend(result)
    print_row(format_row("All", total))


if __name__ == "__main__":
    typer.run(main)
