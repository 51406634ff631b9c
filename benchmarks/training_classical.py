"""Each classical classifier, with and without clusters: `python benchmarks/training_classical.py DATASET`."""

import tempfile
import time
from pathlib import Path

import typer

import inkgrade

TRIALS = [
    {"classifier": classifier, **clusters}
    for classifier in ("svm", "logistic", "knn")
    for clusters in ({}, {"clusters": 0})
]


def main(dataset: Path) -> None:
    for settings in TRIALS:
        with tempfile.TemporaryDirectory() as directory:
            start_time = time.process_time()
            model = inkgrade.train(dataset, Path(directory, "model"), arch="classical", **settings).model
            seconds = time.process_time() - start_time
            megabytes = sum(path.stat().st_size for path in model.iterdir()) / 1e6
            result = inkgrade.evaluate(dataset, model=model)
        metrics = ", ".join(f"{name} {result.measures[name]:.2%}" for name in ("F1", "one-vs-one ROC AUC"))
        print(f"{settings}: {metrics} on {len(result.readings)}; {seconds:.0f} s of CPU, {megabytes:.1f} MB")


if __name__ == "__main__":
    typer.run(main)
