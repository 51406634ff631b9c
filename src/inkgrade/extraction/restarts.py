"""Find the pages at which a booklet starts to answer its questions again, as a second student's pages do.

An extractor expects one student, so it may discard the second set of answers. Line-initial numbers suggest
where to cut, and extracting each section by itself decides whether questions are really answered twice.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from inkgrade.common.geometry import is_center_inside
from inkgrade.document import Answer, Page, Region
from inkgrade.extraction import extractor
from inkgrade.extraction.bundles import MIN_ROLL_CONFIDENCE, find_roll_number
from inkgrade.extraction.extractor import ExtractionResult
from inkgrade.extraction.question_spec import QuestionSpec
from inkgrade.messages import Message

_LEADING_NUMBER = re.compile(
    r"\W*(?:(?:question|ques|q|answer|ans|a|no|ప్రశ్న|ప్ర|پوښتنه)\W*){0,2}(\d{1,3})(?![\d%])", re.IGNORECASE
)
_MAX_HEADER_LINE_COUNT = 10  # above a student's first answer
_MIN_PLACEMENT = 0.8
# A section is regular if this many of its answers, and this fraction, have a clear label.
_MIN_REGULAR_COUNT = 4
_MIN_REGULAR_FRACTION = 0.8
_STEM_LENGTH = 4
_MAX_LISTED_ITEMS = 6


@dataclass(frozen=True)
class Restart:
    """The evidence that a booklet holds more than one student's work."""

    page_indices: tuple[int, ...]  # the first page of each section but the first
    doubt: str


def extract_with_restarts(
    pages: Sequence[Page], questions: Sequence[QuestionSpec]
) -> tuple[ExtractionResult, Restart | None]:
    """Like `extract_answers`, but after a restart each section contributes its own attempts."""
    whole = ExtractionResult(*extractor.extract_answers(pages, questions))
    repeated_ids_by_start = _find_repetitions(pages, questions, whole.answers)
    if not repeated_ids_by_start:
        return whole, _find_roll_change(pages)
    starts = tuple(repeated_ids_by_start)
    repeated_ids = _truncate_list(repeated_ids_by_start[starts[0]])
    doubt = Message("identity.repeated_questions", page_number=starts[0] + 1, questions=repeated_ids)
    sections = _extract_sections(pages, starts, questions)
    return _merge_sections(sections, whole, questions), Restart(starts, doubt)


def _find_repetitions(
    pages: Sequence[Page], questions: Sequence[QuestionSpec], whole: Sequence[Answer]
) -> dict[int, list[str]]:
    """Return the questions that are answered again, by the index of the page where that begins."""
    starts = _find_candidate_starts(pages, questions)
    if not starts:
        return {}
    question_by_id = {question.id: question for question in questions}
    topics = _collect_topics(questions)
    # Where the key's parts repeat numbers, only the whole booklet shows which question a number means.
    whole_id_by_start = {_get_start(answer): answer.question for answer in whole if answer.regions}

    def list_certain_ids(answers: Sequence[Answer]) -> set[str]:
        labelled = [
            answer
            for answer in answers
            if answer.extraction_confidence >= _MIN_PLACEMENT
            and whole_id_by_start.get(_get_start(answer), answer.question) == answer.question
            and _has_written_label(answer, pages)
        ]
        if len(labelled) >= max(_MIN_REGULAR_COUNT, _MIN_REGULAR_FRACTION * len(answers)):
            return {answer.question for answer in labelled}
        # Amid other text, these may be the items of a numbered list, which are off their questions' topics.
        return {
            answer.question
            for answer in labelled
            if not (topic := topics[answer.question]) or topic & _list_stems(answer.text)
        }

    repetitions: dict[int, list[str]] = {}
    earlier_ids: set[str] = set()  # since the last restart
    earlier_certain_ids: set[str] = set()
    for start, section in zip([0, *starts], _extract_sections(pages, starts, questions), strict=True):
        ids, certain_ids = {answer.question for answer in section.answers}, list_certain_ids(section.answers)
        repeated_ids = [id for id in question_by_id if id in certain_ids and id in earlier_certain_ids]
        smaller_count = min(len(ids), len(earlier_ids))
        if len(repeated_ids) == 1:  # a long answer may repeat its number on each page
            is_restart = (
                ids == earlier_ids == {*repeated_ids} and question_by_id[repeated_ids[0]].expects_option
            )
        else:
            is_restart = (2 if len(repeated_ids) == 2 else 3) * len(repeated_ids) >= max(1, smaller_count)
        if is_restart:
            repetitions[start] = repeated_ids
            earlier_ids, earlier_certain_ids = set(), set()
        earlier_ids |= ids
        earlier_certain_ids |= certain_ids
    return repetitions


