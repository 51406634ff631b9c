import pypdfium2

import inkgrade
from inkgrade.exam import decisions


def test_the_marked_pdf_prints_comments_on_unattempted_and_pending_answers(workspace):
    workspace.write_scan("asha.png", "3. a leaf")
    workspace.grade_exam()
    comments = {"2": "Try every question", "3": "Label the parts: 0 ≤ x < ∞"}
    for question_id, comment in comments.items():
        answer = workspace.get_answer("asha", question_id)
        decisions.comment(workspace.open_exam(), answer.id, comment, answer.version)
    [path] = inkgrade.export_exam(workspace.exam_directory, "pdf").files
    with pypdfium2.PdfDocument(path) as document:
        text = " ".join(" ".join(page.get_textpage().get_text_range() for page in document).split())
    assert "Q2: not attempted Try every question" in text
    assert "Q3: pending Label the parts: 0 <= x < [infinity]" in text
