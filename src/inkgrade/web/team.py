"""The Team screen: each grader's progress, allocation, and a preview of the identity mask."""

from flask import Response, abort, flash, render_template, request
from flask.typing import ResponseReturnValue

from inkgrade.exam import booklets
from inkgrade.exam.team import allocation, anonymity, pseudonyms
from inkgrade.web.context import create_exam_blueprint, get_exam, get_grader_name, get_server, redirect_to
from inkgrade.web.i18n import gettext
from inkgrade.web.pagination import paginate_items

blueprint = create_exam_blueprint("team", "/exams/<exam_name>/team")

_PREVIEWS_PER_SCREEN = 24


@blueprint.get("")
def show_team() -> str:
    exam, accounts = get_exam(), get_server().accounts
    return render_template(
        "team.html",
        progress=allocation.get_progress(exam),
        account_names=accounts.list_graders(),
        administrator_names=accounts.list_administrators(),
        anonymity=anonymity.get_settings(exam),
    )


@blueprint.post("/allocation")
def allocate_answers() -> ResponseReturnValue:
    exam = get_exam()
    labels = [line for line in request.form.get("students", "").splitlines() if line.strip()]
    answer_count = allocation.allocate_answers(
        exam,
        request.form.getlist("grader"),
        request.form.getlist("question"),
        allocation.resolve_booklet_ids(exam, labels),
        get_grader_name(),
    )
    flash(gettext("Answers allocated: %(number)s.") % {"number": answer_count})
    return redirect_to(".show_team")


@blueprint.get("/masks")
def list_masks() -> str:
    exam = get_exam()
    permutation = pseudonyms.get_booklet_permutation(exam)
    rows = [
        (booklet, pseudonyms.format_dummy_number(permutation.encode_id(booklet.id)))
        for booklet in booklets.booklets(exam)
    ]
    return render_template("team_masks.html", pagination=paginate_items(rows, _PREVIEWS_PER_SCREEN))


@blueprint.get("/masks/<id:booklet_id>.jpg")
def get_mask_preview(booklet_id: int) -> Response:
    mask = anonymity.BookletMask(get_exam(), booklet_id)
    if not mask.page_ids:
        abort(404)
    return Response(mask.render_image(mask.page_ids[0]), mimetype="image/jpeg")