def _find_candidate_starts(pages: Sequence[Page], questions: Sequence[QuestionSpec]) -> list[int]:
    """Return the pages at whose top the numbering goes back, if their numbers repeat earlier ones."""
    key_numbers = {number for question in questions for number in _list_numbers(question.id)}
    runs: list[tuple[int, list[int]]] = []  # the first page of each run of pages, and its numbers
    for index, page in enumerate(pages):
        texts = [line.text for line in page.lines]
        numbers = _list_leading_numbers(texts, key_numbers)
        top_numbers = _list_leading_numbers(texts[:_MAX_HEADER_LINE_COUNT], key_numbers)
        if not runs or (top_numbers and _goes_back(top_numbers[0], runs[-1][1])):
            runs.append((index, []))
        runs[-1][1].extend(numbers)
    starts: list[int] = []
    seen: set[int] = set()
    for index, numbers in runs:
        repeated_count = len(seen.intersection(numbers))
        is_repeated = repeated_count > 1 or (repeated_count == 1 and seen == set(numbers))
        if is_repeated and 2 * repeated_count >= min(len(seen), len(set(numbers))):
            starts.append(index)
        seen.update(numbers)
    return starts


def _goes_back(number: int, earlier_numbers: Sequence[int]) -> bool:
    return bool(earlier_numbers) and (
        number <= min(earlier_numbers) or number < max(earlier_numbers[-3:]) - 1
    )


def _list_numbers(question_id: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", question_id)]


def _list_leading_numbers(texts: Sequence[str], valid_numbers: set[int]) -> list[int]:
    matches = (_LEADING_NUMBER.match(text) for text in texts)
    return [int(match[1]) for match in matches if match and int(match[1]) in valid_numbers]


def _has_written_label(answer: Answer, pages: Sequence[Page]) -> bool:
    """Return whether a line, or its part in the answer's first region, begins with the question's number."""
    region = answer.regions[0]
    texts = [
        " ".join(word.text for word in line.words if is_center_inside(word.box, [region.box]))
        for line in pages[region.page].lines
    ]
    return bool(_list_leading_numbers(texts, set(_list_numbers(answer.question))))


def _list_stems(text: str) -> set[str]:
    words = re.findall(r"[^\s\d.,;:!?()'\"/-]+", text.casefold())
    return {word[:_STEM_LENGTH] for word in words if len(word) >= _STEM_LENGTH}


def _collect_topics(questions: Sequence[QuestionSpec]) -> dict[str, set[str]]:
    """Return the word stems that only this question has in the key. An option or a number has no topic."""
    stems = {item.id: _list_stems(" ".join([item.prompt, *item.answers])) for item in questions}
    counts = Counter(stem for item in questions if item.expects_words for stem in stems[item.id])
    return {
        item.id: {stem for stem in stems[item.id] if counts[stem] == 1} if item.expects_words else set()
        for item in questions
    }


def _get_start(answer: Answer) -> tuple[int, float]:
    return answer.regions[0].page, answer.regions[0].box[1]


def _extract_sections(
    pages: Sequence[Page], starts: Sequence[int], questions: Sequence[QuestionSpec]
) -> list[ExtractionResult]:
    """Omit unanswered questions. `Region.page` remains an index into `pages`."""

    def extract_section(start: int, stop: int) -> ExtractionResult:
        def shift_region(region: Region) -> Region:
            return replace(region, page=region.page + start)

        answers, unassigned = extractor.extract_answers(pages[start:stop], questions)
        return ExtractionResult(
            [
                replace(item, regions=tuple(map(shift_region, item.regions)))
                for item in answers
                if item.regions
            ],
            [replace(item, region=shift_region(item.region)) for item in unassigned],
        )

    return [extract_section(start, stop) for start, stop in pairwise([0, *starts, len(pages)])]


def _merge_sections(
    sections: Sequence[ExtractionResult], whole: ExtractionResult, questions: Sequence[QuestionSpec]
) -> ExtractionResult:
    attempts: dict[str, list[Answer]] = {question.id: [] for question in questions}
    for answer in (answer for section in sections for answer in section.answers):
        attempts[answer.question].append(answer)
    whole_attempts = {answer.question: answer for answer in whole.answers}
    unassigned = [item for section in sections for item in section.unassigned_regions]
    blank_doubts = tuple(
        Message("extraction.unassigned_writing", page_number=item.region.page + 1)
        for item in unassigned
        if item.kind == "unassigned"
    )[:1]
    answers, doubt = [], Message("identity.answers_differ")
    for question_id, items in attempts.items():
        if len({item.text.casefold() for item in items}) > 1:
            answers += [replace(item, doubts=(*item.doubts, doubt)) for item in items]
        elif items:
            answers += items
        else:
            fallback = whole_attempts[question_id]
            answers.append(replace(fallback, doubts=fallback.doubts or blank_doubts))
    return ExtractionResult(answers, unassigned)


def _find_roll_change(pages: Sequence[Page]) -> Restart | None:
    """This finds a second student where the questions cannot, as in an exam of one essay."""
    index_by_roll: dict[str, int] = {}
    for index, page in enumerate(pages):
        if (roll := find_roll_number(page)) and roll.confidence >= MIN_ROLL_CONFIDENCE:
            index_by_roll.setdefault(re.sub(r"\W", "", roll.text.upper()).lstrip("0"), index)
    if len(index_by_roll) < 2:
        return None
    doubt = Message("identity.different_rolls", rolls=_truncate_list(list(index_by_roll)))
    return Restart(tuple(index_by_roll.values())[1:], doubt)


def _truncate_list(items: list[str]) -> list[str]:
    return items[:_MAX_LISTED_ITEMS] + ["..."] * (len(items) > _MAX_LISTED_ITEMS)
