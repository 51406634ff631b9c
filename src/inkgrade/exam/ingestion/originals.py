"""Keep a copy of every input file in the exam directory."""

import hashlib
import re
from pathlib import PurePosixPath

from inkgrade.common.atomic import write_atomically
from inkgrade.errors import UnreadableFileError, describe_exception
from inkgrade.exam.repositories.files import Original, find_stored_path
from inkgrade.exam.roster import normalize_name
from inkgrade.exam.store import Exam, translate_storage_errors
from inkgrade.messages import Message
from inkgrade.scans.files import Scan

ORIGINALS_DIRECTORY = "originals"


def store_original(exam: Exam, scan: Scan) -> Original:
    """Copy `scan` to disk before the database refers to it. Identical content is stored once.

    A file that cannot be read gives an `Original` with a `problem`.
    """
    path = PurePosixPath(scan.name)
    basename = normalize_name(path.name)
    try:
        content = scan.read_bytes()
    except Exception as error:
        return Original(scan.name, basename, problem=describe_intake_error(error))
    sha256 = hashlib.sha256(content).hexdigest()
    stored_path = find_stored_path(exam.database, sha256) or _build_stored_path(path, sha256)
    with translate_storage_errors(exam.directory):
        if not (exam.directory / stored_path).exists():
            with write_atomically(exam.directory / stored_path) as file:
                file.write(content)
    return Original(scan.name, basename, sha256, stored_path)


def describe_intake_error(error: Exception) -> str:
    """Return the `problem` to store for a file whose intake raised `error`."""
    if isinstance(error, UnreadableFileError):
        return error.message
    return Message("pages.intake_failed", error=describe_exception(error))


def _build_stored_path(path: PurePosixPath, sha256: str) -> str:
    """Use only characters that cannot leave the directory and that every file system accepts."""
    stem, suffix = (re.sub(r"[^A-Za-z0-9-]+", "_", part).strip("_") for part in (path.stem, path.suffix))
    return f"{ORIGINALS_DIRECTORY}/{sha256[:16]}-{stem[:40]}.{suffix[:8].lower() or 'file'}"
