import openpyxl
import pypdfium2
import pytest

import inkgrade
from inkgrade.errors import InkgradeError

WORKSHEET = """Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (grade)
Participant 91,Asha Rao,asha@school.example,No submission,,100.00,-
Participant 92,Ravi,ravi@school.example,No submission,,100.00,-
Participant 93,Uma,uma@school.example,No submission,12.00,100.00,-
Participant 94,Asha Rao,other@school.example,No submission,,100.00,-
"""


@pytest.fixture
def exam_directory(workspace):
    """Asha has 3 of 10, Ravi is pending and Uma is absent."""
    workspace.write_scan("007.png", "1. B", "2. 100")
    workspace.write_scan("008.png", "3. a leaf")
    roster = "roll,name,email\n007,Asha Rao,asha@school.example\n008,Ravi,\n009,Uma,\n"
    workspace.grade_exam(roster=workspace.write_file("class.csv", roster))
    return workspace.exam_directory


def extract_pdf_text(path):
    with pypdfium2.PdfDocument(path) as document:
        return [page.get_textpage().get_text_range() for page in document]


def test_the_register_has_numbers_as_numbers_and_rolls_as_text(exam_directory):
    [path] = inkgrade.export_exam(exam_directory, "xlsx").files
    rows = list(openpyxl.load_workbook(path).active.values)
    assert rows[1] == ("007", 1, 2, "-", "-", 3, 0, "007", "Asha Rao")
    assert rows[2][3:7] == (None, "-", None, 1)


def test_canvas_gets_rolls_as_sis_ids_and_no_pending_zero(workspace, exam_directory):
    inkgrade.export_exam(exam_directory, "canvas")
    assert [(row["ID"], row["SIS User ID"], row["exam"]) for row in workspace.read_table("canvas.csv")] == [
        ("", "", "10"), ("", "007", "3"),
    ]  # fmt: skip


def test_a_student_with_two_booklets_gets_no_mark_on_a_platform(workspace, exam_directory):
    workspace.write_scan("Asha Rao.png", "1. A")
    assert "duplicate" in [notice.kind for notice in workspace.grade_exam().notices]
    assert "more than one booklet" in inkgrade.export_exam(exam_directory, "canvas").notes[0]
    assert [row["exam"] for row in workspace.read_table("canvas.csv") if row["SIS User ID"] == "007"] == []


def test_the_moodle_worksheet_changes_only_in_finished_grades(workspace, exam_directory):
    with pytest.raises(InkgradeError, match="--worksheet"):
        inkgrade.export_exam(exam_directory, "moodle")
    result = inkgrade.export_exam(
        exam_directory, "moodle", worksheet=workspace.write_file("worksheet.csv", WORKSHEET)
    )
    assert result.files[0].read_text("utf-8-sig") == WORKSHEET.replace("submission,,", "submission,30,", 1)
    assert "scaled" in result.notes[0]


def test_a_marked_pdf_shows_reasons_beside_the_answers_but_no_proposal(workspace, exam_directory):
    asha, ravi = map(extract_pdf_text, inkgrade.export_exam(exam_directory, "pdf").files)
    assert "Total: 3 / 10" in asha[0]
    assert workspace.get_answer_row("007", "1")["reason"] in asha[1]
    assert "Total: pending" in ravi[0]
    assert ravi[1] == "Q3: pending"


def test_student_text_stays_text(workspace):
    workspace.write_typed_answers("=SUM(A1),3,@cmd <script> **x**", "../అనిత,3,اوبه ګرمېږي")
    workspace.grade_exam()
    assert workspace.get_answer_row("'=SUM(A1)", "3")["text"] == "'@cmd <script> **x**"
    cells = {
        cell.value: cell.data_type
        for cell in openpyxl.load_workbook(workspace.exam_directory / "marks.xlsx").active["A"]
    }
    assert cells["=SUM(A1)"] == "s"
    files = inkgrade.export_exam(workspace.exam_directory, "pdf").files
    assert {path.parent for path in files} == {workspace.exam_directory / "marked"}
    assert any("@cmd <script> **x**" in extract_pdf_text(path)[0] for path in files)
