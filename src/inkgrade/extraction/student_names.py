"""Infer the student of each scan from its file name and directory."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from inkgrade.scans.files import Scan

# File names from cameras, scanners and users that identify no student.
_GENERIC_NAME = re.compile(
    r"(img|image|pic|picture|photo|dsc[a-z]?|pxl|mvimg|dcim|camera|cam ?scanner|adobe scan|scan|scanned"
    r"|screenshot|whatsapp|signal|telegram|new doc|doc|document|file|untitled|capture|page|pg|sheet|part"
    r"|front|back|cover|answers?|booklet|exam|test|పేజీ|పుట|مخ|پاڼه)(?![^\W\d_])"
    r"|p[\W_]*(\d|$)",  # before a name, P is an initial
    re.IGNORECASE,
)
# Within a student's directory, these names tell the pages apart.
_PAGE_NAME = re.compile(
    r"([a-z]|i{1,3}|iv|vi{1,3}|ix|one|two|three|four|five|six|seven|eight|nine|ten|first|second|third|fourth"
    r"|fifth|last|left|right|top|bottom|main|extra|additional|supplement(ary)?|rough|graph|map|diagram|essay"
    r"|mcqs?|bits?|q|qn|questions?|ans|section|side|inside|copy)(?:[\W\d_]++[a-z]?)*",
    re.IGNORECASE,
)
_CLASS_NAME = re.compile(
    r"(?<![^\W_])(?:(?:class|grade|std|form|batch|sec|section|తరగతి|ټولګی)[\W_]*"
    r"(\d{1,2}(?:th)?[\W_]*[a-z]?|[ivx]{1,4}[\W_]+[a-z]|[ivx]{1,4}|[a-z])"
    r"|(\d{1,2}(?:th)?[ _-]?[a-z]))(?![^\W_])",
    re.IGNORECASE,
)
_PART_SUFFIX = re.compile(
    r"([ .(-]+(p|pg|page|part|sheet)?[ .-]*|(?<=[^\W\d]{3}))\d{1,2}\)?$"
    r"|[ .(-]+(extra|additional|supplement(ary)?|main|contd?|continued|front|back|part [a-d])"
    r"( sheets?)?[ \d)]*$"
)
# A number after these words identifies a student, not a page.
_NUMBERED_STUDENT = re.compile(
    r"(student|pupil|candidate|roll|reg|id)[\W_]*(no|number)?[\W_]*\d+", re.IGNORECASE
)
_NAME_WITH_PAGE = re.compile(
    r"(?P<student>.+?)([ _.-]+(p|pg|page)?[ _.-]*|[ _-]*\(|(?<=[^\W\d_]{3}))0*[0-9]{1,2}\)?", re.IGNORECASE
)


def infer_students(scans: Sequence[Scan], is_on_roster: Callable[[str], bool]) -> list[str | None]:
    """Return the student for each of `scans`, or None for a page of a bundle."""
    paths = [PurePosixPath(unicodedata.normalize("NFC", scan.name)) for scan in scans]
    directories = [PurePosixPath(scan.source.replace("\\", "/")).parent for scan in scans]
    students_by_directory: defaultdict[PurePosixPath, set[str]] = defaultdict(set)
    for path, directory in zip(paths, directories, strict=True):
        student = _parse_image_name(path.stem, is_on_roster)
        if student and not _is_page_name(student, path.parent.name):
            students_by_directory[directory].add(student.casefold())

    candidates: list[tuple[str, PurePosixPath] | None] = []
    for scan, path, directory in zip(scans, paths, directories, strict=True):
        is_pdf = path.suffix.lower() == ".pdf"
        parent_name = path.parent.name
        # A zipped directory keeps its own name as the archive's root, which names no student.
        is_archive_root = scan.member is not None and path.parent.parts == (scan.path.stem,)
        min_student_count = 1 if _CLASS_NAME.fullmatch(parent_name) else 2
        is_class_directory = len(students_by_directory[directory]) >= min_student_count and not is_on_roster(
            parent_name
        )
        if parent_name and not is_archive_root and not is_class_directory and not is_pdf:
            candidates.append((parent_name, directory.parent))
        elif is_pdf:
            candidates.append((path.stem, directory))
        else:
            student = _parse_image_name(path.stem, is_on_roster)
            candidates.append((student, directory) if student else None)
    return _disambiguate_names(candidates)


def find_class_name(path: PurePosixPath) -> str:
    """Return a class such as `7a` that the file's stem or directory mentions, or an empty string."""
    match = _CLASS_NAME.search(path.stem) or _CLASS_NAME.search(path.parent.name)
    return re.sub(r"[\W_]|th", "", (match[1] or match[2]).casefold()) if match else ""


def strip_part_suffix(normalized_name: str) -> str:
    """Return `asha` for `asha 2`, `asha (2)` or `asha extra`, but keep a number that identifies a student."""
    base_name = _PART_SUFFIX.sub("", normalized_name)
    is_numbered_student = _NUMBERED_STUDENT.fullmatch(normalized_name) or _CLASS_NAME.fullmatch(base_name)
    return normalized_name if is_numbered_student or not base_name else base_name


def _is_page_name(name: str, directory_name: str) -> bool:
    """Return whether `name` is like `extra`, or like `asha maths` in the directory `asha`."""
    words, directory_words = (set(re.split(r"[\s_.-]+", text.casefold())) for text in (name, directory_name))
    repeats_directory = directory_words <= words and not _CLASS_NAME.fullmatch(directory_name)
    return repeats_directory or bool(_PAGE_NAME.fullmatch(name))


def _parse_image_name(stem: str, is_on_roster: Callable[[str], bool]) -> str | None:
    """Return the student in the file name `stem` of a single image, without any page number."""
    if (is_on_roster(stem) and not re.fullmatch(r"[0-9]{1,2}", stem)) or _NUMBERED_STUDENT.fullmatch(stem):
        return stem
    if _GENERIC_NAME.match(stem):
        return None
    match = _NAME_WITH_PAGE.fullmatch(stem)
    student = match["student"] if match else stem
    is_roll = match and re.fullmatch(r"[A-Za-z0-9]{1,12}", student) and not re.match(r"20\d{6}", student)
    is_name = not any(map(str.isdigit, student))
    return (
        student
        if is_name or is_roll or is_on_roster(student) or _NUMBERED_STUDENT.fullmatch(student)
        else None
    )


def _disambiguate_names(candidates: list[tuple[str, PurePosixPath] | None]) -> list[str | None]:
    """Prefix equal names from different directories with those directories, until they are unique."""
    names = {
        (candidate[0].casefold(), candidate[1]): candidate[0]
        for candidate in reversed(candidates)
        if candidate
    }
    depth = 0
    while True:
        name_counts = Counter(name.casefold() for name in names.values())
        duplicates = [key for key, name in names.items() if name_counts[name.casefold()] > 1]
        extendable = [key for key in duplicates if depth < len(key[1].parts)]
        if not extendable:
            return [
                names[candidate[0].casefold(), candidate[1]] if candidate else None
                for candidate in candidates
            ]
        depth += 1
        for key in extendable:
            names[key] = f"{key[1].parts[-depth]}/{names[key]}"
