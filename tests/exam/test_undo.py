"""Each action is undone as one step, and no grader's undo overwrites another's work."""

from dataclasses import replace

import pytest

from inkgrade.document import StoredRegion
from inkgrade.exam import arrange, checks, decisions, keys, pages, review
from inkgrade.exam.booklets import booklets, find_booklet
from inkgrade.exam.history import history
from inkgrade.exam.pipeline import process
from inkgrade.exam.repositories.typed_sources import list_sources_by_label
from inkgrade.exam.store import ConflictError
from inkgrade.exam.undo import undo_last_action


@pytest.fixture
def exam(workspace):
    workspace.write_scan("asha_1.png", "1. C", "2. 100")
    workspace.write_scan("asha_2.png", "3. a leaf")
    workspace.write_scan("ravi_1.png", "1. C", "3. a tree")
    workspace.write_typed_answers("zoya,1,C,", "zoya,3,a twig,1", header="student,question,answer,marks")
    workspace.write_file("in/notes.docx", "not a scan")
    workspace.grade_exam()
    exam = workspace.open_exam()
    for student, question_id, marks in (("asha", "3", 4), ("ravi", "3", 2), ("ravi", "1", 0)):
        give_mark(workspace, exam, student, question_id, marks)
    return exam


def give_mark(workspace, exam, student, question_id, marks, grader_name="Uma"):
    answer = workspace.get_answer(student, question_id)
    decisions.decide(exam, answer.id, marks, answer.version, grader_name)


def describe_exam(exam):
    process(exam)
    answers = [
        (item.id, item.text, item.marks, item.status, item.doubts)
        for booklet in booklets(exam)
        for item in review.booklet_answers(exam, booklet.id)
    ]
    page_lists = [pages.pages(exam, booklet.id, aside=True) for booklet in booklets(exam)]
    return booklets(exam), page_lists, answers, exam.key, checks.notices(exam)


def merge_students(exam, source, target):
    arrange.merge_booklets(exam, find_booklet(exam, source), find_booklet(exam, target), "Uma")


def draw_box(exam):
    answer = review.booklet_answers(exam, find_booklet(exam, "asha"))[2]
    decisions.assign_box(exam, answer.id, StoredRegion(1, (0, 300, 200, 400)), answer.version, "Uma")


ACTIONS = {
    "move": lambda exam: arrange.give_pages(exam, [2], "ravi", "Uma"),
    "move the only page": lambda exam: arrange.give_pages(exam, [3], "asha", "Uma"),
    "reorder": lambda exam: arrange.move_pages(exam, [2], find_booklet(exam, "asha"), 0, "Uma"),
    "split": lambda exam: arrange.split_booklet(exam, 2, "new", "Uma"),
    "merge": lambda exam: merge_students(exam, "ravi", "asha"),
    "merge typed": lambda exam: merge_students(exam, "zoya", "asha"),
    "merge into typed": lambda exam: merge_students(exam, "asha", "zoya"),
    "set aside": lambda exam: arrange.set_aside(exam, [2, 3], "Uma"),
    "rename": lambda exam: arrange.name_student(exam, find_booklet(exam, "asha"), "Asha Rao", "Uma"),
    "rotate": lambda exam: arrange.turn_page(exam, 2, 1, "Uma"),
    "dismiss": lambda exam: arrange.dismiss_file(
        exam, next(notice.file for notice in checks.notices(exam) if notice.kind == "file"), "Uma"
    ),
    "box": draw_box,
    "wording": lambda exam: keys.accept_wording(exam, "1", "C", "Uma"),
    "key": lambda exam: keys.set_key(exam, replace(exam.key, questions=exam.key.questions[:2]), "Uma"),
}


@pytest.mark.parametrize("name", ACTIONS)
def test_one_undo_restores_the_whole_exam(workspace, exam, name):
    expected = describe_exam(exam)
    ACTIONS[name](exam)
    assert describe_exam(exam) != expected
    assert decisions.undo(exam, "Uma") == [workspace.get_answer("asha", "3").id] * (name == "box")
    assert describe_exam(exam) == expected
    assert decisions.undo(exam, "Uma") == [workspace.get_answer("ravi", "1").id]


def test_undoing_a_merge_keeps_a_later_mark_by_another_grader(workspace, exam):
    merge_students(exam, "asha", "ravi")
    process(exam)
    give_mark(workspace, exam, "ravi", "2", 1.5, "Vijay")
    undo_last_action(exam, "Uma")
    assert [workspace.get_answer(student, "2").decided for student in ("asha", "ravi")] == [True, False]


