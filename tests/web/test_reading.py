"""Corrections under "Read a page" are stored, shown as saved, and listed."""

import io
from pathlib import Path

import pytest
from PIL import Image

from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page
from inkgrade.web.accounts import AccountStore


@pytest.fixture
def transcription_url(workspace, client, example):
    buffer = io.BytesIO()
    Image.fromarray(load_page(Scan(example / "booklets" / "ravi.pdf"), 1)[:900]).save(buffer, "JPEG")
    return client.post(
        "/read/", data={"files": workspace.make_upload(buffer.getvalue(), "రవి.jpg"), "lang": "te"}
    ).location


def wait_until_saved(page):
    page.wait_for_selector("#saved:has-text('✓')")


def download_lines(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    return Path(download.value.path()).read_text("utf-8").splitlines()


def test_corrections_survive_enter_reload_failure_older_tab_and_restart(
    workspace, transcription_url, start_server, open_page
):
    server = start_server(workspace.directory)  # another process than the one that read the page
    page, older_tab = (open_page(server.url + transcription_url[1:]) for _ in range(2))
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("textarea").last.fill("last line")
    page.keyboard.press("Enter")
    wait_until_saved(page)

    page.route(
        "**/read/*", lambda route: route.abort() if route.request.method == "POST" else route.continue_()
    )
    page.locator("textarea").first.fill("first line")
    assert "Not saved" in page.wait_for_selector("#error").inner_text()
    page.reload()
    page.wait_for_selector("#saved:has-text('Not saved')")
    page.unroute("**/read/*")
    page.get_by_role("textbox").first.press("Enter")
    wait_until_saved(page)
    lines = download_lines(older_tab)
    assert (lines[0], lines[-1]) == ("first line", "last line")

    older_tab.locator("textarea").first.fill("other text")
    assert "first line" in older_tab.wait_for_selector("#error").inner_text()
    assert download_lines(page)[0] == "first line"
    older_tab.keyboard.press("Enter")
    wait_until_saved(older_tab)

    server.kill()
    page = open_page(f"{start_server(workspace.directory).url}read/")
    assert "Lines corrected: 2" in page.inner_text("#transcriptions")
    page.get_by_role("link", name="రవి.jpg").click()
    assert page.locator("textarea").first.input_value() == "other text"


def test_a_transcription_is_private_and_can_be_deleted(workspace, client, transcription_url):
    assert client.post(transcription_url, data={"0-999": "x"}).status_code == 404
    accounts = AccountStore(workspace.directory)
    for name in ("Uma", "Zia"):
        accounts.add_grader(name, "correct horse")
    owner, colleague = ({"auth": (name, "correct horse")} for name in ("Uma", "Zia"))
    assert transcription_url not in client.get("/read/", **colleague).text
    assert client.post(f"{transcription_url}/delete", **colleague).status_code == 404
    assert client.post(f"{transcription_url}/delete", **owner).status_code == 303
    assert not list((workspace.directory / ".transcriptions").iterdir())
