"""The words inside boxes: those that a grader has drawn for a question, and an answer's own regions."""

from collections.abc import Sequence
from dataclasses import replace

from inkgrade.common.geometry import Box, get_enclosing_box, is_center_inside
from inkgrade.document import Answer, Page, Region, Word, compute_mean_confidence
from inkgrade.extraction.labels import parse_label
from inkgrade.messages import Message


def remove_boxed_content(page: Page, boxes: Sequence[Box]) -> Page:
    """Remove the words and figures in `boxes`, so that the extractor gives them to no other question."""
    if not boxes:
        return page
    lines = []
    for line in page.lines:
        words = tuple(word for word in line.words if not is_center_inside(word.box, boxes))
        if len(words) == len(line.words) and (words or not is_center_inside(line.box, boxes)):
            lines.append(line)
        elif words:
            left, top, right, bottom = get_enclosing_box([word.box for word in words])
            polygon = (left, top), (right, top), (right, bottom), (left, bottom)
            text = " ".join(word.text for word in words)
            lines.append(replace(line, text=text, raw=text, words=words, polygon=polygon))
    figures = tuple(figure for figure in page.figures if not is_center_inside(figure, boxes))
    unread_areas = tuple(area for area in page.unread_areas if not is_center_inside(area.box, boxes))
    return replace(page, lines=tuple(lines), figures=figures, unread_areas=unread_areas)


def append_boxed_words(
    attempts: list[Answer], regions: Sequence[Region], pages: Sequence[Page]
) -> list[Answer]:
    """Append the words in `regions` to the last of `attempts`, without a leading question label."""
    if not regions:
        return attempts
    *earlier_attempts, last_attempt = attempts
    lines: list[list[Word]] = []
    for page_index in dict.fromkeys(region.page for region in regions):
        boxes = [region.box for region in regions if region.page == page_index]
        for line in pages[page_index].lines:
            if line_words := [word for word in line.words if is_center_inside(word.box, boxes)]:
                lines.append(line_words)
    words = [word for line_words in lines for word in line_words]
    if len(words) > 1 and parse_label(words[0].text) == parse_label(last_attempt.question):
        del lines[0][0]
    texts = [last_attempt.text, *(" ".join(word.text for word in line_words) for line_words in lines)]
    extended_attempt = Answer(
        last_attempt.question,
        "\n".join(filter(None, texts)),
        (*last_attempt.regions, *regions),
        recognition_confidence=compute_mean_confidence(words),
        doubts=(Message("answers.box_assigned"),),
    )
    return [*earlier_attempts, extended_attempt]


def attach_word_embeddings(answer: Answer, pages: Sequence[Page]) -> Answer:
    """Copy the embeddings of the answer's words into it, so that scoring needs no page."""
    embeddings = (
        (word.text, word.embedding)
        for region in answer.regions
        for line in pages[region.page].lines
        for word in line.words
        if word.embedding and is_center_inside(word.box, [region.box])
    )
    return replace(answer, word_embeddings=tuple(dict.fromkeys(embeddings)))
