"""Grade the real exam and compare it with the teacher's record: `python benchmarks/exam_accuracy.py DATA`."""

import csv
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import correlation, fmean
from typing import Annotated, NamedTuple

import typer

import inkgrade
from inkgrade.marking.key import read_key

TEST_STUDENTS = (1, 5, 7, 17, 25, 29, 31, 35, 39, 49)
KNOWN_LABEL_ERROR = ("Student_27", "33")  # the record has a mark, but the student wrote nothing
BASELINE_MARK = 1.5
MARKED_BOOKLET_COUNT = 3


class LabeledAnswer(NamedTuple):
    row: dict[str, str]  # of answers.csv
    is_choice: bool
    letter: str
    mark: float | None  # the teacher's; None if not attempted


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def load_labeled_answers(exam_directory: Path, source_directory: Path) -> list[LabeledAnswer]:
    teacher_rows = {
        (row["student"], row["question"]): row for row in read_csv(source_directory / "teacher.csv")
    }
    teacher_rows.pop(KNOWN_LABEL_ERROR)
    questions = {question.id: question for question in read_key(source_directory / "key.csv").questions}
    answers = []
    for row in read_csv(exam_directory / "answers.csv"):
        question, teacher_row = (
            questions[row["question"]],
            teacher_rows.get((row["student"], row["question"])),
        )
        letter, mark = teacher_row["choice"] if teacher_row else "", None
        if teacher_row:
            mark = question.marks * (letter in question.answers) if letter else float(teacher_row["marks"])
        answers.append(LabeledAnswer(row, question.type == "choice", letter, mark))
    return answers


def print_proportion(name: str, outcomes: Sequence[bool]) -> None:
    print(f"{name}: {fmean(outcomes):.1%} ({sum(outcomes)} of {len(outcomes)})")


def get_proposed_mark(answer: LabeledAnswer) -> float:
    return float(answer.row["proposed"] or 0)


def print_accuracy(answers: list[LabeledAnswer]) -> None:
    choices = [answer for answer in answers if answer.is_choice and answer.mark is not None]
    written = [answer for answer in answers if not answer.is_choice and answer.mark is not None]
    print_proportion(
        "Choice letters read correctly", [answer.row["text"] == answer.letter for answer in choices]
    )
    print_proportion("Written answers found", [bool(answer.row["text"]) for answer in written])
    lost_count = sum(answer.row["status"] == "blank" for answer in answers if answer.mark)
    print(f"Credited answers reported as blank: {lost_count}")
    print_proportion(
        "Not attempted, reported as blank",
        [answer.row["status"] == "blank" for answer in answers if answer.mark is None],
    )
    print_proportion("Choices marked automatically", [answer.row["status"] == "auto" for answer in choices])
    print_proportion(
        "Written answers marked automatically", [answer.row["status"] == "auto" for answer in written]
    )
    automatic = [answer for answer in choices + written if answer.row["status"] == "auto"]
    print_proportion(
        "Automatic marks within half a mark",
        [abs(get_proposed_mark(answer) - (answer.mark or 0)) <= 0.5 for answer in automatic],
    )
    marks, scores = (
        [answer.mark or 0 for answer in written],
        [float(answer.row["score"] or 0) for answer in written],
    )
    print(f"Written marks, r: {correlation(list(map(get_proposed_mark, written)), marks):.2f}", end=" ")
    print(f"(unrounded: {correlation(scores, marks):.2f})")


def print_adaptation_error(
    exam_directory: Path, source_directory: Path, answers: list[LabeledAnswer]
) -> None:
    """Import the marks of each window of MARKED_BOOKLET_COUNT students, and evaluate the others."""
    students = list(dict.fromkeys(answer.row["student"] for answer in answers))
    errors, baseline_errors = [], []
    for start_index in range(len(students)):
        marked_students = (students * 2)[start_index : start_index + MARKED_BOOKLET_COUNT]
        exam_copy, table = (
            shutil.copytree(exam_directory, exam_directory.with_name(f"learning-{start_index}")),
            exam_directory.with_name("marks.csv"),
        )
        marked_answers = [
            answer
            for answer in answers
            if answer.row["student"] in marked_students and not answer.is_choice and answer.mark is not None
        ]
        lines = (
            f"{answer.row['student']},{answer.row['question']},{answer.mark}\n" for answer in marked_answers
        )
        table.write_text("student,question,marks\n" + "".join(lines), encoding="utf-8")
        inkgrade.grade(source_directory / "key.csv", table, out=exam_copy)
        adapted_answers = [
            answer for answer in load_labeled_answers(exam_copy, source_directory) if not answer.is_choice
        ]
        for student in set(students) - set(marked_students):
            student_answers = [answer for answer in adapted_answers if answer.row["student"] == student]
            marks = [answer.mark for answer in student_answers if answer.mark is not None]
            errors.append(abs(sum(map(get_proposed_mark, student_answers)) - sum(marks)))
            baseline_errors.append(abs(BASELINE_MARK * len(marks) - sum(marks)))
    print(f"After {MARKED_BOOKLET_COUNT} marked booklets, mean error of the others' written totals:", end=" ")
    print(f"{fmean(errors):.2f}, against {fmean(baseline_errors):.2f} for a flat {BASELINE_MARK}", end=" ")
    print(f"({fmean(errors) / fmean(baseline_errors) - 1:+.0%})")


def main(
    data_directory: Annotated[Path, typer.Argument(metavar="DATA")],
    development: Annotated[
        bool, typer.Option("--development", help="Use the 13 students outside the test split.")
    ] = False,
) -> None:
    source_directory = data_directory / "exam"
    booklets = [
        path
        for path in sorted(source_directory.glob("booklets/*.pdf"))
        if (int(path.stem.removeprefix("Student_")) in TEST_STUDENTS) != development
    ]
    with tempfile.TemporaryDirectory() as directory:
        exam_directory = Path(directory, "exam")
        inkgrade.grade(source_directory / "key.csv", *booklets, out=exam_directory, workers=None)
        answers = load_labeled_answers(exam_directory, source_directory)
        print_accuracy(answers)
        print_adaptation_error(exam_directory, source_directory, answers)


if __name__ == "__main__":
    typer.run(main)
