"""The labels at the start of a line: question numbers, sub-part letters and section names."""

import re
from string import ascii_lowercase
from typing import NamedTuple

from inkgrade.drafting.notation.words import ANSWER_WORD, WORD_END

ROMAN_NUMERALS = tuple(
    tens + ones
    for tens in ("", "x")
    for ones in ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
)
LETTER_SERIES = {
    "latin": tuple(ascii_lowercase),
    "roman": ROMAN_NUMERALS,
    "telugu": ("అ", "ఆ", "ఇ", "ఈ", "ఉ", "ఊ"),
    "spelled": ("ఎ", "బి", "సి", "డి"),
    "abjad": ("الف", "ب", "ج", "د", "ه", "و"),
    "pashto": ("الف", "ب", "پ", "ت", "ټ", "ث"),
    "decimal": tuple(f".{number}" for number in range(1, 31)),
}
_LETTER_VARIANTS = {"ا": "الف", "أ": "الف", "هـ": "ه", "ఏ": "ఎ"}
_PASHTO_ORDINALS = (
    "لوم[ړر]",
    "دو[یيه]?م",
    "در[ېیي]{0,2}م",
    "څلورم",
    "پنځم",
    "شپږم",
    "او{1,2}م",
    "اتم",
    "نهم",
    "لسم",
)
_ORDINAL = "(?P<ordinal>(?:" + "|".join(_PASHTO_ORDINALS) + ")[ۍهېیي]?)"
_TELUGU_ORDINALS = ("మొదటి", "రెండవ", "మూడవ", "నాల్గవ", "ఐదవ")

_LETTER = r"(?:[ivx]{1,5}|[IVX]{1,5}|[a-zA-Z]|[అఆఇఈఉఊఎఏ]|బి|సి|డి|الف|هـ|[اأبجدهوپتټث])"
_PART_LABEL = (
    rf"(?:[(\[]\s?(?P<enclosed>{_LETTER})\s?[)\]][.:]?|(?P<bare>{_LETTER})(?:\s?\)|\.(?!\w\."
    rf"|\w{{1,3}}$)|\s?[:ـ]|(?<![a-zA-Z])\s?-))"
)
_PART = re.compile(rf"^(?:{_PART_LABEL}|(?P<decimal>\.\d{{1,2}})[.)]?(?!\S)|(?P<column>{_LETTER})\t)\s*")
_INLINE_PART = re.compile(rf"(?<!\S){_PART_LABEL}")
_QUESTION_WORD = r"(?:question|ques|qn|q|problem|ప్రశ్న|ప్ర|پوښتنه|سوال|س)"
_NUMBER = re.compile(
    rf"(?i)^(?:(?:(?P<question>{_QUESTION_WORD})[\s.:#-]*|(?P<answer>{ANSWER_WORD}|a(?=\d)"
    rf"|జ)[\s.]*)(?:no\b[\s.:]*)?)?"
    r"(?P<opening>[(\[])?(?P<number>\d{1,3})(?![\d/%]|[,:]\d)"
    r"(?:(?P<decimal>\.\d{1,2})(?![\d%])[.)]?|(?P<letter>(?-i:[a-h]))(?:[.):]|(?=\s|$))"
    r"|(?P<delimiter>\s?(?:[.)\]:ـ۔]+-?|[-–—](?!\d)))|(?=[\s(\[]|$))\s*"
)
_ORDINAL_QUESTION = re.compile(rf"^{_ORDINAL}\s+(?:پوښتنه|سوال|(?P<answer>ځواب))[\s:.ـ-]*")
_SECTION_WORD = r"(?:section|part|group|విభాగం|విభాగము|భాగం|భాగము|పార్ట్|సెక్షన్|برخه)\u200c?"
_SECTION_NAME = rf"{_SECTION_WORD}[\s:–—-]*[(\"'‘“]?(?P<name>{_LETTER}|\d{{1,2}}){WORD_END}[)\"'’”]?"
SECTION_REFERENCE = re.compile(rf"(?i){_SECTION_NAME}")
_SECTIONS = (
    re.compile(rf"(?i)^\W*{_SECTION_NAME}(?!\s(?:of|is a)\b)"),
    re.compile(rf"^\W*(?:{_ORDINAL}|(?P<telugu>{'|'.join(_TELUGU_ORDINALS)}))\s+{_SECTION_WORD}"),
)


