import errno
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import inkgrade
from inkgrade.exam.decisions import comment, decide
from inkgrade.exam.store import StorageError

# Exits as under SIGKILL, with nothing flushed or closed, just before the commit numbered by argv[1].
CRASHING_SCRIPT = """
import os, sqlite3, sys
import inkgrade
remaining_commits, connect = int(sys.argv[1]), sqlite3.connect
def count_commit(statement):
    global remaining_commits
    remaining_commits -= statement.strip().startswith("COMMIT")
    if not remaining_commits:
        os._exit(9)
def connect_with_trace(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(count_commit)
    return connection
sqlite3.connect = connect_with_trace
inkgrade.grade(sys.argv[2], sys.argv[3], out=sys.argv[4])
"""


def write_class_scans(workspace):
    for number in range(4):
        workspace.write_scan(f"Student_{number}.png", f"1. {'AB'[number % 2]}", "4. heat dries the water")


def read_reference_answers(workspace):
    inkgrade.grade(workspace.key_path, workspace.input_directory, out=workspace.root_directory / "reference")
    return (workspace.root_directory / "reference" / "answers.csv").read_bytes()


@pytest.mark.parametrize("commit_number", [1, 2, 4, 6, 8])
def test_a_killed_run_is_finished_by_the_next(workspace, commit_number):
    workspace.write_typed_answers(
        "asha,1,B,", "asha,3,a leaf,4", "ravi,4,it dries,", header="student,question,answer,marks"
    )
    killed = subprocess.run(
        [
            sys.executable,
            "-c",
            CRASHING_SCRIPT,
            str(commit_number),
            workspace.key_path,
            workspace.input_directory,
            workspace.exam_directory,
        ],
        check=False,
    )
    assert killed.returncode == 9
    workspace.grade_exam()
    assert (workspace.exam_directory / "answers.csv").read_bytes() == read_reference_answers(workspace)


@pytest.mark.parametrize("step", range(1, 15, 2))
def test_an_interrupted_run_reads_no_page_twice(workspace, step):
    write_class_scans(workspace)
    steps = iter(range(step, -1, -1))

    def interrupt_at_step(*_):
        if not next(steps):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        workspace.grade_exam(progress=interrupt_at_step)
    assert workspace.grade_exam().pages == workspace.read_page_count == 4
    assert (workspace.exam_directory / "answers.csv").read_bytes() == read_reference_answers(workspace)


def test_two_concurrent_runs_do_the_work_once(workspace):
    write_class_scans(workspace)
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(workspace.grade_exam) for _ in range(2)]
    assert [run.result().pages for run in runs] == [4, 4] == [workspace.read_page_count] * 2
    assert (workspace.exam_directory / "answers.csv").read_bytes() == read_reference_answers(workspace)


def test_a_full_disk_during_a_file_write_leaves_the_exam_unchanged(workspace, monkeypatch):
    write_class_scans(workspace)
    workspace.grade_exam()
    before = workspace.read_marks()
    workspace.write_scan("late.png", "1. B")

    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space remaining_commits on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", raise_disk_full)
        for operation in (workspace.grade_exam, lambda: inkgrade.export_exam(workspace.exam_directory)):
            with pytest.raises(StorageError, match="No space remaining_commits"):
                operation()
    assert (workspace.read_marks(), list(workspace.exam_directory.rglob("*.partial"))) == (before, [])
    assert workspace.grade_exam().booklets == 5


def test_a_full_disk_during_a_commit_loses_no_earlier_mark(workspace):
    write_class_scans(workspace)
    workspace.grade_exam()
    exam, answer = workspace.open_exam(), workspace.get_answer("Student_1", "4")
    decide(exam, answer.id, 1, answer.version)
    exam.database.execute("PRAGMA max_page_count = 1")
    with pytest.raises(StorageError, match="full"):
        comment(exam, answer.id, "x" * 19_000, answer.version + 1)
    after = workspace.get_answer("Student_1", "4")
    assert (after.marks, after.comment, exam.database.fetch_value("PRAGMA integrity_check")) == (1, "", "ok")


def test_a_table_locked_by_another_program_gets_a_message(workspace, monkeypatch):
    write_class_scans(workspace)
    replace = Path.replace

    def replace_unless_locked(self, target):
        if target.name == "marks.xlsx":
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    [message] = workspace.grade_exam().unwritten
    assert "marks.xlsx" in message
    assert len(workspace.read_marks()) == 4


def test_a_newer_or_damaged_exam_is_refused(workspace):
    write_class_scans(workspace)
    workspace.grade_exam()
    with closing(sqlite3.connect(workspace.exam_directory / "exam.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(StorageError, match="newer version"):
        workspace.grade_exam()
    (workspace.exam_directory / "exam.sqlite").write_bytes(b"torn" * 500)
    with pytest.raises(StorageError, match="damaged"):
        workspace.grade_exam()
