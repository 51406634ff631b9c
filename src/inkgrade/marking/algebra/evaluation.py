"""Evaluate a parsed expression in floating point, which is fast and needs no SymPy."""

import cmath
import math
from collections.abc import Callable, Mapping

from inkgrade.marking.algebra.parser import FormulaError, Node, parse_relation

# SymPy expands exact powers in native code, where a time limit cannot interrupt it.
MAX_EXPONENT_PRODUCT = 1_000

_FUNCTIONS: dict[str, Callable[..., complex]] = {
    "sin": cmath.sin,
    "cos": cmath.cos,
    "tan": cmath.tan,
    "cot": lambda angle: 1 / cmath.tan(angle),
    "sec": lambda angle: 1 / cmath.cos(angle),
    "csc": lambda angle: 1 / cmath.sin(angle),
    "ln": cmath.log,
    "log": cmath.log,
    "exp": cmath.exp,
    "abs": abs,
    "degrees": lambda angle: angle * math.pi / 180,
    "root": lambda value, index: (
        -((-value) ** (1 / index)) if index == 3 and value.real < 0 else (value + 0j) ** (1 / index)
    ),
}


def evaluate_node(node: Node, values: Mapping[str, complex]) -> complex:
    """Return the value of `node` for the variables' `values`. Raises FormulaError if it has none."""
    try:
        value = _evaluate_expression(node, {"π": math.pi, **values}, MAX_EXPONENT_PRODUCT)
    except (ArithmeticError, ValueError, KeyError) as error:
        raise FormulaError(f"The expression cannot be evaluated: {error}") from error
    if not cmath.isfinite(value):
        raise FormulaError("The value is not finite.")
    return value


def evaluate_constant(text: str) -> float | None:
    """Return the real value of an expression such as "4π" or "2³", or None for any other text."""
    try:
        relation = parse_relation(text)
        value = evaluate_node(relation.sides[0], {})
    except FormulaError:
        return None
    return None if relation.operators or value.imag else value.real


def _evaluate_expression(node: Node, values: Mapping[str, complex], max_exponent: float) -> complex:
    if node.kind == "number":
        return float(node.text)
    if node.kind == "symbol":
        return values[node.text]
    if node.kind == "power" or node.text == "root":
        exponent = _evaluate_expression(node.children[1], values, MAX_EXPONENT_PRODUCT)
        magnitude = abs(exponent) if node.kind == "power" else max(abs(exponent), 1 / abs(exponent))
        if magnitude > max_exponent:
            raise OverflowError(f"nested exponents multiply to more than {MAX_EXPONENT_PRODUCT}")
        base = _evaluate_expression(node.children[0], values, max_exponent / max(1, magnitude))
        return base**exponent if node.kind == "power" else _FUNCTIONS["root"](base, exponent)
    operands = [_evaluate_expression(child, values, max_exponent) for child in node.children]
    if node.kind == "sum":
        return sum(operands)
    if node.kind == "negation":
        return -operands[0]
    if node.kind == "product":
        product: complex = 1
        for operand in operands:
            product *= operand
        return product
    if node.kind == "quotient":
        return operands[0] / operands[1]
    return _FUNCTIONS[node.text](*operands)
