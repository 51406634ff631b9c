"""Put generated files in place without destroying a file that a person wrote or edited."""

import hashlib
import os
from pathlib import Path

from inkgrade.common.protected_files import (
    KEPT_SUFFIX,
    compute_content_digest,
    describe_kept_file,
    keep_file,
    move_to_unused_path,
)
from inkgrade.errors import InkgradeError
from inkgrade.exam.repositories import outputs
from inkgrade.exam.repositories.database import DATABASE_FILENAME
from inkgrade.exam.store import TABLE_FILENAMES, Exam, is_exam
from inkgrade.messages import Message

# Set by the migration from formats 1 to 3, which did not record their outputs.
_LEGACY_OUTPUTS_SETTING = "legacy-outputs"
_LEGACY_DIRECTORY = "before-upgrade"
_DATABASE_FILENAMES = {DATABASE_FILENAME + suffix for suffix in ("", "-wal", "-shm", "-journal")}
_RESERVED_NAMES = {"originals", "cache", "answers.csv", "markers.json"}  # besides hidden files


def validate_output_path(path: Path) -> None:
    """Refuse a device, and a path that belongs to the storage of any exam."""
    resolved = path.resolve()
    is_reserved = resolved.name.casefold() in _DATABASE_FILENAMES or any(
        (part.name.casefold() in _RESERVED_NAMES or part.name.startswith(".")) and is_exam(part.parent)
        for part in (resolved, resolved.parent)
    )
    if is_reserved or (path.exists() and not (path.is_file() or path.is_dir())):
        raise InkgradeError(Message("outputs.path_reserved", path=str(path)))


def install_output(exam: Exam, staged_path: Path, path: Path) -> list[str]:
    """Move the complete file `staged_path` to `path`. Return a message if the file there had to be kept.

    A file with the same content is left untouched. Do not call this inside a read transaction.
    """
    digest = compute_content_digest(staged_path)
    existing_digest = compute_content_digest(path) if path.is_file() else None
    messages = []
    if existing_digest not in (None, digest) and not _is_replaceable(exam, path, str(existing_digest)):
        messages.append(_keep_existing_file(exam, path))
    record_output(exam, path, digest)  # first, so that a crash cannot leave a file without its record
    if existing_digest != digest:
        staged_path.replace(path)
    return messages


def remove_output(exam: Exam, path: Path) -> list[str]:
    """Delete the outdated file `path`. Return a message if it had to be kept under another name."""
    if path.is_file() and not _is_replaceable(exam, path, compute_content_digest(path)):
        return [_keep_existing_file(exam, path)]
    path.unlink(missing_ok=True)
    return []


def record_output(exam: Exam, path: Path, digest: str) -> None:
    name = _get_output_name(exam, path)
    if not outputs.is_recorded_output(exam.database, name, digest):
        with exam.write_transaction():
            outputs.record_output(exam.database, name, digest)


def describe_kept_tables(exam: Exam) -> list[str]:
    """Return a message for each kept version of the exam's tables, until it is imported or removed."""
    return [
        _describe_kept_table(table_path, kept_path)
        for table_path in (exam.directory / name for name in TABLE_FILENAMES)
        for kept_path in sorted(exam.directory.glob(f"{table_path.stem}{KEPT_SUFFIX}*{table_path.suffix}"))
        if not _is_imported(exam, kept_path)
    ]


def _get_output_name(exam: Exam, path: Path) -> bytes:
    """The name does not depend on where the exam is, so its records stay valid when it is moved."""
    return os.fsencode((_get_relative_path(exam, path) or Path(path.name)).as_posix())


def _get_relative_path(exam: Exam, path: Path) -> Path | None:
    resolved, directory = path.parent.resolve() / path.name, exam.directory.resolve()
    return resolved.relative_to(directory) if resolved.is_relative_to(directory) else None


def _is_table(exam: Exam, path: Path) -> bool:
    return str(_get_relative_path(exam, path)) in TABLE_FILENAMES


def _is_replaceable(exam: Exam, path: Path, digest: str) -> bool:
    if not path.stat().st_size or outputs.is_recorded_output(
        exam.database, _get_output_name(exam, path), digest
    ):
        return True
    return _is_table(exam, path) and _is_imported(exam, path)  # originals/ has its copy


def _is_imported(exam: Exam, path: Path) -> bool:
    try:
        return outputs.is_imported_table(exam.database, hashlib.sha256(path.read_bytes()).hexdigest())
    except OSError:
        return False


def _keep_existing_file(exam: Exam, path: Path) -> str:
    if _is_table(exam, path):
        return _describe_kept_table(path, keep_file(path))
    relative_path = _get_relative_path(exam, path)
    is_recorded = outputs.has_recorded_outputs(exam.database, _get_output_name(exam, path))
    if relative_path and not is_recorded and exam.get_setting(_LEGACY_OUTPUTS_SETTING):
        # One directory and one message, since a class has as many marked PDFs as students.
        directory = exam.directory / _LEGACY_DIRECTORY
        move_to_unused_path(path, directory / path.name)
        return Message("outputs.legacy_files_moved", directory=str(directory))
    return describe_kept_file(path, keep_file(path))


def _describe_kept_table(path: Path, kept_path: Path) -> str:
    return Message("outputs.table_kept", name=path.name, kept_path=str(kept_path))
