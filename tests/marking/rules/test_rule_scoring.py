"""Scoring by exact rules, and the effect of recognition and extraction confidence on a proposal."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkgrade.document import Region

REGIONS = (Region(0, (0, 0, 9, 9)),)


@pytest.mark.parametrize(
    ("question_type", "key", "text", "marks", "status"),
    [
        ("choice", "B", "b)", 2, "auto"),
        ("choice", "B) a tree", "Ans: (B) a tree", 2, "auto"),
        ("choice", "B", "ఆ", 2, "auto"),
        ("choice", "B", "ب", 2, "auto"),
        ("choice", "B", "C", 0, "auto"),
        ("choice", "B", "B, C", 0, "review"),
        ("choice", "B", "B or C", 2, "review"),
        ("choice", "B", "2", 0, "review"),
        ("choice", "B", "tree", 0, "review"),
        ("choice", "A or D", "D", 2, "auto"),
        ("choice", "A, C", "c and a", 2, "auto"),
        ("choice", "A, C", "A", 0, "auto"),
        ("true/false", "True", "అవును", 2, "auto"),
        ("true/false", "True", "F", 0, "auto"),
        ("true/false", "True", "true or false", 2, "review"),
        ("match", "1-c, 2-a, 3-b, 4-d", "1 c\n2 a\n3 d\n4 b", 1, "auto"),
        ("match", "1-c, 2-a", "c, a", 2, "auto"),
        ("match", "1-c, 2-a", "1-c, 2-a, 1-a, 2-c", 1, "review"),
        ("number", "42", "౪౨", 2, "auto"),
        ("number", "42", "forty two", 2, "auto"),
        ("number", "42", "6 x 7 = 42", 2, "auto"),
        ("number", "42", "-42", 0, "auto"),
        ("number", "42", "41 or 42", 2, "review"),
        ("number", "42", "not 42", 0, "review"),
        ("number", "3/4", "0.75", 2, "auto"),
        ("number", "1.5 km", "1500 మీటర్లు", 2, "auto"),
        ("number", "1.5 km", "1.5 kg", 1, "review"),
        ("number", "1.5 km", "1.5", 2, "review"),
        ("number", "9.8 ± 0.1", "9.9", 2, "auto"),
        ("number", "9.7 to 9.9", "10", 0, "auto"),
        ("number", "3.14", "3.142", 0, "review"),
        ("number", "3 x 10^8", "300000000", 2, "auto"),
        ("number", "100 °C", "212 °F", 2, "auto"),
        ("number", "0 °C", "32 degrees Fahrenheit", 2, "auto"),
        ("number", "100 °C", "100 °F", 1, "review"),
        ("manual", "", "a map", 0, "review"),
        ("choice", "B", " ", 0, "blank"),
    ],
)
def test_rule_gives_expected_mark_and_status(
    build_question, propose_text, question_type, key, text, marks, status
):
    proposal = propose_text(build_question(type=question_type, answer=key), text)
    assert (proposal.proposed, proposal.status) == (marks, status)
    assert proposal.reason and bool(proposal.doubts) == (status == "review")


def test_relative_tolerance(build_question, propose_text):
    question = build_question(type="number", answer="200", tolerance="2%")
    assert [propose_text(question, text).proposed for text in ("195", "196", "204", "205")] == [0, 2, 2, 0]


@pytest.mark.parametrize(
    ("probabilities", "status"),
    [
        ({"C": 0.85, "D": 0.13, "B": 0.02}, "auto"),
        ({"C": 0.5, "D": 0.48, "B": 0.02}, "review"),
        ({"C": 0.7, "B": 0.3}, "review"),
    ],
)
def test_only_slight_uncertainty_between_incorrect_options_is_ignored(
    build_question, propose_text, probabilities, status
):
    proposal = propose_text(
        build_question(type="choice", answer="B"),
        "C",
        regions=REGIONS,
        choices=probabilities,
        recognition_confidence=0.5,
    )
    assert (proposal.proposed, proposal.status) == (0, status)


@pytest.mark.parametrize(
    "answer_fields",
    [{"recognition_confidence": 0.6}, {"extraction_confidence": 0.7}, {"doubts": ("It has a diagram.",)}],
)
@pytest.mark.parametrize(("question_type", "key"), [("number", "42"), ("text", "oxygen")])
def test_low_confidence_or_doubt_sends_correct_answer_to_review(
    build_question, propose_text, question_type, key, answer_fields
):
    proposal = propose_text(
        build_question(type=question_type, answer=key), key, regions=REGIONS, **answer_fields
    )
    assert (proposal.proposed, proposal.status) == (2, "review")


@pytest.mark.parametrize("answer_fields", [{"regions": REGIONS}, {"extraction_confidence": 0.5}])
def test_uncertain_empty_answer_is_not_blank(build_question, propose_text, answer_fields):
    assert propose_text(build_question(answer="oxygen"), "", **answer_fields).status == "review"


@given(
    st.sampled_from([("number", "2 m"), ("choice", "B"), ("match", "1-a, 2-b"), ("true/false", "yes")]),
    st.text("0123456789౧۵²½.,/-=^x eab()m°", max_size=14),
)
def test_arbitrary_text_gets_mark_in_range(build_question, propose_text, key, text):
    assert propose_text(build_question(type=key[0], answer=key[1]), text).proposed in (0, 0.5, 1, 1.5, 2)
