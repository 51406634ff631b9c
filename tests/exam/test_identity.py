"""Students are never merged or replaced without confirmation, and ordinary input raises no notice."""

from pathlib import Path

import pytest
from PIL import Image, PngImagePlugin

from inkgrade.errors import InkgradeError
from inkgrade.exam import arrange, checks
from inkgrade.exam.booklets import booklets, find_booklet
from inkgrade.exam.decisions import decide, undo
from inkgrade.exam.pages import pages
from inkgrade.exam.pipeline import process
from inkgrade.exam.rescan_confirmation import confirm_rescan
from inkgrade.extraction.student_names import infer_students
from inkgrade.scans.files import Scan


@pytest.fixture
def write_page(workspace, draw_writing):
    """Write a scan whose image is the writing of the seed `writer`."""

    def write_scan(name, writer, *lines, angle=0):
        path, metadata = workspace.write_scan(name, *lines), PngImagePlugin.PngInfo()
        metadata.add_itxt("lines", "\n".join(lines))
        Image.fromarray(draw_writing(writer, angle)).save(path, "PNG", pnginfo=metadata)
        return path

    return write_scan


def list_blocking_notices(summary):
    return [notice.message for notice in summary.notices if notice.blocks]


def list_files_by_student(workspace):
    exam = workspace.open_exam()
    return {item.student: [page.file for page in pages(exam, item.id)] for item in booklets(exam)}


@pytest.mark.parametrize(
    ("names", "students"),
    [
        ("7A/asha.jpg,7A/ravi.jpg,7A/sita_1.jpg", ["asha", "ravi", "sita"]),
        ("maths/అనిత.jpg,maths/احمد.jpg", ["అనిత", "احمد"]),
        ("Class 7 B/asha.jpg,7A/ravi.jpg", ["asha", "ravi"]),
        ("7A/Student_1.jpg,7A/Student_2.jpg", ["Student_1", "Student_2"]),
        ("asha/front.jpg,asha/extra.jpg,asha/b.jpg,asha/q1.jpg,asha/two.jpg", ["asha"] * 5),
        ("asha/asha_maths.jpg,asha/asha_essay.jpg,007/asha.jpg", ["asha", "asha", "007"]),
        ("P Ravi.jpg,P.Uma_2.jpg,K Asha.jpg,p1.jpg,P_2.jpg", ["P Ravi", "P.Uma", "K Asha", None, None]),
    ],
)
def test_students_are_inferred_from_paths(names, students):
    scans = [Scan(Path("in", name), name=name) for name in names.split(",")]
    assert infer_students(scans, lambda _: False) == students


def test_a_true_rescan_replaces_without_a_question(workspace, write_page):
    write_page("asha.png", 1, "1. A")
    workspace.grade_exam()
    write_page("asha.png", 1, "1. B", angle=4)
    assert list_blocking_notices(workspace.grade_exam()) == []
    assert workspace.read_marks() == {"asha": ["1", "-", "-", "-", "1", "0"]}


def test_a_namesake_gets_her_own_booklet_with_all_her_files(workspace, write_page):
    write_page("7A/asha_1.png", 1, "1. B")
    workspace.write_scan("7A/asha_2.png")
    workspace.grade_exam(workspace.input_directory / "7A")
    for number, line in enumerate(["1. A", "2. 100", "3. a leaf"], 1):
        write_page(f"7B/asha_{number}.png", 10 + number, line)
    for _ in range(2):
        [notice] = list_blocking_notices(workspace.grade_exam(workspace.input_directory / "7B"))
    assert notice.startswith("asha (2): asha_1.png has the name of an earlier file")
    assert workspace.read_marks()["asha"] == ["1", "-", "-", "-", "1", "0"]
    workspace.write_scan("7A/asha_4.png", "4. it dries")
    workspace.grade_exam(workspace.input_directory / "7A")
    assert list_files_by_student(workspace) == {
        "asha": ["asha_1.png", "asha_2.png", "asha_4.png"],
        "asha (2)": ["asha_1.png", "asha_2.png", "asha_3.png"],
    }
    exam = workspace.open_exam()
    arrange.name_student(exam, find_booklet(exam, "asha (2)"), "Asha Khan")
    assert list_blocking_notices(workspace.grade_exam()) == []


def test_a_confirmed_rescan_replaces_the_earlier_pages(workspace, write_page):
    write_page("asha_1.png", 1, "1. A")
    workspace.write_scan("asha_2.png", "2. 100")
    workspace.grade_exam()
    answer = workspace.get_answer("asha", "1")
    decide(workspace.open_exam(), answer.id, 1, answer.version)
    write_page("asha_1.png", 2, "1. B")
    assert workspace.grade_exam().booklets == 2
    exam = workspace.open_exam()
    confirm_rescan(exam, find_booklet(exam, "asha (2)"))
    undo(exam)
    assert [notice.kind for notice in workspace.grade_exam().notices] == ["doubt"]
    confirm_rescan(exam, find_booklet(exam, "asha (2)"))
    assert [notice.kind for notice in workspace.grade_exam().notices] == ["flagged", "rescan"]
    assert workspace.read_marks() == {"asha": ["1", "2", "-", "-", "3", "0"]}
    assert list_files_by_student(workspace) == {"asha": ["asha_1.png", "asha_2.png"]}


def write_bundle(workspace):
    for index, line in enumerate(["1. B", "2. 100", "1. A", "2. 5", "1. B", "2. 7"]):
        workspace.write_scan(f"IMG_{index}.png", line)


