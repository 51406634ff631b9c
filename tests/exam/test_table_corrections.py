"""Giving a table again never reverts a correction that another table made."""

import pytest

from inkgrade.exam.history import history

HEADER = "student,question,answer,marks\n"


@pytest.fixture
def corrected_workspace(workspace):
    for directory_name, rows in (("7A", "asha,3,a leaf,2\nzoya,3,a twig,1"), ("7B", "ravi,3,a tree,3")):
        (workspace.input_directory / directory_name).mkdir()
        workspace.write_file(f"in/{directory_name}/marks.csv", HEADER + rows)
    workspace.grade_exam()
    workspace.grade_exam(workspace.write_file("recheck.csv", HEADER + "asha,3,a green leaf,5"))
    return workspace


def test_unchanged_tables_with_one_name_change_nothing(corrected_workspace):
    expected = history(corrected_workspace.open_exam())
    corrected_workspace.grade_exam()
    assert corrected_workspace.get_answer("asha", "3").marks == 5
    assert history(corrected_workspace.open_exam()) == expected


def test_an_edited_table_applies_only_its_edited_cells(corrected_workspace):
    for zoya_marks in (4, 1):  # the second edit restores the first version
        corrected_workspace.write_file(
            "in/7A/marks.csv", f"{HEADER}asha,3,a leaf,2\nzoya,3,a twig,{zoya_marks}"
        )
        corrected_workspace.grade_exam()
        asha, zoya = (corrected_workspace.get_answer(student, "3") for student in ("asha", "zoya"))
        assert (asha.text, asha.marks, zoya.marks) == ("a green leaf", 5, zoya_marks)
