"""A temporary workspace in which tests write scans and tables, and grade them.

A scan is a small PNG with its text in a metadata chunk. A fake recognizer and a fake extractor read that
text, so these tests cover only the exam package. test_example.py uses the real models.
"""

import csv
import re
from pathlib import Path

import pytest
from PIL import Image, PngImagePlugin

import inkgrade
from inkgrade.document import Answer, Line, Page, Region, UnassignedRegion, Word
from inkgrade.exam import review
from inkgrade.exam.booklets import find_booklet
from inkgrade.exam.store import open_exam

KEY_CSV = """question,type,marks,prompt,answer
1,choice,1,Pick one,B
2,number,2,Boiling point,100
3,manual,5,Draw a leaf,
4,text,2,What is evaporation?,Heat turns water into vapour
"""


class ExamWorkspace:
    def __init__(self, root_directory):
        self.root_directory = root_directory
        self.input_directory = root_directory / "in"
        self.exam_directory = root_directory / "exam"
        self.input_directory.mkdir()
        self.key_path = self.write_file("key.csv", KEY_CSV)
        self.read_page_count = 0
        self._open_exams = []

    def write_file(self, name, text):
        path = self.root_directory / name
        path.write_text(text, encoding="utf-8")
        return path

    def write_scan(self, name, *lines):
        """A line that says UNREADABLE makes the fake recognizer raise an exception."""
        path, metadata = self.input_directory / name, PngImagePlugin.PngInfo()
        metadata.add_itxt("lines", "\n".join(lines))
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (400, 600), 255).save(path, "PNG", pnginfo=metadata)
        return path

    def write_typed_answers(self, *rows, header="student,question,answer"):
        return self.write_file("in/typed.csv", "\n".join([header, *rows]))

    def grade_exam(self, *inputs, **options):
        inputs = inputs or [self.input_directory]
        return inkgrade.grade(self.key_path, *inputs, out=self.exam_directory, **options)

    def open_exam(self):
        self._open_exams.append(open_exam(self.exam_directory))
        return self._open_exams[-1]

    def close_exams(self):
        for exam in self._open_exams:
            exam.close()

    def read_table(self, name):
        with (self.exam_directory / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def get_answer_row(self, student, question_id):
        rows = self.read_table("answers.csv")
        return next(row for row in rows if (row["student"], row["question"]) == (student, question_id))

    def read_marks(self):
        return {row.pop("student"): list(row.values()) for row in self.read_table("marks.csv")}

    def get_answer(self, student, question_id):
        with open_exam(self.exam_directory) as exam:
            answers = review.booklet_answers(exam, find_booklet(exam, student))
        return next(answer for answer in answers if answer.question.id == question_id)

    def read_page(self, image, source, page_number, options):
        self.read_page_count += 1
        with Image.open(Path(source)) as png:
            texts = png.info["lines"].splitlines()
        if "UNREADABLE" in texts:
            raise ValueError("injected fault")
        lines = tuple(build_line(text, line_index) for line_index, text in enumerate(texts))
        width, height = (600, 400) if options.rotation % 2 else (400, 600)
        return Page(source, page_number, width, height, "Latn", 1.0, lines)


def build_line(text, line_index):
    top, bottom = 50 * line_index + 10, 50 * line_index + 40
    words = tuple(
        Word(word, 1.0, (10 + 50 * index, top, 50 + 50 * index, bottom))
        for index, word in enumerate(text.split())
    )
    right = words[-1].box[2]
    return Line(text, "Latn", 1.0, ((10, top), (right, top), (right, bottom), (10, bottom)), words)


def extract_numbered_lines(pages, questions):
    """Each line such as "3. text" is an answer. Any other line is unassigned, unless it is a roll number."""
    answers, unassigned = [], []
    for page_index, page in enumerate(pages):
        for line in page.lines:
            region = Region(page_index, line.box)
            if match := re.fullmatch(r"(\d+)\. (.*)", line.text):
                answers.append(Answer(match[1], match[2], (region,)))
            else:
                kind = "furniture" if line.text.startswith("Roll") else "unassigned"
                unassigned.append(UnassignedRegion(kind, region, line.text))
    has_unassigned_text = any(item.kind == "unassigned" for item in unassigned)
    doubts = ("Some writing belongs to no question.",) if has_unassigned_text else ()
    answered_ids = {answer.question for answer in answers}
    answers += [
        Answer(question.id, "", doubts=doubts) for question in questions if question.id not in answered_ids
    ]
    return answers, unassigned


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    workspace = ExamWorkspace(tmp_path)
    monkeypatch.setattr("inkgrade.reading.executors.jobs.read_page", workspace.read_page)
    monkeypatch.setattr("inkgrade.extraction.extractor.extract_answers", extract_numbered_lines)
    yield workspace
    workspace.close_exams()