def test_another_split_mode_splits_the_bundle_again(workspace):
    write_bundle(workspace)
    assert workspace.grade_exam(split=3).booklets == 2
    assert workspace.grade_exam(split=2).booklets == 3
    assert [row[:2] for row in workspace.read_marks().values()] == [["1", "2"], ["0", "0"], ["1", "0"]]
    assert workspace.read_page_count == 6


def test_a_marked_bundle_is_not_split_again(workspace):
    write_bundle(workspace)
    workspace.grade_exam(split=2)
    answer = workspace.get_answer("Booklet 2", "1")
    decide(workspace.open_exam(), answer.id, 1, answer.version)
    assert workspace.grade_exam(split=2).booklets == 3
    with pytest.raises(InkgradeError, match="Booklet 2 already has marks"):
        workspace.grade_exam(split=3)
    assert workspace.get_answer("Booklet 2", "1").marks == 1


def test_questions_answered_twice_block_until_confirmed(workspace):
    workspace.write_scan("7A_01.png", "1. B", "2. 100")
    workspace.write_scan("7A_02.png", "1. A", "2. 100")
    [notice] = list_blocking_notices(workspace.grade_exam())
    assert notice.startswith("7A: Page 2 starts to answer the same questions again (1, 2)")
    assert workspace.read_marks()["7A"] == ["", "", "", "", "", "4"]
    exam = workspace.open_exam()
    arrange.name_student(exam, find_booklet(exam, "7A"), "asha")
    assert list_blocking_notices(workspace.grade_exam()) == []
    assert workspace.read_marks()["asha"] == ["", "2", "-", "-", "", "1"]
    workspace.write_scan("7A_03.png", "1. C", "2. 7")
    assert len(list_blocking_notices(workspace.grade_exam())) == 1


def test_splitting_a_booklet_at_its_restart_clears_the_doubt(workspace):
    workspace.write_scan("ravi_1.png", "1. B", "2. 100")
    workspace.write_scan("ravi_2.png", "1. A", "2. 100")
    workspace.grade_exam()
    exam = workspace.open_exam()
    arrange.split_booklet(exam, pages(exam, find_booklet(exam, "ravi"))[1].id, "uma")
    process(exam)
    assert checks.notices(exam) == []
    assert {item.student: item.total for item in booklets(exam)} == {"ravi": 3, "uma": 2}


@pytest.mark.parametrize(
    ("first_page", "second_page", "expected_count"),
    [
        (["1. B", "2. 100"], ["3. a leaf", "4. it dries"], 0),
        (["3. a leaf", "4. it dries"], ["1. B", "2. 100"], 0),
        (["4. heat turns water"], ["4. into vapour"], 0),
        (["1. B"], ["1. A"], 1),
        (["Roll No: 7", "3. a leaf"], ["Roll No: 07", "3. its veins"], 0),
        (["Roll No: 7", "3. a leaf"], ["Roll No: 8", "3. a leaf"], 1),
    ],
)
def test_only_a_second_students_page_raises_a_notice(workspace, first_page, second_page, expected_count):
    workspace.write_scan("asha_1.png", *first_page)
    workspace.write_scan("asha_2.png", *second_page)
    assert len(workspace.grade_exam().notices) == expected_count


@pytest.mark.parametrize(
    ("names", "second_answers", "expected_count"),
    [
        (["asha_1", "asha_2"], ["3. a leaf"], 2),
        (["asha", "Asha extra sheet"], ["2. 100", "3. a leaf"], 2),
        (["asha_1", "asha_2"], ["1. A", "2. 5"], 0),
        (["Student_1", "Student_2"], ["3. a leaf"], 0),
        (["asha", "asha rao"], ["3. a leaf"], 0),
    ],
)
def test_similar_names_with_complementary_answers_raise_notices(
    workspace, names, second_answers, expected_count
):
    # A directory names its student as a PDF does.
    workspace.write_scan(f"{names[0]}/1.png", "1. B", "2. 100")
    workspace.write_scan(f"{names[1]}/1.png", *second_answers)
    assert len(list_blocking_notices(workspace.grade_exam())) == expected_count
    exam = workspace.open_exam()
    if expected_count:
        assert [item.total for item in booklets(exam)] == [None, None]
        arrange.merge_booklets(exam, find_booklet(exam, names[1]), find_booklet(exam, names[0]))
        assert list_blocking_notices(workspace.grade_exam()) == []


@pytest.mark.parametrize(("second_answers", "expected_count"), [(["3. a leaf"], 2), (["1. A", "2. 5"], 0)])
def test_a_students_directory_is_not_silently_taken_for_a_class(workspace, second_answers, expected_count):
    workspace.write_scan("asha/physics.png", "1. B", "2. 100")
    workspace.write_scan("asha/biology.png", *second_answers)
    assert len(list_blocking_notices(workspace.grade_exam())) == expected_count


@pytest.mark.parametrize(
    ("names", "roster"),
    [(("asha", "ravi"), "roll,name\n11,Asha\n27,Ravi"), (("11", "27"), None), (("011", "027"), None)],
)
def test_file_name_that_contradicts_the_written_roll_needs_confirmation(workspace, names, roster):
    workspace.write_scan(f"{names[0]}/1.png", "Roll No: 27", "1. B")
    workspace.write_scan(f"{names[1]}/1.png", "Roll No: 27", "1. A")
    workspace.grade_exam()
    summary = workspace.grade_exam(roster=roster and workspace.write_file("roster.csv", roster))
    [notice] = list_blocking_notices(summary)
    assert notice.startswith(f"{names[0]}: The roll number written on it, 27")
    exam = workspace.open_exam()
    arrange.name_student(exam, find_booklet(exam, names[0]), names[0])
    assert not list_blocking_notices(workspace.grade_exam())
