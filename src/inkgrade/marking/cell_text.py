"""Syntax that all cells of the key share. Both the key reader and the question types parse with it."""

import re

from inkgrade.errors import InkgradeError
from inkgrade.marking.language.tokens import quote_text
from inkgrade.messages import Message

# A vertical bar separates wordings, except in P(A|B), |x| and a || b.
_WORDING_SEPARATOR = re.compile(r"(?:\s\|\s|(?<=[^\s|]{3})\|(?=[^\s|]{3}))(?![^()]{0,30}\))")


class InvalidCellError(InkgradeError):
    """A cell cannot be parsed. The key reader adds the row and column."""


def describe_cell(text: str) -> str:
    """Return the subject of an error message about a cell that holds `text`."""
    return quote_text(text, 40) if text else Message("key.empty_cell")


def split_wordings(text: str) -> list[str]:
    return [part.strip() for part in _WORDING_SEPARATOR.split(text) if part.strip("| \t\n")]
