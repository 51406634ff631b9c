import io
import json
import re
import zipfile
from dataclasses import replace

import pytest
from flask import g
from PIL import Image
from typer.testing import CliRunner

from inkgrade.cli.main import app
from inkgrade.exam import arrange, booklets, exports, history, intake, keys, pages
from inkgrade.exam.shelf import Shelf
from inkgrade.marking.key import serialize_key
from inkgrade.messages import Message
from inkgrade.web.app import create_app
from inkgrade.web.review import find_suspected_page

ACCEPT_JSON = {"Accept": "application/json"}


def post_mark(client, answers, marks, exam_name="typed"):
    form = {
        "id": [answer.id for answer in answers],
        "version": [answer.version for answer in answers],
        "marks": marks,
    }
    return client.post(f"/exams/{exam_name}/review/mark", data=form, headers=ACCEPT_JSON)


def get_card_id(response):
    match = re.search(r'data-id="(\d+)"', response.json["card"])
    return match and int(match[1])


def build_key_form(workspace):
    with workspace.open_exam() as exam:
        header, *rows = serialize_key(exam.key)
        return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True)) | {
            "seen": keys.key_version(exam)
        }


@pytest.mark.parametrize("language", ["en", "te", "ps"])
def test_every_screen_renders_and_escapes_user_text(workspace, client, scanned_exam, language):
    client.set_cookie("language", language)
    empty_exam_url = client.post("/exams", data={"title": "<img> ../x"}).location
    tabs = ["", "key", "pages", "review", "results", "history"]
    detail_paths = [
        "booklets/2",
        "booklets/2/marks",
        "answers?question=3",
        "review?booklet=0",
        "review?answer=6",
    ]
    urls = ["/", "/read/", *(empty_exam_url + tab for tab in tabs)]
    for url in urls + [
        f"/exams/{name}/{tab}" for name in ("typed", scanned_exam) for tab in tabs + detail_paths
    ]:
        response = client.get(url)
        assert response.status_code == 200 and f'lang="{language}"' in response.text, url
        assert "<img src=x" not in response.text and "<img>" not in response.text, url


def test_duplicate_submit_stores_one_mark_and_stale_submit_none(workspace, client):
    answer = workspace.get_answer("asha", "2")
    assert [post_mark(client, [answer], marks).status_code for marks in ("1½", "1.5", "2")] == [200, 200, 409]
    with workspace.open_exam() as exam:
        assert [change.differences for change in history.history(exam, answer=answer.id)] == [
            [("", "", "1.5")]
        ]


@pytest.mark.parametrize("marks", ["3", "-1", "nan", "", "two"])
def test_invalid_mark_is_rejected(workspace, client, marks):
    assert post_mark(client, [workspace.get_answer("asha", "2")], marks).status_code == 400
    assert workspace.get_answer("asha", "2").marks is None


def test_not_attempted_differs_from_zero(workspace, client):
    post_mark(client, [workspace.get_answer("asha", "2")], "unattempted")
    assert "asha,1,-,,,1" in client.get("/exams/typed/marks.csv").text
    post_mark(client, [workspace.get_answer("asha", "2")], "0")
    assert "asha,1,0,,,1" in client.get("/exams/typed/marks.csv").text
    client.post("/exams/typed/review/undo")
    assert (workspace.get_answer("asha", "2").status, workspace.get_answer("asha", "2").reason) == (
        "blank",
        "Not attempted.",
    )


@pytest.mark.parametrize("order", ["question=2", "booklet=0"])
def test_concurrent_graders_get_different_answers(workspace, order):
    clients, url = [workspace.create_client(), workspace.create_client()], f"/exams/typed/review/card?{order}"
    first_id, second_id = (get_card_id(client.get(url)) for client in clients)
    assert first_id and second_id and first_id != second_id
    assert get_card_id(clients[0].get(url)) == first_id


