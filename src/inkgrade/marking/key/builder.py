"""Build a Key from a table, collecting every problem before raising."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from inkgrade.common.tables import Table, TableRow
from inkgrade.marking.cell_text import describe_cell
from inkgrade.marking.key import cells
from inkgrade.marking.key.cells import (
    MAX_MARKS,
    MAX_PAPER_SETS,
    MAX_QUESTIONS,
    PLACEHOLDER_DASHES,
    KeyRowParser,
)
from inkgrade.marking.key.columns import EXTRA_ANSWER_COLUMNS
from inkgrade.marking.key.problems import InvalidKeyError, KeyProblem
from inkgrade.marking.key.type_inference import infer_question_type
from inkgrade.marking.language.tokens import split_normalized_words
from inkgrade.marking.question import (
    Key,
    Question,
    QuestionType,
    RubricPoint,
    normalize_label,
    split_alternatives,
)
from inkgrade.marking.question_types import QUESTION_TYPES
from inkgrade.marking.rules.true_false import is_true_false_answer
from inkgrade.messages import Message

T = TypeVar("T")

_MAX_ID_LENGTH = 60
_TOTAL_WORDS = {"total", "మొత్తం", "ټول"}


def build_key(
    table: Table, source_name: str, require_answers: bool = False, allow_dates: bool = False
) -> Key:
    """Raises InvalidKeyError, whose message names `source_name`."""
    rows = [row for row in table.rows if not is_annotation_row(row)]
    if not 0 < len(rows) <= MAX_QUESTIONS:
        message = Message("key.question_count_out_of_range", max_count=MAX_QUESTIONS)
        raise InvalidKeyError([KeyProblem(table.header.number, "question", message)], source_name)
    problems: list[KeyProblem] = []
    parsers = [KeyRowParser(row, problems) for row in rows]
    require_answers &= any(row["answer"] or row["points"] for row in rows)
    names_by_row = _parse_set_names(parsers)
    set_names = list(dict.fromkeys(name for names in names_by_row for name in names)) or [""]
    if len(set_names) > MAX_PAPER_SETS:
        message = Message("sets.too_many", max_count=MAX_PAPER_SETS)
        raise InvalidKeyError([KeyProblem(table.header.number, "set", message)], source_name)
    questions: dict[tuple[int, str], Question] = {}  # by row index and set
    for set_name in set_names:
        indices = [index for index, names in enumerate(names_by_row) if not names or set_name in names]
        set_questions = _parse_questions([parsers[index] for index in indices], require_answers, allow_dates)
        for index, question in zip(indices, set_questions, strict=True):
            row_set = set_name if names_by_row[index] else ""
            questions.setdefault((index, row_set), replace(question, paper_set=row_set))
    key = Key(()).replace_rows(questions[position] for position in sorted(questions))
    _validate_sets(key, parsers, names_by_row)
    round_up = _parse_exam_setting(parsers, "rounding", lambda text: cells.parse_flag(text, "up"))
    pass_setting = _parse_exam_setting(parsers, "pass", lambda text: cells.parse_pass_mark(text, key.maximum))
    if problems:
        # A row that several sets share is parsed once for each.
        raise InvalidKeyError(list(dict.fromkeys(problems)), source_name)
    pass_mark, pass_percentage = pass_setting or (None, None)
    return replace(key, round_up=bool(round_up), pass_mark=pass_mark, pass_percentage=pass_percentage)


def is_annotation_row(row: TableRow) -> bool:
    """True of a heading such as "Section A", a closing "Total" row, or a note beside the table."""
    if row["type"] or row["answer"]:
        return False
    if not row["marks"] and not row["prompt"] and not re.fullmatch(r"\S{0,3}\d\S{0,5}", row["question"]):
        return not (row["points"] or row["section"])
    return not _TOTAL_WORDS.isdisjoint(split_normalized_words(row["question"] or row["prompt"])[:2])


def _parse_set_names(parsers: list[KeyRowParser]) -> list[list[str]]:
    """Return the paper sets of each row. A row without any applies to every set."""
    names_by_row: list[list[str]] = [
        parser.parse_cell("set", cells.parse_set_names, []) for parser in parsers
    ]
    named_labels = [normalize_label(parser.row["question"]) for parser in parsers if parser.row["set"]]
    other_labels = [normalize_label(parser.row["question"]) for parser in parsers if not parser.row["set"]]
    # Merged cells name a set in its first row only, and the other labels then repeat in each set.
    if names_by_row[0] and len(set(named_labels)) == 1 and len(set(other_labels)) < len(other_labels):
        for index, parser in enumerate(parsers):
            if not parser.row["set"]:
                names_by_row[index] = names_by_row[index - 1]
    return names_by_row


def _validate_sets(key: Key, parsers: list[KeyRowParser], names_by_row: list[list[str]]) -> None:
    if len(key.rows) > MAX_QUESTIONS:  # a row that names several sets is stored once for each
        parsers[0].add_problem("set", Message("key.question_count_out_of_range", max_count=MAX_QUESTIONS))
    for name in () if parsers[0].problems else key.set_names:
        if (maximum := key.select_set(name).maximum) != key.maximum:
            parser = next(item for item, names in zip(parsers, names_by_row, strict=True) if name in names)
            message = Message(
                "sets.totals_differ",
                name=name,
                total=f"{maximum:g}",
                first_name=key.set_names[0],
                first_total=f"{key.maximum:g}",
            )
            parser.add_problem("set", message)


def _parse_questions(parsers: list[KeyRowParser], require_answers: bool, allow_dates: bool) -> list[Question]:
    """Parse the rows of one paper set."""
    answer_cells = [parser.row["answer"] for parser in parsers]
    questions = [
        _parse_question(parser, id_, answer_cells[max(0, index - 2) : index + 3], require_answers)
        for index, (parser, id_) in enumerate(zip(parsers, _parse_question_ids(parsers), strict=True))
    ]
    if not allow_dates:
        _reject_dates(questions, parsers, parsers[0].problems)
    return _resolve_groups(questions, parsers)


def _parse_question_ids(parsers: list[KeyRowParser]) -> list[str]:
    """Return the ids as typed, prefixed with their sections if numbering restarts in each section."""
    ids = [" ".join(parser.row["question"].split()) for parser in parsers]
    if all(re.fullmatch(r"\d+\.0", id_) for id_ in ids):  # some programs save integers in this form
        ids = [id_.removesuffix(".0") for id_ in ids]
    if len(set(map(normalize_label, ids))) < len(ids):
        section = ""
        for index, parser in enumerate(parsers):
            section = re.sub(r"(?i)^(section|part)\W+", "", parser.row["section"]).rstrip(".") or section
            if section and ids[index]:
                ids[index] = f"{section}.{ids[index]}"
    first_rows: dict[tuple[str, ...], int] = {}
    for id_, parser in zip(ids, parsers, strict=True):
        if not id_:
            parser.add_problem("question", Message("key.id_missing"))
        elif len(id_) > _MAX_ID_LENGTH:
            parser.add_problem("question", Message("key.id_too_long"))
        elif (
            first_row := first_rows.setdefault(normalize_label(id_), parser.row.number)
        ) != parser.row.number:
            parser.add_problem("question", Message("key.id_duplicated", question=id_, row=first_row))
    return ids


def _parse_type(parser: KeyRowParser, nearby_answers: list[str]) -> QuestionType:
    row = parser.row
    if row["type"]:
        return parser.parse_cell("type", cells.parse_question_type, "manual")
    if row["points"] or row["any"]:
        return "text"
    if row["answer"] in PLACEHOLDER_DASHES:
        return "manual"
    return infer_question_type(row["answer"], row["prompt"], nearby_answers)


def _parse_question(
    parser: KeyRowParser, question_id: str, nearby_answers: list[str], require_answer: bool
) -> Question:
    question_type = _parse_type(parser, nearby_answers)
    if question_type == "choice" and is_true_false_answer(parser.row["answer"]):
        question_type = "true/false"
    marks = parser.parse_cell("marks", cells.parse_marks, float(MAX_MARKS))
    dropped = parser.parse_cell("dropped", lambda text: cells.parse_flag(text, "dropped"), False)

    problem_count = len(parser.problems)
    # A dropped question may have been dropped because its answer is invalid.
    handler = QUESTION_TYPES["manual" if dropped else question_type]
    answers: list[str] = []
    for column in ("answer", *EXTRA_ANSWER_COLUMNS):
        answers += parser.parse_cell(column, handler.parse_answers, [])
    rubric_items: tuple[RubricPoint, ...] = parser.parse_cell(
        "points", lambda text: cells.parse_points(text, marks), ()
    )
    points = tuple(item for item in rubric_items if (item.marks or 0) >= 0)
    deductions = tuple(item for item in rubric_items if item not in points)
    has_reference = answers or (points and question_type == "text")
    needs_reference = handler.score_answers and (points or (require_answer and parser.row["type"]))
    if needs_reference and not has_reference and len(parser.problems) == problem_count:
        parser.add_problem("answer", Message("key.answer_missing"))

    required_point_count = parser.parse_cell("any", cells.parse_count, 0)
    if required_point_count and not points and answers:
        items = re.sub(r",\s", ";", answers[0])
        points = parser.parse_cell("answer", lambda _: cells.parse_points(items, marks), ())
    _validate_points(parser, points, required_point_count, marks)

    tolerance, is_tolerance_relative = parser.parse_cell("tolerance", cells.parse_tolerance, (0.0, False))
    step = parser.parse_cell("step", lambda text: cells.parse_marks(text) if text else 0, 0.0)
    negative = parser.parse_cell("negative", lambda text: cells.parse_deduction(text, marks), 0.0)
    if negative and question_type in ("text", "manual"):
        parser.add_problem("negative", Message("sets.deduction_needs_exact_type"))
    return Question(
        id=question_id,
        type=question_type,
        marks=marks,
        answers=tuple(dict.fromkeys(answers)),
        dropped=dropped,
        step=step or cells.get_default_step(marks, (*points, *deductions)),
        points=points,
        deductions=deductions,
        required_point_count=required_point_count,
        tolerance=tolerance,
        is_tolerance_relative=is_tolerance_relative,
        strict_spelling=parser.parse_cell(
            "spelling", lambda text: cells.parse_flag(text, "strict", "lenient"), False
        ),
        form=parser.parse_cell("form", cells.parse_required_form, "") if question_type == "math" else "",
        prompt=parser.parse_cell("prompt", str, ""),
        group=parser.parse_cell("group", str, ""),
        best=parser.parse_cell("best", cells.parse_count, 0),
        negative=negative,
        outcomes=parser.parse_cell("outcome", cells.parse_outcomes, ()),
    )


def _reject_dates(questions: list[Question], parsers: list[KeyRowParser], problems: list[KeyProblem]) -> None:
    """Report each number that a spreadsheet turned into a date, in place of that cell's other problem."""
    for question, parser in zip(questions, parsers, strict=True):
        for column in ("answer", *EXTRA_ANSWER_COLUMNS) if question.expects_number else ():
            if cells.is_spreadsheet_date(text := parser.row[column]) and not question.dropped:
                problems[:] = [problem for problem in problems if problem[:2] != (parser.row.number, column)]
                parser.add_problem(column, Message("exact.date_in_key", cell=describe_cell(text)))


