"""Sessions, static files, connections and the validation of API requests."""

import mimetypes
import socket
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest

from inkgrade.scans import files
from inkgrade.web.accounts import AccountStore


def test_sign_out_ends_only_that_session(workspace):
    AccountStore(workspace.directory).add_grader("Uma", "correct horse")
    laptop = workspace.create_client()
    phone, cookie_name = laptop.application.test_client(), laptop.application.config["SESSION_COOKIE_NAME"]
    for client in (laptop, phone):
        client.post("/sign-in", data={"name": "Uma", "password": "correct horse"})
    cookie = laptop.get_cookie(cookie_name).value
    assert laptop.get("/api/exams").status_code == 200
    laptop.post("/sign-out")
    laptop.set_cookie(cookie_name, cookie)
    assert [client.get("/api/exams").status_code for client in (laptop, phone)] == [401, 200]


def test_static_mime_types_ignore_the_operating_system(client, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_: ("text/plain", None))
    expected = {"review.js": "text/javascript", "app.css": "text/css", "icon.svg": "image/svg+xml"}
    assert {name: client.get(f"/static/{name}", buffered=True).mimetype for name in expected} == expected


def test_300_idle_connections_do_not_block_a_request(workspace, start_server):
    url = urlsplit(start_server(workspace.directory).url)
    with ExitStack() as stack:
        for _ in range(300):
            stack.enter_context(socket.create_connection((url.hostname, url.port), timeout=30))
        assert stack.enter_context(urlopen(f"{url.geturl()}api/exams", timeout=30)).status == 200


@pytest.mark.parametrize(
    "fields",
    [
        {"wait": "True"},
        {"lang": "xx"},
        {"split": "0"},
        {"title": "x" * 300},
        {"roster": "empty.csv"},
        {"files": "large.zip"},
    ],
)
def test_a_refused_grade_request_creates_no_exam(workspace, client, monkeypatch, fields):
    monkeypatch.setattr(files, "MAX_ARCHIVE_ENTRIES", -1)
    contents = {"empty.csv": b"", "large.zip": b"PK\x05\x06" + bytes(18)}
    form = {
        name: workspace.make_upload(contents[value], value) if value in contents else value
        for name, value in fields.items()
    }
    form["key"] = workspace.make_upload("question,type,marks,answer\n1,choice,1,B\n", "key.csv")
    assert client.post("/api/grade", data=form).status_code == 400
    assert workspace.registry.list_exam_names() == ["typed"]


def test_downloads_are_current_while_the_exams_tables_are_locked(workspace, client, monkeypatch):
    replace = Path.replace

    def replace_unless_locked(self, target):
        if target.parent == workspace.directory / "typed" and target.suffix == ".csv":
            raise PermissionError
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    answer = workspace.get_answer("asha", "3")
    client.post(f"/api/exams/typed/answers/{answer.id}", json={"marks": 7.5, "version": answer.version})
    assert all(",7.5," in client.get(f"/exams/typed/{name}").text for name in ("answers.csv", "marks.csv"))
