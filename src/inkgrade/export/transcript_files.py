"""Write the pages that `read` returns to a directory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, groupby
from pathlib import Path, PurePosixPath

from inkgrade.common.atomic import write_atomically
from inkgrade.document import NO_SCRIPT, Page
from inkgrade.errors import UnreadableFileError
from inkgrade.export.jpeg import encode_jpeg
from inkgrade.export.transcripts import FORMAT_SUFFIXES, MARKUP_RENDERERS, TranscriptFormat, transcript
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import count_pages, load_page

_INVALID_NAME_CHARACTERS = re.compile('[\x00-\x1f<>:"/\\\\|?*;\ud800-\udfff]')
_MAX_STEM_BYTES = 200  # file systems allow 255 bytes for the whole name
_TIMESTAMPS = re.compile(rb"<Created>[^<]*|<LastChange>[^<]*|/CreationDate \([^)]*|/ID \[[^]]*")


def write_transcripts(
    pages: Iterable[Page], scans: Sequence[Scan], format: TranscriptFormat, output_directory: Path
) -> Iterator[Path]:
    """Write one file for each page, or one PDF for each scan, and yield each path once it is written."""
    output_directory.mkdir(parents=True, exist_ok=True)
    scans_by_source = {scan.source: scan for scan in scans}
    for source, group in groupby(pages, lambda page: page.source):
        scan = scans_by_source[source]
        stem = _build_file_stem(scan)
        if format == "pdf":
            yield _write_new_file(
                _render_scan_pdf(scan, group), output_directory, stem, FORMAT_SUFFIXES[format]
            )
            continue
        for page in group:
            name = f"{stem}_p{page.page}"
            if format in MARKUP_RENDERERS:
                # Coordinates refer to the decoded image and not to the source file, so write that too.
                image_path = _write_new_file(
                    encode_jpeg(load_page(scan, page.page)), output_directory, name, ".jpg"
                )
                content = transcript(page, format, picture_name=image_path.name)
            else:
                content = transcript(
                    page, format, load_page(scan, page.page) if format == "overlay" else None
                )
            yield _write_new_file(content, output_directory, name, FORMAT_SUFFIXES[format])


def _render_scan_pdf(scan: Scan, pages: Iterable[Page]) -> bytes:
    from inkgrade.export.searchable_pdf import render_searchable_pdf  # slow to import

    pages_by_number = {page.page: page for page in pages}
    # A page whose reading failed has been reported, but still belongs in the document.
    for number in set(range(1, count_pages(scan) + 1)) - set(pages_by_number):
        with suppress(UnreadableFileError):
            height, width = load_page(scan, number).shape[:2]
            pages_by_number[number] = Page(scan.source, number, width, height, NO_SCRIPT, 0.0, ())
    numbers = sorted(pages_by_number)
    return render_searchable_pdf([pages_by_number[n] for n in numbers], (load_page(scan, n) for n in numbers))


def _build_file_stem(scan: Scan) -> str:
    """Include the scan's directories, since every student's directory may contain a `1.jpg`."""
    stem = _INVALID_NAME_CHARACTERS.sub("_", scan.name.removesuffix(PurePosixPath(scan.name).suffix))
    return stem.encode()[-_MAX_STEM_BYTES:].decode(errors="ignore").lstrip(".") or "scan"


def _write_new_file(content: bytes, output_directory: Path, stem: str, suffix: str) -> Path:
    """Never overwrite an existing file: it may be the scan itself, or hold someone's corrections."""
    for copy_number in count(1):
        path = output_directory / (f"{stem}-{copy_number}{suffix}" if copy_number > 1 else f"{stem}{suffix}")
        if not path.exists():
            with write_atomically(path) as file:
                file.write(content)
            break
        if _TIMESTAMPS.sub(b"", path.read_bytes()) == _TIMESTAMPS.sub(b"", content):
            break
    return path
