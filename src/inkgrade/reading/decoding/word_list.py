"""Correct low-confidence words to the nearest entry of a user's word list."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from inkgrade.common.text_lists import read_lines
from inkgrade.document import Line, Word
from inkgrade.errors import InkgradeError
from inkgrade.messages import Message
from inkgrade.reading.decoding.alphabet import PUNCTUATION, normalize_text

_LETTERS_PER_EDIT = 3  # a shorter word is never corrected
_MAX_CORRECTED_CONFIDENCE = 0.85


class WordList:
    def __init__(self, words: Iterable[str]) -> None:
        self._spellings = {word.casefold(): word for word in words}
        self._entries_by_length = sorted(self._spellings, key=len)

    def correct_word(self, word: Word) -> Word:
        """Respell `word` as the nearest entry, if that is unique and within the allowed edit distance."""
        text = word.text.strip(PUNCTUATION)
        if text.casefold() in self._spellings:
            return word
        max_edits = len(text) // _LETTERS_PER_EDIT
        start = bisect_left(self._entries_by_length, len(text) - max_edits, key=len)
        end = bisect_left(self._entries_by_length, len(text) + max_edits + 1, key=len)
        matches = process.extract(
            text.casefold(),
            self._entries_by_length[start:end],
            scorer=Levenshtein.distance,
            limit=2,
            score_cutoff=max_edits,
        )
        if not matches or (len(matches) == 2 and matches[0][1] == matches[1][1]):
            return word
        spelling = self._spellings[matches[0][0]]
        if spelling.islower():
            spelling = (
                spelling.upper() if text.isupper() else spelling.capitalize() if text.istitle() else spelling
            )
        return replace(word, text=word.text.replace(text, spelling, 1))

    def correct_line(self, line: Line) -> Line:
        """Numbers and confident words are kept, since the list may hold only a subject's terms."""
        words = tuple(
            self.correct_word(word)
            if word.confidence < _MAX_CORRECTED_CONFIDENCE and any(map(str.isalpha, word.text))
            else word
            for word in line.words
        )
        return replace(line, words=words, text=line.text and " ".join(word.text for word in words))


def read_word_file(file: Path) -> list[str]:
    """Return the distinct words of `file`, which separates them by whitespace, commas or semicolons."""
    tokens = (token for line in read_lines(file) for token in re.split("[ ,;،]", normalize_text(line)))
    return sorted({token.strip(PUNCTUATION) for token in tokens} - {""})


def load_word_list(file: Path) -> WordList:
    return _load_cached_word_list(file, file.stat().st_mtime_ns if file.exists() else 0)


@lru_cache(maxsize=1)
def _load_cached_word_list(file: Path, modified_ns: int) -> WordList:
    if words := read_word_file(file):
        return WordList(words)
    raise InkgradeError(Message("reading.word_list_empty", file=str(file)))
