"""Roles and allocation, through every route and API call."""

import json
import re

import pytest
from werkzeug.routing import AnyConverter

from inkgrade.exam import decisions, history, review
from inkgrade.exam.team import allocation, pseudonyms, roles
from inkgrade.exam.team.double_valuation import start_double_valuation
from inkgrade.exam.team.valuation_settings import ValuationSettings
from inkgrade.web.accounts import AccountStore
from inkgrade.web.app import create_app
from inkgrade.web.context import create_exam_blueprint

ACCEPT_JSON = {"Accept": "application/json"}
# Written independently of `web.access`, so that opening a route to a role takes a change in both.
PUBLIC_PATH = re.compile(r"/(sign-in|language|fonts/.*|static/.*)")
ACCOUNT_PATH = re.compile(r"/|/api/exams|/sign-out")
GRADER_PATH = re.compile(r"/exams/team/(tasks.*)?|/api/exams/team/answers(/\d+)?")
ADMINISTRATOR_PATH = re.compile(r"/exams/team/(delete|team/(accounts|roles|anonymity))")
OTHER_GRADER_MARK, OTHER_GRADER_COMMENT = "6.25", "Confidential remark"


def list_requests(app, row_id):
    """Return (method, path) for every rule, with `row_id` for each id."""
    requests = []
    for rule in app.url_map.iter_rules():
        values = {
            name: min(converter.items) if isinstance(converter, AnyConverter) else row_id
            for name, converter in rule._converters.items()
        }
        values |= {"exam_name": "team"} if "exam_name" in values else {}
        path = rule.build(values | ({"filename": "app.css"} if rule.endpoint == "static" else {}))[1]
        requests += [(method, path) for method in rule.methods - {"HEAD", "OPTIONS"}]
    return sorted(requests, key=lambda request: request[1] in ("/sign-in", "/sign-out"))


def is_denied(response):
    error = response.json.get("error", "") if response.is_json else ""
    return error.startswith(("Your role does not allow", "There is no exam called"))


def list_tasks(client, exam_name="team"):
    return client.get(f"/api/exams/{exam_name}/answers").json["answers"]


def mark_task(client, task, marks):
    return client.post(
        f"/api/exams/team/answers/{task['id']}", json={"marks": marks, "version": task["version"]}
    )


@pytest.fixture
def allocated_team(team):
    """Gita has question 2. Hari has question 3, and has marked one answer."""
    chief, hari = team.sign_in("Kiran"), team.sign_in("Hari")
    for name, question in [("Gita", "2"), ("Hari", "3")]:
        chief.post("/exams/team/team/allocation", data={"grader": name, "question": question})
    task = list_tasks(hari)[0]
    form = {"text": OTHER_GRADER_COMMENT, "version": task["version"]}
    assert hari.post(f"/exams/team/tasks/{task['id']}/comment", data=form).status_code == 200
    assert (
        mark_task(hari, task | {"version": task["version"] + 1}, float(OTHER_GRADER_MARK)).status_code == 200
    )
    return team


@pytest.mark.parametrize("name", ["Uma", "Latha", "Kiran", "Gita", "Outsider"])
def test_every_route_is_allowed_or_denied_by_role(allocated_team, name):
    client, unexpected = allocated_team.sign_in(name), []
    for method, path in list_requests(allocated_team.app, 1):
        in_exam = "/exams/team" in path
        is_allowed = {
            "Uma": True,
            "Latha": in_exam and not path.endswith("/accounts"),
            "Kiran": in_exam and not ADMINISTRATOR_PATH.fullmatch(path),
            "Gita": GRADER_PATH.fullmatch(path),
            "Outsider": False,
        }[name] or any(pattern.fullmatch(path) for pattern in (PUBLIC_PATH, ACCOUNT_PATH))
        if path == "/example" and is_allowed:  # it would start reading the example's pages
            continue
        if path == "/exams/team/delete" and is_allowed:  # the other requests need the exam
            continue
        response = client.open(path, method=method, headers=ACCEPT_JSON)
        if is_denied(response) == bool(is_allowed) or response.status_code >= 500:
            unexpected.append((method, path, response.status_code))
    assert unexpected == []


