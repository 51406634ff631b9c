"""Split a student's working into steps, and find the first false one."""

import cmath
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from inkgrade.marking.algebra.equivalence import (
    are_expressions_equivalent,
    are_relations_equivalent,
    solve_equation,
)
from inkgrade.marking.algebra.evaluation import evaluate_node
from inkgrade.marking.algebra.notation import normalize_notation
from inkgrade.marking.algebra.parser import FormulaError, Node, Relation, parse_relation

MAX_STEP_COUNT = 60

_PI_TOLERANCE = 1e-3  # relative; it admits 22/7 and 3.14
_CONNECTIVES = (
    r"so|then|therefore|hence|thus|given|let|now|solution|sol|answer|ans|we (?:get|have)|i\.e\."
    "|కాబట్టి|కనుక|కావున|సాధన|జవాబు|సమాధానం|نو|ځواب|حل"
)
_STEP_SEPARATOR = re.compile(rf"[\n;⇒⟹→∴]|(?<![^\s,])(?:{_CONNECTIVES})(?![^\s:,.])[:,.]?(?:-\s)?", re.I)
# A comma between digits may be a decimal comma or a thousands separator.
_ITEM_SEPARATOR = re.compile(r",(?!\d{3}\b)|\s\(?(?:or|and|లేదా|మరియు|یا|او)\)?\s", re.I)
_NAME_LABEL = re.compile(r"^[^\d=<>≤≥≠+*/^()-]{4,}(?==)")  # "Area of the circle ="


class Step(NamedTuple):
    text: str
    items: tuple[Relation, ...]  # several for "x = 2 or x = 3"; none if `text` is not a formula
    is_continuation: bool = False  # it starts with "=", and its first side repeats the step before


def parse_working(text: str) -> list[Step]:
    """Return the steps of `text` in order. Past MAX_STEP_COUNT, all of it is one unread step."""
    lines = [
        line for part in _STEP_SEPARATOR.split(normalize_notation(text)) if (line := part.strip(" \t\r,"))
    ]
    if len(lines) > MAX_STEP_COUNT:
        return [Step(text, ())]
    steps: list[Step] = []
    for line in filter(lambda line: line != ".", lines):
        try:
            steps += _parse_line(line, steps[-1].items if steps else ())
        except FormulaError:
            steps.append(Step(line, ()))
    return steps if len(steps) <= MAX_STEP_COUNT else [Step(text, ())]


def find_false_step(steps: Sequence[Step], *, has_identities: bool = False) -> Step | None:
    """Return the first step that is false or contradicts the step before. A substitution is not checked.

    With `has_identities`, the task is to transform an expression, so each "=" joins equivalent expressions.
    """
    previous_by_variables: dict[frozenset[str], Step] = {}
    for step in filter(lambda step: step.items, steps):
        variables = frozenset().union(*(item.variables for item in step.items))
        previous = previous_by_variables.get(variables)
        try:
            if not all(_is_chain_true(item, has_identities) for item in step.items) or (
                previous and variables and not step.is_continuation and not _follows_from(previous, step)
            ):
                return step
        except FormulaError:  # a division by zero, for example
            return step
        previous_by_variables[variables] = step
    return None


def _parse_line(line: str, previous_items: tuple[Relation, ...]) -> list[Step]:
    is_continuation = line.startswith("=") and len(previous_items) == 1
    steps: list[Step] = []
    parts = _ITEM_SEPARATOR.split(line.removeprefix("="))
    if len(parts) > MAX_STEP_COUNT:
        raise FormulaError(f"The line has more than {MAX_STEP_COUNT} items.")
    for part in filter(None, map(str.strip, parts)):
        items = tuple(map(_parse_item, _expand_plus_minus(part)))
        if is_continuation and not steps:
            head, last = previous_items[0].sides[:1], previous_items[0].sides[1:][-1:]
            operators = ("=",) * len(head + last)
            items = tuple(
                item._replace(sides=head + last + item.sides, operators=operators + item.operators)
                for item in items
            )
            steps.append(Step(f"= {part}", items, True))
        elif steps and _are_alternatives(steps[-1].items[-1], items[0], line):
            steps[-1] = Step(f"{steps[-1].text}, {part}", steps[-1].items + items)
        else:
            steps.append(Step(part, items))
    return steps


