"""Recognition errors on real, unseen writers: `python benchmarks/reading_accuracy.py DATA`."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from text_normalization import keep_letters_and_digits

import inkgrade
from inkgrade.document import Page
from inkgrade.reading.decoding.alphabet import normalize_text
from inkgrade.reading.options import Language, ReadOptions, Unit
from inkgrade.reading.page import read_page
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page
from inkgrade.training.data.parquet import read_parquet_rows
from inkgrade.training.evaluation.error_rates import compute_error_rate
from inkgrade.training.synthesis.telugu import AKSHARA_PATTERN

_PASHTO_FOLDS = str.maketrans("كگىيےۀھہ٠١٢٣٤٥٦٧٨٩", "کګیییههه۰۱۲۳۴۵۶۷۸۹", "ـ")


def recognize_dataset(path: Path, language: Language, unit: Unit) -> list[tuple[Page, str]]:
    """Save each image of `path` and read it through the public API. Return it with its reference text."""
    references = []
    with tempfile.TemporaryDirectory() as directory:
        for number, row in enumerate(read_parquet_rows(path)):
            Path(directory, f"{number}.png").write_bytes(row["image"]["bytes"])
            references.append(normalize_text(row["text"]))
        return list(
            zip(inkgrade.read(directory, lang=language, unit=unit, workers=None), references, strict=True)
        )


def compute_confidence_auc(results: list[tuple[Page, str]]) -> float:
    """Return the probability that an incorrect word has a lower confidence than a correct one."""
    words = [
        (
            word.confidence,
            keep_letters_and_digits(word.text) in {*map(keep_letters_and_digits, reference.split())},
        )
        for page, reference in results
        for line in page.lines
        for word in line.words
    ]
    correct_confidences = np.sort([confidence for confidence, is_correct in words if is_correct])
    incorrect_confidences = [confidence for confidence, is_correct in words if not is_correct]
    ranks = (
        correct_confidences.searchsorted(incorrect_confidences, "left")
        + correct_confidences.searchsorted(incorrect_confidences, "right")
    ) / 2
    return float(1 - ranks.mean() / len(correct_confidences))


def print_result(title: str, results: list[tuple[Page, str]], *figures: str) -> None:
    auc = compute_confidence_auc(results)
    print(f"{title} ({len(results)}): {', '.join(figures)}, confidence AUC {auc:.3f}")


def format_cer(results: list[tuple[Page, str]], tokenize: Callable[[str], Sequence[str]] = str) -> str:
    return f"CER {compute_error_rate(((page.text, reference) for page, reference in results), tokenize):.1%}"


def evaluate_telugu(data_directory: Path) -> None:
    results = recognize_dataset(data_directory / "te-words/test.parquet", "te", "word")
    akshara = re.compile(f"{AKSHARA_PATTERN.pattern}|.")
    akshara_cer = format_cer(results, lambda text: [match[0] for match in akshara.finditer(text)])
    accuracy = sum(page.text == reference for page, reference in results) / len(results)
    print_result(
        "Telugu words",
        results,
        format_cer(results),
        f"akshara {akshara_cer}",
        f"word accuracy {accuracy:.1%}",
    )


def evaluate_exam_pages(data_directory: Path) -> None:
    pages = inkgrade.read(*sorted(data_directory.glob("exam/pages/*.jpg")), workers=None)
    results = [(page, Path(page.source).with_suffix(".txt").read_text("utf-8")) for page in pages]
    print_result("Exam pages", results, format_cer(results, keep_letters_and_digits))


def evaluate_iam(data_directory: Path) -> None:
    results = recognize_dataset(data_directory / "en-lines/test.parquet", "en", "line")
    print_result("IAM lines", results, format_cer(results))


def evaluate_pashto(data_directory: Path) -> None:
    results = recognize_dataset(data_directory / "ps-lines/test.parquet", "ps", "line")
    print_result("Pashto lines", results, format_cer(results, lambda text: text.translate(_PASHTO_FOLDS)))


def evaluate_everyday_pashto(data_directory: Path) -> None:
    results = recognize_dataset(data_directory / "phti/val.parquet", "ps", "line")
    print_result("PHTI lines", results, format_cer(results, lambda text: text.translate(_PASHTO_FOLDS)))


def evaluate_outside_pages(data_directory: Path) -> None:
    results_by_exam = defaultdict(list)
    for path in sorted(data_directory.glob("exams/*/transcripts/*.txt")):
        student, _, page_number = path.stem.rpartition("_p")
        image = load_page(Scan(path.parents[1] / "booklets" / f"{student}.pdf"), int(page_number))
        page = read_page(image, student, int(page_number), ReadOptions())
        results_by_exam[path.parents[1].name].append((page, path.read_text("utf-8")))
    results_by_exam["Outside exam pages"] = [pair for results in results_by_exam.values() for pair in results]
    for name, results in results_by_exam.items():
        print_result(name, results, format_cer(results, keep_letters_and_digits))


def evaluate_photographs(data_directory: Path) -> None:
    """Prose is a page with no formula and at least 4.5 words in an average line."""
    results = []
    for path in sorted(data_directory.glob("gnhk/pages/val/*.json")):
        lines = [
            sorted(line, key=lambda word: min(word["polygon"])) for line in json.loads(path.read_bytes())
        ]
        words = [word["text"] for line in lines for word in line]
        if len(words) >= 4.5 * len(lines) and "%math%" not in words:
            (page,) = inkgrade.read(path.with_suffix(".jpg"))
            results.append((page, " ".join(word for word in words if word not in ("%SC%", "%NA%"))))
    print_result("GNHK pages of prose", results, format_cer(results, keep_letters_and_digits))


EVALUATORS = {
    "telugu": evaluate_telugu,
    "exam": evaluate_exam_pages,
    "outside": evaluate_outside_pages,
    "photos": evaluate_photographs,
    "iam": evaluate_iam,
    "pashto": evaluate_pashto,
    "phti": evaluate_everyday_pashto,
}


def main(
    data_directory: Annotated[Path, typer.Argument(metavar="DATA")],
    dataset_names: Annotated[list[str] | None, typer.Argument(help=", ".join(EVALUATORS))] = None,
) -> None:
    for name in dataset_names or EVALUATORS:
        EVALUATORS[name](data_directory)


if __name__ == "__main__":
    typer.run(main)
