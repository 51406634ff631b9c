import sqlite3

import pytest

from inkgrade.errors import InkgradeError
from inkgrade.exam import booklets, checks, decisions, keys
from inkgrade.exam.claims import QueuePosition
from inkgrade.exam.store import ConflictError, LockedError
from inkgrade.exam.team import grader_actions, grader_view, revaluation, roles
from inkgrade.marking.key import read_key


def publish_exam(workspace, key="question,type,marks,answer\n1,choice,2,B\n2,choice,2,B\n3,manual,10,\n"):
    """Asha has 2 + 0 + 1, and Gita gave the 1."""
    workspace.write_file("key.csv", key)
    workspace.write_typed_answers("asha,1,B", "asha,2,C", "asha,3,Essay")
    workspace.grade_exam()
    exam, answer = workspace.open_exam(), workspace.get_answer("asha", "3")
    for name in ("Gita", "Hari"):
        roles.set_role(exam, name, "grader")
    decisions.decide(exam, answer.id, 1, answer.version, "Gita")
    checks.publish(exam)
    return exam, answer.booklet


def remark_answer(exam, marks):
    [task] = grader_view.list_open_tasks(exam, "Hari", QueuePosition(), 10)
    assert (task.answer.marks, task.answer.proposed, task.answer.marker) == (None, None, "")
    grader_actions.mark_task(exam, "Hari", task.answer.id, marks, task.answer.version)
    return task.answer


def decide_request(exam, request_id, is_accepted):
    digest = revaluation.get_revaluation(exam, request_id).state_digest
    revaluation.decide_revaluation(exam, request_id, is_accepted, digest)
    return revaluation.get_revaluation(exam, request_id)


@pytest.mark.parametrize(("is_accepted", "expected_totals"), [(True, [3, 9]), (False, [3])])
def test_decision_keeps_the_published_version(workspace, is_accepted, expected_totals):
    exam, booklet_id = publish_exam(workspace)
    request_id = revaluation.request_revaluation(exam, booklet_id, ["3"])
    with pytest.raises(InkgradeError, match="not complete"):
        decide_request(exam, request_id, True)
    remark_answer(exam, 7)
    assert booklets.booklet(exam, booklet_id).total == 3
    versions = decide_request(exam, request_id, is_accepted).versions
    assert [version.total for version in versions] == expected_totals
    assert versions[0].marks == {"1": 2, "2": 0, "3": 1}
    assert exam.published and booklets.booklet(exam, booklet_id).total == expected_totals[-1]
    with pytest.raises(LockedError):
        grader_actions.undo_last_change(exam, "Hari")
    with pytest.raises(LockedError):
        keys.import_key(
            exam, read_key(workspace.write_file("new.csv", "question,type,marks\n1,manual,1\n")), ""
        )
    with pytest.raises(sqlite3.IntegrityError):
        exam.database.execute("DELETE FROM result_version")


def test_total_that_moves_near_the_pass_mark_is_final(workspace):
    key = "question,type,marks,answer,pass\n1,choice,2,B,8\n2,choice,2,B,\n3,manual,10,,\n"
    exam, booklet_id = publish_exam(workspace, key)
    assert exam.key.pass_mark == 8
    request_id = revaluation.request_revaluation(exam, booklet_id, ["3"])
    remark_answer(exam, 5)
    assert decide_request(exam, request_id, True).versions[-1].total == 7


def test_open_request_blocks_another_a_reopening_and_a_stale_decision(workspace):
    exam, booklet_id = publish_exam(workspace)
    request_id = revaluation.request_revaluation(exam, booklet_id, ["3"])
    with pytest.raises(ConflictError):
        revaluation.request_revaluation(exam, booklet_id)
    with pytest.raises(InkgradeError, match="revaluation"):
        checks.reopen(exam)
    answer = remark_answer(exam, 7)
    digest = revaluation.get_revaluation(exam, request_id).state_digest
    grader_actions.mark_task(exam, "Hari", answer.id, 0, answer.version)
    with pytest.raises(ConflictError):
        revaluation.decide_revaluation(exam, request_id, True, digest)
