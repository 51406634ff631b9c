"""Exact checks on text answers: short answers, symbols, sequences and denials. All are model-labelled."""

import csv
from pathlib import Path

import pytest

from inkgrade.document import Answer
from inkgrade.marking.key import read_key
from inkgrade.marking.propose import Decision, Leniency, learn_leniency, propose
from inkgrade.marking.wording.transliteration import compare_sounds

CASES_DIRECTORY = Path(__file__).parents[4] / "shared" / "cases"
needs_cases = pytest.mark.skipif(not CASES_DIRECTORY.is_dir(), reason="../shared/cases is absent")
HIGH_LENIENCY = Leniency(0.35, -0.6, 200, 0.1)

# Each row: key, prompt, and answers separated by ";".
AUTOMATIC_ROWS = [
    ("oxygen", "Which gas do plants release?", "Oxygen.;O₂;O2;ఆక్సిజన్;ఆమ్లజని;اکسیجن;Ans: oxygen;oxygen gas"),
    ("ఆక్సిజన్", "విడుదలయ్యే వాయువు ఏది?", "ఆక్సిజను;ప్రాణవాయువు;Oxygen;ఆక్సిజన్ వాయువు"),
    ("اکسیجن", "", "آکسيجن ګاز;Oxygen"),
    ("Hyderabad", "", "hyderabad;హైదరాబాద్;హైదరాబాదు"),
    ("అమరావతి", "", "Amaravati;Amaravathi"),
    ("Mahatma Gandhi", "", "మహాత్మా గాంధీ"),
    ("carbon dioxide", "", "CO2;బొగ్గుపులుసు వాయువు;کاربن ډای اکسایډ"),
    ("క్లోమం", "", "క్లోమము;pancreas"),
    ("زړه", "", "قلب;heart"),
    ("Co", "Symbol of cobalt?", "Co;Ans: Co"),
    ("H2SO4", "", "H₂SO₄"),
    ("2H2 + O2 → 2H2O", "", "2H₂ + O₂ ⟶ 2H₂O;O2 + 2H2 = 2H2O"),
    ("V = IR", "", "V=IR;I = V/R;V = R × I"),
    ("(x-2)(x-3)", "Factorise x^2-5x+6", "(x-3)(x-2)"),
    ("2, 5, 9", "Arrange in ascending order", "2, 5, 9;2 5 9"),
    ("3 A", "", "3A;3000 mA"),
    ("Na+", "", "Na⁺"),
    ("3:1", "", "3 : 1"),
    ("walked", "Past tense of walk", "Walked."),
    ("at", "He is good __ maths", "at"),
]
FULL_MARKS_IN_REVIEW_ROWS = [
    ("Hyderabad", "", "حیدراباد;Hydrabad"),
    ("oxygen", "", "oxigen gas;pure oxygen"),
    ("nephron", "", "nephrons;నెఫ్రాన్లు"),
    ("పుస్తకం", "", "పుస్తకాలు"),
    ("mitochondria", "", "mitochondrion"),
    ("stoma", "", "stomata"),
    ("H2O", "", "H20;h2o"),
    ("H2O", "Write its formula.", "water"),
    ("concave lens", "Which lens corrects myopia?", "concave"),
    ("chlorophyll", "", "chlorophyll?;chlorophyll ✗"),
    ("water and sunlight", "", "water or sunlight"),
    ("HCl", "", "Hcl"),
    ("(2, 3)", "", "[2, 3]"),
    ("iron, copper", "Name two metals.", "copper, iron"),
]
ZERO_ROWS = [
    ("meiosis", "", "mitosis;సమవిభజన;میتوسس;not meiosis"),
    ("ఈథీన్", "", "ఈథేన్;ethane"),
    ("propene", "", "propane;propyne"),
    ("sodium nitrate", "", "sodium nitrite"),
    ("బ్యూటీన్", "", "బ్యూటేన్"),
    ("exothermic", "", "endothermic"),
    ("انعکاس", "", "انکسار;انعکاس نه"),
    ("کابل", "", "زابل"),
    ("oxygen", "", "nitrogen;oxygen or nitrogen;ఆక్సిజన్ కాదు;O3"),
    ("పుటాకార కటకం", "", "పుటాకార దర్పణం;కుంభాకార కటకం;పుటాకార కటకం వాడకూడదు"),
    ("H2O", "Formula of water?", "H2O2;HO2;water"),
    ("Co", "", "CO;Cu"),
    ("NaCl", "", "NaClO;KCl"),
    ("Pa", "The unit of pressure?", "pA"),
    ("3/4", "", "4/3"),
    ("3:1", "", "1:3"),
    ("(2, 3)", "", "(3, 2);(2, -3)"),
    ("Tt", "", "TT;tt"),
    ("Vitamin A", "", "Vitamin D"),
    ("Henry VIII", "", "Henry VII;Henry"),
    ("Article 21", "", "Article 12"),
    ("km/h", "", "km h"),
    ("F = ma", "", "F = m/a;F = m + a"),
    ("force / area", "", "force x area;area / force"),
    ("x ≥ 3", "", "x > 3"),
    ("2H2 + O2 → 2H2O", "", "2H2O → 2H2 + O2;2H2 + O2 → 2H2O2"),
    ("2, 5, 9", "په صعودي ترتیب یې ولیکئ", "9, 5, 2;۵، ۲، ۹;2, 5, -9"),
    ("egg → larva → pupa → adult", "", "egg, pupa, larva, adult"),
    ("గడ్డి, మిడత, కప్ప", "ఆహారపు గొలుసు రాయండి", "గడ్డి, కప్ప, మిడత"),
    ("children", "Plural of child", "childs;child"),
    ("played", "He ___ (play) yesterday.", "plays;playing"),
    ("کتابونه", "د کتاب جمع ولیکئ", "کتاب"),
    ("Rama killed Ravana", "", "Ravana killed Rama"),
]


