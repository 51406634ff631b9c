"""The question type `math`: compare the final answer with the key, and check the working."""

from inkgrade.document import Answer
from inkgrade.marking.algebra import forms
from inkgrade.marking.algebra.equivalence import are_expressions_equivalent, are_relations_equivalent
from inkgrade.marking.algebra.evaluation import evaluate_node
from inkgrade.marking.algebra.parser import FormulaError, Node, Relation
from inkgrade.marking.algebra.working import Step, find_false_step, is_rounding_of, parse_working
from inkgrade.marking.cell_text import InvalidCellError, describe_cell, split_wordings
from inkgrade.marking.language.tokens import shorten_text
from inkgrade.marking.question import Question
from inkgrade.marking.rules.reasons import describe_mismatch, format_accepted_answers
from inkgrade.marking.rules.required_forms import find_prompt_form, is_copied_from_prompt
from inkgrade.marking.scores import MIN_AUTO_CONFIDENCE, ScoreResult
from inkgrade.messages import Message, join_messages

_SAME_SHAPE_LETTERS = frozenset("cCkKoOpPsSuUvVwWxXyYzZ")  # by hand, only their size shows their case


def parse_formula_answers(text: str) -> list[str]:
    answers = split_wordings(text)
    for answer in answers:
        steps = parse_working(answer)
        try:
            if not steps or not steps[-1].items:
                raise FormulaError("The last step is not a formula.")
            for side in (side for item in steps[-1].items for side in item.sides):
                are_expressions_equivalent(side, side)  # rejects "1/0" and oversized powers
        except FormulaError as error:
            raise InvalidCellError(Message("exact.invalid_formula", cell=describe_cell(text))) from error
    return answers


def score_formula(question: Question, answer: Answer) -> ScoreResult:
    keys = [key for text in question.answers if (key := _find_final_step(parse_working(text)))]
    steps = _adopt_letter_case(parse_working(answer.text), keys)
    unread_reason = Message("exact.unread_formula", key=format_accepted_answers(question))
    unread = ScoreResult(0, 0, unread_reason, (Message("exact.unread_step", step=shorten_text(answer.text)),))
    final = _find_final_step(steps)
    if final is None:
        return unread
    try:
        results = [(_score_final_step(question, final, key), key) for key in keys]
    except FormulaError:
        return unread
    result, key = max(results, key=lambda pair: (pair[0].score, pair[0].confidence))
    if not result.score and answer.recognition_confidence < MIN_AUTO_CONFIDENCE:
        return unread  # to name an error would blame the student for a misread
    doubts = list(result.doubts)
    has_identities = all(not item.operators and item.variables for item in key.items)
    if false_step := find_false_step(steps, has_identities=has_identities):
        doubts.insert(0, Message("exact.false_step", step=shorten_text(false_step.text)))
        result = result._replace(reason=join_messages([result.reason, doubts[0]]))
    elif not result.score and (len(steps) > 1 or any(len(item.sides) > 2 for item in final.items)):
        doubts.append(Message("exact.method_marks"))
    doubts += [
        Message("exact.unread_step", step=shorten_text(step.text)) for step in steps if not step.items
    ][:1]
    return result._replace(confidence=0.5, doubts=tuple(doubts)) if doubts else result


def _adopt_letter_case(steps: list[Step], keys: list[Step]) -> list[Step]:
    """Rename a variable such as "v" to the key's "V", unless either text uses both."""
    actual, expected = (
        {name for step in group for item in step.items for name in item.variables} for group in (steps, keys)
    )
    renamed = {
        name for name in (actual - expected) & _SAME_SHAPE_LETTERS if name.swapcase() in expected - actual
    }

    def rename_node(node: Node) -> Node:
        text = node.text.swapcase() if node.kind == "symbol" and node.text in renamed else node.text
        return Node(node.kind, tuple(map(rename_node, node.children)), text)

    def rename_item(item: Relation) -> Relation:
        return item._replace(sides=tuple(map(rename_node, item.sides)))

    return [step._replace(items=tuple(map(rename_item, step.items))) for step in steps] if renamed else steps


def _find_final_step(steps: list[Step]) -> Step | None:
    """Return the last formula, with the values stated just before it ("x = 1", then "y = 2")."""
    readable = [step for step in steps if step.items]
    if not readable:
        return None
    final = readable.pop()
    for step in reversed(readable):
        labels = [_get_label(item) for item in step.items + final.items]
        is_constant = not any(item.sides[-1].variables for item in step.items + final.items)
        if final.is_continuation or not is_constant or not all(labels) or len(set(labels)) < len(labels):
            break
        final = Step(f"{step.text}, {final.text}", step.items + final.items)
    return final


