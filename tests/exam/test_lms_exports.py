import openpyxl
import pytest

import inkgrade
from inkgrade.errors import InkgradeError

ROSTER = "roll,name,email\n1,Asha Rao,asha@example.org\n2,Ravi Kumar,ravi@example.org\n3,Bilal Khan,\n"
HEADER = "Identifier,Full name,ID number,Email address,Grade,Grade can be changed,Feedback comments"


def grade_typed_answers(workspace, roster=ROSTER, students=("1", "2", "3")):
    """The three students get 1, 2 and 3 marks."""
    first, second, third = students
    workspace.write_typed_answers(f"{first},1,B", f"{second},2,100", f"{third},1,B", f"{third},2,100")
    workspace.grade_exam(roster=workspace.write_file("class.csv", roster))


def export_worksheet(workspace, *rows, header=HEADER):
    lines = [header, *(f"Participant {number},{row}" for number, row in enumerate(rows))]
    worksheet = workspace.write_file("Grades.csv", "\n".join(lines))
    result = inkgrade.export_exam(workspace.exam_directory, "moodle", worksheet=worksheet)
    return workspace.read_table("moodle.csv"), " ".join(result.notes)


def export_canvas_rows(workspace):
    inkgrade.export_exam(workspace.exam_directory, "canvas")
    return [list(row.values()) for row in workspace.read_table("canvas.csv")[1:]]


@pytest.mark.parametrize(
    ("identifiers", "expected_grade"),
    [
        ("Asha Rao,0001,asha@example.org", "1"),
        ("Asha Rao,S-2024-88,ASHA@example.org", "1"),
        ("Asha Sharma,,asha@example.org", "1"),
        ("B. Khan,3,bilal@example.org", "3"),
        ("بلال خان,3,", "3"),
        ("Ravi Kumar,0001,ravi@example.org", ""),
        ("Asha Rao,1,other@example.org", ""),
        ("Dawud Jan,3,", ""),
        ("Imran Khan,3,", ""),
        ("Bilal Khan,77,", ""),
    ],
)
def test_a_moodle_row_is_filled_only_if_no_identifier_contradicts(workspace, identifiers, expected_grade):
    grade_typed_answers(workspace)
    [row], notes = export_worksheet(workspace, f"{identifiers},,Yes,")
    assert row["Grade"] == expected_grade
    assert ("do not all fit one student" in notes) == (not expected_grade)


def test_moodle_cells_are_unchanged_and_locked_rows_are_named(workspace):
    grade_typed_answers(workspace)
    rows, notes = export_worksheet(workspace, "Asha Rao,1,,,Yes,- Revise chapter 2", "Ravi Kumar,2,,9.00,No,")
    assert [(row["Grade"], row["Feedback comments"]) for row in rows] == [
        ("1", "- Revise chapter 2"),
        ("9.00", ""),
    ]
    assert "left unchanged: Ravi Kumar." in notes


def test_a_translated_worksheet_gets_advice_for_both_steps(workspace):
    grade_typed_answers(workspace)
    with pytest.raises(InkgradeError, match=r"language to English.*when you upload"):
        export_worksheet(workspace, "Asha Rao,", header="Identifiant,Nom complet,Note")


@pytest.mark.parametrize(
    ("roster", "expected_identifiers"),
    [
        (
            "Student,ID,Section\n  Points Possible,,\nAsha,1,7A\nRavi,2,7A\nAsha,3,7B\nUma,4,7B",
            [["Asha", "1", ""], ["Ravi", "2", ""], ["Asha", "3", ""]],
        ),
        (
            "Student,ID,SIS User ID,SIS Login ID,Section\nAsha,901,1,,7A\nRavi,2,,,7A\nAsha,903,3,,7B",
            [["Asha", "901", "1"], ["Ravi", "2", ""], ["Asha", "903", "3"]],
        ),
        (
            "id,name\n1,Asha\n2,Ravi\n3,Asha",
            [["Asha (1)", "", "1"], ["Ravi", "", "2"], ["Asha (3)", "", "3"]],
        ),
    ],
)
def test_canvas_rows_cannot_be_matched_to_a_namesake(workspace, roster, expected_identifiers):
    grade_typed_answers(workspace, roster)
    assert [row[:3] for row in export_canvas_rows(workspace)] == expected_identifiers


@pytest.mark.parametrize(("title", "heading"), [("Final Grade 7", "Final-Grade 7"), ("ID", "ID exam")])
def test_the_canvas_heading_is_not_a_reserved_one(workspace, title, heading):
    workspace.exam_directory = workspace.root_directory / title
    grade_typed_answers(workspace)
    export_canvas_rows(workspace)
    assert workspace.read_table("canvas.csv")[1][heading] == "1"


def test_an_unconfirmed_student_gets_no_total(workspace):
    workspace.write_scan("IMG_1.png", "Roll No: 1", "1. B")
    workspace.grade_exam(roster=workspace.write_file("class.csv", ROSTER))
    assert export_canvas_rows(workspace) == []


def test_a_roster_with_lost_names_is_rejected_by_row(workspace):
    with pytest.raises(InkgradeError, match=r"class\.csv: rows 2, 4 have question marks"):
        grade_typed_answers(workspace, "roll,name\n1,????\n2,Ravi\n3,???")


def test_a_noncharacter_does_not_corrupt_the_workbook(workspace):
    workspace.write_typed_answers("as\uffffha,1,B")
    workspace.grade_exam()
    assert openpyxl.load_workbook(workspace.exam_directory / "marks.xlsx").active["A2"].value == "asha"
