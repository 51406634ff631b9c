"""Printed papers and preprinted booklets, read with the shipped models."""

import csv
from pathlib import Path

import pytest

import inkgrade
from inkgrade.extraction.extractor import extract_answers
from inkgrade.marking.key import read_key

SHARED = Path(__file__).parents[3] / "shared"
BIT_PAPER = SHARED / "cases" / "bit-paper"
BIGDATA = SHARED / "data" / "exams" / "bigdata-midterm"

pytestmark = pytest.mark.skipif(not BIT_PAPER.is_dir(), reason="needs ../shared")


def extract_file(path, key_path):
    return extract_answers(list(inkgrade.read(path)), read_key(key_path).questions)[0]


def test_an_unanswered_bit_paper_has_empty_transcripts():
    answers = extract_file(BIT_PAPER / "blank-paper.png", BIT_PAPER / "key.csv")
    assert [answer.text for answer in answers] == [""] * 10


def test_only_the_handwriting_of_a_bit_paper_is_transcribed():
    with (BIT_PAPER / "truth.csv").open(encoding="utf-8-sig", newline="") as file:
        expected = [row["wrote"] for row in csv.DictReader(file) if row["student"] == "allright"]
    answers = extract_file(BIT_PAPER / "in" / "allright.png", BIT_PAPER / "key.csv")
    assert [answer.text for answer in answers[6:]] == expected[6:]
    page_width = next(inkgrade.read(BIT_PAPER / "blank-paper.png")).width
    for answer in answers[:6]:  # the brackets are at the right edge
        assert answer.text in list("ABCD") and answer.regions[0].box[0] > 0.8 * page_width


@pytest.fixture(scope="module")
def answers():
    return extract_file(BIGDATA / "booklets" / "s1.pdf", BIGDATA / "key.csv")


@pytest.mark.xfail(reason="A paragraph of answer 8 is on the subject of question 9, and is assigned to it.")
def test_unattempted_questions_get_no_answer(answers):
    assert [answer.question for answer in answers if not answer.regions] == ["7", "9"]


def test_preprinted_headers_and_empty_pages_enter_no_answer(answers):
    assert not any(word in answer.text for answer in answers for word in ("Page No", "CMR"))
    assert max(region.page for answer in answers for region in answer.regions) == 10
