"""CPU time of each feature through each interface: `python benchmarks/feature_speed.py DATA`.

Times are CPU seconds, and those of the command line include Python's start-up. The inputs are real.
"""

import io
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import typer
from peer_speed import INKGRADE_COMMAND

import inkgrade
from inkgrade.exam.shelf import Shelf
from inkgrade.export.transcript_files import write_transcripts
from inkgrade.scans.files import find_scans
from inkgrade.training.data.parquet import read_parquet_rows
from inkgrade.web.app import create_app


def measure_cpu_seconds(job):
    before = sum(os.times()[:4])
    job()
    return f"{sum(os.times()[:4]) - before:.2f}"


def make_command_job(*arguments):
    return lambda: subprocess.run([*INKGRADE_COMMAND, *map(str, arguments)], capture_output=True, check=True)


def print_row(title, *jobs):
    print(
        f"| {title} | " + " | ".join(measure_cpu_seconds(job) if job else "" for job in jobs) + " |",
        flush=True,
    )


class WebClient:
    def __init__(self, directory):
        self.client = create_app(Shelf(directory, workers=1), grader_name="benchmark").test_client()

    def make_get_job(self, url):
        return lambda: self._check_response(self.client.get(url))

    def make_post_job(self, url, directory, **fields):
        files = [(io.BytesIO(file.read_bytes()), file.name) for file in directory.iterdir()]
        return lambda: self._check_response(self.client.post(url, data={"files": files, **fields}))

    @staticmethod
    def _check_response(response):
        assert response.status_code == 200 and response.data, response.status


def measure_pages(web_client, directory, output_directory, words):
    count = len(list(directory.iterdir()))
    print_row(
        f"identify, {count} pages",
        make_command_job("identify", directory),
        lambda: list(inkgrade.identify(directory)),
        web_client.make_post_job("/api/identify", directory),
    )
    recognized_pages = []
    print_row(
        f"read, {count} pages",
        make_command_job("read", directory, "--workers", 1),
        lambda: recognized_pages.extend(inkgrade.read(directory)),
        web_client.make_post_job("/api/read", directory),
    )
    print_row(
        f"read with 88,000 words, {count} pages",
        None,
        lambda: list(inkgrade.read(directory, words=words)),
        None,
    )
    for output_format in ("alto", "page", "hocr", "pdf", "overlay"):
        files = write_transcripts(
            iter(recognized_pages), find_scans([directory]), output_format, output_directory / output_format
        )
        print_row(f"write {output_format}, {count} pages", None, lambda files=files: list(files), None)


def measure_glyphs(web_client, directory):
    print_row(
        f"read --as glyph, {len(list(directory.iterdir()))} images",
        make_command_job("read", directory, "--as", "glyph", "--lang", "ps", "--workers", 1),
        lambda: list(inkgrade.read(directory, unit="glyph", lang="ps")),
        web_client.make_post_job("/api/read", directory, **{"as": "glyph", "lang": "ps"}),
    )


def measure_exports(web_client, exam, count):
    for export_format, url in (("xlsx", "marks.xlsx"), ("pdf", "marked.zip")):
        print_row(
            f"export {export_format}, {count} booklets",
            make_command_job("export", exam, "--to", export_format),
            lambda to=export_format: inkgrade.export_exam(exam, to),
            web_client.make_get_job(f"/exams/{exam.name}/{url}"),
        )


def main(data_directory: Path) -> None:
    print("| | Command | Python | Web |\n|---|---|---|---|")
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        web_client, letters = (
            WebClient(root / "exams"),
            list(read_parquet_rows(data_directory / "ps-letters/train.parquet")),
        )
        for page_count, glyph_count, booklet_count, prompt_count in ((1, 1, 1, 40), (14, 100, 8, 2000)):
            directory = root / str(page_count)
            for name in ("pages", "glyphs"):
                (directory / name).mkdir(parents=True)
            for number, file in enumerate(
                islice(cycle(sorted(data_directory.glob("pages/messy-english/*.webp"))), page_count)
            ):
                shutil.copy(file, directory / f"pages/{number}.webp")
            for number, letter in enumerate(letters[:glyph_count]):
                (directory / f"glyphs/{number}.png").write_bytes(letter["image"]["bytes"])
            measure_pages(web_client, directory / "pages", directory, data_directory / "text/te-words.txt")
            measure_glyphs(web_client, directory / "glyphs")
            exam, scans = (
                root / f"exams/of-{booklet_count}",
                sorted(data_directory.glob("exam/booklets/*.pdf"))[:booklet_count],
            )
            inkgrade.grade(data_directory / "exam/key.csv", *scans, out=exam)
            measure_exports(web_client, exam, booklet_count)
            words = (data_directory / "text/te-words.txt").read_text("utf-8").split()[:prompt_count]
            (prompts_path := directory / "prompts.txt").write_text("\n".join(words), "utf-8")
            print_row(
                f"sheet, {prompt_count} prompts",
                make_command_job("sheet", prompts_path, "-o", directory / "a.pdf"),
                partial(inkgrade.sheet, words, directory / "b.pdf"),
                None,
            )


if __name__ == "__main__":
    typer.run(main)
