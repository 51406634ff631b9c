"""Rubrics, learning from ticks, added model answers and the wording of doubts."""

import csv
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkgrade.document import Answer
from inkgrade.marking.key import Question, parse_key, read_key, serialize_key
from inkgrade.marking.propose import Decision, propose
from inkgrade.marking.rubric import build_rubric, compute_ticked_marks


def parse_question(marks, points, answer=""):
    key = parse_key([["question", "type", "marks", "answer", "points"], ["1", "text", marks, answer, points]])
    assert parse_key(serialize_key(key)) == key
    return key.questions[0]


def propose_texts(question, texts, decisions=()):
    return propose(question, [Answer("1", text) for text in texts], decisions)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (
            "Heat turns water into vapour. The vapour cools.",
            ["Heat turns water into vapour", "The vapour cools"],
        ),
        ("iron, copper, and zinc", ["iron", "copper", "zinc"]),
        ("నీరు ఆవిరి అవుతుంది. ఆవిరి చల్లబడుతుంది.", ["నీరు ఆవిరి అవుతుంది", "ఆవిరి చల్లబడుతుంది"]),
        ("اوبه بړاس کېږي؛ بړاس سړېږي", ["اوبه بړاس کېږي", "بړاس سړېږي"]),
        ("It is 3.5 m long", ["It is 3.5 m long"]),
    ],
)
def test_a_model_answer_is_split_into_points(answer, expected):
    assert [item.wording for item in build_rubric(parse_question("3", "", answer)).items] == expected


def test_the_prompt_limits_how_many_points_count():
    question = Question("1", "text", 2, "Name any two metals.", ("iron, copper, zinc, tin",))
    assert [compute_ticked_marks(question, indices) for indices in ([3], [0, 2], [0, 1, 2])] == [1, 2, 2]


def test_deductions_are_subtracted_from_the_points():
    question = parse_question("3", "force [2]; no unit [-0.5]; area; wrong formula [-2]")
    assert [item.marks for item in build_rubric(question).items] == [2, 1, -0.5, -2]
    assert [compute_ticked_marks(question, ticks) for ticks in ([0, 1], [0, 1, 2], [1, 3])] == [3, 2.5, 0]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from([1, 2, 4, -0.5, -3]), max_size=5), st.sets(st.integers(0, 5)))
def test_a_tick_moves_the_mark_only_in_the_direction_of_its_item(weights, indices):
    cell = "; ".join(f"item{index} [{marks}]" for index, marks in enumerate([4, *weights]))
    question = parse_question("4", cell)
    marks = compute_ticked_marks(question, indices)
    assert 0 <= marks <= 4
    for index, item in enumerate(build_rubric(question).items):
        assert (compute_ticked_marks(question, indices | {index}) - marks) * item.marks >= 0


def test_ticks_teach_a_point_and_a_deduction_but_not_their_negation():
    question = parse_question("3", "sunlight [2]; water [1]; mentions darkness [-1]")
    decisions = [
        Decision(
            Answer("1", text),
            compute_ticked_marks(question, ticks),
            build_rubric(question).build_ticks(ticks),
        )
        for text, ticks in [
            ("water and solar rays", [0, 1]),
            ("sunlight and water at night", [0, 1, 2]),
            ("sunlight and water", [0, 1]),
            ("water", [1]),
        ]
    ]
    texts = ["solar rays", "not solar rays", "sunlight at night", "water, sunlight"]
    proposals = propose_texts(question, texts, decisions)
    assert [[match.point for match in item.points if match.share >= 0.5] for item in proposals] == [
        ["sunlight"],
        [],
        ["sunlight", "mentions darkness"],
        ["sunlight", "water"],
    ]
    assert [item.proposed for item in proposals] == [2, 0, 1, 3]
    assert [item.status for item in proposals] == ["review", "review", "review", "auto"]


@pytest.mark.parametrize("language", ["te", "en", "ps"])
def test_an_added_model_answer_lowers_no_proposal(shared_data, language):
    directory = shared_data.parent / "cases" / "school-answers"
    with (directory / f"{language}-answers.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["answer"]]
    for question in filter(
        lambda item: item.is_free_text, read_key(directory / f"{language}-key.csv").questions
    ):
        answers = [row for row in rows if row["question"] == question.id]
        texts = [row["answer"] for row in answers]
        decisions = [Decision(Answer("1", row["answer"]), float(row["expected"])) for row in answers[2::5]]
        before = propose_texts(question, texts, decisions)
        for row in [row for row in answers if float(row["expected"]) == question.marks][-2:]:
            question = replace(question, answers=(*question.answers, row["answer"]))
            after = propose_texts(question, texts, decisions)
            lowered = [
                text
                for text, old, new in zip(texts, before, after, strict=True)
                if new.proposed < old.proposed
            ]
            assert not lowered, row["answer"]
            before = after


def test_a_doubt_names_words_only_where_the_texts_are_comparable():
    key = "A very deep tree fits noise, so a smaller tree is better. Pruning removes the weak branches."
    essay = (
        "We INVERT the order and grow the tree first. The model then learns every detail of the data, "
        "and its error on new data becomes larger. So we cut some of its branches afterwards."
    )
    for text in (essay, key.replace("very", "INVERT")):
        (proposal,) = propose_texts(Question("1", "text", 4, answers=(key,)), [text])
        assert proposal.status == "review"
        assert "where the key has" not in " ".join(proposal.doubts)
    (proposal,) = propose_texts(Question("1", "text", 4, answers=(key,)), [key.replace("smaller", "larger")])
    assert "It has “larger” where the key has “smaller”." in proposal.doubts


@pytest.mark.parametrize(
    ("key", "text", "status"),
    [
        ("واکسین موږ له ناروغیو ساتي", "واکسین موږ له ناروغیو نه ساتي", "review"),
        ("ځمکه له لمر څخه رڼا اخلي", "ځمکه له لمر نه رڼا اخلي", "auto"),
        ("సజాతి ధ్రువాలు వికర్షించుకుంటాయి. విజాతి ధ్రువాలు ఆకర్షించుకుంటాయి.", "సజాతి, విజాతి, వికర్షణ, ఆకర్షణ", "review"),
    ],
)
def test_an_ambiguous_negation_or_a_keyword_list_goes_to_review(key, text, status):
    question = Question("1", "text", 2, "అయస్కాంత ధ్రువాల నియమం రాయండి.", (key,))
    assert propose_texts(question, [text])[0].status == status