def _score_final_step(question: Question, final: Step, key: Step) -> ScoreResult:
    actual = _select_relevant_items(final.items, key.items)
    text = final.text.removeprefix("= ")
    mismatch = describe_mismatch(question, text)
    unmatched, pairs, is_undecided = list(actual), [], False
    for expected in key.items:
        outcomes = {item: _compare_items(item, expected) for item in unmatched}
        is_undecided |= None in outcomes.values()
        if equal_items := [item for item in unmatched if outcomes[item]]:
            unmatched = [item for item in unmatched if not outcomes[item]]
            pairs.append((equal_items[-1], expected))
    if unmatched or len(pairs) < len(key.items):
        if is_undecided:
            doubt = Message("exact.equivalence_unknown")
        elif pairs:
            doubt = Message(
                "exact.solutions_differ",
                matched_count=len(pairs),
                expected_count=len(key.items),
                actual_count=len(actual),
            )
        elif any(item.is_ambiguous for item in actual + key.items):
            doubt = Message("exact.formula_ambiguous")
        elif _may_mean_key(actual, key.items):
            doubt = Message("exact.may_mean_key")
        else:
            return ScoreResult(0, 1, mismatch)
        return ScoreResult(0, 0.5, mismatch, (doubt,))
    for item, expected in pairs:
        if problem := _find_form_problem(question, _get_value(item), _get_value(expected)):
            return ScoreResult(0, 0.5, join_messages([mismatch, problem]), (problem,))
    if is_copied_from_prompt(question, text):
        return ScoreResult(0, 0.5, mismatch, (Message("exact.copied"),))
    reason = Message("exact.equivalent", text=shorten_text(text), key=format_accepted_answers(question))
    if any(_is_unfinished(item, expected) for item, expected in pairs):
        return ScoreResult(1, 0.5, reason, (Message("exact.not_worked_out"),))
    if any(item.is_ambiguous and item.sides != expected.sides for item, expected in pairs):
        return ScoreResult(1, 0.5, reason, (Message("exact.formula_ambiguous"),))
    return ScoreResult(1, 1, reason)


def _select_relevant_items(
    actual: tuple[Relation, ...], expected: tuple[Relation, ...]
) -> tuple[Relation, ...]:
    """Drop a repeated root, and the values of variables that the key does not ask for."""
    labels = {_get_label(item) for item in expected}
    distinct = tuple(dict.fromkeys(actual))
    if labels == {""} and len(expected) == 1 and len({_get_label(item) for item in distinct} - {""}) > 1:
        return distinct[-1:]
    return tuple(item for item in distinct if "" in labels or _get_label(item) in {"", *labels}) or distinct


def _get_label(item: Relation) -> str:
    """Return "x" for "x = 4" and for "4 = x", and "" if no variable stands alone."""
    if not item.operators or not item.is_equality:
        return ""
    first, last = item.sides[0], item.sides[-1]
    if first.kind == "symbol" and first.variables and first.text not in last.variables:
        return first.text
    return last.text if last.kind == "symbol" and last.variables and not first.variables else ""


def _get_value(item: Relation) -> Node:
    is_reversed = _get_label(item) and not item.sides[0].variables
    return item.sides[0] if is_reversed else item.sides[-1]


def _compare_items(actual: Relation, expected: Relation) -> bool | None:
    label, actual_label = _get_label(expected), _get_label(actual)
    states_value = not expected.operators or (label and (not actual.operators or actual_label == label))
    if states_value:
        return actual.is_equality and are_expressions_equivalent(_get_value(actual), _get_value(expected))
    if actual.is_equality and len(actual.sides) > 2:
        actual = Relation((actual.sides[0], actual.sides[-1]), ("=",))
    if not actual.operators or actual.variables != expected.variables:
        return False
    return are_relations_equivalent(actual, expected)


def _is_unfinished(actual: Relation, expected: Relation) -> bool:
    """Whether the key states a number, and `actual` only implies it: "2x = 8" or "2 + 2" for "x = 4"."""
    value = _get_value(expected)
    if value.variables or not expected.is_equality or (expected.operators and not _get_label(expected)):
        return False
    is_unsolved = actual.variables and not _get_label(actual)
    return bool(is_unsolved) or (
        forms.is_decimal(value) and not forms.is_simplified(_get_value(actual), value)
    )


def _may_mean_key(actual: tuple[Relation, ...], expected: tuple[Relation, ...]) -> bool:
    """Whether the difference may lie in rounding, or in a unit or the name or case of a variable."""
    if len(actual) != 1 or len(expected) != 1:
        return True
    actual_names, expected_names = actual[0].variables, expected[0].variables
    if actual_names != expected_names and set(map(str.lower, actual_names)) == set(
        map(str.lower, expected_names)
    ):
        return True
    if not expected[0].is_equality:
        return not actual[0].operators or actual[0].variables != expected[0].variables
    first, second = _get_value(actual[0]), _get_value(expected[0])
    if first.variables or second.variables:
        return first.variables != second.variables and not (actual[0].operators and expected[0].operators)
    first_value, second_value = evaluate_node(first, {}), evaluate_node(second, {})
    is_close = abs(first_value - second_value) <= 0.02 * abs(second_value)
    is_rounded = is_rounding_of(second_value, first_value, first, second)
    return (is_close and bool(first_value.real % 1 or second_value.real % 1)) or is_rounded


def _find_form_problem(question: Question, actual: Node, expected: Node) -> str | None:
    form = question.form or find_prompt_form(question)
    if actual == expected:
        return None
    if form == "decimal" and not forms.is_decimal(actual):
        return Message("exact.not_decimal")
    if form == "factorised" and not forms.is_factorised(actual):
        return Message("exact.not_factorised")
    if form == "simplified" and not forms.is_simplified(actual, expected):
        return Message("exact.not_simplified")
    if form == "expanded" and not (forms.is_expanded(actual) and forms.is_simplified(actual, expected)):
        return Message("exact.not_simplified")
    if form == "fraction" and any("." in node.text for node in actual.walk_nodes()):
        return Message("exact.form_differs")
    return None
