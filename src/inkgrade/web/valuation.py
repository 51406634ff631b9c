"""The chief examiner's screen for double valuation."""

from flask import flash, render_template, request
from flask.typing import ResponseReturnValue

from inkgrade.exam.team import double_valuation, grader_statistics
from inkgrade.exam.team.valuation_settings import ValuationSettings, get_settings
from inkgrade.marking.valuation_rules import VALUATION_RULES
from inkgrade.web import fields
from inkgrade.web.context import create_exam_blueprint, get_exam, get_grader_name, redirect_to
from inkgrade.web.i18n import gettext

blueprint = create_exam_blueprint("valuation", "/exams/<exam_name>/valuation")


@blueprint.get("")
def show_valuation() -> str:
    exam = get_exam()
    with exam.read_transaction():
        return render_template(
            "valuation.html",
            is_started=get_settings(exam) is not None,
            settings=get_settings(exam) or ValuationSettings(),
            open_counts=double_valuation.count_open_valuations(exam),
            statistics=grader_statistics.compute_grader_statistics(exam),
            audited_error=grader_statistics.compute_audited_error(exam),
        )


@blueprint.post("")
def start_valuation() -> ResponseReturnValue:
    choice = fields.get_choice("rule", VALUATION_RULES)
    settings = ValuationSettings(
        booklet_percent=fields.get_integer("booklets"),
        threshold_percent=fields.get_integer("threshold"),
        rule=next((rule for rule in VALUATION_RULES if rule == choice), ValuationSettings.rule),
        compares_totals=request.form.get("unit") != "answer",
    )
    booklet_count = double_valuation.start_double_valuation(get_exam(), settings, get_grader_name())
    flash(gettext("Booklets in double valuation: %(number)s.") % {"number": booklet_count})
    return redirect_to(".show_valuation")
