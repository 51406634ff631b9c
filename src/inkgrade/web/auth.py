"""Authentication, which is required when the server is shared or has grader accounts."""

from flask import Blueprint, abort, g, redirect, render_template, request, session
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized
from werkzeug.wrappers import Response

from inkgrade.messages import Message
from inkgrade.web.context import get_server, redirect_to

blueprint = Blueprint("auth", __name__)

_MAX_PATH_LENGTH = 1000  # it is stored in the session cookie
PUBLIC_ENDPOINTS = {"auth.show_sign_in_form", "auth.sign_in", "home.set_language", "home.get_font", "static"}


@blueprint.before_app_request
def require_grader() -> Response | None:
    """Set `g.grader_name` from HTTP Basic credentials or the session, or reject the request."""
    server = get_server()
    accounts = server.accounts
    if request.endpoint in PUBLIC_ENDPOINTS or not (server.is_shared or accounts.is_enabled):
        return None
    if (credentials := request.authorization) and credentials.type == "basic":
        g.grader_name = accounts.authenticate_grader(
            credentials.username or "", credentials.password or "", request.remote_addr or ""
        )
    else:
        g.grader_name = accounts.get_session_grader(session.get("token", ""))
    if g.get("grader_name"):
        return None
    if request.path.startswith("/api/"):
        challenge = WWWAuthenticate("basic", {"realm": "inkgrade", "charset": "UTF-8"})
        raise Unauthorized("Send a grader's name and password.", www_authenticate=challenge)
    if request.accept_mimetypes.best == "application/json":
        abort(403, Message("web.signed_out"))
    # Only a screen of this app: not an image, a form's target or an unknown path.
    if request.method == "GET" and request.endpoint and request.accept_mimetypes.best == "text/html":
        session["requested_path"] = request.url.removeprefix(request.host_url).lstrip("/\\")[
            :_MAX_PATH_LENGTH
        ]
    return redirect_to("auth.show_sign_in_form")


@blueprint.get("/sign-in")
def show_sign_in_form() -> str:
    return render_template("signin.html", has_failed=False)


@blueprint.post("/sign-in")
def sign_in() -> Response | tuple[str, int]:
    accounts, address = get_server().accounts, request.remote_addr or ""
    name = accounts.authenticate_grader(request.form["name"], request.form["password"], address)
    if name is None:
        return render_template("signin.html", has_failed=True), 403
    requested_path = session.get("requested_path", "")
    _end_session()
    session["token"] = accounts.start_session(name)
    return redirect(f"/{requested_path}", 303)


@blueprint.post("/sign-out")
def sign_out() -> Response:
    _end_session()
    response = redirect_to("auth.show_sign_in_form")
    response.headers["Clear-Site-Data"] = '"cache"'  # the browser has cached images of the booklets
    return response


def _end_session() -> None:
    get_server().accounts.end_session(session.get("token", ""))
    session.clear()
