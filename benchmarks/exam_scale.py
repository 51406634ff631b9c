"""Time the operations on a large exam of synthetic typed answers.

python benchmarks/exam_scale.py [--booklets 5000]
"""

import argparse
import csv
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import inkgrade
from inkgrade.exam import booklets, checks, decisions, keys, results, review
from inkgrade.exam.background import Background
from inkgrade.exam.pipeline import process
from inkgrade.exam.statistics import statistics as compute_class_statistics
from inkgrade.exam.store import ConflictError, open_exam
from inkgrade.marking.key import read_key

MODEL_ANSWER = "Green plants use sunlight to make food from water and carbon dioxide and they release oxygen"
NOISE_WORDS = "the leaves roots take air soil energy sugar is called process by in with of not heat grow"
QUESTION_TYPES = ["choice"] * 20 + ["number"] * 10 + ["text"] * 2 + ["manual"] * 3
GRADER_COUNT = 8
ANSWERS_PER_GRADER = 40


def write_key(path: Path, choice: str = "B", model_answer: str = MODEL_ANSWER) -> None:
    """`choice` and `model_answer` are the key of the first choice question and the first text question."""
    answers = {"choice": "B", "number": "100", "text": MODEL_ANSWER, "manual": ""}
    rows = [[number, kind, 2, answers[kind]] for number, kind in enumerate(QUESTION_TYPES, 1)]
    rows[0][3], rows[QUESTION_TYPES.index("text")][3] = choice, model_answer
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["question", "type", "marks", "answer"], *rows])


def write_answers(path: Path, student_count: int) -> None:
    generator = random.Random(0)

    def generate_answer(kind: str) -> str:
        if kind in ("choice", "number"):
            return generator.choice("ABBBCD" if kind == "choice" else ["100", "100", "50", "212"])
        error_rate = generator.random()
        return " ".join(
            generator.choice(NOISE_WORDS.split()) if generator.random() < error_rate else word
            for word in MODEL_ANSWER.split()
        )

    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["student", "question", "answer"])
        for student in range(student_count):
            for number, kind in enumerate(QUESTION_TYPES, 1):
                writer.writerow([f"{student:05}", number, generate_answer(kind)])


@contextmanager
def print_duration(label: str) -> Iterator[None]:
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    yield
    wall_seconds, cpu_seconds = time.perf_counter() - wall_start, time.process_time() - cpu_start
    print(f"{label:58} {wall_seconds:7.3f} s, CPU {cpu_seconds:7.3f} s", flush=True)


def simulate_grader(
    directory: Path, grader_index: int, background: Background | None
) -> list[tuple[float, float]]:
    """Return the wall and CPU seconds of each request, which saves a mark and loads the next answer."""
    question_id = str(QUESTION_TYPES.index("text") + 1 + grader_index % 5)
    durations: list[tuple[float, float]] = []
    with open_exam(directory) as exam:
        answers = review.queue(exam, question=question_id, limit=GRADER_COUNT)[-1:]
    while answers and len(durations) < ANSWERS_PER_GRADER:
        wall_start, cpu_start = time.perf_counter(), time.thread_time()
        with open_exam(directory) as exam:
            with suppress(ConflictError):
                decisions.decide(exam, answers[0].id, 1, answers[0].version, f"grader {grader_index}")
            answers = review.queue(exam, question=question_id)
        durations.append((time.perf_counter() - wall_start, time.thread_time() - cpu_start))
        if background:
            background.wake()
            time.sleep(0.2)  # much less than a person needs to read an answer
    return durations


def print_percentile(label: str, durations: list[tuple[float, float]]) -> None:
    wall_ms, cpu_ms = (
        1000 * statistics.quantiles(column, n=20)[-1] for column in zip(*durations, strict=True)
    )
    print(
        f"{label:58} {wall_ms:6.1f} ms, CPU {cpu_ms:6.1f} ms (95th percentile of {len(durations)})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--booklets", type=int, default=5000)
    booklet_count = parser.parse_args().booklets
    longer_answer = f"{MODEL_ANSWER} in their leaves"
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory)
        key_path, answers_path, directory = root / "key.csv", root / "answers.csv", root / "exam"
        write_key(key_path)
        write_answers(answers_path, booklet_count)
        with print_duration(f"First run: {booklet_count} booklets of {len(QUESTION_TYPES)} answers"):
            inkgrade.grade(key_path, answers_path, out=directory)
        with open_exam(directory) as exam:
            for label, model_answer in (("a choice", MODEL_ANSWER), ("a model answer", longer_answer)):
                write_key(key_path, "C", model_answer)
                with print_duration(f"Edit {label}, and score again"):
                    keys.set_key(exam, read_key(key_path))
                    process(exam)
            for function in (
                results.write_tables,
                checks.summary,
                booklets.booklets,
                compute_class_statistics,
            ):
                with print_duration(function.__name__):
                    function(exam)
            answer = review.queue(exam)[0]
            with print_duration("Correct a transcript"):
                decisions.correct_transcript(exam, answer.id, "Plants make food", answer.version)
            process(exam)
        write_key(key_path, "D", longer_answer)
        with print_duration("`grade` after editing a choice, with its tables"):
            inkgrade.grade(key_path, answers_path, out=directory)
        print_percentile("Save a mark, load the next: one grader", simulate_grader(directory, 0, None))
        background = Background(directory)
        with ThreadPoolExecutor(GRADER_COUNT) as pool:
            runs = list(
                pool.map(lambda index: simulate_grader(directory, index, background), range(GRADER_COUNT))
            )
        background.stop()
        durations = [duration for run in runs for duration in run]
        print_percentile(f"The same: {GRADER_COUNT} graders, during background scoring", durations)


if __name__ == "__main__":
    main()
