"""The review screen's requests for ticking and editing a rubric, and for reusing comments."""

from itertools import zip_longest

from flask import jsonify, render_template, request
from flask.typing import ResponseReturnValue

from inkgrade.exam import review, rubrics
from inkgrade.exam.comments import list_reusable_comments
from inkgrade.exam.review import ExamAnswer
from inkgrade.exam.rubrics import RubricRow
from inkgrade.exam.stages.scoring import score_pending_answers
from inkgrade.exam.store import ConflictError
from inkgrade.marking.rubric import build_rubric, compute_ticked_marks
from inkgrade.messages import Message
from inkgrade.web import fields
from inkgrade.web.context import create_exam_blueprint, get_exam, get_grader_name
from inkgrade.web.i18n import translate_text
from inkgrade.web.review import build_card_response

blueprint = create_exam_blueprint("rubric")

_EMPTY_ROW_COUNT = 2  # for each kind of item in the editor


@blueprint.get("/review/<id:answer_id>/ticks")
def get_ticked_marks(answer_id: int) -> ResponseReturnValue:
    marks = compute_ticked_marks(_get_answer(answer_id).question, fields.get_integers("ticked"))
    return jsonify(marks=f"{marks:g}")


@blueprint.post("/review/<id:answer_id>/ticks")
def save_ticks(answer_id: int) -> ResponseReturnValue:
    indices, version = fields.get_integers("ticked"), fields.get_integer("version")
    marks = rubrics.decide_by_ticks(
        get_exam(), _get_answer(answer_id).id, indices, version, get_grader_name()
    )
    return build_card_response(confirmation=f"{marks:g}")


@blueprint.get("/review/<id:answer_id>/rubric")
def get_rubric_dialog(answer_id: int) -> ResponseReturnValue:
    question = review.answer(get_exam(), answer_id).question
    dialog = render_template(
        "review_rubric.html",
        question=question,
        rubric=build_rubric(question),
        rubric_version=rubrics.get_rubric_version(question),
        empty_row_count=_EMPTY_ROW_COUNT,
    )
    return jsonify(dialog=dialog)


@blueprint.post("/review/<id:answer_id>/rubric")
def save_rubric(answer_id: int) -> ResponseReturnValue:
    exam, question = get_exam(), _get_answer(answer_id).question
    changed_count = rubrics.edit_rubric(exam, question, _read_rows(), get_grader_name())
    score_pending_answers(exam)
    confirmation = translate_text(Message("rubric.marks_recomputed", changed_count=changed_count))
    return build_card_response(answer_id, confirmation)


@blueprint.get("/review/<id:answer_id>/comments")
def get_comments_dialog(answer_id: int) -> ResponseReturnValue:
    comments = list_reusable_comments(get_exam(), review.answer(get_exam(), answer_id).question.id)
    return jsonify(dialog=render_template("review_comments.html", comments=comments))


def _get_answer(answer_id: int) -> ExamAnswer:
    """Raise ConflictError if the request's indices refer to another rubric than the answer's."""
    answer = review.answer(get_exam(), answer_id)
    if request.values.get("rubric_version") != rubrics.get_rubric_version(answer.question):
        raise ConflictError(Message("answers.key_conflict"))
    return answer


def _read_rows() -> list[RubricRow]:
    """A row without text is omitted. A deduction may be typed with or without its minus sign."""
    columns = (request.form.getlist(name) for name in ("item", "wording", "marks"))
    rows = []
    for item, wording, marks_text in zip_longest(*columns, fillvalue=""):
        kind, _, index_text = item.partition(":")
        if not wording.strip():
            continue
        marks = fields.parse_marks(marks_text) if marks_text.strip() or kind == "deduction" else None
        if marks and kind == "deduction":
            marks = -abs(marks)
        rows.append(RubricRow(wording, marks, int(index_text[:9]) if index_text.isdecimal() else None))
    return rows
