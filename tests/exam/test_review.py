import sqlite3
import time
from dataclasses import replace

import pytest

from inkgrade.document import StoredRegion
from inkgrade.errors import InkgradeError
from inkgrade.exam import checks, decisions, keys, review
from inkgrade.exam.arrange import move_pages
from inkgrade.exam.background import Background
from inkgrade.exam.history import history
from inkgrade.exam.intake import add_files
from inkgrade.exam.pipeline import has_work, process
from inkgrade.exam.stages import proposing
from inkgrade.exam.statistics import statistics
from inkgrade.exam.store import ConflictError, LockedError, create_exam
from inkgrade.marking.key import read_key


@pytest.fixture
def exam(workspace):
    workspace.write_scan("asha.png", "1. B", "2. 100", "3. a leaf")
    workspace.write_scan("ravi.png", "1. C", "3. a tree")
    workspace.grade_exam()
    return workspace.open_exam()


def decide_answer(workspace, exam, student, question, marks, grader_name="Uma"):
    answer = workspace.get_answer(student, question)
    decisions.decide(exam, answer.id, marks, answer.version, grader_name)


def test_deciding_the_whole_queue_produces_totals(exam):
    students = []
    for _ in range(2):
        [answer] = review.queue(exam)
        assert answer.doubts
        assert answer.id not in [other.id for other in review.queue(exam, skip=[answer.id])]
        students.append(answer.student)
        decisions.decide(exam, answer.id, 4, answer.version)
    assert (students, review.queue(exam), review.next_booklet(exam)) == (["asha", "ravi"], [], None)
    stats = statistics(exam)
    assert (stats.spread, stats.mean) == ({4: 1, 7: 1}, 5.5)
    assert (stats.questions[0].facility, stats.questions[0].common_wrong) == (0.5, [("C", 1)])


def test_a_repeated_decision_is_stored_once_and_a_stale_version_is_refused(workspace, exam):
    answer = workspace.get_answer("asha", "3")
    for _ in range(2):
        decisions.decide(exam, answer.id, 4, answer.version, "Uma")
    with pytest.raises(ConflictError, match="Uma has given it 4"):
        decisions.decide(workspace.open_exam(), answer.id, 2, answer.version, "Vijay")
    assert [(change.marker, change.after["marks"]) for change in history(exam, answer=answer.id)] == [
        ("Uma", 4)
    ]


@pytest.mark.parametrize("marks", [-1, 5.5, float("nan")])
def test_marks_out_of_range_are_refused(workspace, exam, marks):
    with pytest.raises(InkgradeError, match="from 0 to 5"):
        decide_answer(workspace, exam, "asha", "3", marks)


def test_undo_reverts_in_order_and_never_overwrites_another_grader(workspace, exam):
    decide_answer(workspace, exam, "asha", "3", 4)
    decide_answer(workspace, exam, "asha", "3", 2)
    decisions.undo(exam, "Uma")
    assert workspace.get_answer("asha", "3").marks == 4
    decisions.undo(exam, "Uma")
    assert (workspace.get_answer("asha", "3").due, decisions.undo(exam, "Uma")) == (True, [])
    decide_answer(workspace, exam, "asha", "3", 1)
    decide_answer(workspace, exam, "asha", "3", 3, "Vijay")
    with pytest.raises(ConflictError):
        decisions.undo(exam, "Uma")
    assert workspace.get_answer("asha", "3").marks == 3


