"""Word files, PDFs, tables and scans as sources of a draft."""

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fpdf import FPDF

import inkgrade
from inkgrade.drafting.sources.corrections import correct_heading, reconcile_lines, restore_dropped_numbers
from inkgrade.drafting.sources.document import SourceLine
from inkgrade.export.fonts import get_font_path
from inkgrade.marking.key import read_key

LEVELS = [("decimal", "%1."), ("lowerLetter", "(%2)")]


def get_cells(draft, *columns):
    return [tuple(row[column] for column in columns) for row in draft.rows]


def write_table_document(path, rows):
    document = docx.Document()
    table = document.add_table(len(rows), len(rows[0]))
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    document.save(path)
    return path


def test_word_automatic_numbering_gives_the_labels(tmp_path):
    document = docx.Document()
    numbering = document.part.numbering_part.element
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{name}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (name, text) in enumerate(LEVELS)
    )
    numbering.insert(
        0, parse_xml(f'<w:abstractNum {nsdecls("w")} w:abstractNumId="90">{levels}</w:abstractNum>')
    )
    list_id = numbering.add_num(90).numId
    for depth, text in [
        (0, "What is air?\t[2]"),
        (0, "Ice floats."),
        (1, "Why? [1]"),
        (1, "On what? [3]"),
        (0, "Find x"),
    ]:
        paragraph = document.add_paragraph(text)
        properties = paragraph._p.get_or_add_pPr().get_or_add_numPr()
        properties.get_or_add_ilvl().val, properties.get_or_add_numId().val = depth, list_id
    paragraph.add_run("2").font.superscript = True
    paragraph.add_run(" if x = 3. (4 marks)")
    document.save(tmp_path / "paper.docx")
    assert get_cells(inkgrade.draft_key(tmp_path / "paper.docx"), "question", "marks", "prompt") == [
        ("1", "2", "What is air?"),
        ("2(a)", "1", "Why?"),
        ("2(b)", "3", "On what?"),
        ("3", "4", "Find x^2 if x = 3."),
    ]


def test_word_list_style_gives_the_labels(tmp_path):
    document = docx.Document()
    for text in ("గాలి అంటే ఏమిటి? (2 మార్కులు)", "నీరు అంటే ఏమిటి? (3 మార్కులు)"):
        document.add_paragraph(text, "List Number")
    document.save(tmp_path / "paper.docx")
    assert get_cells(inkgrade.draft_key(tmp_path / "paper.docx"), "question", "marks") == [
        ("1", "2"),
        ("2", "3"),
    ]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            [
                ["Q. No.", "Question", "Marks", "CO"],
                ["1", "What is air?", "2", "CO1"],
                ["2 a)", "Why?", "1M", "2"],
                ["b)", "How?", "3", "1"],
                ["", "Total", "6", ""],
            ],
            [("1", "2", "What is air?", ""), ("2(a)", "1", "Why?", ""), ("2(b)", "3", "How?", "")],
        ),
        (
            [
                ["Q.No", "Value points", "Marks"],
                ["1", "B", "1"],
                ["2", "Light", "1"],
                ["", "Water", "2"],
                ["3", "Root\nStem", "½\n½"],
            ],
            [("1", "1", "", "B"), ("2", "3", "", "Light; Water"), ("3", "1", "", "Root; Stem")],
        ),
        (
            [["ప్రశ్న సంఖ్య", "ప్రశ్న", "జవాబు", "మార్కులు"], ["1", "రాజధాని ఏది?", "హైదరాబాద్", "2"]],
            [("1", "2", "రాజధాని ఏది?", "హైదరాబాద్")],
        ),
        (
            [["شمېره", "پوښتنه", "ځواب", "نمرې"], ["۱", "پلازمېنه کومه ده؟", "کابل", "۲"]],
            [("1", "2", "پلازمېنه کومه ده؟", "کابل")],
        ),
        (
            [["Marks", "Question", "Prompt", "Answer"], ["2,5", "1", "What is air?", "A gas"]],
            [("1", "2.5", "What is air?", "A gas")],
        ),
        (
            [["question", "marks", "prompt", "answer"], ["1", "2", "What is air?", "A gas"]],
            [("1", "2", "What is air?", "A gas")],
        ),
        (
            [["1.", "What is air?", "2"], ["2.", "Define ice", "3"]],
            [("1", "2", "What is air?", ""), ("2", "3", "Define ice", "")],
        ),
        (
            [["Question", "1", "2", "3"], ["Answer", "B", "C", "A"]],
            [("1", "1", "", "B"), ("2", "1", "", "C"), ("3", "1", "", "A")],
        ),
        (
            [["Q.No", "Answer", "Q.No", "Answer"], ["1", "B", "3", "D"], ["2", "C", "4", "A"]],
            [("1", "1", "", "B"), ("2", "1", "", "C"), ("3", "1", "", "D"), ("4", "1", "", "A")],
        ),
        (
            [["question", "type", "marks", "prompt", "answer"], ["1", "text", "2", "Symbol (12)", "C"]],
            [("1", "2", "Symbol (12)", "C")],
        ),
    ],
)
def test_word_table_layouts(tmp_path, rows, expected):
    draft = inkgrade.draft_key(write_table_document(tmp_path / "table.docx", rows))
    assert get_cells(draft, "question", "marks", "prompt", "answer") == expected


