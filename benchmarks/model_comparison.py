"""Compare the architectures, each trained on one thread.

python benchmarks/model_comparison.py glyphs DATA/ps-letters
python benchmarks/model_comparison.py lines DATA ASSETS line-ctc --minutes 6      # or quad-lstm
"""

import logging
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import cv2
import typer

import inkgrade
from inkgrade.models.card import GLYPH_NETWORKS
from inkgrade.models.loader import list_inference_files
from inkgrade.training.device import set_thread_count
from inkgrade.training.loop import train_network
from inkgrade.training.packaging.line_model import write_line_model
from inkgrade.training.recipes.line import build_telugu_config
from inkgrade.training.tasks.line import build_line_task

app = typer.Typer()


def print_result(title, dataset, model_directory, metric, unit):
    events = []  # (stage, CPU time) of each progress report
    result = inkgrade.evaluate(
        dataset,
        model=model_directory,
        unit=unit,
        progress=lambda stage, *_: events.append((stage, time.process_time())),
    )
    reading_times = [timestamp for stage, timestamp in events if stage.startswith("Reading")]
    milliseconds = 1000 * (reading_times[-1] - events[-len(reading_times) - 1][1]) / len(result.readings)
    size = sum((model_directory / name).stat().st_size for name in list_inference_files(model_directory))
    print(
        f"{title}: {metric} {result.measures[metric]:.1%}, {size / 1e6:.1f} MB, {milliseconds:.1f} ms each",
        flush=True,
    )


@app.command("glyphs")
def compare_glyph_models(dataset: Path, minutes: float = 1):
    presets = ({"recipe": "paper", "threads": 1}, {"minutes": minutes, "threads": 1})
    trials = [("classical", {}), *((name, preset) for name in GLYPH_NETWORKS for preset in presets)]
    for architecture, settings in trials:
        with tempfile.TemporaryDirectory() as directory:
            model = inkgrade.train(dataset, Path(directory, "model"), arch=architecture, **settings).model
            print_result(f"{architecture} {settings}", dataset, model, "accuracy", "glyph")


@app.command("lines")
def measure_line_architecture(
    data_directory: Path,
    assets_directory: Path,
    architecture: str,
    minutes: float = 6,
    runs_directory: Annotated[Path, typer.Option("--runs")] = Path("runs"),
):
    """Train from scratch, with the data and the language model of the shipped Telugu recognizer."""
    logging.basicConfig(level=logging.INFO)
    set_thread_count(1)
    cv2.setNumThreads(0)
    config = replace(build_telugu_config(data_directory, assets_directory), architecture=architecture)
    run_directory = runs_directory / f"compared-{architecture}"
    network = train_network(build_line_task(config), run_directory, minutes)
    write_line_model(network, config, run_directory / "model", "benchmarks/model_comparison.py")
    print_result(
        architecture, data_directory / "te-words/test.parquet", run_directory / "model", "CER", "word"
    )


if __name__ == "__main__":
    app()
