import random
from fractions import Fraction

import pytest

from inkgrade.errors import InkgradeError
from inkgrade.exam import booklets, checks, decisions, keys, review
from inkgrade.exam.claims import QueuePosition
from inkgrade.exam.pipeline import process
from inkgrade.exam.repositories import valuations
from inkgrade.exam.store import LockedError
from inkgrade.exam.team import (
    allocation,
    double_valuation,
    grader_actions,
    grader_statistics,
    grader_view,
    roles,
)
from inkgrade.exam.team.valuation_settings import ValuationSettings
from inkgrade.marking.key import read_key

GRADERS = ["Gita", "Hari", "Indu"]
KEY = (
    "question,type,marks,answer,group,best\n1,choice,2,B,,\n2,manual,8,,,\n3,manual,5,,G,1\n4,manual,5,,G,1\n"
)
MAX_MARKS = {"2": 8, "3": 5, "4": 5}


def create_exam(workspace, student_count=1, question_ids="2"):
    workspace.write_file("key.csv", KEY)
    students = [f"student{chr(97 + index)}" for index in range(student_count)]
    workspace.write_typed_answers(
        *(f"{name},{question},B" for name in students for question in f"1{question_ids}")
    )
    workspace.grade_exam()
    exam = workspace.open_exam()
    exam.database.execute("PRAGMA synchronous = OFF")
    for name in GRADERS:
        roles.set_role(exam, name, "grader")
    return exam


def list_tasks(exam, name):
    return [task.answer for task in grader_view.list_open_tasks(exam, name, QueuePosition(), 1000)]


def mark_next_task(exam, name, marks):
    answer = list_tasks(exam, name)[0]
    grader_actions.mark_task(exam, name, answer.id, marks, answer.version)
    return answer.id


def combine_marks(valuation_marks, score, maximum, threshold_percent, rule):
    """The reference calculation, in exact arithmetic. `valuation_marks` has one dict for each round."""
    first, second, third = valuation_marks
    chosen = [first, second]
    if abs(score(first) - score(second)) * 100 > threshold_percent * maximum:
        chosen.append(third)
    if rule == "higher":
        chosen = [max(chosen, key=score)]
    elif rule == "nearest two" and len(chosen) == 3:
        pairs = [[first, second], [first, third], [second, third]]
        chosen = min(pairs, key=lambda pair: (abs(score(pair[0]) - score(pair[1])), -sum(map(score, pair))))
    return {question: round(sum(marks[question] for marks in chosen) / len(chosen), 2) for question in first}


@pytest.mark.parametrize("compares_totals", [True, False])
@pytest.mark.parametrize("rule", ["mean", "higher", "nearest two"])
def test_totals_equal_an_independent_calculation(workspace, rule, compares_totals):
    generator = random.Random(f"{rule} {compares_totals}")
    exam, threshold = create_exam(workspace, 12, "234"), generator.choice([10, 20, 25])
    planned = {
        booklet.id: [
            {
                question: Fraction(generator.randint(0, 2 * maximum), 2)
                for question, maximum in MAX_MARKS.items()
            }
            for _ in range(3)
        ]
        for booklet in booklets.booklets(exam)
    }
    double_valuation.start_double_valuation(exam, ValuationSettings(100, threshold, rule, compares_totals))
    while pending := [(name, answer) for name in GRADERS for answer in list_tasks(exam, name)]:
        for name, answer in generator.sample(pending, len(pending)):
            task, _ = grader_view.resolve_task(exam, name, answer.id)
            marks = planned[task.booklet_id][task.round - 1][task.question_id]
            grader_actions.mark_task(exam, name, answer.id, float(marks), answer.version)

    def compute_total(marks):
        return 2 + marks["2"] + max(marks["3"], marks["4"])

    third_count = 0
    for booklet in booklets.booklets(exam):
        rounds = planned[booklet.id]
        if compares_totals:
            final = combine_marks(rounds, compute_total, 15, threshold, rule)
        else:
            final = {
                question: combine_marks(rounds, lambda marks, q=question: marks[q], maximum, threshold, rule)[
                    question
                ]
                for question, maximum in MAX_MARKS.items()
            }
        assert booklet.total == pytest.approx(float(compute_total(final)))
        tasks = valuations.list_booklet_tasks(exam.database, booklet.id)
        assert len({(task.answer_id, task.grader_name) for task in tasks}) == len(tasks)
        third_count += sum(task.round == 3 for task in tasks)
    assert 0 < third_count < 36


