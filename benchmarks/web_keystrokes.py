"""Mark the real exam's ten test booklets in the browser, as their teacher did, and count the keystrokes.

python benchmarks/web_keystrokes.py [--by booklet] [--graded EXAM]
"""

import argparse
import csv
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from exam_accuracy import TEST_STUDENTS
from playwright.sync_api import Page
from web_browser import LAPTOP_VIEWPORT, launch_chromium, start_server

from inkgrade.marking.key import read_key

EXAM_DIRECTORY = Path(__file__).parents[2] / "shared" / "data" / "exam"
STUDENTS = [f"Student_{number}" for number in TEST_STUDENTS]
SHORTCUT_BY_MARK = {None: "n", 0: "0", 0.5: "q", 1: "1", 1.5: "w", 2: "2"}
EXTRACTION_DOUBTS = (
    "It is not certain where",
    "may not be the whole answer",
    "more than once",
    "crossed out",
)


def read_teacher_marks() -> dict[tuple[str, str], float]:
    """Return the marks of attempted answers by (student, question). Choices are scored by the key."""
    correct_choices = {
        question.id: question.answers[0] for question in read_key(EXAM_DIRECTORY / "key.csv").questions
    }
    with (EXAM_DIRECTORY / "teacher.csv").open(newline="") as file:
        return {
            (row["student"], row["question"]): float(
                row["marks"] or row["choice"] == correct_choices[row["question"]]
            )
            for row in csv.DictReader(file)
            if row["student"] in STUDENTS and (row["marks"] or row["choice"])
        }


def create_exam(page: Page) -> None:
    page.get_by_label("Title").fill("ML")
    page.get_by_label("Language of the writing").select_option("en")
    page.get_by_role("button", name="Create the exam").click()
    with page.expect_navigation():
        page.get_by_label("Upload a key").set_input_files(EXAM_DIRECTORY / "key.csv")
    page.get_by_label("Choose files").set_input_files(
        [EXAM_DIRECTORY / "booklets" / f"{s}.pdf" for s in STUDENTS]
    )
    page.get_by_role("link", name=re.compile("Review .* answers")).wait_for(timeout=600_000)


def review_answers(page: Page, marks: dict[tuple[str, str], float]) -> Counter[str]:
    keystrokes: Counter[str] = Counter()
    while page.wait_for_selector("#answer, #done:not([data-working])") and page.locator("#answer").count():
        card = page.locator("#answer")
        answer_id, doubts = card.get_attribute("data-id"), page.locator("#proposal").inner_text()
        mark = marks.get(
            (page.locator("#answer-meta a").inner_text(), card.get_attribute("data-question") or "")
        )
        if card.locator(".full-pages").count():
            keystrokes["to scroll through the pages for a missing answer"] += 2
        elif any(doubt in doubts for doubt in EXTRACTION_DOUBTS) and not card.locator(".cropped").count():
            page.keyboard.press("p")
            page.wait_for_selector("dialog[open]")
            page.keyboard.press("p")
            keystrokes["to open and close the whole page"] += 2
        proposal = page.evaluate("document.querySelector('#marks .primary')?.dataset.marks")
        is_accepted = proposal == ("unattempted" if mark is None else str(mark))
        page.wait_for_timeout(int(page.get_attribute("#review", "data-reaction-time-ms")))
        page.keyboard.press("Enter" if is_accepted else SHORTCUT_BY_MARK[mark])
        keystrokes["to accept a proposal" if is_accepted else "to give another mark"] += 1
        page.wait_for_selector(f"#answer[data-id='{answer_id}']", state="detached")
    return keystrokes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--by", choices=["question", "booklet"], default="question")
    parser.add_argument("--graded", type=Path, help="an exam with these booklets already read; it is copied")
    arguments, marks = parser.parse_args(), read_teacher_marks()
    with tempfile.TemporaryDirectory() as temporary_directory:
        if arguments.graded:
            shutil.copytree(arguments.graded, temporary_directory, dirs_exist_ok=True)
        with start_server(Path(temporary_directory)) as url, launch_chromium() as browser:
            page = browser.new_page(viewport=LAPTOP_VIEWPORT)
            page.goto(url)
            if not arguments.graded:
                create_exam(page)
            page.goto(f"{page.url}review{'?booklet=0' * (arguments.by == 'booklet')}")
            keystrokes = review_answers(page, marks)
            page.get_by_role("link", name="See the results").click()
            with page.expect_download() as download:
                page.get_by_role("link", name="Register (CSV)").click()
            rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    for purpose, count in keystrokes.most_common():
        print(f"{count:4} {purpose}")
    print(f"Keystrokes a booklet: {keystrokes.total() / len(STUDENTS):.1f}")
    expected_totals = {
        name: sum(mark for (student, _), mark in marks.items() if student == name) for name in STUDENTS
    }
    differences = [abs(float(row["total"]) - expected_totals[row["student"]]) for row in rows]
    print(f"Totals equal to the teacher's: {differences.count(0)} of {len(differences)}.")
    print(f"Largest difference: {max(differences):g}.")


if __name__ == "__main__":
    main()
