import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from inkgrade.errors import InkgradeError
from inkgrade.exam.decisions import decide
from inkgrade.exam.pages import flagged_pages, pages
from inkgrade.extraction.bundles import PageHeader, split_bundle
from inkgrade.extraction.student_names import infer_students
from inkgrade.scans.files import Scan


def run_command(*arguments):
    command = [sys.executable, "-m", "inkgrade", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def list_notice_kinds(summary):
    return sorted(notice.kind for notice in summary.notices)


def test_zero_blank_pending_and_absent_stay_distinct(workspace):
    workspace.write_scan("asha.png", "1. B", "2. 50")
    workspace.write_scan("ravi.png", "1. A", "3. a leaf")
    summary = workspace.grade_exam(
        roster=workspace.write_file("class.csv", "Roll No;Name\n001;Asha\n002;Ravi\n003;Uma\n")
    )
    assert workspace.read_marks() == {
        "003": ["AB", "AB", "AB", "AB", "", "0", "003", "Uma"],
        "asha": ["1", "0", "-", "-", "1", "0", "001", "Asha"],
        "ravi": ["0", "-", "", "-", "", "1", "002", "Ravi"],
    }
    assert [workspace.get_answer_row("ravi", "3")[name] for name in ("status", "marks", "max")] == [
        "review",
        "",
        "5",
    ]
    assert workspace.get_answer_row("003", "1")["status"] == "absent"
    assert (summary.booklets, summary.pages, summary.to_review, list_notice_kinds(summary)) == (
        2,
        2,
        1,
        ["absent"],
    )


def test_running_again_reads_only_new_pages(workspace):
    workspace.write_scan("asha_1.png", "1. B")
    workspace.write_scan("asha_3.png", "2. 100")
    workspace.grade_exam()
    workspace.write_scan("asha_2.png", "3. a leaf")
    workspace.write_scan("ravi.png", "1. C")
    assert workspace.grade_exam().pages == workspace.grade_exam().pages == workspace.read_page_count == 4
    assert [page.file for page in pages(workspace.open_exam(), 1)] == [
        "asha_1.png",
        "asha_2.png",
        "asha_3.png",
    ]


def test_another_language_reads_the_given_files_again_once(workspace):
    asha = workspace.write_scan("asha.png", "1. B")
    workspace.write_scan("ravi.png", "1. B")
    workspace.grade_exam(lang="en")
    for _ in range(2):
        assert workspace.grade_exam(asha, lang="te").finished == 2
    workspace.grade_exam()
    assert workspace.read_page_count == 3


def test_the_key_and_the_exam_may_be_among_the_inputs(workspace):
    workspace.write_scan("asha.png", "1. B")
    for _ in range(2):
        summary = workspace.grade_exam(workspace.root_directory)
        assert (summary.pages, summary.failures) == (1, ())


def test_a_rescan_keeps_both_files_and_flags_only_the_affected_marks(workspace):
    workspace.write_scan("asha_1.png", "3. a leaf")
    workspace.write_scan("asha_2.png", "4. it dries")
    workspace.grade_exam()
    for question in "34":
        answer = workspace.get_answer("asha", question)
        decide(workspace.open_exam(), answer.id, 1, answer.version)
    workspace.write_scan("asha_1.png", "3. a whole leaf")
    assert list_notice_kinds(workspace.grade_exam()) == ["flagged", "rescan"]
    changed, unchanged = workspace.get_answer("asha", "3"), workspace.get_answer("asha", "4")
    assert (changed.marks, changed.due, changed.text, unchanged.due) == (1, True, "a whole leaf", False)
    assert len(list((workspace.exam_directory / "originals").iterdir())) == 3


@pytest.mark.parametrize("failed_item", ["file", "page"])
def test_a_failed_input_never_causes_a_blank(workspace, failed_item):
    workspace.write_scan("asha_1.png", "1. B")
    workspace.write_scan("asha_2.png", "UNREADABLE") if failed_item == "page" else workspace.write_file(
        "in/asha_2.png", "truncated"
    )
    assert "asha_2.png" in workspace.grade_exam().failures[0]
    assert len(workspace.grade_exam().failures) == 1
    assert workspace.read_marks() == {"asha": ["1", "", "", "", "", "3"]}
    workspace.write_scan("asha_2.png", "2. 100")
    assert workspace.grade_exam().failures == ()
    assert workspace.read_marks() == {"asha": ["1", "2", "-", "-", "3", "0"]}


def test_an_unassigned_page_prevents_blanks(workspace):
    workspace.write_scan("asha.png", "1. B")
    workspace.write_scan("IMG_0412.png", "2. 100")
    assert list_notice_kinds(workspace.grade_exam()) == ["loose pages"]
    assert workspace.read_marks() == {"asha": ["1", "", "", "", "", "3"]}


def test_a_bundle_is_split_at_covers_and_matched_by_roll_number(workspace):
    for number, lines in enumerate([("Roll No: 7", "1. B"), ("2. 100",), ("Roll No: 8", "1. A"), ("2. 5",)]):
        workspace.write_scan(f"IMG_{number:04}.png", *lines)
    summary = workspace.grade_exam(
        roster=workspace.write_file("class.csv", "roll,name\n007,Asha\n008,Ravi\n")
    )
    assert {student: row[:2] for student, row in workspace.read_marks().items()} == {
        "007": ["1", "2"],
        "008": ["0", "0"],
    }
    assert list_notice_kinds(summary) == ["unconfirmed", "unconfirmed"]


def test_a_later_split_rereads_no_page(workspace):
    for number, line in enumerate(["1. B", "2. 100", "1. A", "2. 5"], 1):
        workspace.write_scan(f"class_{number}.png", line)
    assert workspace.grade_exam().booklets == 1
    assert workspace.grade_exam(split=2).booklets == workspace.grade_exam().booklets == 2
    assert [row[:2] for row in workspace.read_marks().values()] == [["1", "2"], ["0", "0"]]
    assert workspace.read_page_count == 4


def test_a_missing_page_does_not_shift_later_booklets():
    cover, page = PageHeader(is_cover=True), PageHeader()
    parts = split_bundle([cover, page, page, cover, page, cover, page, page], 3)
    assert [(part.pages, bool(part.doubt)) for part in parts] == [
        (range(3), False), (range(3, 5), True), (range(5, 8), False),
    ]  # fmt: skip
    assert split_bundle([page] * 8, 3) == []


@pytest.mark.parametrize(
    ("names", "students"),
    [
        ("asha_1.jpg asha_2.jpg ravi-p1.jpg", ["asha", "asha", "ravi"]),
        ("IMG_0412.jpg scan1.png 1.jpg", [None, None, None]),
        ("asha/IMG_1.jpg asha/IMG_2.jpg Student_3.pdf", ["asha", "asha", "Student_3"]),
        ("7A/asha.pdf 7B/asha.pdf", ["7A/asha", "7B/asha"]),
        ("Student_1.jpg Student_2.jpg అనిత_1.jpg", ["Student_1", "Student_2", "అనిత"]),
    ],
)
def test_students_are_inferred_from_file_names(names, students):
    assert (
        infer_students([Scan(Path("in", name), name=name) for name in names.split()], lambda _: False)
        == students
    )


def test_zip_entries_stay_inside_the_exam(workspace):
    with zipfile.ZipFile(workspace.root_directory / "class.zip", "w") as archive:
        archive.write(workspace.write_scan("asha.png", "1. B"), "x.png")
        archive.writestr("../../ravi/1.png", (workspace.input_directory / "asha.png").read_bytes())
    assert workspace.grade_exam(workspace.root_directory / "class.zip").pages == 2
    assert {path.parent for path in workspace.root_directory.rglob("*.png")} == {
        workspace.input_directory,
        workspace.exam_directory / "originals",
    }


def test_the_better_of_two_typed_attempts_counts(workspace):
    workspace.write_typed_answers("asha,1.0,A", "asha,Q1,B")
    workspace.grade_exam()
    assert [workspace.get_answer_row("asha", "1")[name] for name in ("text", "marks")] == ["B", "1"]


def test_an_invalid_row_rejects_its_table_and_is_named(workspace):
    workspace.write_typed_answers(
        "asha,1,B,", "asha,9,x,", "asha,3,,6", header="student,question,answer,marks"
    )
    summary = workspace.grade_exam()
    assert summary.booklets == 0
    assert "Row 3" in summary.failures[0]
    assert "Row 4" in summary.failures[0]


def test_a_table_gives_marks_for_scans_and_corrects_only_imported_marks(workspace):
    workspace.write_scan("asha.png", "3. a leaf", "4. it dries")
    workspace.write_typed_answers("Asha,3,1½", "Asha,4,1", header="Student,Question,Marks")
    workspace.grade_exam()
    assert workspace.read_marks()["asha"] == ["-", "-", "1.5", "1", "2.5", "0"]
    answer = workspace.get_answer("asha", "4")
    assert (answer.text, answer.due) == ("it dries", False)
    decide(workspace.open_exam(), answer.id, 2, answer.version, "Uma")
    workspace.write_typed_answers("Asha,3,4", "Asha,4,0.5", header="Student,Question,Marks")
    workspace.grade_exam()
    assert workspace.read_marks()["asha"] == ["-", "-", "4", "2", "6", "0"]
    assert workspace.get_answer("asha", "4").doubts == ("typed.csv gives this answer 0.5.",)


def test_marks_may_be_imported_before_the_scans(workspace):
    workspace.write_typed_answers("asha,3,4", header="student,question,marks")
    workspace.grade_exam()
    assert workspace.read_marks()["asha"] == ["", "", "4", "", "", "3"]
    workspace.write_scan("asha.png", "3. a leaf")
    assert workspace.grade_exam().to_review == 0


def test_an_edited_answers_csv_confirms_only_what_was_filled_in(workspace):
    workspace.write_typed_answers("asha,1,B", "asha,3,a leaf")
    workspace.grade_exam()
    text = (workspace.exam_directory / "answers.csv").read_text("utf-8").replace(",,5,review", ",0,5,review")
    assert workspace.grade_exam(workspace.write_file("edited.csv", text)).statuses == {
        "auto": 1,
        "blank": 2,
        "confirmed": 1,
    }


def test_answers_csv_with_page_numbers_can_be_imported(workspace):
    workspace.write_scan("asha_1.png", "1. B")
    workspace.write_scan("asha_2.png", "3. a leaf")
    workspace.grade_exam(roster=workspace.write_file("class.csv", "roll,name\n007,Asha\n008,Ravi\n"))
    text = (workspace.exam_directory / "answers.csv").read_text("utf-8").replace(",,5,review", ",4,5,review")
    summary = workspace.grade_exam(workspace.write_file("edited.csv", text))
    assert (summary.failures, summary.booklets, summary.to_review) == ((), 1, 0)
    row = workspace.get_answer_row("asha", "3")
    assert (row["text"], row["marks"], row["status"], row["pages"]) == ("a leaf", "4", "confirmed", "2")


def test_exit_codes(workspace):
    workspace.write_typed_answers("asha,1,B")
    invalid_key_run = run_command(
        "grade",
        workspace.write_file("bad.csv", "question,type,marks\n1,manual,x\n"),
        workspace.input_directory,
        "-o",
        workspace.exam_directory,
    )
    assert (invalid_key_run.returncode, workspace.exam_directory.exists()) == (2, False)
    assert "row 2, column 'marks'" in invalid_key_run.stderr
    workspace.write_file("in/ravi.pdf", "%PDF-truncated")
    partial_run = run_command(
        "grade", workspace.key_path, workspace.input_directory, "-o", workspace.exam_directory
    )
    assert (partial_run.returncode, list(workspace.read_marks())) == (3, ["asha"])
    assert partial_run.stderr.count("ravi.pdf") == 1
    assert partial_run.stdout.startswith("1 booklet, 0 pages.")
    export_run = run_command("export", workspace.exam_directory, "--to", "csv")
    assert (export_run.returncode, export_run.stdout.strip()) == (
        0,
        str(workspace.exam_directory / "marks.csv"),
    )


def test_an_empty_input_creates_no_exam(workspace):
    with pytest.raises(InkgradeError, match="no files"):
        workspace.grade_exam()
    assert not workspace.exam_directory.exists()


def test_a_blurred_page_prevents_blanks(workspace, monkeypatch):
    monkeypatch.setattr(
        "inkgrade.reading.executors.jobs.read_page",
        lambda *args, **kwargs: replace(workspace.read_page(*args, **kwargs), blurred=True),
    )
    workspace.write_scan("asha.png", "1. B")
    workspace.grade_exam()
    assert [workspace.get_answer_row("asha", question)["status"] for question in "12"] == ["auto", "review"]
    assert "too blurred" in workspace.get_answer("asha", "2").doubts[-1]
    assert [page.flags for page in flagged_pages(workspace.open_exam())] == [("hard to read",)]
