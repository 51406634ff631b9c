"""Authorization. A route that is not listed here is open only to administrators."""

from dataclasses import replace

from flask import Blueprint, g, request
from werkzeug.exceptions import Forbidden
from werkzeug.wrappers import Response

from inkgrade.errors import InkgradeError
from inkgrade.exam.shelf import ExamListing
from inkgrade.exam.store import Exam, NotFoundError
from inkgrade.exam.team import grader_view, roles
from inkgrade.exam.team.roles import Role
from inkgrade.messages import Message
from inkgrade.web.auth import PUBLIC_ENDPOINTS
from inkgrade.web.context import get_exam, get_server, redirect_to

blueprint = Blueprint("access", __name__)

# Outside any exam. The other such routes are for the server's administrators.
_ACCOUNT_ENDPOINTS = {"auth.sign_out", "home.list_exams", "api.list_exams"}
# These views reach the exam only through `grader_view` and `grader_actions` when a grader calls them.
_GRADER_ENDPOINTS = {
    "tasks.show_tasks",
    "tasks.get_card",
    "tasks.save_mark",
    "tasks.save_comment",
    "tasks.undo_change",
    "tasks.get_pages_dialog",
    "tasks.get_region_image",
    "tasks.get_page_image",
    "exam_api.list_answers",
    "exam_api.decide_answer",
}
_CHIEF_BLUEPRINTS = {
    "analysis",
    "exam_api",
    "images",
    "key",
    "key_drafts",
    "pages",
    "phone",
    "results",
    "revaluation",
    "review",
    "rubric",
    "setup",
    "team",
    "undo",
    "valuation",
}


@blueprint.before_app_request
def authorize_request() -> Response | None:
    """Runs after `auth.require_grader`."""
    endpoint = request.endpoint
    if endpoint is None or endpoint in PUBLIC_ENDPOINTS or can_access(endpoint):
        return None
    if "exam_name" in g:
        if get_role() is None:  # the same response as for an exam that does not exist
            raise NotFoundError(Message("pages.exam_not_found", name=g.exam_name))
        if endpoint == "setup.show_setup":  # the exam's own URL
            return redirect_to("tasks.show_tasks")
    raise Forbidden(Message("team.access_denied"))


@blueprint.app_template_global()
def can_access(endpoint: str) -> bool:
    if is_server_administrator() or endpoint in _ACCOUNT_ENDPOINTS:
        return True
    role = get_role() if "exam_name" in g else None
    if role == "administrator":
        return True
    is_chief_endpoint = endpoint.partition(".")[0] in _CHIEF_BLUEPRINTS
    return role is not None and (endpoint in _GRADER_ENDPOINTS or (role == "chief" and is_chief_endpoint))


@blueprint.app_template_global()
def is_server_administrator() -> bool:
    """Without accounts, the only user is one."""
    if "is_server_administrator" not in g:
        server = get_server()
        if name := g.get("grader_name"):
            g.is_server_administrator = name in server.accounts.list_administrators()
        else:
            g.is_server_administrator = not (server.is_shared or server.accounts.is_enabled)
    return bool(g.is_server_administrator)


@blueprint.app_template_global()
def get_role() -> Role | None:
    """Return the user's role in the exam named in the URL."""
    return "administrator" if is_server_administrator() else _get_stored_role(get_exam())


@blueprint.app_template_global()
def get_team_roles() -> dict[str, Role]:
    return roles.get_roles(get_exam())


def list_visible_exams() -> list[ExamListing]:
    """Return the exams in which the user has a role. A grader's count is that of their own open tasks."""
    registry = get_server().registry
    if is_server_administrator():
        return registry.list_exams()
    listings = []
    for listing in registry.list_exams():
        try:
            with registry.open_exam(listing.name) as exam:
                if (role := _get_stored_role(exam)) == "grader":
                    open_count = sum(grader_view.count_open_tasks(exam, g.grader_name).values())
                    listings.append(replace(listing, to_review=open_count))
                elif role:
                    listings.append(listing)
        except InkgradeError:  # the roles of a damaged exam are unknown
            continue
    return listings


def _get_stored_role(exam: Exam) -> Role | None:
    return roles.get_roles(exam).get(g.get("grader_name") or "")
