import pytest

from inkgrade.document import Answer
from inkgrade.errors import InkgradeError
from inkgrade.exam import checks, decisions, keys, review
from inkgrade.exam.paper_sets import choose_paper_set, get_paper_set
from inkgrade.exam.pipeline import process
from inkgrade.exam.undo import undo_last_action
from inkgrade.marking.key import InvalidKeyError, parse_key, serialize_key
from inkgrade.marking.set_inference import is_other_paper

OPTIONS_BY_SET = {"A": "ABCDABCDAB", "B": "BCDABCDABC"}
SET_KEY = "set,question,type,marks,answer,negative\n" + "".join(
    f"{name},{number},choice,1,{option},0.25\n"
    for name, options in OPTIONS_BY_SET.items()
    for number, option in enumerate(options, 1)
)


def parse_text(text):
    return parse_key([line.split(",") for line in text.splitlines()])


def list_rows(student, options, set_name=""):
    return [f"{student},{number},{option},{set_name}" for number, option in enumerate(options, 1)]


def grade_rows(workspace, *rows, key=SET_KEY, **options):
    workspace.write_file("key.csv", key)
    workspace.write_typed_answers(*rows, header="student,question,answer,set")
    return workspace.grade_exam(**options)


def read_totals(workspace):
    return {row["student"]: (row["total"], row["set"]) for row in workspace.read_table("marks.csv")}


@pytest.mark.parametrize(
    "rows",
    [
        "A,1,1,B\nA,2,1,C\nB,1,1,D\nB,2,1,C",
        "Set-a,1,1,B\n,2,1,C\nset b,Q1,1,D\n,2,1,C",
        "A,1,1,B\nB,1,1,D\n,2,1,C",
        "A,1,1,B\nB,1,1,D\nA/B,2,1,C",
    ],
)
def test_layouts_of_sets_give_the_same_answers(rows):
    key = parse_text(f"set,question,marks,answer\n{rows}")
    actual = {name: [(q.id, *q.answers) for q in key.select_set(name).questions] for name in key.set_names}
    assert actual == {"A": [("1", "B"), ("2", "C")], "B": [("1", "D"), ("2", "C")]}
    assert key.maximum == 2 and parse_key(serialize_key(key)) == key


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("A,1,1,B,\nB,1,2,D,", "Set B has 2 marks, but set A has 1"),
        ("A,1,1,B,\nA,1,1,D,", "question"),
        (",1,1,B,2", "is not a deduction"),
        (",1,1,Plants make food,1", "cannot have negative marks"),
    ],
)
def test_invalid_key_is_rejected(rows, expected):
    with pytest.raises(InvalidKeyError, match=expected):
        parse_text(f"set,question,marks,answer,negative\n{rows}")


@pytest.mark.parametrize("cell", ["0.5", "-0.5", "1/2", "25%", "½"])
def test_deduction_notations(cell):
    assert parse_text(f"question,marks,answer,negative\n1,2,B,{cell}").questions[0].negative == 0.5


def test_key_without_the_columns_does_not_store_them():
    assert {"set", "negative", "outcome"}.isdisjoint(serialize_key(parse_text("question,marks\n1,2"))[0])


def test_set_comes_from_table_roster_cover_or_answers(workspace):
    workspace.write_scan("cover.png", "Roll 4 Set: B", "1. B", "2. A")
    roster = workspace.write_file("roster.csv", "name,set\ntyped,\nlisted,b\ninferred,\ncover,")
    rows = list_rows("typed", "BA", "B") + list_rows("listed", "B") + list_rows("inferred", "BCDABCDAAA")
    grade_rows(workspace, *rows, roster=roster)
    assert read_totals(workspace) == {
        "typed": ("0.75", "B"),
        "listed": ("1", "B"),
        "inferred": ("7.5", "B"),
        "cover": ("0.75", "B"),
    }
    assert workspace.get_answer_row("typed", "2")["reason"].endswith("wrong answer is 0.25.")
    workspace.write_file("roster.csv", "name,set\ntyped,\nlisted,A\ninferred,\ncover,")
    workspace.grade_exam(roster=roster)
    assert read_totals(workspace)["listed"] == ("-0.25", "A")