def test_similar_answers_are_marked_and_undone_together(workspace, client):
    key = workspace.make_upload(
        "question,type,marks,answer\n1,text,2,Heat turns water into vapour", "key.csv"
    )
    table = workspace.make_upload(
        "student,question,answer\na,1,The moon is cold\nb,1,The moon is cold", "typed.csv"
    )
    name = client.post("/api/grade", data={"key": key, "files": table, "wait": "true"}).json["name"]
    answers = [workspace.get_answer(student, "1", name) for student in "ab"]
    review_url = f"/exams/{name}/review"
    assert client.get(f"{review_url}/{answers[0].id}/group").json["dialog"].count("checked") == 2
    assert post_mark(client, answers, "1", name).json["saved"] == "1 × 2"
    client.post(f"{review_url}/undo")
    assert [workspace.get_answer(student, "1", name).decided for student in "ab"] == [False, False]

    assert "would change: 2" in client.get(f"{review_url}/{answers[0].id}/wording").json["dialog"]
    assert workspace.get_answer("b", "1", name).proposed < 1
    client.post(f"{review_url}/{answers[0].id}/wording", data={"text": "The moon is cold"})
    workspace.process_exam(name)
    assert workspace.get_answer("b", "1", name).proposed == 2


def test_key_form_detects_conflicting_edits(workspace, client):
    own_form, other_form = build_key_form(workspace), build_key_form(workspace)
    other_form["answer"][0], own_form["prompt"][1], own_form["pass"] = "C", "Describe a root", "40%"
    assert client.post("/exams/typed/key", data=other_form).status_code == 303
    response = client.post("/exams/typed/key", data=own_form)
    assert response.status_code == 409 and "Describe a root" in response.text
    workspace.process_exam()
    assert workspace.get_answer("bala", "1").marks == 1
    client.post("/exams/typed/key", data=own_form | {"seen": build_key_form(workspace)["seen"]})
    with workspace.open_exam() as exam:
        assert exam.key.pass_mark == 6


def test_uploaded_key_errors_are_shown_at_their_cells(workspace, client):
    text = "Unit test\n\nNo;Type;Marks;Answer;Other answers\n1;mcq;1;B;\n\n2;text;two;Heat;Warmth\n"
    response = client.post("/exams/typed/key/file", data={"key": workspace.make_upload(text, "key.csv")})
    assert re.findall(r'name="(\w+)" aria-invalid="true" value="(\w+)"', response.text) == [("marks", "two")]
    assert 'name="other answers" value="Warmth"' in response.text
    without_marks = client.post(
        "/exams/typed/key/file", data={"key": workspace.make_upload("question,answer\n1,B", "k.csv")}
    )
    assert re.findall(r'name="(\w+)" aria-invalid="true"', without_marks.text) == ["marks"]


def test_publishing_locks_the_exam(workspace, client):
    assert client.post("/exams/typed/publish").status_code == 400
    due = [
        workspace.get_answer(*address)
        for address in [("asha", "2"), ("asha", "3"), ("bala", "2"), ("bala", "3")]
    ]
    assert get_card_id(post_mark(client, [*due, workspace.get_answer("chitra", "2")], "2")) is None
    assert client.post("/exams/typed/publish").status_code == 303
    assert post_mark(client, [workspace.get_answer("asha", "2")], "1").status_code == 423
    assert client.post("/exams/typed/settings", data={"title": "Other"}).status_code == 423
    assert "asha,1,2,2,5,0" in client.get("/exams/typed/marks.csv").text
    client.post("/exams/typed/reopen")
    assert post_mark(client, [workspace.get_answer("asha", "2")], "1").status_code == 200


def test_exports_are_downloaded(workspace, client):
    archive = zipfile.ZipFile(io.BytesIO(client.get("/exams/typed/marked.zip").data))
    assert archive.namelist() == [f"{name}-marked.pdf" for name in ("asha", "bala", "chitra")]
    assert archive.read("bala-marked.pdf").startswith(b"%PDF")
    assert "It is green" in client.get("/exams/typed/answers.csv").text
    assert "left empty" in client.post("/exams/typed/export/canvas").text
    assert "SIS User ID" in client.get("/exams/typed/export/canvas").text
    post_mark(client, [workspace.get_answer("chitra", "2")], "2")
    worksheet = "Identifier,Full name,Grade,Maximum Grade\nParticipant 7,chitra,,15\n"
    client.post(
        "/exams/typed/export/moodle", data={"worksheet": workspace.make_upload(worksheet, "Grades.csv")}
    )
    assert "Participant 7,chitra,3" in client.get("/exams/typed/export/moodle").text


