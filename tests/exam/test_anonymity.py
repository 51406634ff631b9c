"""What a grader sees of a scanned booklet. Each line of these scans is 50 pixels high."""

import io
from dataclasses import replace

import pytest
from PIL import Image

from inkgrade.exam.claims import QueuePosition
from inkgrade.exam.store import NotFoundError
from inkgrade.exam.team import allocation, anonymity, grader_view, pseudonyms, roles
from inkgrade.exam.team.anonymity import REDACTION, AnonymitySettings
from inkgrade.extraction import extractor


def allocate_question(workspace, *question_ids):
    workspace.grade_exam()
    exam = workspace.open_exam()
    roles.set_role(exam, "Gita", "grader")
    allocation.allocate_answers(exam, ["Gita"], question_ids)
    return exam, grader_view.list_open_tasks(exam, "Gita", QueuePosition("3"), 1)[0]


def list_masked_words(jpeg, line_index):
    image = Image.open(io.BytesIO(jpeg)).convert("L")
    return [index for index in range(4) if image.getpixel((30 + 50 * index, 25 + 50 * line_index)) < 200]


@pytest.mark.parametrize("label", ["Name: X", "Student's name : X", "పేరు: X", "نوم: X", "H.T. No 12"])
def test_header_label_and_name_are_masked_in_images_and_text(workspace, label):
    workspace.write_scan("Lakshmi Devi/1.png", "Any heading", "1. B", "2. 100")
    workspace.write_scan("Lakshmi Devi/2.png", "Roll 7", "3. by Lakshmy green", label, "4. Heat")
    exam, task = allocate_question(workspace)
    first, second = (grader_view.render_page_image(exam, "Gita", task.answer.id, index) for index in (0, 1))
    assert [list_masked_words(first, index) for index in range(3)] == [[0, 1, 2, 3], [], []]
    assert [list_masked_words(second, index) for index in range(4)] == [[0, 1], [2], [0, 1, 2, 3], []]
    crop = Image.open(io.BytesIO(grader_view.render_region_image(exam, "Gita", task.answer.id, 0)))
    is_masked = [crop.convert("L").getpixel((x, crop.height // 2)) < 200 for x in (78, 128, 178)]
    assert is_masked == [False, True, False]
    assert task.answer.text == f"by {REDACTION} green"
    assert "lakshm" not in repr(task).casefold()


def test_configured_band_masks_text_and_disabling_anonymity_masks_nothing(workspace):
    workspace.write_scan("asha.png", "3. Misread", "1. B", "2. 100", "4. Heat")
    exam, task = allocate_question(workspace)
    for is_enabled, expected in [(True, (REDACTION, [0, 1, 2, 3])), (False, ("Misread", []))]:
        anonymity.save_settings(exam, AnonymitySettings(is_enabled, first_page_percent=8))
        answer = grader_view.get_task(exam, "Gita", task.answer.id).answer
        page = grader_view.render_page_image(exam, "Gita", answer.id, 0)
        assert (answer.text, list_masked_words(page, 0)) == expected
        assert (answer.student == "asha") != is_enabled


def test_header_that_was_attached_to_an_answer_is_masked(workspace, monkeypatch):
    extract_lines = extractor.extract_answers

    def extract_with_doubt(pages, questions):
        answers, unassigned = extract_lines(pages, questions)
        return [replace(answer, extraction_confidence=0.5) for answer in answers], unassigned

    monkeypatch.setattr(extractor, "extract_answers", extract_with_doubt)
    workspace.write_scan("asha.png", "3. Misread", "1. B", "2. 100", "4. Heat")
    exam, task = allocate_question(workspace)
    page = grader_view.render_page_image(exam, "Gita", task.answer.id, 0)
    assert (task.answer.text, list_masked_words(page, 0), list_masked_words(page, 1)) == (
        REDACTION,
        [0, 1, 2, 3],
        [],
    )


def test_name_that_is_a_word_of_the_key_stays_in_the_answer(workspace):
    workspace.write_scan("Leaf Kumar.png", "1. B", "3. leaf kumar")
    assert allocate_question(workspace)[1].answer.text == f"leaf {REDACTION}"


def test_grader_of_one_question_gets_no_whole_page(workspace):
    workspace.write_scan("asha.png", "1. B", "3. green", "4. Heat")
    exam, task = allocate_question(workspace, "3")
    roles.set_role(exam, "Hari", "grader")
    allocation.allocate_answers(exam, ["Hari"], ["4"])
    with pytest.raises(NotFoundError):
        grader_view.render_page_image(exam, "Gita", task.answer.id, 0)


def test_dummy_numbers_are_distinct_reversible_and_unordered(workspace):
    workspace.write_scan("asha.png", "3. green")
    permutation = pseudonyms.get_booklet_permutation(allocate_question(workspace)[0])
    numbers = [permutation.encode_id(row_id) for row_id in range(1, 5001)]
    assert list(map(permutation.decode_id, numbers)) == list(range(1, 5001))
    assert numbers != sorted(numbers) and max(numbers) < 10**6
