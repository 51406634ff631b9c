"""The Flask app that a phone sees. It has no route that reads anything from the exam but its title."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Flask, abort, g, jsonify, redirect, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from inkgrade.errors import InkgradeError
from inkgrade.exam.photos import PhotoId
from inkgrade.exam.store import LockedError, NotFoundError, StorageError, translate_storage_errors
from inkgrade.messages import Message
from inkgrade.scans.files import SCAN_SUFFIXES
from inkgrade.web import fields, home, i18n, security
from inkgrade.web.phone.pairing import Pairing
from inkgrade.web.phone.receiver import PhotoReceiver

MAX_PHOTO_BYTES = 50 * 1024**2

_COOKIE_NAME = "inkgrade-phone"
_PUBLIC_ENDPOINTS = {"static", "get_font", "open_session"}
# The phone keeps a photo that is refused with one of these statuses, and sends it again.
_HTTP_STATUS_BY_ERROR = {NotFoundError: 404, LockedError: 423, StorageError: 507}
_PHOTO_ROUTE = "/photos/<string(length=12):series>/<id:number>"


def create_upload_app(pairing: Pairing, receiver: PhotoReceiver, exam_title: str, exam_id: str) -> Flask:
    """`exam_id` separates the queues that a phone keeps for different exams."""
    app = Flask("inkgrade.web")
    app.config["MAX_CONTENT_LENGTH"] = MAX_PHOTO_BYTES
    app.url_map.converters["id"] = fields.IdConverter
    environment: Any = app.jinja_env
    environment.undefined = StrictUndefined
    i18n.install_translations(environment)
    app.add_url_rule("/fonts/<any(telugu, arabic):script>", view_func=home.get_font)
    app.after_request(security.add_security_headers)
    app.after_request(security.set_static_mime_type)
    app.register_error_handler(InkgradeError, _handle_error)
    app.register_error_handler(HTTPException, _handle_error)

    @app.before_request
    def require_session() -> None:
        g.language = pairing.language
        security.reject_cross_site_write()
        if request.endpoint not in _PUBLIC_ENDPOINTS and not has_session():
            abort(403, Message("phone.pairing_ended"))

    def has_session() -> bool:
        return pairing.accept_session_key(request.cookies.get(_COOKIE_NAME, ""))

    @app.get("/pair/<token>")
    def open_session(token: str) -> ResponseReturnValue:
        if not (pairing.accept_token(token) or has_session()):
            abort(403, Message("phone.token_expired"))
        response = redirect("/", 303)
        response.set_cookie(_COOKIE_NAME, pairing.session_key, httponly=True, samesite="Lax")
        return response

    @app.get("/")
    def show_scanner() -> str:
        return render_template(
            "phone_scanner.html", title=exam_title, exam_id=exam_id, max_photo_bytes=MAX_PHOTO_BYTES, error=""
        )

    @app.put(_PHOTO_ROUTE)
    def upload_photo(series: str, number: int) -> ResponseReturnValue:
        photo_id, file = _create_photo_id(series, number), request.files["photo"]
        replaced_number = fields.get_integer("replaces", 0)
        replaced_id = PhotoId(series, replaced_number) if replaced_number else None
        suffix = Path(file.filename or "").suffix.lower()
        with TemporaryDirectory(prefix="inkgrade-") as directory:
            path = Path(directory, photo_id.file_stem + (suffix if suffix in SCAN_SUFFIXES else ".jpg"))
            with translate_storage_errors(path.parent):
                file.save(path)
            problems = receiver.add_photo(photo_id, path, request.form.get("student", ""), replaced_id)
        return jsonify(problems=[i18n.translate_text(problem) for problem in problems])

    @app.delete(_PHOTO_ROUTE)
    def remove_photo(series: str, number: int) -> ResponseReturnValue:
        receiver.remove_photo(_create_photo_id(series, number))
        return jsonify(problems=[])

    return app


def _create_photo_id(series: str, number: int) -> PhotoId:
    if series.strip("0123456789abcdef"):  # it becomes part of a file name
        abort(404)
    return PhotoId(series, number)


def _handle_error(error: InkgradeError | HTTPException) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or error.name
    else:
        status, message = _HTTP_STATUS_BY_ERROR.get(type(error), 422), error.message
    if request.method == "GET":
        return render_template(
            "phone_scanner.html", title="inkgrade", error=i18n.translate_text(message)
        ), status
    return jsonify(error=i18n.translate_text(message)), status
