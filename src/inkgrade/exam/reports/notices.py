"""Find what needs a person's attention outside the review queue."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from inkgrade.document import Answer
from inkgrade.exam.keys import UNKNOWN_COLUMNS_SETTING
from inkgrade.exam.repositories import answer_reports, booklets, files, pages
from inkgrade.exam.repositories.booklets import BookletRecord
from inkgrade.exam.repositories.files import FileRecord
from inkgrade.exam.repositories.omissions import list_open_omissions
from inkgrade.exam.repositories.paper_sets import list_set_doubts
from inkgrade.exam.repositories.roster import has_members, list_absent_members
from inkgrade.exam.roster import is_matching_failure
from inkgrade.exam.stages.failures import list_failures
from inkgrade.exam.store import Exam
from inkgrade.marking.checks import detect_key_disagreement
from inkgrade.marking.propose import Proposal
from inkgrade.marking.question import Question
from inkgrade.messages import Message, join_messages

_MAX_LISTED_QUESTIONS = 20


@dataclass(frozen=True)
class Notice:
    # A failure: "file", "page" or "booklet". Otherwise: "loose pages", "copy", "rescan", "doubt",
    # "stranger", "unconfirmed", "duplicate", "absent", "flagged", "set", "key", "key columns"
    # or "key answers".
    # An omission: "missing page", "unread writing" or "unassigned writing".
    kind: str
    message: str
    blocks: bool = False  # whether it prevents publishing
    booklet: int | None = None
    page: int | None = None
    file: int | None = None
    question: str | None = None
    omission: int | None = None  # the id for `dismiss_omissions`


def list_processing_failures(exam: Exam) -> list[str]:
    """Return a message for each failure after intake. Each one is also the message of a notice."""
    database = exam.database
    with exam.read_transaction():
        # A failed file has pages only if the split of its bundle failed.
        unsplit_files = [
            file for file in files.list_failed_files(database) if pages.has_file_pages(database, file.id)
        ]
        unmatched = [
            item for item in booklets.list_unsettled_booklets(database) if is_matching_failure(item.doubt)
        ]
        notices = [
            *map(_build_file_notice, unsplit_files),
            *_iter_failed_page_notices(exam),
            *map(_build_doubt_notice, unmatched),
            *_iter_failed_booklet_notices(exam),
        ]
    return [notice.message for notice in notices]


def iter_failure_notices(exam: Exam) -> Iterator[Notice]:
    yield from map(_build_file_notice, files.list_failed_files(exam.database))
    yield from _iter_failed_page_notices(exam)
    yield from _iter_failed_booklet_notices(exam)


def list_completeness_notices(exam: Exam) -> list[Notice]:
    """Return the notices that withhold totals, because some writing may be in no answer."""
    with exam.read_transaction():
        return [
            *map(_build_file_notice, files.list_failed_files(exam.database)),
            *_iter_failed_page_notices(exam),
            *_iter_omission_notices(exam),
            *(notice for notice in _iter_set_notices(exam) if notice.blocks),
        ]


def iter_page_notices(exam: Exam) -> Iterator[Notice]:
    yield from _iter_omission_notices(exam)
    # One notice for each set of students, however many pages they share.
    page_id_by_students: dict[tuple[str, ...], int] = {}
    for duplicates in pages.list_duplicate_pages(exam.database):
        page_id_by_students.setdefault(duplicates.students, duplicates.last_page_id)
    for students, page_id in page_id_by_students.items():
        yield Notice("copy", Message("pages.duplicate_page", students=students), page=page_id)
    for file in files.list_rescans(exam.database):
        yield Notice("rescan", Message("pages.file_rescanned", file=file.original.name), file=file.id)


def explain_unassigned_pages(exam: Exam) -> str:
    """Return why a split left the first page that is in no booklet, or "" if no split did."""
    if not (page_ids := pages.list_unassigned_page_ids(exam.database)):
        return ""
    split_mode = files.get_completed_split_mode(
        exam.database, pages.get_page(exam.database, page_ids[0]).file_id
    )
    if split_mode == "cover":
        return Message("pages.split_found_no_cover")
    return Message("pages.split_count_mismatch", page_count=split_mode) if split_mode else ""


def iter_student_notices(exam: Exam) -> Iterator[Notice]:
    has_roster = has_members(exam.database)
    for booklet in booklets.list_unsettled_booklets(exam.database):
        if booklet.doubt:
            yield _build_doubt_notice(booklet)
        if has_roster and booklet.identity is None:
            message = Message("pages.student_not_on_roster", student=booklet.student)
            yield Notice("stranger", message, blocks=booklet.matched_by != "teacher", booklet=booklet.id)
        elif booklet.matched_by == "roll":
            message = Message("pages.student_unconfirmed", student=booklet.student)
            yield Notice("unconfirmed", message, blocks=True, booklet=booklet.id)
    for group in booklets.list_duplicate_booklets(exam.database):
        message = Message("pages.duplicate_booklets", student=group.identity, booklets=group.students)
        yield Notice("duplicate", message, blocks=True, booklet=group.last_booklet_id)
    yield from _iter_set_notices(exam)
    for member in list_absent_members(exam.database):
        yield Notice(
            "absent", Message("pages.student_absent", student=f"{member.roll} {member.name}".strip())
        )


def iter_mark_notices(exam: Exam) -> Iterator[Notice]:
    if flagged_count := answer_reports.count_flagged_marks(exam.database):
        yield Notice("flagged", Message("pages.flagged_marks", count=flagged_count), blocks=True)
    key = exam.key
    answers: defaultdict[Question | None, list[Answer]] = defaultdict(list)
    proposals: defaultdict[Question | None, list[Proposal]] = defaultdict(list)
    for group in answer_reports.count_texts_by_score(exam.database):
        row = key.find_set_question(group.question_id, group.paper_set)
        answers[row] += [Answer(group.question_id, group.text)] * group.answer_count
        proposals[row] += [Proposal(group.score, 0, "auto", 1, "")] * group.answer_count
    for question in key.rows:
        labelled = replace(question, id=question.display_label)
        if warning := detect_key_disagreement(labelled, answers[question], proposals[question]):
            yield Notice("key", warning, question=question.id)


def iter_key_notices(exam: Exam) -> Iterator[Notice]:
    if headings := exam.get_setting(UNKNOWN_COLUMNS_SETTING):
        yield Notice("key columns", Message("key_notices.ignored_columns", columns=headings))
    if ids := [question.display_label for question in exam.key.rows if question.lacks_answer]:
        listed_ids = ids[:_MAX_LISTED_QUESTIONS] + ["..."] * (len(ids) > _MAX_LISTED_QUESTIONS)
        yield Notice("key answers", Message("key_notices.questions_without_answer", questions=listed_ids))


def _iter_set_notices(exam: Exam) -> Iterator[Notice]:
    # Without sets there is no other key to choose, so the notice is only advice.
    has_sets = bool(exam.key.set_names)
    for booklet_id, student, doubt in list_set_doubts(exam.database):
        message = Message("pages.named_problem", name=student, problem=doubt)
        yield Notice("set", message, blocks=has_sets, booklet=booklet_id)


def _iter_omission_notices(exam: Exam) -> Iterator[Notice]:
    if page_ids := pages.list_unassigned_page_ids(exam.database):
        file_name = pages.get_page(exam.database, page_ids[0]).file_name
        message: str = Message("pages.unassigned_pages", count=len(page_ids), file=file_name)
        if reason := explain_unassigned_pages(exam):
            message = join_messages([message, reason])
        yield Notice("loose pages", message, blocks=True, page=page_ids[0])
    for record in list_open_omissions(exam.database):
        student, omission = record.student, record.omission
        if omission.kind == "unassigned writing":
            message = Message("completeness.unassigned_notice", student=student, problem=omission.message)
        else:
            message = Message("completeness.scan_notice", student=student, problem=omission.message)
        yield Notice(
            omission.kind,
            message,
            blocks=True,
            booklet=record.booklet_id,
            page=omission.page_id,
            omission=record.id,
        )


def _iter_failed_page_notices(exam: Exam) -> Iterator[Notice]:
    for page in pages.list_failed_pages(exam.database):
        message = Message("pages.page_problem", file=page.file_name, number=page.number, problem=page.problem)
        yield Notice("page", message, blocks=True, booklet=page.booklet_id, page=page.id)


def _iter_failed_booklet_notices(exam: Exam) -> Iterator[Notice]:
    # These do not block: the affected answers are in review, so the total is pending until they are marked.
    for failure in list_failures(exam):
        yield Notice("booklet", failure.message, booklet=failure.booklet_id, question=failure.question_id)


def _build_file_notice(file: FileRecord) -> Notice:
    message = Message("pages.named_problem", name=file.original.name, problem=file.original.problem)
    return Notice("file", message, blocks=True, file=file.id)


def _build_doubt_notice(booklet: BookletRecord) -> Notice:
    message = Message("pages.named_problem", name=booklet.student, problem=booklet.doubt)
    return Notice("doubt", message, blocks=True, booklet=booklet.id)
