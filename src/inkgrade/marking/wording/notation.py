"""Compare an answer with a text key that is a number, symbol, formula, chemical equation or sequence.

Each check returns None if the key is not of its kind, or if it finds nothing to add.
"""

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache

from inkgrade.document import Answer
from inkgrade.marking.algebra.equivalence import are_expressions_equivalent, are_relations_equivalent
from inkgrade.marking.algebra.notation import normalize_notation
from inkgrade.marking.algebra.parser import FormulaError, parse_relation
from inkgrade.marking.algebra.working import parse_working
from inkgrade.marking.language.grammar import AND_WORDS, FUNCTION_WORDS
from inkgrade.marking.language.quantities import find_quantities
from inkgrade.marking.language.tokens import shorten_text
from inkgrade.marking.question import Question
from inkgrade.marking.rules.formulas import score_formula
from inkgrade.marking.rules.number_reading import read_number
from inkgrade.marking.rules.numbers import score_number
from inkgrade.marking.rules.options import remove_answer_prefix
from inkgrade.marking.scores import ScoreResult
from inkgrade.marking.wording.outcomes import (
    EXACT_CONFIDENCE,
    UNKNOWN_WORDING_SCORE,
    reject_answer,
    require_review,
)
from inkgrade.marking.wording.terms import fold_variants, split_term_words
from inkgrade.marking.wording.word_relations import WordRelation, relate_words
from inkgrade.messages import Message

_MAX_NUMBER_LENGTH = 40
_MAX_ITEM_WORDS = 3
_MAX_SEQUENCE_WORDS = 40
_CHEMICAL_FORMULA = r"\d*(?:[A-Z][a-z]?\d*|\((?:[A-Z][a-z]?\d*)+\)\d*)+"
_CHEMICAL_EVIDENCE = re.compile(r"[A-Za-z)]\d|[a-z][A-Z]|[A-Z]{2}[a-rt-z]")  # not "CPU" or "CPUs"
_REACTION_ARROW = re.compile(r"-+>|=>|[→⟶⇒⇌=]")
_STATE_SYMBOL = re.compile(r"\((?:s|l|g|aq)\)|[↑↓]")
# "/" and "-" alone are no evidence of a formula: "km/h" and "1939-1945" are not arithmetic.
_OPERATOR = re.compile(r"[=<>≤≥^*+√]|\s[-/]\s|\)\(")
_SYMBOL_REQUEST = re.compile(r"symbol|formula|genotype|\bunit|సంకేత|ఫార్ములా|సాంకేతిక|ప్రమాణ|سمبول|فورمول|واحد", re.I)
_ORDER_REQUEST = re.compile(
    r"\b(?:order|arrange|sequence|ascending|descending|chronolog|stages|steps|chain|respectively|path|sort)"
    "|క్రమం|క్రమము|వరుస|అమర్చ|ఆరోహణ|అవరోహణ|గొలుసు|దశలు|ترتیب|پړاو|ځنځیر|صعودي|نزولي",
    re.IGNORECASE,
)


def check_number(question: Question, key: str, text: str, scored: ScoreResult) -> ScoreResult | None:
    """Check a key such as "3 A" as the type `number` does, and "3:1" or "(2, 3)" in order."""
    if len(key) > _MAX_NUMBER_LENGTH or not re.search(r"\d", key):
        return None
    reading = read_number(key)
    if len(reading.quantities) == 1 and not reading.remainder.strip(" .") and not reading.is_expression:
        return score_number(replace(question, answers=(key,)), text)
    if not re.fullmatch(r"[\d\s:.−-]*\d\s*:[\d\s:.−-]+|[(\[][\d\s,./−-]+[)\]]", key):
        return None
    expected, actual = (
        _remove_spaces(normalize_notation(item)) for item in (key, remove_answer_prefix(text))
    )
    if actual == expected:
        return _accept_equal(key, text, scored)
    if re.findall(r"-?[\d./]+", actual) == re.findall(r"-?[\d./]+", expected):
        return require_review(scored._replace(score=1.0), Message("marking.symbols_differ"))
    return reject_answer(question, text, Message("exact.numbers_differ"))