def test_history_cannot_be_altered(exam):
    for sql in ("DELETE FROM history", "UPDATE history SET marker = 'x'"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            exam.database.execute(sql)


def test_a_corrected_transcript_is_scored_immediately_and_survives_a_run(workspace, exam):
    answer = workspace.get_answer("ravi", "1")
    decisions.correct_transcript(exam, answer.id, "B", answer.version)
    assert workspace.get_answer("ravi", "1").marks == 1
    decisions.comment(exam, answer.id, "Write clearly.", workspace.get_answer("ravi", "1").version)
    workspace.grade_exam()
    assert workspace.get_answer_row("ravi", "1")["reason"].endswith("Write clearly.")
    assert (workspace.get_answer_row("ravi", "1")["marks"], workspace.get_answer("ravi", "1").attempts) == (
        "1",
        ("C",),
    )


def test_a_key_edit_rescores_without_reading_and_only_flags_decisions(workspace, exam):
    decide_answer(workspace, exam, "asha", "1", 1)
    workspace.write_file("key.csv", workspace.key_path.read_text().replace("one,B", "one,C"))
    workspace.grade_exam()
    flagged = workspace.get_answer("asha", "1")
    assert (workspace.read_page_count, workspace.get_answer("ravi", "1").marks) == (2, 1)
    assert (flagged.marks, flagged.proposed, flagged.doubts) == (
        1,
        0,
        ("The key changed after this was marked.",),
    )
    decide_answer(workspace, exam, "asha", "1", 1)
    assert not workspace.get_answer("asha", "1").due


def test_a_mark_above_a_lowered_maximum_is_kept_but_makes_no_total(workspace, exam):
    decide_answer(workspace, exam, "asha", "3", 5)
    workspace.write_file("key.csv", workspace.key_path.read_text().replace("manual,5", "manual,3"))
    workspace.grade_exam()
    assert workspace.read_marks()["asha"][-2:] == ["", "1"]
    assert "given 5" in workspace.get_answer("asha", "3").doubts[-1]


def test_a_question_removed_from_the_key_and_restored_keeps_its_marks(workspace, exam):
    decide_answer(workspace, exam, "asha", "3", 4)
    full_key = exam.key
    for key, total in ((replace(full_key, questions=full_key.questions[:2]), 3), (full_key, 7)):
        keys.set_key(exam, key)
        process(exam)
        assert exam.database.fetch_value("SELECT total FROM booklet WHERE student = 'asha'") == total


def test_an_accepted_wording_is_previewed_and_survives_reimporting_the_key_file(workspace, exam):
    [effect] = keys.preview_wording(exam, "1", "C")
    assert (effect.student, effect.before, effect.after, has_work(exam)) == ("ravi", 0, 1, False)
    keys.accept_wording(exam, "1", "C")
    workspace.grade_exam()
    assert [row[0] for row in workspace.read_marks().values()] == ["1", "1"]


def test_similar_answers_are_decided_and_undone_together(workspace):
    workspace.write_typed_answers(
        "asha,4,Cows eat grass", "ravi,4,cows eat grass", "uma,4,Paris is in France"
    )
    workspace.grade_exam()
    exam, first = workspace.open_exam(), workspace.get_answer("asha", "4")
    group = [first, *review.like_answers(exam, first.id)]
    assert [answer.student for answer in group] == ["asha", "ravi"]
    decisions.decide_group(exam, {answer.id: answer.version for answer in group}, 0)
    assert review.count_due(exam) == 1
    assert len(decisions.undo(exam)) == 2
    assert review.count_due(exam, "4") == 3


def test_decisions_are_passed_to_the_scorer_for_other_answers(workspace, monkeypatch):
    workspace.write_typed_answers("asha,4,The puddle dries up", "ravi,4,A puddle dries up")
    workspace.grade_exam()
    examples_by_text, propose = {}, proposing.propose

    def record_examples(question, answers, decided, *rest):
        examples_by_text.update(
            {answer.text: [(item.answer.text, item.marks) for item in decided] for answer in answers}
        )
        return propose(question, answers, decided, *rest)

    monkeypatch.setattr(proposing, "propose", record_examples)
    before = workspace.get_answer("ravi", "4").proposed
    decide_answer(workspace, workspace.open_exam(), "asha", "4", 2)
    workspace.grade_exam()
    assert examples_by_text == {"A puddle dries up": [("The puddle dries up", 2)]}
    assert workspace.get_answer("ravi", "4").proposed >= before


def test_a_box_assigns_its_words_to_a_question(workspace):
    workspace.write_scan("asha.png", "1. B", "100")
    workspace.grade_exam()
    exam, answer = workspace.open_exam(), workspace.get_answer("asha", "2")
    decisions.assign_box(exam, answer.id, StoredRegion(1, (200, 100, -5, 55)), answer.version)
    boxed_answer = workspace.get_answer("asha", "2")
    assert (boxed_answer.text, boxed_answer.proposed, boxed_answer.regions) == (
        "100",
        2,
        (StoredRegion(1, (0, 55, 200, 100)),),
    )
    assert workspace.get_answer("asha", "4").status == "blank"
    decisions.undo(exam)
    assert (workspace.get_answer("asha", "2").text, workspace.get_answer("asha", "4").status) == (
        "",
        "review",
    )


def test_an_audit_queues_answers_without_blocking_totals(workspace, exam):
    drawn_ids = review.draw_audit(exam, 2)
    answer = review.answer(exam, drawn_ids[0])
    assert (answer.due, answer.status, len(answer.doubts)) == (True, "auto", 1)
    decisions.decide(exam, answer.id, 0.5, answer.version)
    assert review.audit_result(exam) == review.Audit(drawn=2, checked=1, changed=1)


def test_a_mark_lost_near_the_pass_mark_is_reviewed(workspace, exam):
    decide_answer(workspace, exam, "ravi", "3", 4)
    keys.set_key(exam, replace(exam.key, pass_mark=5))
    process(exam)
    assert workspace.get_answer("ravi", "1").doubts == ("The student's total is near the pass mark.",)


def test_a_class_that_disagrees_with_the_key_is_a_warning(workspace):
    workspace.write_typed_answers(*(f"s{number},1,D" for number in range(6)))
    assert [(notice.kind, notice.question) for notice in workspace.grade_exam().notices] == [("key", "1")]


def test_publishing_needs_every_total_and_locks(workspace, exam):
    with pytest.raises(InkgradeError, match="0 of 2"):
        checks.publish(exam)
    for student in ("asha", "ravi"):
        decide_answer(workspace, exam, student, "3", 4)
    checks.publish(exam, "Uma")
    assert workspace.grade_exam().finished == 2
    workspace.write_scan("late.png", "1. B")
    for change in (
        workspace.grade_exam,
        lambda: decide_answer(workspace, exam, "asha", "3", 5),
        lambda: decisions.undo(exam, "Uma"),
    ):
        with pytest.raises(LockedError):
            change()
    checks.reopen(exam, "Uma")
    assert workspace.grade_exam().booklets == 3


def test_background_processing_accepts_files_and_key_in_either_order(workspace):
    workspace.write_scan("asha.png", "1. B")
    with create_exam(workspace.exam_directory, "Science") as exam:
        background = Background(workspace.exam_directory, workers=1, idle=0)
        for change in (
            lambda: add_files(exam, [workspace.input_directory]),
            lambda: keys.set_key(exam, read_key(workspace.key_path)),
        ):
            change()
            background.wake()
            deadline = time.monotonic() + 60
            while background.progress.stage and time.monotonic() < deadline:
                time.sleep(0.01)
            assert not has_work(exam)
        background.stop()
    assert (workspace.read_marks()["asha"][-2], background.progress.problems) == ("1", ())


def test_the_pages_column_follows_the_order_of_the_booklet(workspace):
    workspace.write_scan("asha_1.png", "3. a leaf")
    workspace.write_scan("asha_2.png", "1. B")
    workspace.write_scan("asha_3.png", "3. a tree")
    workspace.grade_exam()
    assert [row["pages"] for row in workspace.read_table("answers.csv")] == ["2", "", "1 3", ""]
    answer = workspace.get_answer("asha", "1")
    move_pages(workspace.open_exam(), [answer.regions[0].page], answer.booklet, 0)
    workspace.grade_exam()
    assert [row["pages"] for row in workspace.read_table("answers.csv")] == ["1", "", "2 3", ""]
