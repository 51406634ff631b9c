import csv

import openpyxl
import pypdfium2
import pytest
from typer.testing import CliRunner

import inkgrade
from inkgrade.cli.main import app
from inkgrade.errors import InkgradeError
from inkgrade.exam import decisions
from inkgrade.exam.analysis.student_reports import build_student_reports
from inkgrade.marking.grade_boundaries import parse_grade_boundaries

KEY = """question,type,marks,prompt,answer,outcome
1,choice,1,Pick A) root B) leaf C) stem D) seed,B,CO1
2,number,3,Boiling point,100,"co 1, CO2"
3,choice,6,Pick one,A,CO2
"""
# Their totals are 10, 9, 7, 3, 1 and 0.
ANSWERS = {"a": "B 100 A", "b": "A 100 A", "c": "B 90 A", "d": "A 100 C", "e": "B 90 C", "f": "C"}


def grade_class(workspace, answers=ANSWERS, key=KEY, name="exam", roster=None):
    rows = [
        f"{student},{number},{text}"
        for student, texts in answers.items()
        for number, text in enumerate(texts.split(), 1)
    ]
    typed = workspace.write_file(f"{name}.csv", "\n".join(["student,question,answer", *rows]))
    roster_path = roster and workspace.write_file("roster.csv", roster)
    directory = workspace.root_directory / name
    inkgrade.grade(workspace.write_file("key.csv", key), typed, out=directory, roster=roster_path)
    return directory


def run_command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def read_pdf_pages(path):
    return [page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument(path)]


@pytest.mark.parametrize("text", ["A+ 80, B 35.5, F 0", "F; B=35.5%; A+: 80", "A+ 80-100\nB 35.5-79\nF 0-35"])
def test_boundary_notations(text):
    boundaries = parse_grade_boundaries(text)
    assert str(boundaries) == "A+ 80, B 35.5, F 0"
    grades = [boundaries.find_grade(total, 7) for total in (5.6, 5.59, 2.485, -1, None)]
    assert grades == ["A+", "B", "B", "F", ""]


@pytest.mark.parametrize("text", ["A 80", "A 80, A 0", "A 80, B 80, F", "A 120, F", "A 79,5", "A80", "A, B"])
def test_invalid_boundaries_are_rejected(text):
    with pytest.raises(InkgradeError):
        parse_grade_boundaries(text)


def test_register_has_grades_only_while_boundaries_are_set(workspace):
    directory = grade_class(workspace)
    run_command("boundaries", directory, "A 90, B 30, F 0")
    assert [row["grade"] for row in workspace.read_table("marks.csv")] == list("AABBFF")
    assert inkgrade.analyze_exam(directory).grade_counts == {"A": 2, "B": 2, "F": 2}
    inkgrade.set_grade_boundaries(directory, "")
    assert "grade" not in workspace.read_table("marks.csv")[0]


def test_item_analysis_and_attainment_exclude_pending_students(workspace):
    directory = grade_class(workspace, ANSWERS | {"pending": "B unsure A"})
    analysis = inkgrade.analyze_exam(directory)
    first, second, third = analysis.items
    assert (first.difficulty, first.discrimination) == (0.5, 0)
    assert (second.discrimination, second.blank_count) == (1, 1)
    # Marks 6 6 6 0 0 0 against the rest 4 3 1 3 1 0.
    assert third.correlation == pytest.approx(12 / (54 * 12) ** 0.5)
    options = [(item.option, item.count, item.upper_count, item.lower_count) for item in first.options]
    assert options == [("A", 2, 1, 0), ("B", 3, 1, 1), ("C", 1, 0, 1), ("D", 0, 0, 0)]
    outcomes = [(item.outcome, item.mean, item.attained_count) for item in analysis.outcomes]
    assert outcomes == [("CO1", 0.5, 3), ("CO2", pytest.approx(0.5), 3)]
    assert "left out: 1" in run_command("analyze", directory, "--target", "100").stderr
    sheet = openpyxl.load_workbook(directory / "analysis.xlsx")["Outcomes"]
    assert list(sheet.values)[1] == ("CO1", "1, 2", 6, 50, 1, 16.7)


