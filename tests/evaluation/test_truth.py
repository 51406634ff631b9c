import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkgrade.common.tables import TableError
from inkgrade.exam.evaluation.truth import MAX_PAGE_NUMBER, parse_page_numbers, read_truth_table
from inkgrade.marking.question import Key, Question

KEY = Key((Question("1", "choice", 1, "", ("B",)), Question("7(b)", "text", 5, "", ("Steam",))))
EXPECTED_ROWS = [("s1", "1", (1,), "", "B", 1), ("s1", "7(b)", (2, 3), "Heat turns", "", 2.5)]


def read_rows(path):
    return [
        (row.student, row.question_id, row.pages, row.opening, row.choice, row.marks)
        for row in read_truth_table(path, KEY)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "student,question,pages,opening,closing,choice,marks\ns1,1,1,,,B,1\n"
        "s1,7(b),2 3,Heat turns,steam,,2.5",
        "Midterm\n\nName;Q No.;Page;Opening words;Option;Mark\ns1;1.0;1.0;;B;1\n;;;;;\n"
        "s1;7 B;3, 2;Heat turns;;2,5",
        "marks\tchoice\topening\tpages\tquestion\troll no\n1\tB\t\t౧\t01\ts1\n"
        "2½\t\tHeat turns\t2 - 3\t7b\ts1",
    ],
)
def test_separators_aliases_and_number_formats_give_the_same_rows(tmp_path, text):
    (tmp_path / "truth.csv").write_text(text, encoding="utf-8")
    assert read_rows(tmp_path / "truth.csv") == EXPECTED_ROWS


def test_a_workbook_gives_the_same_rows(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["student", "question", "pages", "opening", "choice", "marks"])
    workbook.active.append(["s1", 1, 1, None, "B", 1])
    workbook.active.append(["s1", "7(b)", "2 3", "Heat turns", None, 2.5])
    workbook.save(tmp_path / "truth.xlsx")
    assert read_rows(tmp_path / "truth.xlsx") == EXPECTED_ROWS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("student,pages\ns1,1", "no 'question' column"),
        ("student,question\ns1,1", "nothing to compare"),
        ("student,question,pages\n", "empty"),
        ("student,question,pages\n,1,1", "row 2 has no student"),
        ("student,question,pages\ns1,1,1\ns1,9,1", "row 3 has the question '9'"),
        ("student,question,pages\ns1,1,2026-02-03", "row 2: pages .* is '2026-02-03'"),
        ("student,question,marks\ns1,1,2", "row 2: marks .* 0 to 1, but is '2'"),
        ("student,question,marks\ns1,1,good", "row 2: marks .* is 'good'"),
    ],
)
def test_an_invalid_table_error_names_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "truth.csv").write_text(text)
    with pytest.raises(TableError, match=f"truth.csv: .*{cause}"):
        read_rows(tmp_path / "truth.csv")


@given(st.lists(st.integers(1, MAX_PAGE_NUMBER)), st.sampled_from([" ", ",", ", ", ";", " | ", "\n"]))
def test_page_numbers_round_trip_with_every_separator(numbers, separator):
    assert parse_page_numbers(separator.join(map(str, numbers))) == tuple(sorted(set(numbers)))


@pytest.mark.parametrize("text", ["0", "3-2", "2.3", "1-999999999", "-1", "two", "3-Feb"])
def test_invalid_page_numbers_are_rejected(text):
    assert parse_page_numbers(text) is None
