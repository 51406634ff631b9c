"""A keystroke applies only to the answer that is displayed."""

import pytest

from inkgrade.exam.history import history

STUDENTS = ("asha", "bala", "chitra")


@pytest.fixture
def page(workspace, start_server, open_page):
    answer = workspace.get_answer("asha", "2")
    return open_page(f"{start_server(workspace.directory).url}exams/typed/review?answer={answer.id}")


def get_marks(workspace):
    return [workspace.get_answer(student, "2").marks for student in STUDENTS]


def wait_for_student(page, student):
    page.wait_for_selector(f"#answer-meta:has-text('{student}')")


def hold_mark_requests(page):
    routes = []
    page.route("**/review/mark", lambda route: routes.append(route))
    return routes


def release_mark_request(page, routes):
    while not routes:  # the route handler runs after the request event
        page.wait_for_timeout(10)
    routes.pop().continue_()


def test_a_decimal_mark_is_one_action_on_the_displayed_answer(workspace, page):
    page.keyboard.type("2.5\n")
    page.wait_for_selector("#error")
    with workspace.open_exam() as exam:
        assert not [change for change in history(exam) if change.answer]

    for key in ("1", "Shift", ".", "5", "Enter"):  # on some layouts the point needs Shift
        page.keyboard.press(key)
    wait_for_student(page, "bala")
    page.keyboard.press("z")
    wait_for_student(page, "asha")
    assert get_marks(workspace) == [None, None, None]

    page.keyboard.press("1")
    wait_for_student(page, "bala")
    page.keyboard.type(".5\n")
    wait_for_student(page, "chitra")
    assert get_marks(workspace) == [1, 0.5, None]

    page.keyboard.type("2z1.5z")  # neither mark was submitted, so Z only cancels it
    page.keyboard.type("0\n")
    page.wait_for_selector("#answer[data-question='3']")
    assert get_marks(workspace) == [1, 0.5, 0]


def test_keys_during_a_slow_save_never_reach_the_next_answer(workspace, page):
    # With a frozen clock, a delay between two keys under load is not a pause in typing.
    page.evaluate("() => { const now = performance.now(); performance.now = () => now; }")
    routes = hold_mark_requests(page)
    with page.expect_request("**/review/mark"):
        page.keyboard.type("1cwell")
    release_mark_request(page, routes)
    page.wait_for_selector("#saved:has-text('Saved')")
    with page.expect_response(lambda response: "text=well+done" in (response.request.post_data or "")):
        page.keyboard.type(" done\n")
    assert (get_marks(workspace), workspace.get_answer("asha", "2").comment) == ([1, None, None], "well done")

    page.wait_for_selector("#saved:text-is('✓ Saved')")
    with page.expect_request("**/review/mark"):
        page.keyboard.press("Enter")
    page.keyboard.press("w")
    release_mark_request(page, routes)
    wait_for_student(page, "bala")
    page.keyboard.type("when")
    assert "ignored" in page.inner_text("#saved")
    assert not routes and get_marks(workspace) == [1, None, None]


def test_a_key_within_the_reaction_time_never_marks_the_new_answer(workspace, page):
    page.evaluate("document.getElementById('review').dataset.reactionTimeMs = 600000")
    page.keyboard.press("1")
    page.wait_for_selector("#saved:has-text('Saved')")
    wait_for_student(page, "bala")
    page.keyboard.press("0")
    assert "ignored" in page.inner_text("#saved")
    assert get_marks(workspace) == [1, None, None]
