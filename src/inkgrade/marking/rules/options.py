"""Parse the option labels in a text. The key and the answers use the same parser."""

import re
from typing import NamedTuple

from inkgrade.common.option_letters import (
    ANSWER_PREFIX_WORDS,
    LATIN_LETTERS,
    NATIVE_LETTERS,
    SPELLED_OUT_LETTERS,
)
from inkgrade.marking.language.grammar import AND_WORDS
from inkgrade.marking.language.tokens import LETTER_PATTERN, normalize_word, split_normalized_words

_ROMAN_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_OPTIONS_BY_FORM = {
    normalize_word(name): option
    for name, option in {
        **{letter: letter for letter in LATIN_LETTERS},
        **SPELLED_OUT_LETTERS,
        **NATIVE_LETTERS,
        **{str(number): str(number) for number in range(1, 13)},
        **{numeral: str(number) for number, numeral in enumerate(_ROMAN_NUMERALS, 1)},
    }.items()
}
_PREFIX_WORDS = "|".join(("the", "correct", "is", *ANSWER_PREFIX_WORDS))
_ANSWER_PREFIX = re.compile(rf"^\W*(?:(?:{_PREFIX_WORDS})(?![^\s:.)=-])\W*)+", re.I)
_TOKEN = re.compile(rf"\d+|{LETTER_PATTERN}+")
_RETRACTION = re.compile(
    r"(?:is )?(?:wrong|incorrect|not (?:correct|right|true))|కాదు|తప్పు|(?:نه|غلط|غلطه)(?: دی| ده)?|[✗✘❌]",
    re.IGNORECASE,
)
_FURTHER_OPTION = re.compile(r"(?:^|\s)(?:\(?[a-h]\)|(?:or|లేదా|یا)\s+\(?\S{1,2}\)?$)", re.I)


class OptionSelection(NamedTuple):
    options: frozenset[str]  # A to H, whatever the alphabet, or 1 to 12
    trailing_text: str  # usually the option's own text
    is_unambiguous: bool  # False if the letter may be a word ("a tree"), or a further option follows


def remove_answer_prefix(text: str) -> str:
    """Remove a prefix such as "Ans:" or "The correct option is"."""
    return _ANSWER_PREFIX.sub("", text)


def find_options(text: str) -> list[str]:
    """Return every option label in `text`, in order."""
    forms = map(normalize_word, _TOKEN.findall(remove_answer_prefix(text)))
    return [_OPTIONS_BY_FORM[form] for form in forms if form in _OPTIONS_BY_FORM]


def has_only_options(text: str) -> bool:
    """Whether `text` holds nothing but option labels, "and" and the punctuation that joins labels."""
    text = remove_answer_prefix(text)
    forms = set(map(normalize_word, _TOKEN.findall(text))) - AND_WORDS
    return forms <= _OPTIONS_BY_FORM.keys() and not _TOKEN.sub("", text).strip(" \t\r\n,،;؛.:()[]-–—>→=&")


def find_option_texts(prompt: str) -> dict[frozenset[str], str]:
    """Return the text of each option that `prompt` lists as "A) root B) leaf"."""
    _, *parts = re.split(r"(?:^|(?<=\s))\(?([^\s().]{1,3})[).](?=\s)", prompt)
    labels = (_OPTIONS_BY_FORM.get(normalize_word(label)) for label in parts[::2])
    return {frozenset([label]): text for label, text in zip(labels, parts[1::2], strict=True) if label}


def is_retraction(trailing_text: str) -> bool:
    """Return whether `trailing_text` only denies the answer before it, as in "B is wrong"."""
    return bool(_RETRACTION.fullmatch(trailing_text.strip(" .!,")))


def parse_selection(text: str) -> OptionSelection:
    """Parse the option labels at the start of `text`."""
    text = remove_answer_prefix(text)
    if re.fullmatch(r"[A-H]{2,4}", text) and list(text) == sorted(set(text)):
        return OptionSelection(frozenset(text), "", True)
    options: list[str] = []
    end = 0
    for token in _TOKEN.finditer(text):
        form = normalize_word(token[0])
        if options and form in AND_WORDS:
            continue
        option = _OPTIONS_BY_FORM.get(form)
        if option is None:
            break
        if options and (option.isdigit() != options[0].isdigit() or _starts_phrase(text, end, token)):
            break
        options.append(option)
        end = token.end()
    remainder = text[end:]
    trailing_text = re.sub(r"^(?:[\s).\]:,]|[-–](?!\d))+", "", remainder).strip()
    # "a", "i" and the Pashto "د" are also words.
    may_be_word = (
        bool(trailing_text)
        and remainder[:1].isspace()
        and remainder.strip() == trailing_text
        and options in (["A"], ["D"], ["1"])
        and normalize_word(text[:end]) != "d"
    )
    has_stray_symbol = re.search(r"[^\w\s\u0c00-\u0c7f\u200c,،;&+.:()\[\]*•'\"“”–-]", text[:end])
    is_ambiguous = may_be_word or _FURTHER_OPTION.search(trailing_text) or has_stray_symbol
    return OptionSelection(frozenset(options), trailing_text, not is_ambiguous)


def _starts_phrase(text: str, previous_end: int, token: re.Match[str]) -> bool:
    """Whether `token` is the first word of the option's text, as "a" is in "(B) a tree"."""
    following_text = text[token.end() :]
    if not (re.fullmatch(r"[).:-]?\s+", text[previous_end : token.start()]) and following_text[:1] == " "):
        return False
    words = split_normalized_words(following_text)
    return bool(words) and words[0] not in _OPTIONS_BY_FORM and words[0] not in AND_WORDS
