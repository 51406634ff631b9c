"""Decide whether expressions or relations are equivalent. SymPy is imported only when it is needed.

A result of None means that SymPy neither proved nor refuted the claim within the time limit.
"""

import cmath
import random
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from inkgrade.common.time_limit import run_with_time_limit
from inkgrade.marking.algebra.evaluation import evaluate_node
from inkgrade.marking.algebra.parser import Node, Relation

Result = TypeVar("Result")

TIME_LIMIT_SECONDS = 2.0

_SAMPLE_COUNT = 3
_MIRRORED_OPERATORS = {">": "<", "≥": "≤"}


@lru_cache(maxsize=10_000)
def are_expressions_equivalent(first: Node, second: Node) -> bool | None:
    """Raises FormulaError if either expression has no value."""
    if any(
        not cmath.isclose(
            evaluate_node(first, point), evaluate_node(second, point), rel_tol=1e-6, abs_tol=1e-6
        )
        for point in _sample_points(first.variables | second.variables)
    ):
        return False
    if first == second:
        return True

    def prove_equal(sympy: Any) -> bool | None:
        difference = convert_to_sympy(first) - convert_to_sympy(second)
        if sympy.expand(difference) == 0 or (simplified := sympy.simplify(difference)) == 0:
            return True
        return False if simplified.is_Rational else None

    return run_sympy(prove_equal, first, second)


@lru_cache(maxsize=10_000)
def are_relations_equivalent(first: Relation, second: Relation) -> bool | None:
    """Whether each comparison of `first` is a rearrangement of one of `second`, as "I = V/R" of "V = IR"."""

    def compare_relations(sympy: Any) -> bool:
        first_parts, second_parts = _list_comparisons(first), _list_comparisons(second)
        return len(first_parts) == len(second_parts) and all(
            any(_is_multiple(sympy, part, other) for other in others)
            for parts, others in ((first_parts, second_parts), (second_parts, first_parts))
            for part in parts
        )

    return run_sympy(compare_relations, *first.sides, *second.sides)


@lru_cache(maxsize=10_000)
def solve_equation(left: Node, right: Node) -> tuple[complex, ...] | None:
    """Return the roots of a rational equation in one variable, or None for any other equation."""

    def find_roots(sympy: Any) -> tuple[complex, ...] | None:
        numerator = sympy.numer(sympy.cancel(convert_to_sympy(left) - convert_to_sympy(right)))
        if len(numerator.free_symbols) != 1 or not numerator.is_polynomial():
            return None
        return tuple(map(complex, sympy.Poly(numerator, *numerator.free_symbols).sqf_part().nroots()))

    return run_sympy(find_roots, left, right)


def run_sympy(function: Callable[[Any], Result], *nodes: Node) -> Result | None:
    """Call `function` with the sympy module. Raises FormulaError if one of its input `nodes` has no value."""
    for node in nodes:
        evaluate_node(node, _sample_points(node.variables)[0])
    import sympy
    from mpmath.libmp import NoConvergence

    try:
        return run_with_time_limit(lambda: function(sympy), TIME_LIMIT_SECONDS)
    except (TimeoutError, NotImplementedError, NoConvergence, sympy.polys.polyerrors.BasePolynomialError):
        return None


def convert_to_sympy(node: Node) -> Any:
    import sympy

    if node.kind == "number":
        whole, _, decimals = node.text.partition(".")
        return sympy.Rational(int(whole + decimals), 10 ** len(decimals))
    if node.kind == "symbol":
        return sympy.pi if node.text == "π" else sympy.Symbol(node.text, real=True)
    operations: dict[str, Callable[..., Any]] = {
        "sum": sympy.Add,
        "product": sympy.Mul,
        "power": sympy.Pow,
        "negation": lambda value: -value,
        "quotient": lambda numerator, denominator: numerator / denominator,
        "root": lambda value, index: (sympy.real_root if index == 3 else sympy.root)(value, index),
        "degrees": sympy.rad,
        "abs": sympy.Abs,
    } | {
        name: getattr(sympy, name) for name in ("sin", "cos", "tan", "cot", "sec", "csc", "log", "ln", "exp")
    }
    return operations[node.text if node.kind == "function" else node.kind](
        *map(convert_to_sympy, node.children)
    )


def _sample_points(variables: frozenset[str]) -> list[dict[str, complex]]:
    """Return positive values, at which roots and logarithms are defined. They depend only on the names."""
    return [
        {name: random.Random(f"{name}:{index}").uniform(0.6, 2.4) for name in variables}
        for index in range(_SAMPLE_COUNT)
    ]


def _list_comparisons(relation: Relation) -> list[tuple[str, Any]]:
    """Return each comparison as an operator and an expression that it compares with zero."""
    comparisons = []
    for operator, left, right in zip(relation.operators, relation.sides, relation.sides[1:], strict=False):
        difference = convert_to_sympy(left) - convert_to_sympy(right)
        mirrored = _MIRRORED_OPERATORS.get(operator)
        comparisons.append((mirrored, -difference) if mirrored else (operator, difference))
    return comparisons


def _is_multiple(sympy: Any, first: tuple[str, Any], second: tuple[str, Any]) -> bool:
    (operator, first_value), (second_operator, second_value) = first, second
    if operator != second_operator or first_value == 0 or second_value == 0:
        return False
    is_ordering = operator in "<≤"
    if not is_ordering:  # clearing a denominator could reverse an inequality
        first_value, second_value = (
            sympy.numer(sympy.together(value)) for value in (first_value, second_value)
        )
    ratio = sympy.cancel(first_value / second_value)
    return bool(ratio.is_number and (ratio.is_positive if is_ordering else ratio.is_nonzero))
