"""Faults injected into intake, storage, bundle splitting, roster matching and export."""

import os
import sys
from contextlib import closing

import pytest

import inkgrade
from inkgrade.cli.main import main
from inkgrade.document import Page
from inkgrade.exam import arrange, outlines, pages
from inkgrade.exam.booklets import find_booklet
from inkgrade.exam.ingestion import scans, typed_students
from inkgrade.exam.pipeline import has_work, process
from inkgrade.exam.roster import Roster
from inkgrade.exam.shelf import Shelf
from inkgrade.exam.stages import bundle_splitting
from inkgrade.exam.store import StorageError
from inkgrade.export import marked_pdf
from inkgrade.messages import translate_message
from inkgrade.scans import files
from inkgrade.scans import pages as scan_pages
from inkgrade.web.app import create_app

ASHA_MARKS = ["1", "2", "-", "-", "3", "0"]


@pytest.fixture
def inject_fault():
    """Yield a function that makes `owner.name` raise when `condition` holds, and returns its remover."""
    with pytest.MonkeyPatch.context() as patch:

        def inject(owner, name, condition=lambda *args: True, error=None):
            original = getattr(owner, name)

            def call_or_raise(*args, **kwargs):
                if condition(*args):
                    raise error or RecursionError("injected")
                return original(*args, **kwargs)

            patch.setattr(owner, name, call_or_raise)
            return patch.undo

        yield inject


@pytest.fixture
def class_scans(workspace):
    workspace.write_scan("asha.png", "1. B", "2. 100")
    workspace.write_scan("ravi_1.png", "1. A")
    workspace.write_scan("ravi_2.png", "2. 100")


@pytest.fixture
def bundle_scans(workspace):
    for number, lines in enumerate([("Roll No: 7", "1. B"), ("2. 100",), ("Roll No: 8", "1. A"), ("2. 5",)]):
        workspace.write_scan(f"IMG_{number:04}.png", *lines)


def assert_contained(workspace, summary, name):
    """Check that `summary` has one failure, which names `name`, and that the exam remains usable."""
    [failure] = summary.failures
    assert name in failure
    assert "RecursionError: injected" in failure
    assert translate_message(failure, "te") != failure
    assert failure in [notice.message for notice in summary.notices]
    assert not has_work(workspace.open_exam())
    assert inkgrade.export_exam(workspace.exam_directory, "csv").failures == ()
    with closing(Shelf(workspace.exam_directory, workers=1)) as registry:
        client = create_app(registry, grader_name="Uma").test_client()
        for screen in ("", "pages", "results", "review", "booklets/1", "booklets/2"):
            response = client.get(f"/exams/{workspace.exam_directory.name}/{screen}", follow_redirects=True)
            assert response.status_code == 200 or (screen, summary.booklets) == ("booklets/2", 1)
            assert screen or "RecursionError: injected" in response.text


@pytest.mark.parametrize("stage", ["copy", "count", "register", "store reading"])
def test_a_failed_scan_affects_one_student_and_is_retried(workspace, class_scans, inject_fault, stage):

    fault = {
        "copy": (files.Scan, "read_bytes", lambda scan: scan.name == "ravi_2.png"),
        "count": (scan_pages, "count_pages", lambda scan: "ravi_2" in scan.source),
        "register": (scans, "place_pages", lambda exam, page_ids, *args: page_ids == [3]),
        "store reading": (Page, "to_dict", lambda page: page.source == "ravi_2.png"),
    }[stage]
    remove_fault = inject_fault(*fault)
    for _ in range(2):
        assert_contained(workspace, workspace.grade_exam(), "ravi_2.png")
        assert workspace.read_marks() == {"asha": ASHA_MARKS, "ravi": ["0", "", "", "", "", "3"]}
    remove_fault()
    summary = workspace.grade_exam()
    assert (summary.failures, summary.notices, summary.pages) == ((), (), 3)
    assert workspace.read_marks()["ravi"] == ["0", "2", "-", "-", "2", "0"]


def test_a_failed_scan_without_a_student_is_listed(workspace):
    workspace.write_file("in/IMG_0001.png", "truncated")
    summary = workspace.grade_exam()
    assert [notice.kind for notice in summary.notices] == ["file"]
    assert "IMG_0001.png" in summary.failures[0]


@pytest.mark.skipif(sys.platform != "linux", reason="Other file systems require Unicode names.")
def test_a_file_name_that_is_not_utf_8_is_graded(workspace):
    workspace.write_scan(os.fsdecode(b"ren\xe9.png"), "1. B", "2. 100")
    assert workspace.grade_exam().failures == ()
    assert list(workspace.read_marks().values()) == [ASHA_MARKS]


def test_a_failed_table_is_rolled_back(workspace, inject_fault):

    workspace.write_scan("asha.png", "1. B", "2. 100")
    workspace.write_typed_answers("asha,3,4", "ravi,3,5", header="student,question,marks")
    inject_fault(typed_students, "create_booklet")
    assert_contained(workspace, workspace.grade_exam(), "typed.csv")
    assert workspace.read_marks() == {"asha": ["1", "2", "", "", "", "2"]}  # the table may hold her answers


