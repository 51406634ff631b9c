"""The JSON API, which docs/api.md describes. Its messages are always in English."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Blueprint, g, request, url_for
from flask.typing import ResponseReturnValue

import inkgrade
from inkgrade.errors import InkgradeError
from inkgrade.exam import booklets, checks, decisions, intake, keys, pipeline, results, review, roster
from inkgrade.exam.claims import QueuePosition
from inkgrade.exam.reports.notices import list_processing_failures
from inkgrade.exam.team import grader_actions, grader_view
from inkgrade.export.identification import serialize_page_script
from inkgrade.marking.key import read_key
from inkgrade.scans.files import find_scans
from inkgrade.web import fields, reading, serializers
from inkgrade.web.access import get_role, list_visible_exams
from inkgrade.web.context import create_exam_blueprint, get_background, get_exam, get_grader_name, get_server
from inkgrade.web.uploads import has_upload, save_uploads

blueprint = Blueprint("api", __name__, url_prefix="/api")
exam_blueprint = create_exam_blueprint("exam_api", "/api/exams/<exam_name>")

_FILE_FIELDS = ("key", "roster", "files")
_DEFAULT_ANSWER_LIMIT = 100
_MAX_ANSWER_LIMIT = 1000
_MAX_DECISION_BYTES = 10_000


@blueprint.get("/models")
def list_models() -> ResponseReturnValue:
    return {"models": list(get_server().models)}


@blueprint.post("/read")
def read_pages() -> ResponseReturnValue:
    from inkgrade.export.transcripts import serialize_page  # slow to import

    with TemporaryDirectory(prefix="inkgrade-") as directory:
        scans, pages, failures = reading.read_uploads(Path(directory))
    named_pages = reading.rename_page_sources(pages, scans.values())
    return {"pages": [serialize_page(page) for page in named_pages], "failures": failures}


@blueprint.post("/identify")
def identify_scripts() -> ResponseReturnValue:
    unit = reading.get_unit()
    failures: list[Any] = []
    with TemporaryDirectory(prefix="inkgrade-") as directory:
        inputs, scans = reading.save_uploaded_scans(Path(directory))
        pages = list(inkgrade.identify(*inputs, unit=unit, on_failure=failures.append))
    return {
        "pages": [serialize_page_script(replace(page, source=scans[page.source].name)) for page in pages],
        "failures": reading.format_failures(failures, scans),
    }


@blueprint.get("/exams")
def list_exams() -> ResponseReturnValue:
    return {"exams": [serializers.serialize_listing(entry) for entry in list_visible_exams()]}


@blueprint.post("/grade")
def grade_exam() -> ResponseReturnValue:
    _validate_file_fields()
    registry, grader_name = get_server().registry, get_grader_name()
    language, split_mode = fields.get_language_code(), fields.get_split_mode()
    should_wait = fields.get_choice("wait", ("true", "false")) == "true"
    with TemporaryDirectory(prefix="inkgrade-") as directory:
        key_paths, roster_paths, input_paths = (
            save_uploads(field, Path(directory, field)) if has_upload(field) else [] for field in _FILE_FIELDS
        )
        # Validate every field first, so that a refused request leaves no exam behind and changes none.
        find_scans(input_paths)
        key = read_key(key_paths[0]) if key_paths else None
        members = roster.read_roster(roster_paths[0]) if roster_paths else None
        exam_name = request.values.get("exam") or (registry.directory.name if registry.is_single_exam else "")
        if not (exam_name or key):
            raise InkgradeError("Send a 'key' file, or name an 'exam' to add to.")
        g.exam_name = exam_name or registry.create_exam(
            request.values.get("title") or key_paths[0].stem, language
        )
        exam = get_exam()
        try:
            exam.check_not_published()
            if key:
                keys.import_key(exam, key, grader_name)
            if members:
                roster.set_roster(exam, members, grader_name)
            if language:
                pipeline.configure(exam, lang=language, model=exam.get_setting("model"))
            failures = intake.add_files(exam, input_paths, grader_name, split=split_mode).failures
        finally:
            get_background().wake()
    if should_wait:
        pipeline.process(exam, registry.workers)
    headers = {"Location": url_for("exam_api.get_state")}
    all_failures = list(dict.fromkeys([*failures, *list_processing_failures(exam)]))
    return get_state() | {"failures": all_failures}, 200 if should_wait else 202, headers


@exam_blueprint.get("")
def get_state() -> dict[str, Any]:
    exam = get_exam()
    # Checked before the summary, so that "working": false always comes with the final counts.
    is_working = pipeline.has_work(exam)
    return serializers.serialize_summary(checks.summary(exam)) | {
        "name": g.exam_name,
        "title": exam.title,
        "published": exam.published,
        "working": is_working,
        "progress": serializers.serialize_progress(get_background().progress),
    }


@exam_blueprint.get("/marks")
def get_marks() -> ResponseReturnValue:
    exam = get_exam()
    students = [serializers.serialize_student_result(result) for result in results.register(exam)]
    return {"maximum": exam.key.maximum, "students": students}


@exam_blueprint.get("/answers")
def list_answers() -> ResponseReturnValue:
    exam, limit = get_exam(), min(fields.get_integer("limit", _DEFAULT_ANSWER_LIMIT), _MAX_ANSWER_LIMIT)
    question_id, offset = request.args.get("question"), fields.get_integer("offset", 0)
    if get_role() == "grader":
        position = QueuePosition(question_id, fields.get_integer("booklet", 0) or None)
        tasks = grader_view.list_open_tasks(exam, get_grader_name(), position, limit)
        answers = [task.answer for task in tasks]
    elif booklet_id := fields.get_integer("booklet", 0):
        answers = review.booklet_answers(exam, booklets.booklet(exam, booklet_id).id)
        if question_id:
            question_id = exam.get_question(question_id).id
            answers = [answer for answer in answers if answer.question.id == question_id]
        answers = answers[offset : offset + limit]
    elif question_id:
        answers = review.question_answers(exam, question_id, limit=limit, offset=offset)
    else:
        answers = review.queue(exam, limit=limit)
    return {"answers": [serializers.serialize_answer(answer) for answer in answers]}


@exam_blueprint.post("/answers/<id:answer_id>")
def decide_answer(answer_id: int) -> ResponseReturnValue:
    request.max_content_length = _MAX_DECISION_BYTES
    body = request.get_json()
    if (
        not isinstance(body, dict)
        or type(body.get("version")) is not int
        or type(body.get("marks", "")) not in (int, float, type(None))
    ):
        raise InkgradeError('Send {"marks": a number or null, "version": the answer\'s version}.')
    if get_role() == "grader":
        grader_actions.mark_task(get_exam(), get_grader_name(), answer_id, body["marks"], body["version"])
        return serializers.serialize_answer(
            grader_view.get_task(get_exam(), get_grader_name(), answer_id).answer
        )
    decisions.decide(get_exam(), answer_id, body["marks"], body["version"], get_grader_name())
    return serializers.serialize_answer(review.answer(get_exam(), answer_id))


def _validate_file_fields() -> None:
    """Otherwise a misspelled field, or a file name sent as text, would succeed and add nothing."""
    if unknown_fields := sorted(request.files.keys() - set(_FILE_FIELDS)):
        raise InkgradeError(f"Unknown file field {unknown_fields[0]!r}. Use 'key', 'roster' or 'files'.")
    if text_fields := [field for field in _FILE_FIELDS if request.form.get(field)]:
        raise InkgradeError(f"'{text_fields[0]}' must be a file, as in curl -F {text_fields[0]}=@PATH.")
