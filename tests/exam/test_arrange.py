import io
import random

import pytest
from PIL import Image

from inkgrade.errors import InkgradeError
from inkgrade.exam import arrange, checks, pages, review
from inkgrade.exam.booklets import booklets, find_booklet
from inkgrade.exam.decisions import decide
from inkgrade.exam.intake import add_files
from inkgrade.exam.pipeline import process


@pytest.fixture
def exam(workspace):
    """Asha has pages 1 and 2, and Ravi page 3. The answers on pages 2 and 3 are marked."""
    workspace.write_scan("asha_1.png", "1. B")
    workspace.write_scan("asha_2.png", "3. a leaf")
    workspace.write_scan("ravi_1.png", "4. it dries")
    workspace.grade_exam()
    exam = workspace.open_exam()
    for student, question, marks in (("asha", "3", 4), ("ravi", "4", 1)):
        answer = workspace.get_answer(student, question)
        decide(exam, answer.id, marks, answer.version, "Uma")
    return exam


def test_a_mark_follows_its_page(workspace, exam):
    arrange.move_pages(exam, [2], find_booklet(exam, "ravi"), 0)
    assert workspace.grade_exam().to_review == 0
    assert workspace.read_marks() == {
        "asha": ["1", "-", "-", "-", "1", "0"],
        "ravi": ["-", "-", "4", "1", "5", "0"],
    }
    assert [page.id for page in pages.pages(exam, find_booklet(exam, "ravi"))] == [2, 3]


def test_split_and_merge_lose_no_mark(workspace, exam):
    new_booklet_id = arrange.split_booklet(exam, 2, "uma")
    workspace.grade_exam()
    assert workspace.read_marks()["uma"][2] == "4"
    arrange.merge_booklets(exam, new_booklet_id, find_booklet(exam, "asha"))
    assert workspace.grade_exam().to_review == 0
    assert workspace.read_marks()["asha"] == ["1", "-", "4", "-", "5", "0"]


def test_two_marks_for_one_question_are_flagged_on_merging(workspace, exam):
    answer = workspace.get_answer("ravi", "3")
    decide(exam, answer.id, 2, answer.version)
    arrange.merge_booklets(exam, find_booklet(exam, "asha"), find_booklet(exam, "ravi"))
    process(exam)
    merged = workspace.get_answer("ravi", "3")
    assert (merged.marks, merged.due) == (2, True)
    assert "given 4" in " ".join(merged.doubts)


def test_a_renamed_student_still_gets_their_rescan(workspace, exam):
    with pytest.raises(InkgradeError, match="already has a booklet"):
        arrange.name_student(exam, find_booklet(exam, "asha"), "RAVI")
    arrange.name_student(exam, find_booklet(exam, "asha"), "Asha Rao")
    workspace.write_scan("asha_1.png", "1. A")
    workspace.grade_exam()
    assert workspace.read_marks()["Asha Rao"][:3] == ["0", "-", "4"]
    assert len(booklets(exam)) == 2


def test_a_rotated_page_is_read_again_and_shown_rotated(workspace, exam):
    arrange.turn_page(exam, 2, 1)
    process(exam)
    assert (workspace.read_page_count, workspace.get_answer("asha", "3").marks) == (4, 4)
    assert Image.open(io.BytesIO(pages.page_image(exam, 2, 300))).size == (300, 200)
    assert Image.open(
        io.BytesIO(pages.crop_image(exam, workspace.get_answer("asha", "3").regions[0]))
    ).size == (
        154,
        44,
    )


def test_pages_that_need_attention_are_listed_until_resolved(workspace, exam):
    workspace.write_scan("IMG_1.png", "2. 100")
    workspace.write_scan("ravi_2.png", "UNREADABLE")
    workspace.write_file("in/notes.docx", "x")
    workspace.grade_exam()
    failed, unassigned = pages.flagged_pages(exam)
    assert (failed.flags, unassigned.flags) == (("failed",), ("no booklet",))
    arrange.set_aside(exam, [failed.id])
    arrange.move_pages(exam, [unassigned.id], find_booklet(exam, "asha"))
    arrange.dismiss_file(exam, next(notice.file for notice in checks.notices(exam) if notice.kind == "file"))
    summary = workspace.grade_exam()
    assert (pages.flagged_pages(exam), summary.notices, summary.failures, summary.finished) == ([], (), (), 2)


def test_a_photo_added_to_a_booklet_replaces_nothing(workspace, exam):
    for line in ("1. B", "2. 100"):
        add_files(exam, [workspace.write_scan("image.png", line)], booklet=find_booklet(exam, "ravi"))
    process(exam)
    assert [booklet.total for booklet in booklets(exam)] == [5, 4]


def test_the_same_page_in_two_booklets_is_flagged(workspace):
    for name in ("asha.png", "ravi.png"):
        workspace.write_scan(name, "4. The puddle dries up in the sun and is gone")
    assert [notice.kind for notice in workspace.grade_exam().notices] == ["copy"]
    assert pages.page(workspace.open_exam(), 2).duplicate_of == 1


@pytest.mark.parametrize("seed", range(4))
def test_random_rearrangements_lose_no_page_or_mark(workspace, exam, seed):
    rng = random.Random(seed)
    for step in range(12):
        booklet_ids, page = [booklet.id for booklet in booklets(exam)], rng.randint(1, 3)
        action = rng.choice(["move", "split", "merge"])
        if action == "move":
            arrange.move_pages(exam, [page], rng.choice(booklet_ids), rng.randint(0, 2))
        elif action == "split":
            arrange.split_booklet(exam, page, f"new {step}")
        elif len(booklet_ids) > 1:
            arrange.merge_booklets(exam, *rng.sample(booklet_ids, 2))
        if rng.random() < 0.5:
            process(exam)
    process(exam)
    assert sum(booklet.pages for booklet in booklets(exam)) == 3
    answers = [answer for booklet in booklets(exam) for answer in review.booklet_answers(exam, booklet.id)]
    assert sorted((answer.text, answer.marks) for answer in answers if answer.decided) == [
        ("a leaf", 4),
        ("it dries", 1),
    ]
