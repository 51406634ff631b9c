"""The phone as a scanner. Every socket is on loopback."""

import io
import socket
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image

from inkgrade.exam import arrange, booklets, pages
from inkgrade.reading.options import ReadOptions
from inkgrade.reading.photo_quality import find_photo_problems
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page
from inkgrade.web.phone import addresses
from inkgrade.web.phone import pairing as pairing_module
from inkgrade.web.phone.pairing import Pairing
from inkgrade.web.phone.receiver import PhotoReceiver
from inkgrade.web.phone.upload_app import create_upload_app

FIRST_SERIES, SECOND_SERIES = "a" * 12, "b" * 12


def encode_jpeg(image):
    content = io.BytesIO()
    Image.fromarray(image).save(content, "JPEG", quality=90)
    return content.getvalue()


@pytest.fixture
def pairing():
    return Pairing("typed", "Uma", "en", lambda: True)


@pytest.fixture
def connect_phone(workspace, pairing, monkeypatch):
    """Return a function that makes a client with a new receiver. Pages are neither checked nor read."""
    monkeypatch.setattr("inkgrade.reading.photo_quality.find_photo_problems", lambda *_: [])
    monkeypatch.setattr(workspace.registry, "get_background", lambda _: SimpleNamespace(wake=lambda: None))

    def create_client(token=pairing.token):
        app = create_upload_app(pairing, PhotoReceiver(workspace.registry, pairing), "Typed", "id")
        client = app.test_client()
        client.get(f"/pair/{token}")
        return client

    return create_client


@pytest.fixture
def upload_photo(draw_writing):
    def put_photo(client, series, number, seed=None, angle=0, **form):
        photo = io.BytesIO(encode_jpeg(draw_writing(seed or number, angle))), "image.jpg"
        return client.put(f"/photos/{series}/{number}", data={"photo": photo, **form})

    return put_photo


def list_photo_numbers(workspace, exam_name="typed"):
    """Return the number of each active photo, by student."""
    with workspace.open_exam(exam_name) as exam:
        return {
            booklet.student: [
                int(page.file[:-4].rpartition("-")[2]) for page in pages.pages(exam, booklet.id)
            ]
            for booklet in booklets.booklets(exam)
            if booklet.pages
        }


def test_each_series_is_one_booklet_and_a_retry_adds_nothing(workspace, connect_phone, upload_photo):
    client = connect_phone()
    for number in (1, 2, 2):
        assert upload_photo(client, FIRST_SERIES, number, student="Asha").json == {"problems": []}
    upload_photo(connect_phone(), FIRST_SERIES, 2, student="Asha")  # as after a restart
    upload_photo(client, SECOND_SERIES, 3)
    assert list_photo_numbers(workspace) == {"asha": [1, 2], "Booklet 4": [3]}


def test_series_follows_its_renamed_booklet(workspace, connect_phone, upload_photo):
    client = connect_phone()
    upload_photo(client, FIRST_SERIES, 1, student="Devi")
    with workspace.open_exam() as exam:
        arrange.name_student(exam, booklets.find_booklet(exam, "Devi"), "Devika")
    upload_photo(client, FIRST_SERIES, 2, student="Devi")
    assert list_photo_numbers(workspace) == {"Devika": [1, 2]}


def test_namesakes_are_not_merged(workspace, connect_phone, upload_photo):
    client = connect_phone()
    upload_photo(client, FIRST_SERIES, 1, student="Devi")
    upload_photo(client, SECOND_SERIES, 2, student="Devi")
    assert list_photo_numbers(workspace) == {"Devi": [1], "Devi (2)": [2]}
    with workspace.open_exam() as exam:
        assert booklets.booklet(exam, booklets.find_booklet(exam, "Devi (2)")).doubt


def test_retake_keeps_its_position_and_removal_is_idempotent(workspace, connect_phone, upload_photo):
    client = connect_phone()
    for number in (1, 2, 3):
        upload_photo(client, FIRST_SERIES, number, student="Devi")
    assert upload_photo(client, FIRST_SERIES, 4, seed=1, angle=2, replaces=1).json == {"problems": []}
    for _ in range(2):
        assert client.delete(f"/photos/{FIRST_SERIES}/2").status_code == 200
    assert list_photo_numbers(workspace) == {"Devi": [4, 3]}


