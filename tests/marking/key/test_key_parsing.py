import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkgrade.marking.key import COLUMNS, InvalidKeyError, RubricPoint, parse_key, read_key, serialize_key
from inkgrade.messages import translate_message

BOARD_EXAM_CSV = """
question,section,type,marks,prompt,answer,points,any,tolerance,spelling,step,group,best,dropped,rounding,pass
1,I,MCQ,1,,"A, C",,,,,,,,,up,35%
2,,true or false,½,,True,,,,,,,,,,
3,,match,3,,"1-c, 2-a, 3-b",,,,,,,,,,
1,II,number,2,,9.8 m/s,,,2%,,,,,,,
2,,text,1,,Delhi | New Delhi,,,,strict,0.25,,,,,
3(a),,text,2,,,water | H2O; light; air,2,,,,long,1,,,
3(b),,manual,2,,,,,,,,long,,,,
4,,text,4,,,roots [1]; leaves [3],,,,,long,,,,
5,,text,9,,,,,,,,,,yes,,
Total,,,20.5,,,,,,,,,,,,
"""


def test_parses_every_column_of_a_board_exam(parse_csv_key):
    key = parse_csv_key(BOARD_EXAM_CSV)
    assert [question.id for question in key.questions][2:6] == ["I.3", "II.1", "II.2", "II.3(a)"]
    assert (key.maximum, key.round_up, key.pass_mark) == (11.5, True, 4.025)
    assert key.find_question("II.2").answers == ("Delhi", "New Delhi")
    assert key.find_question("II.3 a").points[0] == RubricPoint(("water", "H2O"))
    assert [point.marks for point in key.find_question("II.4").points] == [1, 3]
    assert parse_key(serialize_key(key)) == key


@pytest.mark.parametrize(
    ("cells", "column"),
    [
        ({"type": "poem"}, "type"),
        ({"marks": "-1"}, "marks"),
        ({"type": "choice"}, "answer"),
        ({"type": "number"}, "answer"),
        ({"type": "number", "answer": "1,234"}, "answer"),
        ({"answer": "???? ???"}, "answer"),
        ({"points": "a; b", "any": "3"}, "any"),
        ({"points": "light [0.5]; air [0.5]"}, "points"),
        ({"best": "1"}, "group"),
        ({"group": "x", "best": "2"}, "best"),
        ({"pass": "3"}, "pass"),
    ],
)
def test_error_names_row_and_column(build_question, cells, column):
    with pytest.raises(InvalidKeyError, match=f"row 2, column '{column}'") as error_info:
        build_question(**{"answer": "water"} | cells)
    assert error_info.value.exit_code == 2


def test_placeholder_dashes_and_decimal_ids_are_normalized(parse_csv_key):
    header = "question,type,marks,answer,points,tolerance,group,best,pass\n"
    assert parse_csv_key(header + "1.0,text,2,air,-,-,-,–,-") == parse_csv_key(header + "1,text,2,air,,,,,")


def test_error_lists_every_problem(parse_csv_key):
    with pytest.raises(InvalidKeyError) as error_info:
        parse_csv_key("question,type,marks,answer\n1,choice,x,A\nQ1.,choice,1,A")
    assert [problem[:2] for problem in error_info.value.problems] == [(2, "marks"), (3, "question")]


SAMPLE_CELLS = [
    "",
    "",
    "",
    "1",
    "2",
    "0.5",
    "A",
    "yes",
    "up",
    "5%",
    "a; b [1]",
    "x | y",
    "నీరు",
    "1-a, 2-b",
    "-",
    "|",
]


@given(
    st.sampled_from(["text", "choice", "number", "manual", "match"]),
    st.sampled_from(SAMPLE_CELLS),
    st.dictionaries(st.sampled_from(COLUMNS[3:]), st.sampled_from(SAMPLE_CELLS), max_size=2),
)
def test_key_is_rejected_or_round_trips(question_type, answer, optional_cells):
    cells = {"question": "1", "type": question_type, "marks": "2", "answer": answer} | optional_cells
    try:
        key = parse_key([list(cells), list(cells.values())])
    except InvalidKeyError as error:
        assert {problem.row for problem in error.problems} == {2}
    else:
        assert parse_key(serialize_key(key)) == key


def test_reads_real_key(shared_data):
    key = read_key(shared_data / "exam" / "key.csv")
    assert (len(key.questions), key.maximum) == (35, 50)


@pytest.mark.parametrize("heading", ["Q No", "S.No.", "No"])
def test_question_column_of_sentences_beside_id_column_is_prompt(parse_csv_key, heading):
    key = parse_csv_key(
        f"{heading},Question,Type,Marks,Answer\n1,Why?,text,2,Heat\n2,Define a cell wall.,text,2,A layer"
    )
    assert [(question.id, question.prompt) for question in key.questions] == [
        ("1", "Why?"),
        ("2", "Define a cell wall."),
    ]


def test_question_column_of_labels_beside_serial_column_is_id(parse_csv_key):
    key = parse_csv_key("S No,Question,Type,Marks,Answer\n1,1a,choice,1,B\n2,1b,choice,1,C")
    assert [question.id for question in key.questions] == ["1a", "1b"]


def test_stored_form_is_stable(parse_csv_key):
    rows = [",".join(row) for row in serialize_key(parse_csv_key(BOARD_EXAM_CSV))]
    assert rows == [
        "question,type,marks,prompt,answer,points,any,tolerance,spelling,step,group,best,dropped,rounding,pass,"
        "form",
        "I.1,choice,1,,A, C,,,,,,,,,up,35%,",
        "I.2,true/false,0.5,,True,,,,,,,,,,,",
        "I.3,match,3,,1-c, 2-a, 3-b,,,,,,,,,,,",
        "II.1,number,2,,9.8 m/s,,,2%,,,,,,,,",
        "II.2,text,1,,Delhi | New Delhi,,,,strict,0.25,,,,,,",
        "II.3(a),text,2,,,water | H2O; light; air,2,,,,long,1,,,,",
        "II.3(b),manual,2,,,,,,,,long,1,,,,",
        "II.4,text,4,,,roots [1]; leaves [3],,,,,long,1,,,,",
        "II.5,text,9,,,,,,,,,,yes,,,",
    ]


@pytest.mark.parametrize("language", ["te", "ps"])
def test_error_is_translated_and_keeps_cell_text(parse_csv_key, language):
    with pytest.raises(InvalidKeyError) as error_info:
        parse_csv_key("question,type,marks,answer\n1,choice,{many},A\n2,choice,,A")
    translated = translate_message(error_info.value.message, language)
    assert re.findall("[A-Za-z]+", translated) == ["marks", "many", "marks"]