def test_every_route_requires_sign_in(team):
    client = team.app.test_client()
    for method, path in list_requests(team.app, 1):
        if not PUBLIC_PATH.fullmatch(path):
            assert client.open(path, method=method, headers=ACCEPT_JSON).status_code in (401, 403), path


def assert_no_route_leaks(team, name, secrets, own_question=None):
    """Send every request as `name`, with the row id and the pseudonym of every answer."""
    with team.workspace.open_exam("team") as exam:
        permutation = pseudonyms.get_answer_permutation(exam)
        versions = {
            permutation.encode_id(index): review.answer(exam, index).version for index in range(1, 10)
        }
    client, visible_text = team.sign_in(name), ""
    for row_id in [1, 2, 3, *versions]:
        version = versions.get(row_id, 1)
        values = dict.fromkeys(["answer", "id", "booklet"], row_id)
        values |= {"question": "3", "version": version, "marks": "1", "text": "Good"}
        for method, path in list_requests(team.app, row_id):
            if PUBLIC_PATH.fullmatch(path) or path == "/sign-out":
                continue
            is_api = path.startswith("/api/")
            body = {"json": {"marks": 1, "version": version}} if is_api else {"data": values}
            response = client.open(path, method=method, query_string=values, headers=ACCEPT_JSON, **body)
            assert response.status_code < 500, path
            text = json.dumps(response.json) if response.is_json else response.text
            visible_text += f"{response.headers}{text}"
            if own_question and response.status_code == 200:
                question_ids = re.findall(r'data-question=\\?"(\w+)|"question": "(\w+)', text)
                assert {"".join(groups) for groups in question_ids} <= {own_question}, path
    assert "It is green." in visible_text
    assert [secret for secret in secrets if secret.casefold() in visible_text.casefold()] == []


def test_no_route_gives_a_grader_a_name_or_another_allocation(allocated_team):
    secrets = [
        *allocated_team.STUDENTS,
        "Hari",
        OTHER_GRADER_MARK,
        OTHER_GRADER_COMMENT,
        "It is long",
        "team.csv",
    ]
    assert_no_route_leaks(allocated_team, "Gita", secrets, own_question="2")
    answers = [allocated_team.workspace.get_answer(name, "3", "team") for name in allocated_team.STUDENTS]
    assert [(answer.marker, answer.marks) for answer in answers if answer.decided] == [("Hari", 6.25)]


def test_no_route_gives_a_grader_another_valuation(team):
    with team.workspace.open_exam("team") as exam:
        allocation.allocate_answers(exam, ["Hari"])
        roles.set_role(exam, "Indu", None)
        start_double_valuation(exam, ValuationSettings(100, 100, "higher", compares_totals=False))
    hari = team.sign_in("Hari")
    for task in list_tasks(hari):
        assert mark_task(hari, task, float(OTHER_GRADER_MARK)).status_code == 200
    assert_no_route_leaks(team, "Gita", [*team.STUDENTS, "Hari", OTHER_GRADER_MARK])
    with team.workspace.open_exam("team") as exam:  # Gita's marks made Hari's final, until her undo
        final_marks = [
            change.after["marks"] for change in history.history(exam) if change.action == "final mark"
        ]
    assert float(OTHER_GRADER_MARK) in final_marks


def test_undeclared_route_is_closed_to_graders_and_chief_examiners(team):
    team.app = create_app(team.workspace.registry)
    blueprint = create_exam_blueprint("added_later")
    blueprint.get("/added")(lambda: "content")
    team.app.register_blueprint(blueprint)
    statuses = [
        team.sign_in(name).get("/exams/team/added").status_code for name in ("Gita", "Kiran", "Latha")
    ]
    assert statuses == [403, 403, 200]


def test_cards_and_images_of_scanned_booklets_name_no_student(team, scanned_exam):
    team.add_roles(scanned_exam)
    team.sign_in("Kiran").post(f"/exams/{scanned_exam}/team/allocation", data={"grader": "Gita"})
    client = team.sign_in("Gita")
    tasks = list_tasks(client, scanned_exam)
    assert any(task["points"] for task in tasks)
    for task in tasks:
        html = client.get(f"/exams/{scanned_exam}/tasks?answer={task['id']}").text
        assert not re.search("ravi|lakshmi|[.]pdf", html + json.dumps(task))
        image_url = re.search(r'<img src="(/exams/[^"]+)"', html)[1]
        assert client.get(image_url).mimetype == "image/jpeg"
        assert team.sign_in("Hari").get(image_url).status_code == 404


