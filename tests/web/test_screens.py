"""Feedback on the setup and page screens, and the API's validation."""

import io
import re

import numpy as np
import pytest
from PIL import Image

from inkgrade.exam import booklets, decisions, intake, pages
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page
from inkgrade.web.accounts import AccountStore

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


def encode_image(image, image_format="JPEG"):
    content = io.BytesIO()
    Image.fromarray(image).save(content, image_format)
    return content.getvalue()


def get_version(html):
    return re.search(r'name="seen" value="(\w+)"', html)[1]


@pytest.fixture
def add_bundle(workspace, tmp_path, draw_writing):
    """Return a function that adds a PDF of three pages with no cover."""

    def add_pdf(split_mode):
        first, *others = (Image.fromarray(draw_writing(seed)) for seed in range(3))
        first.save(tmp_path / "class.pdf", save_all=True, append_images=others)
        with workspace.open_exam() as exam:
            intake.add_files(exam, [tmp_path / "class.pdf"], split=split_mode)
        workspace.process_exam()

    return add_pdf


def test_failed_split_gives_its_reason_and_the_screen_updates(workspace, add_bundle, start_server, open_page):
    add_bundle("cover")
    page = open_page(f"{start_server(workspace.directory).url}exams/typed/")
    assert "No cover with a name" in page.inner_text("main") and "--" not in page.inner_text("main")
    page.goto(f"{page.url}pages")
    page.fill("[name=split]", "2")
    page.get_by_role("button", name="Cut").click()
    page.get_by_text("do not divide into booklets of 2").wait_for()
    page.fill("[name=split]", "3")
    page.get_by_role("button", name="Cut").click()
    page.locator(".cover img").wait_for()  # the new booklet has no roll number
    assert not page.get_by_text("Pages in no booklet").count()
    page.set_viewport_size(PHONE["viewport"])
    page.get_by_role("link", name="History").click()
    label = page.locator(".history td").nth(1).evaluate("cell => getComputedStyle(cell, '::before').content")
    assert label == '"Who"'


def test_move_and_merge_report_what_they_did(workspace, client, add_bundle):
    add_bundle(3)
    with workspace.open_exam() as exam:
        booklet_id, target_id = (booklets.find_booklet(exam, name) for name in ("Booklet 4", "bala"))
        page_id = pages.pages(exam, booklet_id)[0].id
    url = f"/exams/typed/booklets/{booklet_id}"
    form = {"page": page_id, "booklet": booklet_id, "action": "move", "student": "ASHA"}
    html = client.post(
        "/exams/typed/pages", data=form | {"seen": get_version(client.get(url).text)}, follow_redirects=True
    ).text
    assert "Pages moved to asha: 1." in html
    response = client.post(
        f"{url}/merge", data={"into": target_id, "seen": get_version(html)}, follow_redirects=True
    )
    assert "The booklet of Booklet 4 was merged into that of bala." in response.text


def test_sign_in_returns_to_the_requested_screen(workspace):
    AccountStore(workspace.directory).add_grader("Uma", "a long password")
    client = workspace.create_client()
    client.get("/exams/typed/pages?q=asha", headers={"Accept": "text/html"})
    client.get("/favicon.ico", headers={"Accept": "image/*"})
    client.post("/sign-in", data={"name": "Uma", "password": "wrong"})
    response = client.post("/sign-in", data={"name": "Uma", "password": "a long password"})
    assert response.location == "/exams/typed/pages?q=asha"


def test_roster_can_be_viewed_and_removed(workspace, client):
    client.post("/exams/typed/roster", data={"roster": workspace.make_upload("roll,name\n07,Devi", "a.csv")})
    assert "<bdi>07</bdi></td><td><bdi>Devi" in client.get("/exams/typed/roster").text
    html = client.post("/exams/typed/roster/remove", follow_redirects=True).text
    assert "The roster was removed." in html and "Devi" not in html and "not on the roster" not in html


