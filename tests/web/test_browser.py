"""End-to-end tests in Chromium, against `inkgrade serve`."""

import openpyxl
import pytest

from inkgrade.exam import history
from inkgrade.web.i18n import read_po_catalog


def press_and_wait(page, key):
    """Press `key` and wait until the card is replaced."""
    card = page.query_selector("#card > *")
    page.keyboard.press(key)
    card.wait_for_element_state("hidden")
    page.evaluate("new Promise((resolve) => setTimeout(resolve))")


def get_answer_id(page):
    return int(page.get_attribute("#answer", "data-id"))


@pytest.mark.parametrize("language", ["en", "te"])
def test_workflow_from_empty_directory_to_register(language, tmp_path, example, start_server, open_page):
    def translate_label(text):
        return read_po_catalog("te")[text].string if language == "te" else text

    page = open_page(start_server(tmp_path / "empty").url)
    if language == "te":
        page.get_by_role("button", name="తెలుగు").click()
    page.get_by_label(translate_label("Title")).fill("సైన్స్ 7")
    page.get_by_label(translate_label("Language of the writing")).select_option("te")
    page.get_by_role("button", name=translate_label("Create the exam")).click()

    page.get_by_role("link", name=translate_label("Type the key")).click()
    rows = [("choice", "1", "B"), ("number", "1", "many"), ("manual", "2", "")]
    for number, (question_type, marks, answer) in zip("146", rows, strict=True):
        if number != "1":
            page.get_by_role("button", name=translate_label("Add a question")).click()
        row = page.locator(".key-row").last
        row.locator("[name=type]").select_option(question_type)
        for name, value in {"question": number, "marks": marks, "answer": answer}.items():
            row.locator(f"[name={name}]").fill(value)
    page.get_by_role("button", name=translate_label("Save the key")).click()
    assert page.locator(".key-row [aria-invalid]").input_value() == "many"
    page.locator(".key-row [aria-invalid]").fill("100")
    page.get_by_role("button", name=translate_label("Save the key")).click()
    page.get_by_text(translate_label("The key is saved.")).wait_for()
    with page.expect_navigation():
        page.get_by_label(translate_label("Upload a key")).set_input_files(example / "key.csv")
    roster = {
        "name": "class.csv",
        "mimeType": "text/csv",
        "buffer": b"roll,name\n01,Ravi\n02,Lakshmi\n03,Sita",
    }
    with page.expect_navigation():
        page.get_by_label(translate_label("Upload a roster")).set_input_files(roster)
    booklets = [example / "booklets" / f"{name}.pdf" for name in ("ravi", "lakshmi")]
    page.get_by_label(translate_label("Choose files")).set_input_files(booklets)
    page.locator(".heading .primary").click()  # appears without a reload when processing ends

    mark_count = 0
    while page.wait_for_selector("#answer, #done:not([data-working])").get_attribute("id") == "answer":
        page.locator("#answer .answer-images > *").first.wait_for()
        press_and_wait(page, "1")
        mark_count += 1
    page.get_by_role("link", name=translate_label("See the results")).click()
    with page.expect_download() as download:
        page.get_by_role("link", name=translate_label("Download the register")).click()
    download.value.save_as(tmp_path / "register.xlsx")

    header, *rows = openpyxl.load_workbook(tmp_path / "register.xlsx").active.values
    register = {row[-1]: dict(zip(header, row, strict=True)) for row in rows}
    assert mark_count and page.get_attribute("html", "lang") == language
    assert (register["Sita"]["1"], register["Sita"]["total"]) == ("AB", None)
    assert (register["Ravi"]["roll"], register["Ravi"]["6"]) == ("01", 1)
    for row in register["Ravi"], register["Lakshmi"]:
        assert row["total"] == sum(row[str(n)] for n in range(1, 9) if row[str(n)] != "-")


def test_review_works_by_keyboard_alone(workspace, start_server, open_page):
    first, second = workspace.get_answer("asha", "2"), workspace.get_answer("bala", "2")
    page = open_page(f"{start_server(workspace.directory).url}exams/typed/review?answer={first.id}")
    page.keyboard.press("Enter")  # there is no proposal to accept, so this must not give 0
    page.keyboard.press("c")
    page.keyboard.type("Add 2 more")
    page.keyboard.press("Enter")
    page.wait_for_selector("#saved:has-text('Saved')")
    press_and_wait(page, "w")
    assert (workspace.get_answer("asha", "2").marks, workspace.get_answer("asha", "2").comment) == (
        1.5,
        "Add 2 more",
    )
    press_and_wait(page, "z")
    assert (get_answer_id(page), workspace.get_answer("asha", "2").marks) == (first.id, None)

    page.keyboard.type("1.5\n")
    page.wait_for_selector("#saved:has-text('1.5')")
    assert [workspace.get_answer(name, "2").marks for name in ("asha", "bala", "chitra")] == [1.5, None, None]

    assert get_answer_id(page) == second.id
    assert page.eval_on_selector("#transcript", "field => getComputedStyle(field).direction") == "rtl"
    press_and_wait(page, "ArrowRight")
    press_and_wait(page, "n")
    assert workspace.get_answer("chitra", "2").status == "blank"

    essay = get_answer_id(page)  # worth 12 marks, so one digit does not submit
    page.keyboard.type("11")
    press_and_wait(page, "Enter")
    with page.expect_navigation():
        page.keyboard.press("h")
    assert (essay, workspace.get_answer("asha", "3").marks) == (workspace.get_answer("asha", "3").id, 11)
    assert "bala" not in page.content() and page.input_value("#transcript").startswith("<img")


def test_stale_tab_gets_a_conflict_and_saved_marks_survive_a_kill(workspace, start_server, open_page):
    server, answer = start_server(workspace.directory), workspace.get_answer("asha", "2")
    first_tab, second_tab = (
        open_page(f"{server.url}exams/typed/review?answer={answer.id}") for _ in range(2)
    )
    press_and_wait(first_tab, "2")
    press_and_wait(second_tab, "0")
    assert "Uma has given it 2" in second_tab.inner_text("#error")
    other_id = get_answer_id(first_tab)
    press_and_wait(first_tab, "1")
    assert "Saved" in first_tab.inner_text("#saved")
    server.kill()
    server.wait()
    with workspace.open_exam() as exam:
        marks = [
            (change.answer, change.after["marks"])
            for change in history.history(exam)
            if change.action == "mark"
        ]
    assert marks == [(other_id, 1), (answer.id, 2)]
    displayed_id = get_answer_id(first_tab)
    first_tab.keyboard.press("1")
    assert "Not saved" in first_tab.wait_for_selector("#error").inner_text()
    assert (get_answer_id(first_tab), first_tab.inner_text("#saved")) == (displayed_id, "")


def test_dragged_box_assigns_words_to_a_question(workspace, scanned_exam, start_server, open_page):
    missing, written = (
        workspace.get_answer("ravi", "8", scanned_exam),
        workspace.get_answer("ravi", "7", scanned_exam),
    )
    page = open_page(
        f"{start_server(workspace.directory).url}exams/{scanned_exam}/review?answer={missing.id}"
    )
    page.keyboard.press("p")
    outline = page.locator("dialog g:has(text:text-is('7')) rect")
    outline.scroll_into_view_if_needed()
    box = outline.bounding_box()
    page.mouse.move(box["x"] - 4, box["y"] - 4)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 4, box["y"] + box["height"] + 4)
    page.mouse.up()
    page.wait_for_selector("dialog[open]", state="detached")
    assert written.text in page.input_value("#transcript")
    assert workspace.get_answer("ravi", "7", scanned_exam).text == ""
