"""Turn one document into a flat list of questions, applying its sections' marks and choices."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from inkgrade.drafting.content import build_question, has_unmarked_answer, join_paragraphs
from inkgrade.drafting.notation import words
from inkgrade.drafting.notation.instructions import Rules, find_answer_count
from inkgrade.drafting.notation.marks import Marks
from inkgrade.drafting.outline import Item, Outline, Section
from inkgrade.drafting.parts import Part, parse_question
from inkgrade.drafting.question import DraftQuestion, Paper
from inkgrade.errors import InkgradeError
from inkgrade.marking.key import MAX_QUESTIONS
from inkgrade.messages import Message

_MIN_PAPER_QUESTION_FRACTION = 0.2  # with fewer lines that ask something, a document lists only answers


@dataclass
class _Node:
    """A question or sub-part. Only a leaf has `question`."""

    label: str
    marks: Marks | None
    is_alternative: bool
    question: DraftQuestion | None = None
    children: list["_Node"] = field(default_factory=list)
    answer_count: int | None = None

    def iter_questions(self) -> Iterator[DraftQuestion]:
        if self.question:
            yield self.question
        for child in self.children:
            yield from child.iter_questions()


def build_paper(outline: Outline) -> Paper:
    sections = [section for section in outline.sections if section.items]
    items = [item for section in sections for item in section.items]
    if len(items) > MAX_QUESTIONS:
        raise InkgradeError(Message("drafting.too_many_questions", max_count=MAX_QUESTIONS))
    is_answer_only = _lists_only_answers(outline, items)
    parts = [
        [parse_question(item.lines, _get_type(section) == "choice", is_answer_only) for item in section.items]
        for section in sections
    ]
    top_parts = [part for section_parts in parts for part in section_parts]
    has_answers = outline.is_titled_as_scheme or is_answer_only
    has_answers |= sum(map(has_unmarked_answer, top_parts)) > 0.7 * len(top_parts) > 1
    restarts = len({item.label for item in items}) < len(items)
    paper = Paper([], outline.total, has_answers)
    section_totals = []
    for section, name, section_parts in zip(sections, _name_sections(sections), parts, strict=True):
        nodes = [
            _build_node(item.label, part, "", has_answers)
            for item, part in zip(section.items, section_parts, strict=True)
        ]
        for item, node in zip(section.items, nodes, strict=True):
            node.is_alternative = item.is_alternative
            for question in node.iter_questions():
                question.section = name if restarts and not item.numeral else ""
                question.question_type = question.question_type or _get_type(section)
            if item.follows_gap and item is not items[0]:
                next(node.iter_questions()).doubts["question"] = Message("drafting.number_skipped")
        section_totals.append(_apply_section_rules(outline, section, nodes))
        paper.questions += [question for node in nodes for question in node.iter_questions()]
    if paper.total is None and section_totals and all(section_totals):
        paper.total = sum(filter(None, section_totals))
    return paper


def _lists_only_answers(outline: Outline, items: Sequence[Item]) -> bool:
    texts = [" ".join(line.text for line in item.lines[:4]) for item in items]
    if sum(map(words.is_question_like, texts)) >= _MIN_PAPER_QUESTION_FRACTION * len(items):
        return False
    has_prompts = any(
        words.ANSWER_MARKER.match(line.text)
        for item in items
        if item.lines[0].text
        for line in item.lines[1:]
    )
    has_instructions = any(words.is_instruction(section.heading) for section in outline.sections)
    has_options = any(parse_question(item.lines, False, False).options for item in items)
    has_marks = any(paragraph.marks for item in items for paragraph in join_paragraphs(item.lines))
    return not has_prompts and (
        outline.is_titled_as_scheme or not (has_instructions or has_options or has_marks)
    )


def _get_type(section: Section) -> str:
    if words.TRUE_FALSE_INSTRUCTION.search(section.heading):
        return "true/false"
    # Each numbered line under "Match the following" is answered with a letter.
    is_matching = words.MATCH_INSTRUCTION.search(re.sub(r"^\s*\S{1,4}[.)]\s*|^\s+", "", section.heading))
    return "choice" if is_matching or words.CHOICE_INSTRUCTION.search(section.heading) else ""


def _name_sections(sections: Sequence[Section]) -> list[str]:
    """Return a name for each section. One that continues the numbering of an unnamed one shares its name."""
    names: list[str] = []
    for index, section in enumerate(sections):
        continues = index and section.items[0].number > sections[index - 1].items[-1].number
        name = section.name
        if continues and name in ("", sections[index - 1].name):
            name = names[-1]
        elif not name or name in names:
            name = f"{section.parent_name}.{name}" if name != section.parent_name != "" else ""
        names.append(name if name and (continues or name not in names) else str(index + 1))
    return names


def _build_node(label: str, part: Part, stem: str, has_answers: bool) -> _Node:
    if not part.children:
        question, marks = build_question(label, part, has_answers)
        if stem and question.prompt and not words.is_question_like(question.prompt):
            question.prompt = f"{stem} {question.prompt}"
        if part.options:
            question.question_type = "choice"
        elif words.TRUE_FALSE_INSTRUCTION.search(question.prompt):
            question.question_type = "true/false"
        return _Node(label, marks, part.is_alternative, question)
    paragraphs = join_paragraphs(part.lines)
    text = " ".join(" ".join(paragraph.text for paragraph in paragraphs).split())
    node = _Node(
        label,
        next((paragraph.marks for paragraph in paragraphs if paragraph.marks), None),
        part.is_alternative,
    )
    node.answer_count = find_answer_count(f"{text} questions")
    stem = stem if words.is_instruction(text) else text or stem
    for child in part.children:
        child_label = label + (child.name if child.name.startswith(".") else f"({child.name})")
        node.children.append(_build_node(child_label, child, stem, has_answers))
    for question in node.iter_questions() if words.TRUE_FALSE_INSTRUCTION.search(text) else ():
        question.question_type = "true/false"
    *others, last = node.children
    is_total_at_end = last.marks and not node.marks and not any(child.marks for child in others)
    if is_total_at_end and not last.is_alternative:
        node.marks, last.marks = last.marks, None
    return node


def _apply_section_rules(outline: Outline, section: Section, nodes: list[_Node]) -> float | None:
    """Give marks and groups to `nodes`, and return the section's stated total."""
    first_index = next(index for index, other in enumerate(outline.sections) if other.items)
    general = [other.rules for other in outline.sections[: first_index + 1] if not other.name]
    siblings = [other for other in outline.sections if other.parent_name == section.parent_name != ""]
    inherited = [other.rules for other in siblings if not other.items]
    scoped = [outline.scoped_rules.get(name) for name in (section.name, section.parent_name)]
    layers = [section.rules, *filter(None, scoped), *inherited, *general]
    # A total or a count that is stated for several sections together does not apply to one of them.
    own_layers = [section.rules]
    if section.name != section.parent_name and scoped[0]:
        own_layers.append(scoped[0])
    if sum(bool(other.items) for other in siblings) == 1:
        own_layers += [*filter(None, scoped), *inherited]
    if sum(bool(other.items) for other in outline.sections) == 1:
        own_layers += general
    rules = Rules(
        next((layer.marks_each for layer in own_layers if layer.marks_each), None),
        next((layer.factors for layer in own_layers if layer.factors), ()),
        next((layer.total for layer in own_layers if layer.total), None),
        next((layer.answer_count for layer in own_layers if layer.answer_count), None),
    )
    if not (rules.marks_each or rules.factors or rules.total):
        rules.marks_each = next((layer.marks_each for layer in layers if layer.marks_each), None)
    ranges = [
        scope
        for scope, found in outline.scoped_rules.items()
        if isinstance(scope, range) and found != Rules()
    ]

    def find_range(node: _Node) -> range | None:
        return next((scope for scope in ranges if node.label.isdecimal() and int(node.label) in scope), None)

    runs = [(scope, list(run)) for scope, run in groupby(nodes, find_range)]
    for scope, run in runs:
        run_rules = outline.scoped_rules[scope] if scope else rules
        if scope and len(runs) == 1:
            run_rules.answer_count = run_rules.answer_count or rules.answer_count
        _distribute_marks(run, run_rules, True)
    return rules.total