def test_pdf_marks_drawn_after_the_text_reach_their_questions(tmp_path):
    pdf = FPDF()
    pdf.set_font("helvetica")
    pdf.add_page()
    for y, text in [
        (30, "1. Explain why the sky is blue by day, and why it turns"),
        (36, "red at sunset."),
        (50, "2. Define speed."),
    ]:
        pdf.text(20, y, text)
    pdf.text(180, 30, "[4]")
    pdf.text(180, 50, "[2]")
    pdf.text(90, 280, "Page 1 of 1")
    pdf.output(tmp_path / "paper.pdf")
    assert get_cells(inkgrade.draft_key(tmp_path / "paper.pdf"), "marks", "prompt") == [
        ("4", "Explain why the sky is blue by day, and why it turns red at sunset."),
        ("2", "Define speed."),
    ]


def test_pashto_pdf_is_read_in_logical_order(tmp_path):
    pdf = FPDF()
    pdf.add_font("arabic", fname=get_font_path("arabic"))
    pdf.set_font("arabic", size=14)
    pdf.set_text_shaping(True, direction="rtl")
    pdf.add_page()
    for text in ("۱- د زړه دنده څه ده؟ (۱۲ نمرې)", "۲- د ځنګلونو ګټې څه دي؟ (۵ نمرې)"):
        pdf.cell(0, 12, text, align="R", new_x="LMARGIN", new_y="NEXT")
    pdf.output(tmp_path / "paper.pdf")
    assert get_cells(inkgrade.draft_key(tmp_path / "paper.pdf"), "marks", "prompt") == [
        ("12", "د زړه دنده څه ده؟"),
        ("5", "د ځنګلونو ګټې څه دي؟"),
    ]


@pytest.mark.parametrize(
    ("texts", "confidence", "expected"),
    [
        (["- a", "۲- b"], 0.8, ["1- a", "۲- b"]),
        (["4- a", "- b", "6- c"], 0.8, ["4- a", "5- b", "6- c"]),
        (["1- a", "- bullet", "2- b"], 0.8, ["1- a", "- bullet", "2- b"]),
        (["1. a", "- bullet", "2- b"], 0.8, ["1. a", "- bullet", "2- b"]),
        (["- a", "- b", "2- c"], 0.8, ["- a", "- b", "2- c"]),
        (["- typed", "2- b"], 1.0, ["- typed", "2- b"]),
    ],
)
def test_a_dropped_number_is_restored_only_if_unambiguous(texts, confidence, expected):
    lines = restore_dropped_numbers([SourceLine(text, confidence=confidence) for text in texts])
    assert [line.text for line in lines] == expected


def test_handwritten_booklet_supplies_answers_that_are_all_doubts(example):
    key = read_key(example / "key.csv")
    paper = "\n".join(f"{question.id}. {question.prompt} [{question.marks:g}]" for question in key.questions)
    booklet = sorted((example / "booklets").iterdir())[0]
    draft = inkgrade.draft_key(text=paper, booklet=booklet, lang="te")
    assert draft.total == key.maximum
    assert draft.rows[3]["answer"] == key.questions[3].answers[0]
    answered = {index for index, row in enumerate(draft.rows) if row["answer"]}
    assert len(answered) >= 7
    assert answered <= {doubt.row_index for doubt in draft.doubts if doubt.column == "answer"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("11. Fill in the blanks. 342 = 6", "II. Fill in the blanks. 3 x 2 = 6"),
        ("1V. Answer the following. 4 x 112 = 2", "IV. Answer the following. 4 x ½ = 2"),
        ("11. Is 342 = 6", "11. Is 342 = 6"),
    ],
)
def test_recognized_heading_is_corrected(text, expected):
    assert correct_heading(text) == expected


def test_telugu_text_layer_keeps_its_numbers_and_takes_recognized_words():
    lines = reconcile_lines(
        [SourceLine("II. నీటిచక్రాన్నివివరించండి. [½]")], [SourceLine("11. నీటి చక్రాన్ని వివరించండి. 112")]
    )
    assert [line.text for line in lines] == ["II. నీటి చక్రాన్ని వివరించండి. [½]"]