def test_repeated_page_is_reported(connect_phone, upload_photo):
    client = connect_phone()
    upload_photo(client, FIRST_SERIES, 1)
    assert "Remove this photo" in upload_photo(client, FIRST_SERIES, 2, seed=1, angle=3).json["problems"][0]
    assert "earlier student" in upload_photo(client, SECOND_SERIES, 3, seed=1, angle=-2).json["problems"][0]


def test_truncated_photo_is_refused_and_leaves_no_booklet(workspace, connect_phone, draw_writing):
    photo = io.BytesIO(encode_jpeg(draw_writing(1))[:5000]), "image.jpg"
    response = connect_phone().put(f"/photos/{FIRST_SERIES}/1", data={"photo": photo, "student": "Devi"})
    assert response.status_code == 422
    with workspace.open_exam() as exam:
        assert booklets.count_booklets(exam) == 3


def test_session_allows_only_uploads(connect_phone, upload_photo):
    assert upload_photo(connect_phone("wrong"), FIRST_SERIES, 1).status_code == 403
    client = connect_phone()
    assert client.get("/").status_code == 200
    for path in ("/exams/typed/", "/api/exams/typed/marks"):
        assert client.get(path).status_code == 404


def test_token_expires_before_the_session(pairing, connect_phone):
    client = connect_phone()
    pairing.token_issued_at -= pairing_module.TOKEN_LIFETIME_SECONDS
    assert (connect_phone().get("/").status_code, client.get("/").status_code) == (403, 200)
    pairing.last_used_at -= pairing_module.IDLE_TIMEOUT_SECONDS
    assert client.get("/").status_code == 403


def test_removing_the_grader_ends_the_pairing(pairing, connect_phone):
    client = connect_phone()
    pairing.is_grader_authorized = lambda: False
    assert client.get("/").status_code == 403 and not pairing.is_active


@pytest.mark.parametrize("has_expired", [False, True])
def test_port_closes_with_the_pairing(workspace, has_expired):
    client = workspace.create_client()
    client.post("/exams/typed/phone")
    (server,) = client.application.extensions["inkgrade.pairings"].servers.values()
    assert client.get("/exams/typed/phone/code.png").mimetype == "image/png"
    with socket.create_connection((server.address, server.port), timeout=30) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
        assert b" 403 " in connection.recv(100)
        if has_expired:
            server.pairing.token_issued_at -= pairing_module.TOKEN_LIFETIME_SECONDS
        else:
            client.post("/exams/typed/phone/stop")
        while connection.recv(10_000):  # until the server closes the connection
            pass
    server.stop()
    socket.create_server((server.address, server.port)).close()  # fails while the port is listening
    assert client.get("/exams/typed/phone/status").json == {"is_active": False}


def test_wireless_address_is_preferred_and_public_ones_are_omitted(monkeypatch):
    interfaces = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "10.0.0.2", "ppp0": "11.0.0.1"}
    interfaces["Wi-Fi"] = "192.168.43.7"
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=ip)] for name, ip in interfaces.items()}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: entries)
    monkeypatch.setattr("psutil.net_if_stats", lambda: dict.fromkeys(interfaces, SimpleNamespace(isup=True)))
    assert list(addresses.list_private_addresses().values()) == ["Wi-Fi", "eth0", "docker0"]


@pytest.mark.parametrize(
    ("degrade_image", "expected_code"),
    [
        (lambda image: image, None),
        (lambda image: np.full_like(image, 235), None),
        (lambda image: image // 5, "phone.dark"),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 7), "phone.blurred"),
        (lambda image: image[:, : image.shape[1] // 3].copy(), "phone.cut_off"),
        (lambda image: np.rot90(image[:, : image.shape[1] // 3]).copy(), "phone.cut_off"),
    ],
)
def test_photo_problems(example, degrade_image, expected_code):
    image = degrade_image(load_page(Scan(example / "booklets" / "ravi.pdf"), 1))
    codes = [problem.code for problem in find_photo_problems(image, ReadOptions(lang="te"))]
    assert codes == ([expected_code] if expected_code else [])
