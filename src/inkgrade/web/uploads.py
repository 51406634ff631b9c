"""Saving uploaded files in a temporary directory, under paths that cannot escape it."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from flask import request
from natsort import natsorted, ns

from inkgrade.errors import InkgradeError
from inkgrade.exam.store import translate_storage_errors
from inkgrade.messages import Message

MAX_UPLOAD_BYTES = 2 * 1024**3  # per request
MAX_UNCOMPRESSED_BYTES = 2 * MAX_UPLOAD_BYTES  # scans barely compress in a ZIP
MAX_UPLOAD_FILES = 20_000
_MAX_PATH_DEPTH = 6
_MAX_STEM_BYTES = 150
_MAX_SUFFIX_LENGTH = 8
_FORBIDDEN_CHARACTERS = re.compile('[\x00-\x1f<>:"|?*\ud800-\udfff]')
_WINDOWS_RESERVED_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?= *\.|$)", re.IGNORECASE)


def sanitize_path(filename: str) -> PurePosixPath:
    """Return `filename` as a safe relative path. Directories are kept, because they may name students."""
    parts = []
    for part in re.split(r"[/\\]", filename):
        stem, dot, suffix = _FORBIDDEN_CHARACTERS.sub("_", part).strip().rstrip(". ").rpartition(".")
        has_suffix = dot and len(suffix) <= _MAX_SUFFIX_LENGTH
        stem, suffix = (stem, dot + suffix) if has_suffix else (stem + dot + suffix, "")
        if part := stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore") + suffix:
            parts.append(f"_{part}" if _WINDOWS_RESERVED_NAME.match(part) else part)
    return PurePosixPath(*parts[-_MAX_PATH_DEPTH:] or ["file"])


def has_upload(field: str) -> bool:
    return any(file.filename for file in request.files.getlist(field))


def save_uploads(field: str, directory: Path) -> list[Path]:
    """Save the files of `field`. Return their paths, or `[directory]` if any is in a subdirectory."""
    saved_paths: list[Path] = []
    uncompressed_bytes = 0
    for file in request.files.getlist(field):
        if not file.filename:
            continue
        with translate_storage_errors(directory):
            path = _find_unused_path(directory / sanitize_path(file.filename))
            path.parent.mkdir(parents=True, exist_ok=True)
            file.save(path)
        saved_paths.append(path)
        if path.suffix.lower() == ".zip":
            with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
                uncompressed_bytes += sum(entry.file_size for entry in archive.infolist())
    if not saved_paths:
        raise InkgradeError(Message("web.no_file_selected"))
    if uncompressed_bytes > MAX_UNCOMPRESSED_BYTES:
        raise InkgradeError(Message("web.archive_too_large", max_gigabytes=MAX_UNCOMPRESSED_BYTES // 1024**3))
    if any(path.parent != directory for path in saved_paths):
        return [directory]
    return natsorted(saved_paths, alg=ns.PATH)  # compares stems first, so "image" precedes "image (2)"


@contextmanager
def receive_uploads(field: str) -> Iterator[list[Path]]:
    """Yield the result of `save_uploads`, and delete the files on exit."""
    with TemporaryDirectory(prefix="inkgrade-") as directory:
        yield save_uploads(field, Path(directory))


def _find_unused_path(path: Path) -> Path:
    """Number duplicate names. Phones name every photograph image.jpg."""
    candidates = (path if number == 1 else path.with_stem(f"{path.stem} ({number})") for number in count(1))
    return next(candidate for candidate in candidates if not candidate.exists())
