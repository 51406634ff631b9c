"""A ZIP response that is streamed while its files are still being generated."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from flask import Response


class _StreamBuffer(io.RawIOBase):
    """An unseekable output, so that `zipfile` never rewrites bytes that have already been sent."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def write(self, content: Any) -> int:
        self._buffer += content
        return len(content)

    def drain_bytes(self) -> bytes:
        content, self._buffer = bytes(self._buffer), bytearray()
        return content


def stream_zip(paths: Iterable[Path], download_name: str) -> Response:
    def generate_chunks() -> Iterator[bytes]:
        buffer = _StreamBuffer()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path in paths:
                archive.write(path, path.name)
                yield buffer.drain_bytes()
        yield buffer.drain_bytes()

    headers = {"Content-Disposition": f"attachment; filename={download_name}"}
    return Response(generate_chunks(), mimetype="application/zip", headers=headers)
