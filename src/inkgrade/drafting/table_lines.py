"""Rewrite a table of questions or answers as the lines that a paper without tables would have."""

import re
from collections.abc import Iterator, Sequence

from inkgrade.drafting.notation.labels import parse_number_label, parse_part_label
from inkgrade.drafting.notation.marks import NUMBER, parse_marks
from inkgrade.drafting.notation.words import OR_LINE
from inkgrade.drafting.sources.document import SourceLine, SourceTable, split_lines

_HEADING_PATTERNS = {
    "ignored": r"^(?:cos?|pos?|btl?|bl|rbt|level|unit|type|remarks?)$|bloom|outcome",
    "part": r"^(?:sub|part)",
    "marks": r"^(?!.*(?:scheme|point|answer)).*(?:marks?\b|^m$|score|మార్కు|نمر)",
    "answer": r"answer|^ans|^key|solution|point|scheme|option|జవాబు|సమాధాన|ځواب|جواب",
    "number": r"\b(?:no|number|sno|qno)\b|^(?:q|qn|#|sl)$|సంఖ్య|సం$|شم[ېی]ره|[ګگ]ڼه",
    "prompt": r"question|prompt|ప్రశ్న|پوښتن|سوال",
}
_MAX_HEADING_LENGTH = 45
_MAX_LABEL_LENGTH = 12


def convert_table(table: SourceTable, previous_roles: list[str]) -> list[SourceLine]:
    """`previous_roles` holds the columns of the last header, which a table without one may continue."""
    rows = [row for row in table.rows if any(map(str.strip, row))]
    texts = _convert_answer_grid(rows) or _convert_rows(rows, previous_roles)
    return [line for text in texts for line in split_lines(text)]


def find_column_roles(cells: Sequence[str]) -> list[str]:
    """Return the role of each column if `cells` is a header, and otherwise nothing."""
    if any(len(cell) > _MAX_HEADING_LENGTH or re.search(r"[\d?:]", cell) for cell in cells):
        return []
    headings = [re.sub(r"[\s._]+", " ", cell).strip().casefold() for cell in cells]
    roles = [
        next((role for role, pattern in _HEADING_PATTERNS.items() if re.search(pattern, heading)), "")
        for heading in headings
    ]
    if sum(map(bool, roles)) < 2:
        return []
    # A heading that spans several columns is followed by empty ones.
    for index in range(1, len(roles)):
        if not headings[index] and roles[index - 1] in ("number", "prompt", "answer"):
            roles[index] = "part" if roles[index - 1] == "number" else roles[index - 1]
    return roles


def _is_label(cell: str) -> bool:
    label = parse_number_label(cell.strip())
    return label is not None and len(cell) <= _MAX_LABEL_LENGTH and len(label.rest) <= 7


def _convert_answer_grid(rows: Sequence[Sequence[str]]) -> list[str]:
    """Convert rows of question numbers that alternate with rows of their answers."""
    texts: list[str] = []
    for numbers, answers in zip(rows[::2], rows[1::2], strict=False):
        pairs = [(number, answer) for number, answer in zip(numbers, answers, strict=False) if number.strip()]
        values = [
            label.number
            for number, _ in pairs
            if _is_label(number) and (label := parse_number_label(number.strip()))
        ]
        is_consecutive = values == list(range(values[0], values[0] + len(values))) if values else False
        if not is_consecutive or len(values) < max(len(pairs) - 1, 1 if texts else 3):
            return []
        texts += [
            f"Q{value}.\nAns: {answer}"
            for value, (_, answer) in zip(values, pairs[-len(values) :], strict=True)
        ]
    return texts


