"""What headings and instructions say about marks and choice: "Answer any four. 4 x 2 = 8"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from inkgrade.common.tables import parse_number
from inkgrade.drafting.notation.labels import SECTION_REFERENCE, normalize_section_name
from inkgrade.drafting.notation.marks import MARK_WORD, NUMBER, PRODUCT, parse_marks, split_marks
from inkgrade.drafting.notation.words import WORD_START, parse_count_word

_WORD = r"[\w\u0c00-\u0c7f]+"
_AMOUNT = rf"{WORD_START}(?P<amount>{NUMBER}|{_WORD})[\s-]?(?:{MARK_WORD}|(?<=[\d ])(?-i:M)\b)"
_EACH = re.compile(
    r"(?i)\b(?:each|every|per question)\b|ప్రతి|ఒక్కొక్క|ఒక్కో|చొప్పున|(?<!\w)هر[هې]?(?!\w)"
    r"|mark (?:answers|questions)|మార్కుల ప్రశ్న"
)
_ANY_COUNTS = (
    re.compile(
        rf"(?i)(?:\bany|\b(?:answer|attempt)(?: only)?|ఏవైనా|ఏవేని|ఏదైనా|ఏదేని|ఏవైన|یوازې"
        rf"|[یي]واز[ېیي]|صرف)\s+\(?(?=({_WORD}))"
    ),
    re.compile(rf"(?:څخه|خوښه)\s+({_WORD})\s+(?:ته|پوښتن|[یي]ې|ځواب|حل)"),
)
_ANSWER_VERB = re.compile(
    r"(?i)answer|attempt|following|questions|\(any|ప్రశ్న|సమాధాన|జవాబు|పూరించ|వాటి|ځواب|پوښتن|حل"
)
_RANGE = re.compile(
    r"(?i)(?:\b(?:questions?|q)[\s.]*(?:nos?\.?|numbers?)?\s*(?:from\s)?|ప్రశ్నలు\s|له\s"
    r"|^(?=\d+\s(?:నుండి|నుంచి)))"
    r"(\d{1,3})\s*(?:to|[-–]|and|&|నుండి|నుంచి|(?:څخه |نه )?تر)\s*(?:q\.?\s?)?(\d{1,3})"
)
_TOTAL = re.compile(
    rf"(?i)(?:(?:(?:total|max(?:imum)?\.?|full|మొత్తం|గరిష్[ఠట]|ټول[ېیيه]?"
    rf"|مجموع[يیه]?)\s*{MARK_WORD}|\bm\.\s?m\.?)\s*[:=–-]*"
    rf"|(?:{MARK_WORD}|^total)\s*[:=–-]+)\s*(?P<total>{NUMBER})(?![\d.]*\s?[+x×])"
)
_CLAUSE_END = re.compile(
    r"(?i)(?<=[\w\u0c00-\u0c7f]{3}|[ -][A-Z]{2}|.[ -][A-Z])[.;۔]\s|\s&\s(?!\d)|(?:,"
    r"|\sand)\s(?=answer|any|attempt|section|part|q)"
)


@dataclass
class Rules:
    """The rules for the questions of one section, or for the sub-parts of one question."""

    marks_each: float | None = None
    factors: tuple[float, ...] = ()  # a count and the marks of each, in an unknown order
    total: float | None = None
    answer_count: int | None = None  # "answer any four"

    def read_text(self, text: str) -> None:
        if (product := PRODUCT.search(text)) and (marks := parse_marks(product[0])):
            self.factors, self.total = marks.factors, marks.total
        elif _EACH.search(text) and (amount := _find_amount(text)):
            self.marks_each = amount
        elif total := find_total(text) or ((marks := split_marks(text)[1]) and marks.total):
            self.total = total
        self.answer_count = find_answer_count(text) or self.answer_count

    def resolve_factors(self, item_count: int) -> tuple[float | None, int | None]:
        """Return the marks of each item and how many items count, when `item_count` are printed."""
        if not self.factors:
            return self.marks_each, self.answer_count
        count, each = self.factors
        expected_count = self.answer_count or item_count
        if count != expected_count and (each == expected_count or count % 1 or count > item_count):
            count, each = each, count
        return self.marks_each or each, self.answer_count or int(count)


def find_answer_count(text: str) -> int | None:
    if not _ANSWER_VERB.search(text):
        return None
    words = (match[1] for pattern in _ANY_COUNTS for match in pattern.finditer(text))
    return next(filter(None, map(parse_count_word, words)), None)


def find_total(text: str) -> float | None:
    match = _TOTAL.search(text)
    return parse_number(match["total"]) if match else None


def iter_scoped_clauses(text: str) -> Iterator[tuple[str | range | None, str]]:
    """Yield each clause of `text` with the section name or question numbers that it refers to, if any."""
    scope: str | range | None = None
    for clause in _CLAUSE_END.split(text):
        if match := _RANGE.search(clause):
            scope = range(int(match[1]), int(match[2]) + 1)
        elif match := SECTION_REFERENCE.search(clause):
            scope = normalize_section_name(match["name"])
        yield scope, clause


def _find_amount(text: str) -> float | None:
    for match in re.finditer(rf"(?i){_AMOUNT}", text):
        word = match["amount"].strip()
        if (
            amount := 0.5
            if word.lower() in ("half", "అర", "نیمه")
            else parse_number(word) or parse_count_word(word)
        ):
            return amount
    return None
