from dataclasses import replace

import pytest

from inkgrade.exam.evaluation.comparison import GradedAnswer, compare_answer
from inkgrade.exam.evaluation.metrics import compute_metrics
from inkgrade.exam.evaluation.truth import TruthAnswer
from inkgrade.marking.question import Question

CHOICE = Question("1", "choice", 1, "", ("B",))
TRUE_FALSE = Question("1", "true/false", 1, "", ("True",))
NUMBER = Question("1", "number", 0.5, "", ("4",))
TEXT = Question("1", "text", 4, "", ("Steam",))
OPENING = "Heat turns the water into steam"


def compare(question, text="", truth=None, **graded_fields):
    graded = replace(GradedAnswer("s1", question, text, (1,), False, "review", 0.0), **graded_fields)
    return compare_answer(graded, None if truth is None else TruthAnswer(2, "s1", "1", **truth))


@pytest.mark.parametrize(
    ("text", "pages", "expected"),
    [
        ("Heat turns the water into steam, and it rises", (1, 2), True),
        ("Why does it boil?\nHEAT turms the\nwatev in to stean", (1, 2), True),
        ("Heat turns the water into steam", (1,), False),
        ("Heat turns the water into steam", (1, 2, 3), False),
        ("Roots absorb the water and minerals in the soil", (1, 2), False),
        ("steam", (1, 2), False),
        ("", (1, 2), False),
    ],
)
def test_extraction_needs_equal_pages_and_the_opening_words(text, pages, expected):
    comparison = compare(TEXT, text, {"pages": (1, 2), "opening": OPENING}, pages=pages)
    assert comparison.is_extracted_correctly is expected


def test_only_the_labelled_fields_are_compared():
    assert compare(TEXT, "x = 4", {"pages": (1,)}).is_extracted_correctly is True
    assert compare(TEXT, OPENING, {"opening": OPENING}).is_extracted_correctly is True
    assert compare(TEXT, OPENING, {"marks": 2}).is_extracted_correctly is None


@pytest.mark.parametrize(
    ("question", "text", "choice", "expected"),
    [
        (CHOICE, "C", "c", True),
        (CHOICE, "సి", "(C)", True),
        (CHOICE, "B", "C", False),
        (CHOICE, "", "C", False),
        (TRUE_FALSE, "F", "False", True),
        (TRUE_FALSE, "true", "False", False),
        (NUMBER, "4", "4", None),
    ],
)
def test_a_choice_is_compared_with_the_truth_and_not_the_key(question, text, choice, expected):
    assert compare(question, text, {"choice": choice}).is_choice_correct is expected


def test_a_choice_without_marks_gets_the_marks_of_the_key():
    assert [compare(CHOICE, "B", {"choice": choice}).expected_marks for choice in "BC"] == [1, 0]


def test_metrics_count_each_kind_of_error():
    metrics = compute_metrics(
        [
            compare(TEXT, OPENING, {"opening": OPENING, "marks": 4}, status="auto", proposed=3.5),
            compare(TEXT, "Other", {"opening": OPENING, "marks": 2}, has_extent_doubt=True, proposed=1),
            compare(TEXT, "", {"opening": OPENING, "marks": 1}, status="blank"),
            compare(TEXT, "", {"opening": OPENING, "marks": 0}, status="blank"),
            compare(NUMBER, "5", {"marks": 0.5}, status="auto"),
            compare(CHOICE, "B", status="auto", proposed=1),
            compare(CHOICE, "", {}, status="blank"),
        ]
    )
    assert metrics.proportions == {
        "extracted_correctly": (1, 4),
        "wrong_extractions_with_doubt": (1, 3),
        "correct_extractions_with_doubt": (0, 1),
        "choices_read": (0, 0),
        "lost_as_blank": (2, 5),
        "credited_lost_as_blank": (1, 4),
        "spurious_answers": (1, 2),
        "wrong_automatic_marks": (2, 3),
        "marks_within_half": (2, 4),
    }
    assert metrics.mark_mean_error == pytest.approx((0.125 + 0.25 + 0.25 + 0) / 4, abs=1e-4)
    assert metrics.mark_correlation == pytest.approx(0.9599, abs=1e-4)


def test_constant_marks_have_no_correlation():
    assert compute_metrics([compare(TEXT, "", {"marks": marks}) for marks in (1, 2)]).mark_correlation is None