def _convert_rows(rows: Sequence[Sequence[str]], roles: list[str]) -> list[str]:
    texts: list[str] = []
    side_texts: dict[int, list[str]] = {}  # of further number and answer columns beside the first pair
    if rows and (len(rows[0]) != len(roles) or not _is_label(rows[0][0])):
        roles.clear()
    for row in rows:
        if header_roles := find_column_roles(row):
            roles[:] = header_roles
        elif not roles or (sum(map(bool, row)) == 1 and (row[0] or OR_LINE.match("".join(row)))):
            texts.append(_join_cells(row))
        else:
            starts = list(range(0, len(roles), _find_period(roles)))
            for start, end in zip(starts, [*starts[1:], None], strict=True):
                target = side_texts.setdefault(start, []) if start else texts
                target += _iter_row_lines(row[start:end], roles[start:end])
    return texts + [text for column in side_texts.values() for text in column]


def _find_period(roles: list[str]) -> int:
    """Return the number of columns after which the header repeats, as in "No, Answer, No, Answer"."""
    return next(width for width in range(2, len(roles) + 1) if roles == roles[:width] * (len(roles) // width))


def _format_part(cell: str) -> str:
    return f"({cell})" if parse_part_label(f"({cell})") == (cell, "") else cell


def _join_cells(row: Sequence[str]) -> str:
    """Join the cells of a row without a header. A last cell with only a number holds the marks."""
    cells = [cell.strip() for cell in row if cell.strip()]
    if len(cells) > 1 and (_is_label(cells[0]) or parse_part_label(f"{cells[0]}\t")):
        if len(cells) > 2 and re.fullmatch(rf"[(\[]?{NUMBER}\s?M?[)\]]?", cells[-1]):
            first_line, separator, remainder = cells[-2].partition("\n")
            cells[-2:] = [f"{first_line}\t{cells[-1]}{separator}{remainder}"]
        elif len(cells) == 2:
            return f"{cells[0].rstrip('.')}. {cells[1]}" if cells[0][-1].isalnum() else " ".join(cells)
    return "\t".join(cells)


def _iter_row_lines(row: Sequence[str], roles: Sequence[str]) -> Iterator[str]:
    cells: dict[str, str] = {}
    for index, (role, cell) in enumerate(zip(roles, map(str.strip, row), strict=False)):
        if role in ("prompt", "") and "number" not in (*roles, *cells) and _is_label(cell):
            role = "number"
        elif (
            role in ("", "prompt")
            and index < 2
            and "number" in roles
            and parse_part_label(f"{cell}\t")
            and len(cell) < 5
        ):
            role = "part"
        if cell:
            cells[role] = f"{cells[role]}\n{cell}" if role in cells else cell
    number, prompt, answer = (cells.get(role, "") for role in ("number", "prompt", "answer"))
    label = parse_number_label(number)
    prefix = f"Q{label.number}. {label.rest}" if label else _format_part(number)
    prefix = f"{prefix} {_format_part(cells.get('part', ''))}".strip()
    mark_cells = re.sub(r"(?<=\d),(?=\d{1,2}\b)", ".", cells.get("marks", "")).splitlines()
    marks = [value.total for value in map(parse_marks, mark_cells) if value]
    body = (answer or prompt).splitlines()
    if len(marks) > 1 and len(marks) == len(body):  # one mark beside each line
        annotated = "\n".join(f"{line} [{value:g} marks]" for line, value in zip(body, marks, strict=True))
        prompt, answer, marks = (prompt, annotated, []) if answer else (annotated, "", [])
    suffix = f" [{sum(marks):g} marks]" if marks else ""
    if len(mark_cells) == 1 and marks and re.search(r"[+x×]", mark_cells[0]):
        suffix = f" [{mark_cells[0].strip('()[]')}]"
    if not prompt and len(body) == 1 and not parse_part_label(answer) and "prompt" not in roles:
        # The marks may be those of one value point, with further points in the rows below.
        yield f"{prefix}\nAns: {answer}{suffix}"
        return
    first_line, _, remainder = prompt.partition("\n")
    if prefix or prompt:
        yield f"{prefix} {first_line}{suffix}\n{remainder}"
        suffix = ""
    if answer:
        yield f"Ans: {answer}{suffix}"
