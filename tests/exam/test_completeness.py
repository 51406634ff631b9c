"""While writing may be missing, unread or unassigned, there is no blank, no total and no publishing."""

from contextlib import closing
from dataclasses import replace

import pytest

import inkgrade
from inkgrade.document import Line, UnreadArea
from inkgrade.errors import InkgradeError
from inkgrade.exam import arrange, checks, decisions, pipeline
from inkgrade.exam.booklets import find_booklet
from inkgrade.exam.omissions import dismiss_omissions
from inkgrade.exam.results import register
from inkgrade.exam.review import booklet_answers
from inkgrade.exam.shelf import Shelf
from inkgrade.web.app import create_app

CHOICE_KEY = "question,type,marks,prompt,answer\n1,choice,1,Pick,B\n2,choice,1,Pick,A\n"


@pytest.fixture
def workspace(workspace, monkeypatch):
    """A line such as "FOOTER 1/3" becomes a footer, and "AREA blur" an unread area."""

    def read_page(*arguments, **options):
        page = workspace.read_page(*arguments, **options)
        lines, areas = [], []
        for line in page.lines:
            keyword, _, value = line.text.partition(" ")
            if keyword == "AREA":
                areas.append(UnreadArea(value, (20, 300, 380, 500)))
            elif keyword == "FOOTER":
                lines.append(
                    Line(f"{value}", "Latn", 1.0, ((180, 570), (220, 570), (220, 590), (180, 590)), ())
                )
            else:
                lines.append(line)
        return replace(page, lines=tuple(lines), unread_areas=tuple(areas))

    monkeypatch.setattr("inkgrade.reading.executors.jobs.read_page", read_page)
    workspace.write_file("key.csv", CHOICE_KEY)
    return workspace


def get_statuses(workspace, student):
    return [workspace.get_answer(student, question_id).status for question_id in "12"]


def get_totals(exam):
    return {result.student: result.total for result in register(exam)}


def assert_withheld(workspace, text):
    """Assert that asha has no total, and that publishing and every export give a notice with `text`."""
    exam = workspace.open_exam()
    assert get_totals(exam)["asha"] is None
    with pytest.raises(InkgradeError, match=text):
        checks.publish(exam)
    for export_format in ("csv", "xlsx", "canvas", "pdf"):
        assert any(
            text in note for note in inkgrade.export_exam(workspace.exam_directory, export_format).notes
        )


def dismiss_all(exam):
    dismiss_omissions(
        exam, [notice.omission for notice in checks.notices(exam) if notice.omission], "teacher"
    )
    pipeline.process(exam)


@pytest.mark.parametrize(
    ("scans", "text"),
    [
        ({"asha_1.png": ["1. B"], "asha_3.png": []}, "file names skip 2"),
        ({"asha.png": ["1. B", "AREA writing"]}, "could not be read"),
        ({"asha.png": ["1. B", "AREA blur"]}, "too blurred"),
        ({"asha.png": ["1. B", "AREA glare"]}, "glare"),
    ],
)
def test_a_notice_withholds_blanks_and_the_total_until_it_is_dismissed(workspace, scans, text):
    for name, lines in (scans | {"ravi.png": ["1. B"]}).items():
        workspace.write_scan(name, *lines)
    workspace.grade_exam()
    assert get_statuses(workspace, "asha") == ["auto", "review"]
    assert get_statuses(workspace, "ravi") == ["auto", "blank"]
    assert_withheld(workspace, text)
    exam = workspace.open_exam()
    dismiss_all(exam)
    assert workspace.grade_exam().notices == ()
    assert get_statuses(workspace, "asha") == ["auto", "blank"]
    assert get_totals(exam) == {"asha": 1, "ravi": 1}
    checks.publish(exam)


def test_a_dismissal_can_be_undone(workspace):
    workspace.write_scan("asha.png", "1. B", "AREA blur")
    workspace.grade_exam()
    exam = workspace.open_exam()
    dismiss_all(exam)
    decisions.undo(exam, "teacher")
    pipeline.process(exam)
    assert_withheld(workspace, "too blurred")


