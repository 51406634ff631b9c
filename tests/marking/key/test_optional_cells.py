"""Keys without types, without answers, and with unknown columns."""

import pytest

import inkgrade
from inkgrade.errors import InkgradeError
from inkgrade.marking.key import InvalidKeyError, parse_key, read_key, serialize_key

ANSWERS_BY_TYPE = {
    "choice": ["B", "(c)", "A or D", "A, C", "ఆ", "الف", "B) 7", "Option B"],
    "number": ["42", "3", "3/4", "-2.5", "9.8 m/s", "9.8 ± 0.1", "9.7 to 9.9", "۱۲", "౧౨", "25%", "x = 4"],
    "math": ["x^2 - 4", "2x + 3", "x = 2 or x = 3", "(a + b)²"],
    "true/false": ["True", "false", "T", "F", "అవును", "سم"],
    "match": ["1-c, 2-a, 3-b", "a-2; b-1", "1 → c, 2 → a"],
    "text": [
        "Hyderabad",
        "A tree",
        "15 August 1947",
        "Vitamin C",
        "H2O",
        "4 chambers pump blood",
        "1914-1918",
        "د افغانستان پلازمېنه کابل ده",
        "No light reaches it",
        "2, 3, 5",
        "I",
        "E. coli",
    ],
}


@pytest.mark.parametrize(
    ("answer", "expected_type"), [(text, name) for name, texts in ANSWERS_BY_TYPE.items() for text in texts]
)
def test_type_is_inferred_from_the_answer(answer, expected_type):
    key = parse_key([["question", "marks", "answer"], ["1", "1", answer]])
    assert key.questions[0].type == expected_type
    assert parse_key(serialize_key(key)) == key


@pytest.mark.parametrize(
    ("prompt", "answer", "expected_type"),
    [
        ("Draw a leaf.", "", "manual"),
        ("Why do leaves fall?", "", "text"),
        ("Pick one. (a) air (b) ice (c) oil", "", "choice"),
        ("Pick one. 1) air 2) ice 3) oil", "3", "choice"),
    ],
)
def test_type_is_inferred_from_the_prompt(build_question, prompt, answer, expected_type):
    assert build_question(type="", prompt=prompt, answer=answer).type == expected_type


def test_f_among_option_letters_is_an_option(parse_csv_key):
    assert parse_csv_key("question,marks,answer\n1,1,B\n2,1,F").questions[1].type == "choice"


def test_one_omitted_answer_in_a_file_is_an_error(tmp_path):
    (tmp_path / "key.csv").write_text("question,type,marks,answer\n1,text,2,\n2,choice,1,B")
    with pytest.raises(InvalidKeyError, match="row 2, column 'answer'"):
        read_key(tmp_path / "key.csv")


def test_key_without_answers_sends_every_answer_to_review_and_reports_unknown_column(tmp_path):
    (tmp_path / "key.csv").write_text("question,type,marks,tolerence,unused\n1,choice,1,,\n2,,2,0.1,")
    (tmp_path / "typed.csv").write_text("student,question,answer\nasha,1,B\nasha,2,air")
    summary = inkgrade.grade(tmp_path / "key.csv", tmp_path / "typed.csv", out=tmp_path / "exam")
    assert summary.statuses == {"review": 2}
    parameters = {notice.kind: notice.message.parameters for notice in summary.notices}
    assert parameters == {"key columns": {"columns": ["tolerence"]}, "key answers": {"questions": ["1", "2"]}}


@pytest.mark.parametrize("name", ["paper.docx", "paper.PDF", "paper.jpg", "paper.txt"])
def test_grade_given_a_document_names_the_key_command(tmp_path, name):
    (tmp_path / name).write_text("1. What is air? [2]")
    with pytest.raises(InkgradeError, match=f"inkgrade key .*{name}"):
        inkgrade.grade(tmp_path / name, out=tmp_path / "exam")
    assert not (tmp_path / "exam").exists()
