import pytest

KEY = "question,type,marks,answer\n1,choice,1,B\n2,manual,2,\n"
TYPED_ANSWERS = "student,question,answer\nasha,1,B\nasha,2,A leaf\n"


def test_exam_is_created_graded_and_extended(workspace, client):
    form = {
        "key": workspace.make_upload(KEY, "key.csv"),
        "files": workspace.make_upload(TYPED_ANSWERS, "typed.csv"),
        "wait": "true",
    }
    response = client.post("/api/grade", data=form | {"title": "Unit 1"})
    url = response.location
    assert (response.status_code, url, response.json["to_review"]) == (200, "/api/exams/exam-unit-1", 1)
    assert client.get(f"{url}/marks").json["students"][0]["total"] is None
    (answer,) = client.get(f"{url}/answers").json["answers"]
    answer_url = f"{url}/answers/{answer['id']}"
    assert (
        client.post(answer_url, json={"marks": 1.5, "version": answer["version"]}).json["status"]
        == "confirmed"
    )
    assert client.post(answer_url, json={"marks": 2, "version": answer["version"]}).status_code == 409
    assert client.get(f"{url}/marks").json["students"][0]["total"] == 2.5

    late_answers = workspace.make_upload("student,question,answer\nbala,1,C\n", "late.csv")
    assert client.post("/api/grade", data={"exam": "exam-unit-1", "files": late_answers}).status_code == 202
    assert client.get(url).json["booklets"] == 2


def test_invalid_key_creates_no_exam(workspace, client):
    response = client.post(
        "/api/grade", data={"key": workspace.make_upload("question,type,marks\n1,choice,x", "key.csv")}
    )
    assert response.status_code == 400 and "row 2, column 'marks'" in response.json["error"]
    assert [listing["name"] for listing in client.get("/api/exams").json["exams"]] == ["typed"]


@pytest.mark.parametrize("body", [[], {"marks": 1}, {"version": 1}, {"marks": "1", "version": 1}])
def test_malformed_mark_is_rejected(client, body):
    assert client.post("/api/exams/typed/answers/2", json=body).status_code == 400


@pytest.mark.parametrize("operation", ["read", "identify"])
def test_pages_and_failures_use_uploaded_names(workspace, client, example, operation):
    upload = workspace.make_upload((example / "booklets" / "anitha.pdf").read_bytes(), "anitha.pdf")
    response = client.post(
        f"/api/{operation}", data={"files": [upload, workspace.make_upload("junk", "notes.pdf")]}
    ).json
    assert [(page["source"], page["page"], page["script"]) for page in response["pages"]] == [
        ("anitha.pdf", 1, "Telu")
    ]
    assert [failure.partition(":")[0] for failure in response["failures"]] == ["notes.pdf"]
    page = response["pages"][0]
    assert set(page) >= {"source", "page", "script", "confidence", "lines"}
    assert set(page["lines"][0]) >= {"script", "confidence", "polygon"}


def test_only_installed_models_can_be_selected(workspace, client):
    assert "telugu" in client.get("/api/models").json["models"]
    response = client.post(
        "/api/read", data={"files": workspace.make_upload("x", "a.png"), "model": "../telugu"}
    )
    assert response.status_code == 400


def test_responses_have_exactly_the_released_fields(workspace, client):
    def assert_fields(record, expected):
        assert set(record) == set(expected.split())

    form = {
        "key": workspace.make_upload("question,type,marks,answer,points\n1,text,2,,sunlight; water", "k.csv"),
        "files": workspace.make_upload("student,question,answer\nasha,1,It needs sunlight", "typed.csv"),
        "roster": workspace.make_upload("roll,name\n1,Asha\n2,Bala", "roster.csv"),
        "wait": "true",
    }
    response = client.post("/api/grade", data=form)
    url = response.location
    state_fields = "name title published working progress booklets pages unread statuses to_review finished"
    assert_fields(response.json, f"{state_fields} notices failures")
    state = client.get(url).json
    assert_fields(state, f"{state_fields} notices")
    assert_fields(state["progress"], "stage done total problems")
    assert_fields(state["notices"][0], "kind message blocks booklet page file question")
    assert_fields(
        client.get("/api/exams").json["exams"][0], "name title booklets to_review published problem"
    )
    register = client.get(f"{url}/marks").json
    assert_fields(register, "maximum students")
    assert_fields(register["students"][0], "student booklet roll name email marks pending total")
    assert_fields(register["students"][0]["marks"]["1"], "status marks")
    (answer,) = client.get(f"{url}/answers?question=1").json["answers"]
    assert_fields(
        answer,
        "id version booklet student question max text status proposed marks confidence reason points doubts "
        "comment marker",
    )
    assert_fields(answer["points"][0], "point share words")
    assert isinstance(answer["reason"], str) and isinstance(state["notices"][0]["message"], str)
