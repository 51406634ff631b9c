"""A mark, with its comment and transcript, stays on the ink that it was given for."""

from dataclasses import replace

import pytest

from inkgrade.document import StoredRegion
from inkgrade.exam import arrange, checks, decisions, readings, review
from inkgrade.exam.binding.ink import is_same_ink
from inkgrade.exam.booklets import booklets, find_booklet
from inkgrade.exam.pipeline import process
from inkgrade.exam.repositories.ink import Ink
from inkgrade.exam.repositories.readings import store_reading
from inkgrade.exam.stages.totals import invalidate_booklet

ASHA_FIRST, ASHA_SECOND, RAVI_FIRST = 1, 2, 3  # page ids


@pytest.fixture
def exam(workspace):
    """Both students have a mark and a comment for question 3. Asha's is on her second page."""
    workspace.write_scan("asha_1.png", "1. B", "2. 10")
    workspace.write_scan("asha_2.png", "2. 100", "3. a leaf")
    workspace.write_scan("ravi_1.png", "3. a tree")
    workspace.grade_exam()
    exam = workspace.open_exam()
    for student, marks in (("asha", 4), ("ravi", 2)):
        answer = workspace.get_answer(student, "3")
        decisions.comment(exam, answer.id, f"For {student}", answer.version, "Uma")
        give_mark(workspace, exam, student, "3", marks)
    process(exam)
    return exam


def give_mark(workspace, exam, student, question_id, marks, **options):
    answer = workspace.get_answer(student, question_id)
    decisions.decide_group(exam, {answer.id: answer.version}, marks, "Uma", **options)


def describe_exam(exam):
    process(exam)
    return {
        (item.student, item.question.id): (item.text, item.marks, item.status, item.comment, item.doubts)
        for booklet in booklets(exam)
        for item in review.booklet_answers(exam, booklet.id)
    }


@pytest.mark.parametrize("is_processed_between", [True, False])
def test_moving_a_page_away_and_back_restores_both_students(exam, is_processed_between):
    expected = describe_exam(exam)
    arrange.give_pages(exam, [ASHA_SECOND], "ravi")
    if is_processed_between:
        moved = describe_exam(exam)
        assert moved["asha", "3"][1:4] == (0, "blank", "")
        assert "given 4" in moved["ravi", "3"][4][0]
    arrange.give_pages(exam, [ASHA_SECOND], "asha")
    assert describe_exam(exam) == expected


def test_merging_and_splitting_restores_both_students(workspace, exam):
    give_mark(workspace, exam, "ravi", "1", 0, unattempted=True)
    give_mark(workspace, exam, "ravi", "4", 1.5)  # for writing that was not found
    expected = describe_exam(exam)
    arrange.merge_booklets(exam, find_booklet(exam, "ravi"), find_booklet(exam, "asha"))
    assert describe_exam(exam)["asha", "1"] == expected["asha", "1"]
    arrange.split_booklet(exam, RAVI_FIRST, "ravi")
    assert describe_exam(exam) == expected


def test_a_mark_for_merged_writing_gives_way_to_the_earlier_marks_after_a_split(workspace, exam):
    arrange.merge_booklets(exam, find_booklet(exam, "ravi"), find_booklet(exam, "asha"))
    process(exam)
    give_mark(workspace, exam, "asha", "3", 5)
    arrange.move_pages(exam, [RAVI_FIRST], find_booklet(exam, "asha"), 0)
    assert describe_exam(exam)["asha", "3"][1::3] == (5, ())
    arrange.make_booklet(exam, [RAVI_FIRST], "ravi")
    state = describe_exam(exam)
    assert (state["asha", "3"][1], state["ravi", "3"][1]) == (4, 2)
    assert "given 5" in state["asha", "3"][4][0]


def test_a_superseded_mark_returns_flagged_to_the_rescan_of_its_page(workspace, exam):
    arrange.merge_booklets(exam, find_booklet(exam, "ravi"), find_booklet(exam, "asha"))
    process(exam)
    give_mark(workspace, exam, "asha", "3", 5)
    arrange.make_booklet(exam, [RAVI_FIRST], "ravi")
    workspace.write_scan("ravi_1.png", "3. a tree ")
    workspace.grade_exam()
    answer = workspace.get_answer("ravi", "3")
    assert (answer.marks, answer.due) == (2, True)


def test_a_mark_is_set_aside_with_its_page_and_follows_it_to_another_student(exam):
    arrange.set_aside(exam, [ASHA_SECOND])
    assert describe_exam(exam)["asha", "3"] == ("", 0, "blank", "", ())
    arrange.give_pages(exam, [ASHA_SECOND], "zoya")
    state = describe_exam(exam)
    assert state["zoya", "3"] == ("a leaf", 4, "confirmed", "For asha", ())
    assert state["asha", "3"] == ("", 0, "blank", "", ())


def test_other_writing_is_reviewed_while_a_mark_is_set_aside(workspace, exam):
    give_mark(workspace, exam, "asha", "1", 0.5)
    arrange.set_aside(exam, [ASHA_FIRST])
    workspace.write_scan("asha_3.png", "1. B")
    workspace.grade_exam()
    answer = workspace.get_answer("asha", "1")
    assert answer.status == "review"
    assert answer.doubts == ("This question was given 0.5 on a page that is set aside.",)