def expand_rows(rows):
    return [(key, prompt, text) for key, prompt, texts in rows for text in texts.split(";")]


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(("key", "prompt", "text"), expand_rows(AUTOMATIC_ROWS))
def test_equivalent_answer_is_automatic(build_question, propose_text, key, prompt, text):
    proposal = propose_text(build_question(answer=key, prompt=prompt), text)
    assert (proposal.proposed, proposal.status) == (2, "auto"), proposal.doubts


@pytest.mark.parametrize(("key", "prompt", "text"), expand_rows(FULL_MARKS_IN_REVIEW_ROWS))
def test_probable_answer_gets_full_marks_in_review(build_question, propose_text, key, prompt, text):
    proposal = propose_text(build_question(answer=key, prompt=prompt), text)
    assert (proposal.proposed, proposal.status) == (2, "review"), proposal.doubts


@pytest.mark.parametrize(("key", "prompt", "text"), expand_rows(ZERO_ROWS))
def test_near_miss_gets_zero_even_after_learning(build_question, propose_text, key, prompt, text):
    question = build_question(answer=key, prompt=prompt)
    for arguments in ((), ([Decision(Answer("1", key), 2)] * 10, HIGH_LENIENCY)):
        proposal = propose_text(question, text, *arguments)
        assert (proposal.proposed, proposal.status) == (0, "review"), proposal.doubts
        assert text in proposal.reason


def test_unknown_wording_keeps_the_order_of_the_scorer_below_full_marks(build_question, propose_text):
    question = build_question(answer="Through iteration")
    proposals = [propose_text(question, text) for text in ("using iteration loops", "with loops", "banana")]
    assert 0.75 > proposals[0].score > proposals[1].score >= proposals[2].score
    assert {proposal.status for proposal in proposals} == {"review"}


def test_misread_word_is_no_evidence_of_another_term(build_question, propose_text):
    proposal = propose_text(build_question(answer="Snellen chart"), "Isnelan chart")
    assert (0 < proposal.proposed < 2, proposal.status) == (True, "review")


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("భూమి సూర్యుని చుట్టూ తిరుగుతుంది.", "భూమి సూర్యుని చుట్టూ తిరగడం లేదు."),
        ("ځمکه په خپل محور څرخي او له دې امله شپه او ورځ منځته راځي.", "ځمکه په خپل محور نه څرخي"),
    ],
)
def test_brief_denial_gets_at_most_half_marks(build_question, propose_text, key, text):
    assert propose_text(build_question(answer=key), text).score <= 0.5


