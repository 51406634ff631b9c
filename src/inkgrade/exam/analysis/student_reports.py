"""Collect what each student's one-page report says."""

import re
from collections.abc import Sequence

from inkgrade.errors import InkgradeError
from inkgrade.exam.analysis.class_analysis import DEFAULT_TARGET_PERCENTAGE
from inkgrade.exam.analysis.outcomes import compute_attainment
from inkgrade.exam.analysis.responses import Response, StudentResponses, load_responses
from inkgrade.exam.grades import get_boundaries
from inkgrade.exam.repositories.booklets import list_booklet_details
from inkgrade.exam.review import ExamAnswer, booklet_answers
from inkgrade.exam.store import Exam
from inkgrade.export.report_pdf import MissedQuestion, OutcomeResult, StudentReport
from inkgrade.marking.language.tokens import quote_text
from inkgrade.messages import Message

_NAMES_BY_LANGUAGE = {
    "en": ("en", "eng", "english", "em", "ఆంగ్లం", "ఇంగ్లీష్", "انګلیسي"),
    "te": ("te", "tel", "telugu", "tm", "తెలుగు"),
    "ps": ("ps", "pus", "pashto", "pushto", "پښتو"),
}
_LANGUAGES_BY_NAME = {name: language for language, names in _NAMES_BY_LANGUAGE.items() for name in names}
_WORD_PATTERNS = {
    "en": re.compile("[A-Za-z]{3,}"),
    "te": re.compile("[\u0c00-\u0c7f]{2,}"),
    "ps": re.compile("[\u0600-\u06ff]{2,}"),
}


def build_student_reports(
    exam: Exam, language: str | None = None, booklet_id: int | None = None
) -> tuple[list[StudentReport], list[str]]:
    """Return a report for each booklet with a total, or only `booklet_id`, and notes for the teacher.

    Its language is the roster's, or else `language`, or else that of the student's answers.
    """
    if language and language.casefold() not in _LANGUAGES_BY_NAME:
        raise InkgradeError(Message("results.unknown_language", language=quote_text(language)))
    reports, notes = [], list[str]()
    with exam.read_transaction():
        key, boundaries, students = exam.key, get_boundaries(exam), load_responses(exam)
        members = {details.booklet.id: details.member for details in list_booklet_details(exam.database)}
        outcomes = compute_attainment(key, students, DEFAULT_TARGET_PERCENTAGE)
        for student in (item for item in students if booklet_id in (None, item.booklet_id)):
            member, name = members[student.booklet_id], student.student
            if member and member.name not in ("", name):
                name = f"{member.name} ({name})"
            listed_language = member.language if member else ""
            if listed_language and listed_language.casefold() not in _LANGUAGES_BY_NAME:
                notes.append(Message("results.unknown_language", language=quote_text(listed_language)))
            candidates = (
                listed_language,
                language or "",
                _detect_language(student.responses),
                exam.get_setting("lang") or "",
            )
            reports.append(
                StudentReport(
                    language=next(
                        filter(None, (_LANGUAGES_BY_NAME.get(item.casefold()) for item in candidates)), "en"
                    ),
                    title=exam.title,
                    student=name,
                    total=student.total,
                    maximum=key.maximum,
                    grade=boundaries.find_grade(student.total, key.maximum),
                    outcomes=[
                        OutcomeResult(item.outcome, item.fractions[student.booklet_id], item.mean or 0.0)
                        for item in outcomes
                        if student.booklet_id in item.fractions
                    ],
                    missed_questions=_list_missed_questions(exam, student),
                )
            )
    if not reports:
        raise InkgradeError(Message("results.no_reports"))
    if booklet_id is None and (pending_count := len(members) - len(students)):
        notes.append(Message("results.pending_left_out", count=pending_count))
    return reports, list(dict.fromkeys(notes))


def _detect_language(responses: Sequence[Response]) -> str:
    """Return "" if the answers have no words, as in a paper of options."""
    text = " ".join(response.text for response in responses if not response.question.is_objective)
    counts = {language: len(pattern.findall(text)) for language, pattern in _WORD_PATTERNS.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ""


def _list_missed_questions(exam: Exam, student: StudentResponses) -> list[MissedQuestion]:
    """Return the largest loss of marks first."""
    missed_ids = {
        item.question.id
        for item in student.responses
        if item.marks < item.question.marks and not item.is_excess
    }
    answers = [
        answer for answer in booklet_answers(exam, student.booklet_id) if answer.question.id in missed_ids
    ]
    answers.sort(key=lambda answer: (answer.marks or 0) - answer.question.marks)
    return list(map(_build_missed_question, answers))


def _build_missed_question(answer: ExamAnswer) -> MissedQuestion:
    question = answer.question
    # The scorer's analysis does not explain a mark that a grader changed.
    is_explained = answer.marks == answer.proposed and answer.status != "blank"
    missing_points = [match.point for match in answer.points if not match.words]
    if is_explained and question.points and missing_points:
        feedback: str = Message("results.report_missing_points", points="; ".join(missing_points))
    elif is_explained and question.is_scorable and not question.is_free_text and answer.confidence:
        feedback = answer.proposal_reason
    else:
        expected = next(iter(question.answers), "; ".join(point.wordings[0] for point in question.points))
        feedback = Message("results.report_expected", answer=expected) if expected else ""
    return MissedQuestion(
        question.id,
        question.prompt,
        answer.marks or 0,
        question.marks,
        answer.status == "blank",
        feedback,
        answer.comment,
    )
