"""Ticks, rubric edits and reusable comments."""

import pytest

from inkgrade.errors import InkgradeError
from inkgrade.exam import decisions, keys, review
from inkgrade.exam.booklets import find_booklet
from inkgrade.exam.comments import list_reusable_comments
from inkgrade.exam.pipeline import process
from inkgrade.exam.results import format_reason
from inkgrade.exam.rubrics import RubricRow, decide_by_ticks, edit_rubric
from inkgrade.exam.store import ConflictError
from inkgrade.exam.undo import undo_last_action

KEY = """question,type,marks,prompt,answer,points
1,text,4,What does a plant need?,,sunlight [2]; water [1]; air [1]
2,manual,3,Draw a leaf,,
"""
TEXTS = {
    "asha": "sunlight and water",
    "bala": "water and good soil",
    "chitra": "sunlight with some rain",
    "devi": "air and brightness from above",
    "esha": "it needs brightness from above",
}
ROWS = [RubricRow("sunlight", 2, 0), RubricRow("water", 1, 1), RubricRow("air", 1, 2)]


@pytest.fixture
def exam(workspace):
    workspace.write_file("key.csv", KEY)
    rows = [f"{student},{number},{text}" for student, text in TEXTS.items() for number in (1, 2)]
    workspace.grade_exam(workspace.write_typed_answers(*rows))
    return workspace.open_exam()


def get_answer(exam, student, index=0):
    return review.booklet_answers(exam, find_booklet(exam, student))[index]


def tick_items(exam, student, indices, grader_name="", index=0):
    answer = get_answer(exam, student, index)
    return decide_by_ticks(exam, answer.id, indices, answer.version, grader_name)


def give_marks(exam, student, marks, grader_name=""):
    answer = get_answer(exam, student)
    decisions.decide(exam, answer.id, marks, answer.version, grader_name)


def save_rows(exam, rows, grader_name="", question_id="1"):
    changed_count = edit_rubric(exam, exam.get_question(question_id), rows, grader_name)
    process(exam)
    return changed_count


def test_ticks_give_the_mark_and_its_reason_and_follow_undo(exam, workspace):
    assert tick_items(exam, "asha", [0, 1]) == 3
    reason = "Credited: “sunlight”, “water”. Not credited: “air”."
    assert get_answer(exam, "asha").reason == reason
    give_marks(exam, "asha", 1)
    assert get_answer(exam, "asha").ticks == ()
    undo_last_action(exam)
    workspace.grade_exam()
    assert workspace.get_answer_row("asha", "1")["reason"] == reason
    undo_last_action(exam)
    assert (get_answer(exam, "asha").decided, get_answer(exam, "asha").ticks) == (False, ())


def test_a_reweighed_and_reworded_point_reaches_every_ticked_answer_and_is_undone(exam):
    tick_items(exam, "asha", [0, 1], "Uma")
    tick_items(exam, "bala", [1], "Uma")
    tick_items(exam, "devi", [2], "Uma")
    give_marks(exam, "chitra", 2, "Uma")
    students = ("asha", "bala", "devi", "chitra")
    before = [get_answer(exam, student) for student in students]

    assert save_rows(exam, [RubricRow("light", 1, 0), RubricRow("H2O | water", 2, 1), ROWS[2]], "Ravi") == 1
    after = [get_answer(exam, student) for student in students]
    assert [(item.due, item.marker) for item in after] == [(False, "Uma")] * 3 + [(True, "Uma")]
    assert [item.marks for item in after[:3]] == [3, 2, 1]
    assert after[0].reason == "Credited: “light”, “H2O”. Not credited: “air”."

    undo_last_action(exam, "Ravi")
    process(exam)
    restored = [get_answer(exam, student) for student in students]
    assert [(item.marks, item.ticks, item.due) for item in restored] == [
        (item.marks, item.ticks, False) for item in before
    ]


def test_an_added_point_returns_only_the_ticked_answers_that_have_it(exam):
    tick_items(exam, "asha", [0, 1])
    tick_items(exam, "bala", [1])
    assert save_rows(exam, [*ROWS, RubricRow("soil", 1)]) == 0
    assert [get_answer(exam, student).due for student in ("asha", "bala")] == [False, True]
    assert get_answer(exam, "bala").new_key_marks == 2


def test_deductions_alone_start_from_full_marks_and_can_be_reweighed_or_removed(exam):
    save_rows(exam, [RubricRow("no labels", -1), RubricRow("untidy", -0.25)], question_id="2")
    assert tick_items(exam, "asha", [0, 1], index=1) == 1.75
    assert tick_items(exam, "bala", [], index=1) == 3
    assert save_rows(exam, [RubricRow("no labels", -2, 0)], question_id="2") == 1
    answer = get_answer(exam, "asha", 1)
    assert (answer.marks, answer.reason) == (1, "Marks deducted for: “no labels”.")
    assert format_reason("", "reviewed", 0, 3, "", get_answer(exam, "bala", 1).ticks)


def test_a_tick_trains_its_point(exam):
    assert get_answer(exam, "esha").proposed == 0
    tick_items(exam, "devi", [0, 2])
    process(exam)
    answer = get_answer(exam, "esha")
    assert [match.point for match in answer.points if match.words] == ["sunlight"]
    assert (answer.proposed, answer.status) == (2, "review")


def test_outdated_ticks_and_edits_are_refused(exam):
    answer = get_answer(exam, "asha")
    save_rows(exam, ROWS[::-1])
    with pytest.raises(ConflictError):
        decide_by_ticks(exam, answer.id, [0], answer.version)
    with pytest.raises(ConflictError):
        edit_rubric(exam, answer.question, ROWS)
    with pytest.raises(InkgradeError, match="no such point"):
        tick_items(exam, "asha", [3])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (RubricRow("soil; heat", 1), "separate points"),
        (RubricRow("water", 1), "same text"),
        (RubricRow("soil", 0), "worth 0"),
        (RubricRow("soil", 9), "9"),
        (RubricRow("soil", 1, 7), "no such point"),
    ],
)
def test_an_invalid_edit_changes_nothing(exam, row, message):
    version = keys.key_version(exam)
    with pytest.raises(InkgradeError, match=message):
        save_rows(exam, [*ROWS, row])
    assert keys.key_version(exam) == version


def test_comments_are_offered_by_line_for_the_question_first(exam):
    for student, index, text in [
        ("asha", 1, "Neat"),
        ("bala", 1, "Neat"),
        ("asha", 0, "Add air\nGood"),
        ("bala", 0, "Good"),
    ]:
        answer = get_answer(exam, student, index)
        decisions.comment(exam, answer.id, text, answer.version)
    assert list_reusable_comments(exam, "1") == ["Good", "Add air", "Neat"]
