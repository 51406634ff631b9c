"""Request context for views: the server's state, the exam in the URL, and the current grader."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flask import Blueprint, current_app, g, redirect, request, url_for
from werkzeug.wrappers import Response

from inkgrade.exam.background import Background
from inkgrade.exam.shelf import Shelf
from inkgrade.exam.store import Exam
from inkgrade.web.accounts import AccountStore


@dataclass(frozen=True)
class ServerState:
    registry: Shelf
    accounts: AccountStore
    default_grader_name: str  # recorded in the history when sign-in is not required
    is_shared: bool  # reachable from other machines
    allowed_hosts: frozenset[str]  # accepted values of the Host header, besides loopback
    models: dict[str, Path]  # model directories by display name


def get_server() -> ServerState:
    server: ServerState = current_app.extensions["inkgrade"]
    return server


def get_exam() -> Exam:
    """Return the exam named in the URL. It is opened on first use and closed by `close_exam`."""
    if "exam" not in g:
        g.exam = get_server().registry.open_exam(g.exam_name)
    exam: Exam = g.exam
    return exam


def close_exam(_error: BaseException | None) -> None:
    if "exam" in g:
        g.pop("exam").close()


def get_background() -> Background:
    """Return the background worker of the exam named in the URL, starting it if necessary."""
    return get_server().registry.get_background(g.exam_name)


def get_grader_name() -> str:
    return str(g.get("grader_name") or get_server().default_grader_name)


def create_exam_blueprint(name: str, url_prefix: str = "/exams/<exam_name>") -> Blueprint:
    """Create a blueprint whose views use `get_exam`, and whose POST requests wake the background worker."""
    blueprint = Blueprint(name, __name__, url_prefix=url_prefix)

    @blueprint.url_value_preprocessor
    def extract_exam_name(_endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.exam_name = (values or {}).pop("exam_name")

    @blueprint.url_defaults
    def inject_exam_name(_endpoint: str, values: dict[str, Any]) -> None:
        values.setdefault("exam_name", g.get("exam_name"))

    @blueprint.after_request
    def wake_background(response: Response) -> Response:
        if "exam" in g:
            background = get_background()
            if request.method == "POST":
                background.wake()
        return response

    return blueprint


def redirect_to(endpoint: str, **values: Any) -> Response:
    return redirect(url_for(endpoint, **values), 303)


def redirect_back() -> Response:
    """Redirect to the referrer if it is on this server, and otherwise to the list of exams."""
    is_same_host = (request.referrer or "").partition("://")[2].startswith(f"{request.host}/")
    return redirect(request.referrer if is_same_host else url_for("home.list_exams"), 303)
