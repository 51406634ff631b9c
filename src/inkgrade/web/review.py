"""The review screen. The response to every change contains the next card, which saves a round trip."""

import secrets

from flask import g, jsonify, render_template, request, session
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from inkgrade.errors import InkgradeError
from inkgrade.exam import booklets, decisions, keys, outlines, pages, pipeline, review, undo
from inkgrade.exam.answer_changes import refresh_proposals
from inkgrade.exam.claims import QueuePosition
from inkgrade.exam.review import ExamAnswer
from inkgrade.exam.stages.scoring import score_pending_answers
from inkgrade.exam.store import NotFoundError
from inkgrade.marking.features.points import MIN_FULL_POINT_FRACTION
from inkgrade.marking.key import Question
from inkgrade.messages import Message
from inkgrade.web import fields
from inkgrade.web.context import (
    create_exam_blueprint,
    get_background,
    get_exam,
    get_grader_name,
    get_server,
    redirect_to,
)
from inkgrade.web.i18n import gettext
from inkgrade.web.rubric_view import build_rubric_view
from inkgrade.web.undo import describe_action

blueprint = create_exam_blueprint("review")

_MAX_GROUP_SIZE = 30  # answers that a grader can check on one screen
_MAX_MARK_BUTTONS = 21
_HALF_MARK_SHORTCUTS = "QWERTYUIO"  # 0.5, 1.5, ...: each key lies between two digit keys


@blueprint.get("/review")
def show_review() -> str:
    exam = get_exam()
    with exam.read_transaction():
        card = _render_card(fields.get_integer("answer", 0))
        return render_template(
            "review.html",
            card=Markup(card),
            questions=exam.key.questions,
            ignored_keys_message=Message("keyboard.keys_ignored"),
        )


@blueprint.get("/review/card")
def get_card() -> ResponseReturnValue:
    return build_card_response(fields.get_integer("answer", 0))


@blueprint.post("/review/mark")
def save_mark() -> ResponseReturnValue:
    answer_ids, versions = fields.get_integers("id"), fields.get_integers("version")
    if not answer_ids or len(answer_ids) != len(versions):
        raise InkgradeError(Message("web.no_answers_selected"))
    is_unattempted = request.form["marks"] == "unattempted"
    marks = 0 if is_unattempted else fields.parse_marks(request.form["marks"])
    versions_by_id = dict(zip(answer_ids, versions, strict=True))
    decisions.decide_group(get_exam(), versions_by_id, marks, get_grader_name(), unattempted=is_unattempted)
    confirmation = gettext("Not attempted") if is_unattempted else f"{marks:g}"
    if len(versions_by_id) > 1:
        confirmation += f" × {len(versions_by_id)}"
    return build_card_response(confirmation=confirmation)


@blueprint.post("/review/<id:answer_id>/transcript")
def save_transcript(answer_id: int) -> ResponseReturnValue:
    """Without the field `text`, restore the recognized transcript."""
    text, version = request.form.get("text"), fields.get_integer("version")
    decisions.correct_transcript(get_exam(), answer_id, text, version, get_grader_name())
    return build_card_response(answer_id)


@blueprint.post("/review/<id:answer_id>/comment")
def save_comment(answer_id: int) -> ResponseReturnValue:
    text, version = request.form["text"], fields.get_integer("version")
    decisions.comment(get_exam(), answer_id, text, version, get_grader_name())
    return build_card_response(answer_id)


@blueprint.post("/review/<id:answer_id>/box")
def save_box(answer_id: int) -> ResponseReturnValue:
    """Without the field `page`, remove the boxes that were drawn for the answer."""
    exam, region = get_exam(), None
    if "page" in request.form:
        left, top, right, bottom = (fields.get_integer(edge) for edge in ("left", "top", "right", "bottom"))
        region = outlines.drawn_region(exam, fields.get_integer("page"), (left, top, right, bottom))
    decisions.assign_box(exam, answer_id, region, fields.get_integer("version"), get_grader_name())
    return build_card_response(answer_id)


@blueprint.post("/review/undo")
def undo_change() -> ResponseReturnValue:
    """Show the answer that was restored or, after another kind of action, the form's `answer` again."""
    exam = get_exam()
    if not (result := undo.undo_last_action(exam, get_grader_name())):
        raise InkgradeError(Message("web.nothing_to_undo"))
    if result.action.action == "key":
        score_pending_answers(exam)
    confirmation = f"{gettext('Undone')}: {describe_action(result.action, are_names_hidden())}"
    try:
        answer = review.answer(exam, next(iter(result.answer_ids), fields.get_integer("answer", 0)))
    except NotFoundError:
        return build_card_response(confirmation=confirmation)
    refresh_proposals(exam, [answer.booklet])
    return build_card_response(answer.id, confirmation)


@blueprint.get("/review/<id:answer_id>/pages")
def get_pages_dialog(answer_id: int) -> ResponseReturnValue:
    answer = review.answer(get_exam(), answer_id)
    outlined_pages = outlines.outlined_pages(get_exam(), answer.booklet)
    return jsonify(dialog=render_template("review_pages.html", answer=answer, pages=outlined_pages))


