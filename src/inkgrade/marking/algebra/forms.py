"""Check the form in which an expression is written. Its value is checked elsewhere."""

import math
from collections.abc import Iterator
from typing import Any

from inkgrade.marking.algebra.equivalence import convert_to_sympy, run_sympy
from inkgrade.marking.algebra.evaluation import MAX_EXPONENT_PRODUCT
from inkgrade.marking.algebra.parser import Node


def is_decimal(node: Node) -> bool:
    return (node.children[0] if node.kind == "negation" else node).kind == "number"


def is_simplified(node: Node, reference: Node) -> bool:
    """Whether `node` has only reduced fractions and roots, and no more operands than `reference`."""
    for part in node.walk_nodes():
        integers = [
            int(child.text) for child in part.children if child.kind == "number" and child.text.isdigit()
        ]
        if part.kind == "quotient" and len(integers) == 2 and (math.gcd(*integers) > 1 or integers[1] == 1):
            return False
        is_root = part.text == "root" and len(integers) == 2 and integers[1] <= MAX_EXPONENT_PRODUCT
        if is_root and any(integers[0] % base ** integers[1] == 0 for base in range(2, 100)):
            return False
    if _is_plain_number(node):
        return True
    actual, expected = _list_operands(node), _list_operands(reference)
    # A coefficient that is a fraction needs one more number: "(1/2)x" for "x/2".
    actual_count = len(actual) - any(
        part.kind == "quotient" and part.children[0].text == "1" for part in node.walk_nodes()
    )
    return actual_count <= len(expected) and (
        len(actual) != len(expected) or _sum_integers(actual) <= _sum_integers(expected)
    )


def is_expanded(node: Node) -> bool:
    """Whether no product or power in `node` contains a sum."""
    return not any(
        descendant.kind == "sum" and descendant.variables
        for part in node.walk_nodes()
        if part.kind in ("product", "power")
        for descendant in part.walk_nodes()
    )


def is_factorised(node: Node) -> bool | None:
    """Whether each factor of `node` is irreducible over the rationals. None if SymPy ran out of time."""

    def check_factors(sympy: Any) -> bool:
        for factor in _list_factors(node):
            value = convert_to_sympy(factor)
            if not factor.variables:
                if factor.kind != "number" or not (node.variables or sympy.isprime(value)):
                    return False
            else:
                content, factors = sympy.factor_list(value)
                if abs(sympy.numer(content)) != 1 or sum(power for _, power in factors) > 1:
                    return False
        return True

    return run_sympy(check_factors, node)


def _list_factors(node: Node) -> Iterator[Node]:
    if node.kind in ("product", "negation", "quotient"):
        for child in node.children:
            yield from _list_factors(child)
    elif node.kind == "power":
        yield from _list_factors(node.children[0])
    else:
        yield node


def _is_plain_number(node: Node) -> bool:
    """True of "3", "-0.5", "3/4" and "1 1/2"."""
    if node.kind == "negation":
        return node.children[0].kind != "negation" and _is_plain_number(node.children[0])
    is_fraction = node.kind == "quotient" and all(child.text.isdigit() for child in node.children)
    return node.kind == "number" or node.text == "mixed" or is_fraction


def _list_operands(node: Node) -> list[Node]:
    return [part for part in node.walk_nodes() if not part.children]


def _sum_integers(operands: list[Node]) -> int:
    """Among forms with equally many operands, "2x/4" has greater integers than "1x/2"."""
    return sum(int(operand.text) for operand in operands if operand.text.isdigit())
