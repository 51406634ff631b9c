"""Random text for synthetic lines: prose with the numbering and corrections of an exam booklet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from inkgrade.reading.decoding.alphabet import CROSSED_OUT_SYMBOL

# Each tuple is sampled uniformly, so a repeated entry is more frequent.
_QUESTION_LABEL_FORMATS = (
    *("{}.", "{}.", "{}.", "{})", "{})", "({})", "({})", "{}"),
    *("{},", "{}:", "{}-", "{}/", "Q{}", "Q{}.", "Q.{}"),
    *("Q{})", "Q.{})", "{}Q)", "{}A)", "{}>", "{}]", "Q-{}", "{}:-", "Ans {}.", "Ans-{}", "{}. Ans:"),
)
_PART_LABEL_FORMATS = (
    *("{number}({part})", "{number}{part})", "{number}. {part})"),
    *("{roman}.{number}", "{roman}.", "({roman})", "({part})", "{part})"),
)
_PAGE_NUMBER_FORMATS = ("({0})", "{0}/{1}", "Page {0}", "({0}) / {1}", "- {0} -", "page {0} of {1}")
_CHOICE_FORMATS = ("{}", "{}", "{}", "{}", "{}.", "{},", "{})", "({})")
_PUNCTUATION_FORMATS = ("{}.", "{}.", "{},", "{},", "{}:", "({})", '"{}"', "{}?", "[{}]")
_NUMBER_FORMATS = (
    "{0}",
    "{0}",
    "{0}",
    "{0}",
    "{0}.{1}",
    "{0}.{1}",
    "{0}/{1}",
    "-{0}",
    "{0} + {1} = {0}",
    "x = {0}",
    "{0}x - {1}",
)
_ROMAN_NUMERALS = ("I", "II", "III", "IV", "V", "i", "ii", "iii", "iv")
_OBJECTIVE_WORDS = ("True", "False", "TRUE", "FALSE", "true", "false", "Yes", "No", "Part-A", "PART B")
_UNITS = ("", "", "", "%", "°C", "°", " cm", " kg", " m/s", " km", " g", " ml", " N")


@dataclass(frozen=True)
class NumberingStyle:
    """How booklets in a language other than English label questions and options."""

    digits: str  # 0 to 9
    digit_probability: float  # that a line uses `digits` instead of ASCII digits
    option_labels: tuple[str, ...]
    question_label_formats: tuple[str, ...]
    year_formats: tuple[str, ...] = ("{}",)


TELUGU_NUMBERING = NumberingStyle(
    digits="౦౧౨౩౪౫౬౭౮౯",
    digit_probability=0.12,
    option_labels=(*"అఆఇఈ", "ఎ", "బి", "సి", "డి"),
    question_label_formats=("{} జ)", "{}. జ:", "{}. జవాబు:", "ప్ర {}.", "{} (అ)", "{} (ఆ)"),
)
PASHTO_NUMBERING = NumberingStyle(
    digits="۰۱۲۳۴۵۶۷۸۹",
    digit_probability=0.75,
    option_labels=("الف", *"بجد"),
    question_label_formats=("{} ځواب:", "پوښتنه {}:", "{} (الف)", "{} (ب)"),
    year_formats=("{}ء", "{}ء", "{} ء", "{}ه", "{} ه", "{}ز", "{} کال", "({}ء)"),
)


def get_training_label(text: str) -> str:
    """Return the recognizer's target for `text`: each run of crossed-out words is one CROSSED_OUT_SYMBOL."""
    return re.sub(rf"{CROSSED_OUT_SYMBOL}\S*( {CROSSED_OUT_SYMBOL}\S*)*", CROSSED_OUT_SYMBOL, text)


