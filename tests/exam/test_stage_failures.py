"""Faults injected into extraction and scoring must affect only one booklet or answer."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

import inkgrade
from inkgrade.cli.main import main
from inkgrade.document import Region, StoredRegion
from inkgrade.exam import checks, decisions, outlines, review
from inkgrade.exam.pipeline import has_work, process
from inkgrade.exam.shelf import Shelf
from inkgrade.exam.stages import answer_extraction, proposing, queue_order, scoring
from inkgrade.exam.stages.failures import list_failures
from inkgrade.extraction import extractor
from inkgrade.web.app import create_app

TRIGGER = "poison"


def raise_error(*_):
    raise RecursionError("injected fault")


def loop_forever(*_):
    while True:
        pass


def omit_questions(pages, answers):
    return answers[:1], []


def cite_missing_page(pages, answers):
    return [replace(answer, regions=(Region(len(pages), (0, 0, 9, 9)),)) for answer in answers], []


def inject_extraction_fault(patch, fault):
    extract_answers = extractor.extract_answers

    def extract_with_fault(pages, questions):
        answers, unassigned = extract_answers(pages, questions)
        return fault(pages, answers) if any(TRIGGER in page.text for page in pages) else (answers, unassigned)

    patch.setattr(extractor, "extract_answers", extract_with_fault)
    if fault is loop_forever:
        patch.setattr(answer_extraction, "BASE_TIME_LIMIT_SECONDS", 0.2)
        patch.setattr(answer_extraction, "TIME_LIMIT_SECONDS_PER_PAGE", 0)


def inject_scoring_fault(patch, fault):
    """Like the real scorer, it also examines the other students' answers and the decided ones."""
    propose = proposing.propose

    def propose_with_fault(question, answers, decided, leniency, peer_texts, *rest):
        texts = [*(answer.text for answer in answers), *(item.answer.text for item in decided), *peer_texts]
        if any(TRIGGER in text for text in texts):
            fault()
        return propose(question, answers, decided, leniency, peer_texts, *rest)

    patch.setattr(proposing, "propose", propose_with_fault)
    if fault is loop_forever:
        patch.setattr(proposing, "compute_time_limit", lambda answer_count: 0.4)


@pytest.fixture(autouse=True)
def expected_rows(workspace):
    """Write two booklets, and return their rows of answers.csv from a run without a fault."""
    workspace.write_scan("asha.png", "1. B", "4. Heat turns water into vapour")
    workspace.write_scan("ravi_1.png", "1. B")
    workspace.write_scan("ravi_2.png", f"4. heat dries the {TRIGGER}")
    inkgrade.grade(workspace.key_path, workspace.input_directory, out=workspace.root_directory / "reference")
    return workspace.read_table(workspace.root_directory / "reference" / "answers.csv")


def get_statuses(workspace, student):
    return [workspace.get_answer(student, question_id).status for question_id in "1234"]


@pytest.mark.parametrize("fault", [raise_error, loop_forever, omit_questions, cite_missing_page])
def test_an_extraction_fault_sends_one_whole_booklet_to_review(workspace, expected_rows, fault):
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as pool:
        inject_extraction_fault(patch, fault)
        [failure] = pool.submit(workspace.grade_exam).result().failures  # the web app also uses a thread
    assert failure.startswith("ravi: ")
    assert ("0.2 seconds" in failure) == (fault is loop_forever)
    assert get_statuses(workspace, "asha") == ["auto", "blank", "blank", "auto"]
    exam, answer = workspace.open_exam(), workspace.get_answer("ravi", "2")
    assert get_statuses(workspace, "ravi") == ["review"] * 4
    assert (answer.due, answer.missing, has_work(exam)) == (True, True, False)
    assert len(outlines.outlined_pages(exam, answer.booklet)) == 2
    assert (workspace.grade_exam().failures, workspace.read_table("answers.csv")) == ((), expected_rows)


def test_a_failed_booklet_can_be_exported_marked_and_published(workspace, monkeypatch):
    inject_extraction_fault(monkeypatch, raise_error)
    for _ in range(2):
        assert "RecursionError: injected fault" in workspace.grade_exam().failures[0]
    assert len(inkgrade.export_exam(workspace.exam_directory, "pdf").files) == 2
    exam, answer = workspace.open_exam(), workspace.get_answer("ravi", "1")
    box = StoredRegion(outlines.outlined_pages(exam, answer.booklet)[0].id, (0, 0, 200, 50))
    decisions.assign_box(exam, answer.id, box, answer.version)
    assert workspace.get_answer("ravi", "1").regions == (box,)
    for due_answer in review.queue(exam, booklet=answer.booklet, limit=4):
        decisions.decide(exam, due_answer.id, 1, due_answer.version)
    assert (workspace.grade_exam().failures, workspace.read_marks()["ravi"][-2]) == ((), "4")
    checks.publish(exam)
    assert exam.published


