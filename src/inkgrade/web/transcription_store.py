"""Store the pages that were read outside any exam, with their corrections.

Each upload has a directory, named by its token:

    uploads/            the uploaded files
    pages/INDEX.json    each page as it was recognized
    corrections.json    the corrected text, by "PAGEINDEX-LINEINDEX"
    index.json          the format version, the grader, the time, the scan of each page, and the failures
"""

import json
import re
import secrets
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from inkgrade.common.atomic import write_atomically
from inkgrade.document import Page
from inkgrade.exam.store import NotFoundError, translate_storage_errors
from inkgrade.messages import Message, deserialize_message, serialize_message
from inkgrade.scans.files import Scan

DIRECTORY_NAME = ".transcriptions"  # hidden, so that `grade` never takes its uploads for booklets
FORMAT_VERSION = 1
LINE_KEY = re.compile(r"(0|[1-9][0-9]{0,5})-(0|[1-9][0-9]{0,5})")
_TOKEN = re.compile(r"[0-9a-f]{32}")
_INDEX_FILE, _CORRECTIONS_FILE = "index.json", "corrections.json"


class Correction(NamedTuple):
    text: str
    previous_text: str | None  # what the grader saw. None overwrites whatever is stored.


@dataclass(frozen=True)
class StoredTranscription:
    directory: Path
    grader_name: str
    created: datetime
    scans: tuple[Scan, ...]  # one for each page
    failures: tuple[str, ...]

    @property
    def token(self) -> str:
        return self.directory.name

    @property
    def file_names(self) -> list[str]:
        return list(dict.fromkeys(scan.name for scan in self.scans))

    def load_corrections(self) -> dict[str, str]:
        corrections: dict[str, str] = _read_json(self.directory / _CORRECTIONS_FILE)
        return corrections

    def load_recognized_page(self, index: int) -> Page:
        if index >= len(self.scans):
            raise NotFoundError(Message("web.page_not_found", index=index))
        page = Page.from_dict(_read_json(self.directory / "pages" / f"{index}.json"))
        return replace(page, source=self.scans[index].source)

    def load_corrected_pages(self) -> list[Page]:
        from inkgrade.export.word_alignment import align_words  # slow to import

        corrections, pages = self.load_corrections(), []
        for page_index, page in enumerate(map(self.load_recognized_page, range(len(self.scans)))):
            lines = tuple(
                replace(line, text=corrections.get(f"{page_index}-{line_index}", line.text))
                for line_index, line in enumerate(page.lines)
            )
            pages.append(align_words(replace(page, lines=lines)))
        return pages

    def save_corrections(self, corrections: Mapping[str, Correction]) -> dict[str, str]:
        """Return the stored text of each line that was not saved because it had changed meanwhile."""
        conflicts = {}
        with translate_storage_errors(self.directory), FileLock(self.directory / ".lock"):
            stored = self.load_corrections()
            for key, (text, previous_text) in corrections.items():
                recognized_text = self._get_recognized_text(key)
                text, stored_text = _normalize_line(text), stored.get(key, recognized_text)
                if previous_text is not None and stored_text not in (text, _normalize_line(previous_text)):
                    conflicts[key] = stored_text
                elif text == recognized_text:
                    stored.pop(key, None)
                else:
                    stored[key] = text
            _write_json(self.directory / _CORRECTIONS_FILE, stored)
        return conflicts

    def delete(self) -> None:
        with translate_storage_errors(self.directory):
            (self.directory / _INDEX_FILE).unlink()  # first, so that a partly deleted one is not listed
            shutil.rmtree(self.directory)

    def _get_recognized_text(self, key: str) -> str:
        page_index, line_index = map(int, key.split("-"))
        lines = self.load_recognized_page(page_index).lines
        if line_index >= len(lines):
            raise NotFoundError(Message("web.transcription_expired"))
        return _normalize_line(lines[line_index].text)


class TranscriptionStore:
    def __init__(self, served_directory: Path) -> None:
        self._directory = served_directory / DIRECTORY_NAME

    def add_transcription(
        self,
        uploads: Path,
        scans: Mapping[str, Scan],
        pages: Sequence[Page],
        failures: Sequence[str],
        grader_name: str,
    ) -> str:
        """Copy the directory `uploads` and return the new token. `scans` are its files, by `Page.source`."""
        directory = self._directory / secrets.token_hex(16)
        page_scans = [scans[page.source] for page in pages]
        index = {
            "format_version": FORMAT_VERSION,
            "grader_name": grader_name,
            "created": datetime.now().astimezone().isoformat(),
            "scans": [
                [scan.path.relative_to(uploads).as_posix(), scan.member, scan.name] for scan in page_scans
            ],
            "failures": serialize_message(failures),
        }
        with translate_storage_errors(self._directory):
            try:
                shutil.copytree(uploads, directory / "uploads")
                for page_index, page in enumerate(pages):
                    _write_json(
                        directory / "pages" / f"{page_index}.json", replace(page, source="").to_dict()
                    )
                _write_json(directory / _CORRECTIONS_FILE, {})
                _write_json(directory / _INDEX_FILE, index)
            except BaseException:
                shutil.rmtree(directory, ignore_errors=True)
                raise
        return directory.name

    def find_transcription(self, token: str) -> StoredTranscription | None:
        directory = self._directory / token
        if not (_TOKEN.fullmatch(token) and (directory / _INDEX_FILE).is_file()):
            return None
        index = _read_json(directory / _INDEX_FILE)
        if index["format_version"] > FORMAT_VERSION:
            return None
        scans = tuple(
            Scan(directory / "uploads" / path, member, name) for path, member, name in index["scans"]
        )
        created, failures = datetime.fromisoformat(index["created"]), deserialize_message(index["failures"])
        return StoredTranscription(directory, index["grader_name"], created, scans, tuple(failures))

    def list_transcriptions(self) -> list[StoredTranscription]:
        """Return the newest first."""
        found = (self.find_transcription(path.name) for path in self._directory.glob("*"))
        return sorted(filter(None, found), key=lambda item: item.created, reverse=True)


def _normalize_line(text: str) -> str:
    return " ".join(text.split())


def _read_json(path: Path) -> Any:
    with translate_storage_errors(path):
        return json.loads(path.read_bytes())


def _write_json(path: Path, value: object) -> None:
    with write_atomically(path) as file:
        file.write(json.dumps(value).encode())
