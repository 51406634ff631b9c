"""Cells recovered from simulated photos of a collection sheet: `python benchmarks/training_collect.py DATA`.

Real Telugu symbols and words are pasted into the boxes. The page is then curled, tilted, shaded and blurred.
A cell is recovered if it is kept under its own label, and 90% of its foreground and of the pasted
foreground lie within 0.5 mm of each other.
"""

import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import typer

import inkgrade
from inkgrade.forms.form import BOX_HEIGHT, GRID_LEFT, GRID_TOP, GRID_WIDTH, PROMPT_HEIGHT, read_form
from inkgrade.preprocessing.binarization import extract_crop_foreground
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page
from inkgrade.training.data.parquet import read_parquet_rows
from inkgrade.training.data.samples import decode_grayscale

PIXELS_PER_MM = 2339 / 297  # of a rendered PDF
PHOTO_SIZE = (1950, 2600)
MIN_OVERLAP = 0.9


def fill_boxes(blank_page, column_count, foregrounds, rng):
    """Paste each foreground at a random scale and position in its box. Return the page and the copies."""
    page, scaled_foregrounds = blank_page.astype(np.float32), []
    box_shape = PIXELS_PER_MM * np.array([BOX_HEIGHT, GRID_WIDTH / column_count])
    for index, foreground in enumerate(foregrounds):
        row, column = divmod(index, column_count)
        scale = rng.uniform(0.5, 0.85) * (box_shape / foreground.shape).min()
        scaled = cv2.resize(foreground, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        scaled_foregrounds.append(scaled)
        row_top = GRID_TOP + PROMPT_HEIGHT + row * (PROMPT_HEIGHT + BOX_HEIGHT)
        box_origin = PIXELS_PER_MM * np.array([row_top, GRID_LEFT]) + (0, column * box_shape[1])
        top, left = (box_origin + rng.uniform(0, 1, 2) * (box_shape - scaled.shape)).astype(int)
        page[top : top + scaled.shape[0], left : left + scaled.shape[1]] *= 1 - 0.8 * scaled / 255
    return page, scaled_foregrounds


def simulate_photo(page, rng):
    height, width = page.shape
    y, x = np.mgrid[:height, :width].astype(np.float32)
    curl_x, curl_y = rng.uniform(-14, 14, 2).astype(np.float32)
    source_x, source_y = x + curl_x * np.sin(np.pi * y / height), y + curl_y * np.sin(np.pi * x / width)
    page = cv2.remap(page, source_x, source_y, cv2.INTER_LINEAR)
    shadow_depth = np.float32(rng.uniform(0.1, 0.35))
    page *= 0.85 - shadow_depth * (0.5 + 0.5 * np.tanh((x + y / 2 - rng.uniform(0, width)) / 200))
    unit_square = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)])
    corners = (0.1 + 0.8 * unit_square + rng.uniform(-0.08, 0.08, (4, 2))) * PHOTO_SIZE
    homography = cv2.getPerspectiveTransform(unit_square * np.float32((width, height)), np.float32(corners))
    photo = cv2.warpPerspective(page, homography, PHOTO_SIZE, borderValue=70)
    photo = cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.6, 1.3))
    photo += 4 * rng.standard_normal(photo.shape, np.float32)
    return np.rot90(photo.clip(0, 255).astype(np.uint8), rng.integers(4))


def crop_to_foreground(grayscale):
    foreground = cv2.normalize(255 - grayscale, None, 0, 255, cv2.NORM_MINMAX)
    left, top, width, height = cv2.boundingRect((foreground > 90).view(np.uint8))
    return foreground[top : top + height, left : left + width]


def compute_overlap(first, second):
    """Return, at the best shift, the smaller fraction of either foreground within 0.5 mm of the other."""
    shape = np.maximum(first.shape, second.shape)
    masks = [
        np.pad(foreground > 60, [(0, padding) for padding in shape - foreground.shape]).astype(np.float32)
        for foreground in (first, second)
    ]
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
    dilated = [cv2.dilate(np.pad(mask, 12), kernel) for mask in masks]
    forward, backward = (
        cv2.matchTemplate(dilated[1 - index], mask, cv2.TM_CCORR) / mask.sum()
        for index, mask in enumerate(masks)
    )
    return float(np.minimum(forward, backward[::-1, ::-1]).max())


def measure_photo(rows, are_words, directory, rng):
    """Simulate one photo of `rows` in `directory`. Return the cells' outcomes and collect's CPU seconds."""
    sheet_path, photo_path = directory / "sheet.pdf", directory / "asha.jpg"
    inkgrade.sheet([row["text"] for row in rows], sheet_path)
    form = read_form(sheet_path)
    images = (decode_grayscale(row["image"]["bytes"]) for row in rows[: len(form.paginate_prompts()[0])])
    foregrounds = [
        crop_to_foreground(255 - extract_crop_foreground(image) if are_words else image) for image in images
    ]
    page, foregrounds = fill_boxes(
        load_page(Scan(sheet_path), 1)[..., 0], form.column_count, foregrounds, rng
    )
    cv2.imwrite(str(photo_path), simulate_photo(page, rng), (cv2.IMWRITE_JPEG_QUALITY, 80))
    start_time = time.process_time()
    collection = inkgrade.collect(photo_path, out=directory / "set", sheet=sheet_path)
    seconds = time.process_time() - start_time
    outcomes = Counter(cell.spoiled for cell in collection.set_aside)
    outcomes["page rejected"] += len(foregrounds) * len(collection.failures)
    for cell in collection.kept:
        index = int(cell.source.split()[-1]) - 1
        extracted = crop_to_foreground(decode_grayscale((directory / "set" / cell.image).read_bytes()))
        matches = (
            cell.text == form.prompts[index] and compute_overlap(extracted, foregrounds[index]) >= MIN_OVERLAP
        )
        outcomes["recovered" if matches else "kept but mismatched"] += 1
    return outcomes, seconds


def main(data: Path, photos: int = 12, seed: int = 2) -> None:
    rng = np.random.default_rng(seed)
    for name, cell_count in (("te-symbols", 81), ("te-words", 18)):
        rows = [row for row in read_parquet_rows(data / name / "train.parquet") if row["text"]]
        outcomes, total_seconds = Counter(), 0.0
        for _ in range(photos):
            selected_rows = [rows[index] for index in rng.choice(len(rows), cell_count)]
            with tempfile.TemporaryDirectory() as directory:
                photo_outcomes, seconds = measure_photo(
                    selected_rows, name == "te-words", Path(directory), rng
                )
            outcomes += photo_outcomes
            total_seconds += seconds
        fraction = outcomes["recovered"] / outcomes.total()
        print(
            f"{name}: {fraction:.1%} of {outcomes.total()}, {dict(outcomes)},",
            f"{total_seconds / photos:.1f} s a photo",
        )


if __name__ == "__main__":
    typer.run(main)
