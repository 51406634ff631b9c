import io

import openpyxl
import pytest

import inkgrade


@pytest.fixture
def quiz(workspace, tmp_path):
    (tmp_path / "key.csv").write_text("question,marks,answer,outcome\n1,1,B,<b>Optics\n2,3,A,Heat")
    (tmp_path / "typed.csv").write_text("student,question,answer\nasha,1,B\nasha,2,A\nbala,1,B\nbala,2,C")
    inkgrade.grade(tmp_path / "key.csv", tmp_path / "typed.csv", out=workspace.directory / "quiz")
    return "/exams/quiz"


def test_boundaries_are_validated_and_reach_the_register(client, quiz):
    response = client.post(f"{quiz}/analysis", data={"grades": "Pass 50"})
    assert response.status_code == 400 and 'value="Pass 50"' in response.text
    page = client.post(f"{quiz}/analysis", data={"grades": "Pass 50, Retake"}, follow_redirects=True).text
    assert "<bdi>Retake</bdi> × 1" in page and "&lt;b&gt;Optics" in page
    assert "Retake" in client.get(f"{quiz}/results").text
    assert "Grade boundaries" in client.get(f"{quiz}/history").text


def test_downloads(workspace, client, quiz):
    workbook = openpyxl.load_workbook(io.BytesIO(client.get(f"{quiz}/analysis.xlsx").data))
    assert workbook.sheetnames == ["Questions", "Options", "Outcomes", "Outcomes by student"]
    booklet_id = workspace.get_answer("bala", "1", "quiz").booklet
    response = client.get(f"{quiz}/reports.pdf?booklet={booklet_id}&lang=te")
    assert response.data.startswith(b"%PDF") and "bala-report" in response.headers["Content-Disposition"]
    assert client.get("/exams/typed/reports.pdf").status_code == 400  # it has no total yet


def test_combined_register(client, quiz):
    assert "No total yet in typed" in client.get("/register?weight-quiz=1&weight-typed=1").text
    assert client.get("/register?weight-quiz=x").status_code == 400
    sheet = openpyxl.load_workbook(io.BytesIO(client.get("/register?weight-quiz=1&download").data)).active
    assert list(sheet.values)[1:] == [("asha", 4, 100), ("bala", 1, 25)]
