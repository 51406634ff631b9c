"""Take the answers from the teacher's own handwritten booklet, as if it were a student's."""

from collections.abc import Sequence
from pathlib import Path

from inkgrade.common.progress import ProgressCallback
from inkgrade.drafting.notation.labels import parse_number_label
from inkgrade.drafting.question import DraftQuestion, Paper
from inkgrade.drafting.sources.document import SourceDocument
from inkgrade.drafting.sources.pages import convert_recognized_lines, list_pages, recognize_pages
from inkgrade.extraction.extractor import extract_answers
from inkgrade.marking.question import Question
from inkgrade.messages import Message
from inkgrade.reading.options import ReadOptions
from inkgrade.scans.files import find_scans

_MAX_NUMBER_STEP = 5  # a number further above all others is part of an answer


def add_booklet_answers(
    paper: Paper, paths: Sequence[Path], options: ReadOptions, progress: ProgressCallback
) -> SourceDocument:
    """Fill in the answers that `paper` lacks. If it has no questions, add those that the booklet answers."""
    scanned_pages = list_pages(find_scans(paths))
    pages = recognize_pages(scanned_pages, options, progress)
    lines = [line for page in pages for line in convert_recognized_lines(page)]
    questions = paper.questions or _list_numbered_questions([line.text for line in lines])
    questions_by_id = {question.id: question for question in questions}
    specs = [_build_spec(question) for question in questions_by_id.values()]
    for answer in extract_answers(pages, specs).answers if specs else ():
        question = questions_by_id[answer.question]
        if answer.regions and not (question.answer or question.points):
            question.answer = " ".join(answer.text.split())
            question.doubts["answer"] = Message("drafting.text_recognized")
    # An unanswered number between two answered ones is kept, because its answer may have been missed.
    answered = [index for index, question in enumerate(questions) if question.doubts]
    paper.questions = paper.questions or (questions[answered[0] : answered[-1] + 1] if answered else [])
    return SourceDocument(paths[0].name, [*lines], scanned_pages)


def _build_spec(question: DraftQuestion) -> Question:
    is_choice = (question.other_cells.get("type") or question.question_type).lower() in ("choice", "mcq")
    return Question(question.id, "choice" if is_choice else "manual", question.marks or 1, question.prompt)


def _list_numbered_questions(texts: Sequence[str]) -> list[DraftQuestion]:
    last_number = 0
    for number in sorted(label.number for label in map(parse_number_label, texts) if label and label.style):
        if not last_number or number <= last_number + _MAX_NUMBER_STEP:
            last_number = number
    return [DraftQuestion(str(number)) for number in range(1, last_number + 1)]
