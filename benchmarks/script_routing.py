"""The probability given to scripts with no recognizer on pages of real writing, and the time per line.

    python benchmarks/script_routing.py DATA [--model MODEL] [--final]

Where there are no real pages, a page is three real lines, or three rows of five real words of one source.
"""

import time
from collections import defaultdict
from itertools import islice
from pathlib import Path
from random import Random

import cv2
import numpy as np
import typer

from inkgrade.preprocessing.binarization import extract_crop_foreground
from inkgrade.reading.identifier import (
    NOT_UPRIGHT,
    READABLE_SCRIPTS,
    SCRIPT_NAMES,
    SHIPPED_IDENTIFIER_DIRECTORY,
    ScriptIdentifier,
    select_script,
)
from inkgrade.reading.line.normalization import normalize_line
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import count_pages, load_page
from inkgrade.segmentation.network_segmenter import NetworkSegmenter
from inkgrade.training.data.parquet import read_parquet_rows
from inkgrade.training.data.samples import decode_grayscale
from inkgrade.training.recipes.script_sources import HELD_OUT_STUDENTS, load_real_words


def main(
    data: Path,
    model: Path = SHIPPED_IDENTIFIER_DIRECTORY,
    final: bool = False,
    turns: bool = False,
    words: bool = False,
):
    """--final adds the test splits, --turns rotated booklets, and --words pages made of real words."""
    cv2.setNumThreads(0)
    identifier = ScriptIdentifier(model)
    print("pages, correct, refused, then min, median and max of P(top unsupported script) and P(rotated)")
    images = [
        load_page(scan, page + 1)
        for scan in (Scan(data / f"exam/booklets/{student}.pdf") for student in HELD_OUT_STUDENTS)
        for page in range(count_pages(scan))
    ]
    for rotation in (0, 2) if turns else (0,):
        pages = [
            [np.rot90(line.foreground, rotation) for line in NetworkSegmenter().segment_page(image).lines]
            for image in images[:: 3 if rotation else 1]
        ]
        print_routing(identifier, f"unseen students, rotation {rotation}", "Latn", pages)
    print_routing(
        identifier, "IAM validation", "Latn", group_into_pages(load_crops(data / "en-lines/val.parquet", 240))
    )
    if final:
        print_routing(
            identifier,
            "KPTI test book",
            "Arab",
            group_into_pages(load_crops(data / "ps-lines/test.parquet", 240)),
        )
        telugu = load_crops(data / "te-words/test.parquet", 200)
        print_routing(identifier, "Telugu test writer", "Telu", compose_pages(telugu))
        print_routing(identifier, "Telugu test writer, words", "Telu", [[word] for word in telugu])
    if words:
        by_source = defaultdict(list)
        for word in load_real_words(data):
            by_source[word.script, word.mode, word.source].append(word.foreground)
        for (script, mode, source), foregrounds in sorted(by_source.items()):
            if len(foregrounds) >= 80:
                print_routing(identifier, f"{script} {mode} {source}", script, compose_pages(foregrounds))


def load_crops(path, max_count):
    return [
        extract_crop_foreground(decode_grayscale(row["image"]["bytes"]))
        for row in islice(read_parquet_rows(path), max_count)
    ]


def group_into_pages(lines):
    return [lines[start : start + 3] for start in range(0, len(lines) - 2, 3)]


def compose_pages(words):
    random = Random(0)
    return group_into_pages(
        [
            np.hstack([normalize_line(word, 64).foreground for word in random.sample(words, 5)])
            for _ in range(60)
        ]
    )


def print_routing(identifier, title, script, pages):
    """Classify each page from its three lines with the most foreground pixels."""
    pages = [sorted(lines, key=np.count_nonzero)[-3:] for lines in pages if lines]
    start_time = time.process_time()
    votes = [list(map(identifier.compute_votes, lines)) for lines in pages]
    milliseconds = 1000 * (time.process_time() - start_time) / sum(map(len, pages))
    page_probabilities = [
        probabilities for page in votes if (probabilities := identifier.compute_probabilities(page))
    ]
    refused_count = sum(identifier.find_unsupported_script(page) is not None for page in votes)
    correct_count = sum(select_script(probabilities)[0] == script for probabilities in page_probabilities)
    unsupported_probabilities = [
        max(probabilities[other] for other in SCRIPT_NAMES if other not in READABLE_SCRIPTS)
        for probabilities in page_probabilities
    ]
    rotated_probabilities = [probabilities[NOT_UPRIGHT] for probabilities in page_probabilities]
    quantiles = (
        np.quantile(values, (0, 0.5, 1)).round(2)
        for values in (unsupported_probabilities, rotated_probabilities)
    )
    print(
        f"{title:32} {len(page_probabilities):4} {correct_count:4} {refused_count:4}",
        *quantiles,
        f"{milliseconds:.1f} ms per line",
        flush=True,
    )


if __name__ == "__main__":
    typer.run(main)
