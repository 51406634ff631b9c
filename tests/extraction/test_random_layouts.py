"""The guarantees of `extract_answers`, on layouts that need not resemble a booklet."""

import cProfile
from itertools import groupby
from random import Random

import pytest

from inkgrade.common.geometry import get_enclosing_box
from inkgrade.document import Line, Page, Word
from inkgrade.extraction.extractor import extract_answers
from inkgrade.marking.question import Question

PAGE_SIZE = 1000
CHOICE_TOKENS = ["1. B", "2) C", "7.a", "4 - 1", "12. D", "3.", "A", "9/4"]
TOKENS = [
    *CHOICE_TOKENS,
    *("Q3", "(a)", "12", "2.5", "II.", "Part B", "Ans:", "Page 2", "water", "roots", "-", "..))((", "|"),
    *("నీరు", "౨.", "(అ)", "اوبه", "۲.", "²", "½"),
]
QUESTIONS = [
    Question("1", "choice", 1, "", ("A",)),
    Question("2", "choice", 1, "", ("B",)),
    Question("3", "text", 2, "What do roots do?", ("Roots absorb water",)),
    Question("4(a)", "number", 1, "", ("12",)),
    Question("II.1", "manual", 5),
    Question("essay", "text", 5, "Water", ("It is wet",)),
]


def build_line(words, crossed_out=(), box=None):
    left, top, right, bottom = box or get_enclosing_box([*(word.box for word in words), *crossed_out])
    text = " ".join(word.text for word in words)
    polygon = (left, top), (right, top), (right, bottom), (left, bottom)
    return Line(text, "Latn", 0.9, polygon, tuple(words), text, tuple(crossed_out))


def build_page(lines, **fields):
    return Page("booklet", 1, PAGE_SIZE, PAGE_SIZE, fields.pop("script", "Latn"), 0.9, tuple(lines), **fields)


def generate_box(random):
    left, top = random.randrange(900), random.randrange(900)
    return left, top, left + random.choice([0, 5, 100]), top + random.choice([0, 20, 100])


def generate_line(random, tokens, top):
    """Words may overlap, run backwards, drift vertically, or have no width or height."""
    words, left, height = [], random.choice([0, 40, 45, 300, 700]), random.choice([0, 12, 30, 30, 90])
    for text in random.choices(tokens, k=random.choice([0, 1, 1, 2, 3, 6])):
        width = random.choice([0, 8, 16]) * len(text)
        slots = tuple({character: 0.7, random.choice(["", "7", "."]): 0.3} for character in text)
        box = (left, top, left + width, top + height)
        words.append(Word(text, random.random(), box, slots * (random.random() < 0.7)))
        left, top = max(0, left + width + random.choice([-90, -5, 10, 150])), top + random.choice([0, 0, 9])
    crossed_out = [generate_box(random)] * (random.random() < 0.1)
    return build_line(words, crossed_out, None if words or crossed_out else generate_box(random))


def generate_page(random):
    tokens, line_spacing = random.choice([TOKENS, CHOICE_TOKENS]), random.choice([0, 8, 70])
    lines = [generate_line(random, tokens, index * line_spacing) for index in range(random.randrange(14))]
    if random.random() < 0.3:
        random.shuffle(lines)
    return build_page(
        lines,
        script=random.choice(["Latn", "Latn", "Arab"]),
        figures=tuple(generate_box(random) for _ in range(random.randrange(3))),
        rotation=random.choice([0, 0, 0, 1, 2, 3]),
        red_ink=tuple(generate_line(random, TOKENS, 500) for _ in range(random.randrange(2))),
    )


def list_ink_boxes(page):
    boxes = [*page.figures, *(line.box for line in page.red_ink)]
    for line in page.lines:
        boxes += [*(word.box for word in line.words), *line.crossed_out] or [line.box]
    return boxes


def assert_guarantees(pages, questions):
    answers, unassigned = extract_answers(pages, questions)
    question_ids = [question_id for question_id, _ in groupby(answer.question for answer in answers)]
    assert question_ids == [question.id for question in questions]
    assert all(0 <= answer.extraction_confidence <= 1 for answer in answers)
    regions = [region for answer in answers for region in answer.regions]
    regions += [item.region for item in unassigned]
    for page_index, page in enumerate(pages):
        region_boxes = [region.box for region in regions if region.page == page_index]
        for box in list_ink_boxes(page):
            assert any(get_enclosing_box([outer, box]) == outer for outer in region_boxes)
    if any(item.kind == "unassigned" for item in unassigned):
        assert all(answer.regions or answer.doubts for answer in answers)


@pytest.mark.parametrize("seed", range(6))
def test_random_layouts_keep_every_question_and_all_ink(seed):
    random = Random(seed)
    for _ in range(25):
        pages = [generate_page(random) for _ in range(random.randrange(4))]
        assert_guarantees(pages, random.sample(QUESTIONS, random.randint(1, len(QUESTIONS))))


def test_column_detection_terminates_when_the_first_column_is_empty():
    """Each row starts less than the column margin to the left of its numbered choice."""
    lines = [
        build_line([Word(text, 0.9, (left, top, left + width, top + 30))])
        for top, choice in ((100, "7. B"), (200, "3. C"))
        for text, left, width in (("|", 500, 4), (choice, 510, 60))
    ]
    assert_guarantees([build_page(lines)], QUESTIONS)


def test_a_row_of_many_segments_is_split_without_losing_ink():
    words = [Word("1. B", 0.5, (3 * index, 100, 3 * index + 2, 130), ({"1": 1.0},)) for index in range(300)]
    assert_guarantees([build_page([build_line(words)])], QUESTIONS)


def test_work_grows_linearly_with_the_page_count():
    texts = ["1. B", "2. C", "3. roots"] * 4
    page = build_page(
        build_line([Word(text, 0.9, (40, 100 + 60 * row, 200, 130 + 60 * row))])
        for row, text in enumerate(texts)
    )
    extract_answers([page], QUESTIONS[:3])  # loads the model
    call_counts = []
    for page_count in (10, 40):
        with cProfile.Profile() as profile:
            extract_answers([page] * page_count, QUESTIONS[:3])
        call_counts.append(sum(entry.callcount for entry in profile.getstats()))
    assert call_counts[1] < 5 * call_counts[0]
