"""Read text files with one item a line: words, prompts or labels."""

from pathlib import Path

from inkgrade.errors import InkgradeError
from inkgrade.messages import Message

MAX_LIST_BYTES = 50_000_000


def read_lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > MAX_LIST_BYTES:
            max_megabytes = MAX_LIST_BYTES // 10**6
            raise InkgradeError(Message("files.list_too_large", path=str(path), max_megabytes=max_megabytes))
        return path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InkgradeError(Message("files.list_not_utf8", path=str(path))) from error
    except OSError as error:
        raise InkgradeError(
            Message("files.list_unreadable", path=str(path), error=str(error.strerror))
        ) from error
