import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkgrade.common.geometry import get_enclosing_box
from inkgrade.document import Line, Page, Region, Word
from inkgrade.extraction.constraints import NotAnAnswer, QuestionStart
from inkgrade.extraction.extractor import extract_answers
from inkgrade.marking.question import Question
from inkgrade.reading.script.text_script import detect_text_script

BOILING = Question("1", "text", 2, "Why does water boil?", ("Heat turns the water into steam",))
ROOTS = Question("2", "text", 2, "What do roots do?", ("Roots absorb minerals from the soil",))
MOON = Question("3", "text", 2, "Why does the moon shine?", ("The moon reflects sunlight",))
PROSE = [BOILING, ROOTS, MOON]
CHOICES = [Question(str(number), "choice", 1, "", ("A",)) for number in range(1, 7)]


def build_page(*rows, mirrored=False):
    """A character is 16 pixels wide and a row 60 high. A word that begins with ~ is crossed out."""
    lines = []
    for row, text in enumerate(rows):
        words, crossed_out = [], []
        for match in re.finditer(r"\S+", text):
            left, right = 40 + 16 * match.start(), 40 + 16 * match.end()
            left, right = (1000 - right, 1000 - left) if mirrored else (left, right)
            box = (left, 120 + 60 * row, right, 156 + 60 * row)
            if match[0].startswith("~"):
                crossed_out.append(box)
            else:
                after_gap = text[: match.start()].endswith("    ")
                opening = tuple({c: 1.0} for c in text[match.start() :].split("    ")[0][:14]) * after_gap
                words.append(Word(match[0], 0.95, box, opening))
        if words or crossed_out:
            left, top, right, bottom = get_enclosing_box([word.box for word in words] + crossed_out)
            line_text = " ".join(word.text for word in words)
            polygon = ((left, top), (right, top), (right, bottom), (left, bottom))
            lines.append(
                Line(
                    line_text,
                    detect_text_script(line_text),
                    0.95,
                    polygon,
                    tuple(words),
                    line_text,
                    tuple(crossed_out),
                )
            )
    return Page("booklet", 1, 1000, 1400, detect_text_script(rows), 0.95, tuple(lines))


def extract_texts(questions, *pages):
    return {answer.question: answer.text for answer in extract_answers(pages, questions)[0]}


def test_answers_may_be_out_of_order_and_span_pages():
    first = build_page("3. The moon reflects sunlight", "", "1. Heat turns the water")
    answers, unassigned = extract_answers(
        [first, build_page("   into steam", "2. Roots absorb minerals")], PROSE
    )
    assert [a.text for a in answers] == [
        "Heat turns the water\ninto steam",
        "Roots absorb minerals",
        "The moon reflects sunlight",
    ]
    assert [region.page for region in answers[0].regions] == [0, 1]
    assert not unassigned and not any(answer.doubts for answer in answers)


@pytest.mark.parametrize(
    ("ids", "labels"),
    [
        (("1", "2"), ("Q1", "Q2")),
        (("1", "2"), ("౧.", "౨.")),
        (("12", "13"), ("12 జ)", "13 జ)")),
        (("1(a)", "1(b)"), ("1(a)", "1(b)")),
        (("1(a)", "1(b)"), ("1. a)", "b)")),
        (("1(a)", "1(b)"), ("1 (అ)", "(ఆ)")),
        (("1(అ)", "1(ఆ)"), ("1. (అ)", "(ఆ)")),
        (("I.3", "II.3"), ("I.3", "II.3")),
    ],
)
def test_label_formats_match_their_questions(ids, labels):
    questions = [replace(question, id=id) for question, id in zip(PROSE, ids, strict=False)]
    answer_texts = extract_texts(
        questions, build_page(f"{labels[0]} It gets very hot", f"{labels[1]} They drink all day")
    )
    assert answer_texts == {ids[0]: "It gets very hot", ids[1]: "They drink all day"}


def test_numbering_may_restart_in_each_section():
    questions = [replace(question, id=id) for question, id in zip(PROSE, ("I.1", "I.2", "II.1"), strict=True)]
    answer_texts = extract_texts(
        questions, build_page("I.", "1. It gets very hot", "II.", "1. It is like a mirror")
    )
    assert answer_texts == {"I.1": "It gets very hot", "I.2": "", "II.1": "It is like a mirror"}