def check_symbol(question: Question, key: str, text: str, scored: ScoreResult) -> ScoreResult | None:
    """Check a key such as "Co", "H2SO4" or "Pa", in which each character and its case count."""
    expected, actual = _remove_spaces(key), _remove_spaces(remove_answer_prefix(text) or text)
    is_requested = bool(_SYMBOL_REQUEST.search(question.prompt))
    is_chemical = re.fullmatch(_CHEMICAL_FORMULA, expected) and _CHEMICAL_EVIDENCE.search(expected)
    is_short = re.fullmatch("[A-Za-z]{1,2}", expected) and expected.casefold() not in FUNCTION_WORDS
    if not (is_chemical or is_short or (is_requested and re.fullmatch("[A-Za-z]{1,3}|[A-Z]{1,6}", expected))):
        return None
    if actual == expected:
        return _accept_equal(key, text, scored)
    is_formula = bool(re.fullmatch(_CHEMICAL_FORMULA, actual))
    if actual.casefold() == expected.casefold():
        is_genotype = len(expected) == 2 and len(set(expected.casefold())) == 1
        if is_requested or is_genotype or (is_formula and len(actual) > 1):
            return reject_answer(question, text, Message("exact.case_differs"))
        return require_review(scored._replace(score=1.0), Message("exact.case_differs"))
    if actual.replace("0", "O") == expected:  # a zero for the letter
        return require_review(scored._replace(score=1.0), Message("marking.symbols_differ"))
    return reject_answer(question, text, Message("marking.symbols_differ")) if is_formula else None


def check_reaction(question: Question, key: str, text: str, scored: ScoreResult) -> ScoreResult | None:
    """Substances may be in any order on their side of the arrow."""
    expected, actual = _parse_reaction(key), _parse_reaction(remove_answer_prefix(text))
    if not expected:
        return None
    if actual == expected:
        if _STATE_SYMBOL.findall(key) == _STATE_SYMBOL.findall(text) and ("⇌" in key) == ("⇌" in text):
            return _accept_equal(key, text, scored)
        return require_review(scored._replace(score=1.0), Message("marking.symbols_differ"))
    if not actual:
        return require_review(scored, Message("marking.symbols_differ"), UNKNOWN_WORDING_SCORE)
    actual_substances, expected_substances = (
        [sorted(term.lstrip("0123456789") for term in side) for side in sides] for sides in (actual, expected)
    )
    rejected = reject_answer(question, text, Message("marking.symbols_differ"))
    is_unbalanced = actual_substances == expected_substances
    return rejected._replace(score=UNKNOWN_WORDING_SCORE) if is_unbalanced else rejected


def check_formula(question: Question, key: str, answer: Answer, scored: ScoreResult) -> ScoreResult | None:
    """Check a key such as "V = IR" as the type `math` does, and "mass / volume" with words as variables."""
    if not _has_operator(key):
        return None
    notation = normalize_notation(key)
    steps = parse_working(key)
    is_symbolic = bool(steps) and all(step.items for step in steps)
    try:
        expected = None if is_symbolic else parse_relation(key, allow_words=True)
    except FormulaError:
        return None
    if expected and len(split_term_words(key)) > 2 * len(_OPERATOR.findall(notation)) + 2:
        return None  # a sentence that contains a formula
    if _remove_spaces(normalize_notation(answer.text)) == _remove_spaces(notation):
        return _accept_equal(key, answer.text, scored)
    doubt = Message("marking.symbols_differ")
    if is_symbolic and not all(step.items for step in parse_working(answer.text)):
        has_key = _remove_spaces(notation) in _remove_spaces(normalize_notation(answer.text))
        return require_review(scored, doubt, 1.0 if has_key else UNKNOWN_WORDING_SCORE)
    if expected is None:
        return score_formula(replace(question, answers=(key,)), answer)
    try:
        actual = parse_relation(remove_answer_prefix(answer.text), allow_words=True)
        if actual.operators and expected.operators:
            is_equivalent = are_relations_equivalent(actual, expected)
        else:
            is_equivalent = are_expressions_equivalent(actual.sides[-1], expected.sides[-1])
    except FormulaError:
        return require_review(scored, doubt, UNKNOWN_WORDING_SCORE)
    if is_equivalent:
        return require_review(scored._replace(score=1.0), doubt)
    if actual.variables <= expected.variables or _OPERATOR.search(normalize_notation(answer.text)):
        return reject_answer(question, answer.text, doubt)
    return require_review(scored, doubt, UNKNOWN_WORDING_SCORE)