def test_role_applies_to_one_exam(allocated_team):
    client = allocated_team.sign_in("Hari")
    assert [(exam["name"], exam["to_review"]) for exam in client.get("/api/exams").json["exams"]] == [
        ("team", 2)
    ]
    assert client.get("/exams/typed/tasks").status_code == 404
    assert client.get("/exams/team/").location == "/exams/team/tasks"


def test_booklets_are_divided_evenly_and_progress_is_counted(team):
    chief = team.sign_in("Kiran")
    chief.post("/exams/team/team/allocation", data={"grader": list(team.GRADERS)})
    tasks = {name: list_tasks(team.sign_in(name)) for name in team.GRADERS}
    assert [len({task["booklet"] for task in tasks[name]}) for name in team.GRADERS] == [1, 1, 1]
    assert mark_task(team.sign_in("Gita"), tasks["Gita"][0], 3).json["marks"] == 3
    assert mark_task(team.sign_in("Gita"), tasks["Hari"][0], 3).status_code == 404
    team.sign_in("Latha").post("/exams/team/team/roles", data={"name": "Indu", "role": ""})
    with team.workspace.open_exam("team") as exam:
        progress = allocation.get_progress(exam)
    assert progress.counts_by_grader == {"Gita": (1, 1), "Hari": (0, 2), "Kiran": (0, 0), "Latha": (0, 0)}
    assert progress.unallocated_count == 2
    assert "1 / 2" in chief.get("/exams/team/team").text


def test_named_students_are_allocated_and_an_unknown_one_is_refused(team):
    chief = team.sign_in("Kiran")
    for students, expected_status in [("bhaskar\r\nNobody", 404), ("bhaskar\r\n\r\n", 303)]:
        response = chief.post("/exams/team/team/allocation", data={"grader": "Gita", "students": students})
        assert response.status_code == expected_status
    team.sign_in("Latha").post("/exams/team/team/anonymity")
    assert [task["student"] for task in list_tasks(team.sign_in("Gita"))] == ["Bhaskar", "Bhaskar"]


def test_override_is_hidden_from_the_grader_and_survives_their_undo(allocated_team):
    answers = [allocated_team.workspace.get_answer(name, "3", "team") for name in allocated_team.STUDENTS]
    answer = next(answer for answer in answers if answer.decided)
    with allocated_team.workspace.open_exam("team") as exam:
        decisions.decide(exam, answer.id, 2.75, answer.version, "Kiran")
    response = allocated_team.sign_in("Hari").post("/exams/team/tasks/undo", headers=ACCEPT_JSON)
    assert response.json == {"error": "Not undone: the answer has changed since."}
    assert allocated_team.workspace.get_answer(answer.student, "3", "team").marks == 2.75


def test_lone_teacher_sees_no_team_until_creating_an_account(workspace, client):
    for screen in ("review", "results", "pages"):
        assert not re.search("/team|/tasks", client.get(f"/exams/typed/{screen}").text)
    for name, role in [("Uma", ""), ("Gita", "grader")]:
        form = {"name": name, "password": "correct horse", "role": role}
        assert client.post("/exams/typed/team/accounts", data=form).status_code == 303
    assert client.post("/exams/typed/team/accounts", data=form | {"name": "uma"}).status_code == 400
    assert "/exams/typed/team" in client.get("/exams/typed/review").text
    accounts = AccountStore(workspace.directory)
    accounts.add_grader("Gita", "another password")
    assert accounts.list_administrators() == ["Uma"]
    with workspace.open_exam() as exam:
        assert roles.get_roles(exam) == {"Gita": "grader"}


def test_accounts_of_format_1_are_administrators(tmp_path):
    (tmp_path / "markers.json").write_text(
        json.dumps({"format_version": 1, "markers": {"Uma": "", "Ravi": ""}})
    )
    assert AccountStore(tmp_path).list_administrators() == ["Uma", "Ravi"]