class ExamTextGenerator:
    """Generates lines in logical order. A crossed-out word has the prefix CROSSED_OUT_SYMBOL."""

    def __init__(
        self,
        sentences: Sequence[str],
        words: Sequence[str],
        english_terms: Sequence[str] = (),
        numbering: NumberingStyle | None = None,
    ) -> None:
        self._sentences, self._words = sentences, words
        self._english_terms, self._numbering = english_terms, numbering

    def generate_prose(self, random: Random, max_word_count: int) -> str:
        """Return part of a sentence or random words, optionally after a question label or a bullet."""
        word_count = random.randint(1, max_word_count)
        if random.random() < 0.55:
            words = random.choice(self._sentences).split()
            start = random.randint(0, max(0, len(words) - word_count))
            words = words[start : start + word_count]
        else:
            words = random.choices(self._words, k=word_count)
        words = [self._perturb_word(word, random) for word in words]
        if random.random() < 0.1:
            start = random.randrange(len(words))
            for index in range(start, min(len(words), start + random.choice((1, 1, 1, 2, 4)))):
                words[index] = " ".join(CROSSED_OUT_SYMBOL + part for part in words[index].split())
        prefix_variant = random.random()
        if prefix_variant < (0.08 if self._english_terms else 0.2):
            words.insert(0, self._generate_question_label(random))
        elif prefix_variant > 0.93:
            words.insert(0, random.choice("--+*→."))
        return self._localize_digits(" ".join(words), random)

    def generate_short_answer(self, random: Random) -> str:
        """Return a numbered choice or quantity, or a page number."""
        variant = random.random()
        if variant < 0.08:
            return random.choice(_PAGE_NUMBER_FORMATS).format(random.randint(1, 9), random.randint(2, 9))
        parts = [self._generate_question_label(random)] if variant < 0.9 else []
        if random.random() < 0.12:
            parts.append(random.choice(("→", "→", "-", "=", "Ans:", "Ans.")))
        if random.random() < 0.12:
            parts.append(CROSSED_OUT_SYMBOL + self._generate_choice(random))
        if variant > 0.18:
            is_quantity = random.random() < 0.15
            parts.append(_generate_quantity(random) if is_quantity else self._generate_choice(random))
        if random.random() < 0.1:
            parts.append(random.choice(self._words))
        elif random.random() < 0.06:
            parts[1:] = [random.choice(_OBJECTIVE_WORDS)]
        return self._localize_digits(" ".join(parts), random)

    def generate_year(self, random: Random) -> str:
        return self._localize_digits(self._format_year(random), random)

    def _format_year(self, random: Random) -> str:
        formats = self._numbering.year_formats if self._numbering else ("{}",)
        return random.choice(formats).format(random.randint(1000, 2040))

    def _localize_digits(self, text: str, random: Random) -> str:
        if self._numbering and random.random() < self._numbering.digit_probability:
            return text.translate(str.maketrans("0123456789", self._numbering.digits))
        return text

    def _generate_choice(self, random: Random) -> str:
        letters = random.choice(("ABCD", "ABCD", "ABCD", "ABCDEFT", "abcd", "abcde"))
        if self._numbering and random.random() < 0.4:
            return random.choice(("{}", "({})", "{})")).format(random.choice(self._numbering.option_labels))
        return random.choice(_CHOICE_FORMATS).format(random.choice(letters))

    def _generate_question_label(self, random: Random) -> str:
        number = str(random.randint(1, random.choice((9, 25, 40, 99))))
        variant = random.random()
        if self._numbering and variant < 0.18:
            return random.choice(self._numbering.question_label_formats).format(number)
        if variant > 0.9:
            return random.choice(_PART_LABEL_FORMATS).format(
                number=number, part=random.choice("abcd"), roman=random.choice(_ROMAN_NUMERALS)
            )
        return random.choice(_QUESTION_LABEL_FORMATS).format(number)

    def _perturb_word(self, word: str, random: Random) -> str:
        """Randomly replace `word` by a quantity or an English term, or change its case and punctuation."""
        variant = random.random()
        if variant < 0.025:
            return _generate_quantity(random)
        if variant < 0.045 and self._numbering:
            return self._format_year(random)
        if variant < 0.09 and self._english_terms:
            word = random.choice(self._english_terms)
        case_variant = random.random()
        word = word.upper() if case_variant < 0.03 else word.capitalize() if case_variant < 0.17 else word
        if word.isascii() and random.random() < 0.03:
            word += random.choice("-/-/+=&<>") + random.choice(self._english_terms or self._words)
        if word[-1] not in ".,:;?!\"')" and random.random() < 0.1:
            word = random.choice(_PUNCTUATION_FORMATS).format(word)
        return word


def _generate_quantity(random: Random) -> str:
    number = random.randint(0, random.choice((9, 99, 999, 9999)))
    return random.choice(_NUMBER_FORMATS).format(number, random.randint(1, 99)) + random.choice(_UNITS)
