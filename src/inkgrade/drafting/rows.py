"""Write drafted questions as the rows of a key, and record which cells need confirmation."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from inkgrade.drafting.question import DraftQuestion, Paper
from inkgrade.marking.key import MAX_CELL_LENGTH
from inkgrade.marking.key.type_inference import infer_question_type
from inkgrade.marking.rules.options import parse_selection
from inkgrade.messages import Message

_DEFAULT_MARKS = 1
_MIN_OPTION_RATIO = 90
_MAX_SHORT_ANSWER_WORDS = 8
_SLASH_BETWEEN_WORDS = re.compile(r"(?<=[^\s\d]{3}) / (?=[^\s\d]{3})")  # separates accepted wordings


def build_rows(paper: Paper) -> list[dict[str, str]]:
    """Return the cells of each question by column. This also completes each question's `doubts`."""
    _fill_missing_marks(paper)
    has_answers = any(question.answer or question.points for question in paper.questions)
    rows = []
    for index, question in enumerate(paper.questions):
        nearby_answers = [other.answer for other in paper.questions[max(0, index - 2) : index + 3]]
        row = _build_row(question, nearby_answers) | question.other_cells
        if has_answers and not (row["answer"] or row["points"]) and row["type"] != "manual":
            question.doubts.setdefault("answer", Message("drafting.answer_missing"))
        for column, text in row.items():
            if len(text) > MAX_CELL_LENGTH:
                row[column] = text[:MAX_CELL_LENGTH]
                question.doubts[column] = Message("drafting.text_truncated", max_length=MAX_CELL_LENGTH)
        rows.append(row)
    return rows


def _fill_missing_marks(paper: Paper) -> None:
    """Share the rest of the stated total equally, if the shares are whole or half marks."""
    unknown = [question for question in paper.questions if not question.marks]
    remainder = (paper.total or 0) - sum(question.marks or 0 for question in paper.questions)
    share = remainder / len(unknown) if unknown else 0
    is_shared = share > 0 and share % 0.5 == 0 and not any(question.group for question in paper.questions)
    for question in paper.questions:
        if question.marks:
            if not question.are_marks_stated:
                question.doubts.setdefault("marks", Message("drafting.marks_shared"))
        elif point_marks := sum(point.marks or 0 for point in question.points):
            question.marks = point_marks
        else:
            question.marks = share if is_shared else _DEFAULT_MARKS
            question.doubts["marks"] = (
                Message("drafting.marks_shared") if is_shared else Message("drafting.marks_missing")
            )


def _build_row(question: DraftQuestion, nearby_answers: Sequence[str]) -> dict[str, str]:
    prompt = " ".join([question.prompt, *(f"({label}) {text}" for label, text in question.options)]).strip()
    answer, points = question.answer, _format_points(question)
    if question.options and answer:
        answer, points = _resolve_option(question), ""
    elif len(answer.split()) <= 3:
        answer = answer.removesuffix(".")
    if not question.options and len(answer.split()) <= _MAX_SHORT_ANSWER_WORDS:
        answer = _SLASH_BETWEEN_WORDS.sub(" | ", answer)
    question_type: str = "text" if points else infer_question_type(answer, prompt, nearby_answers)
    is_drawing = infer_question_type("", question.prompt) == "manual"
    if question.options and answer:
        if parse_selection(answer).options and "answer" not in question.doubts:
            question_type = "choice"
    elif not answer and not points:
        question_type = question.question_type or question_type
    elif question.question_type == "choice" and len(answer) <= 3 and parse_selection(answer).options:
        question_type = "choice"
    elif is_drawing:
        question_type = "manual"
    return {
        "question": question.id,
        "type": question_type,
        "marks": f"{question.marks:g}",
        "prompt": prompt,
        "answer": answer,
        "points": points,
        "any": str(question.required_point_count or "") if points else "",
        "group": question.group,
        "best": str(question.best or ""),
    }


def _resolve_option(question: DraftQuestion) -> str:
    """Return the label of the option that the answer names by its label or by its text."""
    answer = question.answer.strip(" .")
    by_text = [
        label
        for label, text in question.options
        if fuzz.ratio(text.casefold().strip(" ."), answer.casefold()) >= _MIN_OPTION_RATIO
    ]
    exact = [label for label, text in question.options if text.casefold().strip(" .") == answer.casefold()]
    selection = parse_selection(answer)
    by_label = [label for label, _ in question.options if parse_selection(label).options & selection.options]
    if by_label and not selection.trailing_text:
        return answer if len(by_label) > 1 else by_label[0]
    if len(exact or by_text) == 1:
        return (exact or by_text)[0]
    if by_label and selection.is_unambiguous:
        return ", ".join(by_label)
    if not (by_label and re.search(r"\s(?:or|లేదా|یا)\s|/", answer)):
        question.doubts["answer"] = Message("drafting.answer_not_an_option")
    return answer


def _format_points(question: DraftQuestion) -> str:
    """Omit the points' marks if they contradict the question's, because such a key is invalid."""
    values = [point.marks or 0 for point in question.points]
    marks = question.marks or 0
    is_consistent = max(values, default=0) <= marks and (
        sum(values) >= marks if all(values) else sum(values) < marks
    )
    if any(values) and not is_consistent:
        question.doubts["points"] = Message(
            "drafting.point_marks_differ", point_marks=sum(values), question_marks=marks
        )
    return "; ".join(
        " ".join(re.sub("[;؛•]", ",", point.text).split()).rstrip(".")
        + (f" [{point.marks:g}]" if point.marks and is_consistent else "")
        for point in question.points
    )
