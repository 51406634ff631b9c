import zipfile

import pytest

from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.scans import files
from inkgrade.scans.files import find_scans
from inkgrade.scans.pages import count_pages


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(name.encode())


def test_files_are_in_case_insensitive_natural_order(tmp_path):
    create_files(tmp_path, "page10.jpg", "Page2.jpg", "page1.jpg")
    assert [scan.name for scan in find_scans([tmp_path])] == ["page1.jpg", "Page2.jpg", "page10.jpg"]


def test_only_system_files_are_skipped(tmp_path):
    create_files(
        tmp_path,
        "Thumbs.db",
        ".DS_Store",
        "__MACOSX/._a.jpg",
        "desktop.ini",
        "రవి.jpg",
        "زرمینه.jpg",
        "x.docx",
    )
    assert {scan.name for scan in find_scans([tmp_path])} == {"రవి.jpg", "زرمینه.jpg", "x.docx"}


def test_a_zip_is_read_without_unpacking(tmp_path):
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        for name in ("asha/10.png", "asha/9.png", "__MACOSX/asha/._9.png"):
            archive.writestr(name, name)
    scans = find_scans([tmp_path / "class.zip"])
    assert [(scan.name, scan.read_bytes()) for scan in scans] == [
        ("asha/9.png", b"asha/9.png"),
        ("asha/10.png", b"asha/10.png"),
    ]
    assert [file.name for file in tmp_path.iterdir()] == ["class.zip"]


def test_a_damaged_zip_is_listed_and_fails_when_opened(tmp_path):
    create_files(tmp_path, "class.zip")
    (scan,) = find_scans([tmp_path])
    with pytest.raises(UnreadableFileError, match="damaged ZIP"):
        count_pages(scan)


def test_an_entry_over_the_size_limit_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "class.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("big.png", bytes(2000))
    with pytest.raises(UnreadableFileError, match="larger than"):
        count_pages(find_scans([tmp_path])[0])


def test_the_error_names_a_missing_input(tmp_path):
    with pytest.raises(InkgradeError, match="nowhere does not exist"):
        find_scans([tmp_path / "nowhere"])
