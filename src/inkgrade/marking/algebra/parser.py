"""A recursive-descent parser for school mathematics. The tree keeps the form in which it was written."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from inkgrade.marking.algebra.notation import normalize_notation
from inkgrade.marking.language.tokens import LETTER_PATTERN

MAX_TOKEN_COUNT = 400
FUNCTION_NAMES = (
    "sqrt",
    "cbrt",
    "cosec",
    "sin",
    "cos",
    "tan",
    "cot",
    "sec",
    "csc",
    "log",
    "ln",
    "exp",
    "abs",
)
RELATION_OPERATORS = ("=", "<", ">", "≤", "≥", "≠")

_MAX_DEPTH = 40
_MAX_PRODUCT_LETTERS = 3  # "mgh" is a product, and a longer run of letters is a word
_CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_SHORT_WORDS = frozenset(
    ("no", "not", "is", "are", "or", "and", "the", "so", "if", "of", "but", "yes", "idk")
)
_TOKEN = re.compile(
    r"(?P<number>\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})"
    rf"|(?P<letters>{LETTER_PATTERN}+)(?:_(?P<subscript>\d+|[A-Za-z]|\{{\w+\}}))?|\S"
)


class FormulaError(ValueError):
    """The text is not a formula, or is past a limit. Callers report it as unread."""


class Node(NamedTuple):
    kind: Literal["number", "symbol", "sum", "negation", "product", "quotient", "power", "function"]
    children: tuple["Node", ...] = ()
    text: str = ""  # the digits of a number, or the name of a symbol or function

    def walk_nodes(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk_nodes()

    @property
    def variables(self) -> frozenset[str]:
        return frozenset(node.text for node in self.walk_nodes() if node.kind == "symbol") - {"π"}


class Relation(NamedTuple):
    """A chain such as "a = b = c". A lone expression has one side and no operator."""

    sides: tuple[Node, ...]
    operators: tuple[str, ...]
    is_ambiguous: bool = False  # it has a form such as "1/2x", which can be read in two ways

    @property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*(side.variables for side in self.sides))

    @property
    def is_equality(self) -> bool:
        return set(self.operators) <= {"="}


class _Token(NamedTuple):
    kind: Literal["number", "symbol", "function", "operator"]
    text: str


_END = _Token("operator", "")


def parse_relation(text: str, *, allow_words: bool = False) -> Relation:
    """Parse all of `text`, or raise FormulaError. With `allow_words`, a word such as "mass" is a variable."""
    tokens = list(_tokenize(normalize_notation(text).strip().removesuffix("."), allow_words))
    if len(tokens) > MAX_TOKEN_COUNT:
        raise FormulaError(f"The formula has more than {MAX_TOKEN_COUNT} tokens.")
    return _Parser(tokens).parse_relation()


def _tokenize(text: str, allow_words: bool) -> Iterator[_Token]:
    # The letter x is a multiplication sign between numbers, or with a space and an operand on each side.
    text = re.sub(r"(?<=[\d)}]) *[xX] *(?=\d)|(?<=[\w)}]) +[xX] +(?=[\w(√])", "*", text)
    for match in _TOKEN.finditer(text):
        if match["number"]:
            yield _Token("number", match[0])
        elif match["letters"]:
            *tokens, last = _split_letters(match["letters"], allow_words)
            yield from tokens
            subscript = (match["subscript"] or "").strip("{}")
            yield last._replace(text=f"{last.text}_{subscript}") if subscript else last
        elif match[0] in "√∛":
            yield _Token("function", "sqrt" if match[0] == "√" else "cbrt")
        else:
            yield _Token("operator", match[0])


def _split_letters(letters: str, allow_words: bool) -> list[_Token]:
    if letters == "frac":
        return [_Token("function", letters)]
    for name in FUNCTION_NAMES:
        before, found, after = letters.partition(name)
        if found and len(before) <= 1 and len(after) <= 1 and not (allow_words and (before or after)):
            tokens = (_Token("symbol", before), _Token("function", name), _Token("symbol", after))
            return [token for token in tokens if token.text]
    if letters.casefold() in _SHORT_WORDS:
        raise FormulaError(f"{letters!r} is a word.")
    if len(letters) <= _MAX_PRODUCT_LETTERS and max(letters) < "\u0400":  # Latin or Greek
        return [_Token("symbol", letter) for letter in letters]
    if not allow_words:
        raise FormulaError(f"{letters!r} is a word.")
    return [_Token("symbol", letters.casefold())]


class _Parser:
    def __init__(self, tokens: list[_Token]) -> None:
        self._tokens, self._index, self._depth = tokens, 0, 0
        self._is_ambiguous = self._is_inside_bars = False

    def parse_relation(self) -> Relation:
        sides, operators = [self._parse_sum()], []
        while operator := self._accept_operator(*RELATION_OPERATORS):
            operators.append(operator)
            sides.append(self._parse_sum())
        if self._peek_token() != _END:
            raise FormulaError(f"Unexpected token {self._peek_token().text!r}.")
        return Relation(tuple(sides), tuple(operators), self._is_ambiguous)

    def _peek_token(self, offset: int = 0) -> _Token:
        return self._tokens[self._index + offset] if self._index + offset < len(self._tokens) else _END

    def _accept_operator(self, *operators: str) -> str:
        """Consume and return the next token if it is one of `operators`. Otherwise return ""."""
        token = self._peek_token()
        if token.kind != "operator" or token.text not in operators:
            return ""
        self._index += 1
        return token.text

    def _parse_sum(self) -> Node:
        terms = [self._parse_term()]
        while self._peek_token().text in ("+", "-"):
            terms.append(self._parse_term())
        return terms[0] if len(terms) == 1 else Node("sum", tuple(terms))

    def _parse_term(self) -> Node:
        is_negative = self._accept_operator("+", "-") == "-"
        node = self._parse_implicit_product()
        while operator := self._accept_operator("*", "/"):
            is_operand_negative = self._accept_operator("-")
            # "22/7 r" is a coefficient times r, but "b/2a" divides by 2a.
            is_coefficient = operator == "/" and node.kind == self._peek_token().kind == "number"
            operand = self._parse_power() if is_coefficient else self._parse_implicit_product()
            if operator == "/" and (self._starts_factor() or operand.kind == "product"):
                self._is_ambiguous |= self._starts_factor() or self._peek_token(-1).text not in ")]}"
            operand = Node("negation", (operand,)) if is_operand_negative else operand
            node = Node("product" if operator == "*" else "quotient", (node, operand))
            if self._starts_factor():
                node = Node("product", (node, self._parse_implicit_product()))
        return Node("negation", (node,)) if is_negative else node

    def _starts_factor(self) -> bool:
        kind, text = self._peek_token()
        if kind == "number":  # "(x + 1)2" is a product or a lost power, and "x2" likewise
            return False
        return kind != "operator" or text in _CLOSING_BRACKETS or (text == "|" and not self._is_inside_bars)

    def _parse_implicit_product(self, *, stop_at_function: bool = False) -> Node:
        factors = [self._parse_power()]
        while self._starts_factor() and not (stop_at_function and self._peek_token().kind == "function"):
            factors.append(self._parse_power())
        return factors[0] if len(factors) == 1 else Node("product", tuple(factors))

    def _parse_power(self) -> Node:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise FormulaError(f"The formula is nested more than {_MAX_DEPTH} levels deep.")
        node = self._parse_atom()
        if self._accept_operator("^"):
            is_negative = self._accept_operator("-")
            exponent = self._parse_power()
            node = Node("power", (node, Node("negation", (exponent,)) if is_negative else exponent))
        if self._accept_operator("°"):
            node = Node("function", (node,), "degrees")
        self._depth -= 1
        return node

    def _parse_atom(self) -> Node:
        kind, text = self._peek_token()
        self._index += 1
        if kind == "number":
            number = Node("number", text=text)
            fraction = self._parse_mixed_fraction() if self._peek_token(-2).text != "^" else None
            return Node("sum", (number, fraction), "mixed") if fraction else number
        if kind == "symbol":
            return Node("symbol", text=text)
        if kind == "function":
            return self._parse_function(text)
        if text not in (*_CLOSING_BRACKETS, "|"):
            raise FormulaError(f"Expected an operand, but found {text!r}.")
        was_inside_bars, self._is_inside_bars = self._is_inside_bars, text == "|"
        node = self._parse_sum()
        self._is_inside_bars = was_inside_bars
        if not self._accept_operator(_CLOSING_BRACKETS.get(text, "|")):
            raise FormulaError(f"The bracket {text!r} is not closed.")
        return Node("function", (node,), "abs") if text == "|" else node

    def _parse_mixed_fraction(self) -> Node | None:
        """Parse the "1/2" of "3 1/2", which may also be in LaTeX."""
        following = self._tokens[self._index : self._index + 7]
        shape = "".join("n" if token.kind == "number" else token.text for token in following)
        if not shape.startswith(("n/n", "frac{n}{n}")) or following[0].kind == "symbol":
            return None
        numbers = [Node("number", text=token.text) for token in following if token.kind == "number"]
        if len(numbers) < 2:
            return None
        self._index += 3 if shape.startswith("n") else 7
        return Node("quotient", tuple(numbers[:2]))

    def _parse_function(self, name: str) -> Node:
        if name == "frac":
            return Node("quotient", (self._parse_bracket(), self._parse_bracket()))
        if name in ("sqrt", "cbrt"):
            index = Node("number", text="2" if name == "sqrt" else "3")
            if self._peek_token().text == "[":
                index = self._parse_bracket()
            if self._peek_token().text in _CLOSING_BRACKETS:
                return Node("function", (self._parse_bracket(), index), "root")
            radicand = self._parse_power()
            self._is_ambiguous |= self._peek_token().kind == "symbol"  # "√2x"
            return Node("function", (radicand, index), "root")
        name, _, base = name.partition("_")
        if base and not (name == "log" and base.isdigit()):
            raise FormulaError(f"The function {name!r} cannot have the subscript {base!r}.")
        exponent = self._parse_atom() if self._accept_operator("^") else None
        if exponent and exponent.kind != "number":
            raise FormulaError("Inverse trigonometric functions are not supported.")
        is_bracketed = self._peek_token().text in _CLOSING_BRACKETS
        arguments = [
            self._parse_atom() if is_bracketed else self._parse_implicit_product(stop_at_function=True)
        ]
        if name == "log":
            arguments.append(Node("number", text=base or "10"))
        node = Node("function", tuple(arguments), "csc" if name == "cosec" else name)
        return Node("power", (node, exponent)) if exponent else node

    def _parse_bracket(self) -> Node:
        if self._peek_token().text not in _CLOSING_BRACKETS:
            raise FormulaError(f"Expected a bracket, but found {self._peek_token().text!r}.")
        return self._parse_atom()
