"""Read the real exams and their model-labelled answer positions, without the first exam's test students."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from inkgrade.document import Page
from inkgrade.marking.key import read_key
from inkgrade.marking.question import Question
from inkgrade.reading.decoding.alphabet import CROSSED_OUT_SYMBOL
from inkgrade.reading.files import read

FIRST_EXAM = "exam"
_LINE_LABELS_PATH = Path(__file__).parents[1] / "recipes" / "booklet_lines.tsv"
_NUMBERED_LINE = re.compile(r"\W*(?:Q\W*|Ans\W*)?(\d\d?)\b\W*(.*)")
_FOOTER = re.compile(r"^\W*(page|pg)|total|^\W*\d\W*(of)?\W*\d?\W*$", re.IGNORECASE)


class AnswerPosition(NamedTuple):
    question: str
    pages: tuple[int, ...]  # indexes, ascending; empty if the position of an attempted answer is unknown
    opening: str = ""
    closing: str = ""
    choice: str = ""


class RealBooklet(NamedTuple):
    exam: str
    student: str
    questions: tuple[Question, ...]
    pages: list[Page]
    positions: list[AnswerPosition]
    test_pages: frozenset[int] = frozenset()  # indexes of the pages that must not be trained on


def load_real_booklets(data_directory: Path, cache_directory: Path) -> Iterator[RealBooklet]:
    """Pages are read with the shipped models once, and kept in `cache_directory`."""
    for directory in sorted(path.parent for path in data_directory.glob("exams/*/answers.csv")):
        questions = read_key(directory / "key.csv").questions
        positions = defaultdict(list)
        for row in _read_rows(directory / "answers.csv"):
            indexes = tuple(int(number) - 1 for number in row["pages"].split())
            positions[row["student"]].append(
                AnswerPosition(row["question"], indexes, row["opening"], row["closing"], row["choice"])
            )
        for student, student_positions in positions.items():
            transcripts = directory.glob(f"transcripts/{student}_p*.txt")
            test_pages = frozenset(int(path.stem.rpartition("_p")[2]) - 1 for path in transcripts)
            pages = read_cached_pages(directory, student, cache_directory)
            yield RealBooklet(directory.name, student, questions, pages, student_positions, test_pages)
    yield from _load_development_students(data_directory / FIRST_EXAM, cache_directory)


def read_cached_pages(exam_directory: Path, student: str, cache_directory: Path) -> list[Page]:
    path = cache_directory / exam_directory.name / f"{student}.json"
    if not path.exists():
        pages = [page.to_dict() for page in read(exam_directory / "booklets" / f"{student}.pdf")]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(pages), encoding="utf-8")
    return list(map(Page.from_dict, json.loads(path.read_bytes())))


def _read_rows(path: Path, dialect: str = "excel", quoting: int = csv.QUOTE_MINIMAL) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, dialect=dialect, quoting=quoting))  # type: ignore[call-overload]


def _load_development_students(directory: Path, cache_directory: Path) -> Iterator[RealBooklet]:
    """Only the development students have labelled lines."""
    questions = read_key(directory / "key.csv").questions
    lines_by_student, choices = defaultdict(list), defaultdict[str, dict[str, str]](dict)
    for row in _read_rows(_LINE_LABELS_PATH, "excel-tab", csv.QUOTE_NONE):
        if row["file"].startswith(f"{FIRST_EXAM}/"):
            text = row["text"].replace(CROSSED_OUT_SYMBOL, "").strip()
            lines_by_student[Path(row["file"]).stem].append((int(row["page"]) - 1, text))
    for row in _read_rows(directory / "teacher.csv"):
        choices[row["student"]][row["question"]] = row["choice"]
    for student, lines in lines_by_student.items():
        positions = _locate_answers(lines, questions, choices[student])
        yield RealBooklet(
            FIRST_EXAM, student, questions, read_cached_pages(directory, student, cache_directory), positions
        )


def _locate_answers(
    lines: list[tuple[int, str]], questions: tuple[Question, ...], choices: dict[str, str]
) -> list[AnswerPosition]:
    """`lines` holds (page index, transcript). `choices` has each question that the teacher recorded."""
    choice_ids = [question.id for question in questions if question.expects_option]
    written_ids = {question.id for question in questions} - set(choice_ids)
    choice_pages: dict[str, int] = {}
    written: list[AnswerPosition] = []
    for page_index, text in lines:
        match = _NUMBERED_LINE.match(text)
        if match and match[1] in written_ids and not (written and written[-1].question == match[1]):
            written.append(AnswerPosition(match[1], (page_index,), match[2][:40], match[2][-40:]))
        elif match and match[1] in choice_ids and not written and not _FOOTER.search(text[2:]):
            choice_pages.setdefault(match[1], page_index)
        elif written and len(text) > 3 and not _FOOTER.search(text):
            last = written[-1]
            written[-1] = last._replace(
                pages=tuple(sorted({*last.pages, page_index})),
                opening=last.opening or text[:40],
                closing=text[-40:],
            )
    positions, page_index = [], 0
    for question_id in choice_ids:
        page_index = max(page_index, choice_pages.get(question_id, 0))
        positions.append(AnswerPosition(question_id, (page_index,), choice=choices.get(question_id, "")))
    unlocated = sorted((written_ids & choices.keys()) - {position.question for position in written})
    return [*positions, *written, *(AnswerPosition(question_id, ()) for question_id in unlocated)]
