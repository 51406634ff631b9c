"""Fine-tune the Telugu recognizer on 100 words of one writer, evaluate it on their others, and discard it.

python benchmarks/training_fine_tune.py DATA/te-words/test.parquet --minutes 5
"""

import shutil
import tempfile
from pathlib import Path

import pyarrow.parquet
import typer
from text_normalization import keep_letters_and_digits

import inkgrade
from inkgrade.models.card import SHIPPED_MODELS_DIRECTORY
from inkgrade.training.evaluation.error_rates import compute_error_rate

EXAMPLE_DIRECTORY = Path(__file__).parents[1] / "examples" / "telugu"


def measure_booklet_cer(model: Path) -> float:
    """The example booklets have other, synthetic writers, so their CER measures forgetting."""
    booklets, transcripts = (sorted(EXAMPLE_DIRECTORY.glob(f"*/*.{suffix}")) for suffix in ("pdf", "txt"))
    pairs = (
        ("\n".join(page.text for page in inkgrade.read(booklet, model=model)), transcript.read_text("utf-8"))
        for booklet, transcript in zip(booklets, transcripts, strict=True)
    )
    return compute_error_rate(pairs, keep_letters_and_digits)


def main(words_path: Path, minutes: float = 5) -> None:
    table = pyarrow.parquet.read_table(words_path)
    with tempfile.TemporaryDirectory() as directory:
        training_path, evaluation_path = Path(directory, "first.parquet"), Path(directory, "rest.parquet")
        pyarrow.parquet.write_table(table[:100], training_path)
        pyarrow.parquet.write_table(table[100:], evaluation_path)
        shipped = shutil.copytree(SHIPPED_MODELS_DIRECTORY / "telugu", Path(directory, "shipped"))
        result = inkgrade.train(
            training_path, Path(directory, "tuned"), start=shipped, minutes=minutes, threads=1
        )
        print(f"{result.held_out} held out: CER {result.before['CER']:.1%} to {result.measures['CER']:.1%}")
        for model in filter(None, (shipped, result.model)):
            metrics = inkgrade.evaluate(evaluation_path, model=model, unit="word").measures
            print(
                f"{model.name}: the other {len(table) - 100} words, CER {metrics['CER']:.2%}, "
                f"WER {metrics['WER']:.1%}; example booklets, CER {measure_booklet_cer(model):.1%}"
            )


if __name__ == "__main__":
    typer.run(main)
