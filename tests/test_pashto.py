import csv

import inkgrade
from inkgrade.export.fonts import create_pdf_document
from inkgrade.training.evaluation.error_rates import compute_error_rate

LINES = ["۱.   ب", "۲.   ۱۲۵", "۳. نباتات د لمر په رڼا کې خواړه جوړوي", "او په دې کار کې اوبه کاروي"]
KEY = """question,type,marks,prompt,answer
1,choice,1,,ب
2,number,1,,125
3,text,2,,نباتات د لمر په رڼا کې خواړه جوړوي
"""


def test_printed_pashto_booklet_is_detected_ordered_and_graded(tmp_path):
    pdf = create_pdf_document(" ".join(LINES), margin=25)
    pdf.add_page()
    pdf.set_font("arabic", size=20)
    pdf.set_text_shaping(True, direction="rtl")
    for line in LINES:
        pdf.cell(0, 16, line, align="R", new_x="LMARGIN", new_y="NEXT")
    pdf.output(tmp_path / "زرمینه.pdf")
    (page,) = inkgrade.read(tmp_path / "زرمینه.pdf")
    assert page.script == "Arab" and "۱۲۵" in page.text
    assert compute_error_rate([(" ".join(page.text.split()), " ".join(" ".join(LINES).split()))]) < 0.12

    (tmp_path / "key.csv").write_text(KEY, encoding="utf-8")
    inkgrade.grade(tmp_path / "key.csv", tmp_path / "زرمینه.pdf", out=tmp_path / "exam")
    with (tmp_path / "exam" / "answers.csv").open(encoding="utf-8-sig", newline="") as table:
        assert [(row["student"], row["proposed"]) for row in csv.DictReader(table)] == [
            ("زرمینه", mark) for mark in "112"
        ]
