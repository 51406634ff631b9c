"""The key form keeps a formula's required form and a pass percentage."""

from inkgrade.exam.store import open_exam


def test_form_and_pass_percentage_survive_second_save(tmp_path, start_server, open_page):
    page = open_page(start_server(tmp_path / "empty").url)
    page.get_by_label("Title").fill("Algebra")
    page.get_by_role("button", name="Create the exam").click()
    page.get_by_role("link", name="Type the key").click()
    key_url, row = page.url, page.locator(".key-row").last
    row.locator("[name=type]").select_option(label="Formula")
    row.locator("[name=marks]").fill("10")
    row.locator("[name=answer]").fill("(x-2)(x-3)")
    row.locator("summary").click()
    row.locator("[name=form]").select_option(label="Factorised")
    page.get_by_label("Pass mark").fill("35%")
    page.get_by_role("button", name="Save the key").click()
    page.get_by_text("The key is saved.").wait_for()

    page.goto(key_url)
    assert page.get_by_label("Pass mark").input_value() == "35%"
    page.get_by_role("button", name="Add a question").click()
    row.locator("[name=answer]").fill("x = 4")
    page.get_by_role("button", name="Save the key").click()
    page.get_by_text("The key is saved.").wait_for()

    (database_file,) = (tmp_path / "empty").rglob("exam.sqlite")
    with open_exam(database_file.parent) as exam:
        assert [question.form for question in exam.key.questions] == ["factorised", ""]
        assert exam.key.pass_mark == 7
