"""Find the scans in files, directories and ZIP archives."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from natsort import natsorted, ns

from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.messages import Message

SCAN_SUFFIXES = frozenset(
    {".pdf", ".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif", ".bmp"}
)
MAX_FILE_BYTES = 2 * 1024**3
MAX_ARCHIVE_ENTRIES = 200_000
_SYSTEM_FILE_NAMES = frozenset({"thumbs.db", "desktop.ini", "__macosx"})


@dataclass(frozen=True)
class Scan:
    """A file on disk or in an archive. It is not validated until it is opened."""

    path: Path
    member: str | None = None  # its entry, when `path` is a ZIP
    name: str = ""  # its path relative to the directory or archive that the user gave, with forward slashes
    content: bytes | None = field(default=None, repr=False)  # set for transfer to another machine

    @property
    def source(self) -> str:
        return _decode_surrogates(f"{self.path}/{self.member}" if self.member else str(self.path))

    def read_bytes(self) -> bytes:
        if self.content is not None:
            return self.content
        try:
            if self.member is None:
                _check_size(self.path.stat().st_size)
                return self.path.read_bytes()
            with _open_archive(self.path) as archive:
                _check_size(archive.getinfo(self.member).file_size)
                return archive.read(self.member)
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise UnreadableFileError(Message("files.cannot_open", error=str(error))) from error


def find_scans(inputs: Iterable[Path]) -> list[Scan]:
    """Return every file in `inputs`, recursively and in natural order, except hidden and system files."""
    scans: list[Scan] = []
    for path in inputs:
        if not path.exists():
            raise InkgradeError(Message("files.not_found", path=str(path)))
        if path.is_dir():
            names = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
            for name in _filter_and_sort(names):
                scans.extend(
                    _expand_archive(path / name, name, str(PurePosixPath(name).with_suffix("")) + "/")
                )
        else:
            scans.extend(_expand_archive(path, path.name, ""))
    return scans


def _expand_archive(path: Path, name: str, prefix: str) -> Iterator[Scan]:
    name, prefix = _decode_surrogates(name), _decode_surrogates(prefix)
    if path.suffix.lower() != ".zip":
        yield Scan(path, name=name)
        return
    try:
        with _open_archive(path) as archive:
            members = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
    except (OSError, zipfile.BadZipFile):
        # Listing the damaged archive makes reading report it by name.
        yield Scan(path, name=name)
        return
    if len(members) > MAX_ARCHIVE_ENTRIES:
        raise InkgradeError(
            Message("files.too_many_entries", path=str(path), max_entries=f"{MAX_ARCHIVE_ENTRIES:,}")
        )
    yield from (
        Scan(path, member, prefix + member.replace("\\", "/")) for member in _filter_and_sort(members)
    )


def _open_archive(path: Path) -> zipfile.ZipFile:
    """Info-ZIP and macOS write UTF-8 names without the flag that says so. Windows writes code page 437."""
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)


def _decode_surrogates(name: str) -> str:
    """Decode each byte that is not UTF-8 as Latin-1. Its surrogate cannot be stored or printed."""
    return re.sub("[\ud800-\udfff]", lambda match: chr(ord(match[0]) & 0xFF), name)


def _filter_and_sort(names: Iterable[str]) -> list[str]:
    user_files = (name for name in names if not any(map(_is_system_file, PurePosixPath(name).parts)))
    return natsorted(user_files, alg=ns.PATH | ns.IGNORECASE)


def _is_system_file(part: str) -> bool:
    return part.lower() in _SYSTEM_FILE_NAMES or (part.startswith((".", "~$")) and part != "..")


def _check_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise UnreadableFileError(Message("files.file_too_large", max_gigabytes=MAX_FILE_BYTES // 1024**3))