@blueprint.get("/review/<id:answer_id>/group")
def get_group_dialog(answer_id: int) -> ResponseReturnValue:
    answer = review.answer(get_exam(), answer_id)
    group = [answer, *review.like_answers(get_exam(), answer_id, _MAX_GROUP_SIZE - 1)]
    return jsonify(dialog=render_template("review_group.html", answer=answer, group=group))


@blueprint.get("/review/<id:answer_id>/wording")
def get_wording_dialog(answer_id: int) -> ResponseReturnValue:
    answer = review.answer(get_exam(), answer_id)
    effects = keys.preview_wording(get_exam(), answer.question.id, answer.text, answer.question.paper_set)
    return jsonify(dialog=render_template("review_wording.html", answer=answer, effects=effects))


@blueprint.post("/review/<id:answer_id>/wording")
def accept_wording(answer_id: int) -> ResponseReturnValue:
    question = review.answer(get_exam(), answer_id).question
    keys.accept_wording(get_exam(), question.id, request.form["text"], get_grader_name(), question.paper_set)
    score_pending_answers(get_exam())  # the card shows the new proposal and the new length of the queue
    return build_card_response(answer_id)


@blueprint.post("/audit")
def start_audit() -> ResponseReturnValue:
    review.draw_audit(get_exam(), marker=get_grader_name())
    return redirect_to(".show_review")


@blueprint.app_template_global()
def are_names_hidden() -> bool:
    return request.cookies.get("names") == "hidden"


@blueprint.app_template_global()
def list_mark_buttons(question: Question) -> list[tuple[float, str]]:
    """Return (marks, keyboard shortcut) for each button. The step grows until the buttons fit."""
    step = next(
        (
            candidate
            for candidate in (question.step, 0.5, 1.0)
            if candidate >= question.step and question.marks / candidate < _MAX_MARK_BUTTONS
        ),
        question.marks,
    )
    values = {*(round(index * step, 6) for index in range(int(question.marks / step) + 1)), question.marks}

    def get_shortcut(marks: float) -> str:
        if marks < 0:
            return ""
        if question.marks >= 10 or marks % 0.5:  # a digit could be the start of a two-digit mark
            return ""
        return _HALF_MARK_SHORTCUTS[int(marks) : int(marks) + 1] if marks % 1 else f"{marks:g}"

    return [(marks, get_shortcut(marks)) for marks in sorted({*values, question.min_marks})]


@blueprint.app_template_global()
def find_suspected_page(answer: ExamAnswer) -> int | None:
    """Return the id of the page that one of `answer.doubts` names in its parameter `page_number`."""
    for doubt in answer.doubts:
        if isinstance(doubt, Message) and "page_number" in doubt.parameters:
            index = int(doubt.parameters["page_number"]) - 1
            booklet_pages = pages.pages(get_exam(), answer.booklet)
            return booklet_pages[index].id if 0 <= index < len(booklet_pages) else None
    return None


def build_card_response(answer_id: int = 0, confirmation: str = "") -> ResponseReturnValue:
    with get_exam().read_transaction():
        return jsonify(card=_render_card(answer_id), saved=confirmation)


def _render_card(answer_id: int) -> str:
    """Render the answer `answer_id`, or the next answer in this session's queue if it is 0."""
    exam = get_exam()
    requested_answer = review.answer(exam, answer_id) if answer_id else None
    by_booklet = bool(request.values.get("booklet"))
    if requested_answer:
        position = QueuePosition(
            requested_answer.question.id, requested_answer.booklet if by_booklet else None
        )
    else:
        position = QueuePosition(
            request.values.get("question"), fields.get_integer("booklet") if by_booklet else None
        )
    session_id, skipped_ids = session.setdefault("id", secrets.token_hex(8)), fields.get_integers("skip")
    claims = get_server().registry.get_claims(g.exam_name)
    leased_answers = claims.lease_answers(exam, session_id, position, skipped_ids, requested_answer)
    due_count = review.count_due(exam)
    if not leased_answers:
        return _render_empty_queue(due_count)
    answer, *next_answers = leased_answers
    needs_pages = answer.missing or not answer.placed
    return render_template(
        "review_card.html",
        answer=answer,
        rubric=build_rubric_view(answer),
        next_answers=next_answers,
        by_booklet=by_booklet,
        min_full_point_fraction=MIN_FULL_POINT_FRACTION,
        due_count=due_count,
        question_due_count=review.count_due(exam, answer.question.id),
        similar_count=review.count_similar_answers(exam, answer.id, _MAX_GROUP_SIZE - 1),
        pages=outlines.outlined_pages(exam, answer.booklet) if needs_pages else (),
    )


def _render_empty_queue(due_count: int) -> str:
    exam, background = get_exam(), get_background()
    if is_working := pipeline.has_work(exam):
        background.wake_if_idle()
    return render_template(
        "review_done.html",
        due_count=due_count,
        is_working=is_working,
        progress=background.progress,
        is_set_up=bool(exam.key.questions and booklets.count_booklets(exam)),
        audit=None if is_working else review.audit_result(exam),
    )
