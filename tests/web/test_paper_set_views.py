import inkgrade


def test_grader_chooses_a_set_and_gives_a_negative_mark(workspace, client, tmp_path):
    (tmp_path / "key.csv").write_text("set,question,marks,answer,negative\nA,1,1,B,0.25\nB,1,1,C,0.5")
    (tmp_path / "typed.csv").write_text("student,question,answer\nasha,1,C")
    inkgrade.grade(tmp_path / "key.csv", tmp_path / "typed.csv", out=workspace.directory / "sets")
    url = f"/exams/sets/booklets/{workspace.get_answer('asha', '1', 'sets').booklet}"
    assert "The paper set is not stated" in client.get(url).text
    assert "Chosen by a grader" in client.post(f"{url}/set", data={"set": "B"}, follow_redirects=True).text
    answer = workspace.get_answer("asha", "1", "sets")
    assert answer.marks == 1
    assert 'data-marks="-0.5"' in client.get(f"/exams/sets/review/card?answer={answer.id}").json["card"]
    client.post("/exams/sets/review/mark", data={"id": answer.id, "version": answer.version, "marks": "-0.5"})
    assert '<td class="numeric total">-0.5</td>' in client.get("/exams/sets/results").text
    assert client.get("/exams/sets/key").text.count('name="set" value="B"') == 1


def test_exam_without_sets_shows_nothing_about_them(workspace, client):
    for path in ("key", "results", f"booklets/{workspace.get_answer('asha', '1').booklet}"):
        assert "Paper set" not in client.get(f"/exams/typed/{path}").text
