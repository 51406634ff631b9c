"""A grader's review screen, which shows only their tasks. It speaks the same protocol as `review`."""

from flask import Response, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from inkgrade.exam.claims import QueuePosition
from inkgrade.exam.team import anonymity, grader_actions, grader_view
from inkgrade.marking.features.points import MIN_FULL_POINT_FRACTION
from inkgrade.messages import Message
from inkgrade.web import fields
from inkgrade.web.context import create_exam_blueprint, get_exam, get_grader_name
from inkgrade.web.i18n import gettext
from inkgrade.web.images import build_cacheable_response

blueprint = create_exam_blueprint("tasks", "/exams/<exam_name>/tasks")

_PREFETCHED_TASK_COUNT = 1


@blueprint.get("")
def show_tasks() -> str:
    exam = get_exam()
    open_counts = grader_view.count_open_tasks(exam, get_grader_name())
    return render_template(
        "tasks.html",
        card=Markup(_render_card(fields.get_integer("answer", 0))),
        questions=[question for question in exam.key.questions if question.id in open_counts],
        ignored_keys_message=Message("keyboard.keys_ignored"),
    )


@blueprint.get("/card")
def get_card() -> ResponseReturnValue:
    return jsonify(card=_render_card(fields.get_integer("answer", 0)))


@blueprint.post("/mark")
def save_mark() -> ResponseReturnValue:
    is_unattempted = request.form["marks"] == "unattempted"
    marks = 0 if is_unattempted else fields.parse_marks(request.form["marks"])
    task_id, version = fields.get_integer("id"), fields.get_integer("version")
    grader_actions.mark_task(get_exam(), get_grader_name(), task_id, marks, version, is_unattempted)
    return jsonify(card=_render_card(0), saved=gettext("Not attempted") if is_unattempted else f"{marks:g}")


@blueprint.post("/<id:task_id>/comment")
def save_comment(task_id: int) -> ResponseReturnValue:
    text, version = request.form["text"], fields.get_integer("version")
    grader_actions.save_comment(get_exam(), get_grader_name(), task_id, text, version)
    return jsonify(card=_render_card(task_id))


@blueprint.post("/undo")
def undo_change() -> ResponseReturnValue:
    return jsonify(card=_render_card(grader_actions.undo_last_change(get_exam(), get_grader_name())))


@blueprint.get("/<id:task_id>/pages")
def get_pages_dialog(task_id: int) -> ResponseReturnValue:
    task = grader_view.get_task(get_exam(), get_grader_name(), task_id)
    return jsonify(dialog=render_template("task_pages.html", task=task))


@blueprint.get("/<id:task_id>/regions/<id:index>.jpg")
def get_region_image(task_id: int, index: int) -> Response:
    jpeg = grader_view.render_region_image(get_exam(), get_grader_name(), task_id, index)
    return build_cacheable_response(jpeg)


@blueprint.get("/<id:task_id>/pages/<id:index>.jpg")
def get_page_image(task_id: int, index: int) -> Response:
    jpeg = grader_view.render_page_image(get_exam(), get_grader_name(), task_id, index)
    return build_cacheable_response(jpeg)


def _render_card(task_id: int) -> str:
    """Render the task `task_id`, or the next open task if it is 0."""
    exam, grader_name = get_exam(), get_grader_name()
    by_booklet = bool(request.values.get("booklet"))
    position = QueuePosition(
        request.values.get("question"), fields.get_integer("booklet") if by_booklet else None
    )
    with exam.read_transaction():
        open_counts = grader_view.count_open_tasks(exam, grader_name)
        if task_id:
            tasks = [grader_view.get_task(exam, grader_name, task_id)]
        else:
            skipped_ids, limit = fields.get_integers("skip"), 1 + _PREFETCHED_TASK_COUNT
            tasks = grader_view.list_open_tasks(exam, grader_name, position, limit, skipped_ids)
        if not tasks:
            return render_template("tasks_done.html", due_count=sum(open_counts.values()))
        return render_template(
            "task_card.html",
            task=tasks[0],
            answer=tasks[0].answer,
            next_tasks=tasks[1:],
            is_read_only=tasks[0].is_read_only,
            is_anonymous=anonymity.get_settings(exam).is_enabled,
            by_booklet=by_booklet,
            min_full_point_fraction=MIN_FULL_POINT_FRACTION,
            due_count=sum(open_counts.values()),
            question_due_count=open_counts.get(tasks[0].answer.question.id, 0),
        )