def check_sequence(question: Question, key: str, text: str, scored: ScoreResult) -> ScoreResult | None:
    """Check a key that lists items with commas or arrows."""
    items = [split_term_words(item) for item in re.split(r"[,،;]\s|[,،](?!\d{3}\b)|-+>|[→←⟶<>]", key)]
    if len(items) < 2 or not all(0 < len(item) <= _MAX_ITEM_WORDS for item in items):
        return None
    is_ordered = bool(_ORDER_REQUEST.search(question.prompt) or re.search("[→←⟶<>]", key))
    if not any(map(str.isalpha, key)):
        actual, expected = (
            [quantity.value for quantity in find_quantities(re.sub(r",(?!\d{3}\b)", ", ", item))]
            for item in (text, key)
        )
        if sorted(actual) != sorted(expected):
            return (
                reject_answer(question, text, Message("exact.numbers_differ"))
                if is_ordered
                else (require_review(scored, Message("exact.numbers_differ"), UNKNOWN_WORDING_SCORE))
            )
        is_in_order = actual == expected and re.findall("[<>]", text) in ([], re.findall("[<>]", key))
    else:
        words = split_term_words(text)[:_MAX_SEQUENCE_WORDS]
        key_words = [word for item in items for word in item if fold_variants(word) not in AND_WORDS]
        indices = [_find_word(word, words) for word in dict.fromkeys(key_words)]
        if None in indices:
            return require_review(scored, Message("exact.wording_differs"))
        is_in_order = indices == sorted(index or 0 for index in indices)
    if is_in_order:
        return None
    if is_ordered:
        return reject_answer(question, text, Message("exact.order_differs"))
    return require_review(scored, Message("exact.order_differs")) if not question.points else None


@lru_cache(maxsize=256)
def _has_operator(key: str) -> bool:
    return bool(_OPERATOR.search(normalize_notation(key)))


def _find_word(key_word: str, words: list[str]) -> int | None:
    relations = [relate_words(word, key_word) for word in words]
    best = max(relations, default=WordRelation.UNRELATED)
    return relations.index(best) if best > WordRelation.NEAR_MISS else None


def _accept_equal(key: str, text: str, scored: ScoreResult) -> ScoreResult:
    reason = Message("exact.equivalent", text=shorten_text(text), key=shorten_text(key))
    return ScoreResult(1.0, EXACT_CONFIDENCE, reason, (), scored.points)


def _remove_spaces(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".")


def _parse_reaction(text: str) -> list[list[str]] | None:
    """Return the sorted terms on each side of the arrow, or None if `text` is not a chemical equation."""
    sides = [
        sorted(side.split("+")) for side in _REACTION_ARROW.split(_STATE_SYMBOL.sub("", _remove_spaces(text)))
    ]
    is_reaction = len(sides) == 2 and _CHEMICAL_EVIDENCE.search(_remove_spaces(text))
    return (
        sides
        if is_reaction and all(re.fullmatch(_CHEMICAL_FORMULA, term) for side in sides for term in side)
        else None
    )