def test_numbered_list_items_stay_inside_their_answer():
    rows = [
        "2. Roots do these things",
        "     1. absorb minerals",
        "     2. hold the soil",
        "     3. store food",
    ]
    answer_texts = extract_texts(
        PROSE, build_page("1. Heat turns water into steam", *rows, "3. The moon reflects sunlight")
    )
    assert answer_texts["2"].splitlines() == [row.strip() for row in ["Roots do these things", *rows[1:]]]
    assert answer_texts["3"] == "The moon reflects sunlight"


def test_an_alternative_character_can_label_an_answer():
    page = build_page("1. B", "2. C", "8. D", "4. A")
    line = page.lines[2]
    ambiguous_word = replace(
        line.words[0], prefix_distribution=({"8": 0.7, "3": 0.3}, {".": 1.0}, {" ": 1.0}, {"D": 1.0})
    )
    lines = (*page.lines[:2], replace(line, words=(ambiguous_word, line.words[1])), page.lines[3])
    assert list(extract_texts(CHOICES[:4], replace(page, lines=lines)).values()) == list("BCDA")


@pytest.mark.parametrize(
    "rows",
    [
        ("1. B        4. A", "2. C        5. B", "3. D        6. C"),
        ("1. B        2. C", "3. D        4. A", "5. B        6. C"),
        ("1. B 2. C 3. D", "4. A 5. B 6. C"),
        ("1) b", "2) ~A C", "3) (D)", "4) A. Overfitting", "5) Ans: B", "6 - C"),
        ("1. బి", "2. సి", "3. డి", "4. ఎ", "5. బి", "6. సి"),
    ],
)
def test_choices_are_extracted_from_each_layout(rows):
    assert list(extract_texts(CHOICES, build_page(*rows)).values()) == list("BCDABC")


def test_a_number_that_answers_a_question_is_not_a_label():
    questions = [Question(id, "number", 1, "", ("1",)) for id in "123"]
    assert extract_texts(questions, build_page("1.      3", "2.      100", "3.      2.5")) == {
        "1": "3",
        "2": "100",
        "3": "2.5",
    }


def test_pashto_has_its_margin_on_the_right():
    page = build_page("۱. اوبه په تودوخه بخار کېږي", "   او پورته ځي", "۲. ریښې اوبه جذبوي", mirrored=True)
    assert extract_texts(PROSE[:2], page) == {
        "1": "اوبه په تودوخه بخار کېږي\nاو پورته ځي",
        "2": "ریښې اوبه جذبوي",
    }


@pytest.mark.parametrize("footer", ["2/total 3", "(2)", "Page 2 of 3"])
def test_a_footer_is_non_answer_text(footer):
    page = build_page("1. Heat turns water into steam", *[""] * 19, " " * 30 + footer)
    answers, unassigned = extract_answers([page, build_page()], PROSE)
    assert [answer.text for answer in answers] == ["Heat turns water into steam", "", ""]
    assert [(item.kind, item.text) for item in unassigned] == [("furniture", footer)]


def test_a_skipped_question_is_blank_without_doubts():
    answers, _ = extract_answers(
        [build_page("1. Heat turns water into steam", "3. The moon reflects sunlight")], PROSE
    )
    assert (answers[1].text, answers[1].regions, answers[1].doubts) == ("", (), ())


def test_unassigned_writing_blocks_not_attempted():
    page = build_page(
        "   plants need them to stand up when the wind blows hard", "3. The moon reflects sunlight"
    )
    answers, unassigned = extract_answers([page], PROSE)
    assert all(answer.doubts for answer in answers[:2])
    assert unassigned or any(answer.regions for answer in answers[:2])


def test_an_unlabeled_answer_is_not_reported_blank():
    page = build_page(
        "1. Heat turns water into steam", "", "   Roots absorb minerals from the soil", "3. A mirror"
    )
    assert extract_answers([page], PROSE)[0][1].doubts


def test_an_empty_booklet_has_a_doubt_on_every_answer():
    assert all(answer.doubts for answer in extract_answers([build_page()], PROSE)[0])


