"""Views for grade boundaries, item analysis, attainment and the students' reports."""

from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Response, render_template, request
from flask.typing import ResponseReturnValue

from inkgrade.common.tables import parse_number
from inkgrade.errors import InkgradeError
from inkgrade.exam import booklets, grades
from inkgrade.exam.analysis.class_analysis import (
    DEFAULT_TARGET_PERCENTAGE,
    ClassAnalysis,
    analyze_class,
    build_analysis_sheets,
)
from inkgrade.exam.analysis.student_reports import build_student_reports
from inkgrade.export.report_pdf import write_report_pdf
from inkgrade.export.spreadsheets import write_workbook
from inkgrade.marking.grade_boundaries import parse_grade_boundaries
from inkgrade.web import fields
from inkgrade.web.context import create_exam_blueprint, get_exam, get_grader_name, redirect_to
from inkgrade.web.results import send_download

blueprint = create_exam_blueprint("analysis")


@blueprint.get("/analysis")
def show_analysis() -> str:
    return _render_analysis(str(grades.get_boundaries(get_exam())))


@blueprint.post("/analysis")
def save_boundaries() -> ResponseReturnValue:
    text = request.form["grades"]
    try:
        parse_grade_boundaries(text)
    except InkgradeError as error:
        return _render_analysis(text, error.message), 400
    grades.set_boundaries(get_exam(), text, get_grader_name())
    return redirect_to(".show_analysis")


@blueprint.get("/analysis.xlsx")
def download_analysis() -> Response:
    with TemporaryDirectory(prefix="inkgrade-") as directory:
        path = Path(directory, "analysis.xlsx")
        write_workbook(path, build_analysis_sheets(_analyze_class()))
        return send_download(path)


@blueprint.get("/reports.pdf")
def download_reports() -> Response:
    exam, booklet_id = get_exam(), fields.get_integer("booklet", 0) or None
    student = booklets.booklet(exam, booklet_id).student if booklet_id else ""
    reports, _ = build_student_reports(exam, request.args.get("lang"), booklet_id)
    with TemporaryDirectory(prefix="inkgrade-") as directory:
        path = Path(directory, "report.pdf" if student else "reports.pdf")
        write_report_pdf(path, reports)
        return send_download(path, student)


def _analyze_class() -> ClassAnalysis:
    text = request.args.get("target")
    return analyze_class(get_exam(), (parse_number(text) or 0) if text else DEFAULT_TARGET_PERCENTAGE)


def _render_analysis(grades_text: str, grades_error: str = "") -> str:
    return render_template(
        "analysis.html", analysis=_analyze_class(), grades_text=grades_text, grades_error=grades_error
    )
