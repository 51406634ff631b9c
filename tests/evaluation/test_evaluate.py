"""`inkgrade eval --truth` on an exam whose pages come from a stub recognizer."""

import csv
import json
import subprocess
import sys

import pytest
from PIL import Image
from typer.testing import CliRunner

import inkgrade
from inkgrade.cli.main import app
from inkgrade.document import Line, Page, Word
from inkgrade.errors import InkgradeError, UnreadableFileError

KEY = """question,type,marks,prompt,answer
1,choice,1,,B
2,manual,2,What do roots do?,
3,manual,2,Why does the moon shine?,
"""
PAGE_LINES = {
    "007_1": ["1. B", "2. Roots absorb minerals"],
    "007_2": ["and water from the soil", "3. The moon reflects sunlight"],
    "ravi_1": ["1. C", "3. The moon is a mirror", "2. Roots hold the plant", "3. The moon is white", "1. C"],
    "unlabelled_1": ["1. A"],
}
TRUTH = """student,question,pages,opening,choice,marks
7,1,1,,B,1
7,2,1 2,Roots absorb minerals,,2
7,3,2,The moon reflects,,2
Ravi,1,1,,B,1
Ravi,2,1,Roots hold the plant,,1
Ravi,3,2,A lamp in the sky,,1
"""


def read_page(image, source, number, options):
    """The gray level of `image` is its index in PAGE_LINES."""
    lines = []
    for row, text in enumerate(list(PAGE_LINES.values())[image[0, 0, 0]]):
        top, right = 200 + 60 * row, 40 + 16 * len(text)
        polygon = (40, top), (right, top), (right, top + 36), (40, top + 36)
        lines.append(Line(text, "Latn", 1.0, polygon, (Word(text, 1.0, (40, top, right, top + 36)),), text))
    return Page(source, number, 1000, 1400, "Latn", 1.0, tuple(lines))


@pytest.fixture(scope="module")
def exam_directory(tmp_path_factory):
    root = tmp_path_factory.mktemp("evaluation")
    (root / "key.csv").write_text(KEY)
    for gray_level, name in enumerate(PAGE_LINES):
        Image.new("L", (10, 14), gray_level).save(root / f"{name}.png")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("inkgrade.reading.executors.jobs.read_page", read_page)
        inkgrade.grade(root / "key.csv", *sorted(root.glob("*.png")), out=root / "exam")
    return root / "exam"


@pytest.fixture
def run_eval(exam_directory, tmp_path):
    def invoke_command(truth, *options):
        (tmp_path / "truth.csv").write_text(truth)
        arguments = ["eval", str(exam_directory), "--truth", str(tmp_path / "truth.csv"), *options]
        return CliRunner().invoke(app, arguments)

    return invoke_command


def test_the_command_prints_each_metric_with_its_counts(run_eval):
    result = run_eval(TRUTH)
    lines = {" ".join(line.split()) for line in result.stdout.splitlines()}
    assert result.exit_code == 0
    assert lines >= {
        "Written answers extracted correctly 75.0% (3 of 4)",
        "Wrong extractions with a doubt about their extent 100.0% (1 of 1)",
        "Choices read correctly 50.0% (1 of 2)",
    }


def test_json_has_the_pages_of_answers_csv(run_eval, exam_directory):
    output = json.loads(run_eval(TRUTH, "--json").stdout)
    assert output["metrics"]["extracted_correctly"] == {"count": 3, "total": 4}
    with (exam_directory / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        expected = [(row["student"], row["question"], row["pages"]) for row in csv.DictReader(file)]
    actual = [
        (row["student"], row["question"], " ".join(map(str, row["pages"]))) for row in output["answers"]
    ]
    assert actual == [row for row in expected if row[0] != "unlabelled"]
    assert ("007", "2", "1 2") in actual


def test_a_student_without_a_booklet_is_reported_and_the_others_are_evaluated(run_eval):
    result = run_eval(TRUTH + "meena,1,1,,B,1\n", "--json")
    assert isinstance(result.exception, UnreadableFileError) and "meena" in str(result.exception)
    output = json.loads(result.stdout)
    assert (output["missing_students"], len(output["answers"])) == (["meena"], 6)


@pytest.mark.parametrize(
    ("truth", "options", "cause"),
    [
        (TRUTH + "007,Q1,1,,B,1\n", [], "truth.csv: rows 2 and 8 are for the same student"),
        ("student,question,marks\nmeena,1,1", [], "truth.csv: none of its students"),
        (TRUTH, ["--lang", "en"], "--lang cannot be used with --truth"),
    ],
)
def test_unusable_input_is_rejected(run_eval, truth, options, cause):
    error = run_eval(truth, *options).exception
    assert isinstance(error, InkgradeError) and error.exit_code == 2 and cause in str(error)


def test_evaluation_imports_no_training_code(exam_directory, tmp_path):
    (tmp_path / "truth.csv").write_text(TRUTH)
    script = (
        "import sys; from inkgrade.cli.main import app; app(standalone_mode=False); "
        "assert not {'inkgrade.training', 'torch'} & sys.modules.keys()"
    )
    command = [sys.executable, "-c", script, "eval", exam_directory, "--truth", tmp_path / "truth.csv"]
    assert b"3 of 4" in subprocess.run(command, capture_output=True, check=True).stdout
