"""Write one page for each student: the total, attainment by outcome, and where marks were lost."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from natsort import natsorted

from inkgrade.common.atomic import write_atomically
from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.export.fonts import create_pdf_document
from inkgrade.export.pdf_text import BLACK, GRAY, write_text
from inkgrade.export.spreadsheets import format_number
from inkgrade.messages import Message, translate_message

if TYPE_CHECKING:
    from fpdf import FPDF

_MARGIN, _BAR_HEIGHT, _BLOCK_GAP = 16, 1.8, 2.5  # millimetres, on A4
# The longest question block and the closing line fit below this position.
_LAST_BLOCK_TOP = 232
_MAX_OUTCOMES = 8
_MAX_LINE_LENGTH, _MAX_PARAGRAPH_LENGTH, _MAX_LIST_LENGTH = 70, 200, 400
_BLUE, _LIGHT_GRAY = (36, 71, 143), (225, 225, 225)


class OutcomeResult(NamedTuple):
    outcome: str
    fraction: float
    class_mean: float


class MissedQuestion(NamedTuple):
    label: str
    prompt: str
    marks: float
    max_marks: float
    is_blank: bool
    feedback: str
    comment: str


@dataclass(frozen=True)
class StudentReport:
    language: str
    title: str
    student: str
    total: float
    maximum: float
    grade: str
    outcomes: Sequence[OutcomeResult]
    missed_questions: Sequence[MissedQuestion]  # the most important first, because some may not fit


def write_report_pdf(
    path: Path, reports: Sequence[StudentReport], on_progress: ProgressCallback = ignore_progress
) -> None:
    pdf = create_pdf_document(
        "".join({character for report in reports for character in _collect_text(report)}), _MARGIN
    )
    pdf.set_auto_page_break(False)
    pdf.c_margin = 0  # aligns the text with the bars
    pdf.set_title(reports[0].title)
    stage = Message("results.stage_writing_reports")
    for done_count, report in enumerate(reports, 1):
        _ReportPage(pdf, report).write_page()
        on_progress(stage, done_count, len(reports))
    with write_atomically(path) as file:
        file.write(pdf.output())


def _collect_text(report: StudentReport) -> str:
    """Return text in every script that the report needs a font for."""
    heading = translate_message(Message("results.report_missed"), report.language)
    return f"{heading}{report.title}{report.student}{report.grade}{report.outcomes}{report.missed_questions}"


def _format_marks(marks: float) -> str:
    return format_number(round(marks, 2))


class _ReportPage:
    def __init__(self, pdf: "FPDF", report: StudentReport) -> None:
        self._pdf, self._report = pdf, report
        self._is_right_to_left = report.language == "ps"

    def write_page(self) -> None:
        report = self._report
        self._pdf.add_page()
        self._write_paragraph(report.title, 11, GRAY, _MAX_LINE_LENGTH)
        self._write_paragraph(report.student, 18, BLACK, _MAX_LINE_LENGTH)
        total = Message(
            "results.report_total",
            total=self._format_signed(report.total),
            maximum=_format_marks(report.maximum),
        )
        self._write_paragraph(total, 14, _BLUE)
        if report.grade:
            self._write_paragraph(
                Message(
                    "results.report_grade",
                    grade=f"\u200e{report.grade}\u200e" if self._is_right_to_left else report.grade,
                ),
                14,
                _BLUE,
            )
        if report.outcomes:
            self._write_outcomes()
        if report.missed_questions:
            self._write_missed_questions()
        else:
            self._write_heading(Message("results.report_full_marks"))

    def _write_outcomes(self) -> None:
        pdf, outcomes = self._pdf, self._report.outcomes
        self._write_heading(Message("results.report_outcomes"))
        for outcome in sorted(outcomes, key=lambda item: item.fraction)[:_MAX_OUTCOMES]:
            message = Message(
                "results.report_outcome",
                outcome=_shorten_text(outcome.outcome, _MAX_LINE_LENGTH // 2),
                percentage=round(100 * outcome.fraction),
                class_percentage=round(100 * outcome.class_mean),
            )
            self._write_paragraph(message, 10)
            for color, width in ((_LIGHT_GRAY, pdf.epw), (_BLUE, pdf.epw * outcome.fraction)):
                pdf.set_fill_color(*color)
                left = _MARGIN + (pdf.epw - width if self._is_right_to_left else 0)
                if width:
                    pdf.rect(left, pdf.y + 0.5, width, _BAR_HEIGHT, "F")
            pdf.ln(_BAR_HEIGHT + _BLOCK_GAP)

    def _write_missed_questions(self) -> None:
        questions = self._report.missed_questions
        self._write_heading(Message("results.report_missed"))
        for index, question in enumerate(questions):
            if self._pdf.y > _LAST_BLOCK_TOP:
                labels = natsorted(item.label for item in questions[index:])
                self._write_paragraph(
                    Message("results.report_more", questions=labels), 9, GRAY, _MAX_LIST_LENGTH
                )
                return
            maximum = _format_marks(question.max_marks)
            if question.is_blank:
                heading = Message("results.report_blank", question=question.label, maximum=maximum)
            else:
                marks = self._format_signed(question.marks)
                heading = Message(
                    "results.report_question", question=question.label, marks=marks, maximum=maximum
                )
            self._write_paragraph(heading, 10, _BLUE)
            self._write_paragraph(question.prompt, 9, GRAY)
            self._write_paragraph(question.feedback, 9)
            if question.comment:
                self._write_paragraph(Message("results.report_comment", comment=question.comment), 9)
            self._pdf.ln(_BLOCK_GAP)

    def _format_signed(self, marks: float) -> str:
        """In right-to-left text, a left-to-right mark keeps the minus sign on the left of its number."""
        return "\u200e" * (self._is_right_to_left and marks < 0) + _format_marks(marks)

    def _write_heading(self, text: str) -> None:
        self._pdf.ln(2 * _BLOCK_GAP)
        self._write_paragraph(text, 13)
        self._pdf.ln(_BLOCK_GAP / 2)

    def _write_paragraph(
        self,
        text: str,
        size: float,
        color: tuple[int, int, int] = BLACK,
        max_length: int = _MAX_PARAGRAPH_LENGTH,
    ) -> None:
        # A Pashto sentence may begin with a Latin option letter, which would set the line's direction.
        prefix = "\u200f" if self._is_right_to_left and isinstance(text, Message) else ""
        text = prefix + _shorten_text(translate_message(text, self._report.language), max_length)
        write_text(self._pdf, text, size, color, align="R" if self._is_right_to_left else "L")


def _shorten_text(text: str, max_length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= max_length else f"{text[:max_length].rsplit(' ', 1)[0]}…"
