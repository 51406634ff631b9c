import csv
import json
import sys

import cv2
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import inkgrade
from inkgrade.document import Line, Page, Word
from inkgrade.errors import InkgradeError
from inkgrade.exam import decisions, review
from inkgrade.exam.booklets import find_booklet
from inkgrade.exam.store import open_exam
from inkgrade.export.alto import render_alto
from inkgrade.export.page_xml import render_page_xml
from inkgrade.training.data.labelled.dataset import load_dataset
from inkgrade.training.data.labelled.exams import split_transcript
from inkgrade.training.data.labelled.label_files import read_label_rows
from inkgrade.training.data.labelled.splits import get_writers, split_for_training


def summarize_dataset(path):
    dataset = load_dataset(path)
    return [(item.text, item.writer, item.split) for item in dataset.get_items()], list(
        map(str, dataset.faults)
    )


def test_parquet_takes_splits_from_file_names_and_classes_from_metadata(tmp_path, draw_text):
    image = {"bytes": cv2.imencode(".png", draw_text("a"))[1].tobytes(), "path": None}
    rows = [
        {"image": image, "text": "అ", "writer": 0},
        {"image": {"bytes": b"junk"}, "text": "b", "writer": 1},
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "train-00000-of-00001.parquet")
    names = {"huggingface": json.dumps({"info": {"features": {"label": {"names": ["x", "y"]}}}})}
    table = pyarrow.Table.from_pylist([{"image": image, "label": 1}], metadata=names)
    pyarrow.parquet.write_table(table, tmp_path / "test.parquet")
    items, (fault,) = summarize_dataset(tmp_path)
    assert items == [("y", "", "test"), ("అ", "0", "train")]
    assert fault.startswith("train-00000-of-00001.parquet, row 2: is not a")


def test_parquet_without_pyarrow_names_the_extra(tmp_path, monkeypatch):
    (tmp_path / "a.parquet").touch()
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InkgradeError, match=r"^Parquet needs the learn extra[^\n]*$"):
        load_dataset(tmp_path)


def test_class_directories_give_labels_writers_and_splits(tmp_path, draw_text):
    for name in ("Train/ا/asha/1.png", "Train/ب/2.png", "test/ا/3.jpg", "stray.png"):
        draw_text("a", 0, tmp_path / name)
    (tmp_path / "README.txt").write_bytes("Café's letters".encode("cp1252"))
    items, faults = summarize_dataset(tmp_path)
    assert sorted(items) == [("ا", "", "test"), ("ا", "asha", "train"), ("ب", "", "train")]
    assert faults == ["stray.png: is not in a class directory, so it has no label."]


def test_gt_txt_files_label_their_images(tmp_path, draw_text):
    for name in ("ravi/1.bin.png", "ravi/2.png", "ravi/3.png"):
        draw_text("a", 0, tmp_path / name)
    for name, text in (("1", "\ufeffone  line\r\n"), ("2", "\n"), ("4", "lost")):
        (tmp_path / f"ravi/{name}.gt.txt").write_text(text, encoding="utf-8")
    assert summarize_dataset(tmp_path) == (
        [("one line", "ravi", "")],
        [
            "ravi/2.png: the label is empty.",
            "ravi/3.png: has no 3.gt.txt in its directory.",
            "ravi/4.gt.txt: the image file is missing.",
        ],
    )


@pytest.mark.parametrize(
    "table",
    [
        'my words/1.png\t"No," he said\n\nmy words/2.png\t007\n',
        'my words\\1.png "No," he said\r\nmy words\\2.png 007',
        '\ufeffMy set\nLabel\tFile Name\n"No," he said\tmy words/1.png\n007\tmy words/2.png\n',
        'image\ttext\nmy words/1.png\t"""No,"" he said"\nmy words/2.png\t007\n',
        'file_name;text\nmy words/1.png;"""No,"" he said"\nmy words/2.png;007\n',
        '"my words/1.png","""No,"" he said"\n"my words/2.png","007"\n',
    ],
)
def test_label_file_variants_give_the_same_items(tmp_path, draw_text, table):
    for number in (1, 2):
        draw_text("a", 0, tmp_path / f"my words/{number}.png")
    (tmp_path / "labels.txt").write_bytes(table.encode())
    expected = [('"No," he said', "", ""), ("007", "", "")], []
    assert summarize_dataset(tmp_path) == summarize_dataset(tmp_path / "labels.txt") == expected


def test_headerless_table_is_read_by_position_or_rejected(tmp_path, draw_text):
    for directory in "ab":
        draw_text("a", 0, tmp_path / f"{directory}/1.png")
    (tmp_path / "labels.csv").write_text('a/1.png;"one; two";asha\nb/1.png;three;ravi\n')
    assert summarize_dataset(tmp_path) == ([("one; two", "asha", ""), ("three", "ravi", "")], [])
    # A malformed table is an error, and must not fall back to class directories.
    for table, message in (
        ("a/1.png,x, y\nb/1.png,z", "differ in length"),
        ("x\ta/1.png\ny\tb/1.png", "header"),
    ):
        (tmp_path / "labels.csv").write_text(table)
        with pytest.raises(InkgradeError, match=f"labels.csv: .*{message}"):
            load_dataset(tmp_path)


