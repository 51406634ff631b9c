"""A directory of exams, a Flask test client, and a server process with a browser."""

import io
import json
import shutil
import subprocess
import sys

import pytest
from werkzeug.security import generate_password_hash

import inkgrade
from inkgrade.exam import review
from inkgrade.exam.booklets import find_booklet
from inkgrade.exam.pipeline import process
from inkgrade.exam.shelf import Shelf
from inkgrade.exam.store import open_exam
from inkgrade.exam.team import roles
from inkgrade.web.app import create_app

KEY = """question,type,marks,prompt,answer
1,choice,1,Pick one,B
2,manual,2,Describe a leaf,
3,manual,12,Write an essay,
"""
TYPED_ANSWERS = """student,question,answer
asha,1,B
asha,2,It is green
asha,3,Rivers are long
bala,1,C
bala,2,پاڼه شنه ده
bala,3,<img src=x onerror=alert(1)>
chitra,1,B
chitra,2,It is flat
"""


class ExamWorkspace:
    """A directory with the exam "typed", which has the typed answers of three students."""

    def __init__(self, root):
        self.directory = root / "exams"
        (root / "key.csv").write_text(KEY, "utf-8")
        (root / "typed.csv").write_text(TYPED_ANSWERS, "utf-8")
        inkgrade.grade(root / "key.csv", root / "typed.csv", out=self.directory / "typed")
        self.registry = Shelf(self.directory, workers=1)

    def create_client(self, **options):
        return create_app(self.registry, grader_name="Uma", **options).test_client()

    def open_exam(self, exam_name="typed"):
        return open_exam(self.directory / exam_name)

    def process_exam(self, exam_name="typed"):
        with self.open_exam(exam_name) as exam:
            process(exam)

    def get_answer(self, student, question_id, exam_name="typed"):
        with self.open_exam(exam_name) as exam:
            answers = review.booklet_answers(exam, find_booklet(exam, student))
        return next(answer for answer in answers if answer.question.id == question_id)

    @staticmethod
    def make_upload(content, filename):
        return io.BytesIO(content.encode() if isinstance(content, str) else content), filename


@pytest.fixture(autouse=True)
def restrict_pairing_to_loopback(monkeypatch):
    monkeypatch.setattr("inkgrade.web.phone.views.list_private_addresses", lambda: {"127.0.0.1": "lo"})


@pytest.fixture
def workspace(tmp_path):
    workspace = ExamWorkspace(tmp_path)
    yield workspace
    workspace.registry.close()


@pytest.fixture
def client(workspace):
    return workspace.create_client()


@pytest.fixture(scope="session")
def graded_example(tmp_path_factory, example):
    directory = tmp_path_factory.mktemp("graded") / "exam"
    inkgrade.grade(example / "key.csv", example / "booklets", out=directory, lang="te")
    return directory


@pytest.fixture
def scanned_exam(workspace, graded_example):
    """Copy the graded example into the workspace, and return its name there."""
    shutil.copytree(graded_example, workspace.directory / "scanned")
    return "scanned"


@pytest.fixture
def start_server():
    """Start `inkgrade serve` on a free loopback port, and return the process with its `url`."""
    processes = []

    def start_process(directory):
        command = [sys.executable, "-m", "inkgrade", "serve", str(directory), "--port", "0", "--workers", "1"]
        command += ["--phone-host", "127.0.0.1"]
        server = subprocess.Popen([*command, "--marker", "Uma"], stdout=subprocess.PIPE, text=True)
        processes.append(server)
        server.url = server.stdout.readline().strip()
        return server

    yield start_process
    for server in processes:
        server.kill()
        server.communicate()


@pytest.fixture(scope="module")
def browser():
    if not (executable := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])


@pytest.fixture
def open_page(browser):
    """Open a URL. The test fails on a JavaScript error, a CSP violation or a request to another origin."""
    contexts, errors = [], []

    def open_url(url, **options):
        contexts.append(browser.new_context(**options))
        page, origin = contexts[-1].new_page(), "/".join(url.split("/")[:3])
        page.set_default_timeout(90_000)
        # Tests press keys faster than a person reacts.
        page.add_init_script(
            "addEventListener('DOMContentLoaded', () => "
            "document.getElementById('review')?.setAttribute('data-reaction-time-ms', 0))"
        )
        page.on("pageerror", errors.append)
        page.on("console", lambda entry: "Content Security" in entry.text and errors.append(entry.text))
        page.on("request", lambda request: request.url.startswith(origin) or errors.append(request.url))
        page.goto(url)
        return page

    yield open_url
    for context in contexts:
        context.close()
    assert not errors


class Team:
    """The administrator Uma, and in the exam "team" the chief examiner Kiran and three graders."""

    PASSWORD = "correct horse"
    GRADERS = ("Gita", "Hari", "Indu")
    STUDENTS = ("Anuradha", "Bhaskar", "Chandrika")
    KEY = (
        "question,type,marks,prompt,answer\n1,choice,1,Pick one,B\n2,manual,8,A leaf,\n3,manual,8,A river,\n"
    )

    def __init__(self, workspace, root):
        self.workspace = workspace
        rows = [
            f"{student},{question},{text}"
            for student in self.STUDENTS
            for question, text in [(1, "B"), (2, f"It is green. {student}"), (3, "It is long")]
        ]
        (root / "team-key.csv").write_text(self.KEY, "utf-8")
        (root / "team.csv").write_text("\n".join(["student,question,answer", *rows]), "utf-8")
        inkgrade.grade(root / "team-key.csv", root / "team.csv", out=workspace.directory / "team")
        names = ["Kiran", "Latha", "Outsider", *self.GRADERS]
        password_hash = generate_password_hash(self.PASSWORD, "pbkdf2:sha256:1")  # scrypt takes 0.1 s a call
        accounts = {"format_version": 2, "markers": dict.fromkeys(["Uma", *names], password_hash)}
        (workspace.directory / "markers.json").write_text(json.dumps(accounts | {"restricted": names}))
        self.app = create_app(workspace.registry)
        self.add_roles("team")

    def add_roles(self, exam_name):
        staff = {"Latha": "administrator", "Kiran": "chief"} | dict.fromkeys(self.GRADERS, "grader")
        with self.workspace.open_exam(exam_name) as exam:
            for name, role in staff.items():
                roles.set_role(exam, name, role)

    def sign_in(self, name):
        client = self.app.test_client()
        assert client.post("/sign-in", data={"name": name, "password": self.PASSWORD}).status_code == 303
        return client


@pytest.fixture
def team(workspace, tmp_path):
    return Team(workspace, tmp_path)
