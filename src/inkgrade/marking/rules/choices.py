"""The question type `choice`."""

import re

from inkgrade.document import Answer
from inkgrade.marking.cell_text import InvalidCellError, describe_cell, split_wordings
from inkgrade.marking.language.tokens import find_math_symbols, shorten_text, split_normalized_words
from inkgrade.marking.question import Question
from inkgrade.marking.rules.options import OptionSelection, find_option_texts, is_retraction, parse_selection
from inkgrade.marking.rules.reasons import describe_mismatch, format_accepted_answers
from inkgrade.marking.scores import ScoreResult
from inkgrade.messages import Message

_ALTERNATIVE_SEPARATOR = re.compile(r"\||\s(?:or|OR|లేదా|یا)\s|/")
# Probability that is spread over several letters suggests an overwritten letter, which may be the key's.
_MIN_LETTER_PROBABILITY = 0.8
_MAX_VERBATIM_LENGTH = 11  # a longer answer appears in the reason as its option letters


def parse_choice_answers(text: str) -> list[str]:
    """Split "A or D" into its alternatives. If the options' text is given too, only "|" separates them."""
    parts = _ALTERNATIVE_SEPARATOR.split(text)
    has_option_text = any(parse_selection(part).trailing_text for part in parts)
    answers = split_wordings(text) if has_option_text else [part.strip() for part in parts if part.strip()]
    if not all(parse_selection(answer).options for answer in answers):
        raise InvalidCellError(Message("key.invalid_option", cell=describe_cell(text)))
    return answers


def score_choice(question: Question, answer: Answer) -> ScoreResult:
    expected = [parse_selection(text) for text in question.answers]
    accepted = {selection.options for selection in expected}
    key = format_accepted_answers(question)
    text = answer.text or max(answer.choices, key=answer.choices.__getitem__, default="")
    actual = parse_selection(text)
    option_texts = find_option_texts(question.prompt) | {
        selection.options: selection.trailing_text for selection in expected if selection.trailing_text
    }
    has_expected_text = any(_is_same_text(option_texts.get(options), actual) for options in accepted)
    if not actual.options:
        if has_expected_text:
            return ScoreResult(1, 1, Message("marking.option_text_correct", text=shorten_text(text), key=key))
        return ScoreResult(
            0, 0, describe_mismatch(question, text), (Message("marking.no_option_recognized"),)
        )

    is_correct = actual.options in accepted
    is_verbatim = not actual.trailing_text and len(text) <= _MAX_VERBATIM_LENGTH
    option = (text.strip(" ().") if is_verbatim else ", ".join(sorted(actual.options))).upper()
    if is_correct:
        reason = Message("marking.option_correct", option=option)
    else:
        reason = Message("marking.option_incorrect", option=option, key=key)
    if doubt := _find_doubt(actual, accepted, has_expected_text):
        return ScoreResult(float(is_correct), 0.5, reason, (doubt,))
    if actual.trailing_text.strip("'\"“”*.") and not _is_same_text(option_texts.get(actual.options), actual):
        doubt = Message("exact.unparsed_text", text=shorten_text(actual.trailing_text))
        return ScoreResult(
            float(is_correct and not is_retraction(actual.trailing_text)), 0.5, reason, (doubt,)
        )
    if answer.choices and max(answer.choices.values()) < _MIN_LETTER_PROBABILITY:
        return ScoreResult(float(is_correct), 0.5, reason, (Message("exact.option_mixed"),))
    # Uncertainty between two incorrect letters cannot change the mark.
    same_mark_probability = sum(
        probability
        for letter, probability in answer.choices.items()
        if (parse_selection(letter).options in accepted) == is_correct
    )
    return ScoreResult(float(is_correct), min(1.0, same_mark_probability) if answer.choices else 1.0, reason)


def _find_doubt(
    actual: OptionSelection, accepted: set[frozenset[str]], has_expected_text: bool
) -> str | None:
    if not actual.is_unambiguous:
        return Message("marking.option_ambiguous")
    if min(actual.options).isdigit() not in {min(options).isdigit() for options in accepted}:
        return Message("marking.option_series_differs")
    if max(map(len, accepted)) == 1 and any(options < actual.options for options in accepted):
        return Message("marking.several_options")
    if has_expected_text and actual.options not in accepted:
        return Message("marking.option_text_conflicts")
    return None


def _is_same_text(option_text: str | None, actual: OptionSelection) -> bool:
    if not option_text or not actual.trailing_text:
        return False
    first, second = (
        (split_normalized_words(text), find_math_symbols(text.strip()))
        for text in (option_text, actual.trailing_text)
    )
    return first == second
