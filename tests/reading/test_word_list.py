import pytest
from hypothesis import given
from hypothesis import strategies as st

import inkgrade
from inkgrade.document import Line, Word
from inkgrade.errors import InkgradeError
from inkgrade.reading.decoding.word_list import WordList, read_word_file


def correct_text(text, entries, confidence=0.4):
    words = tuple(Word(word, confidence, (0, 0, 9, 9)) for word in text.split())
    return WordList(entries).correct_line(Line(text, "Latn", confidence, (), words, text))


def test_low_confidence_word_takes_the_listed_spelling_in_its_own_case():
    line = correct_text("(Chlorophyl), STOMATE dna", ["chlorophyll", "stomata", "DNA"])
    assert (line.text, line.raw) == ("(Chlorophyll), STOMATA dna", "(Chlorophyl), STOMATE dna")


def test_confident_words_numbers_and_ties_are_unchanged():
    assert correct_text("stomate", ["stomata"], confidence=0.95).text == "stomate"
    assert correct_text("1947 cot", ["1948", "cat", "cut"]).text == "1947 cot"


@given(st.text("abAB.,1 ", max_size=20), st.lists(st.text("abc", min_size=1, max_size=5), max_size=5))
def test_every_word_is_unchanged_or_listed(text, entries):
    for before, after in zip(text.split(), correct_text(text, entries).words, strict=True):
        assert after.text == before or after.text.strip(".,").casefold() in entries


def test_word_file_accepts_any_separator(tmp_path):
    (tmp_path / "words.csv").write_bytes('\ufeffleaf, root;"ఆకు"\r\n\r\nstem\tleaf\r\n'.encode())
    assert read_word_file(tmp_path / "words.csv") == ["leaf", "root", "stem", "ఆకు"]


def test_read_applies_the_word_list(example, tmp_path, monkeypatch):
    monkeypatch.setattr("inkgrade.reading.decoding.word_list._MAX_CORRECTED_CONFIDENCE", 2)
    booklet, file = example / "booklets" / "anitha.pdf", tmp_path / "words.txt"
    (page,) = inkgrade.read(booklet, lang="te")
    least_confident = min(
        (w for line in page.lines for w in line.words if len(w.text) > 5), key=lambda w: w.confidence
    )
    file.write_text(entry := least_confident.text.strip(".,") + "ఱ", encoding="utf-8")
    assert entry in next(inkgrade.read(booklet, lang="te", words=file)).text
    file.write_text("\n")
    with pytest.raises(InkgradeError, match="holds no words"):
        list(inkgrade.read(booklet, words=file))