def test_decision_applies_only_to_same_symbol(build_question, propose_text):
    question, decisions = build_question(answer="Co"), [Decision(Answer("1", "CO"), 1)]
    proposals = [propose_text(question, text, decisions) for text in ("CO", "Co")]
    assert [(proposal.proposed, proposal.status) for proposal in proposals] == [(1, "auto"), (2, "auto")]


@pytest.mark.parametrize(
    ("latin", "telugu", "expected"),
    [
        ("Vijayawada", "విజయవాడ", "same"),
        ("Newton", "న్యూటన్", "same"),
        ("Godavari", "గోదావరి", "same"),
        ("bacteria", "బ్యాక్టీరియా", "same"),
        ("sulphate", "సల్ఫేట్", "same"),
        ("sulphate", "సల్ఫైట్", "different"),
        ("butane", "బ్యూటీన్", "different"),
        ("Nellore", "ఏలూరు", "different"),
        ("Jalalabad", "جلالاباد", "same consonants"),
    ],
)
def test_transliteration_by_rule(latin, telugu, expected):
    assert compare_sounds(latin, telugu) == expected


@pytest.mark.parametrize(
    ("key", "denials"),
    [
        (
            "The earth revolves around the sun",
            "{} is wrong;It is a myth that {};The earth stopped revolving around the sun;"
            "The earth dosent revolve around the sun;{} is bogus;Fools say {};{} backwards",
        ),
        ("భూమి సూర్యుని చుట్టూ తిరుగుతుంది", "{} అనడం అబద్ధం;{} అనేది అపోహ;{} అనేది కట్టుకథ"),
        ("ځمکه د لمر شاوخوا ګرځي", "ځمکه د لمر شاوخوا نګرځي;دا دروغ دي چې {};دا ټوکه ده چې {}"),
    ],
)
def test_denial_is_never_automatic_after_learning(build_question, key, denials):
    question = build_question(answer=key)
    answers = [Answer("1", denial.format(key)) for denial in denials.split(";")]
    proposals = propose(question, answers, [Decision(Answer("1", key), 2)] * 14, HIGH_LENIENCY)
    assert [proposal.status for proposal in proposals] == ["review"] * len(answers)


@needs_cases
def test_exact_answers_case():
    directory = CASES_DIRECTORY / "exact-answers"
    key = read_key(directory / "key.csv")
    rows = zip(read_rows(directory / "answers.csv"), read_rows(directory / "expected.csv"), strict=True)
    for row, expected in ((row, expected["expected"]) for row, expected in rows):
        (proposal,) = propose(key.find_question(row["question"]), [Answer("1", row["answer"])])
        if expected in ("review", "?", "3"):
            assert proposal.status == "review", row
        else:
            assert proposal.proposed == float(expected), row


@needs_cases
def test_negations_after_learning_case():
    directory = CASES_DIRECTORY / "negations-after-learning"
    question, rows = read_key(directory / "key.csv").questions[0], read_rows(directory / "answers.csv")
    decisions = [Decision(Answer("1", row["answer"]), float(row["marks"])) for row in rows if row["marks"]]
    answers = [Answer("1", row["answer"]) for row in rows if not row["marks"]]
    proposals = propose(question, answers, decisions, learn_leniency({question: decisions}))
    assert [(proposal.proposed, proposal.status) for proposal in proposals] == [(0, "review")] * 6


@needs_cases
@pytest.mark.parametrize("language", ["te", "en", "ps"])
def test_automatic_school_answers_have_expected_marks(language):
    key = read_key(CASES_DIRECTORY / "school-answers" / f"{language}-key.csv")
    for row in read_rows(CASES_DIRECTORY / "school-answers" / f"{language}-answers.csv"):
        (proposal,) = propose(key.find_question(row["question"]), [Answer("1", row["answer"])])
        assert proposal.status == "review" or proposal.proposed == float(row["expected"]), row
