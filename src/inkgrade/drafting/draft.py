"""`inkgrade.draft_key`: a key drafted from documents, for the teacher to confirm."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.drafting.key_table import read_key_tables
from inkgrade.drafting.merging import merge_papers
from inkgrade.drafting.outline import build_outlines
from inkgrade.drafting.paper import build_paper
from inkgrade.drafting.question import Paper
from inkgrade.drafting.rows import build_rows
from inkgrade.drafting.sources.document import SourceDocument
from inkgrade.drafting.sources.files import read_documents, read_pasted_text
from inkgrade.errors import InkgradeError
from inkgrade.marking.key import COLUMN_ALIASES, MAX_QUESTIONS, InvalidKeyError, parse_key
from inkgrade.messages import Message
from inkgrade.reading.options import Language, ReadOptions

_OUTPUT_SUFFIXES = (".csv", ".xlsx")
_BASIC_COLUMNS = ("question", "type", "marks", "prompt", "answer")
_FIRST_ROW_NUMBER = 2  # of a question, below the header


class CellDoubt(NamedTuple):
    row_index: int  # into `KeyDraft.rows`
    column: str
    message: str


@dataclass(frozen=True)
class KeyDraft:
    rows: list[dict[str, str]]  # the cells of each question, by column
    doubts: list[CellDoubt]  # the cells to confirm
    total: float | None  # the highest total that a student can reach; None if a cell is invalid
    stated_total: float | None  # as a document gives it
    notices: list[str]
    sources: list[SourceDocument]


def draft_key(
    *files: str | PathLike[str],
    text: str = "",
    booklet: Sequence[str | PathLike[str]] | str | PathLike[str] = (),
    out: str | PathLike[str] | None = None,
    lang: Language | None = None,
    progress: ProgressCallback = ignore_progress,
) -> KeyDraft:
    """Draft a key from question papers and marking schemes in `files` and `text`.

    `booklet` is the teacher's own handwritten answers, as one or more scans. `out` is a CSV or XLSX file
    to create. An existing file is never replaced.
    """
    output_path = Path(out) if out else None
    if output_path:
        _validate_output_path(output_path)
    options = ReadOptions(lang)
    sources = read_documents([Path(file) for file in files], options, progress)
    if text.strip():
        sources.append(read_pasted_text(text, Message("drafting.pasted_text")))
    paper = _combine_documents(sources)
    if booklet:
        from inkgrade.drafting.booklet import add_booklet_answers  # loads the recognizers

        paths = [Path(booklet)] if isinstance(booklet, str | PathLike) else [Path(path) for path in booklet]
        sources.append(add_booklet_answers(paper, paths, options, progress))
    if not paper.questions:
        raise InkgradeError(Message("drafting.no_questions"))
    if len(paper.questions) > MAX_QUESTIONS:
        raise InkgradeError(Message("drafting.too_many_questions", max_count=MAX_QUESTIONS))
    draft = _validate_rows(build_rows(paper), paper, sources)
    if output_path:
        _write_rows(draft.rows, output_path)
    return draft


def _combine_documents(documents: Sequence[SourceDocument]) -> Paper:
    papers, notices = [], []
    for document in documents:
        key_table = read_key_tables(document)
        found = [key_table] if key_table else list(map(build_paper, build_outlines(document)))
        papers += [paper for paper in found if paper.questions]
        if not any(paper.questions for paper in found):
            notices.append(Message("drafting.document_unused", file_name=document.name))
    paper = merge_papers(papers) if papers else Paper([])
    paper.notices += notices
    return paper


def _list_columns(rows: Sequence[dict[str, str]]) -> list[str]:
    return [name for name in COLUMN_ALIASES if name in _BASIC_COLUMNS or any(row.get(name) for row in rows)]


def _validate_rows(rows: list[dict[str, str]], paper: Paper, sources: list[SourceDocument]) -> KeyDraft:
    doubts = [
        CellDoubt(index, column, message)
        for index, question in enumerate(paper.questions)
        for column, message in question.doubts.items()
    ]
    columns, total = _list_columns(rows), None
    try:
        total = parse_key([columns, *([row.get(name, "") for name in columns] for row in rows)]).maximum
    except InvalidKeyError as error:
        doubts += [
            CellDoubt(max(0, row - _FIRST_ROW_NUMBER), column, message)
            for row, column, message in error.problems
        ]
    return KeyDraft(
        rows, sorted(doubts, key=lambda doubt: doubt.row_index), total, paper.total, paper.notices, sources
    )


def _validate_output_path(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise InkgradeError(Message("drafting.output_exists", path=str(path)))
    if path.suffix.lower() not in _OUTPUT_SUFFIXES:
        raise InkgradeError(Message("drafting.output_format", path=str(path)))


def _write_rows(rows: Sequence[dict[str, str]], path: Path) -> None:
    from inkgrade.export.spreadsheets import write_csv, write_xlsx  # slow to import

    columns = _list_columns(rows)
    # Without a type, a row needs no answer, and gets its type from the answer that the teacher adds.
    has_answers = any(row["answer"] or row["points"] for row in rows)
    table = [columns]
    for row in rows:
        is_typed = not has_answers or row["answer"] or row["points"] or row["type"] == "manual"
        table.append([row.get(name, "") if is_typed or name != "type" else "" for name in columns])
    _validate_output_path(path)  # reading the pages may have taken minutes
    if path.suffix.lower() == ".xlsx":
        write_xlsx(path, "Key", table)
    else:
        write_csv(path, table)
