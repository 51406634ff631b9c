"""The shipped glyph models on the real test files: `python benchmarks/glyph_accuracy.py DATA [MODEL...]`."""

import time
from pathlib import Path
from typing import Annotated

import cv2
import typer

from inkgrade.models.card import SHIPPED_MODELS_DIRECTORY
from inkgrade.reading.glyph.images import extract_glyph_foreground, normalize_glyph
from inkgrade.reading.glyph.recognizer import GlyphRecognizer
from inkgrade.training.data.glyph_augmentation import SOURCE_SIZE, redraw_with_stroke_width
from inkgrade.training.data.parquet import read_parquet_rows
from inkgrade.training.data.samples import decode_grayscale
from inkgrade.training.evaluation.classification_metrics import compute_classification_metrics

# language -> [(test sets, the value of --only, whether all glyphs are redrawn with one stroke width)]
TRIALS = {
    "pashto": [
        (["ps-letters"], "letters", False),
        (["fa-digits"], "digits", False),
        (["ps-digits"], "digits", False),
        (["ps-letters", "fa-digits"], None, False),
        (["ps-letters", "fa-digits"], None, True),
        (["ps-letters", "ps-digits"], None, False),
    ],
    "telugu": [
        (["te-symbols"], "letters", False),
        (["te-symbols"], None, False),
        (["te-digits"], "digits", False),
    ],
    "english": [(["en-digits"], "digits", False), (["en-digits"], None, False)],
}


def main(
    data_directory: Path,
    languages: Annotated[list[str] | None, typer.Argument(help="pashto, telugu, english")] = None,
):
    cv2.setNumThreads(0)
    for language in languages or TRIALS:
        for datasets, category, is_redrawn in TRIALS[language]:
            rows = [
                row for name in datasets for row in read_parquet_rows(data_directory / name / "test.parquet")
            ]
            glyphs = [extract_glyph_foreground(decode_grayscale(row["image"]["bytes"])) for row in rows]
            if is_redrawn:
                glyphs = [
                    redraw_with_stroke_width(normalize_glyph(glyph, SOURCE_SIZE), 4) for glyph in glyphs
                ]
            recognizer = GlyphRecognizer(SHIPPED_MODELS_DIRECTORY / f"{language}-glyphs", category)
            start_time = time.process_time()
            predicted = recognizer.predict_probabilities(glyphs)[0].argmax(axis=1)
            milliseconds = 1000 * (time.process_time() - start_time) / len(glyphs)
            metrics = compute_classification_metrics(
                [
                    (recognizer.card.alphabet[index], row["text"])
                    for index, row in zip(predicted, rows, strict=True)
                ]
            )
            print(
                f"{' + '.join(datasets)} ({len(rows)}), as {category or 'any'}{', redrawn' * is_redrawn}: "
                f"accuracy {metrics['accuracy']:.2%}, balanced {metrics['balanced accuracy']:.2%}, "
                f"{milliseconds:.2f} ms per image"
            )


if __name__ == "__main__":
    typer.run(main)
