"""Tables of typed answers never merge or overwrite students who share a name or roll number."""

import pytest


def read_totals(workspace):
    return {row["student"]: row["total"] for row in workspace.read_table("marks.csv")}


def write_table(workspace, name, *rows, header="student,question,answer"):
    (workspace.root_directory / name).parent.mkdir(exist_ok=True)
    return workspace.write_file(name, "\n".join([header, *rows]))


@pytest.mark.parametrize("column", ["roll", "Hall ticket no", "class", "id"])
def test_namesakes_in_one_table_get_a_booklet_each(workspace, column):
    header = f"{column},student,question,answer"
    workspace.write_typed_answers(
        "11,Sai,1,B", ",Sai,2,5", "27,Sai,1,A", "027,sai,2,100", "3,Uma,1,B", header=header
    )
    assert workspace.grade_exam().notices == ()
    assert read_totals(workspace) == {"Sai (11)": "1", "Sai (27)": "2", "Uma": "1"}
    workspace.grade_exam(write_table(workspace, "late.csv", "27,Sai,1,B", header=header))
    assert read_totals(workspace) == {"Sai (11)": "1", "Sai (27)": "3", "Uma": "1"}
    [failure] = workspace.grade_exam(write_table(workspace, "vague.csv", "Sai,1,A")).failures
    assert "Row 2 names Sai, which fits more than one booklet (Sai (11), Sai (27))" in failure


def test_a_second_identifier_separates_students_across_tables(workspace):
    header = "student,roll,question,answer"
    write_table(workspace, "in/first.csv", "Sai,11,1,B", header=header)
    write_table(workspace, "in/second.csv", "Sai,27,2,100", header=header)
    workspace.grade_exam()
    assert read_totals(workspace) == {"Sai": "1", "Sai (27)": "2"}


def test_the_roll_column_selects_the_roster_member(workspace):
    workspace.write_typed_answers("Sai,27,1,B", header="student,roll,question,answer")
    workspace.grade_exam(roster=workspace.write_file("class.csv", "roll,name\n11,Sai\n27,Sai"))
    assert {row["roll"]: row["total"] for row in workspace.read_table("marks.csv")} == {"11": "", "27": "1"}


def test_a_mistyped_identifier_is_rejected_by_row(workspace):
    workspace.write_typed_answers("11,Sai,1,B", "17,Sai,2,100", header="roll,student,question,answer")
    assert "Rows 2 and 3 both name Sai" in workspace.grade_exam().failures[0]


def test_row_numbers_are_no_identifier(workspace):
    workspace.write_typed_answers("1,Sai,1,B", "2,Sai,2,100", header="id,student,question,answer")
    workspace.grade_exam()
    assert read_totals(workspace) == {"Sai": "3"}


@pytest.mark.parametrize("names", [("boys.csv", "girls.csv"), ("7A/typed.csv", "7B/typed.csv")])
@pytest.mark.parametrize("is_one_command", [True, False])
def test_another_class_does_not_overwrite_the_same_roll(workspace, names, is_one_command):
    first = write_table(workspace, names[0], "1,1,B", "1,2,100")
    second = write_table(workspace, names[1], "1,1,C", "1,2,5")
    if not is_one_command:
        workspace.grade_exam(first)
    for _ in range(2):
        [failure] = workspace.grade_exam(*([first] if is_one_command else []), second).failures
        assert "Rows 2, 3 would overwrite what" in failure
        assert workspace.get_answer_row("1", "2")["text"] == "100"


def test_parts_and_corrections_are_applied(workspace):
    write_table(workspace, "in/1a.csv", "asha,1,A")
    write_table(workspace, "in/1b.csv", "asha,2,100")
    assert workspace.grade_exam().failures == ()
    write_table(workspace, "in/recheck.csv", "asha,1,B", "asha,2,100")
    assert workspace.grade_exam().failures == ()
    assert read_totals(workspace) == {"asha": "3"}


def test_stray_punctuation_and_full_width_letters_make_no_second_student(workspace):
    workspace.write_typed_answers("Sai,1,B", "Sai.,2,100", "Ｓａｉ,3,")
    workspace.grade_exam()
    assert read_totals(workspace) == {"Sai": "3"}