@pytest.mark.parametrize("page_ids", [(ASHA_FIRST, ASHA_SECOND), (ASHA_SECOND, ASHA_FIRST)])
def test_a_two_page_answer_keeps_its_mark_when_moved_one_page_at_a_time(workspace, exam, page_ids):
    give_mark(workspace, exam, "asha", "2", 1.5)
    for page_id in page_ids:
        arrange.give_pages(exam, [page_id], "zoya")
        state = describe_exam(exam)
        assert [text != "" for text, marks, *_ in state.values() if marks == 1.5] == [True]
    assert state["zoya", "2"] == ("100", 1.5, "confirmed", "", ())
    assert find_booklet(exam, "asha") is None


def test_a_transcript_and_a_box_follow_their_page(workspace, exam):
    answer = workspace.get_answer("ravi", "4")
    decisions.assign_box(exam, answer.id, StoredRegion(RAVI_FIRST, (0, 200, 300, 300)), answer.version)
    decisions.correct_transcript(exam, answer.id, "It dries", workspace.get_answer("ravi", "4").version)
    arrange.give_pages(exam, [RAVI_FIRST], "zoya")
    process(exam)
    moved = workspace.get_answer("zoya", "4")
    assert (moved.text, len(moved.boxes), find_booklet(exam, "ravi")) == ("It dries", 1, None)


def test_a_flagged_mark_follows_the_rescan_of_its_page(workspace, exam):
    workspace.write_scan("asha_2.png", "2. 100", "3. a leaf ")
    workspace.grade_exam()
    arrange.give_pages(exam, [workspace.get_answer("asha", "3").regions[0].page], "zoya")
    process(exam)
    moved = workspace.get_answer("zoya", "3")
    assert (moved.marks, moved.due, workspace.get_answer("asha", "3").decided) == (4, True, False)


@pytest.mark.parametrize(("shift", "is_flagged"), [(4, False), (-7, False), (50, True)])
def test_a_new_reading_flags_a_mark_only_if_its_ink_differs(workspace, exam, shift, is_flagged):
    reading = readings.reading_of(exam, RAVI_FIRST)
    lines = [
        replace(line, polygon=tuple((x + shift, y + shift) for x, y in line.polygon))
        for line in reading.lines
    ]
    with exam.write_transaction():
        store_reading(exam.database, RAVI_FIRST, replace(reading, lines=tuple(lines)))
        invalidate_booklet(exam, find_booklet(exam, "ravi"))
    process(exam)
    answer = workspace.get_answer("ravi", "3")
    assert (answer.marks, answer.due, answer.regions[0].box[0]) == (2, is_flagged, 10 + shift)


@pytest.mark.parametrize(
    ("boxes", "expected"),
    [
        ([(98, 97, 903, 248), (101, 255, 899, 404)], True),
        ([(100, 100, 900, 460)], False),
        ([(100, 100, 900, 340)], False),
        ([(100, 100, 900, 400), (100, 700, 140, 740)], False),
        ([], False),
    ],
)
def test_ink_is_compared_by_the_area_of_its_boxes(boxes, expected):
    given_for = Ink(1, (StoredRegion(1, (100, 100, 900, 400)),))
    assert is_same_ink(given_for, Ink(1, tuple(StoredRegion(1, box) for box in boxes))) == expected


@pytest.mark.parametrize("content", [b"not zlib", b"x\x9c\xab\xae\x05\x00\x01u\x00\xf9"])  # the second is {}
def test_a_damaged_reading_affects_only_its_booklet_and_is_read_again(workspace, exam, content):
    expected = describe_exam(exam)
    with exam.write_transaction():
        exam.database.execute("UPDATE reading SET content = ? WHERE page = ?", content, ASHA_SECOND)
        for booklet in booklets(exam):
            invalidate_booklet(exam, booklet.id)
    state = describe_exam(exam)
    assert (state["ravi", "3"], state["asha", "4"][2]) == (expected["ravi", "3"], "review")
    assert any(
        "asha_2.png" in notice.message and "damaged" in notice.message for notice in checks.notices(exam)
    )
    workspace.grade_exam()
    assert describe_exam(exam) == expected


@pytest.mark.parametrize(
    ("target", "expected"),
    [("queue_order.group_answers", "could not be grouped"), ("scoring.learn_leniency", "could not learn")],
)
def test_a_failure_in_grouping_or_leniency_fitting_is_reported(workspace, monkeypatch, target, expected):
    def raise_error(*_):
        raise ValueError("injected fault")

    def grade_with_mark(marks):
        rows = (f"s{index},4,The puddle dries up,{value}" for index, value in enumerate([*marks, ""]))
        due_row = "uma,4,The sun warms the water,"  # only answers in the review queue are grouped
        workspace.write_typed_answers(*rows, due_row, header="student,question,answer,marks")
        return [notice.message for notice in workspace.grade_exam().notices if notice.kind == "warning"]

    with monkeypatch.context() as patch:
        patch.setattr(f"inkgrade.exam.stages.{target}", raise_error)
        warnings = grade_with_mark([2])
    assert warnings
    assert all(expected in warning and "injected fault" in warning for warning in warnings)
    assert grade_with_mark([2, 1]) == []
