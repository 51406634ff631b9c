import re

import pytest
from babel.messages.extract import extract_from_dir
from flask import render_template_string
from jinja2 import UndefinedError

from inkgrade.web.i18n import TRANSLATIONS_DIRECTORY, read_po_catalog

SCRIPT_PATTERNS = {"te": "[\u0c00-\u0c7f]", "ps": "[\u0600-\u06ff]"}
ACCEPT_JSON = {"Accept": "application/json"}


@pytest.fixture(params=SCRIPT_PATTERNS)
def language(request, client):
    client.set_cookie("language", request.param)
    return request.param


def assert_translated(text, language):
    """Require the script of `language`, and no run of three English words."""
    assert re.search(SCRIPT_PATTERNS[language], text), text
    assert not re.search(r"[a-z]+ [a-z]+ [a-z]+", text), text


def find_text(pattern, html):
    return re.sub(r"<[^>]*>", "", re.search(pattern, html, re.DOTALL)[1])


@pytest.mark.parametrize("code", SCRIPT_PATTERNS)
def test_catalog_translates_every_template_string(code):
    methods = [("**.py", "python"), ("templates/**.html", "jinja2.ext:babel_extract")]
    extracted_ids = {entry[2] for entry in extract_from_dir(TRANSLATIONS_DIRECTORY.parent, methods)}
    messages = [message for message in read_po_catalog(code) if message.id]
    assert extracted_ids == {message.id for message in messages}
    for message in messages:
        expected, actual = (set(re.findall(r"%\(\w+\)s", str(text))) for text in (message.id, message.string))
        assert actual == expected and re.search(SCRIPT_PATTERNS[code], str(message.string)), message.id


def test_language_cookie_overrides_accept_language(client):
    assert "పరీక్షలు" in client.get("/", headers={"Accept-Language": "te-IN,en;q=0.5"}).text
    client.post("/language", data={"language": "en"}, headers={"Referer": "http://other.example/"})
    assert "పరీక్షలు" not in client.get("/", headers={"Accept-Language": "te"}).text


def test_only_pashto_is_right_to_left(client, language):
    expected = {"te": "ltr", "ps": "rtl"}[language]
    assert f'<html lang="{language}" dir="{expected}">' in client.get("/").text


def test_json_error_is_translated_for_the_browser_but_not_for_the_api(client, language):
    response = client.post("/exams/typed/review/undo", headers=ACCEPT_JSON)
    assert_translated(response.json["error"], language)
    assert client.get("/api/exams/typed/answers?limit=x").json["error"] == "'limit' must be a whole number."


def test_flashed_error_is_translated(client, language):
    headers = {"Referer": "http://localhost/exams/typed/"}
    response = client.post("/exams/typed/files", headers=headers, follow_redirects=True)
    assert_translated(find_text(r'<p class="alert error" role="alert">(.*?)</p>', response.text), language)


def test_review_card_translates_stored_doubts(workspace, client, scanned_exam, language):
    for student, question_id in [("ravi", "6"), ("lakshmi", "7")]:
        answer = workspace.get_answer(student, question_id, scanned_exam)
        card = client.get(f"/exams/{scanned_exam}/review/card?answer={answer.id}").json["card"]
        assert_translated(find_text(r'<div class="alert warning"><h2>.*?</h2>(.*?)</div>', card), language)


def test_student_page_translates_reasons_and_keeps_the_comment(workspace, client, language):
    answer = workspace.get_answer("bala", "1")
    form = {"text": "Revise", "version": answer.version}
    client.post(f"/exams/typed/review/{answer.id}/comment", data=form)
    html = client.get(f"/exams/typed/booklets/{answer.booklet}/marks").text
    reason = find_text(r'<p class="pre-wrap">(.*?)</p>', html)
    assert_translated(reason, language)
    assert reason.endswith("Revise")


def test_setup_page_translates_notices(workspace, client, language):
    client.post("/exams/typed/roster", data={"roster": workspace.make_upload("name\nAsha\nDevi", "a.csv")})
    client.post("/exams/typed/files", data={"files": workspace.make_upload("junk", "notes.pdf")})
    notices = find_text(r'<ul class="list">(.*?)</ul>', client.get("/exams/typed/").text)
    assert "Devi" in notices and "notes.pdf" in notices
    assert_translated(notices, language)


def test_key_form_translates_errors(workspace, client, language):
    key = workspace.make_upload("question,type,marks,answer\n1,choice,two,B\n1,number,1,many", "key.csv")
    html = client.post("/exams/typed/key/file", data={"key": key}).text
    errors = re.findall(r'<p class="field-error" role="alert">(.*?)</p>', html)
    assert len(errors) >= 2
    for error in errors:
        assert_translated(error, language)


def test_conflict_and_publish_errors_are_translated(workspace, client, language):
    answer = workspace.get_answer("asha", "2")
    for marks in ("1", "2"):
        form = {"id": answer.id, "version": answer.version, "marks": marks}
        response = client.post("/exams/typed/review/mark", data=form, headers=ACCEPT_JSON)
    assert response.status_code == 409
    assert_translated(response.json["error"], language)
    assert_translated(client.post("/exams/typed/publish", headers=ACCEPT_JSON).json["error"], language)


def test_read_failure_is_translated(workspace, client, language):
    response = client.post("/read/", data={"files": workspace.make_upload("junk", "notes.pdf")})
    assert_translated(find_text(r'<p class="pre-wrap">(notes\.pdf.*?)</p>', response.text), language)


def test_user_text_that_equals_a_message_is_not_translated(workspace, client, language):
    answer, text = workspace.get_answer("asha", "2"), "There is nothing to undo."
    client.post(f"/exams/typed/review/{answer.id}/comment", data={"text": text, "version": answer.version})
    assert f">{text}</textarea>" in client.get(f"/exams/typed/review?answer={answer.id}").text


def test_unknown_field_in_a_template_raises(client):
    with client.application.test_request_context(), pytest.raises(UndefinedError):
        render_template_string("{{ server.renamed_field }}")