@pytest.mark.parametrize(
    ("options", "set_name", "expected_notice", "expected_total"),
    [("BCDABCDABC", "A", "the answers fit set B", "-2.5"), ("AC", "", "not stated", "0.75")],
)
def test_doubtful_set_withholds_marks_until_a_grader_chooses(
    workspace, options, set_name, expected_notice, expected_total
):
    summary = grade_rows(workspace, *list_rows("asha", options, set_name))
    assert [(n.kind, n.blocks) for n in summary.notices if expected_notice in n.message] == [("set", True)]
    assert set(summary.statuses) == {"review"} and summary.finished == 0
    exam, booklet_id = workspace.open_exam(), workspace.get_answer("asha", "1").booklet
    choose_paper_set(exam, booklet_id, "a", "Uma")
    assert not workspace.grade_exam().notices
    assert read_totals(workspace) == {"asha": (expected_total, "A")}
    assert get_paper_set(exam, booklet_id).source == "teacher"
    checks.publish(exam)


def test_unknown_set_in_a_table_is_reported(workspace):
    assert "The key has no set" in grade_rows(workspace, *list_rows("asha", "AB", "Z")).failures[0]


def test_changing_the_set_keeps_and_flags_a_mark(workspace):
    grade_rows(workspace, *list_rows("asha", "AB", "A"))
    exam, answer = workspace.open_exam(), workspace.get_answer("asha", "1")
    with pytest.raises(InkgradeError, match="lowest mark"):
        decisions.decide(exam, answer.id, -1, answer.version)
    decisions.decide(exam, answer.id, -0.25, answer.version)
    choose_paper_set(exam, answer.booklet, "B")
    answer = review.answer(exam, answer.id)
    assert (answer.marks, answer.due, answer.question.answers) == (-0.25, True, ("B",))
    assert workspace.get_answer("asha", "2").marks == -0.25


def test_editing_one_set_leaves_the_other_alone(workspace):
    grade_rows(
        workspace, *list_rows("asha", "D", "A"), *list_rows("bala", "D", "B"), *list_rows("cy", "D", "B")
    )
    exam, answer = workspace.open_exam(), workspace.get_answer("asha", "1")
    decisions.decide(exam, answer.id, 0, answer.version)
    assert [effect.student for effect in keys.accept_wording(exam, "1", "D", paper_set="B")] == ["bala", "cy"]
    process(exam)
    assert workspace.get_answer("bala", "1").marks == 1
    undo_last_action(exam)
    process(exam)
    assert workspace.get_answer("bala", "1").marks == -0.25
    assert not workspace.get_answer("asha", "1").due


def test_sets_may_have_different_questions(workspace):
    key = "set,question,marks,answer\nA,1,2,B\nB,1(a),1,C\nB,1(b),1,42"
    grade_rows(workspace, "asha,1,B,A", "bala,1(a),C,B", "bala,1(b),41,", key=key)
    assert workspace.read_marks() == {
        "asha": ["2", "x", "x", "2", "0", "A"],
        "bala": ["x", "1", "0", "1", "0", "B"],
    }


def test_answers_about_other_questions_fit_no_set():
    texts = [
        "green plants capture sunlight",
        "rivers carry eroded sediment",
        "magnets attract iron filings",
        "volcanoes release molten rock",
    ]
    key = parse_text("question,marks,answer\n" + "\n".join(f"{n},1,{text}" for n, text in enumerate(texts)))

    def build_answers(items):
        return {str(number): Answer(str(number), text) for number, text in enumerate(items)}

    assert is_other_paper(key, build_answers(texts[::-1]))
    assert not is_other_paper(key, build_answers(texts))
    assert not is_other_paper(key, build_answers(["I do not know this one"] * 4))
