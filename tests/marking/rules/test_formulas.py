"""The question type `math`. All answers are model-labelled."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkgrade.document import Region
from inkgrade.marking.algebra import equivalence
from inkgrade.marking.algebra.evaluation import evaluate_constant
from inkgrade.marking.key import InvalidKeyError, parse_key, serialize_key

# Each row: key, required form, expected marks of 2, expected status, and the answers.
CASE_ROWS = [
    (
        "x^2 - 5x + 6",
        "",
        2,
        "auto",
        ["x² − 5x + 6", "(x-2)(x-3)", "6 - 5*x + x**2", "$x^{2}-5x+6$", "x^౨ - ౫x + ౬"],
    ),
    ("x^2 - 5x + 6", "", 0, "auto", ["x^2 + 5x + 6", "(x+2)(x+3)"]),
    ("x^2 - 5x + 6", "", 0, "review", ["t^2 - 5t + 6", "x2 - 5x + 6", "I do not know", "(x-2)(x-3"]),
    ("(x-2)(x-3)", "factorised", 2, "auto", ["(x-3)(x-2)", "(2-x)(3-x)", r"\left(x-2\right)\cdot(x-3)"]),
    ("(x-2)(x-3)", "factorised", 0, "review", ["x^2 - 5x + 6", "x(x-5) + 6"]),
    ("2x(x-1)(x+1)", "factorized", 0, "review", ["2x(x^2-1)", "x(2x-2)(x+1)"]),
    ("2^4 * 7^3", "factorised", 2, "auto", ["7³ × 2⁴", "2 x 2 x 2 x 2 x 7^3"]),
    ("2^4 * 7^3", "factorised", 0, "review", ["5488", "16 × 343"]),
    ("3/4", "", 2, "auto", [r"\frac{3}{4}", r"\frac34", "¾", "0.75", "x = 3/4", "۳/۴", "6/8"]),
    ("3/4", "simplified", 0, "review", ["6/8", "1/2 + 1/4"]),
    ("x + 1", "simplified", 2, "auto", ["1 + x", "(x^2-1)/(x-1) = x + 1"]),
    ("x + 1", "simplified", 0, "review", ["(x^2-1)/(x-1)", "2x - x + 1"]),
    ("2√3", "simplified", 2, "auto", [r"2\sqrt{3}", "2 sqrt(3)", "√3 * 2"]),
    ("2√3", "simplified", 0, "review", ["√12", "3.46"]),
    ("x/2", "simplified", 0, "review", ["2x/4"]),
    ("0.75", "decimal", 0, "review", ["3/4"]),
    ("1 1/2", "", 2, "auto", ["3/2", "1½", "1.5"]),
    ("1", "", 2, "review", ["sin²θ + cos²θ"]),
    ("1/2", "", 2, "auto", ["sin 30°", r"\cos 60^\circ", "2^-1", r"\sqrt[3]{1/8}"]),
    ("|x|", "", 0, "review", ["x"]),
    (
        "x = 4",
        "",
        2,
        "auto",
        ["4", "x=4", "4 = x", "Ans: x = 4", "2x + 3 = 11\n2x = 8\n∴ x = 4", "2x = 8 కాబట్టి x = 4"],
    ),
    ("x = 4", "", 0, "auto", ["x = 5", "-4"]),
    ("x = 4", "", 2, "review", ["2x = 8", "x = 2 + 2", "x = 4\nis wrong", "2x = 11 + 3 = 8, x = 4"]),
    ("x = 4", "", 0, "review", ["2x + 3 = 11\n2x = 14\nx = 7", "2x = 10 ⇒ x = 5", "y = 4", "x = 4 or x = 5"]),
    ("x = 2 or x = 3", "", 2, "auto", ["x = 3, 2", "x=3 లేదా x=2", "2, 3", "x = (5 ± 1)/2, x = 3, 2"]),
    (
        "x = 2 or x = 3",
        "",
        2,
        "auto",
        ["(x-2)(x-3) = 0, so x = 2 or x = 3", "x-2 = 0 or x-3 = 0\nx = 2 یا x = 3"],
    ),
    ("x = 2 or x = 3", "", 2, "review", ["(x+2)(x+3) = 0, so x = 2 or x = 3"]),
    ("x = 2 or x = 3", "", 0, "review", ["x = 2", "x = 2, 3, 4"]),
    ("x = ±2", "", 2, "auto", ["x = -2 or x = 2", r"x = \pm 2"]),
    ("x = 1, y = 2", "", 2, "auto", ["y = 2, x = 1", "x + y = 3\nx - y = -1\nx = 1\ny = 2"]),
    ("x = 1, y = 2", "", 0, "review", ["x = 2, y = 1"]),
    ("y = 2x + 1", "", 2, "auto", ["2x - y + 1 = 0", "y = 1 + 2x", "x = (y-1)/2"]),
    ("y = 2x + 1", "", 0, "auto", ["y = 2x - 1", "2x + y + 1 = 0"]),
    ("x > 3", "", 2, "auto", ["3 < x", r"x \gt 3"]),
    ("x > 3", "", 0, "auto", ["x < 3", "x ≥ 3"]),
    ("x/2", "", 2, "review", ["1/2x"]),
    (
        "1",
        "",
        0,
        "review",
        ["9^9^9^9", "((2^999)^999)^999", "1/0", "(" * 99 + "1" + ")" * 99, "1+" * 999 + "1"],
    ),
    ("1", "", 0, "review", ["print(1)", "x.real"]),
]


@pytest.mark.parametrize(
    ("key", "form", "text", "marks", "status"),
    [(key, form, text, marks, status) for key, form, marks, status, texts in CASE_ROWS for text in texts],
    ids=lambda value: str(value)[:30],
)
def test_mark_and_status(build_question, propose_text, key, form, text, marks, status):
    proposal = propose_text(build_question(type="math", answer=key, form=form), text)
    assert (proposal.proposed, proposal.status) == (marks, status), proposal.doubts


@pytest.mark.parametrize(
    ("key", "text", "step"),
    [
        ("x = 4", "2x + 3 = 11\n2x = 14\nx = 6", "2x = 14"),
        ("x = 4", "2x + 3 = 11 ⇒ 2x = 8 ⇒ x = 6", "x = 6"),
        ("x^2 + 2x + 1", "(x+1)^2\n= (x+1)(x+1)\n= x^2 + 1\n= x^2 + 2", "= x^2 + 1"),
        ("154", "A = πr²\n= 22/7 × 49\n= 164", "= 164"),
        ("x < -2", "-2x > 4\nx > -2", "x > -2"),
    ],
)
def test_reason_names_first_false_step(build_question, propose_text, key, text, step):
    proposal = propose_text(build_question(type="math", answer=key), text)
    assert proposal.status == "review" and f"The first false step is “{step}”." in proposal.reason


def test_prompt_implies_form(build_question, propose_text):
    question = build_question(type="math", prompt="Expand (a+b)^2", answer="a^2 + 2ab + b^2")
    marks = [propose_text(question, text).proposed for text in ("(a+b)^2", "(a+b)(a+b)", "b² + 2ba + a²")]
    assert marks == [0, 0, 2]


@pytest.mark.parametrize(("text", "confidence"), [("x = 3 / )", 1.0), ("2 = 3", 0.6)])
def test_unread_formula_is_reported_as_unread(build_question, propose_text, text, confidence):
    regions = (Region(0, (0, 0, 9, 9)),)
    proposal = propose_text(
        build_question(type="math", answer="3/4"), text, regions=regions, recognition_confidence=confidence
    )
    assert proposal.status == "review" and proposal.reason.startswith("The formula could not be read")


def test_timeout_sends_answer_to_review(build_question, propose_text, monkeypatch):
    def raise_timeout(*_):
        raise TimeoutError

    monkeypatch.setattr(equivalence, "run_with_time_limit", raise_timeout)
    proposal = propose_text(build_question(type="math", answer="q + q"), "2q")
    assert proposal.status == "review" and "could not be proved" in proposal.doubts[0]


@pytest.mark.parametrize(
    "cells", [{"answer": "the square"}, {"answer": "1/0"}, {"answer": "x", "form": "neat"}]
)
def test_invalid_key_is_rejected(build_question, cells):
    with pytest.raises(InvalidKeyError):
        build_question(type="math", **cells)


def test_key_round_trips(parse_csv_key):
    key = parse_csv_key("question,type,marks,answer,Required form\n1,Maths,2,|x| + 1,Simplified")
    assert key.questions[0].form == "simplified" and parse_key(serialize_key(key)) == key


def combine_expressions(operands):
    templates = {
        "({} + {})": lambda first, second: first + second,
        "({} − {})": lambda first, second: first - second,
        r"({} \times {})": lambda first, second: first * second,
        r"(\frac{{{}}}{{{}² + 1}})": lambda first, second: first / (second**2 + 1),
    }
    return st.builds(
        lambda template, first, second: (
            template.format(first[0], second[0]),
            templates[template](first[1], second[1]),
        ),
        st.sampled_from(list(templates)),
        operands,
        operands,
    )


@settings(derandomize=True, deadline=None)
@given(
    st.recursive(
        st.integers(0, 20).map(lambda number: (str(number), number)), combine_expressions, max_leaves=6
    )
)
def test_parser_agrees_with_python_arithmetic(expression):
    assert evaluate_constant(expression[0]) == pytest.approx(expression[1])


FRAGMENTS = [*"0129xyn+-*/^=<(){}[]|√π±,._²½° \n", "sin", r"\frac", "log", " or ", "sqrt"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(["math", "number"]), st.lists(st.sampled_from(FRAGMENTS), max_size=9).map("".join))
def test_arbitrary_text_gets_mark_in_range(build_question, propose_text, question_type, text):
    assert propose_text(build_question(type=question_type, answer="x = 2"), text).proposed in (0, 1, 2)