def test_wrong_key_is_noticed_from_the_upper_group(workspace):
    answers = {f"s{index}": "A 100 A" if index < 10 else "B 90 C" for index in range(20)}
    assert "chose A more often" in inkgrade.analyze_exam(grade_class(workspace, answers)).items[0].advice


def test_optional_question_counts_only_for_those_who_chose_it(workspace):
    key = "question,marks,answer,group,best,outcome\n1,1,A,g,1,X\n2,1,B,g,1,Y"
    analysis = inkgrade.analyze_exam(grade_class(workspace, {"a": "A", "b": "A C"}, key))
    assert [item.student_count for item in analysis.items] == [2, 1]
    assert [item.mean for item in analysis.outcomes] == [1, None]


def test_report_lists_losses_in_order_in_each_language(workspace):
    directory = grade_class(workspace, roster="name,medium\na,\nb,Telugu\nc,ps\nd,\ne,\nf,Klingon")
    exam, answer = workspace.open_exam(), workspace.get_answer("e", "2")
    decisions.decide(exam, answer.id, 1, answer.version)
    decisions.comment(exam, answer.id, "Check the scale", answer.version + 1)
    reports, notes = build_student_reports(exam)
    assert [report.language for report in reports] == ["en", "te", "ps", "en", "en", "en"]
    assert "Klingon" in notes[0]
    assert [(item.label, item.marks) for item in reports[4].missed_questions] == [("3", 0), ("2", 1)]
    run_command("report", directory)
    pages = read_pdf_pages(directory / "reports.pdf")
    assert len(pages) == 6 and "You lost no marks" in pages[0] and "not attempted" in pages[5]
    for expected in ("Total: 2 out of 10", "Expected answer: 100", "Check the scale", "CO2: 11%"):
        assert expected in pages[4]


def test_long_report_stays_on_one_page(workspace):
    key = "question,marks,prompt,answer\n" + "\n".join(f"{n},1,{'Wide words ' * 90},A" for n in range(1, 61))
    directory = grade_class(workspace, {"a": "B " * 60}, key)
    (page,) = read_pdf_pages(inkgrade.write_student_reports(directory, student="A").files[0])
    assert "You also lost marks" in page and page.rstrip().endswith("60")


def test_combined_register_never_counts_an_unknown_total_as_zero(workspace):
    roster = "roll,name\n01,Asha Rao\n02,Bala\n03,Chitra\n04,Devi"
    first = grade_class(workspace, {"1": "B 100 A", "2": "B", "4": "B"}, name="first", roster=roster)
    answers = {"asha_rao": "A B", "Bala": "A A", "chitra": "A A", "Devy": "A A"}
    second = grade_class(workspace, answers, "question,marks,answer\n1,2,A\n2,2,A", "second")
    path = workspace.root_directory / "term.csv"
    result = run_command("combine", first, second, "--weights", "1,3", "--grades", "P 70, F", "-o", path)
    assert list(csv.reader(path.read_text("utf-8-sig").splitlines()))[1:] == [
        ["01", "Asha Rao", "10", "2", "62.5", "F"],
        ["02", "Bala", "1", "4", "77.5", "P"],
        ["03", "Chitra", "AB", "4", "75", "P"],
        ["04", "Devi", "1", "", "", ""],
        ["Devy", "", "", "4", "", ""],
    ]
    assert "Not found in first, so without a percentage: Devy" in result.stderr
    assert inkgrade.combine_exams(first, second).results[0].percentage == 85.71
    with pytest.raises(InkgradeError, match="one weight"):
        inkgrade.combine_exams(first, second, weights=[1])
    with pytest.raises(InkgradeError):
        inkgrade.combine_exams(first, second, out=second / "marks.csv")


def test_one_roll_number_with_two_names_is_two_students(workspace):
    first = grade_class(workspace, {"1": "B"}, name="first", roster="roll,name\n1,Asha")
    second = grade_class(workspace, {"1": "B"}, name="second", roster="roll,name\n1,Ravi")
    assert [item.percentage for item in inkgrade.combine_exams(first, second).results] == [None, None]