def test_splitting_and_merging_keep_marks(workspace, client, scanned_exam):
    def post_change(booklet_id, path, **form):
        with workspace.open_exam(scanned_exam) as exam:
            form.setdefault("seen", arrange.arrangement(exam, booklet_id))
        response = client.post(f"/exams/{scanned_exam}/{path}", data=form)
        workspace.process_exam(scanned_exam)
        return response

    last = workspace.get_answer("kiran", "8", scanned_exam)
    kiran, page = last.booklet, last.regions[0].page
    post_mark(client, [last], "1.5", scanned_exam)
    split = post_change(kiran, f"booklets/{kiran}/split", student="stray", **{"from": page})
    new_booklet = int(split.location.rpartition("/")[2])
    assert workspace.get_answer("stray", "8", scanned_exam).marks == 1.5
    assert (
        post_change(new_booklet, f"booklets/{new_booklet}/name", student="other", seen="old").status_code
        == 409
    )
    post_change(new_booklet, f"booklets/{new_booklet}/merge", into=kiran)
    assert workspace.get_answer("kiran", "8", scanned_exam).marks == 1.5
    post_change(kiran, f"booklets/{kiran}/pages/{page}", index=0)
    assert (
        post_change(kiran, "pages", action="aside", page=page).status_code == 409
    )  # the form names no booklet
    with workspace.open_exam(scanned_exam) as exam:
        assert pages.pages(exam, kiran)[0].id == page


def test_photographs_are_added_to_the_students_booklet(workspace, client):
    for gray_level in (255, 250):
        photo = io.BytesIO()
        Image.new("L", (60, 80), gray_level).save(photo, "JPEG")
        form = {"student": "Devi", "files": workspace.make_upload(photo.getvalue(), "image.jpg")}
        assert client.post("/exams/typed/booklets", data=form).status_code == 303
    with workspace.open_exam() as exam:
        (first, _) = pages.pages(exam, booklets.find_booklet(exam, "devi"))
    client.post(f"/exams/typed/pages/{first.id}/turn", data={"turn": 1})
    assert Image.open(io.BytesIO(client.get(f"/exams/typed/pages/{first.id}/small.jpg").data)).size == (
        80,
        60,
    )


def test_processing_resumes_after_a_restart(workspace, tmp_path):
    Image.new("L", (60, 80), 255).save(tmp_path / "devi.png")
    with workspace.open_exam() as exam:
        intake.add_files(exam, [tmp_path / "devi.png"])
    (workspace.directory / "broken").mkdir()
    (workspace.directory / "broken" / "exam.sqlite").write_text("not a database")
    workspace.registry.resume_processing()
    assert list(workspace.registry._backgrounds) == ["typed"]
    assert "damaged" in workspace.create_client().get("/").text


def test_single_exam_directory_allows_no_new_exam(workspace):
    registry = Shelf(workspace.directory / "typed")
    client = create_app(registry).test_client()
    assert client.get("/").location == "/exams/typed/"
    assert client.post("/exams", data={"title": "Another"}).status_code == 400


def test_example_is_created_once(workspace, client, monkeypatch):
    monkeypatch.setattr("inkgrade.exam.background.has_work", lambda exam: False)
    assert {client.post("/example").location for _ in range(2)} == {"/exams/example-exam/"}
    with workspace.open_exam("example-exam") as exam:
        assert (booklets.count_booklets(exam), len(exam.key.questions)) == (4, 8)


