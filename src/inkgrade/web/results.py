"""Views for the register, the class statistics, the exports and the history."""

import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from flask import Response, flash, g, render_template, request, send_file
from flask.typing import ResponseReturnValue

from inkgrade.exam import booklets, checks, exports, history, results, review, statistics
from inkgrade.exam.reports.notices import list_completeness_notices
from inkgrade.exam.store import open_exam
from inkgrade.export.register import STATUS_SYMBOLS
from inkgrade.web import fields
from inkgrade.web.context import create_exam_blueprint, get_exam, get_grader_name, redirect_to
from inkgrade.web.i18n import gettext
from inkgrade.web.pagination import paginate_items
from inkgrade.web.uploads import receive_uploads
from inkgrade.web.zip_stream import stream_zip

blueprint = create_exam_blueprint("results")

_ROWS_PER_SCREEN = 100
_ANSWERS_PER_SCREEN = 40
_MAX_HISTOGRAM_BINS = 13  # fits the width of a phone


class _HistogramBin(NamedTuple):
    min_total: int
    max_total: int
    student_count: int


@blueprint.get("/results")
def show_results() -> str:
    exam, query = get_exam(), request.args.get("q", "").casefold()
    with exam.read_transaction():
        matching_results = [
            result
            for result in results.register(exam)
            if query in f"{result.student} {result.name} {result.roll}".casefold()
        ]
        class_statistics = statistics.statistics(exam)
        return render_template(
            "results.html",
            pagination=paginate_items(matching_results, _ROWS_PER_SCREEN),
            status_symbols=STATUS_SYMBOLS,
            statistics=class_statistics,
            histogram=_build_histogram(class_statistics.spread, class_statistics.maximum),
            notices=list_completeness_notices(exam),
            due_count=review.count_due(exam),
            audit=review.audit_result(exam),
        )


@blueprint.get("/booklets/<id:booklet_id>/marks")
def show_student(booklet_id: int) -> str:
    exam = get_exam()
    booklet = booklets.booklet(exam, booklet_id)
    return render_template("student.html", booklet=booklet, answers=review.booklet_answers(exam, booklet_id))


@blueprint.get("/answers")
def show_question() -> str:
    exam = get_exam()
    question = exam.get_question(request.args["question"])
    pagination = paginate_items(range(booklets.count_booklets(exam)), _ANSWERS_PER_SCREEN)
    offset = (pagination.number - 1) * _ANSWERS_PER_SCREEN
    answers = review.question_answers(exam, question.id, limit=_ANSWERS_PER_SCREEN, offset=offset)
    return render_template("question.html", question=question, answers=answers, pagination=pagination)


@blueprint.get("/history")
def show_history() -> str:
    answer_id, before_id = fields.get_integer("answer", 0) or None, fields.get_integer("before", 0) or None
    changes = history.history(get_exam(), answer=answer_id, before=before_id, limit=_ROWS_PER_SCREEN + 1)
    return render_template(
        "history.html",
        changes=changes[:_ROWS_PER_SCREEN],
        has_more=len(changes) > _ROWS_PER_SCREEN,
        answer_id=answer_id,
    )


@blueprint.post("/publish")
def publish_exam() -> ResponseReturnValue:
    checks.publish(get_exam(), get_grader_name())
    flash(gettext("The exam is published."))
    return redirect_to(".show_results")


@blueprint.post("/reopen")
def reopen_exam() -> ResponseReturnValue:
    checks.reopen(get_exam(), get_grader_name())
    return redirect_to(".show_results")


@blueprint.get("/marks.<any(xlsx, csv):extension>")
def download_register(extension: str) -> Response:
    with TemporaryDirectory(prefix="inkgrade-") as directory:
        return send_download(exports.export_exam(get_exam().directory, extension, out=directory).files[0])


@blueprint.post("/export/<any(moodle, canvas):platform>")
def export_to_platform(platform: str) -> str:
    """Write the file and show its notes, such as unmatched students, on a page that links to the download."""
    if platform == "canvas":
        result = exports.export_exam(get_exam().directory, platform)
    else:
        with receive_uploads("worksheet") as paths:
            result = exports.export_exam(get_exam().directory, platform, worksheet=paths[0])
    return render_template("exported.html", platform=platform, notes=result.notes)


@blueprint.get("/export/<any(moodle, canvas):platform>")
def download_platform_file(platform: str) -> ResponseReturnValue:
    path = get_exam().directory / f"{platform}.csv"
    return send_download(path) if path.exists() else redirect_to(".show_results")


@blueprint.get("/answers.csv")
def download_answers() -> Response:
    """Not the exam's own file, which is out of date while Excel holds it open."""
    exports.update_marks(get_exam())
    with TemporaryDirectory(prefix="inkgrade-") as directory:
        path = Path(directory, "answers.csv")
        results.write_answers_table(get_exam(), path)
        return send_download(path)


@blueprint.get("/booklets/<id:booklet_id>/marked.pdf")
def download_marked_booklet(booklet_id: int) -> Response:
    with TemporaryDirectory(prefix="inkgrade-") as directory:
        path = Path(directory, "marked.pdf")
        exports.write_marked_booklet(get_exam(), booklet_id, path)
        return send_download(path, booklets.booklet(get_exam(), booklet_id).student)


@blueprint.get("/marked.zip")
def download_marked_booklets() -> Response:
    exam_directory = get_exam().directory

    def generate_pdfs() -> Iterator[Path]:
        # This runs after request teardown has closed the request's connection.
        with open_exam(exam_directory) as exam, TemporaryDirectory(prefix="inkgrade-") as directory:
            for path in exports.marked_booklets(exam, Path(directory)):
                yield path
                path.unlink()

    return stream_zip(generate_pdfs(), "marked.zip")


def send_download(path: Path, prefix: str = "") -> Response:
    """Send `path` as PREFIX-NAME. The default `prefix` is the exam's name."""
    download_name = f"{' '.join((prefix or g.exam_name).split())}-{path.name}"
    response = send_file(io.BytesIO(path.read_bytes()), as_attachment=True, download_name=download_name)
    response.headers["Cache-Control"] = "no-store"
    return response


def _build_histogram(counts_by_total: dict[float, int], max_marks: float) -> list[_HistogramBin]:
    max_total = int(max([max_marks, *counts_by_total]))
    bin_width = next(
        width for width in (1, 2, 5, 10, 20, 50, 100, max_total) if max_total // width < _MAX_HISTOGRAM_BINS
    )
    counts_by_bin: Counter[int] = Counter()
    for total, student_count in counts_by_total.items():
        counts_by_bin[int(max(0, total) // bin_width)] += student_count
    return [
        _HistogramBin(index * bin_width, min(max_total, (index + 1) * bin_width - 1), counts_by_bin[index])
        for index in range(max_total // bin_width + 1)
    ]