def test_adding_the_missing_page_resolves_its_notice(workspace):
    workspace.write_scan("asha/a.png", "1. B", "FOOTER 1/3")
    workspace.write_scan("asha/c.png", "FOOTER 3/3")
    workspace.grade_exam()
    assert_withheld(workspace, "page 2 is missing")
    workspace.write_scan("asha/b.png", "2. A", "FOOTER 2/3")
    assert workspace.grade_exam().notices == ()
    assert get_totals(workspace.open_exam()) == {"asha": 2}


@pytest.mark.parametrize(("lines", "expected_total"), [(["1. B", "2. A"], 2), (["1. B"], None)])
def test_a_complete_sheet_of_choices_needs_no_later_page(workspace, lines, expected_total):
    workspace.write_scan("asha.png", *lines, "FOOTER 1/3")
    workspace.grade_exam()
    assert get_totals(workspace.open_exam()) == {"asha": expected_total}


def test_unassigned_writing_withholds_the_total_of_a_fully_answered_booklet(workspace):
    workspace.write_scan("asha.png", "1. B", "2. A", "no wait it is C")
    workspace.grade_exam()
    assert_withheld(workspace, "belongs to no question")
    exam = workspace.open_exam()
    dismiss_all(exam)
    assert get_totals(exam) == {"asha": 2}


def test_a_failed_page_withholds_the_total_until_it_is_set_aside(workspace):
    workspace.write_scan("asha_1.png", "1. B", "2. A")
    workspace.write_scan("asha_2.png", "UNREADABLE")
    (notice,) = workspace.grade_exam().notices
    assert_withheld(workspace, "asha_2.png")
    exam = workspace.open_exam()
    arrange.set_aside(exam, [notice.page])
    pipeline.process(exam)
    assert get_totals(exam) == {"asha": 2}


@pytest.mark.parametrize("remedy", ["correct", "dismiss"])
def test_a_refused_table_withholds_every_blank_and_total(workspace, remedy):
    workspace.write_file("in/part-a.csv", "student,question,answer\nasha,1,B\nravi,1,B\nravi,2,A")
    workspace.write_file("in/part-b.csv", "student,question,answer\nasha,22,A")
    (notice,) = workspace.grade_exam().notices
    exam = workspace.open_exam()
    assert get_totals(exam) == {"asha": None, "ravi": None}
    answer = booklet_answers(exam, find_booklet(exam, "asha"))[1]
    assert (answer.status, answer.reason.code) == ("review", "marking.answer_not_found")
    assert [doubt.code for doubt in answer.doubts] == ["completeness.answer_may_be_elsewhere"]
    assert_withheld(workspace, "part-b.csv")
    if remedy == "correct":
        workspace.write_file("in/part-b.csv", "student,question,answer\nasha,2,A")
    else:
        arrange.dismiss_file(exam, notice.file)
    workspace.grade_exam()
    assert get_totals(exam) == {"asha": 2 if remedy == "correct" else 1, "ravi": 2}


def test_a_damaged_archive_withholds_every_total(workspace):
    workspace.write_scan("asha.png", "1. B")
    workspace.write_file("in/extra sheets.zip", "truncated")
    workspace.grade_exam()
    assert get_statuses(workspace, "asha") == ["auto", "review"]
    assert_withheld(workspace, "extra sheets.zip")


def test_the_web_app_shows_and_dismisses_notices(workspace):
    for name in ("asha_1.png", "asha_3.png", "ravi_1.png", "ravi_3.png"):
        workspace.write_scan(name, *["1. B"] * name.endswith("1.png"))
    omission_ids = [notice.omission for notice in workspace.grade_exam().notices]
    with closing(Shelf(workspace.exam_directory, workers=1)) as registry:
        client = create_app(registry, grader_name="Uma").test_client()
        assert "Dismiss these 2 notices" in client.get("/exams/exam/").text
        assert client.get("/exams/exam/results").text.count("file names skip 2") == 2
        assert (
            client.post("/exams/exam/omissions/dismiss", data={"omission": omission_ids}).status_code == 303
        )
        assert "Notice dismissed" in client.get("/exams/exam/history").text
    assert workspace.grade_exam().finished == 2