def _validate_points(
    parser: KeyRowParser, points: tuple[RubricPoint, ...], required_count: int, marks: float
) -> None:
    if required_count > len(points):
        message = Message("key.too_few_points", required_count=required_count, listed_count=len(points))
        parser.add_problem("any", message)
    point_marks = sum(point.marks or 0 for point in points)
    all_have_marks = all(point.marks for point in points)
    # `marks` is MAX_MARKS when its own cell is invalid, which is reported already.
    if points and all_have_marks and point_marks < marks - 1e-6 and marks < MAX_MARKS:
        message = Message("key.point_marks_too_low", point_marks=point_marks, question_marks=marks)
        parser.add_problem("points", message)
    if point_marks >= marks and not all_have_marks:
        parser.add_problem("points", Message("key.point_marks_exhausted"))


def _resolve_groups(questions: list[Question], parsers: list[KeyRowParser]) -> list[Question]:
    """Copy each group's name and `best`, which may be given in any of its rows, to all its questions."""
    indices_by_group: dict[str, list[int]] = {}
    for index, question in enumerate(questions):
        if question.group:
            indices_by_group.setdefault(" ".join(question.group.casefold().split()), []).append(index)
        elif question.best:
            parsers[index].add_problem("group", Message("key.group_missing"))
    resolved = list(questions)
    for indices in indices_by_group.values():
        group = questions[indices[0]].group
        source_index = next((index for index in indices if questions[index].best), indices[0])
        source, best = parsers[source_index], questions[source_index].best
        alternative_count = len(split_alternatives([questions[index] for index in indices]))
        if not best:
            source.add_problem("best", Message("key.best_missing", group=group))
        elif best > alternative_count:
            message = Message(
                "key.best_too_high", best=best, group=group, alternative_count=alternative_count
            )
            source.add_problem("best", message)
        for index in indices:
            if questions[index].best not in (0, best):
                message = Message("key.best_conflicts", row=source.row.number, best=best, group=group)
                parsers[index].add_problem("best", message)
            resolved[index] = replace(questions[index], group=group, best=best)
    return resolved


def _parse_exam_setting(parsers: list[KeyRowParser], column: str, parse_text: Callable[[str], T]) -> T | None:
    """Parse a value that applies to the whole exam and may be given in any row."""
    values = [
        (parser, value)
        for parser in parsers
        if parser.row[column] not in ("", *PLACEHOLDER_DASHES)
        and (value := parser.parse_cell(column, parse_text, None)) is not None
    ]
    if not values:
        return None
    first_parser, first_value = values[0]
    for parser, value in values:
        if value != first_value:
            parser.add_problem(column, Message("key.setting_conflicts", row=first_parser.row.number))
    return first_value