WORDS = ["1.", "2)", "Q3", "(a)", "B", "12", "II.", "~x", "water", "roots", "moon", "   ", "-", "నీరు", "page"]


@given(st.lists(st.lists(st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join), max_size=8), max_size=3))
def test_every_word_and_every_question_is_accounted_for(booklet):
    questions = [CHOICES[0], ROOTS, Question("3", "number", 1, "", ("12",))]
    pages = [build_page(*rows) for rows in booklet]
    answers, unassigned = extract_answers(pages, questions)
    assert {answer.question for answer in answers} == {"1", "2", "3"}
    regions = [region for answer in answers for region in answer.regions] + [
        item.region for item in unassigned
    ]
    for index, page in enumerate(pages):
        for word in (word for line in page.lines for word in line.words):
            assert any(r.page == index and get_enclosing_box([r.box, word.box]) == r.box for r in regions)


ITEMS_BY_TYPE = {
    "choice": [("", "A", "B"), ("", "C", "C")],
    "number": [("How many bones are there?", "206", "206"), ("When does water boil?", "100", "4")],
    "text": [
        *((question.prompt, question.answers[0], question.answers[0]) for question in PROSE),
        ("What is a cell?", "The unit of life", "Animals sleep at night"),
        ("Name the largest planet", "Jupiter", "Saturn"),
    ],
}
ITEMS = [(kind, *item) for kind, items in ITEMS_BY_TYPE.items() for item in items]


@given(
    st.lists(st.tuples(st.sampled_from(ITEMS), st.booleans()), min_size=2, unique_by=lambda item: item[0]),
    st.sampled_from(["{}. ", "{})      ", "({})      ", "Q{} "]),
)
def test_a_clearly_numbered_booklet_is_extracted_exactly(items, label):
    questions, rows, expected = [], [], {}
    for number, ((kind, prompt, key, response), attempted) in enumerate(items, 1):
        questions.append(Question(str(number), kind, 1, prompt, (key,)))
        rows += [label.format(number) + response] * attempted
        expected[str(number)] = response * attempted
    assert extract_texts(questions, build_page(*rows)) == expected


def test_a_label_assigned_to_a_list_item_or_another_question_is_never_blank():
    page = build_page("1. Heat turns water into steam", "2. The moon reflects sunlight")
    second = extract_answers([page], PROSE)[0][1]
    assert second.text or second.doubts


def test_a_label_joined_to_a_numeric_answer_has_a_doubt():
    questions = [Question(id, "number", 1, "", ("1",)) for id in "12"]
    first, second = extract_answers([build_page("1. 2.5", "2.125")], questions)[0]
    assert (first.text, first.doubts) == ("2.5", ()) and second.doubts


def get_row_region(page, row):
    return Region(0, page.lines[row].box)


def set_printed(page, *rows):
    lines = (replace(line, kind="printed") if row in rows else line for row, line in enumerate(page.lines))
    return replace(page, lines=tuple(lines))


def add_line(page, row, text, kind="handwritten"):
    """Add `text` at `row` as a line of its own, after the other lines of that row."""
    line = replace(build_page(*[""] * row, text).lines[0], kind=kind)
    return replace(page, lines=tuple(sorted([*page.lines, line], key=lambda item: item.box[1])))


@pytest.mark.parametrize("label", ["{}A)", "Q.{}", "{}Q)", "{}>", "(Q.{})", "Ans {}:"])
def test_a_label_convention_is_removed_from_the_transcript(label):
    texts = [question.answers[0] for question in PROSE]
    page = build_page(*(f"{label.format(number)} {text}" for number, text in enumerate(texts, 1)))
    assert list(extract_texts(PROSE, page).values()) == texts


def test_a_number_repeated_on_the_next_page_continues_the_answer():
    first = build_page("Q.1 Heat turns the water", *["    and the steam rises from the water"] * 18)
    second = build_page("Q.1", "    until no water is left", "", "Q.2 Roots absorb minerals")
    answers, _ = extract_answers([first, second], PROSE[:2])
    assert answers[0].text.endswith("from the water\nuntil no water is left")
    assert [[region.page for region in answer.regions] for answer in answers] == [[0, 1], [1]]


