"""inkgrade's own speed and memory: `python benchmarks/reading_speed.py DATA`. Needs Linux."""

import os
import shutil
import tempfile
import time
from itertools import islice
from pathlib import Path
from random import Random
from typing import Annotated

import typer
from peer_speed import INKGRADE_COMMAND, measure_command

from inkgrade.models.card import SHIPPED_MODELS_DIRECTORY
from inkgrade.reading.line.recognizer import LineRecognizer
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import count_pages
from inkgrade.segmentation.lines import LineImage
from inkgrade.training.data.samplers import make_concatenating_sampler
from inkgrade.training.data.samples import TrainingSample, read_parquet_samples


def measure_commands(data_directory: Path, directory: Path, copy_count: int) -> None:
    booklets, key = data_directory / "exam/booklets", data_directory / "exam/key.csv"
    page_count = sum(count_pages(Scan(file)) for file in booklets.iterdir())
    print(f"--help: {min(measure_command([*INKGRADE_COMMAND, '--help']).seconds for _ in range(3)):.2f} s")
    cold_start = measure_command([*INKGRADE_COMMAND, "read", data_directory / "exam/pages/Student_7_p2.jpg"])
    print(f"One page from a cold start: {cold_start.seconds:.2f} s")
    one_worker = measure_command([*INKGRADE_COMMAND, "read", booklets, "--workers", "1"])
    print(
        f"read, {page_count} PDF pages, one worker: "
        f"{one_worker.seconds / page_count:.3f} s a page, {one_worker.megabytes:.0f} MB"
    )
    two_workers = measure_command([*INKGRADE_COMMAND, "read", booklets, "--workers", "2"], core_count=2)
    print(
        f"Two workers: {one_worker.seconds / two_workers.seconds:.2f}x, {two_workers.megabytes:.0f} MB each"
    )
    grade = measure_command(
        [*INKGRADE_COMMAND, "grade", key, booklets, "-o", directory / "exam", "--workers", "1"]
    )
    print(f"grade: {grade.seconds / one_worker.seconds:.2f}x the time of read, {grade.megabytes:.0f} MB")
    if copy_count:
        for copy in range(copy_count):
            shutil.copytree(booklets, directory / "many" / str(copy), copy_function=os.symlink)
        large_run = measure_command(
            [*INKGRADE_COMMAND, "read", directory / "many", "--workers", "2"], core_count=2
        )
        speed_up = one_worker.seconds * copy_count / large_run.seconds
        print(
            f"{page_count * copy_count} pages, two workers: "
            f"{speed_up:.2f}x, {large_run.megabytes:.0f} MB each"
        )


def measure_lines(data_directory: Path) -> None:
    def load_samples(filename: str) -> list[TrainingSample]:
        return list(islice(read_parquet_samples(data_directory / filename), 150))

    telugu_sampler, random = make_concatenating_sampler(load_samples("te-words/test.parquet"), 7), Random(0)
    samples_by_model = {
        "english": load_samples("en-lines/test.parquet"),
        "telugu": [telugu_sampler(random) for _ in range(150)],
        "pashto": load_samples("ps-lines/test.parquet"),
    }
    for name, samples in samples_by_model.items():
        recognizer, start_time = LineRecognizer(SHIPPED_MODELS_DIRECTORY / name), time.perf_counter()
        for sample in samples:
            recognizer.recognize_line(LineImage.from_crop(sample.foreground))
        seconds_per_line, mean_length = (
            (time.perf_counter() - start_time) / len(samples),
            sum(len(sample.text) for sample in samples) / len(samples),
        )
        print(
            f"A line of {name}, of {mean_length:.0f} characters on average: {1000 * seconds_per_line:.1f} ms"
        )


def main(
    data_directory: Path,
    copy_count: Annotated[
        int, typer.Option("--copies", help="Also read this many copies of the booklets.")
    ] = 0,
) -> None:
    with tempfile.TemporaryDirectory() as directory:
        measure_commands(data_directory.resolve(), Path(directory), copy_count)
    measure_lines(data_directory)


if __name__ == "__main__":
    typer.run(main)
