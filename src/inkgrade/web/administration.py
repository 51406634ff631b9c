"""The forms of the Team screen that only administrators may submit: accounts, roles and anonymity."""

from flask import abort, flash, request, session
from flask.typing import ResponseReturnValue

from inkgrade.errors import InkgradeError
from inkgrade.exam.team import anonymity, roles
from inkgrade.messages import Message
from inkgrade.web import fields
from inkgrade.web.access import is_server_administrator
from inkgrade.web.context import create_exam_blueprint, get_exam, get_grader_name, get_server, redirect_to
from inkgrade.web.i18n import gettext

blueprint = create_exam_blueprint("administration", "/exams/<exam_name>/team")


@blueprint.post("/accounts")
def create_account() -> ResponseReturnValue:
    """The first account administers the server and is signed in. A later one gets the form's role here."""
    if not is_server_administrator():  # an account is valid in every exam
        abort(403, Message("team.access_denied"))
    exam, accounts, role = get_exam(), get_server().accounts, _get_role_field()
    if accounts.find_account(request.form["name"]):
        raise InkgradeError(Message("team.account_exists", name=request.form["name"]))
    is_first = not accounts.is_enabled
    name = accounts.add_grader(request.form["name"], request.form["password"], is_administrator=is_first)
    if is_first:
        session["token"] = accounts.start_session(name)
    else:
        roles.set_role(exam, name, role, get_grader_name())
    return _confirm_saved()


@blueprint.post("/roles")
def save_role() -> ResponseReturnValue:
    """An empty `role` removes the account from the exam."""
    exam, name, role = get_exam(), request.form["name"], _get_role_field()
    if role and name not in get_server().accounts.list_graders():
        raise InkgradeError(Message("team.account_not_found", name=name))
    roles.set_role(exam, name, role, get_grader_name())
    return _confirm_saved()


@blueprint.post("/anonymity")
def save_anonymity() -> ResponseReturnValue:
    settings = anonymity.AnonymitySettings(
        "enabled" in request.form, fields.get_integer("first_page", 0), fields.get_integer("other_pages", 0)
    )
    anonymity.save_settings(get_exam(), settings, get_grader_name())
    return _confirm_saved()


def _get_role_field() -> roles.Role | None:
    choice = fields.get_choice("role", roles.ROLES)
    return next((role for role in roles.ROLES if role == choice), None)


def _confirm_saved() -> ResponseReturnValue:
    flash(gettext("Saved."))
    return redirect_to("team.show_team")
