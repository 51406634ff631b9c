"""Uploads with equal file names, in Chromium."""

import io

from PIL import Image

from inkgrade.exam.booklets import booklets, find_booklet
from inkgrade.exam.pages import pages


def build_upload(name, image):
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "PDF" if name.endswith(".pdf") else "JPEG")
    return {"name": name, "mimeType": "application/octet-stream", "buffer": buffer.getvalue()}


def upload_files(page, uploads):
    with page.expect_navigation():
        page.locator("form[data-drop=files] input[type=file]").first.set_input_files(uploads)


def test_a_second_scan_pdf_replaces_nothing_until_confirmed(workspace, start_server, open_page, draw_writing):
    page = open_page(start_server(workspace.directory).url)
    page.get_by_role("link", name="typed").click()
    exam_url = page.url
    upload_files(page, [build_upload("Scan.pdf", draw_writing(1))])
    with workspace.open_exam() as exam:
        first_id = find_booklet(exam, "Scan")
        page.goto(f"{exam_url}booklets/{first_id}")
        page.get_by_label("Name or roll number").first.fill("Uma")
        page.get_by_role("button", name="Confirm the student").click()
        page.get_by_role("heading", name="Uma").wait_for()
        page.goto(exam_url)
        upload_files(page, [build_upload("Scan.pdf", draw_writing(2))])
        assert {item.student: item.pages for item in booklets(exam) if item.pages} == {"Scan": 1, "Uma": 1}
        page.goto(f"{exam_url}booklets/{find_booklet(exam, 'Scan')}")
        page.get_by_role("button", name="It is a rescan: replace the pages of Uma").click()
        page.get_by_role("heading", name="Uma").wait_for()
        assert {item.student: item.pages for item in booklets(exam) if item.pages} == {"Uma": 1}


def test_photos_with_one_name_keep_their_order(workspace, start_server, open_page, draw_writing):
    page = open_page(start_server(workspace.directory).url)
    page.get_by_role("link", name="typed").click()
    with workspace.open_exam() as exam:
        booklet_id = find_booklet(exam, "asha")
        page.goto(f"{page.url}booklets/{booklet_id}")
        upload_files(page, [build_upload("image.jpg", draw_writing(seed)) for seed in range(3)])
        assert [item.file for item in pages(exam, booklet_id)] == [
            "image.jpg",
            "image (2).jpg",
            "image (3).jpg",
        ]
