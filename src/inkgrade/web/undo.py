"""The Undo button of the screens other than review, and the names of the history's actions."""

from flask import flash
from flask.typing import ResponseReturnValue

from inkgrade.exam import undo
from inkgrade.exam.undo import UndoableAction
from inkgrade.web import fields
from inkgrade.web.context import create_exam_blueprint, get_exam, get_grader_name, redirect_to
from inkgrade.web.i18n import gettext

blueprint = create_exam_blueprint("undo")


@blueprint.post("/undo")
def undo_action() -> ResponseReturnValue:
    """Revert the form's `action`, which must be the grader's last one."""
    if result := undo.undo_last_action(get_exam(), get_grader_name(), fields.get_integer("action")):
        flash(f"{gettext('Undone')}: {describe_action(result.action)}")
    # The booklet that was displayed may no longer exist.
    is_history = fields.get_choice("screen", ["history"])
    return redirect_to("results.show_history" if is_history else "pages.list_pages")


@blueprint.app_template_global()
def find_last_action() -> UndoableAction | None:
    return None if get_exam().published else undo.find_last_action(get_exam(), get_grader_name())


@blueprint.app_template_global()
def describe_action(action: UndoableAction, hides_student: bool = False) -> str:
    question = action.question_id and gettext("Question %(number)s") % {"number": action.question_id}
    student = "" if hides_student else action.student
    return " · ".join(filter(None, (get_action_label(action.action), student, question)))


@blueprint.app_template_global()
def get_action_label(action: str) -> str:
    labels = {
        "mark": gettext("Mark"),
        "comment": gettext("Comment"),
        "transcript": gettext("Transcript"),
        "box": gettext("Box drawn"),
        "undo": gettext("Undone"),
        "import": gettext("From a table"),
        "carry": gettext("Moved with its page"),
        "key": gettext("Key"),
        "set": gettext("Paper set"),
        "grades": gettext("Grade boundaries"),
        "roster": gettext("Roster"),
        "file": gettext("File added"),
        "rescan": gettext("Rescanned"),
        "read again": gettext("Read again"),
        "dismiss file": gettext("File left out"),
        "dismiss notice": gettext("Notice dismissed"),
        "move pages": gettext("Pages moved"),
        "turn page": gettext("Page turned"),
        "set aside": gettext("Set aside"),
        "split": gettext("Split"),
        "merge": gettext("Merge"),
        "name": gettext("Student confirmed"),
        "audit": gettext("Sample drawn"),
        "publish": gettext("Published"),
        "reopen": gettext("Reopened"),
        "role": gettext("Role"),
        "allocation": gettext("Allocation"),
        "anonymity": gettext("Anonymous marking"),
        "double valuation": gettext("Double valuation"),
        "valuation": gettext("Valuation"),
        "final mark": gettext("Final mark"),
        "revaluation requested": gettext("Revaluation requested"),
        "revaluation accepted": gettext("Revaluation accepted"),
        "revaluation rejected": gettext("Published result kept"),
        "revalued": gettext("Revaluation"),
        "rescore": gettext("Scored again"),
        "undo skipped": gettext("Not undone"),
    }
    return labels.get(action, action)
