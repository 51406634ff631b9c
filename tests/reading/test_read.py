import json
import shutil
import subprocess
import sys
import unicodedata
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps
from rapidfuzz.distance import Levenshtein

import inkgrade
from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.models.card import SHIPPED_MODELS_DIRECTORY
from inkgrade.reading.options import ReadOptions
from inkgrade.reading.page import read_page
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page
from inkgrade.segmentation.network_segmenter import NetworkSegmenter
from inkgrade.training.data.parquet import read_parquet_rows
from inkgrade.training.data.samples import decode_grayscale


def compute_error_rate(text, reference):
    text, reference = " ".join(text.split()), " ".join(reference.split())
    return Levenshtein.distance(text, reference) / len(reference)


def run_command(*arguments):
    command = [sys.executable, "-m", "inkgrade", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


@pytest.fixture(scope="module")
def booklet_file(example):
    return example / "booklets" / "anitha.pdf"


@pytest.fixture(scope="module")
def reference(example):
    return (example / "transcripts" / "anitha.txt").read_text("utf-8")


@pytest.fixture(scope="module")
def page_image(booklet_file):
    return load_page(Scan(booklet_file), 1)


def test_telugu_page_is_read_without_a_language(booklet_file, reference):
    (page,) = inkgrade.read(booklet_file)
    assert page.script == "Telu"
    assert compute_error_rate(page.text, reference) < 0.08
    assert unicodedata.is_normalized("NFC", page.text)
    assert len(page.text.splitlines()) == len([line for line in reference.splitlines() if line])


def test_crossed_out_words_are_excluded(example):
    _, page = inkgrade.read(example / "booklets" / "kiran.pdf", lang="te")
    assert "గాలి" not in page.text and "నీటిని" in page.text
    assert sum(len(line.crossed_out) for line in page.lines) == 1


@pytest.mark.parametrize("rotation", [1, 2, 3])
def test_rotated_page_reads_like_an_upright_one(tmp_path, page_image, reference, rotation):
    rotated = np.rot90(page_image, rotation)
    Image.fromarray(rotated).save(tmp_path / "page.bmp")
    (page,) = inkgrade.read(tmp_path / "page.bmp")
    assert page.rotation == rotation
    assert compute_error_rate(page.text, reference) < 0.08
    for left, top, right, bottom in (word.box for line in page.lines for word in line.words):
        assert rotated[top:bottom, left:right].min() < 150


@pytest.mark.parametrize("unit", ["word", "line", "page"])
@pytest.mark.parametrize("noise_level", [0, 6, 70])
def test_blank_and_noisy_images_give_no_text(tmp_path, unit, noise_level):
    noise = np.random.default_rng(noise_level).normal(215, noise_level, (90, 400)).clip(0, 255)
    Image.fromarray(noise.astype(np.uint8)).save(tmp_path / "crop.png")
    assert [page.text for page in inkgrade.read(tmp_path / "crop.png", unit=unit)] == [""]


def test_workers_give_the_same_pages_in_the_same_order(example, booklet_file):
    inputs = (example / "booklets", booklet_file)
    assert list(inkgrade.read(*inputs, lang="te", workers=2)) == list(inkgrade.read(*inputs, lang="te"))


def test_unreadable_file_is_raised_after_the_other_files(tmp_path, booklet_file):
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4")
    pages = inkgrade.read(tmp_path, booklet_file, lang="te")
    assert next(pages).source == str(booklet_file)
    with pytest.raises(UnreadableFileError, match=r"broken\.pdf"):
        next(pages)


def test_command_prints_results_and_lists_failures(tmp_path, booklet_file):
    (tmp_path / "పేజీ.jpg").write_bytes(b"not an image")
    process = run_command("read", tmp_path, booklet_file, "--format", "jsonl")
    assert process.returncode == 3
    assert "పేజీ.jpg" in process.stderr
    (page,) = map(json.loads, process.stdout.splitlines())
    assert {"source", "page", "script", "confidence", "text", "lines"} <= page.keys()
    assert {"text", "script", "confidence", "polygon", "words"} <= page["lines"][0].keys()


def test_missing_input_exits_with_status_2(tmp_path):
    process = run_command("read", tmp_path / "nowhere.pdf")
    assert (process.returncode, process.stdout) == (2, "")
    assert "nowhere.pdf does not exist" in process.stderr and "Traceback" not in process.stderr


def test_grading_imports_no_training_library(example, tmp_path):
    program = (
        "import sys, inkgrade; inkgrade.grade(sys.argv[1], sys.argv[2], out=sys.argv[3]);"
        "print(*{'torch', 'pyarrow', 'skimage', 'transformers'} & set(sys.modules))"
    )
    arguments = [example / "key.csv", example / "booklets" / "ravi.pdf", tmp_path / "exam"]
    assert subprocess.check_output([sys.executable, "-c", program, *arguments]).strip() == b""


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("network.onnx", lambda content: content[:-1], "damaged"),
        ("card.json", lambda content: content[:50], "damaged"),
        (
            "card.json",
            lambda content: content.replace(b'"format_version": ', b'"format_version": 99'),
            "newer",
        ),
    ],
)
def test_damaged_or_newer_model_is_refused(tmp_path, booklet_file, file, change, message):
    model = shutil.copytree(SHIPPED_MODELS_DIRECTORY / "english", tmp_path / "model")
    (model / file).write_bytes(change((model / file).read_bytes()))
    with pytest.raises(InkgradeError, match=message):
        next(inkgrade.read(booklet_file, model=model))


