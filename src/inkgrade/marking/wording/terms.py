"""Look up the concepts that a name denotes, in `terms.txt`."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from inkgrade.marking.language.tokens import LETTER_PATTERN, normalize_word

_MAX_TERM_WORDS = 4
_WORD = re.compile(rf"(?:{LETTER_PATTERN}|\d)+(?:(?:['’]{LETTER_PATTERN}|[.,]\d)(?:{LETTER_PATTERN}|\d)*)*")
_SYMBOL = re.compile(r"[A-Z][a-z]?|[A-Z][A-Za-z]*\d\w*|(?:[A-Z][a-z]?){2,4}")
# Each plural or case ending, with what it replaced.
_INFLECTIONS = (
    *(("ies", "y"), ("ves", "f"), ("es", ""), ("s", "")),
    *(("ia", "ion"), ("ia", "ium"), ("ata", "a"), ("ae", "a"), ("ei", "eus")),
    *((ending, "ం") for ending in ("ాలు", "ాన్ని", "ానికి", "ములు")),
    *((ending, "") for ending in ("లు", "ను", "ని", "కు", "కి", "లో", "తో", "ونه", "ات", "ان")),
)


class Concept(NamedTuple):
    group_index: int
    line_index: int


def split_term_words(text: str) -> list[str]:
    """Split `text` into words, keeping a formula such as "H₂O" whole."""
    return _WORD.findall(unicodedata.normalize("NFKC", text))


@lru_cache(maxsize=100_000)
def fold_variants(word: str) -> str:
    """Normalize `word`, and merge the Telugu endings that are one word: క్లోమము and క్లోమం, బస్సు and బస్స్."""
    return re.sub("ు$|(?<=..న)ి$", "్", re.sub("(?:ము|మ్)$", "ం", normalize_word(word)))


@lru_cache(maxsize=100_000)
def list_uninflected_forms(word: str) -> tuple[str, ...]:
    """Return the folded `word`, then each form of which it may be a plural or a case."""
    form = normalize_word(word)
    stems = (form.removesuffix(ending) + base for ending, base in _INFLECTIONS if form.endswith(ending))
    return tuple(fold_variants(stem) for stem in (form, *stems) if stem)


def look_up_concepts(words: Sequence[str], *, allow_inflection: bool = False) -> frozenset[Concept]:
    return _look_up_concepts(tuple(words), allow_inflection) if words else frozenset()


@lru_cache(maxsize=100_000)
def _look_up_concepts(words: tuple[str, ...], allow_inflection: bool) -> frozenset[Concept]:
    index = _load_index()
    if concepts := index.get(written := "".join(words)) or index.get(f"={written}"):
        return concepts
    if len(written) <= 2 and written.isascii():
        return frozenset()
    head = "".join(map(fold_variants, words[:-1]))
    endings = list_uninflected_forms(words[-1]) if allow_inflection else [fold_variants(words[-1])]
    return next((index[head + ending] for ending in endings if head + ending in index), frozenset())


def find_concepts(words: Sequence[str]) -> list[tuple[frozenset[Concept], slice]]:
    """Return the longest terms in `words`, from left to right, each with its position."""
    terms, start = [], 0
    while start < len(words):
        end = start + 1
        for stop in range(min(len(words), start + _MAX_TERM_WORDS), start, -1):
            if concepts := look_up_concepts(words[start:stop], allow_inflection=True):
                terms.append((concepts, slice(start, stop)))
                end = stop
                break
        start = end
    return terms


@cache
def _load_index() -> dict[str, frozenset[Concept]]:
    """A symbol such as "CO" is indexed with its letter case, after "="."""
    index: dict[str, frozenset[Concept]] = {}
    _, *groups = Path(__file__).with_name("terms.txt").read_text("utf-8").split("\n\n")
    for group_index, group in enumerate(groups):
        for line_index, line in enumerate(group.splitlines()):
            for words in map(split_term_words, line.split(", ")):
                written = "".join(words)
                name = f"={written}" if _SYMBOL.fullmatch(written) else "".join(map(fold_variants, words))
                index[name] = index.get(name, frozenset()) | {Concept(group_index, line_index)}
    return index
