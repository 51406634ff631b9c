"""Drafts of whole documents. The documents were written for these tests."""

import random
from pathlib import Path

import pytest

import inkgrade
from inkgrade.errors import InkgradeError
from inkgrade.marking.key import read_key

DOCUMENTS = Path(__file__).with_name("documents")


def summarize_draft(draft):
    """Return "id=marks" for each question, with the `best` of its group after a slash."""
    return " ".join(
        f"{row['question']}={row['marks']}{row['best'] and '/'}{row['best']}" for row in draft.rows
    )


def get_column(draft, column):
    return [row[column] for row in draft.rows]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "board-paper",
            "1=1 2=1 3=1 4=1 5=2/3 6=2/3 7=2/3 8=2/3 9(a)=2 9(b)=3 10(a)=5/1 10(b)=5/1 11(i)=2 11(ii)=3",
        ),
        ("telugu-paper", "1=2 2=2 3=2/2 4=2/2 5=2/2 6(అ)=4/1 6(ఆ)=4/1 7=0.5 8=0.5 9=0.5 10=0.5"),
        ("pashto-paper", "1=1 2=1 3=4/2 4=4/2 5=4/2 6=5/1 7=5/1"),
        ("restarting-worksheet", "A.1=1 A.2=1 A.3=1 B.1=1 B.2=1 C.1=3 C.2=2 C.3(a)=1 C.3(b)=1"),
        ("university-paper", "1(a)=2 1(b)=2 2(a)=5/1 2(b)=5/1 3=10/1 4(a)=5/2 4(b)=5/2 4(c)=5/2"),
        ("mathematics-paper", "1=1 2=1 3=1 4=3 5=3 6(a)=2 6(b)=2 6(c)(i)=3 6(c)(ii)=4 7=10"),
        ("telugu-board-paper", "1=2 2=2 3=6/2 4=6/2 5=6/2"),
        ("bare-numbers", "1(a)=1 1(b)(i)=2 1(b)(ii)=3 2=6"),
        ("pashto-sections", "1=2 2=2 3=8/2 4=8/2 5=8/2"),
        ("decimal-scheme", "1.1=2 1.2=1 1.3=1 2.1=2 2.2=3"),
        ("pashto-ordinals", "1=3 2(الف)=2 2(ب)=2 3=3 4=1"),
        ("roman-sections", "I.1=1 I.2=1 I.3=1 I.4=1 II.1=1 II.2=1 III=4"),
        ("nested-numbers", "1(i)=1 1(ii)=1 1(iii)=1 2.1=1 2.2=1 3.1=2/2 3.2=2/2 3.3=2/2 4(a)=0.5 4(b)=0.5"),
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_draft_has_the_numbers_marks_and_choices_and_is_a_valid_key(tmp_path, name, expected, suffix):
    draft = inkgrade.draft_key(DOCUMENTS / f"{name}.txt", out=tmp_path / f"key{suffix}")
    assert summarize_draft(draft) == expected
    assert read_key(tmp_path / f"key{suffix}").maximum == draft.total
    assert draft.stated_total in (None, draft.total)


@pytest.mark.parametrize("order", [1, -1])
def test_scheme_supplies_the_answers_of_a_paper(order):
    draft = inkgrade.draft_key(*[DOCUMENTS / "board-paper.txt", DOCUMENTS / "board-scheme.txt"][::order])
    assert get_column(draft, "answer")[:4] == ["b", "c", "7", "A"]
    assert get_column(draft, "answer")[-3:] == ["Myopia and hypermetropia", "20 m/s", "1200 m"]
    assert get_column(draft, "type")[:4] == ["choice", "choice", "number", "choice"]
    assert draft.rows[4]["points"].endswith("atmosphere [1]; The layers of air keep changing [1]")
    assert (draft.rows[7]["points"], draft.rows[7]["any"]) == ("carbon dioxide; methane; nitrous oxide", "2")
    assert draft.rows[6]["prompt"] == "Find f(2) if f(x) = 3x + 1."
    assert draft.doubts == []