def test_shipped_models_total_under_40_mb():
    assert sum(file.stat().st_size for file in SHIPPED_MODELS_DIRECTORY.rglob("*")) < 40e6


@pytest.mark.parametrize(
    ("name", "pages", "words"),
    [
        ("ccitt.pdf", 1, "Sequence Recorder"),
        ("rotated_skew.pdf", 1, "Sequence Recorder"),
        ("aspect.pdf", 1, "This should be a perfect circle"),
        ("2400dpi.pdf", 1, "liter water"),
        ("vector.pdf", 1, "Sample Vector"),
        ("cmyk.pdf", 1, "Pure Yellow"),
        ("habibi-rotated.pdf", 4, "habibi"),
        ("simple.heic", 1, "DOUGH WITH\nSTORE-BOUGHT YEAST"),
        ("arrow.heic", 1, ""),
        ("multi-page-images-alpha.tiff", 3, "page document"),
        ("multi-page-mixed.pdf", 6, "page document"),
        ("derived-phototest-16bit.tif", 1, "This is a lot of 12 point text"),
        ("no_contents.pdf", 1, ""),
        ("L_16__128x128.png", 1, ""),
    ],
)
def test_unusual_files_are_read(shared_data, name, pages, words):
    texts = [page.text for page in inkgrade.read(shared_data / "odd-files" / name)]
    assert len(texts) == pages
    assert all(words in text if words else not text for text in texts)


def test_page_is_flagged_when_blur_prevents_recognition(page_image, tmp_path):
    for name, radius in (("soft.png", 1), ("unreadable.png", 8)):
        Image.fromarray(page_image[:1200]).filter(ImageFilter.GaussianBlur(radius)).save(tmp_path / name)
    assert [page.blurred for page in inkgrade.read(tmp_path)] == [False, True]


def test_highlighter_is_not_read_as_text(page_image, tmp_path):
    highlighted_image = page_image[:1200].copy()
    for top in range(100, 1200, 130):
        highlighted_image[top : top + 35, 200:900, 2] //= 4
    Image.fromarray(page_image[:1200]).save(tmp_path / "a.png")
    Image.fromarray(highlighted_image).save(tmp_path / "b.png")
    original, highlighted = (page.text for page in inkgrade.read(tmp_path))
    assert compute_error_rate(highlighted, original) < 0.03


def test_word_in_another_script_is_not_labelled_crossed_out(shared_data):
    *_, upright = inkgrade.read(shared_data / "odd-files" / "habibi-rotated.pdf")
    assert upright.text == "habibi حبيبي"


def test_password_protected_pdf_error_names_the_password(shared_data):
    with pytest.raises(UnreadableFileError, match="needs a password"):
        list(inkgrade.read(shared_data / "odd-files" / "libreoffice-writer-password.pdf"))


def test_unsupported_script_is_named_and_not_read(shared_data, tmp_path):
    rows = read_parquet_rows(shared_data / "script-words/real.parquet")
    words = [decode_grayscale(row["image"]["bytes"]) for row in rows if row["script"] == "Thai"][:24]
    page = Image.new("L", (1700, 900), 255)
    for index, word in enumerate(map(Image.fromarray, words)):
        word = ImageOps.autocontrast(ImageOps.contain(word, (250, 50)), cutoff=(1, 50))
        page.paste(word, (60 + 270 * (index % 6), 100 + 150 * (index // 6)))
    page.save(tmp_path / "thai.png")
    process = run_command("read", tmp_path / "thai.png", "--format", "jsonl")
    assert (json.loads(process.stdout)["script"], json.loads(process.stdout)["text"]) == ("Thai", "")
    assert "no recognizer for its script, Thai" in process.stderr


def create_speckled_page(paper_brightness):
    image = np.full((1200, 900), paper_brightness, np.uint8)
    for x, y in np.random.default_rng(0).integers(0, (900, 1200), (12_000, 2)):
        image[y : y + 2, x : x + 2] = 0
    return Image.fromarray(image)


@pytest.mark.parametrize("function", [inkgrade.read, inkgrade.identify])
@pytest.mark.parametrize(
    ("paper_brightness", "expected_code"), [(240, "reading.page_too_noisy"), (40, "reading.page_too_dark")]
)
def test_noisy_page_is_a_failure_and_never_blank(tmp_path, function, paper_brightness, expected_code):
    create_speckled_page(paper_brightness).save(tmp_path / "page.png")
    failures = []
    assert list(function(tmp_path, on_failure=failures.append)) == []
    assert [(failure.page, failure.message.code) for failure in failures] == [(1, expected_code)]


def test_injected_segmenter_gives_the_lines_and_the_rotation(page_image):
    upright = NetworkSegmenter().segment_page(page_image[:700])
    segmenter = SimpleNamespace(segment_page=lambda image: replace(upright, rotation=1))
    page = read_page(np.zeros((9, 9, 3), np.uint8), "page", 1, ReadOptions("te"), segmenter)
    assert (page.rotation, page.script) == (1, "Telu")
    assert [line.polygon for line in page.lines] == [line.get_polygon() for line in upright.lines]