def test_undo_returns_a_mark_for_an_answer_that_was_found_later(workspace, exam):
    give_mark(workspace, exam, "ravi", "2", 0)
    arrange.give_pages(exam, [1], "ravi", "Uma")
    expected = describe_exam(exam)
    arrange.make_booklet(exam, [3], "new", "Uma")
    process(exam)
    undo_last_action(exam, "Uma")
    assert describe_exam(exam) == expected


def test_a_move_is_not_undone_after_another_grader_moved_the_page(workspace, exam):
    arrange.give_pages(exam, [2], "ravi", "Uma")
    arrange.give_pages(exam, [2], "new", "Vijay")
    with pytest.raises(ConflictError, match="changed again"):
        undo_last_action(exam, "Uma")
    assert pages.page(exam, 2).booklet == find_booklet(exam, "new")
    assert undo_last_action(exam, "Uma").action.action == "mark"


def test_undoing_a_wording_keeps_later_edits_to_other_questions(exam):
    keys.accept_wording(exam, "1", "C", "Uma")
    keys.accept_wording(exam, "2", "212", "Vijay")
    keys.set_key(exam, replace(exam.key, questions=exam.key.questions[:3]), "Vijay")
    undo_last_action(exam, "Uma")
    assert [question.answers for question in exam.key.questions] == [("B",), ("100", "212"), ()]


def test_the_second_grader_to_accept_a_mark_is_told_who_gave_it(workspace, exam):
    answer = workspace.get_answer("asha", "2")
    decisions.decide(exam, answer.id, 2, answer.version, "Vijay")
    with pytest.raises(ConflictError, match="Vijay has given it 2"):
        decisions.decide(exam, answer.id, 2, answer.version, "Uma")


def test_confirming_a_mark_again_is_the_next_action_to_undo(workspace, exam):
    give_mark(workspace, exam, "asha", "3", 4)
    assert decisions.undo(exam, "Uma") == [workspace.get_answer("asha", "3").id]
    assert (workspace.get_answer("asha", "3").marks, workspace.get_answer("ravi", "1").decided) == (4, True)


def test_a_mark_that_a_colleague_changed_is_reported_once_and_undo_continues(workspace, exam):
    give_mark(workspace, exam, "ravi", "1", 0.5)
    give_mark(workspace, exam, "ravi", "1", 1, "Vijay")
    with pytest.raises(ConflictError, match="Vijay has since given 1 to question 1 of ravi"):
        decisions.undo(exam, "Uma")
    assert decisions.undo(exam, "Uma") == [workspace.get_answer("ravi", "3").id]
    assert workspace.get_answer("ravi", "1").marks == 1


def test_the_history_of_an_automatic_mark_has_both_values_and_the_cause(workspace, exam):
    workspace.write_file("key.csv", workspace.key_path.read_text().replace("one,B", "one,C"))
    workspace.grade_exam(marker="Vijay")
    give_mark(workspace, exam, "asha", "1", 0.5)
    override, rescore = history(exam, answer=workspace.get_answer("asha", "1").id)
    assert (rescore.marker, rescore.after["cause"], rescore.differences) == ("Vijay", "key", [("", "0", "1")])
    assert (override.overrides_automatic_mark, override.differences) == (True, [("", "1", "0.5")])


def test_undoing_a_merge_restores_the_typed_sources(exam):
    zoya_id, asha_id = find_booklet(exam, "zoya"), find_booklet(exam, "asha")
    [source] = list_sources_by_label(exam.database, "zoya")
    arrange.merge_booklets(exam, zoya_id, asha_id, "Uma")
    assert list_sources_by_label(exam.database, "zoya") == [replace(source, booklet_id=asha_id)]
    undo_last_action(exam, "Uma")
    assert list_sources_by_label(exam.database, "zoya") == [source]


@pytest.mark.parametrize("is_processed", [False, True])
def test_splitting_a_bundle_is_undone_unless_a_colleague_has_marked_it(workspace, is_processed):
    for number in range(1, 5):
        workspace.write_scan(f"IMG_000{number}.png", f"{2 + number % 2}. answer {number}")
    workspace.grade_exam()
    exam = workspace.open_exam()
    arrange.split_loose_pages(exam, 2, "Uma")
    if is_processed:
        process(exam)
    undo_last_action(exam, "Uma")
    process(exam)
    assert (booklets(exam), [notice.kind for notice in checks.notices(exam)]) == ([], ["loose pages"])

    arrange.split_loose_pages(exam, 2, "Uma")
    process(exam)
    give_mark(workspace, exam, booklets(exam)[0].student, "3", 4, "Vijay")
    with pytest.raises(ConflictError):
        undo_last_action(exam, "Uma")
    assert [booklet.pages for booklet in booklets(exam)] == [2, 2]