def test_answers_are_found_after_markers_and_under_a_closing_heading():
    assert get_column(inkgrade.draft_key(DOCUMENTS / "telugu-paper.txt"), "answer")[-4:] == [
        "ఆ",
        "3",
        "బి",
        "C",
    ]
    assert get_column(inkgrade.draft_key(DOCUMENTS / "pashto-paper.txt"), "answer")[:2] == ["ب", "ج"]
    worksheet = inkgrade.draft_key(DOCUMENTS / "restarting-worksheet.txt")
    assert get_column(worksheet, "answer")[:6] == ["kitten", "eyes", "7", "False", "True", "1-c, 2-a, 3-b"]
    assert get_column(worksheet, "answer")[-2:] == ["A small soft plant", "A woody bush"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "1. What is a noun? (2M)\nA: A naming word.\n2. Why? (1M) Answer – cold",
            [("2", "A naming word"), ("1", "cold")],
        ),
        ("1) (6 points) Which is a mammal?\nA. Cod\nB. Cow (correct)\nC. Hen", [("6", "B")]),
        ("1. How many legs has a cow? [1]\nAns. 2\n2. And a bee? [3]\nAns. 6", [("1", "2"), ("3", "6")]),
        ("Answer key\n1-B, 2-C\n3) Air / oxygen", [("1", "B"), ("1", "C"), ("1", "Air | oxygen")]),
        (
            "Q.No. VALUE POINTS Marks\n1. (c) 45° 1\n2. 2x = 10 ½\nx = 5 1½",
            [("1", "(c) 45°"), ("2", "2x = 10; x = 5")],
        ),
        (
            "1. List three rivers. 3 marks\n1. Nile\n2. Po\n2. When was it? 1 mark\n1947",
            [("3", "1. Nile; 2. Po"), ("1", "1947")],
        ),
    ],
)
def test_marks_and_answers_of_pasted_text(text, expected):
    assert [(row["marks"], row["answer"]) for row in inkgrade.draft_key(text=text).rows] == expected


def test_disagreements_between_documents_are_doubts(tmp_path):
    (tmp_path / "scheme.txt").write_text("Marking scheme\n1. Air [3]\n3. Ice [1]")
    draft = inkgrade.draft_key(
        tmp_path / "scheme.txt", text="Total marks: 9\n1. What do we breathe? [2]\n2. Why? [2]"
    )
    assert [(doubt.row_index, doubt.message.code) for doubt in draft.doubts] == [
        (0, "drafting.marks_differ"),
        (1, "drafting.answer_missing"),
        (2, "drafting.question_not_in_paper"),
    ]
    assert (draft.total, draft.stated_total) == (5, 9)


def test_existing_file_is_never_replaced(tmp_path):
    (tmp_path / "key.csv").write_text("kept")
    with pytest.raises(InkgradeError, match="exists already"):
        inkgrade.draft_key(text="1. Why? [2]", out=tmp_path / "key.csv")
    assert (tmp_path / "key.csv").read_text() == "kept"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.docx", b"not a zip", "damaged"),
        ("a.pdf", b"%PDF-1.4 cut off", r"a\.pdf"),
        ("a.doc", b"old", r"Save it as \.docx"),
        ("a.txt", b"Dear parents, the school is closed.", "No numbered questions"),
        ("a.txt", b"", "No numbered questions"),
    ],
)
def test_unusable_file_gets_a_message_and_no_output(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InkgradeError, match=message):
        inkgrade.draft_key(tmp_path / name, out=tmp_path / "key.csv")
    assert not (tmp_path / "key.csv").exists()


def test_shuffled_fragments_give_a_draft_or_a_message():
    lines = [
        line for path in sorted(DOCUMENTS.glob("*.txt")) for line in path.read_text("utf-8").splitlines()
    ]
    generator = random.Random(1)
    for _ in range(150):
        text = "\n".join(line[: generator.choice([3, 12, 200])] for line in generator.sample(lines, 25))
        try:
            draft = inkgrade.draft_key(text=text)
        except InkgradeError as error:
            assert error.message.code == "drafting.no_questions"
        else:
            assert all(float(row["marks"]) > 0 for row in draft.rows), text
