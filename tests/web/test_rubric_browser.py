"""Ticking and editing a rubric, reusing comments and accepting a wording in the review screen."""

import re

import pytest

import inkgrade

KEY = """question,type,marks,prompt,answer,points
1,text,4,What does a plant need?,,sunlight [2]; water [1]; air [1]
2,text,2,What is evaporation?,Heat turns water into vapour,
3,number,1,How many?,12,
"""
TYPED_ANSWERS = """student,question,answer
asha,1,sunlight and moisture from deep wells
bala,1,water poured daily by a gardener
chitra,1,air blowing across the wide field
asha,2,Warm liquid changes to a gas
bala,2,xqzv plorf
chitra,2,Puddles dry up when water becomes vapour
asha,3,many
"""


@pytest.fixture
def get_answer(workspace, tmp_path):
    (tmp_path / "key.csv").write_text(KEY, "utf-8")
    (tmp_path / "typed.csv").write_text(TYPED_ANSWERS, "utf-8")
    inkgrade.grade(tmp_path / "key.csv", tmp_path / "typed.csv", out=workspace.directory / "plants")
    return lambda student, question_id="1": workspace.get_answer(student, question_id, "plants")


def test_ticks_edits_and_comments_by_keyboard(workspace, get_answer, start_server, open_page):
    url = f"{start_server(workspace.directory).url}exams/plants/review?answer="
    page = open_page(f"{url}{get_answer('asha').id}")
    page.set_default_timeout(15_000)
    page.keyboard.type("v2")
    page.wait_for_selector("#ticked-marks:text-is('3')")
    with page.expect_response("**/comment"):
        page.keyboard.type("cName the gas\n")
    page.wait_for_selector("#saved:has-text('Saved')")
    page.keyboard.press("Enter")  # the ticks have survived the comment's save
    page.wait_for_selector("#saved:has-text('Saved: 3')")
    assert [tick.is_ticked for tick in get_answer("asha").ticks] == [True, True, False]

    student = page.inner_text("#answer-meta a")
    page.keyboard.press("l")
    page.wait_for_selector(".comment-choices")
    with page.expect_response("**/comment"):
        page.keyboard.press("1")
    page.keyboard.type("1.5\n")  # a decimal mark, although digits tick
    page.wait_for_selector("#saved:has-text('Saved: 1.5')")
    answer = get_answer(student)
    assert (answer.marks, answer.ticks, answer.comment) == (1.5, (), "Name the gas")

    page.keyboard.press("d")
    page.locator("#rubric-form [name=marks]").first.fill("1")
    page.keyboard.press("Enter")
    page.wait_for_selector("#rubric-error:visible")  # the points no longer reach the question's marks
    page.locator("#rubric-form [name=marks]").nth(2).fill("2")
    page.locator("#rubric-form [name=wording]").last.focus()
    page.keyboard.type("no verb")
    page.keyboard.press("Tab")
    page.keyboard.type("0.5\n")
    page.wait_for_selector("#saved:has-text('changed: 1')")
    assert get_answer("asha").marks == 2
    assert page.locator(".rubric-item b").all_inner_texts()[:3] == ["+1", "+1", "+2"]
    assert get_answer("asha").question.deductions[0].marks == -0.5


def test_an_accepted_wording_returns_a_current_card(client, get_answer):
    answer, other = get_answer("asha", "2"), get_answer("chitra", "2")
    card = client.post(f"/exams/plants/review/{answer.id}/wording", data={"text": answer.text}).json["card"]
    assert 'data-marks="2.0" data-key="Enter"' in card and "2 left here" in card
    assert get_answer("chitra", "2").proposed >= other.proposed > 0


@pytest.mark.parametrize(
    ("student", "question_id", "has_default"),
    [("bala", "2", False), ("asha", "3", False), ("chitra", "2", True)],
)
def test_only_an_understood_answer_has_a_default_mark(client, get_answer, student, question_id, has_default):
    card = client.get(f"/exams/plants/review/card?answer={get_answer(student, question_id).id}").json["card"]
    assert bool(re.search(r'data-marks="[^"]*" data-key="Enter"|data-has-default', card)) == has_default


def test_ticks_for_another_rubric_are_refused(client, get_answer):
    answer = get_answer("asha")
    form = {"ticked": "0", "version": answer.version, "rubric_version": "outdated"}
    response = client.post(f"/exams/plants/review/{answer.id}/ticks", data=form)
    assert response.status_code == 409 and not get_answer("asha").decided
