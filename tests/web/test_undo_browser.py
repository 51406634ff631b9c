"""Undo, key changes and two graders, in Chromium."""

import pytest

from inkgrade.exam import decisions, history
from inkgrade.exam.booklets import booklets
from inkgrade.exam.review import booklet_answers


@pytest.fixture
def exam_url(workspace, start_server):
    return f"{start_server(workspace.directory).url}exams/typed/"


def press_key(page, key, expected_status):
    page.keyboard.press(key)
    page.wait_for_selector(f"#saved:has-text('{expected_status}')")


def give_mark(workspace, student, question_id, marks, grader_name):
    answer = workspace.get_answer(student, question_id)
    with workspace.open_exam() as exam:
        decisions.decide(exam, answer.id, marks, answer.version, grader_name)
    return answer


def test_undo_after_accepting_a_wording_reverts_only_the_wording(workspace, exam_url, open_page):
    give_mark(workspace, "asha", "2", 2, "Uma")
    answer = give_mark(workspace, "bala", "1", 0, "Uma")
    page = open_page(f"{exam_url}review?answer={answer.id}")
    page.keyboard.press("a")
    page.wait_for_selector("#wording")
    page.keyboard.press("Enter")
    page.get_by_text("The key changed after this was marked.").wait_for()
    press_key(page, "z", "Undone: Key")
    with workspace.open_exam() as exam:
        assert exam.key.questions[0].answers == ("B",)
    restored = workspace.get_answer("bala", "1")
    assert (restored.decided, restored.doubts, workspace.get_answer("asha", "2").marks) == (True, (), 2)


def test_a_corrected_key_shows_its_mark_and_the_first_file_can_replace_it(
    workspace, tmp_path, exam_url, open_page
):
    answer = give_mark(workspace, "bala", "1", 0, "Uma")
    page = open_page(f"{exam_url}key")
    page.locator(".key-row [name=answer]").first.fill("C")
    page.get_by_role("button", name="Save the key").click()
    page.get_by_text("The key is saved.").wait_for()
    workspace.process_exam()
    page.goto(f"{exam_url}review?answer={answer.id}")
    assert page.inner_text("#new-key-proposal .score") == "1 / 1"
    assert "Keep 0" in page.inner_text("[data-key=K]")
    press_key(page, "Enter", "Saved: 1")

    page.goto(f"{exam_url}history?answer={workspace.get_answer('asha', '1').id}")
    assert "The key was edited" in page.inner_text(".history")
    assert page.inner_text(".change-cell").split() == ["1", "→", "0"]

    page.goto(exam_url)
    page.get_by_label("Upload a key").set_input_files(tmp_path / "key.csv")
    page.get_by_role("button", name="Replace the key").click()
    page.get_by_text("The key is saved.").wait_for()
    with workspace.open_exam() as exam:
        assert exam.key.questions[0].answers == ("B",)


def test_a_grader_is_told_of_a_colleagues_marks(workspace, exam_url, open_page):
    give_mark(workspace, "asha", "2", 2, "Uma")
    give_mark(workspace, "bala", "2", 2, "Uma")
    page = open_page(f"{exam_url}review?answer={workspace.get_answer('chitra', '1').id}")
    give_mark(workspace, "chitra", "1", 1, "Vijay")
    give_mark(workspace, "bala", "2", 1, "Vijay")
    page.keyboard.press("Enter")
    page.wait_for_selector("#error:has-text('Vijay has given it 1')")
    page.keyboard.press("z")
    page.wait_for_selector("#error:has-text('Vijay has since given 1 to question 2 of bala')")
    press_key(page, "z", "Undone: Mark · asha · Question 2")
    assert [workspace.get_answer(student, "2").marks for student in ("asha", "bala")] == [None, 1]


def test_marks_follow_moved_pages_and_a_merge_is_undone(workspace, scanned_exam, exam_url, open_page):
    def describe_answers():
        workspace.process_exam(scanned_exam)
        return {
            (item.student, item.question.id): (item.marks, item.comment, item.due)
            for booklet in booklets(exam)
            for item in booklet_answers(exam, booklet.id)
        }

    with workspace.open_exam(scanned_exam) as exam:
        source, target, *_ = booklets(exam)
        for booklet, marks in ((source, 0.5), (target, 1)):
            versions = {item.id: item.version for item in booklet_answers(exam, booklet.id)}
            decisions.decide_group(exam, versions, marks, "Uma")
        expected = describe_answers()
        url = exam_url.replace("/typed/", f"/{scanned_exam}/")
        page = open_page(f"{url}booklets/{source.id}")
        page.locator("[name=into]").select_option(str(target.id))
        page.get_by_role("button", name="Merge", exact=True).click()
        page.get_by_role("button", name=f"Undo: Merge · {target.student}").click()
        page.get_by_text("Undone: Merge").wait_for()
        assert describe_answers() == expected

        page.goto(f"{url}booklets/{source.id}")
        page_ids = [box.get_attribute("value") for box in page.locator("[name=page]").all()]
        for student in (target.student, source.student):
            for page_id in page_ids:
                page.check(f"[name=page][value='{page_id}']")
            page.fill("#assign-form [name=student]", student)
            with page.expect_navigation():
                page.press("#assign-form [name=student]", "Enter")
            workspace.process_exam(scanned_exam)
            page.goto(f"{url}booklets/{target.id}")
        assert [change.action for change in history.history(exam)].count("move pages") == 2
        assert describe_answers() == expected