def _distribute_marks(nodes: list[_Node], rules: Rules, is_total_stated: bool) -> None:
    """Apply `rules` to the sibling `nodes`, and then each node's marks to its sub-parts."""
    slots: list[list[_Node]] = []  # each holds one node, or several joined by "OR"
    for node in nodes:
        if node.is_alternative and slots:
            slots[-1].append(node)
        else:
            slots.append([node])
    each, answer_count = rules.resolve_factors(len(slots))
    answer_count = min(answer_count or len(slots), len(slots))
    stated = [next((node.marks for node in slot if node.marks), None) for slot in slots]
    is_each_stated = is_total_stated
    if each is None and rules.total and (unknown_count := answer_count - sum(map(bool, stated))) > 0:
        remainder = rules.total - sum(marks.total for marks in stated if marks)
        each = round(remainder / unknown_count, 2) if remainder > 0 else None
        is_each_stated &= unknown_count == 1 or bool(rules.answer_count)
    for slot, slot_marks in zip(slots, stated, strict=True):
        for node in slot:
            marks = node.marks or slot_marks or (Marks(each) if each else None)
            _assign_marks(node, marks, is_each_stated or slot_marks is not None)
        if len(slot) > 1:
            _assign_group(slot, 1)
    if answer_count < len(slots):
        _assign_group(nodes, answer_count)
        if not rules.answer_count:
            next(nodes[0].iter_questions()).doubts["best"] = Message("drafting.choice_inferred")


def _assign_marks(node: _Node, marks: Marks | None, is_stated: bool) -> None:
    if node.question:
        node.question.marks, node.question.are_marks_stated = marks.total if marks else None, is_stated
        return
    rules = Rules(answer_count=node.answer_count)
    if marks and len(marks.parts) == len(node.children):
        for child, value in zip(node.children, marks.parts, strict=True):
            child.marks = child.marks or Marks(value)
    elif marks and marks.is_each:
        rules.marks_each = marks.total
    elif marks:
        rules.factors, rules.total = marks.factors, marks.total
    _distribute_marks(node.children, rules, is_stated)


def _assign_group(nodes: Sequence[_Node], best: int) -> None:
    questions = [question for node in nodes for question in node.iter_questions()]
    if any(question.group for question in questions):
        # A key has one level of choice. The inner one is kept.
        questions[0].doubts["group"] = Message("drafting.nested_choice", best=best)
        return
    for question in questions:
        question.group, question.best = f"Q{questions[0].id} to Q{questions[-1].id}", best