def test_a_storage_error_stops_the_run_and_fails_no_page(workspace, class_scans, inject_fault):
    remove_fault = inject_fault(Page, "to_dict", error=OSError(28, "No space left on device"))
    with pytest.raises(StorageError, match="No space left"):
        workspace.grade_exam()
    remove_fault()
    exam = workspace.open_exam()
    process(exam)
    assert pages.flagged_pages(exam) == []


def test_a_failed_page_header_affects_one_booklet(workspace, bundle_scans, inject_fault):

    inject_fault(bundle_splitting, "parse_page_header", lambda page: page.text == "2. 5")
    assert_contained(workspace, workspace.grade_exam(), "IMG_0003.png")
    assert workspace.read_marks() == {"7": ASHA_MARKS, "8": ["0", "", "", "", "", "3"]}
    exam = workspace.open_exam()
    assert [page.size for page in outlines.outlined_pages(exam, find_booklet(exam, "8"))] == [
        (400, 600),
        None,
    ]


def test_a_failed_split_is_rolled_back_and_can_be_repeated(workspace, bundle_scans, inject_fault):

    workspace.write_scan("asha.png", "1. B", "2. 100")
    remove_fault = inject_fault(bundle_splitting, "create_booklet", lambda *args: args[2] == "8")
    for _ in range(2):
        assert_contained(workspace, workspace.grade_exam(), "IMG_0000.png")
        assert workspace.read_marks() == {"asha": ["1", "2", "", "", "", "2"]}
    remove_fault()
    arrange.split_loose_pages(workspace.open_exam(), "cover")
    assert workspace.grade_exam().failures == ()
    assert (list(workspace.read_marks()), workspace.read_page_count) == (["7", "8", "asha"], 5)


def test_a_failed_roster_match_lasts_until_the_student_is_confirmed(workspace, bundle_scans, inject_fault):
    roster_path = workspace.write_file("class.csv", "roll,name\n007,Asha\n008,Ravi\n")
    inject_fault(Roster, "find_by_written_roll", lambda roster, roll: roll == "8")
    assert_contained(workspace, workspace.grade_exam(roster=roster_path), "8: ")
    assert workspace.read_marks()["007"][:6] == ASHA_MARKS
    assert [workspace.get_answer_row("8", question)["status"] for question in "234"] == ["review"] * 3
    exam = workspace.open_exam()
    arrange.name_student(exam, find_booklet(exam, "8"), "008")
    summary = workspace.grade_exam()
    assert (summary.failures, summary.finished) == ((), 2)


def test_a_failed_pdf_is_replaced_by_a_note_and_the_others_are_written(workspace, class_scans, inject_fault):

    workspace.grade_exam()
    inkgrade.export_exam(workspace.exam_directory, "pdf")
    remove_fault = inject_fault(
        marked_pdf, "write_marked_pdf", lambda path, title, student, *args: student == "asha"
    )
    result = inkgrade.export_exam(workspace.exam_directory, "pdf")
    assert [path.name for path in result.files] == ["asha-failed.txt", "ravi-marked.pdf"]
    assert sorted((workspace.exam_directory / "marked").iterdir()) == list(result.files)
    assert result.failures == (result.files[0].read_text("utf-8").strip(),)
    assert result.failures[0].startswith("asha: ")
    remove_fault()
    assert inkgrade.export_exam(workspace.exam_directory, "pdf").failures == ()
    assert sorted(path.name for path in (workspace.exam_directory / "marked").iterdir()) == [
        "asha-marked.pdf",
        "ravi-marked.pdf",
    ]


def loop_forever(*args):
    while True:
        pass


@pytest.mark.parametrize(
    ("function", "time_limit"),
    [
        ("scans.pages.count_pages", "ingestion.copied_scans.MAX_PAGE_COUNT_SECONDS"),
        ("exam.stages.bundle_splitting.parse_page_header", "stages.bundle_splitting.MAX_STEP_SECONDS"),
        ("exam.stages.bundle_splitting.split_bundle", "stages.bundle_splitting.MAX_STEP_SECONDS"),
    ],
)
def test_an_endless_step_is_interrupted(workspace, monkeypatch, function, time_limit):
    workspace.write_scan("asha.png", "1. B", "2. 100")
    workspace.grade_exam()
    workspace.write_scan("IMG_0001.png", "Roll No: 7", "1. B")
    monkeypatch.setattr(f"inkgrade.{function}", loop_forever)
    monkeypatch.setattr(f"inkgrade.exam.{time_limit}", 0.1)
    [failure] = workspace.grade_exam().failures
    assert failure.startswith("IMG_0001.png")
    assert "TimeoutError" in failure
    assert workspace.read_marks()["asha"][:2] == ["1", "2"]


def test_an_endless_pdf_gives_exit_status_3(workspace, monkeypatch, capsys):
    workspace.write_scan("asha.png", "1. B")
    workspace.grade_exam()
    monkeypatch.setattr(marked_pdf, "write_marked_pdf", loop_forever)
    monkeypatch.setattr("inkgrade.exam.exports.MAX_PDF_SECONDS_PER_PAGE", 0.01)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # `main` would set it for all later tests
    monkeypatch.setattr(sys, "argv", ["inkgrade", "export", str(workspace.exam_directory), "--to", "pdf"])
    with pytest.raises(SystemExit) as exit_info:
        main()
    assert exit_info.value.code == 3
    assert "asha: the marked booklet could not be written (TimeoutError" in capsys.readouterr().err