def test_existing_mark_becomes_the_first_valuation_and_publishing_waits(workspace):
    exam = create_exam(workspace)
    allocation.allocate_answers(exam, ["Gita"])
    mark_next_task(exam, "Gita", 7)
    double_valuation.start_double_valuation(exam, ValuationSettings())
    process(exam)
    assert booklets.booklets(exam)[0].total is None and not list_tasks(exam, "Gita")
    with pytest.raises(InkgradeError, match="Valuations"):
        checks.publish(exam)
    mark_next_task(exam, "Hari", 6)
    assert booklets.booklets(exam)[0].total == 8.5
    double_valuation.start_double_valuation(exam, ValuationSettings(rule="higher"))
    assert booklets.booklets(exam)[0].total == 9


def test_sample_grows_to_the_percentage(workspace):
    exam = create_exam(workspace, 10)
    counts = [
        double_valuation.start_double_valuation(exam, ValuationSettings(value)) for value in (25, 50, 10)
    ]
    assert counts == [3, 5, 5]


def test_undo_withdraws_a_third_valuation_until_it_is_marked(workspace):
    exam = create_exam(workspace)
    double_valuation.start_double_valuation(exam, ValuationSettings())
    mark_next_task(exam, "Gita", 8)
    task_id = mark_next_task(exam, "Hari", 1)
    assert len(list_tasks(exam, "Indu")) == 1
    assert grader_actions.undo_last_change(exam, "Hari") == task_id
    assert list_tasks(exam, "Indu") == []
    mark_next_task(exam, "Hari", 2)
    mark_next_task(exam, "Indu", 3)
    with pytest.raises(LockedError):
        grader_actions.undo_last_change(exam, "Hari")
    assert booklets.booklets(exam)[0].total == 4.5
    statistics = grader_statistics.compute_grader_statistics(exam)
    assert [(entry.severity, entry.agreement) for entry in statistics.values()] == [
        (-5.5 / 8, 0),
        (3.5 / 8, 0),
        (2 / 8, 0),
    ]


def test_direct_mark_is_final_and_lets_the_booklet_settle(workspace):
    exam = create_exam(workspace, 1, "23")
    double_valuation.start_double_valuation(exam, ValuationSettings())
    for name, marks in [("Gita", 5), ("Hari", 6), ("Gita", 0)]:
        mark_next_task(exam, name, marks)
    answer = workspace.get_answer("studenta", "3")
    decisions.decide(exam, answer.id, 4, answer.version, "Kiran")
    assert booklets.booklets(exam)[0].total == 11.5
    assert [list_tasks(exam, name) for name in GRADERS] == [[], [], []]


def test_valuation_of_changed_writing_is_asked_again(workspace):
    exam = create_exam(workspace)
    double_valuation.start_double_valuation(exam, ValuationSettings())
    mark_next_task(exam, "Gita", 8)
    workspace.write_typed_answers("studenta,1,B", "studenta,2,Other writing")
    workspace.grade_exam()
    mark_next_task(exam, "Hari", 8)
    assert booklets.booklets(exam)[0].total is None
    assert [answer.text for answer in list_tasks(exam, "Gita")] == ["Other writing"]


def test_saving_again_settles_a_booklet_whose_open_question_was_removed(workspace):
    exam = create_exam(workspace, 1, "23")
    double_valuation.start_double_valuation(exam, ValuationSettings())
    mark_next_task(exam, "Gita", 5)
    mark_next_task(exam, "Hari", 6)
    keys.import_key(exam, read_key(workspace.write_file("key.csv", KEY.partition("3,manual")[0])), "")
    process(exam)
    double_valuation.start_double_valuation(exam, ValuationSettings())
    assert booklets.booklets(exam)[0].total == 7.5


def test_removed_graders_valuations_go_to_another(workspace):
    exam = create_exam(workspace)
    double_valuation.start_double_valuation(exam, ValuationSettings())
    roles.set_role(exam, "Hari", None)
    assert [len(list_tasks(exam, name)) for name in GRADERS] == [1, 0, 1]


def test_audited_error_has_a_wilson_interval(workspace):
    exam = create_exam(workspace, 10)
    for index, answer_id in enumerate(review.draw_audit(exam)):
        decisions.decide(exam, answer_id, 2 if index else 0, review.answer(exam, answer_id).version)
    error = grader_statistics.compute_audited_error(exam)
    assert (error.rate, error.low, error.high) == pytest.approx((0.1, 0.0179, 0.4042), abs=1e-4)
