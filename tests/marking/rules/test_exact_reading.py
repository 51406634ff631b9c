"""A rule marks automatically only what it has parsed completely. All answers are model-labelled."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkgrade.document import Region
from inkgrade.marking.key import InvalidKeyError, parse_key, serialize_key
from inkgrade.marking.key.serialization import deserialize_key
from inkgrade.marking.language.quantities import find_quantities
from inkgrade.marking.language.units import convert_value

OPTIONS_PROMPT = "The pH of water: A) 0 B) 7 C) a base D) 14"
# Each row: key, prompt, expected marks of 2, expected status, and the answers.
NUMBER_CASES = [
    (
        "3 A",
        "",
        2,
        "auto",
        ["3 A", "3A", "3000 mA", "3 amperes", "3 ఆంపియర్లు", "۳ امپیره", "Ans: 3 A.", "I = 3 A"],
    ),
    ("3 A", "Find the current.", 2, "auto", ["The current is 3 A", "V = IR, I = V/R = 12/4 = 3 A"]),
    ("3 A", "", 1, "review", ["3 V", "3 mA", "3 kg", "3 Ω", "3 ohm", "3 MA", "3 వోల్టులు", "۳ ولټه", "3 A/s"]),
    ("3 A", "", 2, "review", ["3", "3 a", "3 furlongs", "3 A?", "about 3 A"]),
    ("3 A", "", 0, "auto", ["4 A", "30 mA", "-3 A"]),
    (
        "3 A",
        "",
        0,
        "review",
        ["4 V", "I = V/R = 12/4 = 4 A", "I = V x R = 12 x 4 = 48 A", "I = V/R\nI = 12/5"],
    ),
    ("0.5 A", "", 2, "auto", ["500 mA", "½ A", "500000 µA", "500 మిల్లీఆంపియర్లు"]),
    ("2 mW", "", 1, "review", ["2 MW"]),
    ("154 cm2", "", 2, "auto", ["154 cm²", "154 sq cm", "154 sq. cm", "154 చ.సెం.మీ", "0.0154 m^2"]),
    ("154 cm²", "", 1, "review", ["154 cm", "154 cm³", "154 m²"]),
    ("9.8 m/s²", "", 2, "auto", ["9.8 m s⁻²", "9.8 N/kg", "980 cm/s^2"]),
    ("6 J", "", 2, "auto", ["6 N m", "6 kg m²/s²", "0.006 kJ"]),
    ("Rs 50", "", 2, "auto", ["₹50", "Rs. 50/-", "50 రూపాయలు"]),
    ("100 °C", "", 2, "auto", ["373.15 K", "100℃", "100 డిగ్రీల సెల్సియస్", "۱۰۰ درجې سانتي ګراد"]),
    ("100 °C", "", 2, "review", ["373 K"]),
    ("60°", "", 2, "review", ["60 °C"]),
    ("3 m/s", "", 2, "auto", ["3 ms^-1"]),
    ("273 K", "", 2, "review", ["0 °C"]),
    ("100", "At how many degrees Celsius does water boil?", 2, "auto", ["100 °C", "100 degrees", "100"]),
    ("1500", "", 0, "review", ["1.5 km"]),
    ("100", "", 2, "review", ["100 kg"]),
    ("4π", "", 2, "auto", ["4π", "4 pi", "4 × π"]),
    ("4π", "", 0, "auto", ["4"]),
    ("4π", "", 0, "review", ["12.57", "12.56"]),
    ("2", "", 0, "review", ["2³", "√2", "2^5", "2π"]),
    ("8", "", 2, "review", ["2³", "4 + 4", "16/2"]),
    (
        "5",
        "",
        2,
        "auto",
        ["5", "5.", "(5)", "+5", "five", "ఐదు", "پنځه", "x = 5", "Ans: 5", "Ans:- 5", "జ:-5"],
    ),
    ("5", "", 0, "review", ["5x", "±5", "5 కాదు", "۵ نه", "not 5", "<5"]),
    (
        "5",
        "",
        2,
        "review",
        ["- 5", "5!", "5 dozen", "5 is wrong", "more than 5", "5 కంటే ఎక్కువ", "5-", "5 or 6"],
    ),
    ("-5", "", 2, "auto", ["-5", "- 5", "−5", "minus 5", "negative five", "మైనస్ 5", "منفي ۵", "x = - 5"]),
    ("-5", "", 2, "review", ["Ans:-5"]),
    ("-5", "", 0, "auto", ["5"]),
    ("326 BC", "", 2, "auto", ["326 BC", "326 B.C."]),
    ("326 BC", "", 0, "review", ["326 AD"]),
    ("326 BC", "", 2, "review", ["326"]),
    ("206", "How many bones has an adult?", 2, "auto", ["206 bones"]),
    ("50%", "", 2, "review", ["0.5", "1/2", "50"]),
    ("0.5", "", 2, "review", ["50%"]),
    ("50%", "", 2, "auto", ["50 %", "50 శాతం", "25/50 = 50%"]),
    ("3/4", "Simplify 6/8.", 0, "review", ["6/8", "12/16"]),
    ("3/4", "Simplify 6/8.", 2, "auto", ["3/4", "¾", "6/8 = 3/4"]),
    ("0.75", "Write 3/4 as a decimal.", 0, "review", ["3/4", "¾"]),
    ("3", "Divide: 12/4", 0, "review", ["12/4"]),
    ("25", "౨౫ ను అక్షరాలలో రాయండి", 0, "review", ["25"]),
    ("25", "Write 25 in words", 2, "auto", ["twenty five"]),
    ("1500 m", "Convert 1.5 km to metres.", 0, "review", ["1.5 km"]),
    ("3", "Which is least: 3, 5 or 8?", 2, "auto", ["3"]),
    ("4", "", 2, "auto", ["2x + 3 = 11\n2x = 8\nx = 4", "2x = 11 - 3 = 8, so x = 4"]),
    ("4", "", 2, "review", ["2x = 11 + 3 = 8, x = 4", "2x + 3 = 11\n2x = 14\nx = 4", "it is not x = 4"]),
    ("154", "", 2, "auto", ["A = πr² = 22/7 x 7 x 7 = 154", "Area = 22/7 × 49\n= 154"]),
    ("154", "", 0, "review", ["A = πr² = 22/7 x 7 x 7 = 22 x 7 = 144", "A = πr²\n= 22/7 x 49\n= 164"]),
]
CHOICE_CASES = [
    (
        "B",
        "",
        2,
        "auto",
        ["B", "(b)", "Ans: B", "b.", "Option B", "Ans:- B", "[B]", "బి", "జవాబు: ఆ", "ځواب: ب"],
    ),
    ("B", "", 2, "review", ["B?", "~B", "B) a tree", "B maybe", "B) no change"]),
    ("B", "", 0, "review", ["B is wrong", "B కాదు", "ب نه", "B ✗"]),
    ("B", "", 0, "review", ["A. no wait B", "not B", "A కాదు B", "C is wrong"]),
    ("B", OPTIONS_PROMPT, 2, "auto", ["B) 7", "(b) 7."]),
    ("B", OPTIONS_PROMPT, 0, "auto", ["C) a base", "D"]),
    ("B", OPTIONS_PROMPT, 0, "review", ["D) 7"]),
    ("B", OPTIONS_PROMPT, 2, "review", ["B) 14", "B) -7"]),
]
OTHER_CASES = [
    ("true/false", "True", "", 2, "auto", ["True.", "(T)", "Ans: true", "ఒప్పు", "سم"]),
    ("true/false", "True", "", 2, "review", ["True?"]),
    ("true/false", "True", "", 0, "review", ["T ✗", "నిజం కాదు", "سم نه دی"]),
    ("match", "1-c, 2-a", "", 2, "auto", ["1 → c; 2 → a", "(1) c (2) a"]),
    ("match", "1-c, 2-a", "", 2, "review", ["1-c, 2-a is wrong", "1-c, 2-a కాదు", "1-c?, 2-a"]),
]
CASES = [
    (question_type, key, prompt, text, marks, status)
    for question_type, key, prompt, marks, status, texts in (
        *(("number", *case) for case in NUMBER_CASES),
        *(("choice", *case) for case in CHOICE_CASES),
        *OTHER_CASES,
    )
    for text in texts
]


@pytest.mark.parametrize(("question_type", "key", "prompt", "text", "marks", "status"), CASES)
def test_mark_and_status(build_question, propose_text, question_type, key, prompt, text, marks, status):
    proposal = propose_text(build_question(type=question_type, answer=key, prompt=prompt), text)
    assert (proposal.proposed, proposal.status) == (marks, status), proposal.doubts


def test_mixed_letter_distribution_goes_to_review(build_question, propose_text):
    choices, regions = {"A": 0.35, "D": 0.33, "B": 0.3, "C": 0.02}, (Region(0, (0, 0, 9, 9)),)
    proposal = propose_text(build_question(type="choice", answer="C"), "A", regions=regions, choices=choices)
    assert proposal.status == "review" and "overwritten" in proposal.doubts[0]


@pytest.mark.parametrize(
    "cell", ["02-Jan", "4-Mar", "Jan-02", "2-Jan-27", "2027-01-02", "1/2/2027", "02. Jan"]
)
@pytest.mark.parametrize("question_type", ["number", "math"])
def test_date_in_key_is_rejected_with_its_cell(build_question, question_type, cell):
    with pytest.raises(InvalidKeyError, match=f"row 2.*answer.*{cell}.* is a date"):
        build_question(type=question_type, answer=cell)


def test_stored_key_with_date_opens_and_marks_nothing_automatically(propose_text):
    key = deserialize_key([["question", "type", "marks", "answer"], ["1", "number", "1", "02-Jan"]])
    assert {propose_text(key.questions[0], text).status for text in ("1/2", "2")} == {"review"}


def test_pass_percentage_follows_maximum(parse_csv_key):
    rows = serialize_key(parse_csv_key("question,type,marks,pass\n1,manual,10,35%"))
    assert rows[1][rows[0].index("pass")] == "35%"
    assert parse_key([*rows, ["2", "manual", "10"]]).pass_mark == 7


UNIT_SCALES = [
    {"mA": 0.001, "A": 1, "ఆంపియర్లు": 1, "امپیره": 1, "kA": 1000},
    {"mm": 0.001, "cm": 0.01, "మీటర్లు": 1, "متره": 1, "km": 1000},
    {"mg": 0.001, "g": 1, "గ్రాములు": 1, "kg": 1000, "کیلوګرامه": 1000},
    {"mV": 0.001, "V": 1, "kV": 1000},
]
DIGIT_TABLES = [str.maketrans("0123456789", digits) for digits in ("0123456789", "౦౧౨౩౪౫౬౭౮౯", "۰۱۲۳۴۵۶۷۸۹")]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.integers(-(10**6), 10**6).filter(bool),
    st.sampled_from(DIGIT_TABLES),
    st.sampled_from(["", " "]),
    st.data(),
)
def test_quantity_round_trips_and_converts(build_question, propose_text, hundredths, digits, space, data):
    scales, other_scales = data.draw(st.permutations(UNIT_SCALES))[:2]
    unit, key_unit = (data.draw(st.sampled_from(list(scales))) for _ in range(2))
    value = hundredths / 100
    number = f"{value:.2f}".translate(digits)
    (quantity,) = find_quantities(f"{number}{space}{unit}")
    expected = value * scales[unit] / scales[key_unit]
    (key_quantity,) = find_quantities(f"1 {key_unit}")
    assert convert_value(quantity.value, quantity.unit, key_quantity.unit) == pytest.approx(expected)

    question = build_question(type="number", answer=f"{expected:.9f} {key_unit}")
    proposal = propose_text(question, quantity.text)
    assert (proposal.proposed, proposal.status) == (2, "auto")
    suffix = data.draw(st.sampled_from([" x", " కాదు", " نه", "?", " 7", " wrong", "%"]))
    other_unit = data.draw(st.sampled_from(list(other_scales)))
    for text in (quantity.text + suffix, f"{number} {other_unit}"):
        assert propose_text(question, text).status == "review"