def test_deleted_exam_can_be_restored(workspace, client):
    client.get("/exams/typed/")
    assert client.post("/exams/typed/delete").status_code == 303
    assert client.get("/api/exams").json == {"exams": []} and client.get("/exams/typed/").status_code == 404
    (workspace.directory / ".deleted" / "typed").rename(workspace.directory / "typed")
    assert client.get("/api/exams/typed").json["booklets"] == 3


def test_own_marks_are_counted_separately(workspace, client):
    for student, grader_name in [("asha", "Uma"), ("bala", "Vani"), ("chitra", "Vani")]:
        answer = workspace.get_answer(student, "2")
        with workspace.open_exam() as exam:
            decisions.decide(exam, answer.id, 1, answer.version, grader_name)
    counts = dict(re.findall(r"<dt>Marked by (\w+)</dt><dd>(\d+)", client.get("/exams/typed/").text))
    assert counts == {"you": "1", "others": "2"}


def test_blank_backs_of_real_pages_are_not_flagged(workspace, shared_data, tmp_path):
    for student in (3, 27, 37):
        image = load_page(Scan(shared_data / "exam" / "booklets" / f"Student_{student}.pdf"), 4)
        Image.fromarray(image).save(tmp_path / f"back{student}.png", compress_level=1)
    with workspace.open_exam() as exam:
        intake.add_files(exam, tmp_path.glob("back*.png"), booklet=booklets.find_booklet(exam, "asha"))
    workspace.process_exam()
    with workspace.open_exam() as exam:
        flags = [page.flags for page in pages.pages(exam, booklets.find_booklet(exam, "asha"))]
    assert ["hard to read" in item for item in flags] == [False] * 3


def test_sideways_page_is_upright_and_its_ink_is_beside_the_field(tmp_path, example, start_server, open_page):
    image = np.rot90(load_page(Scan(example / "booklets" / "ravi.pdf"), 1))
    page = open_page(f"{start_server(tmp_path).url}read/", **PHONE)
    photo = {"name": "page.jpg", "mimeType": "image/jpeg", "buffer": encode_image(image)}
    page.locator("input[type=file]").first.set_input_files(photo)
    page.locator("textarea").last.focus()
    figure, outline, ink, field = (
        page.locator(selector).last.bounding_box()
        for selector in ("figure img", "polygon", "#line-image", "textarea")
    )
    assert figure["height"] > figure["width"] and outline["width"] > outline["height"]
    assert figure["y"] < outline["y"] < figure["y"] + figure["height"]
    assert 0 <= field["y"] - (ink["y"] + ink["height"]) < 20


def test_doubt_stays_in_view_above_a_long_answer(workspace, scanned_exam, start_server, open_page):
    answer = workspace.get_answer("ravi", "6", scanned_exam)
    url = f"{start_server(workspace.directory).url}exams/{scanned_exam}/review?answer={answer.id}"
    page = open_page(url, viewport={"width": 1000, "height": 120})
    page.evaluate("scrollTo(0, 200)")
    ink, panel, doubts = (
        page.locator(selector).first.bounding_box()
        for selector in (".answer-images > *", ".answer-images", "#doubts")
    )
    assert ink["width"] == pytest.approx(panel["width"], abs=1) and doubts["y"] == 0


def test_api_refuses_files_that_it_would_ignore(workspace, client):
    for form in ({"file": workspace.make_upload("x", "a.pdf")}, {"files": "a.pdf"}):
        assert client.post("/api/grade", data={"exam": "typed", **form}).status_code == 400


def test_api_lists_a_truncated_image_as_a_failure(workspace, client, draw_writing):
    upload = workspace.make_upload(encode_image(draw_writing(1))[:9000], "devi.jpg")
    (failure,) = client.post("/api/grade", data={"exam": "typed", "files": upload, "wait": "true"}).json[
        "failures"
    ]
    assert "devi.jpg" in failure


@pytest.mark.parametrize(
    ("query", "expected_ids"), [("limit=2", ["1", "2"]), ("question=3", ["3"]), ("offset=1&limit=1", ["2"])]
)
def test_api_filters_the_answers_of_a_booklet(client, query, expected_ids):
    answers = client.get(f"/api/exams/typed/answers?booklet=1&{query}").json["answers"]
    assert [answer["question"] for answer in answers] == expected_ids
