"""inkgrade, RapidOCR and Tesseract on the same real pages: `python benchmarks/peer_speed.py DATA`.

Needs Linux, `pip install rapidocr` and the programs `tesseract` and `time`. Each is timed as a whole process
on one core, on images of the exam's booklets. CER is for the ten transcribed pages, which are among them.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import typer
from PIL import Image
from text_normalization import keep_letters_and_digits

from inkgrade.scans.files import Scan
from inkgrade.scans.pages import count_pages, load_page
from inkgrade.training.evaluation.error_rates import compute_error_rate

INKGRADE_COMMAND = (sys.executable, "-m", "inkgrade")
RAPIDOCR_SCRIPT = """
import json, sys
from rapidocr import RapidOCR
# Its direction classifier turns handwritten lines upside down, and these pages are upright.
settings = {"Global.use_cls": False, "Global.log_level": "error"}
engine = RapidOCR(params=settings | {"EngineConfig.onnxruntime.intra_op_num_threads": 1})
for file in sys.argv[1:]:
    print(json.dumps({"text": "\\n".join(engine(file).txts or ())}))
"""


class CommandMeasurement(NamedTuple):
    output: str
    seconds: float
    megabytes: float  # peak resident memory of its largest process


def measure_command(command: Sequence[str | Path], core_count: int = 1) -> CommandMeasurement:
    allowed_cores = sorted(os.sched_getaffinity(0))[:core_count]
    with tempfile.NamedTemporaryFile("r") as memory_file:
        start_time = time.perf_counter()
        output = subprocess.check_output(
            ["time", "-f", "%M", "-o", memory_file.name, *command],
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
            preexec_fn=lambda: os.sched_setaffinity(0, allowed_cores),
        )
        return CommandMeasurement(output, time.perf_counter() - start_time, int(memory_file.read()) / 1024)


def write_page_images(data_directory: Path, directory: Path, page_count: int) -> list[Path]:
    files = [Path(shutil.copy(file, directory)) for file in sorted(data_directory.glob("exam/pages/*.jpg"))]
    booklets = map(Scan, sorted(data_directory.glob("exam/booklets/*.pdf")))
    for scan, page in [(booklet, index + 1) for booklet in booklets for index in range(count_pages(booklet))]:
        if len(files) < page_count:
            files.append(directory / f"page-{len(files)}.jpg")
            Image.fromarray(load_page(scan, page)).save(files[-1], quality=85)
    return files


def main(
    data_directory: Path,
    page_count: Annotated[int, typer.Option("--pages")] = 50,
    peer_python: Annotated[
        str, typer.Option("--peer-python", help="The Python that has rapidocr.")
    ] = sys.executable,
) -> None:
    references = [file.read_text("utf-8") for file in sorted(data_directory.glob("exam/pages/*.txt"))]
    with tempfile.TemporaryDirectory() as directory:
        files = write_page_images(data_directory, Path(directory), page_count)
        list_path = Path(directory, "pages.txt")
        list_path.write_text("\n".join(map(str, files)))
        runs = {
            "inkgrade": measure_command(
                [*INKGRADE_COMMAND, "read", *files, "--format", "jsonl", "--workers", "1"]
            ),
            "Tesseract": measure_command(["tesseract", list_path, "stdout"]),
            "RapidOCR": measure_command([peer_python, "-c", RAPIDOCR_SCRIPT, *files]),
        }
    for name, run in runs.items():
        texts = (
            run.output.split("\f")
            if name == "Tesseract"
            else [json.loads(line)["text"] for line in run.output.splitlines()]
        )
        rate = compute_error_rate(zip(texts, references, strict=False), keep_letters_and_digits)
        seconds_per_page, time_ratio = run.seconds / len(files), run.seconds / runs["inkgrade"].seconds
        print(
            f"{name}: {seconds_per_page:.3f} s a page ({time_ratio:.1f}x), "
            f"{run.megabytes:.0f} MB, CER {rate:.1%}"
        )


if __name__ == "__main__":
    typer.run(main)
