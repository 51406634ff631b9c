"""The stored form of page and booklet values, which must match what earlier releases wrote."""

import hashlib

from inkgrade.exam import arrange
from inkgrade.exam.history import history
from inkgrade.exam.pipeline import process


def test_rolls_unassigned_regions_and_fingerprints_keep_their_stored_form(workspace):
    workspace.write_scan("asha.png", "Roll No: 7", "4. The puddle dries up in the sun")
    workspace.grade_exam()
    database = workspace.open_exam().database
    assert database.fetch_value("SELECT roll FROM booklet") == '{"text":"7","page":1,"box":[10,10,150,40]}'
    assert database.fetch_value("SELECT leftovers FROM page") == (
        '[{"kind":"furniture","region":{"page":1,"box":[10,10,150,40]},"text":"Roll No: 7"}]'
    )
    layout = (
        b'[["Roll No: 7",[[10,10],[150,10],[150,40],[10,40]]],'
        b'["4. The puddle dries up in the sun",[[10,60],[400,60],[400,90],[10,90]]]]'
    )
    assert database.fetch_value("SELECT fingerprint FROM page") == hashlib.sha256(layout).hexdigest()[:32]


def test_a_transfer_is_recorded_under_the_released_keys(workspace):
    workspace.write_typed_answers("asha,3,a leaf,4", "ravi,1,B,", header="student,question,answer,marks")
    workspace.grade_exam()
    exam = workspace.open_exam()
    arrange.merge_booklets(exam, 1, 2)
    process(exam)
    arrival, departure = [change for change in history(exam) if change.action == "carry"]
    assert (departure.after["marks"], arrival.before["marks"]) == (None, None)
    assert departure.before == arrival.after == {
        "marks": 4, "marker": "typed.csv", "decided": 3, "unattempted": 0, "imported": 4, "comment": "",
        "transcript": None, "boxes": "[]", "typed": '["a leaf"]', "flag": "",
    }  # fmt: skip
