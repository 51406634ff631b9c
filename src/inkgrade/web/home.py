"""The list of exams, and the routes that belong to no exam."""

from flask import Blueprint, Response, render_template, request, send_file
from flask.typing import ResponseReturnValue

from inkgrade.export.fonts import get_font_path
from inkgrade.web import fields
from inkgrade.web.access import list_visible_exams
from inkgrade.web.context import get_grader_name, get_server, redirect_back, redirect_to
from inkgrade.web.i18n import LANGUAGE_NAMES

blueprint = Blueprint("home", __name__)

_SECONDS_PER_YEAR = 365 * 24 * 3600


@blueprint.get("/")
def list_exams() -> ResponseReturnValue:
    registry = get_server().registry
    if registry.is_single_exam:
        return redirect_to("setup.show_setup", exam_name=registry.directory.name)
    return render_template("home.html", listings=list_visible_exams())


@blueprint.post("/exams")
def create_exam() -> ResponseReturnValue:
    exam_name = get_server().registry.create_exam(request.form["title"], fields.get_language_code())
    return redirect_to("setup.show_setup", exam_name=exam_name)


@blueprint.post("/example")
def open_example() -> ResponseReturnValue:
    return redirect_to("setup.show_setup", exam_name=get_server().registry.ensure_example(get_grader_name()))


@blueprint.post("/language")
def set_language() -> ResponseReturnValue:
    language = fields.get_choice("language", LANGUAGE_NAMES) or "en"
    response = redirect_back()
    response.set_cookie("language", language, max_age=_SECONDS_PER_YEAR, samesite="Lax")
    return response


@blueprint.get("/fonts/<any(telugu, arabic):script>")
def get_font(script: str) -> Response:
    """Serve the packaged font for `script`, because many school computers have none installed."""
    return send_file(get_font_path(script), "font/ttf", max_age=_SECONDS_PER_YEAR)