@given(st.lists(st.text('ab",; అ', min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4))
def test_labels_round_trip_through_spreadsheet_quoting(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "quoted.tsv"
    with path.open("w", encoding="utf-8", newline="") as table:
        csv.writer(table, "excel-tab").writerows(("a.png", label) for label in labels)
    assert [row["text"] for row in read_label_rows(path)] == labels


def test_iiit_hw_layout_gives_writers_and_splits(tmp_path, draw_text):
    for writer, split in enumerate(("train", "val", "test")):
        draw_text("a", writer, tmp_path / f"TeluguSeg/{split}/{writer}/12/1.jpg")
        rows = (f"TeluguSeg/{split}/{writer}/12/{number}.jpg నీరు\n" for number in range(1, 2 + (not writer)))
        (tmp_path / f"{split}.txt").write_text("".join(rows), encoding="utf-8")
    (tmp_path / "lexicon.txt").write_text("నీరు\n", encoding="utf-8")
    assert summarize_dataset(tmp_path) == (
        [("నీరు", "2", "test"), ("నీరు", "0", "train"), ("నీరు", "1", "validation")],
        ["TeluguSeg/train/0/12/2.jpg (train.txt, row 2): the image file is missing."],
    )


@pytest.mark.parametrize("export_xml", [render_alto, render_page_xml])
def test_alto_and_page_lines_are_cropped_to_their_polygons(tmp_path, export_xml):
    image = np.full((200, 400), 250, np.uint8)
    image[45:55, 60:160] = image[72:78, 60:300] = 0  # the line, and an adjacent line inside its box
    cv2.imwrite(str(tmp_path / "scan.png"), image)
    polygon = ((25, 20), (175, 20), (175, 40), (160, 40), (160, 33), (25, 33))
    words = (Word("two", 1, (25, 20, 80, 33)), Word("words", 1, (90, 20, 175, 33)))
    half_size_page = Page("", 1, 200, 100, "Latn", 1, (Line("two words", "Latn", 1, polygon, words),))
    (tmp_path / "one.xml").write_bytes(export_xml(half_size_page, "C:\\scans\\scan.png"))
    (tmp_path / "two.xml").write_bytes(export_xml(half_size_page, "lost.png"))
    dataset = load_dataset(tmp_path)
    (item,) = dataset.get_items()
    assert (item.text, (item.load_image() == 0).sum()) == ("two words", 1000)
    assert list(map(str, dataset.faults)) == ["two.xml: its image lost.png is missing."]


def test_exam_yields_the_lines_of_corrected_answers(tmp_path):
    page = np.full((700, 1000), 255, np.uint8)
    lines = ("1. water turns into vapour", "when the sun heats it", "2. plants make their food")
    for row, text in enumerate(lines):
        cv2.putText(page, text, (60 + 50 * (row == 1), 120 + 90 * row), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 0, 2)
    cv2.imwrite(str(tmp_path / "asha.png"), page)
    (tmp_path / "key.csv").write_text("question,type,marks,prompt,answer\n1,manual,2,,\n2,manual,2,,\n")
    inkgrade.grade(tmp_path / "key.csv", tmp_path / "asha.png", out=tmp_path / "exam", lang="en")
    with pytest.raises(InkgradeError, match="Correct some transcripts"):
        load_dataset(tmp_path / "exam")
    with open_exam(tmp_path / "exam") as exam:
        answer = review.booklet_answers(exam, find_booklet(exam, "asha"))[0]
        decisions.correct_transcript(
            exam, answer.id, "water turns into vapor when the sun heats it", answer.version
        )
    expected = ["water turns into vapor", "when the sun heats it"]
    assert summarize_dataset(tmp_path / "exam") == ([(text, "asha", "") for text in expected], [])
    # The crops contain only the answer, without the question label.
    assert inkgrade.evaluate(tmp_path / "exam").measures["CER"] < 0.06


def test_transcript_is_split_only_at_aligned_line_breaks():
    assert split_transcript("the cell wall is thin", ["tne cell", "wal is", "thn"]) == [
        "the cell",
        "wall is",
        "thin",
    ]
    assert split_transcript("photosynthesis in leaves", ["photo", "synthesis in", "leavs"]) == [
        "",
        "",
        "leaves",
    ]
    assert split_transcript("something else entirely", ["ab cd", "fq"]) == ["", ""]


def test_splits_separate_writers_and_drop_duplicates(tmp_path, draw_text):
    for writer in range(6):
        for number in range(4):
            draw_text("ab", 10 * writer + number, tmp_path / f"train/ab/w{writer}/{number}.png")
    draw_text("cd", 0, tmp_path / "test/cd/0.png")
    training, validation = split_for_training(load_dataset(tmp_path))
    assert (len(training), len(validation)) == (20, 4)
    assert not get_writers(training) & get_writers(validation)

    (tmp_path / "test/ab").mkdir()
    resized = cv2.resize(training[0].load_image(), None, fx=2, fy=2)
    cv2.imwrite(str(tmp_path / "test/ab/saved-again.jpg"), resized)
    cv2.imwrite(str(tmp_path / "test/cd/mislabelled.png"), training[1].load_image())
    deduplicated, _ = split_for_training(load_dataset(tmp_path))
    assert [item.name for item in deduplicated] == [item.name for item in training[2:]]


def test_unlabelled_images_are_rejected(tmp_path, draw_text):
    draw_text("a", 0, tmp_path / "images/1.png")
    with pytest.raises(InkgradeError, match="contains no labelled images"):
        load_dataset(tmp_path)
