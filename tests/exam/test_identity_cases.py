"""Students' identities on real scans, with the shipped models."""

import csv
from pathlib import Path

import pytest

import inkgrade

CASES_DIRECTORY = Path(__file__).parents[3] / "shared" / "cases"

pytestmark = pytest.mark.skipif(not CASES_DIRECTORY.is_dir(), reason="needs ../shared/cases")


@pytest.fixture
def grade_case(tmp_path):
    """Return a function that gives each student's total, and the messages of the blocking notices."""

    def grade_input(name, **options):
        key_path = CASES_DIRECTORY / name.partition("/")[0] / "key.csv"
        summary = inkgrade.grade(key_path, CASES_DIRECTORY / name, out=tmp_path, lang="en", **options)
        with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
            totals = {row["student"]: row["total"] for row in csv.DictReader(file)}
        return totals, " ".join(notice.message for notice in summary.notices if notice.blocks)

    return grade_input


@pytest.mark.parametrize(
    ("name", "students"),
    [("class-folder/in", ["asha", "ravi", "sita"]), ("file-names/initials", ["K Asha", "P Ravi"])],
)
def test_each_named_photo_is_a_booklet(grade_case, name, students):
    assert list(grade_case(name)[0]) == students


@pytest.mark.parametrize(
    ("name", "expected_notice"),
    [
        ("second-page-ignored/in", "Page 2 starts to answer the same questions again"),
        ("file-names/rolls", "Page 2 starts to answer the same questions again"),
        ("file-names/extra-sheet", "may be parts of one student's booklet"),
    ],
)
def test_a_doubtful_booklet_has_a_notice_and_no_total(grade_case, name, expected_notice):
    totals, notices = grade_case(name)
    assert expected_notice in notices
    assert set(totals.values()) == {""}


def test_a_namesake_replaces_nothing(grade_case):
    before, _ = grade_case("namesakes/7A")
    after, notices = grade_case("namesakes/7B")
    assert (list(after), after["asha"]) == (["asha", "asha (2)"], before["asha"])
    assert "does not show the same writing" in notices


def test_a_wrong_split_is_noticed_and_can_be_repeated(grade_case):
    _, notices = grade_case("wrong-split/class.pdf", split=3)
    assert "Booklet 1: Page 3 starts to answer" in notices
    assert "Booklet 2: Page 2 starts to answer" in notices
    totals, notices = grade_case("wrong-split/class.pdf", split=2)
    assert len(totals) == 3
    assert "starts to answer" not in notices
