"""Read the answers of an exam whose transcripts a teacher corrected, as labelled line images."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from inkgrade.common.geometry import Box, get_box_center, get_enclosing_box
from inkgrade.common.pixels import ImageArray
from inkgrade.document import Line
from inkgrade.errors import UnreadableFileError
from inkgrade.exam.pages import load_page_image
from inkgrade.exam.repositories.answers import AnswerRecord, list_corrected_answers
from inkgrade.exam.repositories.attempts import StoredAttempt
from inkgrade.exam.repositories.readings import load_reading
from inkgrade.exam.store import Exam, open_exam
from inkgrade.reading.decoding.alphabet import normalize_text
from inkgrade.segmentation.cropping import crop_lines
from inkgrade.segmentation.lines import LineImage
from inkgrade.training.data.labelled.items import DatasetEntry, DatasetFault, LabelledImage

_MIN_ALIGNMENT_SIMILARITY = 0.4  # below this, the recognized text cannot locate the transcript's line breaks

_LineImageLoader: TypeAlias = Callable[[int], list[LineImage]]  # from a page id


class _WordLocation(NamedTuple):
    page_id: int
    line_index: int
    line: Line
    box: Box


def read_corrected_lines(exam_directory: Path) -> Iterator[DatasetEntry]:
    with open_exam(exam_directory) as exam:
        load_line_images = lru_cache(maxsize=4)(partial(_crop_stored_lines, exam))
        for answer in list_corrected_answers(exam.database):
            question = exam.key.find_question(answer.question_id)
            # A choice's transcript is its option letter, whatever else was written.
            is_choice = question is not None and question.expects_option
            is_scanned = any(attempt.regions for attempt in answer.attempts)
            if is_scanned and not is_choice:
                yield from _read_answer_lines(exam, answer, load_line_images)


def split_transcript(transcript: str, recognized_lines: Sequence[str]) -> list[str]:
    """Return the part of `transcript` for each of `recognized_lines`, or "" if a line break is unaligned."""
    recognized = " ".join(recognized_lines)
    similarity = Levenshtein.normalized_similarity(recognized, transcript)
    if len(recognized_lines) > 1 and similarity < _MIN_ALIGNMENT_SIMILARITY:
        return [""] * len(recognized_lines)
    alignment = {
        source_start + offset: target_start + offset
        for source_start, target_start, size in Levenshtein.editops(
            recognized, transcript
        ).as_matching_blocks()
        for offset in range(size)
    }
    line_starts = accumulate(len(line) + 1 for line in recognized_lines[:-1])
    breaks = [-1, *(alignment.get(start - 1) for start in line_starts), len(transcript)]
    return [
        "" if start is None or end is None else transcript[start + 1 : end] for start, end in pairwise(breaks)
    ]


def _crop_stored_lines(exam: Exam, page_id: int) -> list[LineImage]:
    reading = load_reading(exam.database, page_id)
    if reading is None:
        return []
    polygons = [line.polygon for line in reading.lines]
    return crop_lines(np.asarray(load_page_image(exam, page_id)), polygons, reading.rotation)


def _read_answer_lines(
    exam: Exam, answer: AnswerRecord, load_line_images: _LineImageLoader
) -> Iterator[DatasetEntry]:
    answer_name = f"{answer.student}, question {answer.question_id}"
    words = answer.attempts[0].answer.text.split()
    if len(answer.attempts) > 1 or not words:
        yield DatasetFault(answer_name, "the transcript cannot be aligned with a single attempt.")
        return
    located_words = zip(words, _locate_words(exam, answer.attempts[0]), strict=True)
    lines = [
        list(group)
        for _, group in groupby(located_words, lambda pair: pair[1] and (pair[1].page_id, pair[1].line_index))
    ]
    recognized_lines = [" ".join(word for word, _ in line) for line in lines]
    labels = split_transcript(normalize_text(answer.transcript or ""), recognized_lines)
    for line_number, (line, label) in enumerate(zip(lines, labels, strict=True), 1):
        name = f"{answer_name}, line {line_number}"
        if not label:
            yield DatasetFault(name, "the transcript cannot be aligned with this line.")
        elif locations := [location for _, location in line if location]:
            try:
                image = _crop_words(locations, load_line_images)
            except UnreadableFileError as error:
                yield DatasetFault(name, str(error))
            else:
                yield LabelledImage(name, label, partial(np.asarray, image), answer.student)


def _locate_words(exam: Exam, attempt: StoredAttempt) -> list[_WordLocation | None]:
    """Locate each recognized word of `attempt`. A word that is joined to the question label gives None."""
    page_words = [
        (word.text, _WordLocation(region.page, line_index, line, word.box))
        for region in attempt.regions
        if (reading := load_reading(exam.database, region.page))
        for line_index, line in enumerate(reading.lines)
        for word in line.words
        if _compute_intersection_area(word.box, region.box)
    ]
    words = attempt.answer.text.split()
    locations: list[_WordLocation | None] = [None] * len(words)
    edits = Levenshtein.editops(words, [text for text, _ in page_words])
    for start, page_start, size in edits.as_matching_blocks():
        locations[start : start + size] = [
            location for _, location in page_words[page_start : page_start + size]
        ]
    return locations


def _crop_words(locations: Sequence[_WordLocation], load_line_images: _LineImageLoader) -> ImageArray:
    """Return the columns of one line that `locations` span, dark on white and padded."""
    page_id, line_index, line, _ = locations[0]
    box = get_enclosing_box([location.box for location in locations])
    for crossed_out in line.crossed_out:
        if 2 * _compute_intersection_area(crossed_out, box) > _compute_box_area(crossed_out):
            raise UnreadableFileError("has crossed-out text, which the transcript omits.")
    line_image = load_line_images(page_id)[line_index]
    (left, top, right, bottom), (center_x, center_y) = box, get_box_center(box)
    # Two of these lie at the ends of the words, whatever the page's rotation.
    edge_midpoints = np.array(
        [[(left, center_y), (right, center_y), (center_x, top), (center_x, bottom)]], float
    )
    columns = cv2.perspectiveTransform(edge_midpoints, np.linalg.inv(line_image.to_page))[0, :, 0]
    crop = line_image.foreground[:, max(0, round(columns.min())) : round(columns.max()) + 1]
    if not crop.any():
        raise UnreadableFileError("has no writing inside its stored polygon.")
    return cv2.bitwise_not(np.pad(crop, len(crop) // 4))


def _compute_box_area(box: Box) -> int:
    left, top, right, bottom = box
    return max(0, right - left) * max(0, bottom - top)


def _compute_intersection_area(first: Box, second: Box) -> int:
    lefts, tops, rights, bottoms = zip(first, second, strict=True)
    return _compute_box_area((max(lefts), max(tops), min(rights), min(bottoms)))
