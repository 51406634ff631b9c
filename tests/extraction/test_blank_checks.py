"""A question is blank only if no writing may answer it, whichever extractor split the booklet."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkgrade.common.geometry import get_enclosing_box
from inkgrade.document import Answer, Line, Page, Region, UnassignedRegion, Word
from inkgrade.extraction.blank_checks import add_blank_doubts
from inkgrade.extraction.cropped_pages import find_cropped_pages
from inkgrade.extraction.page_numbers import find_missing_file_numbers, find_missing_page_numbers


def build_line(text, top, left=40, confidence=0.95):
    words = tuple(
        Word(word, confidence, (left + 70 * index, top, left + 70 * index + 60, top + 36))
        for index, word in enumerate(text.split())
    )
    right = words[-1].box[2]
    polygon = (left, top), (right, top), (right, top + 36), (left, top + 36)
    return Line(text, "Latn", confidence, polygon, words)


def build_page(*rows):
    lines = tuple(build_line(text, 120 + 60 * index) for index, text in enumerate(rows) if text)
    return Page("booklet", 1, 1000, 1400, "Latn", 0.95, lines)


def get_doubt_codes(*pages, unassigned=()):
    """Give all writing to question 1, and return the codes of the doubts of questions 1 and 2."""
    regions = tuple(
        Region(index, get_enclosing_box([line.box for line in page.lines]))
        for index, page in enumerate(pages)
    )
    answers = add_blank_doubts([Answer("1", "text", regions), Answer("2", "")], unassigned, pages)
    return [[doubt.code for doubt in answer.doubts] for answer in answers]


SUSPECTED = [["extraction.uncertain_extent"], ["extraction.possible_answer"]]


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        ([("1. Heat turns", "water into", "steam")], [[], []]),
        ([("1. Heat turns", "water into steam", "", "They take up minerals")], SUSPECTED),
        ([("1. Heat", "", "They take up minerals")], SUSPECTED),
        ([("1. Heat turns", "", "water", "", "into", "", "steam", "", "when it", "", "boils")], [[], []]),
        ([("1. Heat turns", "water into steam"), ("They take up minerals",)], SUSPECTED),
        ([(*[""] * 18, "1. Heat turns", "water into"), ("steam",)], [[], []]),
        ([("1. Heat turns water 2. They take up", "into steam minerals")], SUSPECTED),
        ([("1. Heat turns", "water into steam", "", "- It rises")], [[], []]),
        ([("1. Heat turns", "water into steam", "", "b) It rises")], [[], []]),
        ([("1. Water boils", "for this reason:", "", "Heat turns it into steam")], [[], []]),
        ([("1. Heat turns 2 litres into steam",)], [[], []]),
    ],
    ids=[
        "no gap",
        "gap",
        "one row",
        "double spacing",
        "new page",
        "full page",
        "spread",
        "bullet",
        "sub-point",
        "colon",
        "quantity",
    ],
)
def test_an_answer_that_may_contain_another_keeps_it_from_being_blank(pages, expected):
    assert get_doubt_codes(*(build_page(*rows) for rows in pages)) == expected


def test_a_figure_is_not_a_gap():
    page = build_page("1. Heat turns", "water into steam", "", "", "as the figure shows")
    assert get_doubt_codes(replace(page, figures=((40, 230, 200, 350),))) == [[], []]


def test_an_illegible_line_neither_makes_a_gap_nor_follows_one():
    page = build_page("1. Heat turns", "water into steam")
    scribble, last_row = build_line("~~", 300, confidence=0.1), build_line("when it boils", 420)
    assert get_doubt_codes(replace(page, lines=(*page.lines, scribble))) == [[], []]
    assert get_doubt_codes(replace(page, lines=(*page.lines, scribble, last_row))) == [[], []]


def test_unassigned_writing_and_an_illegible_page_keep_a_question_from_being_blank():
    page = build_page("1. Heat turns", "water into", "steam")
    unassigned = [UnassignedRegion("unassigned", Region(0, (0, 0, 50, 50)), "roots")]
    assert get_doubt_codes(page, unassigned=unassigned) == [[], ["extraction.unassigned_writing"]]
    pale_line = build_line("a b c d e f g h", 300, confidence=0.1)
    assert get_doubt_codes(replace(page, lines=(*page.lines, pale_line))) == [
        [],
        ["extraction.illegible_page"],
    ]
    assert get_doubt_codes(replace(page, confidence=0.2)) == [[], ["extraction.illegible_page"]]


def build_numbered_page(footer):
    """None gives a blank page."""
    if footer is None:
        return build_page()
    page = build_page("Heat turns water into steam")
    footers = [
        build_line(text, 1340, 300 + 500 * index) for index, text in enumerate(footer.split("|")) if text
    ]
    return replace(page, lines=(*page.lines, *footers))


@pytest.mark.parametrize(
    ("footers", "expected"),
    [
        (["1/3", "3/3"], [2]),
        (["1/3", "2/3"], [3]),
        (["2 of 3"], [1, 3]),
        (["Page (1)/(4)", "Page (4)/(4)"], [2, 3]),
        (["(1)", "(2)", "(4)"], [3]),
        (["- 2 -", "- 3 -"], [1]),
        (["పేజీ ౧", "పేజీ ౩"], [2]),
        (["۱", "۳"], [2]),
        (["1/3", None, "3/3", None], [2]),
        (["1|2", "5|6"], [3, 4]),
        (["1/4|2/4", "3/4|4/4"], []),
        (["1/3", "", "3/3"], []),
        (["1", None, "3", "4"], []),
        (["1/3", "3/3", "2/3"], []),
        (["", "1/2", "2/2"], []),
        (["(1)", "(9)", "(3)"], []),
        (["(1)", "(5)", "(3)"], []),
        (["(2)", "(2)", "(3)"], []),
        (["1/3", "2/8", "3/3"], []),
        (["1.", "3."], []),
    ],
)
def test_missing_pages_are_found_from_footers_and_misreads_are_ignored(footers, expected):
    assert find_missing_page_numbers(list(map(build_numbered_page, footers))) == expected


@given(st.integers(2, 30).flatmap(lambda n: st.tuples(st.just(n), st.sets(st.integers(1, n), min_size=2))))
def test_every_page_absent_from_a_numbered_booklet_is_found(booklet):
    total, present = booklet
    pages = [build_numbered_page(f"{number}/{total}") for number in sorted(present)]
    assert find_missing_page_numbers(pages) == sorted(set(range(1, total + 1)) - present)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["asha_1.jpg", "asha_3.jpg"], [2]),
        (["2.jpg", "3.jpg"], [1]),
        (["asha (1).jpg", "asha (2).jpg"], []),
        (["asha.jpg", "asha (2).jpg", "asha (3).jpg"], []),
        (["IMG_0012.jpg", "IMG_0014.jpg"], []),
        (["student_2.pdf", "student_2.pdf"], []),
    ],
)
def test_missing_pages_are_found_from_file_names(names, expected):
    assert find_missing_file_numbers(names) == expected


@pytest.mark.parametrize(
    ("size", "expected"),
    [((1000, 1400), set()), ((1000, 660), {1}), ((1000, 900), set()), ((2000, 1400), set())],
    ids=["whole", "cut below a line", "half sheet with a margin", "spread"],
)
def test_short_page_with_writing_at_its_edge_is_cropped(size, expected):
    page = build_page(*["Heat turns water"] * 9)
    assert find_cropped_pages([page, replace(page, width=size[0], height=size[1])]) == expected
