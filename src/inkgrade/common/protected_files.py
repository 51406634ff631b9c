"""Recognize the files that inkgrade wrote, and keep every other file that is in the way."""

import hashlib
import re
import zipfile
import zlib
from contextlib import suppress
from itertools import count
from pathlib import Path

from inkgrade.messages import Message

KEPT_SUFFIX = "-kept"
_PDF_TIMESTAMPS = re.compile(rb"/CreationDate \([^)]*|/ID \[[^]]*")
_XLSX_PROPERTIES = "docProps/core.xml"


def compute_content_digest(path: Path) -> str:
    """Hash the file without the timestamps of a PDF or an XLSX, so that equal exports have equal digests."""
    with path.open("rb") as file:
        signature = file.read(4)
        if signature == b"%PDF":
            return hashlib.sha256(_PDF_TIMESTAMPS.sub(b"", file.read())).hexdigest()
        if signature == b"PK\x03\x04":
            with (
                suppress(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
                zipfile.ZipFile(file) as archive,
            ):
                digest = hashlib.sha256()
                for name in sorted(set(archive.namelist()) - {_XLSX_PROPERTIES}):
                    with archive.open(name) as member:
                        digest.update(name.encode() + hashlib.file_digest(member, "sha256").digest())  # type: ignore[call-overload]
                return digest.hexdigest()
        file.seek(0)
        return hashlib.file_digest(file, "sha256").hexdigest()


def move_to_unused_path(path: Path, destination: Path) -> Path:
    """Move `path` to `destination`, which is numbered if it exists, and return the new path."""
    destination.parent.mkdir(exist_ok=True)
    candidates = (
        destination.with_stem(f"{destination.stem}-{number}") if number > 1 else destination
        for number in count(1)
    )
    return path.rename(next(candidate for candidate in candidates if not candidate.exists()))


def keep_file(path: Path) -> Path:
    """Rename NAME.SUFFIX to NAME-kept.SUFFIX, and return the new path."""
    return move_to_unused_path(path, path.with_stem(path.stem + KEPT_SUFFIX))


def describe_kept_file(path: Path, kept_path: Path) -> str:
    return Message("outputs.file_kept", path=str(path), kept_path=str(kept_path))
