"""A registry of the exams in a directory, each with its background thread and its review leases."""

import logging
import threading
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from natsort import natsorted

from inkgrade.errors import InkgradeError
from inkgrade.exam.background import Background
from inkgrade.exam.booklets import count_booklets
from inkgrade.exam.claims import Claims
from inkgrade.exam.intake import add_files
from inkgrade.exam.keys import import_key
from inkgrade.exam.pipeline import configure, has_work
from inkgrade.exam.repositories.database import DATABASE_FILENAME
from inkgrade.exam.repositories.files import get_max_file_id
from inkgrade.exam.review import count_due
from inkgrade.exam.store import (
    Exam,
    NotFoundError,
    create_exam,
    is_exam,
    open_exam,
    translate_storage_errors,
    validate_title,
)
from inkgrade.marking.key import read_key
from inkgrade.marking.language.tokens import split_words
from inkgrade.messages import Message

EXAMPLE_NAME = "example-exam"
_MAX_NAME_LENGTH = 60
# A wheel contains the example inside the package. In a checkout it is next to src/.
_PACKAGED_EXAMPLE = Path(__file__).parents[1] / "example"
_EXAMPLE_DIRECTORY = (
    _PACKAGED_EXAMPLE if _PACKAGED_EXAMPLE.is_dir() else Path(__file__).parents[3] / "examples" / "telugu"
)


@dataclass(frozen=True)
class ExamListing:
    name: str
    title: str
    booklets: int = 0
    to_review: int = 0
    published: bool = False
    problem: str = ""  # why the exam cannot be opened


class Shelf:
    """`directory` is one exam, or contains exams. An exam's name is the name of its directory."""

    def __init__(self, directory: Path, workers: int | None = None) -> None:
        self.directory, self.workers = directory.resolve(), workers
        with translate_storage_errors(self.directory):
            self.directory.mkdir(parents=True, exist_ok=True)
        self.trash_directory = self.directory / ".deleted"
        self.is_single_exam = is_exam(self.directory)
        self._backgrounds: dict[str, Background] = {}
        self._claims: dict[str, Claims] = {}
        self._lock = threading.Lock()

    def list_exam_names(self) -> list[str]:
        if self.is_single_exam:
            return [self.directory.name]
        return natsorted(path.parent.name for path in self.directory.glob(f"*/{DATABASE_FILENAME}"))

    def list_exams(self) -> list[ExamListing]:
        return [self._describe_exam(name) for name in self.list_exam_names()]

    def open_exam(self, name: str) -> Exam:
        if name not in self._backgrounds and name not in self.list_exam_names():
            raise NotFoundError(Message("pages.exam_not_found", name=name))
        return open_exam(self._get_exam_directory(name))

    def create_exam(self, title: str, lang: str | None = None) -> str:
        """Return the new exam's name, which is derived from `title`."""
        title = validate_title(title)
        # The prefix also avoids the file names that Windows reserves.
        stem = "-".join(["exam", *split_words(title.casefold())])[:_MAX_NAME_LENGTH].rstrip("-.")
        with self._lock:
            candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
            name = next(name for name in candidates if not (self.directory / name).exists())
            with self._open_or_create_exam(name, title) as exam:
                configure(exam, lang=lang)
        return name

    def ensure_example(self, grader_name: str = "") -> str:
        """Return the name of the example exam, which is created on first use."""
        with self._lock, self._open_or_create_exam(EXAMPLE_NAME, "") as exam:
            if not get_max_file_id(exam.database):
                exam.set_title("విజ్ఞాన శాస్త్రం (example)")
                configure(exam, lang="te")
                import_key(exam, read_key(_EXAMPLE_DIRECTORY / "key.csv"), grader_name)
                add_files(exam, [_EXAMPLE_DIRECTORY / "booklets"], grader_name)
        self.get_background(EXAMPLE_NAME).wake()
        return EXAMPLE_NAME

    def move_to_trash(self, name: str) -> Path:
        """Return the exam's new path. Nothing is erased, because it may hold a user's own files."""
        if self.is_single_exam:
            raise InkgradeError(Message("pages.single_exam_server"))
        self.open_exam(name).close()  # validates `name`
        with self._lock, translate_storage_errors(self.directory):
            if background := self._backgrounds.pop(name, None):
                background.stop()
            self._claims.pop(name, None)
            self.trash_directory.mkdir(exist_ok=True)
            paths = (
                self.trash_directory / (name if number == 1 else f"{name}-{number}") for number in count(1)
            )
            return (self.directory / name).rename(next(path for path in paths if not path.exists()))

    def get_background(self, name: str) -> Background:
        """Start the exam's thread on first use."""
        if name not in self._backgrounds:
            with self._lock:
                if name not in self._backgrounds:
                    self._backgrounds[name] = Background(self._get_exam_directory(name), self.workers)
        return self._backgrounds[name]

    def get_claims(self, name: str) -> Claims:
        return self._claims.setdefault(name, Claims())

    def resume_processing(self) -> None:
        """Start the thread of every exam that has pending work."""
        for name in self.list_exam_names():
            try:
                with self.open_exam(name) as exam:
                    if has_work(exam):
                        self.get_background(name)
            except InkgradeError as error:  # one damaged exam must not block the others
                logging.getLogger(__name__).warning("%s", error)

    def close(self) -> None:
        for background in list(self._backgrounds.values()):
            background.stop()

    def _describe_exam(self, name: str) -> ExamListing:
        try:
            with open_exam(self._get_exam_directory(name)) as exam:
                return ExamListing(name, exam.title, count_booklets(exam), count_due(exam), exam.published)
        except InkgradeError as error:
            return ExamListing(name, name, problem=error.message)

    def _get_exam_directory(self, name: str) -> Path:
        return self.directory if self.is_single_exam else self.directory / name

    def _open_or_create_exam(self, name: str, title: str) -> Exam:
        if self.is_single_exam:
            raise InkgradeError(Message("pages.single_exam_server"))
        return create_exam(self.directory / name, title)
