"""The question type `true/false`."""

from typing import NamedTuple

from inkgrade.marking.cell_text import InvalidCellError, describe_cell, split_wordings
from inkgrade.marking.language.tokens import WORD_REGEX, normalize_word, shorten_text, split_normalized_words
from inkgrade.marking.question import Question
from inkgrade.marking.rules.options import is_retraction, parse_selection, remove_answer_prefix
from inkgrade.marking.rules.reasons import describe_mismatch
from inkgrade.marking.scores import ScoreResult
from inkgrade.messages import Message

_WORDS_BY_VALUE = {
    True: "true t yes y correct right సత్యం సత్యము ఒప్పు అవును నిజం నిజము సరి سم سمه صحیح هو رښتیا ص",
    False: "false f no n incorrect wrong అసత్యం అసత్యము తప్పు కాదు అబద్ధం غلط غلطه ناسم ناسمه نه غ",
}
_VALUES_BY_FORM = {
    normalize_word(word): value for value, words in _WORDS_BY_VALUE.items() for word in words.split()
}
_VALUES_BY_SYMBOL = {"✓": True, "✔": True, "✗": False, "✘": False, "×": False}
_PLAIN_PUNCTUATION = " \t\r\n.۔,:;!=()[]-–'\"“”"


class TruthValue(NamedTuple):
    value: bool | None  # of the first word; None if it is neither true nor false
    is_whole_text: bool


def parse_truth_value(text: str) -> TruthValue:
    if text.strip() in _VALUES_BY_SYMBOL:
        return TruthValue(_VALUES_BY_SYMBOL[text.strip()], True)
    words = split_normalized_words(text)
    if len(words) > 1:
        words = split_normalized_words(remove_answer_prefix(text)) or words
    is_whole_text = len(words) == 1 and not WORD_REGEX.sub("", text).strip(_PLAIN_PUNCTUATION)
    return TruthValue(_VALUES_BY_FORM.get(words[0]) if words else None, is_whole_text)


def is_true_false_answer(text: str) -> bool:
    """Whether `text` is exactly a true or false that cannot also be an option letter, as "F" can."""
    value, is_whole_text = parse_truth_value(text)
    return value is not None and is_whole_text and not parse_selection(text).options


def parse_true_false_answers(text: str) -> list[str]:
    answers = split_wordings(text)
    if any(parse_truth_value(answer).value is None for answer in answers):
        raise InvalidCellError(Message("key.invalid_true_false", cell=describe_cell(text)))
    return answers


def score_true_false(question: Question, text: str) -> ScoreResult:
    value, is_whole_text = parse_truth_value(text)
    if value is None:
        return ScoreResult(0, 0, describe_mismatch(question, text), (Message("marking.not_true_or_false"),))
    if is_retraction(" ".join(text.split()[1:])):  # Telugu and Pashto say "true not"
        value = not value
    is_correct = any(value == parse_truth_value(answer).value for answer in question.answers)
    reason = (
        Message("marking.answer_correct", text=shorten_text(text))
        if is_correct
        else describe_mismatch(question, text)
    )
    if is_whole_text:
        return ScoreResult(float(is_correct), 1, reason)
    return ScoreResult(float(is_correct), 0.5, reason, (Message("marking.true_false_has_extra_text"),))
