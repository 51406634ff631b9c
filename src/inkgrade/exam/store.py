"""Create and open an exam directory."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from inkgrade.common.file_systems import is_network_share
from inkgrade.errors import InkgradeError
from inkgrade.exam.repositories import history, settings
from inkgrade.exam.repositories.database import (
    DATABASE_FILENAME,
    Database,
    NotFoundError,
    StorageError,
    translate_storage_errors,
)
from inkgrade.exam.repositories.serialization import encode_json
from inkgrade.marking.key import Key, Question
from inkgrade.messages import Message

__all__ = [
    "TABLE_FILENAMES",
    "ConflictError",
    "Exam",
    "LockedError",
    "NotFoundError",
    "StorageError",
    "compute_digest",
    "create_exam",
    "is_exam",
    "is_writable_exam",
    "open_exam",
    "open_exam_snapshot",
    "translate_storage_errors",
    "validate_title",
]

MAX_TITLE_LENGTH = 200
TABLE_FILENAMES = ("answers.csv", "marks.csv", "marks.xlsx")


class ConflictError(InkgradeError):
    """The answer, booklet or key changed after the caller loaded it. Nothing was stored."""


class LockedError(InkgradeError):
    """The exam is published."""


class Exam:
    """An open exam. Opening takes about a millisecond, so give each thread or request its own."""

    def __init__(self, database: Database) -> None:
        self.database, self.directory = database, database.directory
        self._is_publication_suspended = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    @property
    def key(self) -> Key:
        """The current key. It has no questions until one is set."""
        return settings.get_key(self.database)

    @property
    def title(self) -> str:
        return str(self.get_setting("title") or self.directory.resolve().name)

    @property
    def published(self) -> bool:
        return bool(self.get_setting("published"))

    def check_not_published(self) -> None:
        if self.published and not self._is_publication_suspended:
            raise LockedError(Message("answers.exam_published"))

    @contextmanager
    def suspend_publication(self) -> Iterator[None]:
        """Let this connection record the few changes that a published exam accepts, such as a role."""
        was_suspended, self._is_publication_suspended = self._is_publication_suspended, True
        try:
            yield
        finally:
            self._is_publication_suspended = was_suspended

    def set_title(self, title: str) -> None:
        with self.write_transaction():
            self.set_setting("title", validate_title(title))

    def get_question(self, label: str, paper_set: str | None = None) -> Question:
        """For one answer's question, pass the `paper_set` of its booklet."""
        key = self.key
        if (
            question := key.find_question(label)
            if paper_set is None
            else key.find_set_question(label, paper_set)
        ):
            return question
        raise NotFoundError(Message("answers.question_not_found", question=label))

    def get_setting(self, name: str) -> Any:
        return settings.get_setting(self.database, name)

    def set_setting(self, name: str, value: object) -> None:
        settings.set_setting(self.database, name, value)

    def write_transaction(self) -> AbstractContextManager[None]:
        return self.database.write_transaction()

    def read_transaction(self) -> AbstractContextManager[None]:
        return self.database.read_transaction()

    def record_change(
        self,
        grader_name: str,
        action: str,
        before: object = None,
        after: object = None,
        *,
        student: str = "",
        question: str = "",
        answer: int | None = None,
        undoes: int | None = None,
    ) -> int:
        """Append a history entry and return its id. `undoes` is the id of the batch that it reverts.

        Every change by a person is recorded, so this is also where a published exam refuses changes.
        """
        self.check_not_published()
        return history.append_entry(
            self.database,
            grader_name,
            action,
            before,
            after,
            student=student,
            question_id=question,
            answer_id=answer,
            undone_batch_id=undoes,
        )


def validate_title(title: str) -> str:
    """Return `title` with its whitespace normalized."""
    title = " ".join(title.split())
    if not 0 < len(title) <= MAX_TITLE_LENGTH:
        raise InkgradeError(Message("answers.invalid_title", max_length=MAX_TITLE_LENGTH))
    return title


def is_exam(folder: Path) -> bool:
    return (folder / DATABASE_FILENAME).is_file()


def create_exam(folder: Path, title: str = "") -> Exam:
    """Open the exam in `folder`, creating it first if there is none."""
    with translate_storage_errors(folder):
        # Listed before `is_exam`, because a concurrent first run creates the database before the tables.
        table_names = [name for name in TABLE_FILENAMES if (folder / name).exists()]
        if table_names and not is_exam(folder):
            raise InkgradeError(
                Message("outputs.directory_has_tables", directory=str(folder), names=table_names)
            )
        folder.mkdir(parents=True, exist_ok=True)
    exam = Exam(Database(folder))
    if title:
        exam.set_title(title)
    return exam


def open_exam(folder: Path) -> Exam:
    if not is_exam(folder):
        raise NotFoundError(Message("answers.not_an_exam", directory=str(folder), filename=DATABASE_FILENAME))
    return Exam(Database(folder))


def is_writable_exam(directory: Path) -> bool:
    paths = directory, directory / DATABASE_FILENAME
    return all(os.access(path, os.W_OK) for path in paths) and not is_network_share(directory.resolve())


@contextmanager
def open_exam_snapshot(directory: Path) -> Iterator[Exam]:
    """Open a temporary copy of the database, with the scans in `directory`. Changes to it are discarded."""
    with TemporaryDirectory(prefix="inkgrade-") as copy_directory:
        with translate_storage_errors(Path(copy_directory)):
            for name in (DATABASE_FILENAME, f"{DATABASE_FILENAME}-wal"):
                if (directory / name).exists():
                    shutil.copyfile(directory / name, Path(copy_directory, name))
        with Exam(Database(directory, Path(copy_directory))) as exam:
            yield exam


def compute_digest(value: object) -> str:
    """Return a short hash of a JSON value. A web form sends it back to identify the state that it showed."""
    return hashlib.sha256(encode_json(value).encode()).hexdigest()[:16]