class NumberLabel(NamedTuple):
    number: int
    style: (
        str  # equal for labels that are written alike. "Q" has a word such as "Question", and "" no delimiter
    )
    rest: str  # the text after the number, which may start with a sub-part's label
    is_answer: bool = False  # as in "Ans 3."


class PartLabel(NamedTuple):
    name: str  # as written, without brackets
    rest: str

    def get_index(self, series: str) -> int | None:
        """Return the position of this label in `LETTER_SERIES[series]`."""
        letters, name = LETTER_SERIES[series], self.name.lower()
        name = _LETTER_VARIANTS.get(name, name)
        return letters.index(name) if name in letters else None


def parse_number_label(text: str) -> NumberLabel | None:
    if match := _ORDINAL_QUESTION.match(text):
        return NumberLabel(_parse_ordinal(match["ordinal"]), "Q", text[match.end() :], bool(match["answer"]))
    if not (match := _NUMBER.match(text)):
        return None
    rest, delimiter = text[match.end() :], (match["delimiter"] or "").strip()
    # "Ans. 4" and "Ans 4 chambers" give an answer, whereas "Answer 4" and "Ans. 4) air" give its number.
    is_answer_label = (delimiter and rest) or not (rest or "." in match[0][: match.start("number")])
    if match["answer"] and not (is_answer_label and delimiter[:1] != "-"):
        return None
    if match["letter"] or match["decimal"]:
        rest = f"({match['letter']}) {rest}" if match["letter"] else f"{match['decimal']} {rest}"
    if match["question"] or match["answer"]:
        style = "Q"
    elif match["opening"]:
        style = "()"
    elif match["decimal"]:
        style = ""
    else:
        style = delimiter[:1] or ("." if "\t" in match[0] or match["letter"] else "")
    return NumberLabel(int(match["number"]), style, rest, bool(match["answer"]))


def parse_part_label(text: str) -> PartLabel | None:
    match = _PART.match(text)
    return PartLabel(match[match.lastgroup or 0], text[match.end() :]) if match else None


def split_inline_parts(text: str) -> list[str]:
    """Split "Pick one. a) air b) ice" before each label of a run of consecutive labels."""
    labels = [
        (match.start(), PartLabel(match[match.lastgroup or 0], "")) for match in _INLINE_PART.finditer(text)
    ]
    starts: list[int] = []
    for series in LETTER_SERIES:
        run: list[int] = []
        next_index = None
        for start, label in labels:
            index = label.get_index(series)
            if index is not None and (index == next_index or (not run and (index == 0 or start == 0))):
                run.append(start)
                next_index = index + 1
        starts = max(starts, run, key=len)
    if len(starts) < 2:
        return [text]
    pieces = [text[start:end].strip() for start, end in zip([0, *starts], [*starts, None], strict=True)]
    # In "Both (a) and (b)" the labels are references.
    if any(
        re.fullmatch(r"(?i)\S+\s*(?:and|or|,|&|మరియు|او)?", piece)
        for piece in pieces[1:-1]
        if len(starts) == 2
    ):
        return [text]
    return [piece for piece in pieces if piece]


def parse_section_name(text: str) -> str | None:
    """Return "B" for "Section B", and "2" for an ordinal heading."""
    if match := _SECTIONS[0].match(text):
        return normalize_section_name(match["name"])
    if match := _SECTIONS[1].match(text):
        telugu = match["telugu"]
        return str(_TELUGU_ORDINALS.index(telugu) + 1 if telugu else _parse_ordinal(match["ordinal"]))
    return None


def normalize_section_name(name: str) -> str:
    index = PartLabel(name, "").get_index("spelled")
    return name.upper() if index is None else "ABCD"[index]


def _parse_ordinal(word: str) -> int:
    return next(number for number, stem in enumerate(_PASHTO_ORDINALS, 1) if re.match(stem, word))
