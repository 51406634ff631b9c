"""Divide a document's lines into sections and numbered questions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from inkgrade.drafting.notation import words
from inkgrade.drafting.notation.instructions import Rules, find_answer_count, find_total, iter_scoped_clauses
from inkgrade.drafting.notation.labels import (
    ROMAN_NUMERALS,
    parse_number_label,
    parse_part_label,
    parse_section_name,
)
from inkgrade.drafting.notation.marks import NUMBER, PRODUCT, split_marks
from inkgrade.drafting.numbering import select_questions
from inkgrade.drafting.sources.document import SourceDocument, SourceLine
from inkgrade.drafting.table_lines import convert_table, find_column_roles
from inkgrade.errors import InkgradeError
from inkgrade.messages import Message

MAX_LINES = 20_000

_MAX_TITLE_LENGTH = 60
_INLINE_NUMBER = re.compile(r"(?<!\S)(?:Q\.?\s?)?(\d{1,3})\s?(?:[.)](?!\d)|[-–:ـ](?!\d))")
_COLUMN_HEADING = re.compile(
    r"(?i)(?:q\.?\s?no\.?|s\.?\s?no\.?|questions?|marks?|btl?|bl|rbt|cos?|pos?|level|[\s.])++"
)
_SCHEME_HEADING = re.compile(r"(?i)q\W{0,2}no\b[^\d?]{0,60}\smarks")
_TOTAL_LINE = re.compile(
    rf"(?i)^(?:Q?\W*)(?:grand )?(?:total|మొత్తం|ټول\w*)(?: marks| మార్కులు| نمرې)?\W*({NUMBER})\W*(?:marks\W*)?$"
)


@dataclass
class Item:
    """A numbered question with all its lines. The first one has no label."""

    number: int
    lines: list[SourceLine]
    is_alternative: bool = False  # "OR" precedes it
    follows_gap: bool = False  # the preceding number is missing
    numeral: str = ""  # the Roman numeral of a heading that is itself a question

    @property
    def label(self) -> str:
        return self.numeral or str(self.number)


@dataclass
class Section:
    name: str = ""
    parent_name: str = ""  # of the enclosing "Section A", for a heading such as "II. Fill in the blanks"
    heading: str = ""
    rules: Rules = field(default_factory=Rules)
    items: list[Item] = field(default_factory=list)
    lines: list[SourceLine] = field(default_factory=list)  # above the first item


@dataclass
class Outline:
    sections: list[Section]  # the first one holds the text above any heading
    scoped_rules: dict[str | range, Rules]  # by the section name or question numbers that they refer to
    is_titled_as_scheme: bool
    total: float | None


def build_outlines(document: SourceDocument) -> list[Outline]:
    """Return one outline, or two if an answer key follows the questions in the same document."""
    lines: list[SourceLine] = []
    column_roles: list[str] = []
    for block in document.blocks:
        lines += [block] if isinstance(block, SourceLine) else convert_table(block, column_roles)
    if len(lines) > MAX_LINES:
        raise InkgradeError(Message("drafting.too_many_lines", file_name=document.name, max_lines=MAX_LINES))
    lines = list(_remove_margin_columns(lines))
    has_question = False
    for index, line in enumerate(lines):
        if has_question and _is_answer_key_heading(line.text) and _restarts_numbering(lines[index + 1 :]):
            return [_build_outline(lines[:index], ""), _build_outline(lines[index:], "answers")]
        has_question |= parse_number_label(line.text) is not None
    return [_build_outline(lines, document.name)]


def _is_answer_key_heading(text: str) -> bool:
    is_short = len(text) <= _MAX_TITLE_LENGTH and len(text.split()) <= 5 and not text.endswith(".")
    is_marker = words.POINTS_MARKER.match(text) and text.endswith(":")
    is_labelled = parse_number_label(text) or parse_part_label(text) or words.ANSWER_MARKER.match(text)
    is_title = words.SCHEME_TITLE.search(text) and not re.search(r"(?i)\bkey (?!answers)\w|points", text)
    return bool(is_short and is_title) and not (is_marker or is_labelled or words.is_instruction(text))


def _restarts_numbering(lines: Sequence[SourceLine]) -> bool:
    return any((label := parse_number_label(line.text)) and label.number == 1 for line in lines[:8])


def _remove_margin_columns(lines: Sequence[SourceLine]) -> Iterator[SourceLine]:
    """Under a printed header such as "Marks CO BTL", keep only the marks of those columns."""
    roles: list[str] = []
    has_aligned_marks = any(re.search(rf"\t{NUMBER}$", line.text) for line in lines)
    for line in lines:
        if _COLUMN_HEADING.fullmatch(line.text) and (header := find_column_roles(line.text.split())):
            roles = [role for role in header if role in ("marks", "ignored")]
            continue
        if _SCHEME_HEADING.fullmatch(line.text) and not has_aligned_marks:
            roles = ["marks"]
        if roles and (
            match := re.search(
                rf"(?:(?:^|(?<![=+×-])\s)[A-Z]{{0,3}}[\d½][\d.,½]{{0,6}}M?){{{len(roles)}}}$", line.text
            )
        ):
            values = dict(zip(roles, match[0].split(), strict=True))
            marks = f" [{values['marks']}]" if "marks" in values else ""
            line = replace(line, text=line.text[: match.start()] + marks, is_wrapped=False)
        yield line


def _split_inline_answers(line: SourceLine) -> list[SourceLine]:
    """Split "1. B  2. C  3. A" into a line for each answer."""
    matches = list(_INLINE_NUMBER.finditer(line.text))
    numbers = [int(match[1]) for match in matches]
    if (
        len(matches) < 2
        or matches[0].start()
        or numbers != list(range(numbers[0], numbers[0] + len(numbers)))
    ):
        return [line]
    ends = [match.start() for match in matches[1:]]
    texts = [
        line.text[match.start() : end].strip(" \t,;،")
        for match, end in zip(matches, [*ends, None], strict=True)
    ]
    return [replace(line, text=text, is_wrapped=False) for text in texts]


def _find_headings(lines: Sequence[SourceLine]) -> dict[int, str]:
    """Return the name of the section that each heading starts, which may be empty, by line index."""
    headings = {}
    introductions = {}  # such as "Q2. Fill in the blanks" above numbered lines
    has_continued_numbering = has_number = False
    last_numeral = ""
    for index, line in enumerate(lines):
        text = line.text
        # A heading is followed by question numbers, whereas a question's own instruction has sub-parts.
        following = [other.text for other in lines[index + 1 : index + 5]]
        labelled = next(
            (other for other in following if parse_number_label(other) or parse_part_label(other)), ""
        )
        next_label = parse_number_label(labelled)
        number, part = parse_number_label(text), parse_part_label(text)
        name = parse_section_name(text)
        is_next_numeral = part is not None and part.name == _get_next_numeral(last_numeral)
        # Above the first number, or after an earlier numeral's section, it starts a section.
        starts_section = is_next_numeral and (
            not has_number or (last_numeral and not _continues_roman_list(lines, index))
        )
        has_number |= number is not None and bool(number.style)
        is_question_part = text[:4].lower() == "part" and (text[4:].strip(" (")[:1].islower())
        if name and not is_question_part:
            headings[index] = name
        elif part and starts_section:
            headings[index] = last_numeral = part.name
        elif not next_label or words.ANSWER_MARKER.match(text) or words.BULLET.match(text):
            continue
        elif number and number.style == "Q" != next_label.style:
            if words.is_instruction(number.rest):
                introductions[index] = str(number.number)
                has_continued_numbering |= next_label.number > 1
        elif number:
            is_introduction = words.is_instruction(number.rest) and not words.RULE_SENTENCE.match(number.rest)
            if (
                is_introduction
                and next_label.number == 1
                and labelled == following[0]
                and not _is_option_line(labelled)
            ):
                headings[index] = str(number.number)
        elif part:
            is_roman = part.name.isupper() and part.get_index("roman") is not None
            is_title = not _continues_roman_list(lines, index)
            is_lettered = part.name.isupper() or not part.name.isascii()
            if (is_lettered and _is_section_instruction(part.rest)) or (is_roman and is_title):
                headings[index] = part.name
                last_numeral = part.name if is_roman else last_numeral
        elif (
            _is_section_instruction(text)
            and index - 1 not in headings
            and not _follows_bare_label(lines, index)
        ):
            headings[index] = ""
    # Where the numbers below each introduction restart, they are its sub-parts instead.
    return headings | introductions if has_continued_numbering else headings


def _get_next_numeral(numeral: str) -> str:
    index = ROMAN_NUMERALS.index(numeral.lower()) + 1 if numeral else 0
    return ROMAN_NUMERALS[index].upper() if index < len(ROMAN_NUMERALS) else ""


def _is_option_line(text: str) -> bool:
    return len(_split_inline_answers(SourceLine(text))) > 2


def _continues_roman_list(lines: Sequence[SourceLine], index: int) -> bool:
    """Whether a neighbouring line has a Roman numeral too, as the statements within a question do."""
    neighbours = (
        parse_part_label(line.text)
        for line in [*lines[max(0, index - 1) : index], *lines[index + 1 : index + 2]]
    )
    return any(
        label and label.name.isupper() and label.get_index("roman") is not None for label in neighbours
    )


def _follows_bare_label(lines: Sequence[SourceLine], index: int) -> bool:
    label = parse_number_label(lines[index - 1].text) if index else None
    return label is not None and (not split_marks(label.rest)[0] or lines[index - 1].is_wrapped)


def _is_section_instruction(text: str) -> bool:
    if "?" in text or len(text) > 200:
        return False
    product = PRODUCT.search(text)
    has_formula = product and product["total"] and split_marks(text)[1] and not words.is_question_like(text)
    has_range = any(isinstance(scope, range) for scope, _ in iter_scoped_clauses(text))
    return words.is_instruction(text) or bool(
        words.MATCH_INSTRUCTION.search(text) or has_formula or has_range
    )


def _build_outline(lines: list[SourceLine], name: str) -> Outline:
    first_label = next((index for index, line in enumerate(lines) if parse_number_label(line.text)), 0)
    titles = [line.text for line in lines[:first_label] if not words.is_question_like(line.text)]
    titles = [text for text in titles if not words.RULE_SENTENCE.search(text) and not text.endswith(".")]
    is_scheme = any(words.SCHEME_TITLE.search(text) for text in [name.replace("_", " "), *titles[:6]])
    if is_scheme or not any(words.is_question_like(line.text) for line in lines):
        lines = [piece for line in lines for piece in _split_inline_answers(line)]
    headings = _find_headings(lines)
    labels = select_questions(lines, headings)
    outline = Outline([Section()], defaultdict(Rules), is_scheme, None)
    item: Item | None = None
    previous_number = 0
    for index, line in enumerate(lines):
        section = outline.sections[-1]
        if index in headings:
            is_top_level = parse_section_name(line.text) is not None
            parent_name = headings[index] if is_top_level else section.parent_name
            outline.sections.append(Section(headings[index] or section.name, parent_name))
            item = None
        if label := labels.get(index):
            follows_or = bool(item and words.OR_LINE.match(item.lines[-1].text))
            if item and follows_or:
                item.lines.pop()
            text = f"Ans: {label.rest}" if label.is_answer else label.rest
            item = Item(
                label.number, [replace(line, text=text)], follows_or, label.number > previous_number + 1
            )
            section.items.append(item)
            previous_number = label.number
        elif total := _TOTAL_LINE.match(line.text) and find_total(
            f"total marks {_get_last_number(line.text)}"
        ):
            if not previous_number or (index >= len(lines) - 2 and not outline.total and line.text[0] != "["):
                outline.total = total
        elif item and words.GENERAL_NOTES_HEADING.match(line.text):
            item = Item(0, [line])  # collects the notes, and belongs to no section
        elif item:
            if not words.CLOSING_LINE.match(line.text):
                item.lines.append(_remove_repeated_number(line, item))
        else:
            outline.sections[-1].lines.append(line)
            _read_instruction(outline, line.text, is_preamble=not previous_number)
    for section in outline.sections:
        _convert_heading_to_question(section)
        for item in section.items:
            _relabel_numbered_parts(item)
    return outline


def _convert_heading_to_question(section: Section) -> None:
    """A heading such as "III. Write about your school" with no numbered lines below it is a question."""
    label = parse_part_label(section.lines[0].text) if section.lines and not section.items else None
    if label and label.name == section.name and label.get_index("roman") is not None:
        lines = [replace(section.lines[0], text=label.rest), *section.lines[1:]]
        if not words.RULE_SENTENCE.search(label.rest):
            section.items, section.rules = [Item(0, lines, numeral=label.name)], Rules()


def _relabel_numbered_parts(item: Item) -> None:
    """Write the numbers 1, 2 below an instruction as the sub-part labels ".1", ".2"."""
    stem = item.lines[0].text
    if not (words.is_instruction(stem) or words.PART_STEM.search(stem)) or words.MATCH_INSTRUCTION.search(
        stem
    ):
        return
    numbered = [
        (index, label)
        for index, line in enumerate(item.lines)
        if index and (label := parse_number_label(line.text)) and label.style
    ]
    if numbered and any(words.ANSWER_MARKER.match(line.text) for line in item.lines[: numbered[0][0]]):
        return
    is_run = [label.number for _, label in numbered] == list(range(1, len(numbered) + 1))
    is_option_list = words.CHOICE_INSTRUCTION.search(stem) and len(numbered) == len(item.lines) - 1
    if len(numbered) > 1 and is_run and not is_option_list:
        for index, label in numbered:
            item.lines[index] = replace(item.lines[index], text=f".{label.number} {label.rest}")


def _get_last_number(text: str) -> str:
    return str(re.findall(NUMBER, text)[-1])


def _remove_repeated_number(line: SourceLine, item: Item) -> SourceLine:
    """Reduce "5 (b) ..." to "(b) ...", and "Ans 5. ..." to "Ans: ..."."""
    label = parse_number_label(line.text)
    if label is None or label.number != item.number:
        return line
    if label.is_answer and label.rest:
        return replace(line, text=f"Ans: {label.rest}")
    is_repeat = parse_part_label(label.rest) or words.OR_LINE.match(item.lines[-1].text) or label.style == "Q"
    return replace(line, text=label.rest) if is_repeat and not label.is_answer else line


def _read_instruction(outline: Outline, text: str, is_preamble: bool) -> None:
    section = outline.sections[-1]
    is_title_block = is_preamble and not section.name
    if is_title_block and (total := find_total(text)):
        outline.total = outline.total or total
    section.heading = f"{section.heading} {text}"[-1000:]
    for scope, clause in iter_scoped_clauses(text):
        if scope is not None:
            outline.scoped_rules[scope].read_text(clause)
        elif not (is_title_block and find_total(clause)) or find_answer_count(clause):
            section.rules.read_text(clause)
