"""Real booklets with a page that is hard to read, damaged or missing, graded with the shipped models."""

import csv

import pytest

import inkgrade

WRITTEN_QUESTIONS = {
    "faint-page": {21, 23, 27, 28, 29, 31, 34},
    "pencil-below-pen": {21, 23, 27, 28, 29, 31, 34},
    "half-blurred": {22, 24, 27, 31, 32},
    "damaged-picture": set(range(21, 36)),
    "missing-page": set(range(21, 36)),
    "two-page-spread": set(range(21, 35)),
    "dark-blank-page": set(range(1, 36)),
}
EXPECTED_NOTICES = {
    "half-blurred": "Page 2 has writing that is too blurred",
    "damaged-picture": "page 2: has a damaged picture",
    "missing-page": "page 2 is missing",
    "dark-blank-page": "too dark",
}


@pytest.mark.parametrize("case", WRITTEN_QUESTIONS)
def test_no_written_answer_is_blank(shared_data, tmp_path, case):
    directory = shared_data.parent / "cases" / case
    summary = inkgrade.grade(directory / "key.csv", directory / "in", out=tmp_path)
    with (tmp_path / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not {int(row["question"]) for row in rows if row["status"] == "blank"} & WRITTEN_QUESTIONS[case]
    assert summary.finished == 0
    assert bool(summary.failures) == (case in ("damaged-picture", "dark-blank-page"))
    if case in EXPECTED_NOTICES:
        assert any(notice.blocks and EXPECTED_NOTICES[case] in notice.message for notice in summary.notices)
    if case == "dark-blank-page":
        assert not any(row["text"] for row in rows)