def test_the_only_question_needs_no_number():
    rows = ["    Heat turns the water into steam", "1. kettle", "2. pan", "    It happens at 100 degrees"]
    assert extract_texts([BOILING], build_page(*rows)) == {"1": "\n".join(row.strip() for row in rows)}


def test_headers_and_empty_pages_enter_no_answer():
    def build_sheet(page_number, *rows):
        page = build_page(" " * 25 + "CMR", "", *rows)
        return add_line(page, 20, " " * 25 + f"CMREC             Page No. {page_number}", "printed")

    pages = [
        build_sheet(1, "1) Heat turns the water into steam", *["   and the steam rises from the pan"] * 15),
        build_sheet(2, "   until no water is left", "", "3) The moon reflects sunlight"),
        build_sheet(3),
        build_sheet(4),
    ]
    answers, unassigned = extract_answers(pages, PROSE)
    assert [[region.page for region in answer.regions] for answer in answers] == [[0, 1], [], [1]]
    assert not any("CMR" in answer.text or "Page" in answer.text for answer in answers)
    assert {item.kind for item in unassigned} == {"furniture"}


def build_printed_paper():
    questions = [
        Question("1", "choice", 1, "Which gas do plants release?", ("B",)),
        Question("2", "choice", 1, "Which planet is the largest?", ("A",)),
        Question("3", "text", 1, "Plants take water through their ____", ("roots",)),
    ]
    page = build_page(
        "Answer the following questions",
        "1. Which gas do plants release?",
        "   A) neon     B) oxygen     C) argon     D) helium",
        "2. Which planet is the largest?",
        "   A) Jupiter     B) Mars     C) Venus     D) Earth",
        "3. Plants take water through their",
    )
    return questions, set_printed(page, *range(6))


def test_only_handwriting_answers_a_printed_paper():
    questions, page = build_printed_paper()
    for row, text in ((1, " " * 50 + "(C)"), (3, " " * 50 + "1 A )"), (5, " " * 40 + "roots")):
        page = add_line(page, row, text)
    assert list(extract_texts(questions, page).values()) == ["C", "A", "roots"]


def test_an_unanswered_printed_paper_has_empty_transcripts_that_go_to_review():
    questions, page = build_printed_paper()
    answers, _ = extract_answers([page], questions)
    assert [answer.text for answer in answers] == ["", "", ""]
    assert all(answer.doubts for answer in answers)


def test_a_question_starts_where_a_constraint_says():
    page = build_page(
        "1. Heat turns water into steam", "   and it rises from the pan", "2. The moon reflects it"
    )
    constraints = [QuestionStart("2", get_row_region(page, 1)), QuestionStart("3", get_row_region(page, 2))]
    answers, _ = extract_answers([page], PROSE, constraints)
    assert [answer.text for answer in answers] == [
        "Heat turns water into steam",
        "and it rises from the pan",
        "The moon reflects it",
    ]
    assert not answers[1].doubts


def test_excluded_text_is_in_no_answer():
    page = build_page("1. Heat turns water", "   please pass me", "   into steam", "2. Roots absorb minerals")
    answers, unassigned = extract_answers([page], PROSE[:2], [NotAnAnswer(get_row_region(page, 1))])
    assert [answer.text for answer in answers] == ["Heat turns water\ninto steam", "Roots absorb minerals"]
    assert [(item.kind, item.text) for item in unassigned] == [("furniture", "please pass me")]


def test_a_constraint_on_an_unknown_question_or_an_empty_page_is_ignored():
    pages = [build_page("1. Heat turns water into steam"), build_page()]
    constraints = [
        QuestionStart("9", get_row_region(pages[0], 0)),
        QuestionStart("1", Region(1, (0, 0, 9, 9))),
    ]
    assert extract_answers(pages, PROSE, constraints) == extract_answers(pages, PROSE)


def test_an_uncertain_boundary_names_its_rival_reading():
    questions = [Question(id, "text", 2, "", ("water",)) for id in "1234"]
    page = build_page("1. It gets very hot", "?. They drink all day", "4. It is like a mirror")
    doubts = [doubt for answer in extract_answers([page], questions)[0] for doubt in answer.doubts]
    rivals = [doubt for doubt in doubts if doubt.code.startswith("extraction.rival_")]
    assert rivals and all("They drink" in rival.parameters["text"] for rival in rivals)
