"""No command replaces a file that inkgrade did not write, or that changed since it was written."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import psutil
import pytest

import inkgrade
from inkgrade.common.file_systems import is_network_share
from inkgrade.errors import InkgradeError
from inkgrade.exam import checks, decisions, review
from inkgrade.exam.store import open_exam
from inkgrade.training import html_reports

FORMAT_3 = Path(__file__).with_name("fixtures") / "format-3"


@pytest.fixture
def exam_directory(workspace):
    workspace.write_scan("asha.png", "1. B", "2. 100")
    workspace.grade_exam()
    return workspace.exam_directory


def read_files(directory):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in directory.rglob("*") if path.is_file()
    }


def list_kept_names(directory):
    return sorted(path.name for path in directory.glob("*-kept*"))


def type_into_workbook(path):
    workbook = openpyxl.load_workbook(path)
    workbook.active["B2"] = 0.25
    workbook.save(path)


def test_a_new_exam_refuses_a_directory_with_the_teachers_table(workspace):
    workspace.write_scan("asha.png", "1. B")
    workspace.exam_directory.mkdir()
    (workspace.exam_directory / "marks.csv").write_text("name,test 1\nasha,78\n")
    before = read_files(workspace.exam_directory)
    with pytest.raises(InkgradeError, match=r"marks\.csv"):
        workspace.grade_exam()
    assert read_files(workspace.exam_directory) == before


def test_edited_tables_are_kept_and_listed_until_imported(workspace, exam_directory):
    typed_marks = "student,question,marks\nasha,1,0\n"
    (exam_directory / "answers.csv").write_text(typed_marks)
    type_into_workbook(exam_directory / "marks.xlsx")
    notes = inkgrade.export_exam(exam_directory).notes
    assert "answers-kept.csv" in notes[0] and "marks-kept.xlsx" in notes[1]
    assert (exam_directory / "answers-kept.csv").read_text() == typed_marks
    assert openpyxl.load_workbook(exam_directory / "marks-kept.xlsx").active["B2"].value == 0.25
    assert [notice.message for notice in checks.notices(workspace.open_exam())] == list(notes)

    type_into_workbook(exam_directory / "marks.xlsx")
    summary = workspace.grade_exam(exam_directory / "answers-kept.csv")
    assert workspace.read_marks()["asha"][0] == "0"
    assert list_kept_names(exam_directory) == ["answers-kept.csv", "marks-kept-2.xlsx", "marks-kept.xlsx"]
    assert ["marks-kept" in notice.message for notice in summary.notices] == [True, True]


@pytest.mark.parametrize("export_format", ["csv", "xlsx", "canvas", "pdf"])
def test_an_export_replaces_only_its_own_unedited_file(workspace, exam_directory, tmp_path, export_format):
    def export_file():
        result = inkgrade.export_exam(exam_directory, export_format, out=tmp_path / "out" / "term")
        return result.files[0], " ".join(result.notes)

    path, _ = export_file()
    before = read_files(tmp_path / "out")
    export_file()
    assert read_files(tmp_path / "out") == before

    workspace.write_scan("asha.png", "1. A", "2. 100")
    workspace.grade_exam()
    assert "kept" not in export_file()[1] and read_files(tmp_path / "out") != before

    path.write_bytes(b"PK\x03\x04 the teacher's own")
    assert "-kept" in export_file()[1]
    assert path.with_stem(f"{path.stem}-kept").read_bytes() == b"PK\x03\x04 the teacher's own"


@pytest.mark.parametrize(
    "name", ["exam.sqlite", "exam.sqlite-wal", "originals/../exam.sqlite", "originals/a.png", "markers.json"]
)
def test_an_export_refuses_the_exams_storage(exam_directory, name):
    before = read_files(exam_directory)
    with pytest.raises(InkgradeError, match="storage"):
        inkgrade.export_exam(exam_directory, "csv", out=exam_directory / name)
    assert read_files(exam_directory) == before


def test_an_upgrade_keeps_only_the_tables_that_were_edited(workspace, tmp_path):
    unedited, edited = (shutil.copytree(FORMAT_3, tmp_path / name) for name in ("unedited", "edited"))
    key = workspace.write_file("other-key.csv", "question,type,marks,answer\n1,choice,1,C\n")
    with open_exam(unedited) as exam:
        answer = review.question_answers(exam, "2")[0]
        decisions.decide(exam, answer.id, 0.5, answer.version)
    inkgrade.grade(key, out=unedited)
    assert list_kept_names(unedited) == [] and not (unedited / ".upgrade").exists()

    (edited / "marks.csv").write_bytes((edited / "marks.csv").read_bytes().replace(b",1,", b",0,", 1))
    for name in ("asha-marked.pdf", "ravi-marked.pdf"):
        (edited / "marked").mkdir(exist_ok=True)
        (edited / "marked" / name).write_bytes(b"%PDF earlier")
    notes = inkgrade.export_exam(edited, "pdf").notes
    assert list_kept_names(edited) == ["marks-kept.csv"]
    assert sum("before-upgrade" in note for note in notes) == 1
    assert (edited / "before-upgrade" / "asha-marked.pdf").read_bytes() == b"%PDF earlier"


@pytest.mark.parametrize("export_format", ["xlsx", "pdf"])
def test_a_read_only_exam_is_exported_and_unchanged(tmp_path, monkeypatch, export_format):
    directory = shutil.copytree(FORMAT_3, tmp_path / "archive")
    before, access = read_files(directory), os.access
    # File modes do not restrict root, as which CI runs.
    monkeypatch.setattr(os, "access", lambda path, mode: path != directory and access(path, mode))
    with pytest.raises(InkgradeError, match="read-only"):
        inkgrade.export_exam(directory, export_format)
    assert inkgrade.export_exam(directory, export_format, out=tmp_path / "out").files[0].stat().st_size
    assert read_files(directory) == before


@pytest.mark.skipif(os.name == "nt", reason="Windows shares are recognized by their path")
def test_an_exam_on_a_network_share_can_only_be_exported(workspace, exam_directory, tmp_path, monkeypatch):
    share = tmp_path / "share"
    directory = shutil.copytree(exam_directory, share / "exam")
    mounts = {"/": "ext4", str(share): "cifs", str(share / "usb"): "vfat"}
    partitions = [SimpleNamespace(mountpoint=path, fstype=name) for path, name in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: partitions)
    assert not is_network_share(share / "usb" / "exam") and not is_network_share(tmp_path / "shared")
    with pytest.raises(InkgradeError, match="network share"):
        inkgrade.grade(workspace.write_file("k.csv", "question,type,marks\n1,manual,1\n"), out=directory)
    [path] = inkgrade.export_exam(directory, "csv", out=tmp_path / "register.csv").files
    assert path.read_bytes() == (exam_directory / "marks.csv").read_bytes()


def test_an_html_report_replaces_only_an_unedited_report(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("notes")
    for _ in range(2):
        html_reports.write_html_report("page.html", path, name="a")
    assert [kept.read_text() for kept in tmp_path.glob("*-kept*")] == ["notes"]
    path.write_bytes(b"<!-- checked -->" + path.read_bytes())
    html_reports.write_html_report("page.html", path, name="a")
    assert list_kept_names(tmp_path) == ["report-kept-2.html", "report-kept.html"]