def test_uploaded_page_is_read_corrected_and_downloaded(workspace, client, example):
    form = {
        "files": workspace.make_upload((example / "booklets" / "ravi.pdf").read_bytes(), "రవి.pdf"),
        "lang": "te",
    }
    url = client.post("/read/", data=form).location
    assert "<polygon" in client.get(url).text and client.get(f"{url}/0.jpg").mimetype == "image/jpeg"
    client.post(url, data={"0-0": "1. సరిదిద్దాను"})
    record = json.loads(client.post(url, data={"format": "jsonl"}).text)
    assert (record["source"], record["lines"][0]["text"]) == ("రవి.pdf", "1. సరిదిద్దాను")
    alto = zipfile.ZipFile(io.BytesIO(client.post(url, data={"format": "alto"}).data))
    assert "సరిదిద్దాను" in alto.read("రవి_p1.alto.xml").decode()
    assert client.post(url, data={"format": "pdf"}).data.startswith(b"%PDF")
    assert client.get("/read/unknown").status_code == 404


def test_suspected_page_comes_from_the_doubts_parameters(workspace, client, scanned_exam):
    answer = workspace.get_answer("kiran", "8", scanned_exam)
    with workspace.open_exam(scanned_exam) as exam:
        booklet_pages = pages.pages(exam, answer.booklet)
    doubt = Message("extraction.possible_answer", page_number=len(booklet_pages))
    with client.application.test_request_context():
        g.exam_name = scanned_exam
        assert find_suspected_page(replace(answer, doubts=(doubt,))) == booklet_pages[-1].id
        assert find_suspected_page(replace(answer, doubts=("Wrote “page 1”.",))) is None


def test_failed_marked_booklet_is_reported_and_the_others_are_exported(workspace, client, monkeypatch):
    write_marked_booklet, failing_id = exports.write_marked_booklet, workspace.get_answer("bala", "1").booklet

    def write_or_fail(exam, booklet_id, path):
        if booklet_id == failing_id:
            raise exports.BookletExportError("bala: injected failure")
        write_marked_booklet(exam, booklet_id, path)

    monkeypatch.setattr(exports, "write_marked_booklet", write_or_fail)
    archive = zipfile.ZipFile(io.BytesIO(client.get("/exams/typed/marked.zip").data))
    assert archive.namelist() == ["asha-marked.pdf", "bala-failed.txt", "chitra-marked.pdf"]
    result = CliRunner().invoke(app, ["export", str(workspace.directory / "typed"), "--to", "pdf"])
    assert result.exception.exit_code == 3 and "bala" in str(result.exception)
    assert "chitra-marked.pdf" in result.stdout


def test_pages_that_need_attention_are_listed_and_can_be_assigned(workspace, client, scanned_exam, example):
    url, pdf = f"/exams/{scanned_exam}", (example / "booklets" / "kiran.pdf").read_bytes()
    client.post(f"{url}/roster", data={"roster": workspace.make_upload("name\nKiran\nRavi", "roster.csv")})
    client.post(
        f"{url}/booklets", data={"student": "Devi", "files": workspace.make_upload(pdf + b" ", "a.pdf")}
    )
    workspace.process_exam(scanned_exam)
    with workspace.open_exam(scanned_exam) as exam:
        booklet_id = booklets.find_booklet(exam, "Devi")
        _, second_page = pages.pages(exam, booklet_id)
        arrange.set_aside(exam, [second_page.id])
    html = client.get(f"{url}/pages").text
    assert (
        "Duplicate" in html and "Whose booklets are these?" in html and "anitha is not on the roster" in html
    )
    assert "Bring it back" in client.get(f"{url}/booklets/{booklet_id}").text
    photo = io.BytesIO()
    Image.new("L", (60, 80), 255).save(photo, "PNG")
    client.post(f"{url}/files", data={"files": workspace.make_upload(photo.getvalue(), "IMG_0001.png")})
    workspace.process_exam(scanned_exam)
    with workspace.open_exam(scanned_exam) as exam:
        (unassigned_page,) = pages.pages(exam, None)
    assert "Pages in no booklet" in client.get(f"{url}/pages").text
    client.post(f"{url}/pages", data={"action": "move", "page": unassigned_page.id, "student": "Sita"})
    assert "Pages in no booklet" not in client.get(f"{url}/pages").text
    assert "Pages moved" in client.get(f"{url}/history").text
