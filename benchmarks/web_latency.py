"""Time the review screen in a browser, from the keystroke that gives a mark to the next answer's image.

python benchmarks/web_latency.py [--booklets 5000 --graders 8]

The answers are synthetic. Each booklet has a PDF page of its own, so no image is cached in advance.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from exam_scale import QUESTION_TYPES, write_answers, write_key
from web_browser import LAPTOP_VIEWPORT, launch_chromium, start_server

import inkgrade
from inkgrade.exam.store import open_exam
from inkgrade.web.accounts import AccountStore

SCAN_PATH = Path(__file__).parents[1] / "examples" / "telugu" / "booklets" / "anitha.pdf"
DURATION_SECONDS = 25
PASSWORD = "benchmark"
# Runs in the page. It gives a mark after each pause, and waits for the frame that shows the next image.
GRADER_SCRIPT = """async ([seconds, pause]) => {
  const times = [], end = performance.now() + 1000 * seconds, card = document.getElementById("card");
  const decodeImages = () => Promise.all([...card.querySelectorAll("img")].map((image) => image.decode()));
  await decodeImages();
  while (performance.now() < end) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * pause * (0.5 + Math.random())));
    const cardReplaced = new Promise((resolve) => {
      new MutationObserver(resolve).observe(card, { childList: true });
    });
    const start = performance.now();
    for (const key of ["012"[times.length % 3], "Enter"]) {
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    }
    await cardReplaced.then(decodeImages);
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - start);
    const error = document.getElementById("error");
    if (!error.hidden) throw new Error(error.textContent);
  }
  const saves = performance.getEntriesByType("resource").filter((entry) => entry.name.endsWith("/mark"));
  return [times, saves.map((entry) => entry.responseEnd - entry.startTime)];
}"""


def create_exam(temporary_directory: Path, booklet_count: int) -> Path:
    """Grade typed answers and attach a page region to each, which avoids reading 5,000 pages."""
    key, table, directory = (temporary_directory / name for name in ("key.csv", "answers.csv", "exam"))
    write_key(key)
    write_answers(table, booklet_count)
    inkgrade.grade(key, table, out=directory)
    scan = shutil.copy(SCAN_PATH, temporary_directory)
    with open_exam(directory) as exam, exam.write_transaction():
        for booklet in exam.database.fetch_column("SELECT id FROM booklet"):
            name = f"originals/{booklet}.pdf"
            os.link(scan, directory / name)
            file = exam.database.insert("file", kind="scan", name=name, leaf=name, sha256=name, stored=name)
            page = exam.database.insert(
                "page", file=file, number=1, booklet=booklet, state="read", confidence=0.9
            )
            exam.database.execute(
                "UPDATE answer SET attempts = json_set(attempts, '$[0].regions', json(?)) WHERE booklet = ?",
                *(json.dumps([{"page": page, "box": [100, 850, 1550, 1200]}]), booklet),
            )
    return directory


def measure_latency(booklet_count: int, grader_count: int, pause_seconds: float) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = create_exam(Path(temporary_directory), booklet_count)
        for number in range(grader_count):
            AccountStore(directory).add_grader(f"grader {number}", PASSWORD)
        with start_server(directory) as url, launch_chromium() as browser:
            pages = [browser.new_page(viewport=LAPTOP_VIEWPORT) for _ in range(grader_count)]
            for number, page in enumerate(pages):
                page.request.post(
                    f"{url}sign-in",
                    form={"name": f"grader {number}", "password": PASSWORD},
                    max_redirects=0,
                )
                # Text questions, so that every mark triggers rescoring in the background.
                page.goto(f"{url}exams/exam/review?question={QUESTION_TYPES.index('text') + 1 + number % 2}")
            for page in pages:
                page.evaluate(
                    f"(settings) => {{ window.times = ({GRADER_SCRIPT})(settings) }}",
                    [DURATION_SECONDS, pause_seconds],
                )
            times_by_grader = [page.evaluate("window.times") for page in pages]
    print(
        f"{booklet_count} booklets, {grader_count} marking at once, each a mark every {pause_seconds:g} s",
        flush=True,
    )
    for label, all_series in zip(
        ("Keystroke to next image", "Of which saving"), zip(*times_by_grader, strict=True), strict=True
    ):
        times = [time for series in all_series for time in series]
        percentile_95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
        print(
            f"  {label}: median {statistics.median(times):.0f} ms, "
            f"95% within {percentile_95:.0f} ms, of {len(times)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--booklets", type=int)
    parser.add_argument("--graders", type=int, default=1)
    parser.add_argument(
        "--pause", type=float, default=2.0, help="mean seconds that a grader looks at an answer"
    )
    arguments = parser.parse_args()
    if arguments.booklets:
        measure_latency(arguments.booklets, arguments.graders, arguments.pause)
    else:
        measure_latency(60, 1, 0.6)
        measure_latency(5000, 8, 2.0)


if __name__ == "__main__":
    main()
