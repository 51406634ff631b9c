"""Input over each documented limit is rejected by a process with too little memory to load it."""

import struct
import subprocess
import sys
import zipfile
import zlib

import pypdfium2
import pytest

from inkgrade.scans.files import MAX_ARCHIVE_ENTRIES
from inkgrade.scans.pages import MAX_PAGES

pytest.importorskip("resource", reason="needs a system that can cap memory")

MEMORY_LIMITED_MAIN = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (700 * 2**20,) * 2)
from inkgrade.cli.main import main
main()
"""


def write_oversized_png(path):
    def encode_chunk(kind, content):
        return (
            struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
        )

    header = encode_chunk(b"IHDR", struct.pack(">IIBBBBB", 15_000, 15_000, 8, 6, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + encode_chunk(b"IDAT", zlib.compress(bytes(10**6))))


def write_oversized_pdf(path):
    with pypdfium2.PdfDocument.new() as document:
        for _ in range(MAX_PAGES + 1):
            document.new_page(100, 100).close()
        document.save(path)


def write_zip_with_oversized_entry(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.png", b"x")
        archive.filelist[0].file_size = 3 * 2**30


def write_zip_with_too_many_entries(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.png", b"")
        archive.filelist *= MAX_ARCHIVE_ENTRIES + 1


def run_with_memory_limit(*arguments):
    command = [sys.executable, "-c", MEMORY_LIMITED_MAIN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


@pytest.fixture(autouse=True)
def use_single_thread(monkeypatch):
    """On a machine with many cores, the buffers of each thread would count against the memory limit."""
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")


@pytest.mark.parametrize(
    ("name", "write_input", "exit_code", "message"),
    [
        ("a.png", write_oversized_png, 3, "more than 120 megapixels"),
        ("a.pdf", write_oversized_pdf, 3, "more than 10,000 pages"),
        ("a.zip", write_zip_with_oversized_entry, 3, "larger than 2 GB"),
        ("a.zip", write_zip_with_too_many_entries, 2, "more than 200,000 files"),
    ],
)
def test_a_scan_over_a_limit_is_rejected(tmp_path, name, write_input, exit_code, message):
    write_input(tmp_path / name)
    result = run_with_memory_limit("read", tmp_path / name)
    assert result.returncode == exit_code and message in result.stderr


def test_an_answer_over_the_length_limit_goes_to_review(tmp_path):
    (tmp_path / "key.csv").write_text("question,type,marks,prompt,answer\n1,text,2,,Ice melts\n")
    (tmp_path / "typed.csv").write_text("student,question,answer\nasha,1," + "ice melts " * 12_000)
    result = run_with_memory_limit(
        "grade", tmp_path / "key.csv", tmp_path / "typed.csv", "-o", tmp_path / "exam"
    )
    assert result.returncode == 0 and "1 answer to review" in result.stdout
