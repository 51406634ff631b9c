"""Kill `inkgrade grade` at random times, and check that nothing is lost.

    python benchmarks/exam_kills.py [--kills 50]

Each round creates an exam from the example's booklets and a table of typed answers, kills three runs, and
lets a fourth finish. Marks are given between the runs. The tables must equal those of an uninterrupted run.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from inkgrade.exam import review
from inkgrade.exam.booklets import booklets
from inkgrade.exam.decisions import decide
from inkgrade.exam.exports import export_exam
from inkgrade.exam.store import is_exam, open_exam

EXAMPLE_DIRECTORY = Path(__file__).parents[1] / "examples" / "telugu"
KILLS_PER_EXAM = 3
# The file is inspected directly, independently of the code under test.
UNFINISHED_STAGE_QUERIES = {
    "adding files": "SELECT count(*) = 0 FROM file WHERE kind = 'table'",
    "reading": "SELECT 1 FROM page WHERE state = 'unread'",
    "extracting answers": "SELECT 1 FROM booklet WHERE cut != revision",
    "scoring": "SELECT 1 FROM booklet WHERE NOT tallied",
}
STUDENTS_TO_MARK = ("anitha", "typed 0", "typed 1")


def run_grade(answers_path: Path, directory: Path, timeout_seconds: float | None) -> bool:
    """Return whether the run finished. It is killed without warning after `timeout_seconds`."""
    inputs = EXAMPLE_DIRECTORY / "key.csv", EXAMPLE_DIRECTORY / "booklets", answers_path
    command = [sys.executable, "-m", "inkgrade", "grade", *map(str, inputs), "-o", str(directory)]
    try:
        subprocess.run([*command, "--workers", "1"], capture_output=True, timeout=timeout_seconds, check=True)
    except subprocess.TimeoutExpired:
        return False
    return True


def verify_and_mark_exam(directory: Path, marked_students: set[str]) -> str:
    """Check the earlier marks, add new ones to `marked_students`, and return the last run's stage."""
    with open_exam(directory) as exam:
        database = exam.database
        assert database.fetch_value("PRAGMA integrity_check") == "ok"
        assert all((directory / path).is_file() for path in database.fetch_column("SELECT stored FROM file"))
        stages = (name for name, sql in UNFINISHED_STAGE_QUERIES.items() if database.fetch_value(sql))
        stage = next(stages, "writing tables")
        booklet_ids = {booklet.student: booklet.id for booklet in booklets(exam)}
        assert marked_students <= booklet_ids.keys()
        for student in booklet_ids.keys() & STUDENTS_TO_MARK:
            answer = review.booklet_answers(exam, booklet_ids[student])[0]
            assert answer.decided == (student in marked_students)
            decide(exam, answer.id, 0.5, answer.version)
            marked_students.add(student)
    return stage


def export_results(directory: Path, marked_students: set[str]) -> tuple[bytes, bytes, int]:
    """Return answers.csv, marks.csv and the page count."""
    verify_and_mark_exam(directory, marked_students)
    export_exam(directory)
    with open_exam(directory) as exam:
        page_count = sum(booklet.pages for booklet in booklets(exam))
    return (directory / "answers.csv").read_bytes(), (directory / "marks.csv").read_bytes(), page_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    min_kills, generator, round_count = parser.parse_args().kills, random.Random(0), 0
    kills_by_stage: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory)
        answers_path = root / "typed.csv"
        rows = [
            f"typed {student},{question},{generator.choice('ABC')},{'1' if question == 3 else ''}"
            for student in range(300)
            for question in (1, 2, 3)
        ]
        answers_path.write_text("\n".join(["student,question,answer,marks", *rows]))
        start_time = time.perf_counter()
        run_grade(answers_path, root / "reference", None)
        full_seconds = time.perf_counter() - start_time
        expected = export_results(root / "reference", set())
        while kills_by_stage.total() < min_kills:
            round_count += 1
            directory, marked_students = root / str(round_count), set[str]()
            for run_number in range(1, KILLS_PER_EXAM + 1):
                # Each run has less work left than the previous one.
                timeout_seconds = generator.uniform(0.2, 1.0) * full_seconds / run_number**0.5
                if not run_grade(answers_path, directory, timeout_seconds):
                    stage = (
                        verify_and_mark_exam(directory, marked_students) if is_exam(directory) else "starting"
                    )
                    kills_by_stage[stage] += 1
            run_grade(answers_path, directory, None)
            assert export_results(directory, marked_students) == expected, f"round {round_count} differs"
    print(
        f"{kills_by_stage.total()} kills in {round_count} exams: no mark or page was lost, no table differed."
    )
    print("Killed while", ", ".join(f"{stage}: {count}" for stage, count in kills_by_stage.most_common()))


if __name__ == "__main__":
    main()
