"""Deleting an exam."""

from flask import flash, g
from flask.typing import ResponseReturnValue

from inkgrade.web.context import close_exam, create_exam_blueprint, get_exam, get_server, redirect_to
from inkgrade.web.i18n import gettext
from inkgrade.web.phone.views import stop_exam_pairings

blueprint = create_exam_blueprint("deletion")


@blueprint.post("/delete")
def delete_exam() -> ResponseReturnValue:
    get_exam().check_not_published()
    close_exam(None)  # Windows cannot move a directory that has an open file
    stop_exam_pairings(g.exam_name)
    path = get_server().registry.move_to_trash(g.exam_name)
    flash(gettext("The exam was moved to %(folder)s.") % {"folder": path})
    return redirect_to("home.list_exams")
