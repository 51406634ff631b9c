import csv

import inkgrade

# The correct mark for each question, by student.
EXPECTED_MARKS = {
    "anitha": [1, 1, 1, 1, 1, 2, 2, 2],
    "kiran": [1, 1, 0, 1, 0, 1, 2, 1],
    "lakshmi": [1, 0, 1, 1, 0, 2, 0, 2],
    "ravi": [0, 1, 1, 0, 1, 0, 2, 0],
}


def test_example_gets_the_expected_marks(example, tmp_path):
    inkgrade.grade(example / "key.csv", example / "booklets", out=tmp_path / "exam")
    with (tmp_path / "exam" / "answers.csv").open(encoding="utf-8-sig", newline="") as table:
        rows = {(row["student"], int(row["question"])): row for row in csv.DictReader(table)}
    decided_marks = {
        address: float(row["marks"]) for address, row in rows.items() if row["status"] != "review"
    }
    assert decided_marks == {
        (student, number): EXPECTED_MARKS[student][number - 1] for student, number in decided_marks
    }
    assert len(decided_marks) >= 20
    assert {address for address, row in rows.items() if not row["text"]} == {("lakshmi", 5), ("ravi", 8)}
    assert rows["lakshmi", 7]["status"] == rows["ravi", 6]["status"] == "review"
    assert rows["kiran", 6]["proposed"] == rows["kiran", 8]["proposed"] == "1"
