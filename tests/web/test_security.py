"""Access control and upload limits. Every request goes through Flask's test client, which opens no socket."""

import io
import json
import zipfile
from pathlib import PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner
from werkzeug.security import generate_password_hash

from inkgrade.cli.main import app
from inkgrade.errors import InkgradeError
from inkgrade.web import server, uploads
from inkgrade.web.accounts import MAX_FAILED_ATTEMPTS, AccountStore

PASSWORD = "correct horse"


def post_mark(client, answer, marks="2", **options):
    form = {"id": answer.id, "version": answer.version, "marks": marks}
    return client.post("/exams/typed/review/mark", data=form, **options)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:8765", "127.0.0.1", "[::1]:8765")),
        *((host, 400) for host in ("other.example", "localhost.other.example", "other.example@localhost")),
        ("192.0.2.1", 400),
    ],
)
def test_only_known_hosts_are_accepted(client, host, status):
    assert client.get("/", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_cross_site_writes_are_rejected(workspace, client, headers):
    assert post_mark(client, workspace.get_answer("asha", "2"), headers=headers).status_code == 403
    assert workspace.get_answer("asha", "2").marks is None
    assert (
        post_mark(
            client, workspace.get_answer("asha", "2"), headers={"Origin": "http://localhost"}
        ).status_code
        == 200
    )


@pytest.mark.parametrize("options", [{"host": "0.0.0.0"}, {"allowed_hosts": ["marks.example"]}])
def test_sharing_without_accounts_fails_before_listening(tmp_path, monkeypatch, options):
    monkeypatch.setattr(server, "_create_listener", lambda *_: pytest.fail("the server opened a socket"))
    with pytest.raises(InkgradeError, match="--add-marker"):
        server.run_server(tmp_path, **options)


def test_shared_server_requires_sign_in_on_every_route(workspace):
    client = workspace.create_client(host="0.0.0.0")
    values = {
        "exam_name": "typed",
        "token": "t",
        "index": 0,
        "size": "small",
        "platform": "canvas",
        "extension": "csv",
    }
    routes = client.application.url_map.bind("localhost")
    for rule in routes.map.iter_rules():
        if rule.endpoint not in (
            "auth.show_sign_in_form",
            "auth.sign_in",
            "home.set_language",
            "home.get_font",
            "static",
        ):
            method = "POST" if "POST" in rule.methods else "GET"
            url = routes.build(rule.endpoint, dict.fromkeys(rule.arguments, 1) | values, method)
            response = client.open(url, method=method)
            assert response.status_code == 401 or response.location == "/sign-in", url


def test_signed_in_grader_is_recorded(workspace):
    command = ["serve", str(workspace.directory), "--add-marker", "పద్మ Rao"]
    assert CliRunner().invoke(app, command, input=f"{PASSWORD}\n{PASSWORD}\n").exit_code == 0
    assert PASSWORD not in (workspace.directory / "markers.json").read_text("utf-8")
    client = workspace.create_client(allowed_hosts=["marks.example"])
    assert client.post("/sign-in", data={"name": "పద్మ rao", "password": "wrong"}).status_code == 403
    assert client.post("/sign-in", data={"name": "పద్మ rao", "password": PASSWORD}).location == "/"
    post_mark(client, workspace.get_answer("asha", "2"))
    assert workspace.get_answer("asha", "2").marker == "పద్మ Rao"
    assert workspace.create_client().get("/api/exams", auth=("పద్మ Rao", PASSWORD)).status_code == 200
    AccountStore(workspace.directory).add_grader("పద్మ Rao", "another password")
    assert client.get("/").location == "/sign-in"


def test_failed_sign_ins_are_rate_limited(workspace):
    AccountStore(workspace.directory).add_grader("Uma", PASSWORD)
    client = workspace.create_client()
    statuses = [
        client.get("/api/exams", auth=("Uma", "wrong")).status_code for _ in range(MAX_FAILED_ATTEMPTS + 1)
    ]
    assert statuses == [401] * MAX_FAILED_ATTEMPTS + [429]


@given(st.text(st.sampled_from([*"/\\.: \0aC", "క", "\ud800"])) | st.text(max_size=400))
def test_sanitized_path_cannot_escape(name):
    path = uploads.sanitize_path(name)
    windows = PureWindowsPath(path)
    assert path.parts == windows.parts and not windows.anchor and ".." not in path.parts
    assert all(0 < len(part.encode()) < 255 for part in path.parts)


def test_uploads_and_zip_entries_stay_inside_the_exam(workspace, client, tmp_path):
    zip_buffer = io.BytesIO()
    with zipfile.ZipFile(zip_buffer, "w") as archive:
        archive.writestr("../../outside.png", b"one")
    files = [
        workspace.make_upload(zip_buffer.getvalue(), "class.zip"),
        workspace.make_upload("two", "../../../outside.pdf"),
    ]
    client.post("/exams/typed/files", data={"files": files})
    assert [path.parent for path in tmp_path.rglob("*outside*")] == [
        workspace.directory / "typed" / "originals"
    ] * 2
    assert "This file is not needed" in client.get("/exams/typed/").text


def test_upload_size_is_limited(workspace, client, monkeypatch):
    zip_buffer = io.BytesIO()
    with zipfile.ZipFile(zip_buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("asha.png", bytes(2000))
    monkeypatch.setattr(uploads, "MAX_UNCOMPRESSED_BYTES", 1000)
    response = client.post(
        "/api/read", data={"files": workspace.make_upload(zip_buffer.getvalue(), "class.zip")}
    )
    assert response.status_code == 400 and "Unpacked" in response.json["error"]
    client.application.config["MAX_CONTENT_LENGTH"] = 1000
    assert (
        client.post("/api/read", data={"files": workspace.make_upload(bytes(2000), "a.png")}).status_code
        == 413
    )


@pytest.mark.parametrize("path", ["/exams/../", "/exams/%2e%2e/", "/exams/none/", "/exams/typed/booklets/99"])
def test_missing_resource_returns_404(client, path):
    assert client.get(path).status_code == 404


def test_accounts_file_keeps_format_1(tmp_path):
    path = tmp_path / "markers.json"
    password_hash = generate_password_hash(PASSWORD)
    path.write_text(json.dumps({"format_version": 1, "markers": {"Uma": password_hash}}))
    accounts = AccountStore(tmp_path)
    assert accounts.authenticate_grader("uma", PASSWORD, "") == "Uma"
    accounts.add_grader("Ravi", PASSWORD)
    accounts.remove_grader("Ravi")
    assert json.loads(path.read_bytes()) == {"format_version": 1, "markers": {"Uma": password_hash}}
