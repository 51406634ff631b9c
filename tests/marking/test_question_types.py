from typing import get_args

import pytest

from inkgrade.marking.question import RESPONSE_FORMATS, QuestionType
from inkgrade.marking.question_types import QUESTION_TYPES

TRAITS = ("expects_option", "expects_number", "expects_words", "is_free_text", "is_objective", "is_manual")


def test_every_type_is_registered():
    assert set(get_args(QuestionType)) == set(QUESTION_TYPES) == set(RESPONSE_FORMATS)


@pytest.mark.parametrize(
    ("name", "answer", "expected_type", "expected_traits"),
    [
        ("MCQ", "B", "choice", {"expects_option", "is_objective"}),
        ("choice", "True", "true/false", {"expects_words", "is_objective"}),
        ("T/F", "F", "true/false", {"expects_words", "is_objective"}),
        ("Matching", "1-a, 2-b", "match", {"expects_words", "is_objective"}),
        ("numeric", "42", "number", {"expects_number"}),
        ("essay", "water", "text", {"expects_words", "is_free_text"}),
        ("diagram", "", "manual", {"is_manual"}),
    ],
)
def test_type_name_selects_type_and_traits(build_question, name, answer, expected_type, expected_traits):
    question = build_question(type=name, answer=answer)
    assert question.type == expected_type
    assert {trait for trait in TRAITS if getattr(question, trait)} == expected_traits