def _parse_item(text: str) -> Relation:
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    try:
        return parse_relation(text)
    except FormulaError:
        label = _NAME_LABEL.match(text)
        if not label or re.search(r"(?i)\b(not|no|wrong)\b|కాదు|తప్పు|\bنه\b", label[0]):
            raise
    relation = parse_relation(text[label.end() + 1 :])
    name = Node("symbol", text=label[0].strip().casefold())
    return relation._replace(sides=(name, *relation.sides), operators=("=", *relation.operators))


def _expand_plus_minus(text: str) -> list[str]:
    return [text.replace("±", sign) for sign in "+-"] if "±" in text else [text]


def _are_alternatives(first: Relation, second: Relation, line: str) -> bool:
    """Whether two items of `line` state values side by side, as opposed to one following from the other."""

    def is_value(item: Relation) -> bool:
        return not item.operators or (item.sides[0].kind == "symbol" and not item.sides[-1].variables)

    has_disjunction = bool(re.search(r"(?i)\s\(?(or|లేదా|یا)\)?\s", line))
    return (is_value(first) and is_value(second)) or (has_disjunction and first.variables == second.variables)


def _is_chain_true(relation: Relation, has_identities: bool) -> bool:
    for index, (operator, (left, right)) in enumerate(
        zip(relation.operators, pairwise(relation.sides), strict=True)
    ):
        if not left.variables and not right.variables:
            if not _is_comparison_true(left, operator, right):
                return False
            continue
        # The first "=" of an equation states a condition, and each later one a transformation.
        is_identity = operator == "=" and left.variables == right.variables and (index or has_identities)
        if is_identity and are_expressions_equivalent(left, right) is False:
            return False
    return True


def _is_comparison_true(left: Node, operator: str, right: Node) -> bool:
    first, second = evaluate_node(left, {}), evaluate_node(right, {})
    if operator == "=":
        return is_rounding_of(first, second, right, left)
    difference = (first - second).real
    outcomes = {"<": difference < 0, ">": difference > 0, "≤": difference <= 0, "≥": difference >= 0}
    return outcomes.get(operator, difference != 0)


def is_rounding_of(exact: complex, value: complex, written: Node, source: Node) -> bool:
    """Whether `value` equals `exact` to the decimal places of `written`, allowing for an approximate π."""
    nodes = list(written.walk_nodes())
    places = [
        len(node.text.partition(".")[2]) for node in nodes if node.kind == "number" and "." in node.text
    ]
    has_pi = any(node.text == "π" for node in source.walk_nodes())
    margin = 0.999 * 10.0 ** -max(places) if places else 1e-12
    return cmath.isclose(exact, value, rel_tol=_PI_TOLERANCE if has_pi else 1e-9, abs_tol=margin)


def _follows_from(previous: Step, step: Step) -> bool:
    """Compare two steps in the same variables. Equations in several variables may be independent."""
    before, after = previous.items[0], step.items[0]
    if not before.operators and not after.operators:
        return are_expressions_equivalent(before.sides[0], after.sides[0]) is not False
    if len(before.variables) != 1:
        return True
    if not before.is_equality or not after.is_equality:
        is_linear = not any(
            node.kind == "power" for side in before.sides + after.sides for node in side.walk_nodes()
        )
        is_comparable = is_linear and not (before.is_equality or after.is_equality)
        return not is_comparable or are_relations_equivalent(before, after) is not False
    old_roots, new_roots = _find_roots(previous), _find_roots(step)
    if not old_roots or not new_roots:
        return True

    def contains_roots(roots: list[tuple[complex, Node]], others: list[tuple[complex, Node]]) -> bool:
        return all(
            any(
                is_rounding_of(root, other, written, source) or is_rounding_of(other, root, source, written)
                for root, source in roots
            )
            for other, written in others
        )

    # Squaring adds roots, and a root that does not fit the problem may be discarded.
    return contains_roots(old_roots, new_roots) or contains_roots(new_roots, old_roots)


def _find_roots(step: Step) -> list[tuple[complex, Node]]:
    """Return each root with the side that states it, or nothing if an item of `step` cannot be solved."""
    roots: list[tuple[complex, Node]] = []
    for item in step.items:
        left, right = item.sides[0], item.sides[-1]
        if not right.variables and (left.kind == "symbol" or not left.variables):
            roots.append((evaluate_node(right, {}), right))
        elif solutions := solve_equation(left, right):
            roots += ((solution, right) for solution in solutions)
        else:
            return []
    return roots
