"""Sentences and word lists for line synthesis and language models."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from inkgrade.reading.decoding.alphabet import LATIN, PASHTO, TELUGU, normalize_text, split_labels
from inkgrade.training.synthesis.telugu import AKSHARA_PATTERN

_WELL_FORMED_TELUGU = re.compile(f"(?:{AKSHARA_PATTERN.pattern}|[ -~])+")
_PASHTO_FORMS = str.maketrans(
    "٠١٢٣٤٥٦٧٨٩ىكگہھة۔٪ںٹ٫٬أ", "۰۱۲۳۴۵۶۷۸۹یکګههه.%نټ،،ا", "ـ\u200e\u200f\u064b\u0652\u0670\u0601\u0613\u0614"
)


def load_telugu_lines(data_directory: Path, *file_names: str) -> list[str]:
    lines = _filter_by_alphabet(_read_lines(data_directory / "text", file_names), TELUGU)
    return [line for line in lines if _WELL_FORMED_TELUGU.fullmatch(line)]


def normalize_pashto(text: str) -> str:
    """Use one code point for each glyph shape. Inside a word, ی and ي have the same shape."""
    return re.sub(r"ی(?=[ا-يټ-ے])", "ي", normalize_text(text.translate(_PASHTO_FORMS)))


def load_pashto_lines(data_directory: Path, *file_names: str) -> list[str]:
    lines = map(normalize_pashto, _read_lines(data_directory / "text", file_names))
    return _filter_by_alphabet((re.sub("[\u064e-\u0651]", "", line) for line in lines), PASHTO)


def load_english_words(data_directory: Path) -> list[str]:
    return _filter_by_alphabet(_read_lines(data_directory / "text/words-by-script", ["Latn.txt"]), LATIN)


def load_wordnet_glosses(wordnet_directory: Path) -> list[str]:
    """Return WordNet's definitions and examples, whose style resembles exam answers."""
    entries = _read_lines(wordnet_directory, ["data.noun", "data.verb", "data.adj", "data.adv"])
    glosses = (gloss.strip(' "') for entry in entries for gloss in entry.partition("| ")[2].split(";"))
    return _filter_by_alphabet(glosses, LATIN)


def _read_lines(directory: Path, file_names: Iterable[str]) -> list[str]:
    return [line for name in file_names for line in (directory / name).read_text("utf-8").splitlines()]


def _filter_by_alphabet(lines: Iterable[str], alphabet: Sequence[str]) -> list[str]:
    """Normalize `lines`, and keep the non-empty ones whose labels are all in `alphabet`."""
    labels = set(alphabet)
    return [line for line in map(normalize_text, lines) if line and labels.issuperset(split_labels(line))]
