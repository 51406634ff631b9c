"""Parts of the reasons that several rules share."""

from inkgrade.marking.language.tokens import shorten_text
from inkgrade.marking.question import Question
from inkgrade.messages import Message, join_messages


def format_accepted_answers(question: Question) -> str:
    """Return the key's answers as "A or D"."""
    separator = Message("marking.alternative_separator")
    return join_messages([part for answer in question.answers for part in (separator, answer)][1:])


def describe_mismatch(question: Question, text: str) -> str:
    return Message("marking.answer_differs", text=shorten_text(text), key=format_accepted_answers(question))
