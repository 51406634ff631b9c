"""Drafting a key in the web app, and the editor's handling of groups, labels and errors."""

import io
import re

import docx
import pytest
from fpdf import FPDF

from inkgrade.web.i18n import read_po_catalog

SCHEME_LINES = [
    "Total marks: 7",
    "1. Which gas do we need? (a) Oxygen (b) Argon (c) Neon [1]",
    "Ans: a",
    "2. Describe a leaf. [2]",
    "Ans: It is <b>green</b> and flat.",
    "3. Write an essay.",
]


def build_scheme_file():
    document, content = docx.Document(), io.BytesIO()
    for line in SCHEME_LINES:
        document.add_paragraph(line)
    document.save(content)
    return {"name": "scheme.docx", "mimeType": "application/octet-stream", "buffer": content.getvalue()}


@pytest.mark.parametrize("language", ["en", "ps"])
def test_draft_is_confirmed_beside_its_source(language, workspace, start_server, open_page):
    def translate_label(text):
        return text if language == "en" else read_po_catalog(language)[text].string

    page = open_page(start_server(workspace.directory).url + "exams/typed/", locale=language)
    page.get_by_role("link", name=translate_label("Make the key from a paper")).click()
    page.get_by_label(translate_label("Marking scheme")).set_input_files(build_scheme_file())
    page.get_by_role("button", name=translate_label("Draft the key")).click()
    page.locator(".draft-sources").get_by_text("<b>green</b>").wait_for()
    assert [cell.get_attribute("name") for cell in page.locator("[data-doubt]").all()] == ["marks", "answer"]
    page.locator("[name=marks]").last.fill("3")
    page.keyboard.press("Tab")
    page.locator("#key-total.differs").wait_for()

    page.locator("[name=marks]").last.fill("4")
    page.get_by_role("button", name="తెలుగు").click()
    page.locator("html[lang=te] .draft-sources").wait_for()
    assert page.locator("#key-total:not(.differs)").inner_text() == "మొత్తం మార్కులు: 7."
    with workspace.open_exam() as exam:
        assert exam.key.maximum == 15
    with page.expect_navigation(url="**/typed/"):
        page.locator(".sticky-footer .primary").click()
    with workspace.open_exam() as exam:
        assert [(question.type, question.marks) for question in exam.key.questions] == [
            ("choice", 1),
            ("text", 2),
            ("text", 4),
        ]


def test_editor_continues_labels_and_shares_best_within_a_group(workspace, start_server, open_page):
    page = open_page(start_server(workspace.directory).url + "exams/typed/key")
    numbers = page.locator("[name=question]")
    for label, expected in [("8(a)", "8(b)"), ("8(i)", "8(ii)"), ("8 ఆ", "8 ఇ"), ("۹", "۱۰"), ("1", "3")]:
        numbers.last.fill(label)
        page.locator("#add-question").click()
        assert numbers.last.input_value() == expected
        page.locator("[data-remove]").last.click()
    numbers.last.fill("3")
    for row in page.locator(".key-row").all():
        row.locator("summary").click()
        row.locator("[name=group]").fill("long")
    page.locator("[name=best]").first.fill("1")
    page.locator("[name=best]").last.fill("2")
    with page.expect_navigation(url="**/typed/"):  # without `url`, replaceState counts as a navigation
        page.get_by_role("button", name="Save the key").click()
    with workspace.open_exam() as exam:
        assert [question.best for question in exam.key.questions] == [2, 2, 2]


def test_faulty_upload_names_no_rows_and_survives_a_change_of_language(workspace, client):
    text = "question,type,marks,answer,group,best\n1,poem,1,B,g,1\n2,text,1,air,g,2\n2,text,1,,,\n"
    response = client.post("/exams/typed/key/file", data={"key": workspace.make_upload(text, "key.csv")})
    errors = re.findall(r'class="field-error" role="alert">([^<]+)', response.text)
    assert len(errors) == 4 and not re.search(r"(?i)\b(row|column)\b", " ".join(errors))
    headers = {"Referer": "http://localhost/exams/typed/key/file"}
    response = client.post("/language", data={"language": "te"}, headers=headers, follow_redirects=True)
    assert response.status_code == 200
    assert "poem" in response.text and "ఒక రకాన్ని ఎంచుకోండి" in response.text


def test_uploaded_pdf_opens_a_draft_with_its_pages(workspace, client):
    pdf = FPDF()
    pdf.set_font("helvetica")
    pdf.add_page()
    pdf.text(20, 30, "1. Why is the sky blue in the daytime? [4]")
    upload = workspace.make_upload(bytes(pdf.output()), "paper.pdf")
    response = client.post("/exams/typed/key/file", data={"key": upload}, follow_redirects=True)
    assert "Why is the sky blue in the daytime?</textarea>" in response.text
    (image_url,) = re.findall(r'<img src="([^"]+\.jpg)"', response.text)
    assert client.get(image_url).data.startswith(b"\xff\xd8")
    assert client.get(image_url.replace("0-0", "0-1")).status_code == 404
