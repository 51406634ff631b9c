"""The Flask application factory, the template environment and the error handler."""

import getpass
import secrets
import socket
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from flask import Flask, flash, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException
from werkzeug.local import LocalProxy

from inkgrade.errors import InkgradeError
from inkgrade.exam.shelf import Shelf
from inkgrade.exam.store import ConflictError, LockedError, NotFoundError, StorageError, compute_digest
from inkgrade.web import (
    access,
    administration,
    analysis,
    api,
    auth,
    combined_register,
    deletion,
    home,
    i18n,
    images,
    key_drafts,
    key_form,
    pages,
    reading,
    results,
    revaluation,
    review,
    rubric,
    security,
    setup,
    tasks,
    team,
    undo,
    uploads,
    valuation,
)
from inkgrade.web.accounts import AccountStore, TooManyAttemptsError
from inkgrade.web.context import ServerState, close_exam, get_exam, get_server, redirect_back
from inkgrade.web.fields import IdConverter
from inkgrade.web.phone import views as phone

_HTTP_STATUS_BY_ERROR = {
    NotFoundError: 404,
    ConflictError: 409,
    LockedError: 423,
    TooManyAttemptsError: 429,
    StorageError: 507,
}
_MAX_FLASH_LENGTH = 600  # characters; a flashed message is stored in the session cookie


def create_app(
    registry: Shelf,
    *,
    grader_name: str = "",
    host: str = "127.0.0.1",
    allowed_hosts: Collection[str] = (),
    model_directories: Sequence[Path] = (),
    phone_host: str | None = None,
) -> Flask:
    """Create the app for the exams in `registry`.

    `host` is the listening address. Sign-in is required unless it is loopback and `allowed_hosts` is empty.
    `phone_host` is the address on which a pairing listens, or None for that of the local network.
    """
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=secrets.token_bytes(32),  # never stored, so a backup of an exam cannot forge a session
        # Cookies are not scoped by port, so each server on one machine needs its own name.
        SESSION_COOKIE_NAME=f"inkgrade-{compute_digest(str(registry.directory))}",
        SESSION_COOKIE_SAMESITE="Lax",
        MAX_CONTENT_LENGTH=uploads.MAX_UPLOAD_BYTES,
        MAX_FORM_MEMORY_SIZE=20_000_000,
        MAX_FORM_PARTS=uploads.MAX_UPLOAD_FILES,
    )
    is_local = security.is_loopback(host)
    machine_names = () if is_local else (host, socket.gethostname(), f"{socket.gethostname()}.local")
    app.extensions["inkgrade"] = ServerState(
        registry=registry,
        accounts=AccountStore(registry.directory),
        default_grader_name=grader_name or _get_login_name(),
        is_shared=bool(allowed_hosts) or not is_local,
        allowed_hosts=frozenset(name.lower() for name in (*allowed_hosts, *machine_names)),
        models=reading.find_models(registry.directory / "models", model_directories),
    )
    app.extensions["inkgrade.pairings"] = phone.PairingRegistry(phone_host)
    _configure_templates(app)
    app.url_map.converters["id"] = IdConverter
    app.before_request(security.reject_unknown_host)
    app.before_request(security.reject_cross_site_write)
    app.after_request(security.add_security_headers)
    app.after_request(security.set_static_mime_type)
    for module in (
        auth,
        access,
        home,
        setup,
        deletion,
        undo,
        key_form,
        key_drafts,
        pages,
        phone,
        images,
        review,
        rubric,
        results,
        analysis,
        combined_register,
        tasks,
        team,
        administration,
        valuation,
        revaluation,
        reading,
        api,
    ):
        app.register_blueprint(module.blueprint)
    app.register_blueprint(api.exam_blueprint)
    app.register_error_handler(InkgradeError, _handle_error)
    app.register_error_handler(HTTPException, _handle_error)
    app.teardown_request(close_exam)
    return app


def _get_login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # the user id has no passwd entry, as in a container
        return ""


def _configure_templates(app: Flask) -> None:
    environment: Any = app.jinja_env
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.undefined = StrictUndefined
    i18n.install_translations(environment)
    environment.filters["format_marks"] = _format_marks
    environment.globals.update(
        exam=LocalProxy(get_exam),
        server=LocalProxy(get_server),
        language_names=i18n.LANGUAGE_NAMES,
        max_upload_bytes=uploads.MAX_UPLOAD_BYTES,
    )


def _format_marks(marks: float | None) -> str:
    return "" if marks is None else f"{round(marks, 2):g}"


def _handle_error(error: InkgradeError | HTTPException) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or error.name
        headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
    else:
        status, message, headers = _HTTP_STATUS_BY_ERROR.get(type(error), 400), error.message, {}
    if request.path.startswith("/api/"):
        return jsonify(error=message), status, headers
    if request.accept_mimetypes.best == "application/json":
        return jsonify(error=i18n.translate_text(message)), status, headers
    if isinstance(error, InkgradeError) and request.method == "POST" and request.referrer:
        flash(i18n.translate_text(message)[:_MAX_FLASH_LENGTH], "error")
        return redirect_back()
    return render_template("error.html", message=message), status, headers
