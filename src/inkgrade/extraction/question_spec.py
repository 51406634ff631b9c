"""The properties of a question that answer extraction depends on."""

from typing import Protocol


class QuestionSpec(Protocol):
    """Implemented by `marking.question.Question`. At most one of the `expects_` traits is true."""

    @property
    def id(self) -> str: ...

    @property
    def prompt(self) -> str: ...

    @property
    def answers(self) -> tuple[str, ...]: ...

    @property
    def expects_option(self) -> bool:
        """The answer is the letter or number of an option."""

    @property
    def expects_number(self) -> bool:
        """The answer is a number, possibly after some working."""

    @property
    def expects_words(self) -> bool:
        """The answer is a word or a longer text."""
