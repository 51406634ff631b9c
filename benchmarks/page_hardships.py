"""CER on real ink with simulated degradations: `python benchmarks/page_hardships.py DATA`.

Telugu pages are composed from real single words. English ones are the exam's.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer
from text_normalization import keep_letters_and_digits

from inkgrade.common.pixels import ImageArray
from inkgrade.reading.line.normalization import normalize_line
from inkgrade.reading.options import ReadOptions
from inkgrade.reading.page import read_page
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page
from inkgrade.training.data.samples import read_parquet_samples
from inkgrade.training.evaluation.error_rates import compute_error_rate

WORD_HEIGHT, LINE_SPACING, WORDS_PER_PAGE = 96, 84, 66


def compose_telugu_pages(path: Path) -> Iterator[tuple[ImageArray, str]]:
    """Lines are tight enough for subscripts to touch the line below, and each has its own slope."""
    words, rng = list(read_parquet_samples(path))[: 3 * WORDS_PER_PAGE], np.random.default_rng(0)
    for start in range(0, len(words), WORDS_PER_PAGE):
        canvas, x, row, slope = np.zeros((2600, 1900), np.uint8), 120, 0, 0.02
        for word in words[start : start + WORDS_PER_PAGE]:
            crop = normalize_line(word.foreground, WORD_HEIGHT).foreground
            if x + crop.shape[1] > 1800:
                x, row, slope = 120, row + 1, slope + rng.normal(0, 0.006)
            y = round(200 + row * LINE_SPACING + slope * x + rng.normal(0, 3))
            patch = canvas[y : y + WORD_HEIGHT, x : x + crop.shape[1]]
            np.maximum(patch, crop, out=patch)
            x += crop.shape[1] + rng.integers(5, 30)
        image = (248 - canvas[..., None] * np.array([0.85, 0.8, 0.5])).astype(np.uint8)
        yield image, " ".join(word.text for word in words[start : start + WORDS_PER_PAGE])


def add_rules(page: ImageArray, add_vertical: bool = False) -> ImageArray:
    rules = np.full_like(page, 255)
    height, width = page.shape[:2]
    for position in range(90, height, height // 32):
        cv2.line(rules, (0, position), (width, position + 12), (135, 150, 185), 2, cv2.LINE_AA)
        if add_vertical:
            cv2.line(rules, (position, 0), (position - 17, height), (135, 150, 185), 2, cv2.LINE_AA)
    return np.minimum(page, rules)


def add_copybook_rules(page: ImageArray) -> ImageArray:
    """Draw two blue rules between two red ones for each row."""
    rules = np.full_like(page, 255)
    height, width = page.shape[:2]
    for top in range(90, height, height // 22):
        for step, color in enumerate(((225, 140, 150), (135, 150, 185), (135, 150, 185), (225, 140, 150))):
            position = top + step * height // 96
            cv2.line(rules, (0, position), (width, position + 12), color, 2, cv2.LINE_AA)
    return np.minimum(page, rules)


def simulate_photo(page: ImageArray) -> ImageArray:
    """Apply page curl, perspective on a textured background, a shadow, blur, noise and JPEG compression."""
    rng, (height, width) = np.random.default_rng(0), page.shape[:2]
    y, x = np.mgrid[:height, :width].astype(np.float32)
    curl = 0.012 * height * np.sin(2.6 * x / width) * (1 - 1.5 * y / height)
    page = cv2.remap(page, x, y + curl, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    page_corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    homography = cv2.getPerspectiveTransform(
        page_corners, np.float32([[230, 170], [1560, 230], [1700, 2290], [90, 2210]])
    )
    background = (
        cv2.resize(rng.uniform(0.45, 1, (200, 20)), (1800, 2400))[..., None] * (150, 105, 70)
    ).astype(np.uint8)
    photo = cv2.warpPerspective(page, homography, (1800, 2400), background, borderMode=cv2.BORDER_TRANSPARENT)
    y, x = np.ogrid[:2400, :1800]
    illumination = (0.74 - 0.16 * np.tanh((x + y - 2600) / 90))[..., None] * (1, 0.95, 0.86)
    photo = cv2.GaussianBlur(photo * illumination, (0, 0), 0.9) + rng.normal(0, 3, (2400, 1800, 1))
    jpeg = cv2.imencode(".jpg", photo.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR)


DEGRADATIONS: dict[str, Callable[[ImageArray], ImageArray]] = {
    "plain": lambda page: page,
    "ruled": add_rules,
    "squared": lambda page: add_rules(page, add_vertical=True),
    "four-line": add_copybook_rules,
    "photographed": simulate_photo,
    "ruled and photographed": lambda page: simulate_photo(add_rules(page)),
    "turned 90": np.rot90,
    "turned 180": lambda page: np.rot90(page, 2),
}


def recognize_text(image: ImageArray) -> str:
    return read_page(image, "", 1, ReadOptions()).text


def main(
    data_directory: Annotated[Path, typer.Argument(metavar="DATA")],
    development: Annotated[
        bool, typer.Option(help="Use no test file: English is then compared with its undegraded transcript.")
    ] = False,
) -> None:
    if development:
        booklets = (Scan(data_directory / f"exam/booklets/Student_{student}.pdf") for student in (15, 41, 43))
        english = [(page, recognize_text(page)) for page in (load_page(booklet, 2) for booklet in booklets)]
    else:
        paths = sorted(data_directory.glob("exam/pages/*.jpg"))
        english = [(load_page(Scan(path), 1), path.with_suffix(".txt").read_text("utf-8")) for path in paths]
    telugu = list(
        compose_telugu_pages(
            data_directory / "te-words" / ("train.parquet" if development else "test.parquet")
        )
    )
    for name, degrade in DEGRADATIONS.items():
        error_rates = [
            compute_error_rate(
                ((recognize_text(degrade(page)), reference) for page, reference in pages),
                keep_letters_and_digits,
            )
            for pages in (telugu, english)
        ]
        print(f"{name}: Telugu {error_rates[0]:.1%}, English {error_rates[1]:.1%}", flush=True)


if __name__ == "__main__":
    typer.run(main)
