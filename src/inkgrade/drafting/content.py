"""Extract the prompt, marks, model answer and value points of a question that has no sub-parts."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from inkgrade.drafting.notation import words
from inkgrade.drafting.notation.labels import parse_number_label, parse_part_label
from inkgrade.drafting.notation.marks import Marks, split_after_inline_marks, split_marks
from inkgrade.drafting.parts import Part
from inkgrade.drafting.question import DraftQuestion, ValuePoint
from inkgrade.drafting.sources.document import SourceLine
from inkgrade.messages import Message

_MIN_PROMPT_CONFIDENCE = 0.9
_MAX_TITLE_WORDS = 7
_ANY_POINTS = re.compile(
    r"(?i)(?:^|[(\[.]\s?)(?:accept |award )?(?:any|ఏవైనా|ఏవేని)\s+([\w\u0c00-\u0c7f]+)"
    r"(?: (?:of|from)(?: the following| these)?| (?:valid |correct |relevant )?[\w\u0c00-\u0c7f]+)?"
    r"(?:[,;]? \S+ marks? each)?\s?(?:[:)\]]|\.?$)"
)


class Paragraph(NamedTuple):
    text: str  # without its marks
    marks: Marks | None
    is_list_item: bool = False


def join_paragraphs(lines: Sequence[SourceLine], split_points: bool = False) -> list[Paragraph]:
    """Join wrapped lines. Marks on a line of their own belong to the paragraph above."""
    paragraphs: list[Paragraph] = []
    is_wrapped = False
    for line in lines:
        text = words.BULLET.sub("", line.text)
        is_list_item = text != line.text or _has_list_label(text)
        for piece in split_after_inline_marks(text) if split_points else [text]:
            piece, marks = split_marks(piece)
            previous = paragraphs[-1] if paragraphs else None
            is_continuation = not piece or (
                is_wrapped and not is_list_item and not words.OR_LINE.match(piece)
            )
            if previous and is_continuation and not (marks and previous.marks):
                paragraphs[-1] = previous._replace(
                    text=f"{previous.text} {piece}".strip(), marks=previous.marks or marks
                )
            elif piece or marks:
                paragraphs.append(Paragraph(piece, marks, is_list_item))
            is_wrapped = False
        is_wrapped = line.is_wrapped
    return paragraphs


def has_unmarked_answer(part: Part) -> bool:
    """Whether statements follow the question, without a marker such as "Ans:"."""
    paragraphs = join_paragraphs(part.lines)
    return 0 < _count_question_paragraphs(paragraphs) < len(paragraphs)


def build_question(label: str, part: Part, has_answers: bool) -> tuple[DraftQuestion, Marks | None]:
    """`has_answers` says that the document is a scheme, in which an answer needs no marker."""
    paragraphs = join_paragraphs(part.lines)
    is_answer_marked = any(words.ANSWER_MARKER.match(line.text) for line in part.answer_lines)
    prompt_count = len(paragraphs)
    if has_answers and not is_answer_marked and not part.options:
        prompt_count = _count_question_paragraphs(paragraphs) or _count_title_paragraphs(paragraphs)
    prompt_paragraphs = paragraphs[:prompt_count]
    answer_paragraphs = [
        piece for paragraph in paragraphs[prompt_count:] for piece in _split_paragraph_points(paragraph)
    ]
    answer_lines, point_lines = _split_at_points_marker(part.answer_lines)
    answer_paragraphs += join_paragraphs(answer_lines, split_points=True)
    question = DraftQuestion(label, prompt=_join_prompt(prompt_paragraphs), options=part.options)
    answer_marks = _read_answer(question, answer_paragraphs, join_paragraphs(point_lines, split_points=True))
    stated = [paragraph.marks for paragraph in prompt_paragraphs if paragraph.marks]
    marks = stated[0] if len(stated) == 1 else _sum_marks(stated) or answer_marks
    _add_recognition_doubts(question, [*part.lines, *part.answer_lines])
    return question, marks


def _has_list_label(text: str) -> bool:
    label = parse_number_label(text)
    return bool(parse_part_label(text) or (label and label.style and label.rest))


def _split_paragraph_points(paragraph: Paragraph) -> list[Paragraph]:
    if paragraph.marks is None:
        return [paragraph]
    line = SourceLine(f"{paragraph.text} [{paragraph.marks.total:g} marks]")
    pieces = join_paragraphs([line], split_points=True)
    return pieces if len(pieces) > 1 else [paragraph]


def _sum_marks(stated: Sequence[Marks]) -> Marks | None:
    """A first value that equals the sum of several others is their total."""
    totals = [marks.total for marks in stated]
    if len(totals) > 2 and 2 * totals[0] == sum(totals):
        return stated[0]
    return Marks(sum(totals)) if totals else None


def _count_question_paragraphs(paragraphs: Sequence[Paragraph]) -> int:
    """Count up to the end of the first run of questions, which a title or a scenario may precede."""
    count = 0
    for index, paragraph in enumerate(paragraphs):
        if words.is_question_like(paragraph.text) and not (index and paragraph.is_list_item):
            count = index + 1
        elif count or index >= 2:
            break
        if count and paragraph.marks:
            break
    return count


def _is_title(text: str) -> bool:
    significant = [word for word in text.split() if len(word) > 3]
    is_capitalized = bool(significant) and all(
        not word[0].islower() and word.isascii() for word in significant
    )
    return is_capitalized and len(text.split()) <= _MAX_TITLE_WORDS and text[-1] not in ".?,"


def _count_title_paragraphs(paragraphs: Sequence[Paragraph]) -> int:
    if len(paragraphs) < 2:
        return 0
    first, second = paragraphs[:2]
    is_above_prose = _is_title(first.text) and len(second.text.split()) > _MAX_TITLE_WORDS
    return int(not first.text or (is_above_prose and not (first.marks and second.marks)))


def _join_prompt(paragraphs: Sequence[Paragraph]) -> str:
    # A line of dots or underscores is space for the answer.
    texts = [paragraph.text for paragraph in paragraphs if paragraph.text.strip(". _…")]
    if (
        len(texts) > 1
        and _is_title(texts[0])
        and not words.is_question_like(texts[0])
        and texts[1][0].isupper()
    ):
        del texts[0]
    return " ".join(" ".join(texts).split())


def _split_at_points_marker(lines: Sequence[SourceLine]) -> tuple[list[SourceLine], list[SourceLine]]:
    """Return the lines of the answer and of its value points, without their markers."""
    answer_lines: list[SourceLine] = []
    point_lines: list[SourceLine] = []
    target = answer_lines
    for line in lines:
        text = line.text
        if marker := words.POINTS_MARKER.match(text) or words.ANSWER_MARKER.match(text):
            target = point_lines if marker.re is words.POINTS_MARKER else answer_lines
            text = text[marker.end() :]
        target.append(SourceLine(text, line.is_wrapped and bool(text)))
    return answer_lines, point_lines


def _read_answer(
    question: DraftQuestion, paragraphs: list[Paragraph], listed_points: list[Paragraph]
) -> Marks | None:
    """Set the answer and the points of `question`, and return the marks that they state."""
    for group in (paragraphs, listed_points):
        for index, paragraph in enumerate(group):
            if (match := _ANY_POINTS.search(paragraph.text)) and (count := words.parse_count_word(match[1])):
                question.required_point_count = count
                group[index] = paragraph._replace(text=paragraph.text.replace(match[0], " ").strip())
    stated = [paragraph.marks for paragraph in [*paragraphs, *listed_points] if paragraph.marks]
    summary_marks = next(
        (item.marks for item in [*paragraphs, *listed_points] if item.marks and not item.text), None
    )
    paragraphs = [paragraph for paragraph in paragraphs if paragraph.text]
    points = [paragraph for paragraph in listed_points if paragraph.text]
    has_wordings = not points and any(map(_is_or_paragraph, paragraphs))
    if not points and not has_wordings and sum(bool(paragraph.marks) for paragraph in paragraphs) > 1:
        points = [paragraph for paragraph in paragraphs if paragraph.marks]
    if not points and question.required_point_count:
        points = [paragraph for paragraph in paragraphs if paragraph.is_list_item] or paragraphs
    if len(points) == 1 and not points[0].marks:
        points = [Paragraph(text.strip(" ."), None) for text in re.split(r"[;,،]\s", points[0].text)]
    wordings = [list(run) for is_or, run in groupby(paragraphs, _is_or_paragraph) if not is_or]
    question.answer = " | ".join(map(_join_answer, wordings))
    if has_wordings and wordings:
        return _sum_marks([paragraph.marks for paragraph in wordings[0] if paragraph.marks] or stated[:1])
    question.points = [
        ValuePoint(_remove_label(point.text), point.marks and point.marks.total) for point in points
    ]
    if question.required_point_count >= len(question.points):
        question.required_point_count = 0
    point_marks = [point.marks for point in question.points if point.marks]
    each = summary_marks.total if summary_marks and summary_marks.is_each else None
    if question.required_point_count and (each or point_marks):
        return Marks(question.required_point_count * (each or max(point_marks)))
    if len(point_marks) > 1:
        return Marks(sum(point_marks))
    return stated[0] if stated else None


def _is_or_paragraph(paragraph: Paragraph) -> bool:
    return bool(words.OR_LINE.match(paragraph.text))


def _join_answer(paragraphs: Sequence[Paragraph]) -> str:
    """Separate paragraphs that end without punctuation, as the items of a list do."""
    *others, last = (" ".join(paragraph.text.split()) for paragraph in paragraphs)
    return " ".join([*(text if text[-1] in ".:;,!?؟،۔" else f"{text};" for text in others), last])


def _remove_label(text: str) -> str:
    label = (parse_part_label(text) or parse_number_label(text)) if _has_list_label(text) else None
    return label.rest if label and label.rest else text


def _add_recognition_doubts(question: DraftQuestion, lines: Sequence[SourceLine]) -> None:
    """Students are marked against the answer, so a recognized answer is always confirmed."""
    confidence = min((line.confidence for line in lines), default=1)
    if question.prompt and confidence < _MIN_PROMPT_CONFIDENCE:
        question.doubts["prompt"] = Message("drafting.text_recognized")
    if question.answer and confidence < 1:
        question.doubts["answer"] = Message("drafting.text_recognized")
