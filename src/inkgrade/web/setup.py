"""An exam's first screen: its key, roster, booklets, settings and processing progress."""

from collections import Counter

from flask import flash, jsonify, render_template, request
from flask.typing import ResponseReturnValue

from inkgrade.errors import InkgradeError
from inkgrade.exam import arrange, checks, intake, omissions, pipeline, readings, roster
from inkgrade.exam.repositories.answer_reports import count_grader_marks
from inkgrade.messages import join_messages
from inkgrade.web import fields
from inkgrade.web.context import (
    create_exam_blueprint,
    get_background,
    get_exam,
    get_grader_name,
    get_server,
    redirect_back,
    redirect_to,
)
from inkgrade.web.i18n import gettext, ngettext, translate_text
from inkgrade.web.uploads import receive_uploads

blueprint = create_exam_blueprint("setup")

_MAX_NOTICES_PER_KIND = 5
_MAX_REPORTED_FAILURES = 3


@blueprint.get("/")
def show_setup() -> str:
    exam = get_exam()
    # Checked before the summary, so that work which finishes in between still triggers a refresh.
    is_working = pipeline.has_work(exam)
    summary = checks.summary(exam)
    counts_by_kind: Counter[str] = Counter()
    visible_notices = []
    for notice in summary.notices:
        counts_by_kind[notice.kind] += 1
        if counts_by_kind[notice.kind] <= _MAX_NOTICES_PER_KIND or "all" in request.args:
            visible_notices.append(notice)
    return render_template(
        "setup.html",
        summary=summary,
        notices=visible_notices,
        own_mark_count=count_grader_marks(exam.database, get_grader_name()),
        student_count=len(roster.members(exam)),
        refresh_when_idle=is_working,
    )


@blueprint.get("/progress")
def get_progress() -> ResponseReturnValue:
    is_working, background = pipeline.has_work(get_exam()), get_background()
    if is_working:
        background.wake_if_idle()
    progress = background.progress
    return jsonify(
        stage=translate_text(progress.stage),
        done=progress.done,
        total=progress.total,
        problems=[translate_text(problem) for problem in progress.problems],
        working=is_working,
    )


@blueprint.post("/settings")
def save_settings() -> ResponseReturnValue:
    exam, models = get_exam(), get_server().models
    language, model_name = fields.get_language_code(), fields.get_choice("model", [*models, "kept"])
    with exam.write_transaction():
        exam.check_not_published()
        exam.set_title(request.form["title"])
        model = exam.get_setting("model") if model_name == "kept" else model_name and models[model_name]
        pipeline.configure(exam, lang=language, model=model)
        if "again" in request.form:
            readings.read_again(exam, None, get_grader_name())
    flash(gettext("Saved."))
    return redirect_to(".show_setup")


@blueprint.get("/roster")
def show_roster() -> str:
    return render_template("roster.html", members=roster.members(get_exam()))


@blueprint.post("/roster/remove")
def remove_roster() -> ResponseReturnValue:
    roster.set_roster(get_exam(), [], get_grader_name())
    flash(gettext("The roster was removed."))
    return redirect_to(".show_setup")


@blueprint.post("/roster")
def upload_roster() -> ResponseReturnValue:
    with receive_uploads("roster") as paths:
        roster.set_roster(get_exam(), roster.read_roster(paths[0]), get_grader_name())
    return redirect_to(".show_setup")


@blueprint.post("/files")
def upload_files() -> ResponseReturnValue:
    exam = get_exam()
    exam.check_not_published()
    with receive_uploads("files") as paths:
        report_intake(intake.add_files(exam, paths, get_grader_name(), split=fields.get_split_mode()))
    return redirect_to(".show_setup")


@blueprint.post("/files/<id:file_id>/dismiss")
def dismiss_file(file_id: int) -> ResponseReturnValue:
    arrange.dismiss_file(get_exam(), file_id, get_grader_name())
    return redirect_back()


@blueprint.post("/omissions/dismiss")
def dismiss_omissions() -> ResponseReturnValue:
    omissions.dismiss_omissions(get_exam(), fields.get_integers("omission"), get_grader_name())
    return redirect_back()


def report_intake(result: intake.IntakeResult) -> None:
    """Flash the number of new files, and raise InkgradeError if any file failed."""
    if result.new:
        flash(ngettext("%(num)s file added.", "%(num)s files added.", result.new) % {"num": result.new})
    elif not result.failures:
        flash(gettext("There is nothing new in these files."))
    if result.failures:
        raise InkgradeError(join_messages(result.failures[:_MAX_REPORTED_FAILURES]))
