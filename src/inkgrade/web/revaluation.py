"""The chief examiner's screen for revaluation."""

from flask import render_template, request
from flask.typing import ResponseReturnValue

from inkgrade.exam.team import allocation, revaluation
from inkgrade.web import fields
from inkgrade.web.context import create_exam_blueprint, get_exam, get_grader_name, redirect_to
from inkgrade.web.pagination import paginate_items

blueprint = create_exam_blueprint("revaluation", "/exams/<exam_name>/revaluations")

_REQUESTS_PER_SCREEN = 25


@blueprint.get("")
def list_revaluations() -> str:
    exam = get_exam()
    with exam.read_transaction():
        pagination = paginate_items(revaluation.list_revaluation_ids(exam), _REQUESTS_PER_SCREEN)
        items = [revaluation.get_revaluation(exam, revaluation_id) for revaluation_id in pagination.items]
    return render_template("revaluations.html", revaluations=items, pagination=pagination)


@blueprint.post("")
def request_revaluation() -> ResponseReturnValue:
    exam, form = get_exam(), request.form
    [booklet_id] = allocation.resolve_booklet_ids(exam, [form["student"]])
    revaluation.request_revaluation(
        exam, booklet_id, form.getlist("question"), form.get("reason", ""), get_grader_name()
    )
    return redirect_to(".list_revaluations")


@blueprint.post("/<id:revaluation_id>")
def decide_revaluation(revaluation_id: int) -> ResponseReturnValue:
    fields.get_choice("decision", ("accept", "reject"))
    is_accepted, form = request.form["decision"] == "accept", request.form
    revaluation.decide_revaluation(
        get_exam(), revaluation_id, is_accepted, form["seen"], form.get("note", ""), get_grader_name()
    )
    return redirect_to(".list_revaluations")