def test_an_extraction_fault_keeps_and_flags_earlier_marks(workspace, monkeypatch):
    workspace.grade_exam()
    answer = workspace.get_answer("ravi", "4")
    decisions.decide(workspace.open_exam(), answer.id, 1.5, answer.version)
    inject_extraction_fault(monkeypatch, raise_error)
    workspace.write_scan("ravi_3.png", "2. 100")
    assert workspace.grade_exam().failures
    answer = workspace.get_answer("ravi", "4")
    assert (answer.marks, [doubt.code for doubt in answer.doubts]) == (
        1.5,
        ["answers.extraction_failed_doubt"],
    )


@pytest.mark.parametrize("fault", [raise_error, loop_forever])
def test_a_scoring_fault_sends_one_answer_to_review(workspace, expected_rows, fault):
    with pytest.MonkeyPatch.context() as patch:
        inject_scoring_fault(patch, fault)
        [failure] = workspace.grade_exam().failures
    assert failure.startswith("ravi, question 4: ")
    assert get_statuses(workspace, "asha") == ["auto", "blank", "blank", "auto"]
    assert get_statuses(workspace, "ravi") == ["auto", "blank", "blank", "review"]
    answer = workspace.get_answer("ravi", "4")
    assert (answer.due, answer.text, answer.marks) == (True, f"heat dries the {TRIGGER}", None)
    assert (workspace.grade_exam().failures, workspace.read_table("answers.csv")) == ((), expected_rows)


def test_a_failed_answer_is_not_scored_again_for_each_new_mark(workspace, monkeypatch):
    calls = []
    inject_scoring_fault(monkeypatch, lambda: raise_error(calls.append(1)))
    workspace.grade_exam()
    exam = workspace.open_exam()
    calls.clear()
    for student, expected_failure_count in (("asha", 1), ("ravi", 0)):
        answer = workspace.get_answer(student, "4")
        decisions.decide(exam, answer.id, 1, answer.version)
        process(exam)
        assert (calls, len(list_failures(exam))) == ([], expected_failure_count)


def test_faults_in_grouping_and_leniency_change_no_mark(workspace, monkeypatch, expected_rows):
    monkeypatch.setattr(queue_order, "group_answers", raise_error)
    monkeypatch.setattr(scoring, "learn_leniency", raise_error)
    workspace.grade_exam()
    assert workspace.read_table("answers.csv") == expected_rows
    exam = workspace.open_exam()
    [answer] = review.queue(exam)
    decisions.decide(exam, answer.id, 1, answer.version)
    assert workspace.grade_exam().finished == 2


@pytest.mark.parametrize("inject_fault", [inject_extraction_fault, inject_scoring_fault])
def test_a_fault_gives_exit_status_3_and_the_answer_can_be_reviewed(
    workspace, monkeypatch, capsys, inject_fault
):
    inject_fault(monkeypatch, raise_error)
    arguments = [
        workspace.key_path,
        workspace.input_directory,
        "-o",
        workspace.exam_directory,
        "--workers",
        1,
    ]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # `main` would set it for all later tests
    monkeypatch.setattr(sys, "argv", ["inkgrade", "grade", *map(str, arguments)])
    with pytest.raises(SystemExit) as exit_info:
        main()
    assert (exit_info.value.code, "ravi" in capsys.readouterr().err) == (3, True)
    assert [workspace.get_answer(student, "4").failed for student in ("asha", "ravi")] == [False, True]
    doubt = workspace.get_answer("ravi", "4").doubts[0]
    with closing(Shelf(workspace.exam_directory, workers=1)) as registry:
        client = create_app(registry, grader_name="Uma").test_client()
        assert "injected fault" in client.get("/exams/exam/", follow_redirects=True).text
        registry.get_background("exam").stop()  # a retry makes the answer pending for a moment
        process(workspace.open_exam())
        html = client.get("/exams/exam/review?question=4", follow_redirects=True).text
    assert doubt in html
    assert 'data-key="Enter"' not in html  # no zero is the default
